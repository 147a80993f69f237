"""The basic matmul's launch beside OpenBLAS's sgemm, with the same threads."""

import launches
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import ascsim
from ascsim import asc
from ascsim.settings import usable_cpus

SHAPES = {
    (256, 512, 1024): 1.15,
    (1024, 1024, 1024): None,
    (2048, 2048, 2048): 1.1,
    (4096, 4096, 4096): 1.1,
    (8192, 8192, 8192): 1.15,
    (1, 4096, 4096): 1.5,
    (8, 4096, 4096): None,
    (32, 4096, 4096): None,
}


def sgemm(m, n, k):
    a, b = (np.random.default_rng(0).random(shape, np.float32) for shape in ((m, k), (k, n)))
    c = np.empty((m, n), np.float32)
    return lambda: np.matmul(a, b, out=c)


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: "x".join(map(str, shape)))
def test_fp16(versus, shape):
    with threadpool_limits(usable_cpus()):
        versus(launches.of_sample(shape), sgemm(*shape), "sgemm", SHAPES[shape], rounds=2 if shape[0] > 4096 else 5)


def test_fp16_2048_on_one_thread(versus):
    with threadpool_limits(1), ascsim.session(threads=1):
        versus(launches.of_sample((2048,) * 3), sgemm(*(2048,) * 3), "sgemm")


@pytest.mark.parametrize("dtype", [asc.bfloat16, asc.int8, asc.float32], ids=str)
def test_2048(versus, dtype):
    shape = (2048,) * 3
    versus(
        launches.of_sample(shape, dtype=dtype),
        launches.of_sample(shape),
        "our fp16",
        None if dtype is asc.float32 else 1.1,
    )
