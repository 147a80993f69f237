"""The one gate between instructions and memory: it checks an access, records it, and gives a host address.

An access that runs a little past a GM tensor, is atomic, or goes from a cube core to UB, is given a staging area
instead, so that no instruction has to know about those.
"""

from ascsim.isa.effects import describe, record, tell_observers
from ascsim.isa.faults import error, report, warning
from ascsim.isa.loans import before_write, call_in
from ascsim.isa.operands import GM_SHIFT, LOCAL_SHIFT, end_of, memory_of, region_of
from ascsim.isa.state import POISON, Core, Effect, Happening, Launch, Status
from ascsim.isa.stopping import goes_on
from ascsim.native.primitives import allocate, call, copy_bytes, fill_bytes, lock, release, unlock
from ascsim.native.routine import inline, routine
from ascsim.soc.units import BLOCK, Hardware

READ, WRITE, UPDATE = int(Happening.READ), int(Happening.WRITE), int(Happening.UPDATE)
SCALAR = 4
"""Added to READ or WRITE for the scalar unit's accesses, which need no alignment and are never atomic."""
HULL = 8
"""Added for a check of the range around scattered bytes, which observers are told of by further accesses."""
AS_LENT = 16
"""Added by an instruction that heeds loans (`ascsim.isa.loans`). For any other, they are called in."""
GM_SLACK = 1 << 20
"""How far outside a GM tensor an access may go and only be warned about."""
GM_LOCK = Launch.layout["gm_lock"][0]

_PAST_MEMORY = error(
    "local-capacity",
    "{op} goes outside {0:memory}, which has {3} bytes{1:access}",
    "check the tensor's address, the count and the strides",
)
MISALIGNED = error(
    "local-misaligned",
    "{op} needs an address in {0:memory} that is a multiple of {3} bytes{1:access}",
    "offset the tensor by a multiple of {3} bytes",
)
_PAST_TENSOR = warning(
    "local-out-of-bounds",
    "{op} runs {3} bytes past the end of its tensor in {0:memory}{1:access}",
    "check the count and the strides; init_buffer takes a length in bytes, not elements",
)
_GM_HINT = "check the offset and the length of the last tile; data_copy_pad moves an exact number of bytes"
_NEAR_GM = warning("gm-out-of-bounds", "{op} goes outside {0:tensor}, which has {3} bytes{1:access}", _GM_HINT)
_FAR_GM = error("gm-out-of-bounds", "{op} goes far outside {0:tensor}, which has {3} bytes{1:access}", _GM_HINT)
_UNMAPPED = error(
    "gm-out-of-bounds",
    "{op} uses GM address {0:#x}, where there is no tensor",
    "check the offset, and that set_global_buffer was called",
)
_READ_ONLY = error(
    "read-only-tensor", "{op} writes to {0:tensor}, which is read-only{1:access}", "pass a writable copy"
)
OUT_OF_MEMORY = error("out-of-memory", "the host has no {0} bytes to spare for this core")


@routine
def _transfer(core: Core, effect: Effect, inward: int) -> None:
    """Move the part of each row that lies inside the tensor into the staging area, or out of it."""
    region = core.regions[region_of(effect.operand)]
    start = (effect.operand >> GM_SHIFT) - region.device
    combine = 0 if inward or effect.kind & SCALAR else core.atomic
    if combine:
        lock(core.launch.address + GM_LOCK)
    for outer in range(effect.count2):
        for inner in range(effect.count):
            row = outer * effect.stride2 + inner * effect.stride
            low, high = max(start + row, 0), min(start + row + effect.length, region.size)
            staged = core.stage + low - start
            if inward:
                fill_bytes(core.stage + row, POISON, effect.length)
            if low >= high:
                continue
            if inward:
                copy_bytes(staged, region.host + low, high - low)
            elif combine:
                call(combine, region.host + low, staged, high - low)
            else:
                copy_bytes(region.host + low, staged, high - low)
    if combine:
        unlock(core.launch.address + GM_LOCK)


@inline
def _land(core: Core) -> None:
    if core.staged[0].kind and core.status != Status.FAULTED:
        if memory_of(core.staged[0].operand) == Hardware.GM:
            _transfer(core, core.staged[0], 0)
        else:
            call(core.visitor, core, core.staged[0])
    core.staged[0].kind = 0


@routine
def retire(core: Core) -> None:
    """Finish an instruction that staged a write or is being observed."""
    if core.observed and core.status == Status.OK:
        core.retiring = 1
        tell_observers(core)
        core.retiring = 0
    _land(core)
    core.effect_count = 0


@routine
def _clear_stage(core: Core, span: int) -> int:
    if core.preview and core.staged[0].kind:
        call(core.preview, core, 0)
    _land(core)
    if core.stage_bytes < span:
        release(core.stage)
        core.stage, core.stage_bytes = allocate(span), span
        if not core.stage:
            core.stage_bytes = 0
            return report(core, OUT_OF_MEMORY, span)
    return 1


@routine
def _unusual_gm(
    core: Core, how: int, operand: int, length: int, count: int, stride: int, count2: int, stride2: int, span: int
) -> int:
    window = region_of(operand)
    if not 0 <= window < core.region_count:
        return report(core, _UNMAPPED, operand >> GM_SHIFT)
    region = core.regions[window]
    start = (operand >> GM_SHIFT) - region.device
    if start < -GM_SLACK or start + span > region.size + GM_SLACK:
        return report(core, _FAR_GM, window, operand, span, region.size)
    if how & WRITE and region.writable < 0:
        return report(core, _READ_ONLY, window, operand, span)
    if start < 0 or start + span > region.size:
        report(core, _NEAR_GM, window, operand, span, region.size)
    if not _clear_stage(core, span):
        return 0
    describe(core.staged[0], how, operand, length, count, stride, count2, stride2)
    if how & READ:
        _transfer(core, core.staged[0], 1)
    if not how & WRITE:
        core.staged[0].kind = 0
    return core.stage


@inline
def _meets_loans(core: Core, how: int, memory: int) -> bool:
    return core.on_loan >> memory & 1 != 0 and not how & AS_LENT


@routine
def _unusual_local(
    core: Core, how: int, operand: int, length: int, count: int, stride: int, count2: int, stride2: int, span: int
) -> int:
    memory, start = memory_of(operand), operand >> LOCAL_SHIFT
    visits = core.visitor != 0 and memory == Hardware.UB
    size = core.launch.memory_sizes[memory] if visits else core.size[memory]
    if start < 0 or start + span > size:
        return report(core, _PAST_MEMORY, memory, operand, span, size)
    if start & core.misaligned[memory] and not how & SCALAR:
        return report(core, MISALIGNED, memory, operand, span, core.misaligned[memory] + 1)
    if start + span > end_of(operand):
        report(core, _PAST_TENSOR, memory, operand, span, start + span - end_of(operand))
    if _meets_loans(core, how, memory):
        call_in(core, memory, start, span, how & READ)
    if visits and _clear_stage(core, span):
        describe(core.staged[0], how, operand, length, count, stride, count2, stride2)
    elif how & WRITE and not visits:
        core.written[memory] = max(core.written[memory], start + span)
    return core.stage if visits else core.base[memory] + start


@inline
def _locate(core: Core, how: int, operand: int, length: int, count: int, stride: int, count2: int, stride2: int) -> int:
    span = length + (count - 1) * stride + (count2 - 1) * stride2
    memory = memory_of(operand)
    if memory == Hardware.GM:
        window = region_of(operand)
        if how & WRITE:
            core.shared_writes = 1
            before_write(core, window)
        if 0 <= window < core.region_count and not (how & WRITE and core.atomic | core.preview):
            region = core.regions[window]
            start = (operand >> GM_SHIFT) - region.device
            if start >= 0 and start + span <= (region.writable if how & WRITE else region.size):
                return region.host + start
        return _unusual_gm(core, how, operand, length, count, stride, count2, stride2, span)
    start = operand >> LOCAL_SHIFT
    aligned = how & SCALAR or not start & core.misaligned[memory]
    fits = start >= 0 and aligned and start + span <= min(core.size[memory], end_of(operand))
    if not fits or _meets_loans(core, how, memory):
        return _unusual_local(core, how, operand, length, count, stride, count2, stride2, span)
    if how & WRITE:
        core.written[memory] = max(core.written[memory], start + span)
    return core.base[memory] + start


@inline
def access(
    core: Core, how: int, operand: int, length: int, count: int = 1, stride: int = 0, count2: int = 1, stride2: int = 0
) -> int:
    """The host address of `operand`, for the bytes that `Effect` describes; 0 after a fault.

    Lengths and counts must be above 0, and strides not negative. Touch those bytes only, write all that
    are declared as written, and be done with one GM address before asking for another.
    """
    if not how & SCALAR and not goes_on(core, (length + BLOCK) * count * count2):
        return 0
    address = _locate(core, how, operand, length, count, stride, count2, stride2)
    if core.observed and address and not how & HULL:
        record(core, how & UPDATE, operand, length, count, stride, count2, stride2)
        if core.preview and how & UPDATE == READ and memory_of(operand) == Hardware.GM:
            address = call(core.preview, core, address)
        if core.launch.dry or core.status == Status.FAULTED:
            return 0
    return address


@inline
def quick_ub_access(core: Core, how: int, operand: int, length: int) -> int:
    """What `access` gives for adjacent bytes of UB when there is nothing to report; otherwise 0.

    It calls nothing, which keeps the commonest instructions short. After a 0, start again with `access`.
    The caller tells the observers.
    """
    start = operand >> LOCAL_SHIFT
    if start < 0 or start % BLOCK or start + length > min(core.size[Hardware.UB], end_of(operand)):
        return 0
    if how & WRITE:
        core.written[Hardware.UB] = max(core.written[Hardware.UB], start + length)
    return core.base[Hardware.UB] + start
