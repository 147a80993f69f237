"""A compiled launch puts off its copies into L1. Nothing that a kernel can see may show it."""

import numpy as np
import pytest
from cube_rig import A2, A5, assert_same, noise, put, run, zn
from support import failure, gm

import ascsim
from ascsim import asc
from ascsim.soc.units import FIX, MTE3, KernelType, S

f16, f32 = asc.float16, asc.float32
COPY, LEFT, RIGHT, MULTIPLY, STORE, FILL, COPY_OUT = range(7)
STEPS, FIELDS = 1 << 16, 8


def small_numbers(rng, *shape):
    return rng.integers(-3, 4, shape).astype(np.float16)


def load(dst, src, is_950, start, count, stride, turned, blocks):
    if is_950:
        asc.load_data(dst, src, asc.LoadData2DParamsV2(start, 0, count, blocks, stride, count + turned, turned))
    else:
        asc.load_data(dst, src, asc.LoadData2DParams(start, count * blocks, stride % 3, 0, 0, turned))


def follow(at, is_950, count):
    """Take the steps that lie in the second half of GM."""
    for step in range(count):
        fields = at("GM", asc.int32, STEPS)[step * FIELDS :]
        what, to, first, p, q, r, s, t = [fields.get_value(i) for i in asc.static_range(FIELDS)]
        if what == COPY:
            asc.data_copy(at("A1", f16, to), at("GM", f16)[first:], asc.Nd2NzParams(1, p, q, 0, r, s, 1, 0))
        elif what == LEFT:
            load(at("A2", f16, to), at("A1", f16), is_950, first, p, q, r, s)
        elif what == RIGHT:
            load(at("B2", f16, to), at("A1", f16), is_950, first, p, q, r, s)
        elif what == MULTIPLY:
            params = asc.MmadParams(p, q, r, cmatrix_init_val=s, disable_gemv=t * is_950)
            asc.mmad(at("CO1", f32, to), at("A2", f16, first), at("B2", f16), params)
        elif what == STORE:
            at("GM", f16).set_value(first, 5.0)
        elif what == FILL:
            asc.init_const_value(at("A1", f16, to), asc.InitConstValueParams(1, p, 0, 2.0))
        else:
            asc.data_copy(at("GM", f16)[first:], at("A1", f16, to), 16 * p)


def random_step(rng, index):
    def pick(*choices):
        return choices[rng.integers(len(choices))]

    what = rng.choice(7, p=[0.3, 0.2, 0.2, 0.22, 0.02, 0.04, 0.02]) if index > 1 else COPY
    fractal, block, first = 512 * rng.integers(12), 32 * rng.integers(200), rng.integers(200)
    if what == COPY:
        rows, columns = (pick(16, 32, 64, rng.integers(1, 65)) for _ in range(2))
        stride = pick(64, 64, 64, -(-rows // 16) * 16, rng.integers(70))
        return what, pick(fractal, fractal, 0, block), first, rows, columns, pick(64, 80, 7), stride, 0
    if what in (LEFT, RIGHT):
        count, blocks = rng.integers(1, 5, 2)
        return what, pick(0, 0, fractal), rng.integers(5), count, pick(4, 4, 1, 2), rng.integers(2), blocks, 0
    if what == MULTIPLY:
        m, n, k = pick(1, 2, 8, rng.integers(1, 65)), pick(16, 64, rng.integers(1, 65)), pick(16, rng.integers(1, 65))
        return what, 4096 * index, pick(0, fractal), m, n, k, rng.integers(2), rng.integers(2)
    return what, block, first, rng.integers(1, 40), 0, 0, 0, 0


@pytest.mark.parametrize("soc", [A2, A5])
def test_any_steps_leave_what_the_interpreter_leaves(soc):
    rng = np.random.default_rng(1)
    for _ in range(60):
        memories, steps = noise(rng), [random_step(rng, index) for index in range(16)]
        for name in ("GM", "A1", "A2", "B2"):
            put(memories[name], 0, small_numbers(rng, 1 << 14))
        memories["CO1"][:] = 0
        put(memories["GM"], STEPS, np.array(steps, np.int32))
        got, want = (
            run(follow, memories, len(steps), constants=(soc == A5,), soc=soc, interpret=interpret, warnings=None)
            for interpret in (False, True)
        )
        assert_same(got, want)


def by_rows(at, m, n, k, pitch):
    asc.data_copy(at("A1", f16), at("GM", f16), asc.Nd2NzParams(1, 16, k, 0, k, 16, 1, 0))
    asc.data_copy(at("A1", f16, 8192), at("GM", f16, 8192), asc.Nd2NzParams(1, k, n, 0, pitch, 64, 1, 0))
    asc.load_data(at("A2", f16), at("A1", f16), asc.LoadData2DParams(0, 4, 1))
    for band in range(4):
        into = at("B2", f16, band * ((n + 15) // 16) * 512)
        asc.load_data(into, at("A1", f16, 8192), asc.LoadData2DParams(band, (n + 15) // 16, 4, 0, 0, True))
    for again in range(2):
        params = asc.MmadParams(m, n, k, cmatrix_init_val=again == 0)
        asc.mmad(at("CO1", f32), at("A2", f16), at("B2", f16), params)


@pytest.mark.parametrize("m", [1, 2, 3, 8, 9])
def test_few_rows_of_a_product(m):
    rng = np.random.default_rng(m)
    for n, k, pitch in [(16, 16, 16), (320, 64, 333), (300, 48, 300), (64, 40, 70)]:
        memories, a, b = noise(rng), small_numbers(rng, 16, k), small_numbers(rng, k, pitch)
        put(memories["GM"], 0, a)
        put(memories["GM"], 8192, b)
        result = run(by_rows, memories, m, n, k, pitch)["CO1"].view(np.float32)
        got = result.reshape(-1, 16, 16).swapaxes(0, 1).reshape(16, -1)[:m, :n]
        rows = a[:m] if m > 1 else a[:, :16].reshape(1, -1)[:, :k]  # a lone row lies end to end
        np.testing.assert_array_equal(got, 2 * rows.astype(np.float32) @ b[:, :n])


@asc.jit
def fetch(source):
    l1 = asc.LocalTensor(f16, asc.TPosition.A1, 0)
    asc.data_copy(l1, gm(source), asc.Nd2NzParams(1, 16, 16, 0, 16, 16, 1, 0))
    return l1


@asc.jit
def square(l1, out):
    a, b, c = (asc.LocalTensor(t, asc.TPosition[name], 0) for t, name in [(f16, "A2"), (f16, "B2"), (f32, "CO1")])
    asc.load_data(a, l1, asc.LoadData2DParams(0, 1, 1))
    asc.load_data(b, l1, asc.LoadData2DParams(0, 1, 1, 0, 0, True))
    asc.mmad(c, a, b, asc.MmadParams(16, 16, 16))
    asc.fixpipe(gm(out), c, asc.FixpipeParamsV220(16, 16, 16, 16))


def by_copy(target, l1):
    asc.data_copy(gm(target), asc.LocalTensor(f16, asc.TPosition.VECOUT, 0), 256)


def by_scalar(target, l1):
    gm(target).set_value(3, 9.0)


def by_atomic(target, l1):
    asc.set_atomic_add(f16)
    by_copy(target, l1)
    asc.set_atomic_none()


def into_l1(target, l1):
    ub = asc.LocalTensor(f16, asc.TPosition.VECOUT, 0)
    asc.duplicate(ub, 7.0, 16)
    asc.data_copy(l1[16:], ub, 16)


@pytest.mark.parametrize("write", [by_copy, by_scalar, by_atomic, into_l1])
@pytest.mark.parametrize("through_a_view", [False, True])
def test_another_core_writes_between_the_copy_and_the_product(write, through_a_view):
    @asc.jit(kernel_type=KernelType.MIX_AIC_1_1)
    def kernel(source, target, out):
        if asc.ascend_is_aic():
            l1 = fetch(source)
            asc.cross_core_set_flag(1, 2, FIX)
            asc.cross_core_wait_flag(2, 2, S)
            square(l1, out)
        else:
            asc.cross_core_wait_flag(1, 2, S)
            write(target, asc.LocalTensor(f16, asc.TPosition.A1, 0))
            asc.cross_core_set_flag(2, 2, MTE3)

    both, out = small_numbers(np.random.default_rng(0), 32, 16), np.zeros((16, 16), np.float32)
    source, want = both[:16], both[:16].astype(np.float32)
    want[1] = 7 if write is into_l1 else want[1]
    with ascsim.session(soc=A5):
        kernel[1](source, both if through_a_view else source, out)
    np.testing.assert_array_equal(out, want @ want)
    assert write is into_l1 or not np.array_equal(source, want)


def test_a_block_sees_nothing_that_the_last_one_copied():
    @asc.jit(kernel_type=KernelType.AIC_ONLY)
    def kernel(source, out):
        square(asc.LocalTensor(f16, asc.TPosition.A1, 0), out + 256 * asc.get_block_idx())
        fetch(source)

    out = np.zeros((100, 256), np.float32)
    kernel[100](np.ones(256, np.float16), out)
    assert np.isnan(out).all()


def test_a_dump_shows_the_copy(capsys):
    @asc.jit(kernel_type=KernelType.AIC_ONLY)
    def kernel(source):
        l1 = asc.LocalTensor(asc.int16, asc.TPosition.A1, 0, 512)
        asc.data_copy(l1, gm(source), asc.Nd2NzParams(1, 16, 32, 0, 32, 16, 1, 0))
        asc.dump_tensor(l1, 0, 24)

    source = np.arange(512, dtype=np.int16).reshape(16, 32)
    kernel[1](source)
    assert str(zn(source, 16)[:24].tolist()) in capsys.readouterr().out


def test_the_checker_follows_what_was_never_written_past_what_was_copied():
    @asc.jit(kernel_type=KernelType.AIC_ONLY)
    def kernel(source, out, k):
        a, b, c = (asc.LocalTensor(t, asc.TPosition[name], 0) for t, name in [(f16, "A2"), (f16, "B2"), (f32, "CO1")])
        l1 = fetch(source)
        for target in a, b:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.load_data(target, l1, asc.LoadData2DParams(0, 2, 1))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.mmad(c, a, b, asc.MmadParams(16, 16, k))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.fixpipe(gm(out), c, asc.FixpipeParamsV220(16, 16, 16, 16))

    source, out = np.ones(256, np.float16), np.zeros(256, np.float32)
    with ascsim.session(check=True):
        kernel[1](source, out, 16)
        assert (out == 16).all()
        assert failure(kernel[1], source, out, 32).id == "uninit-read"
