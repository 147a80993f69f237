"""C++ as kernels use it, against NumPy and against what the language says."""

import ctypes
import pickle
import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import ascsim
from ascsim.cpp.interface.headers import generate
from ascsim.cpp.kernel import ll
from ascsim.cpp.kernel.entry import entry_text

pytest.importorskip("ziglang")

SOURCE = Path(__file__).parent / "programs" / "language.asc"
TWELVE = np.dtype([("a", "i4"), ("b", "f4"), ("c", "i4")])


@pytest.fixture(scope="module")
def module():
    return ascsim.cpp.load(SOURCE)


def printed(capsys):
    return [line for line in capsys.readouterr().out.splitlines() if not line.startswith("opType")]


def test_every_declaration_of_the_api_can_be_written_as_cpp():
    assert generate()[1] == []


def test_arguments_of_every_size_arrive(module):
    out, large = np.zeros(11), {"values": list(range(100, 140)), "more": np.arange(40) * -1}
    floats = (ctypes.c_float * 3)(0.5, 9, 0.25)
    twelve = np.array((-7, 2.5, 9), TWELVE)[()]
    module.arguments[1](out, {}, -300, b"abc", twelve, floats, 0.1, 0.1, large, flag=True, index=37)
    rounded = [float(np.float16(0.1)), float(ml_dtypes.bfloat16(0.1))]
    assert out.tolist() == [-300, ord("c"), -7, 2.5, 9, 0.75, *rounded, 137, -37, 1]


def test_on_arm_each_argument_is_one_parameter():
    head = "define void @k(ptr %a, i64 %empty, i16 %small, i64 %three, [2 x i64] %twelve, [3 x float] %floats, i1 %f)"
    module = ll.Module(f'target triple = "aarch64-unknown-linux-gnu"\n{head} {{\n  ret void\n}}\n')
    text = entry_text(module, "@k", [8, 1, 2, 3, 12, 12, 1])
    assert re.findall(r"%at\d = .* i64 (\d+)", text) == ["0", "8", "16", "24", "32", "48", "64"]


def test_a_template_is_named_as_in_cpp(module):
    data = np.arange(3, dtype=np.int16)
    pickle.loads(pickle.dumps(module))["scaled<int16_t, 5>"][3](data)
    assert data.tolist() == [3, 13, 23]


@pytest.mark.parametrize(("a", "b"), [(-7, 2), (7, -2), (-(2**31), -1), (2**31 - 1, 33), (5, 0)])
def test_integers_wrap_and_never_trap(module, a, b):
    module.integers[1](out := np.zeros(8, np.int32), a, b)
    quotient = int(a / b) if b else 0
    wanted = [a + b, a * b, quotient, a - quotient * b if b else 0, a << b % 32, a >> b % 32, min(a, b), abs(a)]
    assert out.tolist() == np.array(wanted).astype(np.int32).tolist()


@pytest.mark.parametrize("value", [0.1, -3.3, 1e-7, 255.9, 1e20])
def test_halves_round_after_each_operation_and_conversions_saturate(module, value):
    h, b, whole = np.zeros(2, np.float16), np.zeros(1, ml_dtypes.bfloat16), np.zeros(1, np.int32)
    module.halves[1](h, b, whole, value)
    with np.errstate(over="ignore"):
        x = np.float32(value).astype(np.float16)
        assert h.tolist() == [x, x * x + x]
    assert (b[0], whole[0]) == (np.float32(value).astype(ml_dtypes.bfloat16), min(int(value), 2**31 - 1))


@pytest.mark.parametrize(("choice", "wanted"), [(0, [6, 97, 7, 10, 1]), (1, [-13, 98, 11, 11, 2])])
def test_calls_through_pointers_tables_and_a_cores_own_globals(module, choice, wanted):
    module.indirect[60](out := np.zeros((60, 16), np.int32), choice)
    assert out[:, :5].tolist() == [wanted] * 60


@pytest.mark.parametrize("is_own", [False, True])
def test_one_pointer_reaches_variables_or_gm(module, is_own):
    records = np.array([(10, 11, 12), (20, 21, 22), (0, 0, 0), (-1, 1, -1), (0, 0, 0)], TWELVE)
    module.pointers[1](records.view(np.uint8), 1, is_own)
    first = [(10, 11, 12), (20, 21, 22), (4, 5, 6)] if is_own else [(20, 21, 22), (10, 11, 12), (20, 21, 22)]
    assert records.tolist() == [*first, (0, 0, -(1 << 24)), (42, 0, 0)]


@pytest.mark.parametrize(("mode", "rounding"), [(1, np.rint), (2, np.floor), (3, np.ceil), (5, np.trunc)])
def test_memories_modes_and_strings_may_be_chosen_at_run_time(module, capsys, mode, rounding):
    values = np.array([-2.5, -1.5, -0.2, 0.5, 0.7, 1.5, 2.5, 3], np.float32)
    module.chosen[1](values, out := np.zeros(8, np.int32), mode)
    assert out.tolist() == rounding(values).tolist()
    assert printed(capsys) == ["down" if rounding is np.floor else "another way"]


def test_a_mode_that_does_not_exist_is_a_fault(module):
    with pytest.raises(ascsim.DeviceFault, match=r"in Cast, .*(?i:mode) is not"):
        module.chosen[1](np.zeros(8, np.float32), np.zeros(8, np.int32), 77)


def test_tensors_take_braces_operators_and_layouts(module):
    data = np.arange(32, dtype=np.float32)
    wanted = data[:16] * np.append(data[16:31], 100) + 0.5 * np.isin(np.arange(16), (0, 2))
    module.tensors[1](data, out := np.zeros(7, np.int64))
    assert data[:16].tolist() == wanted.tolist()
    assert out.tolist() == [12, 11, 128, -2, 1 + 12 + 2 * 4, 24, 65504]


@pytest.mark.parametrize(
    ("name", "cores"),
    [
        ("scalar_only", ["2 of 1"]),
        ("vector_only", ["2 of 1"]),
        ("cube_only", ["1 of 1"]),
        ("both", ["1 of 1", "2 of 2", "2 of 2"]),
        ("vectors_meet", ["2 of 1"]),
        ("all_meet", ["1 of 1", "2 of 2", "2 of 2"]),
        ("declared_cube", ["1 of 1"]),
        ("declared_pair", ["1 of 1", "2 of 1"]),
        ("declared_by_macro", ["1 of 1", "2 of 2", "2 of 2"]),
    ],
)
def test_a_kernels_type_is_declared_or_follows_from_its_calls(module, capsys, name, cores):
    module[name][1](np.zeros(16, np.float16))
    assert sorted(printed(capsys)) == cores


def test_debug_calls(module, capsys):
    module.debug[1](data := np.arange(32, dtype=np.float32))
    rows = [", ".join(f"{value:f}" for value in range(start, start + 8)) for start in (8, 16)]
    assert [re.sub("addr=\\w+, ", "", line) for line in printed(capsys)] == [
        "plain",
        "-3 4000000000 ff 1.500000 0.250000 text 0x12c0c0013004",
        str(1 << 40),
        "DumpTensor: desc=7, data_type=float32, position=GM",
        "[[0.000000,1.000000,2.000000,3.000000],",
        "[4.000000,5.000000,6.000000,7.000000]]",
        "DumpTensor: desc=8, data_type=float32, position=GM",
        f"[{rows[0]}]",
        "DumpTensor: desc=9, data_type=float32, position=GM",
        f"[{rows[1]}]",
    ]
    assert data[0] == 1


def test_a_torch_tensor_is_used_in_place_and_its_dump_is_an_array(module):
    data = pytest.importorskip("torch").arange(32.0)
    with ascsim.session() as session:
        module.debug[1](data)
    assert session.dump.tensors(desc=7)[0].array.tolist() == [[0, 1, 2, 3], [4, 5, 6, 7]] and data[0] == 1


def test_an_assertion_prints_its_text_and_a_macro_compiles_it_all_out(module, capsys):
    with pytest.raises(ascsim.DeviceFault, match="assert-failed"):
        module.debug[1](np.zeros(32, np.float32))
    assert re.search(r"\[ASSERT\] .*language.asc:\d+: Assertion `data\[1\] == 1' it is 0.000000", printed(capsys)[-1])
    ascsim.cpp.load(SOURCE, define={"ASCENDC_DUMP": 0}).debug[1](np.zeros(32, np.float32))
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.zeros(8, np.int32), 1), r"takes \(out, a, b\), but was given 2 by position"),
        ((np.zeros(8, np.float32), 1, 2), "`out` points to int32, but the tensor holds float32"),
        ((np.zeros(8, np.int32), 1.5, 2), "`a` takes a number of type int32, not a float"),
        ((np.zeros(8, np.int32), 1, 2**31), "`b` is 2147483648, which does not fit int32"),
        ((5, 1, 2), "`out` is a pointer"),
    ],
)
def test_wrong_arguments_are_refused_before_anything_runs(module, arguments, message):
    with ascsim.session() as session, pytest.raises(TypeError, match=message):
        module.integers[1](*arguments)
    assert not session.launches


def test_a_name_that_is_no_kernel_is_refused(module):
    with pytest.raises(AttributeError, match=r"has no one kernel Gcd; it has arguments, integers"):
        module.Gcd  # noqa: B018
    with pytest.raises(ascsim.UsageError, match="is named as in C"):
        module["scaled<int, 1>; int x"]
