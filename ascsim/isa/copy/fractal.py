"""Copies between rows (ND) and columns of blocks (NZ)."""

from ascsim.isa.access import AS_LENT, READ, WRITE, access
from ascsim.isa.copy.padded import copy_to_blocks, in_blocks
from ascsim.isa.faults import report, warning
from ascsim.isa.instruction import U12, U16, Operand, instruction
from ascsim.isa.loans import lend, may_lend
from ascsim.isa.operands import advance, memory_of, offset_of
from ascsim.isa.state import Core, Status
from ascsim.native.primitives import copy_bytes, fill_bytes, prefetch
from ascsim.native.routine import inline, routine
from ascsim.soc.units import BLOCK, FRACTAL, FRACTAL_ROWS, MTE2, MTE3, Hardware

_ROWS_AT_ONCE = 4
"""Columns lie a power of two apart and evict each other from the host's cache, so fill whole lines of each."""
_ROWS_AHEAD = 16
"""Rows are too short and too far apart for the host's own prefetcher."""
ROWS_OF_A_COPY = 255
"""The most that the library gives to one padded copy, when it makes NZ in UB."""

_NARROW_COLUMN = warning(
    "bad-operand",
    "the last column of {op} has {0} elements, so the device reads its rows one block apart and not two",
    f"make d_value a multiple of {FRACTAL_ROWS}",
)


@routine
def scatter(dst: int, src: int, rows: int, length: int, src_pitch: int, column_pitch: int, row_pitch: int) -> None:
    whole, tail = length // BLOCK, length % BLOCK
    grouped = rows - rows % _ROWS_AT_ONCE
    for row in range(0, grouped, _ROWS_AT_ONCE):
        source, target = src + row * src_pitch, dst + row * row_pitch
        for _ in range(whole):
            for i in range(_ROWS_AT_ONCE):
                prefetch(source + (i + _ROWS_AHEAD) * src_pitch)
                copy_bytes(target + i * row_pitch, source + i * src_pitch, BLOCK)
            source += BLOCK
            target += column_pitch
    for row in range(grouped, rows):
        for column in range(whole):
            copy_bytes(dst + row * row_pitch + column * column_pitch, src + row * src_pitch + column * BLOCK, BLOCK)
    for row in range(rows if tail else 0):
        target = dst + row * row_pitch + whole * column_pitch
        fill_bytes(target, 0, BLOCK)
        copy_bytes(target, src + row * src_pitch + whole * BLOCK, tail)


@inline
def _makes_fractals(dst: Operand, rows: int, length: int, column_pitch: int, row_pitch: int) -> bool:
    """Whether a copy fills some whole fractals of L1, each of them once."""
    is_in_step = row_pitch == BLOCK and not (offset_of(dst) | column_pitch) % FRACTAL and column_pitch >= rows * BLOCK
    return memory_of(dst) == Hardware.L1 and is_in_step and rows >= FRACTAL_ROWS and length >= BLOCK


@instruction(MTE2)
def nd_to_nz(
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
    """A row's last block is filled up with zeros."""
    length, src_pitch = d_value * size, src_d_value * size
    column_pitch, row_pitch = dst_nz_c0_stride * BLOCK, dst_nz_n_stride * BLOCK
    for matrix in range(nd_num if n_value and d_value else 0):
        into = advance(dst, matrix * dst_nz_matrix_stride * size)
        out_of = advance(src, matrix * src_nd_matrix_stride * size)
        source = access(core, READ, out_of, length, n_value, src_pitch)
        lends = size == 2 and _makes_fractals(into, n_value, length, column_pitch, row_pitch)
        lends = lends and may_lend(core, out_of, source)
        columns, written = (length + BLOCK - 1) // BLOCK, core.written[Hardware.L1]
        target = access(core, WRITE | AS_LENT * lends, into, BLOCK, n_value, row_pitch, columns, column_pitch)
        if core.status != Status.OK:
            return
        if not (source and target):
            continue
        top = 0
        if lends and lend(core, target, source, n_value, length, src_pitch, column_pitch):
            top, left = n_value & -FRACTAL_ROWS, length & -BLOCK
            if left < length:
                last = target + left // BLOCK * column_pitch
                scatter(last, source + left, top, length - left, src_pitch, column_pitch, row_pitch)
            elif top == n_value and not core.observed:  # the next block need not clear it, but a profile counts it
                core.written[Hardware.L1] = written
        scatter(
            target + top * BLOCK, source + top * src_pitch, n_value - top, length, src_pitch, column_pitch, row_pitch
        )


@instruction(MTE2)
def nd_to_columns(
    core: Core,
    dst: Operand,
    src: Operand,
    size: int,
    blocks: int,
    nd_num: U12,
    n_value: U16,
    d_value: U16,
    src_nd_matrix_stride: U16,
    src_d_value: U16,
    dst_nz_c0_stride: U16,
    dst_nz_n_stride: U16,
    dst_nz_matrix_stride: U16,
) -> None:
    """ND to NZ in UB: padded copies, of one column that is so many `blocks` wide at a time.

    Every matrix is the same one. `api.basic.software_copies` lists the other departures from `nd_to_nz`.
    """
    width, length, src_pitch = blocks * BLOCK, d_value * size, src_d_value * size
    out_of, into = advance(src, src_nd_matrix_stride * size), advance(dst, dst_nz_matrix_stride * size)
    spaced = (dst_nz_n_stride if blocks > 1 else max(dst_nz_n_stride // BLOCK, 1)) * BLOCK
    for at in range(0, length if nd_num else 0, width):
        piece = min(width, length - at)
        pitch = width if blocks > 1 and piece < width else spaced
        start = (at // width * dst_nz_c0_stride * BLOCK // size & 0xFFFF) * size
        for top in range(0, n_value, ROWS_OF_A_COPY):
            rows = min(ROWS_OF_A_COPY, n_value - top)
            source = access(core, READ, advance(out_of, at + top * length), piece, rows, src_pitch)
            target = access(core, WRITE, advance(into, start + top * width), in_blocks(piece), rows, pitch)
            if core.status != Status.OK:
                return
            for row in range(rows if source and target else 0):
                copy_to_blocks(target + row * pitch, source + row * src_pitch, piece, size)


@instruction(MTE3, stores=True)
def nz_to_nd(
    core: Core,
    dst: Operand,
    src: Operand,
    size: int,
    nd_num: U12,
    n_value: U16,
    d_value: U16,
    src_nd_matrix_stride: U16,
    src_n_stride: U16,
    dst_d_stride: U16,
    dst_nd_matrix_stride: U16,
) -> None:
    """Whatever the type, a column is 16 elements wide. A narrower last one has rows of as few blocks as hold it."""
    columns, width, row_pitch = d_value // FRACTAL_ROWS, FRACTAL_ROWS * size, dst_d_stride * size
    tail = d_value % FRACTAL_ROWS * size
    if nd_num and n_value > 1 and tail and in_blocks(tail) != width:
        report(core, _NARROW_COLUMN, tail // size)
    for matrix in range(nd_num if n_value and d_value else 0):
        out_of = advance(src, matrix * src_nd_matrix_stride * FRACTAL_ROWS * width)
        source = access(core, READ, out_of, n_value * width, columns, src_n_stride * width) if columns else 1
        last = advance(out_of, columns * src_n_stride * width)
        rest = access(core, READ, last, tail, n_value, in_blocks(tail)) if tail else 1
        into = advance(dst, matrix * dst_nd_matrix_stride * size)
        target = access(core, WRITE, into, d_value * size, n_value, row_pitch)
        if core.status != Status.OK:
            return
        for row in range(n_value if source and rest and target else 0):
            for column in range(columns):
                piece = source + (column * src_n_stride + row) * width
                copy_bytes(target + row * row_pitch + column * width, piece, width)
            if tail:
                copy_bytes(target + row * row_pitch + columns * width, rest + row * in_blocks(tail), tail)
