"""`@asc.jit`: a function that can be launched as a kernel, or called from one."""

import enum
import functools
import inspect
import numbers
import threading
import types
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ascsim import settings
from ascsim.asc.advice import advise
from ascsim.asc.own.constexpr import ConstExpr, constant_type
from ascsim.asc.runtime.arguments import Arguments, receive
from ascsim.asc.runtime.options import DEFAULTS, checked
from ascsim.attachments import attachments_for
from ascsim.compiler import hooks, learning, portability, sources, unrewritten
from ascsim.compiler.backend import Kernel, Target, backend, in_kernel
from ascsim.compiler.compiled import CompiledProgram
from ascsim.compiler.dependencies import Dependencies, frozen
from ascsim.compiler.scalars import Scalar, typed
from ascsim.device import sessions
from ascsim.device.launch import launch
from ascsim.device.program import Program
from ascsim.errors import ArgumentError, CompileError, Refusal, UsageError
from ascsim.findings import Finding, Place
from ascsim.native.notices import say_once
from ascsim.settings import MAX_BLOCKS
from ascsim.soc.units import KernelType

_MOST_PROGRAMS = 256
"""Specialisations that one kernel keeps in memory."""


def _as_run_time(value: Any) -> Any:
    """pyasc gives a type to each Python number that enters or leaves a jit function."""
    if type(value) is tuple:
        return tuple(map(_as_run_time, value))
    is_number = type(value) in (int, float, bool) or issubclass(type(value), Scalar)
    return typed(value) if is_number and not isinstance(value, enum.Enum) else value


class JITFunction:
    def __init__(self, fn: Any, options: dict[str, Any]) -> None:
        if not isinstance(fn, types.FunctionType):
            raise ArgumentError(f"@asc.jit decorates a function, not {fn!r}")
        functools.update_wrapper(self, fn)
        sources.remember(fn)
        self.fn, self._options, self._signature = fn, checked(options), inspect.signature(fn)
        wanted = {name: constant_type(p.annotation) for name, p in self._signature.parameters.items()}
        self._constant_types = {name: kind for name, kind in wanted.items() if kind}
        self._programs: dict[Any, tuple[Program, Dependencies]] = {}
        self._lock = threading.Lock()

    def _asc_parts(self) -> list[Any]:
        """All that a kernel which mentions it depends on."""
        return [self.fn]

    def __deepcopy__(self, memo: Any) -> "JITFunction":
        return self

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Inside a kernel the call is inlined. On the host it is an ordinary Python call."""
        if not in_kernel():
            return self._call_on_host(*arguments, **keywords)
        try:
            bound = self._signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise Refusal(f"{self.fn.__name__}() cannot be called so: {error}") from None
        bound.apply_defaults()
        for name, value in bound.arguments.items():
            is_constant = name in self._constant_types or type(value) in (ConstExpr, tuple)
            bound.arguments[name] = hooks.unwrapped(value) if is_constant else _as_run_time(value)
        portability.review_call(self.fn, bound.arguments, self._constant_types)
        return _as_run_time(hooks.call(self.fn)(*bound.args, **bound.kwargs))

    def _call_on_host(self, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            return self.fn(*arguments, **keywords)
        except Refusal:
            name = self.fn.__name__
            raise UsageError(f"{name} was called as a plain function; launch it as `{name}[blocks](...)`") from None

    def __getitem__(self, where: Any) -> Callable[..., None]:
        """`kernel[blocks]` or `kernel[blocks, stream]`. Launches are synchronous, so the stream does not matter."""
        blocks = where[0] if isinstance(where, tuple) and 1 <= len(where) <= 2 else where
        if not isinstance(blocks, numbers.Integral) or not 1 <= int(blocks) <= MAX_BLOCKS:
            raise UsageError(f"a kernel is launched on 1 to {MAX_BLOCKS} blocks, not {blocks!r}")
        return functools.partial(self._launch, int(blocks))

    def _launch(self, blocks: int, /, *arguments: Any, **keywords: Any) -> None:
        if in_kernel():
            raise Refusal("a kernel cannot launch another", "call it without the brackets")
        chosen = settings.current()
        if chosen.break_at:
            say_once("--break-at stops C++ kernels only; in a Python one, call breakpoint() and add --interpret")
        program, given = self._prepare(arguments, keywords, chosen)
        try:
            launch(program, blocks, given.words, given.memory, chosen, attachments_for)
        except CompileError as error:  # the interpreter meets these as it goes
            sessions.record_findings(error.findings)
            raise

    def _prepare(
        self, arguments: Any, keywords: dict[str, Any], chosen: settings.Settings
    ) -> tuple[Program, Arguments]:
        """The program for a launch with these arguments, compiled if need be."""
        parameters = self._signature.parameters
        options = {name: keywords.pop(name) for name in list(keywords) if name in DEFAULTS and name not in parameters}
        if keywords or len(arguments) != len(parameters):
            try:
                bound = self._signature.bind(*arguments, **keywords)
            except TypeError as error:
                strange = [f"it has no parameter {name!r}" for name in keywords if name not in parameters]
                reason = f"{strange[0] if strange else error}; it takes ({', '.join(parameters)})"
                raise ArgumentError(f"{self.fn.__name__} cannot be launched so: {reason}") from None
            bound.apply_defaults()
            arguments = bound.arguments.values()
        given = Arguments(dict(zip(parameters, arguments, strict=True)), self._constant_types)
        judge = chosen.portable and (chosen.pyasc or True)
        key = given.key, frozen(options or None), chosen.soc, chosen.dump, chosen.dump_format, judge
        found = None if chosen.interpret else self._programs.get(key)
        if found and found[1].hold_for(given.met):
            return found[0], given
        try:
            found = self._compile(given, DEFAULTS | self._options | checked(options), chosen)
        except CompileError as error:
            sessions.record_findings(error.findings)
            raise
        if not chosen.interpret:
            with self._lock:
                if len(self._programs) >= _MOST_PROGRAMS:
                    del self._programs[next(iter(self._programs))]
                self._programs[key] = found
        return found[0], given

    def _specialise(
        self, given: Arguments, options: dict[str, Any], chosen: settings.Settings
    ) -> tuple[Kernel, Dependencies]:
        dependencies = Dependencies(self.fn, given.constants)
        target = _target(options, chosen)
        verdict = None
        if chosen.portable:
            from ascsim.asc.runtime.verdict import ask

            verdict = ask(chosen.pyasc, self, given, options)
            target = replace(target, pyasc_accepts=verdict is not None and not verdict.refusal)
        bind = functools.partial(self._receive, verdict, given.types, given.constants, dependencies.shared)
        return Kernel(self.fn, target, bind, advise, on_cached=dependencies.add_cached), dependencies

    def _receive(
        self, verdict: Any, types: dict[str, Any], constants: dict[str, Any], shared: dict[int, Any]
    ) -> dict[str, Any]:
        if verdict and verdict.refusal:
            backend().warn(portability.REFUSES, verdict.refusal, at=verdict.at)
        portability.review(self.fn, constants)
        return receive(types, constants, shared)

    def _compile(
        self, given: Arguments, options: dict[str, Any], chosen: settings.Settings
    ) -> tuple[Program, Dependencies]:
        kernel, dependencies = self._specialise(given, options, chosen)
        if chosen.interpret:
            from ascsim.compiler.interpreter import InterpretedProgram

            program: Program = InterpretedProgram(learning.foreseen(kernel, dependencies.restore))
        else:
            with unrewritten.watching(dependencies.reachable()):
                program = learning.with_what_it_needs(kernel, CompiledProgram)
        if changed := dependencies.changed():
            place = Place(self.fn.__code__.co_filename, self.fn.__code__.co_firstlineno)
            message = f"{self.fn.__name__} changes {changed}, which lives outside the kernel"
            hint = "cores share no Python state: make the object inside the kernel, or keep the state in GM"
            raise CompileError([Finding("compile-error", "error", message, (place,), hint)])
        if not chosen.interpret:  # the trace may have imported modules or filled caches
            dependencies = Dependencies(self.fn, given.constants, kernel.attributes_used)
        return program, dependencies


def _target(options: dict[str, Any], chosen: settings.Settings) -> Target:
    undecided = {name for name in ("kernel_type", "insert_sync") if options[name] is None}
    if "kernel_type" in undecided:
        undecided.add("asks_kind")
    if chosen.interpret and not chosen.profile:
        undecided.add("reads_clock")
    return Target(
        chosen.chip,
        KernelType(options["kernel_type"] or KernelType.AIV_ONLY),
        chosen.dump,
        chosen.dump_format,
        chosen.portable,
        auto_sync=bool(options["auto_sync"]),
        insert_sync=bool(options["insert_sync"]),
        matmul_cube_only=options["matmul_cube_only"],
        capture_exceptions=options["capture_exceptions"],
        reads_clock=chosen.interpret and chosen.profile,
        undecided=frozenset(undecided),
    )


def jit(fn: Any = None, **options: Any) -> Any:
    """Make a function a kernel, launched as `kernel[blocks](arguments...)`. See `CompileOptions` for the options."""
    return JITFunction(fn, options) if fn is not None else functools.partial(JITFunction, options=checked(options))
