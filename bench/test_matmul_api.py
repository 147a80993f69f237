"""The Matmul API's launch at 2048 cubed beside OpenBLAS's sgemm in both languages, and in its other types."""

from functools import partial
from pathlib import Path

import launches
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import ascsim.cpp
from ascsim import asc, settings
from ascsim.host.matmul import MultiCoreMatmulTiling
from ascsim.settings import usable_cpus

EDGE = 2048


def launch_of(dtype):
    return launches.of_sample((EDGE,) * 3, "matmul_mdl", dtype=dtype)


def test_api_fp16_2048(versus):
    a, b, c = np.random.default_rng(0).random((3, EDGE, EDGE), np.float32)
    with threadpool_limits(usable_cpus()):
        versus(launch_of(asc.float16), lambda: np.matmul(a, b, out=c), "sgemm", 1.4)


def test_cpp_api_fp16_2048(versus):
    tiler, tiling = MultiCoreMatmulTiling(), asc.adv.TCubeTiling()
    tiler.set_dim(settings.current().chip.cube_cores)
    tiler.set_shape(EDGE, EDGE, EDGE)
    assert tiler.get_tiling(tiling) == 0
    a, b, c = np.random.default_rng(0).random((3, EDGE, EDGE), np.float32)
    halves = [matrix.astype(np.float16) for matrix in (a, b, c)]
    kernel = ascsim.cpp.load(Path(__file__).with_name("matmul_api.asc")).product[tiling.used_core_num]
    with threadpool_limits(usable_cpus()):
        versus(partial(kernel, *halves, tiling), lambda: np.matmul(a, b, out=c), "sgemm", 1.3)
    np.testing.assert_allclose(halves[2], c, rtol=2e-3)


@pytest.mark.parametrize("dtype", [asc.bfloat16, asc.int8], ids=str)
def test_api_2048(versus, dtype):
    versus(launch_of(dtype), launch_of(asc.float16), "the API's fp16", 1.1)
