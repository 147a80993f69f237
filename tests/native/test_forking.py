import os
import subprocess
import sys

import pytest

PROGRAM = """
import functools, os, sys, threading, time
from ascsim.native import forking

def job(number):
    os.write(1, f"{number} {os.getpid()}\\n".encode())
    time.sleep(0.02)
    if sys.argv[1] == "crash" and os.getpid() != parent:
        raise ValueError
    return True

parent = os.getpid()
if sys.argv[1] == "thread":
    threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
forking.attempt([functools.partial(job, number) for number in range(30)])
print("end", os.getpid())
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="nothing is forked")


def lines(mode):
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", PROGRAM, mode], capture_output=True, text=True, check=True
    )
    assert not done.stderr
    return [line.split() for line in done.stdout.splitlines()]


@pytest.mark.parametrize("mode", ["plain", "crash"])
def test_each_job_is_done_once_and_only_the_parent_goes_on(mode):
    *jobs, end = lines(mode)
    assert sorted(int(number) for number, _ in jobs) == list(range(30))
    assert end[0] == "end" and {process for _, process in jobs} > {end[1]}


def test_a_program_with_threads_of_its_own_is_not_forked():
    assert [word for word, _ in lines("thread")] == ["end"]
