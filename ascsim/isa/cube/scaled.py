"""MX products, whose inputs have a power of two for each 32 elements along k.

The scales have memories of their own. Observers are not told of those: their bytes come and go with the elements'.
Each input is scaled into the last quarter of the scratch area as bfloat16, a part of k at a time.
"""

from collections.abc import Callable
from functools import cache

from ascsim.isa.access import READ, access
from ascsim.isa.cube.packed import UNPACKED_A, UNPACKED_B, table_of
from ascsim.isa.faults import error, report
from ascsim.isa.instruction import U8, U16, Operand, instruction
from ascsim.isa.operands import advance, memory_of, offset_of
from ascsim.isa.state import POISON, SCRATCH, SPARSE_INDICES, Core
from ascsim.native.primitives import copy_bytes, fill_bytes, u8, u16
from ascsim.native.routine import Routine, inline, routine
from ascsim.soc.cube import MX_GROUP, MX_STEP, SCALE_SHARE, per_block
from ascsim.soc.dtypes import DataType
from ascsim.soc.short_floats import SCALE_BIAS, SCALE_NAN
from ascsim.soc.units import BLOCK, FRACTAL, FRACTAL_ROWS, MTE1, Hardware

_ROOM = (UNPACKED_B - UNPACKED_A) // 2
"""Elements of one input that are unpacked at once."""
_SIZE, _INFINITY, _NAN, _ONE = 0x7FFF, 0x7F80, 0x7FC0, 0x80
_PAST_SCALES = error("local-capacity", "{op} needs {1} bytes for the scales of {0:memory}, which have room for {2}")
_NO_SCALES = error(
    "bad-operand", "{op} has no scales for {0:memory}", "load that input with its scales and a LoadData2DMxParams"
)


@routine
def _scales_at(core: Core, memory: int, offset: int, length: int) -> int:
    """The host address of those for a byte of L0A or L0B, or 0 after a fault."""
    start, room = offset // SCALE_SHARE, core.size[memory] // SCALE_SHARE
    if start < 0 or start + length > room:
        return report(core, _PAST_SCALES, memory, start + length, room)
    return core.scratch + SCRATCH + (memory - Hardware.L0A) * SPARSE_INDICES // 2 + start


@instruction(MTE1)
def load_scales(
    core: Core, dst: Operand, src: Operand,
    x_start_position: U16, y_start_position: U16, x_step: U8, y_step: U8, src_stride: U16, dst_stride: U16,
) -> None:  # fmt: skip
    """`x_step` rows of `y_step` fractals of scales."""
    if not (x_step and y_step):
        return
    memory, length, pitch = memory_of(dst), y_step * BLOCK, dst_stride * BLOCK
    first = advance(src, (x_start_position * src_stride + y_start_position) * BLOCK)
    source = access(core, READ, first, length, x_step, src_stride * BLOCK)
    target = _scales_at(core, memory, offset_of(dst), (x_step - 1) * pitch + length) if source else 0
    if not target:
        return
    if not core.scales_loaded[memory - Hardware.L0A]:
        fill_bytes(_scales_at(core, memory, 0, 0), POISON, core.size[memory] // SCALE_SHARE)
        core.scales_loaded[memory - Hardware.L0A] = 1
    for row in range(x_step):
        copy_bytes(target + row * pitch, source + row * src_stride * BLOCK, length)


@inline
def _times(bits: int, scale: int) -> int:
    """A bfloat16 times a scale. What falls below the normal numbers is cut off."""
    size = bits & _SIZE
    if scale == SCALE_NAN:
        return _NAN
    if not 0 < size < _INFINITY:
        return bits
    moved = min(size + (scale - SCALE_BIAS) * _ONE, _INFINITY)
    return bits - size + (moved if moved >= _ONE else (_ONE | size % _ONE) >> min(1 - moved // _ONE, 8))


@cache
def _scaler(dtype: DataType) -> Routine:
    table, bits, width = table_of(dtype), dtype.bitwidth, per_block(dtype)

    @routine
    def scale(
        dst: int, src: int, rows: int, band_pitch: int, block_pitch: int, scales: int, k: int, first: int, stop: int
    ) -> None:
        """Elements `first` to `stop` of each row become columns of blocks. A lone row has its scales side by side."""
        entries, steps = table(), (k + MX_STEP - 1) // MX_STEP
        for at in range(first, stop, FRACTAL_ROWS):
            group = at // MX_GROUP
            for row in range(rows):
                start = at // width * block_pitch + (row >> 4) * band_pitch + (row & 15) * BLOCK
                codes = u8(src + start + at % width * bits // 8)
                place = ((row >> 4) * steps + group // 2) * BLOCK + (row & 15) * 2 + group % 2
                power = u8(scales)[place if band_pitch else group]
                into = u16(dst + ((at - first) // FRACTAL_ROWS * rows + row) * BLOCK)
                for i in range(FRACTAL_ROWS):
                    code = codes[i * bits // 8] >> i * bits % 8 & (1 << bits) - 1
                    into[i] = _times(int(entries[code]), int(power))

    return scale


@inline
def _scales_of(core: Core, memory: int, address: int, rows: int, k: int) -> int:
    if not core.scales_loaded[memory - Hardware.L0A]:
        return report(core, _NO_SCALES, memory)
    length = (rows + FRACTAL_ROWS - 1) // FRACTAL_ROWS * ((k + MX_STEP - 1) // MX_STEP) * BLOCK
    return _scales_at(core, memory, address - core.base[memory], length)


def scaling(multiply: Routine, left: DataType, right: DataType) -> Callable[..., None]:
    """`multiply` of bfloat16, for such inputs."""
    scale_a, scale_b = _scaler(left), _scaler(right)

    @inline
    def scale_and_multiply(
        core: Core, c: int, a: int, band_pitch: int, block_pitch: int, b: int, m: int, n: int, k: int, keep: int
    ) -> None:
        columns = n + FRACTAL_ROWS - 1 & -FRACTAL_ROWS
        of_a = _scales_of(core, Hardware.L0A, a, m, k if band_pitch else k // FRACTAL_ROWS)
        of_b = _scales_of(core, Hardware.L0B, b, n, k) if of_a else 0
        wide_a, wide_b = core.scratch + UNPACKED_A, core.scratch + UNPACKED_B
        part = _ROOM // max(m + FRACTAL_ROWS - 1 & -FRACTAL_ROWS, columns) & -FRACTAL_ROWS
        for first in range(0, k if of_b else 0, part):
            stop = min(first + part, k)
            scale_a(wide_a, a, m, band_pitch, block_pitch, of_a, k, first, stop)
            scale_b(wide_b, b, columns, FRACTAL, columns * BLOCK, of_b, k, first, stop)
            multiply(core, c, wide_a, FRACTAL, m * BLOCK, wide_b, m, n, stop - first, keep | first)

    return scale_and_multiply
