"""`timing_only` gives the full run's times without its data, or says why it must run in full."""

import numpy as np
import pytest
from support import command, failure, gm
from timing_support import pipelined_add, ub

import ascsim
import ascsim.cpp
from ascsim import asc
from ascsim.native.notices import say_once
from ascsim.samples import library

SOURCE = """
#include "kernel_operator.h"
using namespace AscendC;

template <bool Steers> __global__ __vector__ void scale(__gm__ float* x, __gm__ float* y, __gm__ int32_t* rows)
{
    GlobalTensor<float> from, to;
    from.SetGlobalBuffer(x);
    to.SetGlobalBuffer(y);
    LocalTensor<float> tile(TPosition::VECIN, 0, 64);
    for (int row = 0; row < rows[0]; ++row) {
        DataCopy(tile, from[64 * row], 64);
        PipeBarrier<PIPE_ALL>();
        float first = tile.GetValue(0);
        Muls(tile, tile, 1 / first, Steers ? 8 * static_cast<int32_t>(first) : 64);
        PipeBarrier<PIPE_ALL>();
        DataCopy(to[64 * row], tile, 64);
        PipeBarrier<PIPE_ALL>();
    }
}
"""


def both_ways(launch):
    """The launch under the option, once the full run has had the same profile."""
    with ascsim.session(timing_only=True) as quick:
        launch()
    with ascsim.session(profile=True) as full:
        launch()
    assert [it.profile.to_json() for it in quick.launches] == [it.profile.to_json() for it in full.launches]
    return quick.launches[-1]


def test_the_tensors_are_left_alone():
    x, z = np.ones((2, 8192), np.float16)
    with ascsim.session(timing_only=True) as session:
        pipelined_add[2](x, z, 2, 2048, 2)
    assert session.launches[0].timed_only
    assert (z == 1).all()
    assert both_ways(lambda: pipelined_add[2](x, z, 2, 2048, 2)).timed_only


@pytest.mark.parametrize("name", ["00_basic_matmul", "27_matmul_gelu"])
def test_a_sample_has_the_same_profile(name):
    sample = library.load(name)
    with ascsim.session(dump=False):
        assert both_ways(sample.build(sample.case((300, 520, 700))).launch).timed_only


@asc.jit
def uses_a_word(x, y, use: asc.ConstExpr[str]):
    tile = ub(0, asc.int32)
    asc.data_copy(tile, gm(x), 64)
    carried = 0
    for _ in range(2):
        word = gm(x).get_value(0) if use == "an input's length" else tile.get_value(0)
        if use == "branch":
            if word > 3:
                asc.adds(tile, tile, 1, 64)
        elif use == "address":
            asc.adds(tile, tile[word & 8], 1, 8)
        elif use == "scalar":
            asc.adds(tile, tile, carried, 64)
            tile.set_value(9, word)
        else:
            asc.adds(tile, tile, 1, carried if use == "carried length" else word)
        carried = word * 2
    asc.data_copy(gm(y), tile, 64)


@pytest.mark.parametrize("use", ["scalar", "an input's length", "branch", "address", "length", "carried length"])
def test_only_data_that_steers_makes_it_run_in_full(use, capsys, monkeypatch):
    say_once.cache_clear()
    x, y = np.full(64, 8, np.int32), np.zeros(64, np.int32)
    is_free = use in ("scalar", "an input's length")
    assert both_ways(lambda: uses_a_word[1](x, y, use)).timed_only == is_free
    said = capsys.readouterr().err
    assert ("runs in full despite --timing-only: " in said) == ("length depends on" in said) != is_free


@asc.jit
def reads_its_own(words):
    gm(words).set_value(0, 64)
    asc.abs(ub(0), ub(0), 16 * gm(words).get_value(0))


@asc.jit
def writes_a_length(words):
    gm(words).set_value(0, 64)


@asc.jit
def reads_a_length(words):
    asc.abs(ub(0), ub(0), 16 * gm(words).get_value(0))


def test_a_length_that_the_launch_writes_is_computed():
    assert not both_ways(lambda: reads_its_own[1](np.ones(8, np.int32))).timed_only


def test_no_time_rests_on_what_an_earlier_launch_left_out(capsys):
    words = np.ones(8, np.int32)
    with ascsim.session(timing_only=True) as session:
        writes_a_length[1](words)
        reads_a_length[1](words)
        words[:] = 2
        reads_a_length[1](words)
    assert [launch.device_us is None for launch in session.launches] == [False, True, False]
    assert "it may depend on `words`, which writes_a_length left uncomputed" in capsys.readouterr().err


def test_a_fault_is_still_found():
    with ascsim.session(timing_only=True):
        assert failure(pipelined_add[1], *np.ones((2, 8), np.float16), 1 << 20, 2048, 2).id == "gm-out-of-bounds"


def test_cpp(tmp_path):
    pytest.importorskip("ziglang")
    (file := tmp_path / "scale.asc").write_text(SOURCE)
    module, x, rows = ascsim.cpp.load(file), np.full(256, 4, np.float32), np.array([3], np.int32)
    for steers, changed in ((False, 0), (True, 3 * 32)):
        kernel, y = module[f"scale<{str(steers).lower()}>"][1], np.zeros_like(x)
        assert both_ways(lambda kernel=kernel: kernel(x, np.zeros_like(x), rows)).timed_only != steers
        with ascsim.session(timing_only=True):
            kernel(x, y, rows)
        assert (y == 1).sum() == changed


def test_the_command():
    run = command("run", "add_custom", "--timing-only")
    assert (run.returncode, run.stdout) == (0, "Timed only, so not compared.\n")
    assert "profile of add_custom" in run.stderr
