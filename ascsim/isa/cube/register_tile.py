"""The arithmetic of Mmad, in the host's vector registers.

Both operands are first widened to 4-byte lanes: a float32, or two int8 as int16. A tile of L0C, a few rows by
16 columns, then stays in registers while the products are added to it in the order of k. Every host gives
the same bits, except that one without fused multiply-add also rounds the products of float32 inputs.
"""

from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from ascsim.isa.cube.squares import columns
from ascsim.native import machine, simd
from ascsim.native.emitting import WORD, Primitive, call_named, primitive
from ascsim.native.primitives import prefetch
from ascsim.soc.cube import LANE, PANEL
from ascsim.soc.dtypes import DataType
from ascsim.soc.units import BLOCK, FRACTAL, FRACTAL_ROWS

_STEPS_AT_ONCE = 4


def tallest_tile() -> int:
    """As many rows as leave the host a few registers for the operands."""
    return 16 if machine.has("avx512f") else 6 if machine.has("avx") or machine.has("neon") else 2


def _zeros(builder: Any) -> Any:
    """The address of a tile of zeros. Choosing it once is cheaper than choosing for each register."""
    if "zeros" not in builder.module.globals:
        kind = ir.ArrayType(simd.I8, tallest_tile() * PANEL)
        zeros = ir.GlobalVariable(builder.module, kind, "zeros")
        zeros.initializer, zeros.global_constant, zeros.linkage, zeros.align = kind(None), True, "internal", PANEL
    return builder.ptrtoint(builder.module.globals["zeros"], WORD)


@dataclass(frozen=True)
class Arithmetic:
    """The primitives for one input type."""

    dtype: DataType

    @property
    def depth(self) -> int:
        """Lanes that one block of input widens to: its steps along k."""
        return 8 if self.dtype.bitwidth == 32 else 16

    def _widen(self, builder: Any, block: Any) -> Any:
        if self.dtype.is_float():
            return simd.widen(builder, block, self.dtype)
        return builder.sext(builder.bitcast(block, simd.vector(simd.I8, BLOCK)), simd.vector(simd.I16, BLOCK))

    def widen_block(self) -> Primitive:
        @primitive()
        def widen_block(builder: Any, dst: Any, src: Any) -> None:
            item = simd.I32 if self.depth == 8 else simd.I16
            simd.store(builder, self._widen(builder, simd.load(builder, simd.vector(item, self.depth), src)), dst)

        return widen_block

    def widen_fractal(self) -> Primitive:
        """An nZ fractal of B, as `depth` rows of 16 lanes."""

        @primitive()
        def widen_fractal(builder: Any, dst: Any, src: Any) -> None:
            for square in range(FRACTAL_ROWS // self.depth):
                for k, column in enumerate(columns(builder, src, BLOCK // self.depth, square * FRACTAL // 2)):
                    simd.store(builder, self._widen(builder, column), dst, k * PANEL + square * PANEL // 2)

        return widen_fractal

    def _multiply_add(self, builder: Any, a: Any, b: Any, total: Any) -> Any:
        if self.dtype.is_float():
            return simd.intrinsic(builder, "fmuladd", a, b, total)
        lanes = total.type.count
        pairs = [builder.bitcast(operand, simd.vector(simd.I16, 2 * lanes)) for operand in (a, b)]
        if lanes == 8 and machine.has("avx2"):
            return builder.add(total, call_named(builder, "llvm.x86.avx2.pmadd.wd", total.type, *pairs))
        products = builder.mul(*(builder.sext(operand, simd.like(operand, simd.I32)) for operand in pairs))
        even, odd = (simd.shuffle(builder, products, products, range(first, 2 * lanes, 2)) for first in (0, 1))
        return builder.add(total, builder.add(even, odd))

    def strip(self, rows: int) -> Primitive:
        """`(c, c_pitch, a, b, b_pitch, panels)`: add 16 steps to a few rows of C, from 16-bit rows of B as they are.

        With so few rows the time goes on reading B, so that is done from end to end of its rows, and ahead of need.
        """

        @primitive()
        def strip(builder: Any, c: Any, c_pitch: Any, a: Any, b: Any, b_pitch: Any, panels: Any) -> None:
            kind, bits = simd.vector(simd.F32, FRACTAL_ROWS), simd.vector(simd.I16, FRACTAL_ROWS)
            ahead = builder.add(builder.mul(b_pitch, WORD(self.depth)), WORD(BLOCK - 1))
            with simd.loop(builder, WORD(0), WORD(self.depth), _STEPS_AT_ONCE) as k:
                a_here, steps = builder.add(a, builder.mul(k, WORD(LANE))), range(_STEPS_AT_ONCE)
                b_rows = [builder.add(b, builder.mul(builder.add(k, WORD(step)), b_pitch)) for step in steps]
                scalars = [
                    [simd.load(builder, simd.F32, a_here, (row * self.depth + step) * LANE) for row in range(rows)]
                    for step in steps
                ]
                with simd.loop(builder, WORD(0), panels) as panel:
                    c_here = builder.add(c, builder.mul(panel, c_pitch))
                    totals = [simd.load(builder, kind, c_here, row * PANEL) for row in range(rows)]
                    for b_row, column in zip(b_rows, scalars, strict=True):
                        b_here = builder.add(b_row, builder.mul(panel, WORD(BLOCK)))
                        prefetch.emit(builder, builder.add(b_here, ahead))
                        wide = self._widen(builder, simd.load(builder, bits, b_here))
                        for row, scalar in enumerate(column):
                            spread = simd.splat(builder, scalar, FRACTAL_ROWS)
                            totals[row] = self._multiply_add(builder, spread, wide, totals[row])
                    for row, total in enumerate(totals):
                        simd.store(builder, total, c_here, row * PANEL)

        return strip

    def tile(self, rows: int, unroll: int = 1) -> Primitive:
        """`(c, a, a_pitch, b, steps, keep)`: A's blocks along k lie `a_pitch` apart; without `keep`, C starts at 0."""

        @primitive()
        def tile(builder: Any, c: Any, a: Any, a_pitch: Any, b: Any, steps: Any, keep: Any) -> None:
            lanes = 16 if machine.has("avx512f") else 8
            item = simd.F32 if self.dtype.is_float() else simd.I32
            kind, parts = simd.vector(item, lanes), range(0, PANEL, lanes * LANE)
            places = [row * PANEL + part for row in range(rows) for part in parts]
            zero = simd.constant(kind, 0)
            before = builder.select(builder.icmp_signed("!=", keep, WORD(0)), c, _zeros(builder))

            def old(place: int) -> Any:
                return simd.load(builder, kind, before, place)

            for row in range(rows, 2 * rows):  # the next tile
                prefetch.emit(builder, builder.add(c, WORD(row * PANEL)))

            def run(start: Any, stop: Any, count: int) -> None:
                with simd.loop(builder, start, stop, count, totals) as k:
                    block, within = builder.udiv(k, WORD(self.depth)), builder.urem(k, WORD(self.depth))
                    a_here = builder.add(a, builder.add(builder.mul(block, a_pitch), builder.mul(within, WORD(LANE))))
                    b_here = builder.add(b, builder.mul(k, WORD(PANEL)))
                    for step in range(count):
                        b_row = [simd.load(builder, kind, b_here, step * PANEL + part) for part in parts]
                        for row in range(rows):
                            scalar = simd.load(builder, item, a_here, (row * self.depth + step) * LANE)
                            spread = simd.splat(builder, scalar, lanes)
                            for i, b_part in enumerate(b_row, start=row * len(parts)):
                                totals[i] = self._multiply_add(builder, spread, b_part, totals[i])

            # Integers cannot overflow within one Mmad, so they saturate once, at the end.
            totals = [old(place) if self.dtype.is_float() else zero for place in places]
            unrolled = builder.and_(steps, WORD(-unroll))
            run(WORD(0), unrolled, unroll)
            if unroll > 1:
                run(unrolled, steps, 1)
            for place, total in zip(places, totals, strict=True):
                final = total if self.dtype.is_float() else simd.intrinsic(builder, "sadd.sat", old(place), total)
                simd.store(builder, final, c, place)

        return tile
