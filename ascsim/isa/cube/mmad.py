"""Mmad: multiply the fractals in L0A and L0B into L0C. `product` does that for the host's addresses.

What only some kernels use (the unit flag, a bias, HF32) arrives as a routine's address, so the others never compile it.
"""

from collections.abc import Callable
from functools import cache

from ascsim.isa.access import AS_LENT, MISALIGNED, READ, UPDATE, WRITE, access
from ascsim.isa.cube import packed, scaled
from ascsim.isa.cube.product import borrowing, multiplier
from ascsim.isa.faults import report
from ascsim.isa.instruction import U12, Instruction, Operand, instruction
from ascsim.isa.operands import offset_of
from ascsim.isa.state import Core, Status
from ascsim.native.primitives import call
from ascsim.native.routine import inline
from ascsim.soc.cube import PANEL, RESULT_FRACTAL, per_block
from ascsim.soc.dtypes import DataType, bfloat16, float16, float32, int4, int8
from ascsim.soc.units import BLOCK, FRACTAL, FRACTAL_ROWS, Hardware, M

PAD_K, ZN, NO_GEMV = 1, 2, 4
"""How A lies: each row of fractals padded to an even count; zN rather than zZ; in fractals even when m is 1."""


@inline
def left_pitches(m: int, blocks: int, layout: int) -> tuple[int, int]:
    """The bytes from one band of 16 rows of A to the next, and from one of its `blocks` along k to the next."""
    if m == 1 and not layout & NO_GEMV:  # A is a plain row
        return 0, BLOCK
    if layout & ZN:
        return FRACTAL, (m + FRACTAL_ROWS - 1) // FRACTAL_ROWS * FRACTAL
    return (blocks + (blocks & layout & PAD_K)) * FRACTAL, FRACTAL


def _around(multiply: Callable[..., object], a_width: int, b_width: int, as_lent: int = 0) -> Instruction:
    """The widths are how much of k one fractal of each operand covers."""

    @instruction(M)
    def mmad(
        core: Core,
        dst: Operand,
        fm: Operand,
        filter: Operand,
        m: U12,
        n: U12,
        k: U12,
        keep: int,
        layout: int,
        unit_flag: int,
        pass_fractals: int,
        bias: Operand,
        start_from_bias: int,
    ) -> None:
        """`keep` adds to what L0C holds. Otherwise the rows start from `bias`, or from zero if that is 0."""
        if not (m and n and k):
            return
        bands, panels = (m + FRACTAL_ROWS - 1) // FRACTAL_ROWS, (n + FRACTAL_ROWS - 1) // FRACTAL_ROWS
        blocks, panel_pitch = (k + a_width - 1) // a_width, bands * RESULT_FRACTAL
        if offset_of(dst) % RESULT_FRACTAL:
            report(core, MISALIGNED, Hardware.L0C, dst, panels * panel_pitch, RESULT_FRACTAL)
            return
        band_pitch, block_pitch = left_pitches(m, blocks, layout)
        how = READ | (as_lent if band_pitch else 0)
        a = access(core, how, fm, min(block_pitch, FRACTAL), blocks, block_pitch, bands, band_pitch)
        b = access(core, READ | as_lent, filter, (k + b_width - 1) // b_width * panels * FRACTAL)
        if unit_flag and not call(pass_fractals, core, unit_flag, 0, dst, m, panels, panel_pitch):
            return
        c = access(core, UPDATE if keep else WRITE, dst, m * PANEL, panels, panel_pitch)
        if core.status == Status.OK and (not bias or call(start_from_bias, core, c, panel_pitch, bias, m, n)) and c:
            multiply(core, c, a, band_pitch, block_pitch, b, m, n, k, keep | bias)

    return mmad


@cache
def mmad(left: DataType, right: DataType) -> Instruction:
    multiply: Callable[..., object]
    if left in (float16, bfloat16):
        return _around(borrowing(left), per_block(left), per_block(right), AS_LENT)
    if left in (float32, int8):
        multiply = multiplier(left)
    else:
        multiply = packed.unpacking(multiplier(int8 if left is int4 else bfloat16), left, right)
    return _around(multiply, per_block(left), per_block(right))


@cache
def scaled_mmad(left: DataType, right: DataType) -> Instruction:
    return _around(scaled.scaling(multiplier(bfloat16), left, right), per_block(left), per_block(right))


@cache
def sparse_mmad() -> Instruction:
    return _around(packed.spreading(multiplier(int8)), per_block(int8), 2 * per_block(int8))
