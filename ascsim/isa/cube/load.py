"""Loads of whole fractals into L1, L0A and L0B. `move` is the address of one of the `movers`."""

from typing import Annotated

from ascsim.isa.access import AS_LENT, READ, WRITE, access
from ascsim.isa.cube.movers import transpose_matrix
from ascsim.isa.cube.packed import indices_of
from ascsim.isa.instruction import U8, U16, Bits, Operand, instruction
from ascsim.isa.loans import hold, let_go, loan_at
from ascsim.isa.operands import advance, memory_of, offset_of
from ascsim.isa.state import POISON, SCRATCH, SPARSE_INDICES, Core
from ascsim.native.primitives import call, copy_bytes, fill_bytes, u32
from ascsim.native.routine import inline, routine
from ascsim.soc.cube import SPARSE_INDEX
from ascsim.soc.units import FRACTAL, FRACTAL_ROWS, MTE1, Hardware

U15 = Annotated[int, Bits(15)]


@inline
def _heeding(core: Core, dst: Operand, src: Operand, moves_single_fractals: bool) -> int:
    """`AS_LENT` if the load can pass loans on, and otherwise 0."""
    is_in_step = memory_of(src) == Hardware.L1 and not (offset_of(dst) | offset_of(src)) % FRACTAL
    return AS_LENT if core.on_loan and moves_single_fractals and is_in_step else 0


@routine
def _pass_on(core: Core, move: int, turns: int, dst: int, dst_step: int, src: int, src_step: int, count: int) -> None:
    hold(core)
    for i in range(count):
        target, source = dst + i * dst_step, src + i * src_step
        to, loan = loan_at(core, target), loan_at(core, source)
        to.origin, to.pitch, to.turned = loan.origin, loan.pitch, turns
        if not loan.origin:
            call(move, target, 0, 0, source, 0, 0, 1)
    let_go(core)


@instruction(MTE1)
def load_fractals(
    core: Core,
    dst: Operand,
    src: Operand,
    start_index: U16,
    repeat_times: U8,
    src_stride: U16,
    dst_gap: U16,
    addr_mode: int,
    dst_frac_gap: U16,
    src_frac_gap: U16,
    fractals: int,
    unit: int,
    if_transpose: int,
    move: int,
) -> None:
    """Each repeat moves a square of so many `fractals`. `start_index` and `src_stride` count `unit`s of bytes."""
    if not repeat_times:
        return
    step, pitch = (-src_stride if addr_mode else src_stride) * unit, (dst_gap + 1) * FRACTAL
    dst_apart, src_apart = (dst_frac_gap + 1) * FRACTAL, (src_frac_gap + 1) * FRACTAL
    behind = min((repeat_times - 1) * step, 0)
    lowest = advance(src, start_index * unit + behind)
    as_lent = _heeding(core, dst, lowest, fractals == 1)
    source = access(core, READ | as_lent, lowest, FRACTAL, repeat_times, abs(step), fractals, src_apart)
    target = access(core, WRITE | as_lent, dst, FRACTAL, repeat_times, pitch, fractals, dst_apart)
    if source and target and as_lent:
        _pass_on(core, move, if_transpose, target, pitch, source - behind, step, repeat_times)
    elif source and target:
        call(move, target, pitch, dst_apart, source - behind, step, src_apart, repeat_times)


@instruction(MTE1)
def load_matrix(
    core: Core,
    dst: Operand,
    src: Operand,
    m_start_position: U16,
    k_start_position: U16,
    m_step: U8,
    k_step: U8,
    src_stride: int,
    dst_stride: U16,
    if_transpose: int,
    width: int,
    move: int,
) -> None:
    """A rectangle of a zN matrix whose fractals are `width` elements wide. `src_stride` may be negative."""
    if not (m_step and k_step):
        return
    step, pitch = src_stride * FRACTAL, dst_stride * FRACTAL
    behind = min((k_step - 1) * step, 0)
    lowest = advance(src, k_start_position * abs(step) + m_start_position * FRACTAL + behind)
    as_lent = _heeding(core, dst, lowest, not if_transpose or width == FRACTAL_ROWS)
    source = access(core, READ | as_lent, lowest, m_step * FRACTAL, k_step, abs(step))
    bands = k_step * width // FRACTAL_ROWS if if_transpose else m_step
    blocks = m_step * FRACTAL_ROWS // width if if_transpose else k_step
    target = access(core, WRITE | as_lent, dst, bands * FRACTAL, blocks, pitch)
    if not (source and target):
        return
    if as_lent:
        across, along = (FRACTAL, step) if if_transpose else (step, FRACTAL)
        for block in range(blocks):
            first = source - behind + block * across
            _pass_on(core, move, if_transpose, target + block * pitch, FRACTAL, first, along, bands)
    elif if_transpose:
        transpose_matrix(move, width, target, pitch, source - behind, step, m_step, k_step)
    else:
        for block in range(k_step):
            call(move, target + block * pitch, FRACTAL, 0, source - behind + block * step, FRACTAL, 0, m_step)


@instruction(MTE1)
def load_sparse(core: Core, dst: Operand, src: Operand, idx: Operand, start_index: U16, repeat_times: U8) -> None:
    if not repeat_times:
        return
    source = access(core, READ, advance(src, start_index * FRACTAL), repeat_times * FRACTAL)
    indices = access(core, READ, advance(idx, start_index * SPARSE_INDEX), repeat_times * SPARSE_INDEX)
    target = access(core, WRITE, dst, repeat_times * FRACTAL)
    if source and indices and target:
        if not core.sparse_loaded:
            fill_bytes(core.scratch + SCRATCH, POISON, SPARSE_INDICES)
            core.sparse_loaded = 1
        copy_bytes(target, source, repeat_times * FRACTAL)
        copy_bytes(indices_of(core, target), indices, repeat_times * SPARSE_INDEX)


@instruction(MTE1)
def fill(core: Core, dst: Operand, repeat_times: U15, block_num: U15, dst_gap: U15, unit: int, pattern: int) -> None:
    """`pattern` is four bytes; `block_num` and `dst_gap` count `unit`s of bytes."""
    if not (repeat_times and block_num):
        return
    length, pitch = block_num * unit, (block_num + dst_gap) * unit
    target = access(core, WRITE, dst, length, repeat_times, pitch)
    for repeat in range(repeat_times if target else 0):
        words = u32(target + repeat * pitch)
        for i in range(length // 4):
            words[i] = pattern
