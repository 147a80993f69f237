"""Fill the cache side by side. That takes processes, since Numba and llvmlite each run one thread at a time."""

import contextlib
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Sequence

from ascsim.settings import OWN_THREAD, usable_cpus

_MOST_PROCESSES = 8
_JOBS_EACH = 3
"""For fewer, a fork costs more than it saves."""
_TICKET = 2
"""Bytes. The jobs' numbers lie in a pipe, from which each process takes the next."""


def _helpers_for(jobs: int) -> int:
    """None where a fork is unsafe: another thread may hold a lock, and macOS's libraries forbid it."""
    others = (thread for thread in threading.enumerate() if thread is not threading.current_thread())
    if sys.platform != "linux" or not all(thread.name.startswith(OWN_THREAD) for thread in others):
        return 0
    return min(usable_cpus(), _MOST_PROCESSES, jobs // _JOBS_EACH) - 1


def _take_jobs(tickets: int, jobs: Sequence[Callable[[], bool]]) -> None:
    while (ticket := os.read(tickets, _TICKET)) and jobs[int.from_bytes(ticket)]():
        pass


def _start_helper(tickets: int, jobs: Sequence[Callable[[], bool]]) -> int:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        helper = os.fork()
    if not helper:
        try:
            _take_jobs(tickets, jobs)
        finally:
            os._exit(0)
    return helper


def attempt(jobs: Sequence[Callable[[], bool]]) -> None:
    """Any job may be left undone, so each must only save later work. One that gives False ends its process's share."""
    count, helpers = _helpers_for(len(jobs)), []
    if count < 1:
        return
    tickets, dispenser = os.pipe()
    with open(dispenser, "wb") as file:  # a pipe holds at least a page
        file.write(b"".join(number.to_bytes(_TICKET) for number in range(len(jobs)))[:4096])
    try:
        with contextlib.suppress(OSError):
            for _ in range(count):
                helpers.append(_start_helper(tickets, jobs))
        _take_jobs(tickets, jobs)
    except BaseException:
        for helper in helpers:
            os.kill(helper, signal.SIGKILL)
        raise
    finally:
        os.close(tickets)
        for helper in helpers:
            with contextlib.suppress(ChildProcessError):  # the program may collect children itself
                os.waitpid(helper, 0)
