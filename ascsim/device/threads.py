"""The host threads that help the launching thread to run cores."""

import os
import queue
import threading
import time

from ascsim.device import scheduler
from ascsim.device.scheduler import Outlook
from ascsim.settings import OWN_THREAD

NAP = 0.0002
"""Seconds that a thread sleeps when no core can run."""

_invitations: "queue.SimpleQueue[Crew]" = queue.SimpleQueue()
_helpers = 0
_lock = threading.Lock()


def _start_afresh() -> None:
    global _invitations, _helpers, _lock
    _invitations, _helpers, _lock = queue.SimpleQueue(), 0, threading.Lock()


if hasattr(os, "register_at_fork"):  # threads do not survive a fork
    os.register_at_fork(after_in_child=_start_afresh)


def _serve(invitations: "queue.SimpleQueue[Crew]") -> None:
    while True:
        invitations.get().help()


class Crew:
    """The helpers of one launch. One that wakes up after the launch has ended leaves it alone."""

    def __init__(self, launch: int, size: int) -> None:
        global _helpers
        self._launch, self._working, self._dismissed = launch, 0, False
        self._changed = threading.Condition(threading.Lock())
        with _lock:
            while _helpers < size:
                _helpers += 1
                name = f"{OWN_THREAD}{_helpers}"
                threading.Thread(target=_serve, args=(_invitations,), name=name, daemon=True).start()
        for _ in range(size):
            _invitations.put(self)

    def help(self) -> None:
        with self._changed:
            if self._dismissed:
                return
            self._working += 1
        while scheduler.work(self._launch, 0) == Outlook.IDLE:
            time.sleep(NAP)
        with self._changed:
            self._working -= 1
            self._changed.notify()

    def wait(self, seconds: float) -> None:
        """Sleep until some helper has finished."""
        with self._changed:
            if self._working:
                self._changed.wait(seconds)

    def dismiss(self) -> None:
        """Returns when no helper is in the launch, which must be over or told to stop."""
        with self._changed:
            self._dismissed = True
            self._changed.wait_for(lambda: not self._working)
