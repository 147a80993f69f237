"""The three kinds of native function, each compiled only when something needs it.

- `@routine` has a C entry point and is compiled and cached on its own. Native code and Python can call it.
- `@inline` is Numba code that becomes part of each routine that calls it.
- `@primitive` (in `emitting`) writes LLVM IR in place of its call. A routine made of a primitive alone needs no Numba.

Native code must refer to these by plain global or closure names. It cannot allocate Python or NumPy objects, or raise.
"""

import ctypes
import inspect
import types
import zlib
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

from llvmlite import ir

from ascsim.native import cache as disk
from ascsim.native import forking, machine
from ascsim.native.emitting import BODY, WORD, Emitter, Primitive, call_named
from ascsim.native.fingerprint import Fingerprint
from ascsim.native.notices import progress, say_once
from ascsim.native.portable import Portable, translator
from ascsim.native.structs import NativeStruct

_Function = TypeVar("_Function", bound=Callable[..., Any])

loaded: list["Routine"] = []


def inline(function: _Function) -> _Function:
    function.is_inline = True  # type: ignore[attr-defined]
    return function


@cache
def _toolchain() -> str:
    finishing = [Path(__file__).with_name(name).read_bytes() for name in ("routine.py", "machine.py")]
    return machine.key_for(f"{translator()}{finishing}")


class Routine(Emitter):
    """A native function of 64-bit integers and struct pointers that returns a 64-bit integer."""

    opaque = True
    _is_atom = True  # what it caches is not the state of a kernel that mentions it

    def __init__(self, body: Any, entry: Callable[..., Any] | None = None) -> None:
        """`entry(builder, call_body, *arguments)` may write IR around the body."""
        self.body, self.entry = body, entry
        function = body.emit if isinstance(body, Primitive) else body
        self.name: str = function.__name__
        self.parameters = list(inspect.signature(function).parameters.values())[isinstance(body, Primitive) :]
        self.arity = len(self.parameters)
        self.__doc__ = function.__doc__
        self._address = 0

    @cached_property
    def _fingerprint(self) -> Fingerprint:
        return Fingerprint(self.body, self.entry, self._structs)

    @property
    def _structs(self) -> list[Any]:
        annotations = (parameter.annotation for parameter in self.parameters)
        return [a if isinstance(a, type) and issubclass(a, NativeStruct) else None for a in annotations]

    @cached_property
    def portable(self) -> Portable | None:
        return Portable(self.body, self._structs) if isinstance(self.body, types.FunctionType) else None

    @cached_property
    def symbol(self) -> str:
        return f"ascsim_{self.name}_{machine.key_for(_toolchain() + self._fingerprint.text)}"

    @cached_property
    def address(self) -> int:
        load(self)
        return self._address

    @cached_property
    def _pointer(self) -> Any:
        return ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * self.arity)(self.address)

    def __call__(self, *arguments: Any) -> int:
        """Call from Python, outside the GIL. Pass a struct's `address`."""
        return self._pointer(*arguments)

    def emit(self, builder: Any, *arguments: Any) -> Any:
        """Call from LLVM IR."""
        return call_named(builder, self.symbol, WORD, *arguments)

    def _store(self) -> bool:
        return not disk.store(self.symbol, self._build_in_view())

    def _build_in_view(self) -> bytes:
        with progress(f"compiling {self.name}"):
            return self._build()

    def _build(self) -> bytes:
        wrapper = ir.Module()
        function = ir.Function(wrapper, ir.FunctionType(WORD, [WORD] * self.arity), self.symbol)
        builder = ir.IRBuilder(function.append_basic_block())

        def call_body(*arguments: Any) -> Any:
            if self.portable:
                return call_named(builder, BODY, WORD, *arguments)
            result = self.body.emit(builder, *arguments)
            return WORD(0) if result is None else result

        builder.ret(self.entry(builder, call_body, *function.args) if self.entry else call_body(*function.args))
        body = self.portable and self.portable.finish(wrapper)
        # Each routine is loaded at the start of a page, so unless shifted they would all share a few cache sets.
        shift = 64 * (zlib.crc32(self.symbol.encode()) % 64)
        module = machine.parse(str(wrapper).replace("\n{\n", f" prefix [{shift} x i8] zeroinitializer\n{{\n", 1))
        if body:
            module.link_in(body)
        machine.optimise(module, self.symbol)
        return machine.emit(module, effort=3)


def _unloaded(routines: Iterable[Routine], found: dict[Routine, None]) -> dict[Routine, None]:
    """Each comes after those that it calls, so that their symbols resolve."""
    for one in routines:
        if not one._address and one not in found:
            _unloaded(one._fingerprint.links, found)[one] = None
    return found


def load(*routines: Routine) -> None:
    """Load these and all that they call. The more that are named at once, the more are compiled side by side."""
    if not (needed := _unloaded(routines, {})):
        return
    missing = {one.symbol: one for one in needed if not machine.is_at_hand(one.symbol)}
    if any(one.portable for one in missing.values()):
        say_once("compiling instructions for this machine; later runs will reuse them")
    forking.attempt([one._store for one in reversed(missing.values())])
    for one in needed:
        one._address = machine.obtain(one.symbol, one._build_in_view)
        loaded.append(one)


def routine(body: Any) -> Routine:
    return Routine(body)
