"""Check a thread's access that is outside its window, and move the window there.

Compiled code compares each address with its access's `Window`, and comes here if it is outside. While there are
observers every window stays empty.
"""

from ascsim.isa.access import GM_SLACK, READ, UPDATE, WRITE
from ascsim.isa.faults import error, report, warning
from ascsim.isa.loans import before_write
from ascsim.isa.operands import (
    CONSTANTS,
    GIVEN,
    GM_SHIFT,
    GROUP,
    PRIVATE,
    SHARED,
    STACK,
    WINDOW_SHIFT,
    local_operand,
    region_of,
)
from ascsim.isa.state import POISON, Core
from ascsim.isa.stopping import goes_on
from ascsim.isa.threads.observed import Event, add_to_runs, notify
from ascsim.isa.threads.state import RECORD, RECORD_BYTES, SPARE_BYTES, THREAD_INDEX, Access, Group, window_of
from ascsim.native.primitives import address_of, copy_bytes, fill_bytes, u8, u32
from ascsim.native.routine import inline, routine
from ascsim.soc.units import Hardware

_UB_STEP = 8192
"""A window for writing grows by so much, since all that may have been written is poisoned for the next block."""

_HINT = "check the index; the last block usually has threads beyond the data"
_NEAR_GM = warning("gm-out-of-bounds", "a thread goes outside {0:tensor}, which has {3} bytes{1:access}", _HINT)
_FAR_GM = error("gm-out-of-bounds", "a thread goes far outside {0:tensor}, which has {3} bytes{1:access}", _HINT)
_NOWHERE = error("gm-out-of-bounds", "a thread uses the address {0:#x}, where there is no tensor", "check the pointer")
_READ_ONLY = error(
    "read-only-tensor", "a thread writes to {0:tensor}, which is read-only{1:access}", "pass a writable copy"
)
_PAST_UB = error("local-capacity", "a thread goes outside UB, which has {2} bytes{0:access}", "check the index")
_PAST_SHARED = warning(
    "local-out-of-bounds",
    "a thread goes past the {2} bytes of UB that the kernel has, where the device keeps its data cache{0:access}",
    "check the index, and the launch's bytes of dynamic UB",
)
_PAST_VARIABLES = error("index-out-of-range", "a thread goes outside its variables, or writes to a constant")
_UNALIGNED = "a thread needs an address that is a multiple of {2} bytes{0:access}"
_MISALIGNED = warning("thread-misaligned", _UNALIGNED, "use a narrower type, or align the data")
_MISALIGNED_ATOMIC = error("thread-misaligned", _UNALIGNED, "an atomic needs an element that is aligned to its size")
_OWN_ATOMIC = error("bad-operand", "an atomic works on GM or UB, and not on a variable")


@inline
def _put(host: int, source: int, skipped: int, size: int) -> None:
    if source < 256:
        fill_bytes(host, source, size)
    else:
        copy_bytes(host, source + skipped, size)


@inline
def _holds(host: int, source: int, size: int) -> bool:
    at = 0
    while at < size and u8(host)[at] == (source if source < 256 else u8(source)[at]):
        at += 1
    return at == size


@inline
def _variables(core: Core, group: Group, area: int) -> tuple[int, int]:
    """The host's address and the size of one of the ranges below GM."""
    plan, thread, built_in = group.plan, core.thread - 1, address_of(group.built_in)
    if area == PRIVATE:
        return group.privates + thread * group.private_stride, plan.private_bytes
    if area == STACK:
        return group.stack, plan.stack_bytes
    if area == CONSTANTS:
        return group.constants, plan.constant_bytes
    if area == GIVEN:
        return core.launch.arguments, plan.given_bytes
    index, extents = u32(built_in + THREAD_INDEX), u32(built_in + RECORD + 12)
    index[0], index[1] = thread % extents[0], thread // extents[0] % extents[1]
    index[2] = thread // extents[0] // extents[1]
    return built_in, RECORD + RECORD_BYTES if area == GROUP else 0


@inline
def _stray(core: Core, group: Group, access: Access, operand: int, size: int, source: int) -> int:
    """An access near a tensor: what lies inside is done, the rest reads as poison and is not written."""
    window = region_of(operand)
    region, spare = core.regions[window], address_of(group.incoming)
    start = (operand >> GM_SHIFT) - region.device
    if start < -GM_SLACK or start + size > region.size + GM_SLACK or (access.kind & READ and size > SPARE_BYTES):
        return report(core, _FAR_GM, window, operand, size, region.size)
    report(core, _NEAR_GM, window, operand, size, region.size)
    low, high = max(start, 0), min(start + size, region.size)
    if access.kind & READ:
        fill_bytes(spare, POISON, size)
    if low < high and access.kind & READ:
        copy_bytes(spare + low - start, region.host + low, high - low)
    elif low < high:
        _put(region.host + low, source, low - start, high - low)
    return spare


@routine
def reach(core: Core, group: Group, number: int, address: int, size: int, source: int) -> int:
    """The host's address for a read or an atomic; 0 after a fault. A write is done here, from `source`.

    A `source` below 256 is a byte to fill with. The caller has set `Core.thread`.
    """
    access, operand = group.accesses[number], address << GM_SHIFT
    core.site, size = access.site, size if 0 <= size < 1 << WINDOW_SHIFT else 1 << WINDOW_SHIFT
    if not size:
        return group.address
    if not goes_on(core, size):
        return 0
    area = SHARED if access.in_ub else address + (1 << 31) & -(1 << 32)
    start = address if access.in_ub else address - area
    if area == SHARED:
        host, end = core.base[Hardware.UB], group.shared_bytes
        operand = local_operand(Hardware.UB, start, -1)
        if not 0 <= start <= core.size[Hardware.UB] - size:
            return report(core, _PAST_UB, operand, size, core.size[Hardware.UB])
        if start + size > end:
            report(core, _PAST_SHARED, operand, size, end)
        if access.kind & WRITE:
            end = min(end, max(core.written[Hardware.UB], start + size + _UB_STEP))
            core.written[Hardware.UB] = max(core.written[Hardware.UB], end, start + size)
    elif STACK <= area <= GROUP:
        host, end = _variables(core, group, area)
        if access.kind == UPDATE:
            return report(core, _OWN_ATOMIC)
        if not 0 <= start <= end - size or (access.kind == WRITE and area != PRIVATE and area != STACK):
            return report(core, _PAST_VARIABLES)
        if access.kind == WRITE:
            _put(host + start, source, 0, size)
        return host + start
    elif not 0 <= region_of(operand) < core.region_count:
        return report(core, _NOWHERE, address)
    else:
        region = core.regions[region_of(operand)]
        host, start, end = region.host, (operand >> GM_SHIFT) - region.device, region.size
        if access.kind & WRITE and region.writable < 0:
            return report(core, _READ_ONLY, region_of(operand), operand, size)
        core.shared_writes |= access.kind == WRITE
        if access.kind & WRITE:
            before_write(core, region_of(operand))
        if not 0 <= start <= end - size:
            return _stray(core, group, access, operand, size, source)
    low_bits = (1 << access.alignment) - 1
    if access.kind == UPDATE and (address | host + start) & low_bits:
        return report(core, _MISALIGNED_ATOMIC, operand, size, low_bits + 1)
    if address & low_bits:
        report(core, _MISALIGNED, operand, size, low_bits + 1)
    if core.observed:
        event = access.kind + Event.SYNCHRONISING * access.synchronises
        if access.kind == WRITE and core.preview and _holds(host + start, source, size):
            event += Event.UNCHANGED
        notify(core, event, operand, size)
        add_to_runs(core, group, number, operand, size)
    elif access.is_fixed and end >= size and not start & low_bits:
        window = window_of(group, number)
        window.start, window.count = address - start, (end - size >> access.alignment) + 1
        window.shift = host - window.start
    if access.kind == WRITE:
        _put(host + start, source, 0, size)
    return 0 if core.status else host + start
