"""The stand-in changes PyTorch for a whole process, so these run in their own."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import command

needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="PyTorch is optional")


def python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True)


@needs_torch
def test_a_program_written_for_a_card():
    result = command("run", Path(__file__).with_name("on_npu.py"))
    assert (result.returncode, result.stdout) == (0, "ran\n"), result.stderr


@needs_torch
def test_operators_written_for_a_card():
    result = command("run", Path(__file__).with_name("npu_operators.py"))
    assert result.returncode == 0 and "\nOK" in result.stderr, result.stderr


@needs_torch
@pytest.mark.parametrize("start", ["import torch; ascsim.install()", "ascsim.install(); import torch_npu, torch"])
def test_install_works_before_or_after_pytorch(start):
    assert python(f"import ascsim; {start}; print(torch.zeros(1).npu().device)") == "npu:0\n"


def test_without_pytorch_there_is_no_torch_npu():
    code = "import ascsim, sys; sys.modules['torch'] = None; ascsim.install()\n"
    assert python(code + "try: import torch_npu\nexcept ImportError: print('absent')") == "absent\n"


def test_an_old_pytorch_is_refused_by_name(tmp_path):
    (tmp_path / "torch.py").write_text("__version__ = '2.1.2+cpu'")
    (tmp_path / "program.py").write_text("import torch")
    result = command("run", tmp_path / "program.py")
    assert result.returncode == 2
    assert result.stderr == "error: ascsim needs PyTorch 2.3 or later, and this is 2.1.2+cpu; upgrade it\n"


@needs_torch
def test_a_thread_has_left_the_device_by_the_time_it_is_joined():
    code = """
import gc, threading, ascsim
ascsim.install()
import torch, torch_npu
for _ in range(5):
    (thread := threading.Thread(target=lambda: torch.ones(1, device="npu"))).start()
    thread.join()
    print(sum(issubclass(type(thing), torch.overrides.TorchFunctionMode) for thing in gc.get_objects()))
"""
    assert set(python(code).split()) == {"1"}
