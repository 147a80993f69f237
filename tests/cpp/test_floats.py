"""The host's 16-bit conversions, against NumPy and ml_dtypes."""

import ctypes

import numpy as np
import pytest
from cpp_host_rig import build
from ml_dtypes import bfloat16

from ascsim.cpp import sdk

pytest.importorskip("ziglang")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

BITS = np.arange(1 << 16, dtype=np.uint16)
BOTH = ("clang", "g++")


def apply(compiler, name, values, dtype, flags=()):
    function = ctypes.CDLL(str(build("floats.cpp", compiler, flags, link=("-shared",))))[name]
    result = np.empty(len(values), dtype)
    function(ctypes.c_void_p(values.ctypes.data), ctypes.c_void_p(result.ctypes.data), ctypes.c_size_t(len(values)))
    return result


def assert_same_bits(got, want):
    nan = np.isnan(want)
    np.testing.assert_array_equal(np.isnan(got), nan)
    np.testing.assert_array_equal(got[~nan].view(f"u{got.itemsize}"), want[~nan].view(f"u{got.itemsize}"))


def around_every_tie(narrow, wide):
    exact = BITS.view(narrow).astype(np.float64)
    ties = np.append((exact[:-1] + exact[1:]) / 2, [65520, 2.0**128 - 2.0**119]).astype(wide)
    extremes = np.array([np.finfo(wide).max, np.finfo(wide).smallest_subnormal, -np.finfo(wide).tiny], wide)
    return np.concatenate([exact.astype(wide), ties, np.nextafter(ties, 0), np.nextafter(ties, 2 * ties), extremes])


@pytest.mark.parametrize(
    ("compiler", "name", "wide", "narrow"),
    [
        ("clang", "narrow", np.float32, np.float16),
        ("clang", "narrow_double", np.float64, np.float16),
        ("clang", "narrow_bfloat", np.float32, bfloat16),
        ("clang", "acl_narrow", np.float32, np.float16),
        *((compiler, "op_narrow", np.float64, np.float16) for compiler in BOTH),
        *((compiler, "op_narrow_bfloat", np.float32, bfloat16) for compiler in BOTH),
    ],
)
def test_narrowing_rounds_to_nearest_even(compiler, name, wide, narrow):
    values = around_every_tie(narrow, wide)
    assert_same_bits(apply(compiler, name, values, narrow), values.astype(narrow))


def test_a_double_becomes_bfloat16_with_one_rounding():
    values = np.array([1 + 2.0**-8, 1 + 2.0**-8 + 2.0**-40, 1 + 3 * 2.0**-8 - 2.0**-40, -1e300, 2.0**-133])
    assert list(apply("clang", "narrow_double_bfloat", values, np.uint16)) == [0x3F80, 0x3F81, 0x3F81, 0xFF80, 1]


@pytest.mark.parametrize(
    ("compiler", "name", "narrow"),
    [
        ("clang", "widen", np.float16),
        ("clang", "acl_widen", np.float16),
        *((compiler, "op_widen", np.float16) for compiler in BOTH),
        *((compiler, "op_widen_bfloat", bfloat16) for compiler in BOTH),
    ],
)
def test_widening_is_exact(compiler, name, narrow):
    assert_same_bits(apply(compiler, name, BITS, np.float32), BITS.view(narrow).astype(np.float32))


@pytest.mark.parametrize("compiler", BOTH)
def test_widening_is_exact_with_the_processors_own_instruction(compiler):
    if not sdk.processor_flags():
        pytest.skip("this processor has no F16C")
    got = apply(compiler, "op_widen", BITS, np.float32, ("-mf16c",))
    assert_same_bits(got, BITS.view(np.float16).astype(np.float32))


@pytest.mark.parametrize("compiler", BOTH)
def test_fp16_t_rounds_each_step_and_saturates_to_integers(compiler):
    x = BITS.view(np.float16)[np.abs(BITS.view(np.float16)) < 200]
    assert_same_bits(apply(compiler, "op_arithmetic", x, np.float16), x * x - x / np.float16(3) + -x)
    np.testing.assert_array_equal(apply(compiler, "op_to_int8", x, np.int8), np.clip(np.rint(x), -128, 127))
