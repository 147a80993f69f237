"""What it costs to start: a launch, the warm command, the first command, and the command after an edit."""

import itertools
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ascsim import asc
from ascsim.samples import library

SHAPE = "256", "512", "1024"


def run(*arguments, **variables):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True, env=os.environ | variables)


def import_numba():
    run("-c", "import numba")


def spin(seconds):
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass


@asc.jit
def empty():
    pass


@pytest.mark.parametrize("blocks", [8, 48])
def test_empty_launch(versus, blocks):
    versus(lambda: empty[blocks](), lambda: spin(200e-6), "200 µs", target=1)


def test_warm_command(versus):
    versus(lambda: run("-m", "ascsim", "run", "00_basic_matmul", *SHAPE), import_numba, "import numba", target=4)


def first(tmp_path, words, **variables):
    caches = (str(tmp_path / str(number)) for number in itertools.count())
    return lambda: run("-P", "-m", "ascsim", "run", *words, ASCSIM_CACHE_DIR=next(caches), **variables)


def test_first_command(versus, tmp_path):
    versus(first(tmp_path, ["00_basic_matmul", *SHAPE]), import_numba, "import numba", rounds=2)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The package as a wheel has it."""
    folder = tmp_path_factory.mktemp("installed")
    build = sys.executable, "setup.py", "-q", "build_py", "--build-lib", folder
    subprocess.run(build, cwd=Path(__file__).parents[1], check=True, capture_output=True)
    run("-m", "compileall", "-q", folder)
    return str(folder)


@pytest.mark.parametrize(
    ("words", "target"), [("00_basic_matmul", 8), ("--check --profile fused_attention", 20), ("queue_add", None)]
)
def test_first_installed(versus, tmp_path, installed, words, target):
    versus(first(tmp_path, words.split(), PYTHONPATH=installed), import_numba, "import numba", target, rounds=2)


def test_command_after_an_edit(versus, tmp_path):
    source, file = library.file_of("00_basic_matmul").read_text(), tmp_path / "edited.py"

    def edit_and_run():
        file.write_text(source.replace('%d\\n", core_loops', f'%d\\n", core_loops + {time.time_ns() % 10**9}'))
        run("-m", "ascsim", "run", file, *SHAPE)

    versus(edit_and_run, lambda: run("-m", "ascsim", "run", "00_basic_matmul", *SHAPE), "the warm command", rounds=3)
