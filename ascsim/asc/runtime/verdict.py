"""Ask the real pyasc whether it compiles a kernel, if it is installed.

Here `asc` is ours, so it gets a process of its own, which runs `verdict_process.py`. That process never runs the user's
program: it is sent the source of each jit function, and a description of the values that they mention.
"""

import argparse
import ast
import copy
import enum
import importlib.metadata
import inspect
import json
import numbers
import subprocess
import sys
import tempfile
import types
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from ascsim.asc.own.constexpr import ConstExpr, constant_type
from ascsim.asc.runtime.arguments import Arguments
from ascsim.asc.runtime.options import DEFAULTS
from ascsim.compiler import sources
from ascsim.compiler.portability import exported_name
from ascsim.compiler.structs import Field, Struct
from ascsim.errors import UsageError
from ascsim.native.notices import say_once
from ascsim.soc.dtypes import DataType

_SECONDS = 300
_OPTIONS = "kernel_type", "insert_sync", "matmul_cube_only"
"""Those that bear on the verdict."""


@dataclass(frozen=True)
class Verdict:
    refusal: str | None
    at: tuple[str, int]


class _CannotSendError(Exception):
    """Says what could not be rebuilt faithfully in another process."""


def _lines(tree: ast.AST) -> list[int]:
    return [node.lineno for node in ast.walk(tree) if hasattr(node, "lineno")]


class _Description:
    """Values as JSON. Each is a list that starts with its kind; functions and classes are numbered in `shared`."""

    def __init__(self) -> None:
        self.shared: list[Any] = []
        self.places: dict[int, tuple[str, dict[int, int]]] = {}
        """For a function: its file, and the line there of each line that was sent."""
        self._numbers: dict[Any, int] = {}

    def of(self, value: Any, attributes: frozenset[str] = frozenset()) -> list[Any]:
        """Of a module or a namespace, only these attributes are described."""
        if isinstance(value, enum.Enum):
            return ["attribute", self.of(type(value)), value.name]
        if value is None or type(value) in (bool, int, float, str):
            return ["plain", value]
        if isinstance(value, numbers.Real) and type(value).__module__ == "numpy":
            return ["numpy", type(value).__name__, float(value) if isinstance(value, float) else value.item()]  # type: ignore[attr-defined]
        if type(value) in (tuple, list):
            return [type(value).__name__, *(self.of(item, attributes) for item in value)]
        if type(value) is dict:
            return ["dict", *(self.of(item, attributes) for item in value.items())]
        if isinstance(value, ConstExpr):
            return ["constant", self.of(value.value, attributes)]
        if isinstance(value, DataType):
            return ["dtype", value.name]
        if name := exported_name(value):
            return ["exported", name]
        if isinstance(value, types.ModuleType | types.SimpleNamespace | argparse.Namespace):
            parts = {key: self.of(getattr(value, key), attributes - {key}) for key in attributes & set(dir(value))}
            return ["module" if inspect.ismodule(value) else "namespace", sorted(parts.items())]
        if inspect.isroutine(value) and not hasattr(value, "_asc_parts"):
            return ["host function", value.__name__]
        return self._once(value)

    def _once(self, value: Any) -> list[Any]:
        if isinstance(value, type) and not issubclass(value, enum.Enum | Struct):
            raise _CannotSendError(f"the class {value.__name__}")
        if not isinstance(value, type) and not isinstance(getattr(value, "fn", None), types.FunctionType):
            raise _CannotSendError(f"an object of the class {type(value).__name__}")
        if value not in self._numbers:
            number = self._numbers[value] = len(self.shared)
            self.shared.append(None)
            self.shared[number] = self._class(value) if isinstance(value, type) else self._function(value.fn, number)
        return ["shared", self._numbers[value]]

    def _class(self, cls: Any) -> list[Any]:
        if any(inspect.isroutine(member) and name[0] != "_" for name, member in vars(cls).items()):
            raise _CannotSendError(f"the methods of {cls.__name__}")
        if issubclass(cls, enum.Enum):
            members = [(name, self.of(member.value)) for name, member in cls.__members__.items()]
            return ["enum", cls.__name__, issubclass(cls, int), members]
        fields = [
            (name, self.of(field.dtype if isinstance(field, Field) else field.struct_cls))
            for name, field in cls._fields.items()
        ]
        return ["struct", cls.__name__, fields]

    def _function(self, function: Any, number: int) -> list[Any]:
        if not isinstance(node := sources.definition(function), ast.FunctionDef):
            raise _CannotSendError(f"{function.__name__}, which has no source")
        bare = copy.copy(node)
        bare.decorator_list = []
        source = ast.unparse(bare)
        lines = zip(_lines(ast.parse(source)), _lines(bare), strict=False)
        self.places[number] = function.__code__.co_filename, dict(reversed(list(lines)))
        parts = [part for top in (*node.body, *node.args.defaults) for part in ast.walk(top)]
        attributes = frozenset(part.attr for part in parts if isinstance(part, ast.Attribute))
        names = {part.id for part in parts if isinstance(part, ast.Name)} - set(function.__code__.co_varnames)
        known = {name: self.of(function.__globals__[name], attributes) for name in names & function.__globals__.keys()}
        annotations = {
            name: annotation if isinstance(annotation, str) else None
            for name, annotation in function.__annotations__.items()
            if isinstance(annotation, str) or constant_type(annotation)
        }
        return ["function", function.__name__, source, sorted(known.items()), annotations]

    def of_arguments(self, given: Arguments, declared: Any) -> dict[str, Any]:
        found = {
            name: self.of(value if name in declared else ConstExpr(value)) for name, value in given.constants.items()
        }
        for name, (kind, detail) in given.types.items():
            if kind is Struct:
                found[name] = ["instance", self.of(detail)]
            else:
                found[name] = [
                    {"GlobalAddress": "tensor", "list": "list"}.get(kind.__name__, "number"),
                    self.of(detail),
                ]
        return found


@cache
def _own_python() -> str | None:
    return sys.executable if any(importlib.metadata.distributions(name="pyasc")) else None


@lru_cache(maxsize=256)
def _answer(python: str, request: str) -> dict[str, Any]:
    command = [python, "-c", Path(__file__).with_name("verdict_process.py").read_text(encoding="utf-8")]
    with tempfile.TemporaryDirectory() as folder:
        try:
            done = subprocess.run(
                command, input=request, capture_output=True, text=True, errors="replace", cwd=folder, timeout=_SECONDS
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            reason = getattr(error, "strerror", f"it gave no answer in {_SECONDS} seconds")
            raise UsageError(f"pyasc cannot be run with {python}: {reason}") from None
    answer: dict[str, Any] = {}
    for line in done.stdout.splitlines():
        answer |= json.loads(line) if line.startswith("{") else {}
    if "version" not in answer:
        raise UsageError(f"pyasc cannot be run with {python}: {''.join(done.stderr.splitlines()[-1:])}")
    return {"refusal": f"it crashes, with status {done.returncode}"} | answer


def ask(python: Path | None, kernel: Any, given: Arguments, options: dict[str, Any]) -> Verdict | None:
    """None if there is no pyasc, or if the kernel cannot be shown to it."""
    if not (chosen := python or _own_python()):
        return None
    described = _Description()
    try:
        request = {
            "kernel": described.of(kernel),
            "arguments": described.of_arguments(given, kernel._constant_types)
            | {name: described.of(options[name]) for name in _OPTIONS if options[name] != DEFAULTS[name]},
            "shared": described.shared,
        }
        answer = _answer(str(chosen), json.dumps(request))
        if "unbuilt" in answer:
            raise _CannotSendError(answer["unbuilt"])
    except _CannotSendError as what:
        say_once(f"the real pyasc cannot be shown {what}, so ascsim's own rules judge {kernel.__name__}")
        return None
    file, lines = described.places[answer.get("function", 0)]
    refusal = answer["refusal"] and f"pyasc {answer['version']} itself refuses this: {answer['refusal']}"
    return Verdict(refusal, (file, lines.get(answer.get("line", 1), lines[1])))
