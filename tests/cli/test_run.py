"""`ascsim run`, `list`, `new` and `cache`, as a user types them."""

import json

import pytest
from support import command

from ascsim.samples import library

HEADLINE = "run", "00_basic_matmul", 256, 512, 1024
ONE_CORE = """\
opType=device_gemm, DumpHead: AIC-{}, CoreType=AIC, block dim=24, total_block_num=24, block_remain_len=1048416, \
block_initial_space=1048576, rsv=0, magic=5aa5bccd
CoreLoops is 4
DumpTensor: desc=4, addr=c0013000, data_type=float16, position=GM
[3.402344, -1.056641, 2.830078, 2.984375, 4.117188, -3.025391, -1.647461, 2.681641, -2.222656, 0.539551, -0.226074, \
1.289062, -1.352539, 0.134033, 4.523438, 4.160156]
"""


@pytest.mark.parametrize("extra", [(), (0,), ("--interpret",)], ids=str)
def test_the_headline_prints_what_the_device_does(extra):
    ran = command(*HEADLINE, *extra)
    assert (ran.returncode, ran.stdout) == (0, "".join(map(ONE_CORE.format, range(24))) + "Compare success.\n")


def test_without_debug_output_it_only_compares_and_a_warm_run_needs_no_numba(tmp_path):
    quiet, report = {"ASCENDC_DUMP": "0"}, tmp_path / "report.json"
    assert command(*HEADLINE, "--repeat", 2, "--report", report, env=quiet).stdout == "Compare success.\n"
    written = json.loads(report.read_text())
    assert (written["version"], written["ok"], written["findings"]) == (1, True, [])
    assert [(launch["kernel"], launch["device_us"]) for launch in written["launches"]] == [("device_gemm", None)] * 2
    imported = [
        line.split()[-1]
        for line in command(*HEADLINE, env=quiet | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr.splitlines()
    ]
    assert "numpy" in imported and "numba" not in imported


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "nothing to run"),
        ("00_basic_matmul 256 512", "takes M N K [DEVICE_ID]"),
        ("00_basic_matmul 256 -5 1024", "N must be a whole number"),
        ("00_basic_matmul 0 1 1", "M must be a whole number"),
        ("00_basic_matmul 9999999 9999999 9999999", "GiB of memory"),
        ("00_basic_matmul --l1-tile 256,256,512", "needs 1048576 bytes of L1, but Ascend910B1 has 524288"),
        ("00_basic_matmul --dtype int64", "not int64"),
        ("00_basic_matmul --chekc", "no option --chekc"),
        ("--threads 0 add_custom", "--threads cannot be '0'"),
        ("add_custom --swizzle 1,0", "has no --swizzle"),
        ("basic_matmul", "did you mean 00_basic_matmul"),
        ("--soc 910B9 add_custom", "there is no chip"),
        ("missing.py", "cannot read the program"),
        ("-m no_such_module", "there is no module"),
    ],
)
def test_bad_usage_is_one_line_and_status_2(arguments, words):
    ran = command("run", *arguments.split())
    assert (ran.returncode, ran.stdout, ran.stderr.count("\n")) == (2, "", 1)
    assert words in ran.stderr


def test_a_program_gets_its_own_arguments_and_its_status_is_passed_on(tmp_path):
    (tmp_path / "beside.py").write_text("NAME = 'beside'")
    (file := tmp_path / "program.py").write_text(
        "import sys, asc, ascsim.settings, beside\n"
        "print(__name__, asc.__name__, beside.NAME, ascsim.settings.current().soc, sys.argv[1:])\n"
        "sys.exit(7)"
    )
    for program in ([file], ["-m", "program"]):
        ran = command("run", "--soc", "910b3", *program, "--check", "--help", cwd=tmp_path)
        assert (ran.returncode, ran.stdout) == (7, "__main__ ascsim.asc beside Ascend910B3 ['--check', '--help']\n")


@pytest.mark.parametrize(("text", "is_said"), [("pass", True), ("mine = '--check'", False)])
def test_an_option_after_a_program_that_does_not_know_it_is_pointed_out(tmp_path, text, is_said):
    (file := tmp_path / "program.py").write_text(text)
    ran = command("run", file, "--check")
    assert (ran.returncode, "--check goes to program.py" in ran.stderr) == (0, is_said)


def test_a_program_with_no_command_is_told_of_run():
    ran = command("my kernel.py")
    assert (ran.returncode, ran.stderr) == (2, "error: to run a program, write `ascsim run 'my kernel.py'`\n")


def test_a_shape_may_be_one_word():
    assert (
        command("run", "00_basic_matmul", "17x33x40").stdout
        == command("run", "00_basic_matmul", 17, 33, 40).stdout
        != ""
    )


def test_a_copied_sample_can_be_edited_in_any_folder_and_is_never_overwritten(tmp_path):
    folder = tmp_path / "我的 算子"
    assert command("new", "add_custom", folder).returncode == 0
    file, report = folder / "add_custom.py", folder / "报告.json"
    assert command("run", file, 5000, "--dtype", "fp32").stdout == "Compare success.\n"

    file.write_text(edited := file.read_text().replace("asc.add(z_local, x_local,", "asc.add(z_local, x_local[3:],"))
    ran = command("run", "--report", report, file)
    assert ran.returncode == 1 and "Traceback" not in ran.stderr
    assert ran.stderr.startswith("error[local-misaligned]") or "\nerror[local-misaligned]" in ran.stderr
    written = json.loads(report.read_text())
    assert (written["ok"], written["findings"][0]["file"]) == (False, str(file))

    assert command("new", "add_custom", folder).returncode == 2
    assert file.read_text() == edited


def test_list_describes_every_sample():
    listed = command("list").stdout
    assert all(name in listed and library.load(name).summary in listed for name in library.files())


def test_clearing_the_cache_leaves_other_files_alone(tmp_path):
    (tmp_path / "ascsim_kernel_0.code").touch()
    (tmp_path / "notes.txt").touch()
    assert "removed 1 entries" in command("cache", "clear", env={"ASCSIM_CACHE_DIR": str(tmp_path)}).stdout
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


def test_pytest_and_its_workers_get_the_emulated_asc(tmp_path):
    (tmp_path / "test_it.py").write_text("import asc\ndef test_it():\n    assert asc.__name__ == 'ascsim.asc'\n")
    ran = command("run", "-m", "pytest", "-q", "-n", 1, cwd=tmp_path)
    assert ran.returncode == 0 and "1 passed" in ran.stdout
