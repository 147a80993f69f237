"""Trace a kernel and compile the trace to machine code.

The disk cache is keyed on the trace itself, so whatever changes what a kernel does changes its key.
"""

import ctypes
from typing import Any

from ascsim.compiler import hooks, ir
from ascsim.compiler.arithmetic import SIGNED
from ascsim.compiler.backend import Kernel
from ascsim.compiler.lower import SYMBOL, Lowered, lower
from ascsim.compiler.tracer import Tracer
from ascsim.device import scheduler
from ascsim.device.program import Program
from ascsim.findings import Finding
from ascsim.native import machine, routine

_LARGE = 6000
"""Lines of IR above which careful code generation takes longer than it could ever save."""


def trace(kernel: Kernel, warnings: dict[Any, Finding]) -> ir.Block:
    whole = ir.Block()
    for kind in kernel.target.kernel_type.cores:
        outer = Tracer(kernel, kind, warnings, whole)
        body = outer.branch(outer.compute(SIGNED["eq"], (outer.read("core", "kind"), int(kind)))).then
        Tracer(kernel, kind, warnings, body).run(hooks.call)
        body.open = False
    return whole


class NativeProgram(Program):
    """A program that runs as machine code."""

    def module_for(self, text: str) -> Any:
        return machine.parse(text)

    def load(self, lowered: Lowered) -> None:
        self.sites, self.frame_words, self.text = lowered.sites, lowered.frame_words, lowered.text
        self._constants = {t: ctypes.create_string_buffer(t) for t in lowered.table if isinstance(t, bytes)}
        routine.load(*scheduler.ROUTINES, *(t for t in lowered.table if isinstance(t, routine.Routine)))
        addresses = [ctypes.addressof(self._constants[t]) if isinstance(t, bytes) else t.address for t in lowered.table]
        self._table = (ctypes.c_int64 * len(addresses))(*addresses)
        self.table = ctypes.addressof(self._table)
        symbol = f"ascsim_kernel_{machine.key_for(self.text)}"

        def build() -> bytes:
            module = self.module_for(self.text.replace(SYMBOL, f"@{symbol}"))
            return machine.emit(module, effort=0 if self.text.count("\n") > _LARGE else 1)

        self.entry = machine.obtain(symbol, build)

    def steering_sites(self) -> set[int]:
        from ascsim.compiler.steering import steering_sites

        return steering_sites(self.text, self.sites)


class CompiledProgram(NativeProgram):
    def __init__(self, kernel: Kernel) -> None:
        super().__init__(kernel.function.__name__, kernel.target)
        self.load(lower(trace(kernel, self.warnings)))
