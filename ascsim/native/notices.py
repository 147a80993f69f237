"""Tell the user what ascsim is busy with, on the standard error."""

import contextlib
import sys
from collections.abc import Iterator
from functools import cache


@contextlib.contextmanager
def progress(step: str) -> Iterator[None]:
    """Show a line on a terminal, for as long as the step takes."""
    if not sys.stderr.isatty():
        yield
        return
    print(f"  {step}", end="\r", file=sys.stderr, flush=True)
    try:
        yield
    finally:
        print("\x1b[K", end="", file=sys.stderr, flush=True)


@cache
def say_once(message: str) -> None:
    print(f"ascsim: {message}", file=sys.stderr, flush=True)
