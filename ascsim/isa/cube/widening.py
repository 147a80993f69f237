"""Widen Mmad's operands for `register_tile`, from L0A and L0B or from where they lie in GM if they are on loan."""

from functools import cache

from ascsim.isa.cube.register_tile import Arithmetic
from ascsim.isa.loans import loan_at, side_by_side
from ascsim.isa.state import SCRATCH, Core
from ascsim.native.primitives import copy_bytes
from ascsim.native.routine import Routine, routine
from ascsim.soc.cube import LANE
from ascsim.soc.dtypes import DataType
from ascsim.soc.units import BLOCK, FRACTAL, FRACTAL_ROWS

_LONGEST_RUN = 16
GATHERED = SCRATCH // 2 - _LONGEST_RUN * FRACTAL
"""Where in the scratch area a run of fractals is put together, to be transposed."""


@cache
def widener(dtype: DataType) -> Routine:
    arithmetic = Arithmetic(dtype)
    widen_block, widen_fractal, wide = arithmetic.widen_block(), arithmetic.widen_fractal(), arithmetic.depth * LANE

    @routine
    def widen(core: Core, dst: int, dst_step: int, src: int, step: int, count: int, rows: int) -> None:
        """A line of fractals. Each becomes so many `rows`; or, if that is 0, its columns become rows."""
        done = 0
        while done < count:
            target, source, pitch = dst + done * dst_step, src + done * step, BLOCK
            loan, run, apart, turns = loan_at(core, source), 1, step, rows == 0
            if not core.on_loan or step == BLOCK:  # a plain row has been called in
                run = count
            elif loan.origin:
                run = side_by_side(core, source, step, min(count - done, _LONGEST_RUN))
                source, pitch, apart, turns = loan.origin, loan.pitch, BLOCK, turns != (loan.turned != 0)
                if turns:
                    gathered = core.scratch + GATHERED
                    for row in range(FRACTAL_ROWS):
                        for i in range(run):
                            copy_bytes(gathered + i * FRACTAL + row * BLOCK, source + row * pitch + i * BLOCK, BLOCK)
                    source, apart = gathered, FRACTAL
            for i in range(run if turns else 0):
                widen_fractal(target + i * dst_step, source + i * apart)
            for row in range(0 if turns else rows or FRACTAL_ROWS):
                for i in range(run):
                    widen_block(target + i * dst_step + row * wide, source + i * apart + row * pitch)
            done += run

    return widen
