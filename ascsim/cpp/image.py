"""The device code that an object file carries: clang's bitcode for each kind of core, after a line of JSON."""

import json
import struct
import zlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ascsim import settings
from ascsim.cpp import sdk
from ascsim.errors import CompileError, UsageError
from ascsim.native.notices import say_once
from ascsim.soc.chips import ALIASES, find_chip
from ascsim.soc.units import CoreKind, KernelType

if TYPE_CHECKING:
    from ascsim.device.program import Program
    from ascsim.device.tensors import GlobalMemory

FORMAT = b"ascsim image 2\n"
_LENGTH = struct.Struct("<Q")
_OUTDATED = "this program's kernels were not built by this version of ascsim; build it again"
_DAMAGED = "this program's kernels are damaged; build it again"


def _head(data: bytes) -> tuple[dict[str, Any], bytes]:
    if not data.startswith(FORMAT):
        raise UsageError(_OUTDATED)
    line, _, code = data[len(FORMAT) :].partition(b"\n")
    try:
        head = json.loads(line)
    except ValueError:
        raise UsageError(_DAMAGED) from None
    if head.get("interface") != sdk.interface():
        raise UsageError(_OUTDATED)
    return head, code


def prefer_options_of(data: bytes) -> None:
    """Run as an image was built to run, unless told otherwise. Its first two lines are enough."""
    head, _ = _head(data)
    fitting = (chip.name for chip in map(find_chip, ALIASES) if chip.arch == head["arch"])
    settings.prefer(soc=head["soc"] or next(fitting), dump_format="cpu" if head["on_cpu"] else None)


def split(data: bytes) -> list[bytes]:
    """The images in a run of them, each of which follows its length."""
    found, at = [], 0
    while at + _LENGTH.size <= len(data):
        start = at + _LENGTH.size
        at = start + _LENGTH.unpack_from(data, at)[0]
        found.append(data[start:at])
    return found


@dataclass
class Image:
    arch: int
    auto_sync: bool
    code: Mapping[CoreKind, bytes]
    soc: str = ""
    on_cpu: bool = False
    """Whether it was built for the vendor's CPU debug mode."""
    _programs: dict[Any, "Program"] = field(default_factory=dict)

    def to_bytes(self) -> bytes:
        """As an object file has it, with its length first."""
        code = b"".join(self.code[kind] for kind in CoreKind)
        head = {"arch": self.arch, "auto_sync": self.auto_sync, "soc": self.soc, "on_cpu": self.on_cpu}
        head |= {"interface": sdk.interface(), "cube": len(self.code[CoreKind.AIC]), "crc": zlib.crc32(code)}
        data = FORMAT + json.dumps(head).encode() + b"\n" + code
        return _LENGTH.pack(len(data)) + data

    @classmethod
    def parse(cls, data: bytes) -> "Image":
        """From the bytes after the length."""
        head, code = _head(data)
        if zlib.crc32(code) != head["crc"]:
            raise UsageError(_DAMAGED)
        parts = {CoreKind.AIC: code[: head["cube"]], CoreKind.AIV: code[head["cube"] :]}
        return cls(head["arch"], head["auto_sync"], parts, head["soc"], head["on_cpu"])

    @classmethod
    def parse_all(cls, data: bytes) -> list["Image"]:
        return [cls.parse(one) for one in split(data)]

    def needs(self) -> list[str]:
        """The functions that it calls and does not define."""
        from ascsim.cpp.kernel import linking

        return sorted({name for code in self.code.values() for name in linking.undefined(code)})

    def linked_with(self, images: Sequence["Image"]) -> "Image":
        """With the device functions of a program's other files."""
        if not (others := [one for one in images if one.arch == self.arch and one.code != self.code]):
            return self
        from ascsim.cpp.kernel import linking

        code = {kind: linking.linked(self.code[kind], [other.code[kind] for other in others]) for kind in CoreKind}
        return replace(self, code=code, _programs={})

    def program(
        self,
        symbol: str,
        sizes: Sequence[int],
        chosen: settings.Settings,
        types: Sequence[KernelType] = (),
        tiling_key: int = 0,
    ) -> "Program":
        """A kernel whose arguments have so many bytes each, compiled at its first launch."""
        key = (
            symbol,
            tuple(sizes),
            chosen.soc,
            chosen.dump,
            chosen.dump_format,
            tuple(types),
            tiling_key,
            bool(chosen.break_at),
        )
        if key not in self._programs:
            from ascsim.compiler.backend import Target
            from ascsim.cpp.kernel.program import CppProgram

            if chosen.chip.arch != self.arch:
                raise UsageError(
                    f"this program was built for dav-{self.arch}, and {chosen.soc} is dav-{chosen.chip.arch}"
                )
            kind, form = KernelType.MIX_AIC_1_2, chosen.dump_format
            target = Target(
                chosen.chip, kind, chosen.dump, form, False, auto_sync=self.auto_sync, is_cpp=True, on_cpu=self.on_cpu
            )
            build: type[CppProgram] = CppProgram
            if chosen.break_at:
                from ascsim.cpp.debugger.program import StoppingProgram as build
            self._programs[key] = build(self.code, symbol, tuple(sizes), target, tuple(types), tiling_key)
        return self._programs[key]

    def launch(
        self,
        symbol: str,
        blocks: int,
        arguments: Sequence[bytes],
        memory: "GlobalMemory",
        op_type: str,
        dynamic_ub: int = 0,
        types: Sequence[KernelType] = (),
        tiling_key: int = 0,
    ) -> None:
        """As `device.launch.launch`. `op_type` is what the device's debug output calls the operator.

        If there are `types`, the kernel runs as the first of them, unless it declares another.
        """
        from ascsim.attachments import attachments_for
        from ascsim.cpp.kernel.entry import packed
        from ascsim.device import sessions
        from ascsim.device.launch import launch
        from ascsim.device.tensors import zeros

        chosen = settings.current()
        try:
            program = self.program(symbol, [len(argument) for argument in arguments], chosen, types, tiling_key)
        except CompileError as error:
            sessions.record_findings(error.findings)
            raise
        program.op_type = op_type
        if debugger := getattr(program, "debugger", None):
            if not debugger.begin(chosen.break_at, chosen.cores):
                say_once(f"{program.name} has no code on the lines of --break-at")
            chosen = replace(chosen, threads=1, timeout=None)
        with ExitStack() as stack:
            words = packed(arguments)
            if self.on_cpu:
                workspace = zeros("the system workspace", chosen.chip.system_workspace)
                words.append(stack.enter_context(memory.borrowing(workspace)))
            launch(program, blocks, words, memory, chosen, attachments_for)
