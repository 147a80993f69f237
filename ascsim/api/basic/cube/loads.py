"""Loads of whole fractals into L1, L0A and L0B, and filling those memories."""

from typing import Annotated, Any

from ascsim.api.basic.copy_params import field_values
from ascsim.api.basic.cube.rules import cube, flag, forbid, lacking, may_be, pattern, unused, wide, without
from ascsim.api.core.tensor import BaseTensor, LocalT, LocalTensor, LocalU, TensorT
from ascsim.api.declare import call, overloaded, parameters
from ascsim.api.expect import expect_950, expect_memory, shared_dtype
from ascsim.api.types import I32, U8, U16, U32, Bool, ScalarT
from ascsim.compiler.issue import address, issue, runs_on, where
from ascsim.errors import Refusal
from ascsim.isa.cube import load, scaled
from ascsim.isa.cube.movers import copy_fractals, fractals_in_square, transposer
from ascsim.soc.cube import MX_FAMILIES, per_block
from ascsim.soc.dtypes import bfloat16, float8_e8m0, float16, float32, int4, int8, int16, int32, uint8, uint16, uint32
from ascsim.soc.short_floats import UNSCALED
from ascsim.soc.units import BLOCK, FRACTAL, FRACTAL_ROWS, MTE1, MTE2, CoreKind, Hardware, PipeID

__all__ = [
    "InitConstValueParams",
    "LoadData2DMxParams",
    "LoadData2DParams",
    "LoadData2DParamsV2",
    "LoadData2dTransposeParams",
    "LoadData2dTransposeParamsV2",
    "init_const_value",
    "load_data",
    "load_data_with_sparse",
    "load_data_with_transpose",
    "load_scales",
]  # fmt: skip

_L0 = Hardware.L0A, Hardware.L0B
_RESERVED = "on any chip"


@parameters(
    "start_index repeat_times src_stride sid dst_gap if_transpose addr_mode", cpp="LoadData2DParams LoadData2dParams"
)
class LoadData2DParams:
    """`repeat_times` fractals. `src_stride` is from start to start, `dst_gap` from end to start, both in fractals."""

    start_index: U16 = 0
    repeat_times: U8 = 0
    src_stride: U16 = 0
    sid: U8 = 0
    dst_gap: U16 = 0
    if_transpose: Bool = False
    addr_mode: U8 = 0


@parameters("m_start_position k_start_position m_step k_step src_stride dst_stride if_transpose sid")
class LoadData2DParamsV2:
    """Ascend 950: `m_step` by `k_step` fractals of a zN matrix. The strides are between columns of fractals."""

    m_start_position: U32 = 0
    k_start_position: U32 = 0
    m_step: U16 = 0
    k_step: U16 = 0
    src_stride: I32 = 0
    dst_stride: U16 = 0
    if_transpose: Bool = False
    sid: U8 = 0


@parameters("x_start_position y_start_position x_step y_step src_stride dst_stride")
class LoadData2DMxParams:
    """Ascend 950: `x_step` rows of `y_step` fractals of scales, each for 16 rows by 64 along k. The strides are between
    those rows. Everything counts such fractals, of 32 bytes."""

    x_start_position: U16 = 0
    y_start_position: U16 = 0
    x_step: U8 = 0
    y_step: U8 = 0
    src_stride: U16 = 0
    dst_stride: U16 = 0


@parameters("start_index repeat_times src_stride dst_gap dst_frac_gap | addr_mode")
class LoadData2dTransposeParams:
    """`repeat_times` squares. `src_stride` counts squares; the gaps, between squares and within one, count fractals."""

    start_index: U16 = 0
    repeat_times: U8 = 0
    src_stride: U16 = 0
    dst_gap: U16 = 0
    dst_frac_gap: U16 = 0
    addr_mode: U8 = 0


@parameters("start_index repeat_times src_stride dst_gap dst_frac_gap src_frac_gap | addr_mode")
class LoadData2dTransposeParamsV2:
    """Ascend 950: everything counts fractals, and those of one square may lie apart in the source too."""

    start_index: U16 = 0
    repeat_times: U8 = 0
    src_stride: U16 = 0
    dst_gap: U16 = 0
    dst_frac_gap: U16 = 0
    src_frac_gap: U16 = 0
    addr_mode: U8 = 0


@parameters("repeat_times block_num dst_gap init_value", "repeat_times init_value")
class InitConstValueParams:
    """`repeat_times` runs of `block_num` blocks, `dst_gap` apart. A block is 32 bytes in L1, and 512 in L0A and L0B."""

    repeat_times: U16 = 0
    block_num: U16 = 0
    dst_gap: U16 = 0
    init_value: ScalarT = 0


def fractal_width(op: str, dst: BaseTensor, src: BaseTensor) -> int:
    dtype = src.dtype if UNSCALED.get(dst.dtype) is src.dtype else shared_dtype(op, dst, src)
    if dtype.sizeof() > 4:
        raise Refusal(f"{op} does not take {dtype}", "it takes elements of up to 32 bits", "bad-operand")
    if dtype is int4 and dtype not in cube().inputs:
        raise lacking("int4 in its Cube")
    return per_block(dtype)


def _pipe(dst: LocalTensor, src: BaseTensor) -> PipeID:
    if expect_memory(src, "src", Hardware.L1, Hardware.GM) is Hardware.L1:
        expect_memory(dst, "dst", *_L0)
        return MTE1
    if expect_memory(dst, "dst", Hardware.L1, *_L0) in _L0 and cube().second_generation:
        raise lacking("path from GM to L0A or L0B", "load into L1 first")
    if src.dtype is int4:
        raise Refusal("load_data takes int4 only from L1", "load it as int8, with reinterpret_cast", "bad-operand")
    return MTE2


def _mover(width: int, transposed: Bool) -> Any:
    """Only a mover that can be chosen is compiled."""
    movers = [(flag(transposed), transposer(width)), (flag(transposed) == 0, copy_fractals)]
    return where(transposed, *(address(mover) if may_be(chosen) else wide(0) for chosen, mover in movers))


def _needs_v2(name: str, instead: str) -> None:
    if not cube().second_generation:
        raise lacking(f"load with {name}", f"it belongs to Ascend 950; use {instead}")


load_data = overloaded("load_data", "Move whole fractals into L1, L0A or L0B, or unfold an image into L0A or L0B.")


@load_data.form
def _fractals(dst: LocalT, src: TensorT, params: LoadData2DParams) -> None:
    p, pipe, width = params, _pipe(dst, src), fractal_width("load_data", dst, src)
    if not runs_on(CoreKind.AIC):
        return
    into_l1, is_950 = dst._memory is Hardware.L1, cube().second_generation
    p = without(
        p,
        if_transpose=(pipe is MTE2 and "from GM") or (dst.dtype is int4 and "with int4"),
        addr_mode=(not into_l1 and "on the way to L0A or L0B") or (is_950 and "on Ascend 950"),
        sid=_RESERVED,
    )
    transposed = p.if_transpose
    if width != FRACTAL_ROWS:
        instead = "LoadData2DParamsV2" if is_950 else "load_data_with_transpose"
        forbid(transposed, "{op} transposes only 16-bit elements", hint=f"use {instead}")
        transposed = False
    run = p.start_index, p.repeat_times, p.src_stride, p.dst_gap, p.addr_mode
    issue(load.load_fractals, dst, src, *run, 0, 0, 1, FRACTAL, flag(transposed), _mover(width, transposed), pipe=pipe)


@load_data.form
def load_matrix(dst: LocalT, src: TensorT, params: LoadData2DParamsV2) -> None:
    _needs_v2("LoadData2DParamsV2", "LoadData2DParams")
    p, pipe, width = params, _pipe(dst, src), fractal_width("load_data", dst, src)
    if not runs_on(CoreKind.AIC):
        return
    transposed = flag(p.if_transpose)
    if pipe is MTE2:
        forbid(transposed, "{op} transposes only from L1")
    elif width != FRACTAL_ROWS:
        name = "m_step" if width > FRACTAL_ROWS else "k_step"
        step, group = getattr(p, name), fractals_in_square(width)
        rule = f"a transpose of {dst.dtype} needs {'pairs' if group == 2 else 'fours'}"
        forbid(transposed & flag(step & group - 1), f"{name} of {{op}} is {{0}}, but {rule}", step)
    beyond = (wide(p.src_stride) < int16.limits[0]) | (wide(p.src_stride) > uint16.limits[1])
    forbid(beyond, "src_stride of {op} is {0}, which does not fit its 16 bits", p.src_stride)
    unused(_RESERVED, sid=p.sid)
    shape = p.m_start_position, p.k_start_position, p.m_step, p.k_step, p.src_stride, p.dst_stride
    issue(load.load_matrix, dst, src, *shape, transposed, width, _mover(width, transposed), pipe=pipe)


@call(cpp="detail::LoadScales")
def load_scales(dst: LocalT, src: LocalU, params: LoadData2DMxParams) -> None:
    """Ascend 950: move the scales that go with a tensor in L0A or L0B, without its elements."""
    expect_950("a load of MX scales")
    expect_memory(dst, "dst", *_L0)
    expect_memory(src, "the scales", Hardware.L1)
    shared_dtype("a load of MX scales", src, allowed=[float8_e8m0])
    if runs_on(CoreKind.AIC):
        issue(scaled.load_scales, dst, src, *field_values(params))


@load_data.form(template="T U")
def _with_scales(
    dst: LocalU, src: LocalT, src_mx: Annotated[LocalTensor, float8_e8m0],
    params: LoadData2DParamsV2, mx_params: LoadData2DMxParams,
) -> None:  # fmt: skip
    shared_dtype("load_data with scales", src, allowed=[dtype for family in MX_FAMILIES for dtype in family])
    load_matrix(dst, src, params)
    load_scales(dst, src_mx, mx_params)


@call
def load_data_with_transpose(
    dst: LocalT, src: LocalT, params: LoadData2dTransposeParams | LoadData2dTransposeParamsV2
) -> None:
    """Move squares from L1 into L0A or L0B, transposing each. A square of 8- or 32-bit elements is two fractals."""
    expect_memory(src, "src", Hardware.L1)
    p, width = params, fractal_width("load_data_with_transpose", dst, src)
    if expect_memory(dst, "dst", *_L0) is Hardware.L0A:
        if cube().second_generation:
            raise lacking("load_data_with_transpose into L0A", "use load_data with LoadData2DParamsV2")
        if dst.dtype is int4:
            raise lacking("transposing load of int4 into L0A")
    fractals = fractals_in_square(width)
    if isinstance(p, LoadData2dTransposeParamsV2):
        _needs_v2("LoadData2dTransposeParamsV2", "LoadData2dTransposeParams")
        src_frac_gap, unit = p.src_frac_gap, FRACTAL
    elif isinstance(p, LoadData2dTransposeParams):
        src_frac_gap, unit = 0, fractals * FRACTAL
    else:
        raise Refusal(f"load_data_with_transpose takes LoadData2dTransposeParams, not {type(p).__name__}")
    if runs_on(CoreKind.AIC):
        unused("because the device always steps forward", addr_mode=p.addr_mode)
        run = p.start_index, p.repeat_times, p.src_stride, p.dst_gap, 0
        gaps = (p.dst_frac_gap, src_frac_gap) if fractals > 1 else (0, 0)
        issue(load.load_fractals, dst, src, *run, *gaps, fractals, unit, 1, address(transposer(width)))


@call
def load_data_with_sparse(dst: LocalT, src: LocalT, idx: LocalU, load_data_params: LoadData2DParams) -> None:
    """Move fractals of a 2:4 sparse B into L0B, and their indices to where `mmad_with_sparse` finds them."""
    if cube().second_generation:
        raise lacking("sparse Mmad")
    for role, tensor, memory in (("dst", dst, Hardware.L0B), ("src", src, Hardware.L1), ("idx", idx, Hardware.L1)):
        expect_memory(tensor, role, memory)
    shared_dtype("load_data_with_sparse", dst, src, allowed=[int8])
    shared_dtype("idx of load_data_with_sparse", idx, allowed=[uint8])
    if runs_on(CoreKind.AIC):
        p = load_data_params
        rest = {name: getattr(p, name) for name in ("sid", "dst_gap", "if_transpose", "addr_mode")}
        unused("because the fractals are consecutive", src_stride=wide(p.src_stride) > 1, **rest)
        issue(load.load_sparse, dst, src, idx, p.start_index, p.repeat_times)


@call(cpp="InitConstValue Fill")
def init_const_value(dst: LocalT, init_const_value_params: Annotated[InitConstValueParams, "T"]) -> None:
    """Fill part of L1, L0A or L0B with one value."""
    in_l1 = expect_memory(dst, "dst", Hardware.L1, *_L0) is Hardware.L1
    if not in_l1 and cube().second_generation:
        raise lacking("instruction that fills L0A or L0B", "fill L1, and load from there")
    dtype = shared_dtype("init_const_value", dst, allowed=[int16, uint16, float16, bfloat16, int32, uint32, float32])
    if runs_on(CoreKind.AIC):
        p, (unit, pipe) = init_const_value_params, (BLOCK, MTE2) if in_l1 else (FRACTAL, MTE1)
        issue(load.fill, dst, p.repeat_times, p.block_num, p.dst_gap, unit, pattern(p.init_value, dtype), pipe=pipe)
