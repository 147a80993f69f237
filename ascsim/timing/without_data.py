"""`--timing-only`: try a launch dry, and have it run again in full if what it does may depend on the data.

The trial writes nothing to the host's tensors, so there is nothing to undo. Its scalar unit reads them as they were
given, which is exact unless the launch also writes there.
"""

import ctypes
import mmap
import zlib
from abc import ABC, abstractmethod

from ascsim.device.program import Program
from ascsim.device.run import Attachment, Run
from ascsim.device.tensors import HostTensor
from ascsim.findings import short_path
from ascsim.isa.dry import Dry, as_given
from ascsim.isa.operands import memory_of, offset_of, region_of
from ascsim.isa.state import Core, Effect, Happening, Region
from ascsim.isa.stopping import STOP
from ascsim.isa.vector.selection import select
from ascsim.native.notices import say_once
from ascsim.native.primitives import i64, lock, store_release, u8, unlock
from ascsim.native.routine import inline, routine
from ascsim.soc.units import MTE1, MTE2, Hardware, M, V
from ascsim.timing import left_out
from ascsim.timing.costs import end_of_access, is_access
from ascsim.timing.left_out import Span, meet
from ascsim.timing.needs import Role, roles_of

_LOADED, _WRITTEN = range(2)
"""Each tensor has a span of device addresses for each of these: a start, and an end that is 0 while it is empty."""
_LOCK = Dry.layout["lock"][0]
_SEL_MASK, _BITS_ADVANCE = map(select.argument_names.index, ("sel_mask", "bits_advance"))


@inline
def _cover(dry: Dry, effect: Effect, use: int) -> None:
    span = i64(dry.spans + 16 * (2 * region_of(effect.operand) + use))
    start, end = offset_of(effect.operand), end_of_access(effect)
    if start < span[0] or end > span[1]:
        lock(dry.address + _LOCK)
        span[0] = min(span[0], start) if span[1] else start
        span[1] = max(span[1], end)
        unlock(dry.address + _LOCK)


@routine
def _watch(core: Core) -> None:
    dry = Dry.at(core.launch.dry)
    role = int(u8(dry.roles)[core.site])
    if role == Role.FREE and (core.pipe == V or core.pipe == M or core.pipe == MTE1 or core.pipe == MTE2):
        return
    stops = role == Role.STOPS or role == Role.GIVES
    if role == Role.SELECTS:
        stops = core.arguments[_BITS_ADVANCE] != 0 and core.arguments[_SEL_MASK] == 0
    for index in range(core.effect_count):
        effect = core.effects[index]
        if role == Role.LOADS and is_access(effect):
            if as_given(core, effect.operand, effect.length):
                _cover(dry, effect, _LOADED)
            else:
                stops = True
        elif is_access(effect) and effect.kind != Happening.READ and memory_of(effect.operand) == Hardware.GM:
            _cover(dry, effect, _WRITTEN)
    if stops and not dry.stopped_at:
        dry.stopped_at = core.site + 1
        store_release(core.launch.address + STOP, 1)


def _blame(program: Program, number: int) -> str:
    site, what = program.sites[number], "needs the data"
    if site.traits.debug_call:
        what = "makes debug output; ASCENDC_DUMP=0 compiles that out"
    elif program.memo["roles"][number] in (Role.LOADS, Role.GIVES):
        what = "reads data that a branch, an address or a length depends on"
    return f"{short_path(site.place.file)}:{site.place.line} {what}"


def _checksum(tensor: HostTensor) -> int:
    return zlib.crc32((ctypes.c_char * tensor.size).from_address(tensor.address)) if tensor.size else 0


class TimingOnly(Attachment, ABC):
    """A launch under the option. It must finish before the attachments that ask whether the launch is void."""

    @abstractmethod
    def conclude(self) -> bool:
        """The launch has run to its end. Gives False if its time may differ from that of a run without the option."""

    def _withhold(self, tensor: HostTensor, kernel: str) -> bool:
        cause = f"it may depend on `{tensor.name}`, which {kernel} left uncomputed; use --profile for this program"
        say_once(f"--timing-only gives no time for {self.run.program.name}: {cause}")
        return False


class _InFull(TimingOnly):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        tensors = [tensor for tensor in run.memory.tensors if tensor.owner is not None]  # the others have been freed
        self._gaps = [(tensor, kernel) for tensor in tensors for _, kernel in left_out.within(tensor)]
        self._before = [(tensor, _checksum(tensor)) for tensor in tensors if tensor.writable and self._gaps]

    def conclude(self) -> bool:
        say_once(f"{self.run.program.name} runs in full despite --timing-only: {self.run.needs_data}")
        for tensor, checksum in self._before:
            if _checksum(tensor) != checksum:
                left_out.add(self.run.program.name, tensor, left_out.span_of(tensor))
        return self._withhold(*self._gaps[0]) if self._gaps else True


class _Trial(TimingOnly):
    def __init__(self, run: Run, roles: bytes) -> None:
        super().__init__(run)
        launch, self.observer = run.launch, _watch.address
        self._given, self._roles = run.memory.regions(), ctypes.create_string_buffer(roles)
        self._spans = (ctypes.c_int64 * (4 * launch.region_count))()
        self._dry = Dry(
            tensors=ctypes.addressof(self._given),
            roles=ctypes.addressof(self._roles),
            spans=ctypes.addressof(self._spans),
        )
        # An atomic copy, or one that runs past its tensor, still lands. It does so here.
        size = max((region.size for region in self._given), default=0) + 1
        self._sink = mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | getattr(mmap, "MAP_NORESERVE", 0))
        self._regions = [Region.at(launch.regions)[index] for index in range(launch.region_count)]  # type: ignore[arg-type]
        for region in self._regions:
            region.host = ctypes.addressof(ctypes.c_char.from_buffer(self._sink))
        launch.dry, run.result.timed_only = self._dry.address, True

    def _used(self, use: int) -> list[tuple[HostTensor, Span]]:
        """In host addresses, since two tensors may share their bytes."""
        found = []
        for index, (tensor, region) in enumerate(zip(self.run.memory.tensors, self._given, strict=True)):
            start, end = (word - region.device for word in self._spans[4 * index + 2 * use : 4 * index + 2 * use + 2])
            if (start := max(start, 0)) < (end := min(end, region.size)):
                found.append((tensor, (region.host + start, region.host + end)))
        return found

    def _need(self) -> str:
        if self._dry.stopped_at:
            return _blame(self.run.program, self._dry.stopped_at - 1)
        written = [span for _, span in self._used(_WRITTEN)]
        for tensor, loaded in self._used(_LOADED):
            if any(meet(loaded, span) for span in written):
                return f"its scalar unit reads `{tensor.name}` where the launch writes"
        return ""

    def poll(self) -> None:
        """A core may be polling for a write that will never land."""
        if self._need():
            self.run.launch.stop = 1

    def finish(self) -> None:
        run = self.run
        for region, given in zip(self._regions, self._given, strict=True):
            region.host = given.host
        fails = any(finding.severity == "error" and finding.id != "timeout" for finding in run.result.findings)
        run.needs_data = self._need() or "it does not get to its end without the data" * fails
        if run.needs_data:
            run.is_void, run.is_retry, run.result.timed_only = True, False, False

    def conclude(self) -> bool:
        gaps = [
            (tensor, kernel)
            for tensor, loaded in self._used(_LOADED)
            for span, kernel in left_out.within(tensor)
            if meet(span, loaded)
        ]
        for tensor, span in self._used(_WRITTEN):
            left_out.add(self.run.program.name, tensor, span)
        return self._withhold(*gaps[0]) if gaps else True


def timing_only(run: Run) -> TimingOnly:
    program = run.program
    if not program.entry or run.settings.break_at:
        run.needs_data = "the debugger shows the data" if program.entry else "--interpret always computes the data"
        return _InFull(run)
    if "roles" not in program.memo:
        program.memo["roles"] = roles_of(program)
    if None in (roles := program.memo["roles"]):
        run.needs_data = _blame(program, roles.index(None))
    return _InFull(run) if run.needs_data else _Trial(run, bytes(roles))
