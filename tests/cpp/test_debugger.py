"""What docs/debugger.md's transcript leaves out: scopes, kinds of value, and bad commands."""

import io

import numpy as np
import pytest

import ascsim

pytest.importorskip("ziglang")

SOURCE = """#include "kernel_operator.h"
enum class Mode { FAST, EXACT };
struct Base { half scale; };
struct Tiling : Base { int32_t rows[2][3]; Mode mode; };
__aicore__ inline void Bump(int32_t& total, int32_t step)
{
    total += step;
}
__global__ __vector__ void count(__gm__ int32_t* out, Tiling tiling)
{
    int32_t total = 0;
    for (int32_t i = 0; i < 3; ++i) {
        Bump(total, tiling.rows[1][i]);
    }
    out[AscendC::GetBlockIdx()] = total;
}
"""


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    (source := tmp_path_factory.mktemp("debugger") / "count.asc").write_text(SOURCE)
    return source


@pytest.fixture
def answers(kernel, monkeypatch, capsys):
    def talk(line, *commands):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{command}\n" for command in commands)))
        out, tiling = np.zeros(2, np.int32), {"scale": 0.5, "rows": [[1, 2, 3], [4, 5, 6]], "mode": 1}
        with ascsim.session(break_at=f"count.asc:{line}", cores="1"):
            ascsim.cpp.load(kernel).count[2](out, tiling)
        assert out.tolist() == [15, 15]
        return [said.partition("\n")[2].strip() for said in capsys.readouterr().out.split("(ascsim) ")[1:-1]]

    return talk


def test_values_of_every_kind(answers):
    said = answers(15, "p tiling", "p tiling.rows[1][2]", "p *out", "p out@2", "p i", "p out[9]", "p total + 1", "frob")
    assert said[:4] == ["{scale = 0.5, rows = {{1, 2, 3}, {4, 5, 6}}, mode = EXACT}", "6", "15", "{15, 0}"]
    assert [text.split()[:3] for text in said[4:]] == [
        ["there", "is", "no"],
        ["<there", "are", "no"],
        ["cannot", "read", "'+"],
        ["there", "is", "no"],
    ]


def test_a_breakpoint_in_a_loop_stops_on_each_pass_and_a_caller_has_its_own_variables(answers):
    said = answers(7, "info locals", "c", "info locals", "up", "p tiling.rows[0][i]", "b 3")
    assert (said[0], said[2], said[4]) == ("total = 0\nstep = 4", "total = 4\nstep = 5", "2")
    assert said[5] == "this kernel has no code on line 3 of count.asc"


def test_quitting_stops_the_launch(answers):
    with pytest.raises(ascsim.DeviceFault, match="stopped from the debugger"):
        answers(11, "quit")


def test_an_object_that_is_passed_through_a_pointer(tmp_path, monkeypatch, capsys):
    (source := tmp_path / "held.asc").write_text("""#include "kernel_operator.h"
struct Held { int32_t value; __aicore__ ~Held() {} };
__aicore__ inline int32_t Open(Held held)
{
    return held.value;
}
__global__ __vector__ void show(__gm__ int32_t* out) { *out = Open(Held{7}); }
""")
    monkeypatch.setattr("sys.stdin", io.StringIO("p held\n"))
    with ascsim.session(break_at="held.asc:5"):
        ascsim.cpp.load(source).show[1](np.zeros(1, np.int32))
    assert "{value = 7}" in capsys.readouterr().out
