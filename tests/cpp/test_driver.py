"""`ascsim run` on C++ files: options, the cache, errors and the samples."""

import json
import os
import subprocess
import sys

import pytest

import ascsim
from ascsim.cpp import dialect, toolchain
from ascsim.samples import library

pytest.importorskip("ziglang")

KERNEL = """#include "kernel_operator.h"
#include "number.h"
#include SECOND
template <int extra> __global__ __aicore__ void say() { AscendC::printf("%d\\n", NUMBER + OTHER + extra); }
#ifdef __NPU_ARCH__
__aicore__ inline int OnlyOnDevice() { return 0; }
#else
__simd_vf__ inline void ForAnotherChip() { AscendC::Reg::MaskReg mask; }
#endif
struct Holder {
    __aicore__ Holder() : value{OnlyOnHostToo()} { /* } */ if (value) { value = OnlyOnDevice() + "}"[0]; } }
    __aicore__ static constexpr int OnlyOnHostToo() { return 1; }
    int value, sized[sizeof(int)];
};
#define ON_DEVICE __forceinline__ __aicore__
ON_DEVICE int ThroughAMacro() { return OnlyOnDevice(); }
static_assert(Holder::OnlyOnHostToo() == 1);
inline void Launch() { say<EXTRA><<<1, 0>>>(); }
"""
MAIN = """#include "acl/acl.h"
#include "launcher.h"
int Status(const char*);
int main(int, char** argv) { aclrtSetDevice(0); Launch(); aclrtSynchronizeDevice(); return Status(argv[1]); }
"""


def run(*words, cwd=None):
    command = [sys.executable, "-m", "ascsim", *map(str, words)]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")


def test_options_and_an_edited_header_take_effect(tmp_path):
    (folder := tmp_path / "my #1 $folder").mkdir()
    files = {"launcher.h": KERNEL, "main.cc": MAIN, "status.cpp": "int Status(const char* text) { return *text - 48; }"}
    files |= {"in c/number.h": "\ufeff#define NUMBER 100\r\n", "in c/second.h": "#define OTHER 20\n"}
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")

    def result():
        options = "-I", "in c", "-DEXTRA=3", "-D", 'SECOND="second.h"', "--source", "status.cpp"
        ran = run("run", *options, "main.cc", 7, cwd=folder)
        assert (ran.returncode, ran.stdout.partition(",")[0]) == (7, "opType=launcher"), ran.stderr
        return ran.stdout.splitlines()[-1]

    assert result() == "123"
    before = os.stat(number := folder / "in c/number.h")
    number.write_text("\ufeff#define NUMBER 200\r\n", encoding="utf-8")
    os.utime(number, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert result() == "223"
    (folder / "in c/second.h").write_text("#define OTHER 50\n")  # which only the compiler sees included
    assert result() == "253"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("AscendC::Add(x, x, 1);", "no matching function for call to 'Add'"),
        ("AscendC::Addd(x, x, x, 1);", "no member named 'Addd'"),
        ("AscendC::Std::sqrt(x);", "sqrt"),
    ],
)
def test_a_compile_error_is_short_and_at_the_users_line(tmp_path, line, message):
    source = tmp_path / "wrong.asc"
    source.write_text(
        f'#include "kernel_operator.h"\n__global__ void k() {{\nAscendC::LocalTensor<float> x;\n{line}\n}}'
    )
    with pytest.raises(ascsim.CompileError, match=message) as raised:
        ascsim.cpp.load(source)
    assert (raised.value.findings[0].file, raised.value.findings[0].line) == (str(source), 4)
    assert len(str(raised.value).splitlines()) < 16
    assert "sdk-" not in str(raised.value)


@pytest.mark.parametrize(
    ("text", "words", "status", "message"),
    [
        ("void Absent(); int main() { Absent(); }", [], 1, "undefined reference to `Absent()'"),
        ("void NoMain() {}", [], 1, "`main'\n  hint: name the file that defines it with --source, or launch"),
        ('#include "absent.h"', [], 1, "name the folder that has it with -I"),
        ("", ["--source", "absent.cpp"], 2, "cannot read"),
        ("", ["--interpret"], 2, "--interpret is for Python kernels"),
        ("__global__ void k() {}", ["--soc", "Ascend310P3"], 2, "not dav-2002"),
    ],
)
def test_what_cannot_be_built_is_one_message(tmp_path, text, words, status, message):
    (tmp_path / "program.cpp").write_text(text)
    ran = run("run", *words, "program.cpp", cwd=tmp_path)
    assert (ran.returncode, ran.stdout, message in ran.stderr, "Traceback" in ran.stderr) == (status, "", True, False)


def test_each_side_calls_its_own_definition_of_a_function(tmp_path):
    (tmp_path / "device.h").write_text("__aicore__ inline int Side(int by) { if (by) { return by; } return 9; }\n")
    (tmp_path / "both.asc").write_text(
        '#include "device.h"\n#include "acl/acl.h"\n'
        '__global__ __vector__ void k() { AscendC::printf("device %d\\n", Side(2)); }\n'
        "int Side(int by)\n{\n    return 3 * by; // }\n}\n"
        "int main() { aclInit(0), aclrtSetDevice(0), k<<<1, 0, 0>>>(), aclrtSynchronizeDevice(); return Side(2); }\n"
    )
    ran = run("run", "both.asc", cwd=tmp_path)
    assert (ran.returncode, ran.stdout.splitlines()[-1:]) == (6, ["device 2"]), ran.stderr


@pytest.mark.parametrize(
    ("tool", "finder", "advice"),
    [("_zig", "importlib.util.find_spec", r"ascsim\[cpp\]"), ("_gxx", "shutil.which", r"install g\+\+")],
)
def test_a_missing_tool_says_what_to_install(monkeypatch, tool, finder, advice):
    monkeypatch.setattr(finder, lambda name: None)
    with pytest.raises(ascsim.UsageError, match=advice):
        getattr(toolchain, tool).__wrapped__()


@pytest.mark.parametrize(
    ("name", "shapes"),
    [("queue_add", [[1000]]), ("tiled_matmul", [[], [129, 257, 300], [1, 1, 1]]), ("mixed_matmul_relu", [[1300]])],
)
def test_the_samples_pass_the_checker(tmp_path, name, shapes):
    assert name in library.files(".asc")
    for shape in shapes:
        ran = run("run", name, *shape, "--check", "--report", tmp_path / "report.json")
        assert (ran.returncode, ran.stdout) == (0, "Compare success.\n"), ran.stderr
        assert [one["kernel"] for one in json.loads((tmp_path / "report.json").read_text())["launches"]] == [name]


def test_a_copied_sample_with_a_fault_fails_at_its_line(tmp_path):
    assert "queue_add" in run("list").stdout
    assert run("new", "queue_add", tmp_path).returncode == 0
    copy = tmp_path / "queue_add.asc"
    copy.write_text(copy.read_text().replace("        yQueue_.FreeTensor(y);\n", ""))
    ran = run("run", copy.name, cwd=tmp_path)
    assert ran.returncode == 1
    assert "error[queue-exhausted]: AllocTensor" in ran.stderr
    assert "| auto local = queue.AllocTensor<float>();" in ran.stderr


def test_a_launch_beside_the_cpu_modes_calls_is_left_as_it_is(tmp_path):
    text = b"__global__ void k(int); void f() { ICPU_RUN_KF([] { k(1); }, 1); k<<<1, 0, s>>>(2); }"
    dialect.Sources({tmp_path / "main.cpp": text}).overlay(tmp_path)
    assert (tmp_path / "rewritten0").read_bytes() == text.replace(b"k(1)", b"ascsim::Launching(k)(1)")
