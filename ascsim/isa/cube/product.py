"""The loops of Mmad: widen the operands into the scratch area, and go over the result a register tile at a time.

A product is a native function `(core, c, a, band_pitch, block_pitch, b, m, n, k, keep)` of host addresses.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from ascsim.isa.cube.ahead import CACHE_LINE, Ahead, fetch_some, plan
from ascsim.isa.cube.register_tile import Arithmetic, tallest_tile
from ascsim.isa.cube.widening import GATHERED, widener
from ascsim.isa.loans import hold, is_turned, let_go, loan_at, side_by_side
from ascsim.isa.state import SCRATCH, Core
from ascsim.native.emitting import WORD, primitive
from ascsim.native.primitives import call, fill_bytes, i16
from ascsim.native.routine import Routine, inline, routine
from ascsim.soc.cube import LANE, PANEL, RESULT_FRACTAL, per_block
from ascsim.soc.dtypes import DataType, float32
from ascsim.soc.units import FRACTAL, FRACTAL_ROWS

_AHEAD = GATHERED - Ahead.nbytes
_FEW_ROWS = 8
"""For so few, B is widened 16 steps at a time, which stay in the host's first cache."""


@primitive("int64")
def _tallest(builder: Any) -> Any:
    """It depends on the host, so as a plain constant it would keep a wheel from carrying `multiply`."""
    return WORD(tallest_tile())


@inline
def _fractals(elements: int) -> int:
    return (elements + FRACTAL_ROWS - 1) // FRACTAL_ROWS


@cache
def multiplier(dtype: DataType) -> Routine:
    """It leaves the last quarter of the scratch area to `packed`."""
    arithmetic, widen = Arithmetic(dtype), widener(dtype)
    tall_tile, tile4 = (arithmetic.tile(rows, unroll=4) for rows in (tallest_tile(), 4))
    tile2, tile1 = map(arithmetic.tile, (2, 1))
    width, depth, may_round = per_block(dtype), arithmetic.depth, dtype is float32
    per_step, wide = width // depth, depth * LANE

    @inline
    def widen_grid(
        core: Core, dst: int, dst_across: int, dst_along: int, src: int, src_across: int, src_along: int,
        across: int, along: int, rows: int,
    ) -> None:  # fmt: skip
        """So many fractals `across` k and `along` it, in the lines that they form in GM."""
        if src_across and is_turned(core, src):
            for i in range(along):
                widen(core, dst + i * dst_along, dst_across, src + i * src_along, src_across, across, rows)
        else:
            for i in range(across):
                widen(core, dst + i * dst_across, dst_along, src + i * src_across, src_along, along, rows)

    @inline
    def multiply_panel(c: int, a: int, a_pitch: int, b: int, m: int, steps: int, keep: int, ahead: Ahead) -> None:
        row, tall = 0, _tallest()
        # Short tiles cannot hide the host's latency, so two of 4 rows do better than one of 6 and one of 2.
        while m - row >= tall and not (tall == 6 and m - row == 8):
            fetch_some(ahead)
            tall_tile(c + row * PANEL, a + row * wide, a_pitch, b, steps, keep)
            row += tall
        fetch_some(ahead)
        while m - row >= 4:
            tile4(c + row * PANEL, a + row * wide, a_pitch, b, steps, keep)
            row += 4
        if m - row >= 2:
            tile2(c + row * PANEL, a + row * wide, a_pitch, b, steps, keep)
            row += 2
        if m - row:
            tile1(c + row * PANEL, a + row * wide, a_pitch, b, steps, keep)

    @routine
    def multiply(
        core: Core, c: int, a: int, band_pitch: int, block_pitch: int, b: int, m: int, n: int, k: int, keep: int
    ) -> None:
        bands, panels, blocks = _fractals(m), _fractals(n), (k + width - 1) // width
        steps, b_is_turned = (k + per_step - 1) // per_step, is_turned(core, b)
        across = panels if b_is_turned else 1  # the fractals of B that are widened at once
        along = 1 if b_is_turned and m <= _FEW_ROWS else blocks
        wide_a, wide_b, ahead = core.scratch, core.scratch + SCRATCH // 2, Ahead.at(core.scratch + _AHEAD)
        # The pitches are not powers of two, which would crowd a few cache sets.
        a_pitch, b_pitch = bands * FRACTAL_ROWS * wide + CACHE_LINE, along * depth * PANEL + CACHE_LINE
        plan(ahead, core, a, b, m, n, k, panels * max(m // _tallest() - 1, 1) * (blocks // along))
        rows = min(m, FRACTAL_ROWS)
        widen_grid(core, wide_a, FRACTAL_ROWS * wide, a_pitch, a, band_pitch, block_pitch, bands, blocks, rows)
        for row in range(m if k % per_step else 0):  # the last int8 has no partner
            i16(wide_a + (blocks - 1) * a_pitch + row * wide)[k % width] = 0
        if may_round and core.hf32:
            call(core.hf32, wide_a, blocks * a_pitch, core.hf32_ties_down)
        for block in range(0, blocks, along):
            a_part, part = wide_a + block * a_pitch, min(along * depth, steps - block * depth)
            for left in range(0, panels, across):
                first = b + (block * panels + left) * FRACTAL
                widen_grid(core, wide_b, b_pitch, depth * PANEL, first, FRACTAL, panels * FRACTAL, across, along, 0)
                if may_round and core.hf32:
                    call(core.hf32, wide_b, steps * PANEL, core.hf32_ties_down)
                for i in range(across):
                    c_panel = c + (left + i) * bands * RESULT_FRACTAL
                    multiply_panel(c_panel, a_part, a_pitch, wide_b + i * b_pitch, m, part, keep | block, ahead)

    return multiply


@inline
def _lies_in_rows(core: Core, b: int, panels: int, k: int) -> bool:
    """Whether all of B is on loan from a matrix whose rows are steps of k."""
    for line in range(b, b + _fractals(k) * panels * FRACTAL, panels * FRACTAL):
        if not is_turned(core, line) or side_by_side(core, line, FRACTAL, panels) < panels:
            return False
    return k % FRACTAL_ROWS == 0


def borrowing(dtype: DataType) -> Callable[..., None]:
    """The product of 16-bit floats, whose fractals may be on loan."""
    multiply, widen = multiplier(dtype), widener(dtype)
    strip1, strip2 = map(Arithmetic(dtype).strip, (1, 2))

    @inline
    def multiply_on_loan(
        core: Core, c: int, a: int, band_pitch: int, block_pitch: int, b: int, m: int, n: int, k: int, keep: int
    ) -> None:
        hold(core)
        panels, wide_a = _fractals(n), core.scratch
        if m <= 2 and _lies_in_rows(core, b, panels, k):
            for panel in range(0 if keep else panels):
                fill_bytes(c + panel * RESULT_FRACTAL, 0, m * PANEL)
            widen(core, wide_a, RESULT_FRACTAL, a, block_pitch, k // FRACTAL_ROWS, m)
            for block in range(k // FRACTAL_ROWS):
                loan = loan_at(core, b + block * panels * FRACTAL)
                if m == 1:
                    strip1(c, RESULT_FRACTAL, wide_a + block * RESULT_FRACTAL, loan.origin, loan.pitch, panels)
                else:
                    strip2(c, RESULT_FRACTAL, wide_a + block * RESULT_FRACTAL, loan.origin, loan.pitch, panels)
        else:
            multiply(core, c, a, band_pitch, block_pitch, b, m, n, k, keep)
        let_go(core)

    return multiply_on_loan
