"""Keep machine code on disk. A missing, damaged or unwritable cache only costs time."""

import contextlib
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ascsim.errors import UsageError

_HEADER = b"ascsim code 1\n"
_SUFFIX = ".code"
BUILDS = "cpp"
"""The folder that holds what the C++ compiler has built: a folder for each build, whose lock's time is its last use."""
TOOLKITS = "toolkits"
"""The folder of the stand-ins for CANN. Built programs need them, so they are never cleared."""
_DEFAULT_MIB = 2048
_IN_USE = 3600
"""Seconds for which an entry may still be in use by a process, and between two looks at the cache's size."""


def folder() -> Path:
    if chosen := os.environ.get("ASCSIM_CACHE_DIR"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("ascsim")


def _seal(key: str, code: bytes) -> bytes:
    return _HEADER + hashlib.sha256(key.encode() + code).digest()


def has(key: str) -> bool:
    return os.path.exists(folder() / (key + _SUFFIX))


def load(key: str, place: Path | None = None) -> bytes | None:
    file = (place or folder()) / (key + _SUFFIX)
    try:
        entry = file.read_bytes()
    except OSError:
        return None
    if not place:
        with contextlib.suppress(OSError):
            os.utime(file)
    code = entry[len(_seal("", b"")) :]
    return code if entry.startswith(_seal(key, code)) else None


def store(key: str, code: bytes, place: Path | None = None) -> str | None:
    """Save an entry whole or not at all, whoever else is writing it. Returns why not, if it failed."""
    place, partial = place or folder(), None
    try:
        place.mkdir(parents=True, exist_ok=True)
        handle, partial = tempfile.mkstemp(suffix=_SUFFIX, prefix="partial-", dir=place)
        with os.fdopen(handle, "wb") as file:
            file.write(_seal(key, code) + code)
        os.replace(partial, place / (key + _SUFFIX))
    except OSError as error:
        if partial:
            with contextlib.suppress(OSError):
                os.unlink(partial)
        return error.strerror
    trim_now_and_then(folder())
    return None


def _entries() -> Iterator[tuple[float, int, Path]]:
    """The last use, the bytes and the path of each entry, and of nothing else in the folder."""
    for entry in folder().glob("*" + _SUFFIX):
        with contextlib.suppress(FileNotFoundError):
            state = entry.stat()
            yield state.st_mtime, state.st_size, entry
    for built in (folder() / BUILDS).glob("*/"):
        with contextlib.suppress(FileNotFoundError):
            yield built.with_suffix(".lock").stat().st_mtime, sum(f.stat().st_size for f in built.rglob("*")), built


def _remove(entry: Path) -> None:
    if entry.is_dir():
        shutil.rmtree(entry, ignore_errors=True)
        entry = entry.with_suffix(".lock")
    entry.unlink(missing_ok=True)


def trim() -> None:
    """Drop the entries that were used least recently, until the rest fit the limit."""
    limit = os.environ.get("ASCSIM_CACHE_MIB") or str(_DEFAULT_MIB)
    if not limit.isdecimal():
        raise UsageError(f"ASCSIM_CACHE_MIB must be a whole number of MiB, not {limit!r}")
    room = int(limit) << 20
    for used, size, entry in sorted(_entries(), reverse=True):
        room -= size
        if room < 0 and used < time.time() - _IN_USE:
            _remove(entry)


@cache
def trim_now_and_then(place: Path) -> None:
    stamp = place / "trimmed"
    with contextlib.suppress(OSError):
        if not stamp.exists() or stamp.stat().st_mtime < time.time() - _IN_USE:
            trim()
            stamp.touch()


def clear() -> tuple[int, int]:
    """Delete the entries. Returns their number and bytes."""
    entries = list(_entries())
    for _, _, entry in entries:
        _remove(entry)
    shutil.rmtree(folder() / BUILDS, ignore_errors=True)
    (folder() / "trimmed").unlink(missing_ok=True)
    return len(entries), sum(size for _, size, _ in entries)
