"""Copies from a vector core's UB into the L1 of its block's cube core.

The vector core writes that memory itself. It holds the scheduler's lock meanwhile, so that the cube core keeps it.
"""

from functools import cache

from ascsim.isa.access import OUT_OF_MEMORY, READ, WRITE, access
from ascsim.isa.copy.blocks import whole_blocks
from ascsim.isa.copy.fractal import scatter
from ascsim.isa.copy.padded import fields, in_blocks
from ascsim.isa.effects import record
from ascsim.isa.faults import error, report, wait_for_change
from ascsim.isa.instruction import U12, U16, U32, Instruction, Operand, instruction
from ascsim.isa.loans import call_in
from ascsim.isa.operands import advance, offset_of
from ascsim.isa.state import POISON, Core, Happening, Launch, Status
from ascsim.native.primitives import allocate, copy_bytes, fill_bytes, load_acquire, lock, release, unlock
from ascsim.native.routine import inline, routine
from ascsim.soc.units import BLOCK, MTE3, Hardware

_LOCK, _FURNISHED = Launch.layout["lock"][0], Core.layout["furnished"][0]
_MOST_STAGED = 16 << 20
"""On the device the rows pass through the system workspace."""

_NO_CUBE = error("cross-core-deadlock", "{op} waits for ever for its cube core to start this block")
_TOO_WIDE = error(
    "bad-operand", f"{{op}} spreads its rows over {{0}} bytes on their way, but {_MOST_STAGED} is the most"
)


@inline
def _cube(core: Core) -> Core:
    return core[-1 - core.sub_block]


@routine
def _has_started(core: Core) -> int:
    furnished = load_acquire(_cube(core).address + _FURNISHED)
    return 1 if furnished > core.block else wait_for_change(core, _cube(core).address + _FURNISHED, furnished, _NO_CUBE)


@routine
def _open(core: Core, dst: Operand, length: int, count: int, stride: int, count2: int, stride2: int) -> int:
    """As `access` does for a write. Unless it gives 0, the caller must `_close`."""
    cube, observed = _cube(core), core.observed
    core.observed, core.size[Hardware.L1], core.base[Hardware.L1] = 0, cube.size[Hardware.L1], core.scratch
    unseen = access(core, WRITE, dst, length, count, stride, count2, stride2)
    core.observed, core.size[Hardware.L1], core.written[Hardware.L1] = observed, 0, 0
    if not unseen:
        return 0
    if observed:
        record(core, Happening.CUBE_WRITE, dst, length, count, stride, count2, stride2)
    lock(core.launch.address + _LOCK)
    if not cube.arena or cube.block != core.block:  # it has finished, so nothing will read these bytes
        return unseen
    cube.visited = 1
    if cube.on_loan:
        call_in(cube, Hardware.L1, offset_of(dst), length + (count - 1) * stride + (count2 - 1) * stride2, 0)
    return cube.base[Hardware.L1] + unseen - core.scratch


@inline
def _close(core: Core) -> None:
    unlock(core.launch.address + _LOCK)
    core.shared_writes = 1


@routine
def _bursts(core: Core, dst: Operand, src: Operand, length: int, count: int, src_pitch: int, dst_pitch: int) -> None:
    source = access(core, READ, src, length, count, src_pitch) if length and count and _has_started(core) else 0
    target = _open(core, dst, length, count, dst_pitch, 1, 0) if source else 0
    if target:
        for burst in range(count):
            copy_bytes(target + burst * dst_pitch, source + burst * src_pitch, length)
        _close(core)


@routine
def _as_fractals(core: Core, dst: Operand, source: int, rows: int, length: int, pitch: int, c0: int, n: int) -> None:
    target = _open(core, dst, BLOCK, rows, n * BLOCK, in_blocks(length) // BLOCK, c0 * BLOCK)
    if target:
        scatter(target, source, rows, length, pitch, c0 * BLOCK, n * BLOCK)
        _close(core)


@instruction(MTE3, waits=True)
def elements_to_cube(core: Core, dst: Operand, src: Operand, count: U32, element_bits: int) -> None:
    _bursts(core, dst, src, whole_blocks(core, count, element_bits), 1, 0, 0)


@instruction(MTE3, waits=True)
def blocks_to_cube(
    core: Core, dst: Operand, src: Operand, block_count: U12, block_len: U16, src_stride: U16, dst_stride: U16
) -> None:
    length = block_len * BLOCK
    _bursts(core, dst, src, length, block_count, length + src_stride * BLOCK, length + dst_stride * BLOCK)


@instruction(MTE3, waits=True)
def nd_to_cube(
    core: Core,
    dst: Operand,
    src: Operand,
    size: int,
    nd_num: U12,
    n_value: U16,
    d_value: U16,
    src_nd_matrix_stride: U16,
    src_d_value: U16,
    dst_nz_c0_stride: U16,
    dst_nz_n_stride: U16,
    dst_nz_matrix_stride: U16,
) -> None:
    length, pitch = d_value * size, src_d_value * size
    for matrix in range(nd_num if n_value and d_value and _has_started(core) else 0):
        source = access(core, READ, advance(src, matrix * src_nd_matrix_stride * size), length, n_value, pitch)
        if not source or core.status != Status.OK:
            return
        into = advance(dst, matrix * dst_nz_matrix_stride * size)
        _as_fractals(core, into, source, n_value, length, pitch, dst_nz_c0_stride, dst_nz_n_stride)


@cache
def pad_to_cube(extended: bool) -> Instruction:
    Length, Gap = fields(extended)

    @instruction(MTE3, waits=True)
    def pad_to_cube(
        core: Core,
        dst: Operand,
        src: Operand,
        size: int,
        block_count: U12,
        block_len: Length,  # type: ignore[valid-type]
        src_stride: Gap,  # type: ignore[valid-type]
        dst_stride: Gap,  # type: ignore[valid-type]
        nd_num: U12,
        n_value: U16,
        d_value: U16,
        src_nd_matrix_stride: U16,
        src_d_value: U16,
        dst_nz_c0_stride: U16,
        dst_nz_n_stride: U16,
        dst_nz_matrix_stride: U16,
    ) -> None:
        """Lay the bursts out as a copy to GM would, and read the matrices from there."""
        burst: int = block_len
        if not (nd_num and n_value and d_value and _has_started(core)):
            return
        bursts = block_count if burst else 0
        src_pitch, dst_pitch = in_blocks(burst) + src_stride * BLOCK, burst + dst_stride
        length, pitch, apart = d_value * size, src_d_value * size, src_nd_matrix_stride * size
        span = max((bursts - 1) * dst_pitch + burst, (nd_num - 1) * apart + (n_value - 1) * pitch + length)
        source = access(core, READ, src, burst, bursts, src_pitch) if bursts else 1
        if not source:
            return
        staged = allocate(span) if span <= _MOST_STAGED else 0
        if not staged:
            report(core, _TOO_WIDE if span > _MOST_STAGED else OUT_OF_MEMORY, span)
            return
        fill_bytes(staged, POISON, span)
        for i in range(bursts):
            copy_bytes(staged + i * dst_pitch, source + i * src_pitch, burst)
        for matrix in range(nd_num):
            if core.status == Status.OK:
                into, rows = advance(dst, matrix * dst_nz_matrix_stride * size), staged + matrix * apart
                _as_fractals(core, into, rows, n_value, length, pitch, dst_nz_c0_stride, dst_nz_n_stride)
        release(staged)

    return pad_to_cube
