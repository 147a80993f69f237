"""Keep folders that a compiler has built, each for as long as every file that went into it is unchanged.

A folder counts only once its manifest is written, so a build that is killed or damaged is simply done again.
"""

import atexit
import fcntl
import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from ascsim.native import cache as disk
from ascsim.native.notices import say_once

_MANIFEST = "manifest.json"
_VERSION = 1


def digest(*parts: object) -> str:
    """Of bytes as they are, and of anything else by its `repr`."""
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part if isinstance(part, bytes) else repr(part).encode()).digest())
    return whole.hexdigest()[:32]


@cache
def _root(wanted: Path) -> Path:
    try:
        wanted.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=wanted).close()
    except OSError as error:
        say_once(f"compiled code cannot be kept in {disk.folder()} ({error.strerror}); set ASCSIM_CACHE_DIR")
        wanted = Path(tempfile.mkdtemp(prefix="ascsim-"))
        atexit.register(shutil.rmtree, wanted, ignore_errors=True)
    return wanted.absolute()


def root() -> Path:
    return _root(disk.folder() / disk.BUILDS)


def _state(file: Path | str) -> list[int] | None:
    try:
        found = os.stat(file)
    except OSError:
        return None
    return [found.st_size, found.st_mtime_ns]


def _manifest(folder: Path) -> dict[str, list[int] | None] | None:
    try:
        kept = json.loads((folder / _MANIFEST).read_bytes())
        return dict(kept["files"]) if kept["version"] == _VERSION else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def files_behind(folder: Path) -> list[Path]:
    """What a folder from `obtain` was built from."""
    return [Path(file) for file in _manifest(folder) or () if not Path(file).is_relative_to(folder)]


def obtain(key: str, build: Callable[[Path], Iterable[Path] | None]) -> Path:
    """The folder for `key`. If need be, `build` fills it, and gives the files it read that the key does not cover."""
    folder = root() / key
    with open(folder.with_name(f"{key}.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (kept := _manifest(folder)) and all(state == _state(file) for file, state in kept.items()):
            return folder
        disk.trim_now_and_then(disk.folder())
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        started = time.time_ns()
        read = {str(file): _state(file) for file in build(folder) or () if not file.is_relative_to(folder)}
        ended = time.time_ns()
        if not any(state and started < state[1] < ended for state in read.values()):  # or it was edited meanwhile
            made = {str(file): _state(file) for file in folder.rglob("*") if file.is_file()}
            (folder / _MANIFEST).write_text(json.dumps({"version": _VERSION, "files": read | made}), encoding="utf-8")
    return folder
