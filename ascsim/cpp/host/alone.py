"""Serve a program that runs on its own, and has started this process. `runtime/server.cpp` is the other end."""

import os
import signal
import socket
import threading
import time

from ascsim import settings
from ascsim.cpp.host import library
from ascsim.cpp.host.process import broken_off_unless
from ascsim.cpp.host.server import REBUILD, Server
from ascsim.cpp.image import prefer_options_of
from ascsim.device.gathering import reporting
from ascsim.errors import AscsimError, UsageError
from ascsim.settings import OWN_THREAD

SOCKET, MEMORY = 3, 4
"""The descriptors that the library hands over."""
_PATIENCE = 0.05


def serve(identity: str, program: int, head: bytes) -> None:
    """`identity` is that of the program's library, and `head` the start of one of its images, if it has any."""

    def is_alive() -> bool:
        return os.getppid() == program

    def watch() -> None:
        while True:
            time.sleep(_PATIENCE)
            if not is_alive():
                os.kill(os.getpid(), signal.SIGCHLD)

    def on_interrupt(*_: object) -> None:
        if server.is_answering:  # otherwise it is the program's to act on
            raise KeyboardInterrupt

    if identity != library.identity():
        raise AscsimError(REBUILD)
    if settings.current().interpret:
        raise UsageError("--interpret is for Python kernels; a C++ kernel is always compiled")
    if head:
        prefer_options_of(head)
    for file in (SOCKET, MEMORY):
        os.set_inheritable(file, False)
    server = Server(socket.socket(fileno=SOCKET), MEMORY, is_alive)
    server.launches.on_first_image = prefer_options_of
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, on_interrupt)
    threading.Thread(target=watch, name=f"{OWN_THREAD}watch", daemon=True).start()
    with reporting(settings.current().report), broken_off_unless(is_alive, server):
        server.serve()
