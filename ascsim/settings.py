"""The options of a run. One table serves the command line, `ASCSIM_*` variables and Python."""

import importlib.util
import math
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, fields
from functools import lru_cache
from pathlib import Path
from typing import Any

from ascsim.errors import UsageError
from ascsim.findings import IDS, no_such_id
from ascsim.soc.chips import DEFAULT, Chip, find_chip

DUMP_FORMATS = ("classic", "classic-8.5", "ring", "cpu")
PICTURES = (".svg", ".png")
MAX_THREADS = 1024
MAX_BLOCKS = 65535


def _flag(value: Any) -> bool:
    words = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}
    if (word := str(value).strip().lower()) not in words:
        raise ValueError("expected 1 or 0")
    return words[word]


def _threads(value: Any) -> int:
    if not str(value).strip().isdecimal() or not 1 <= int(value) <= MAX_THREADS:
        raise ValueError(f"expected a whole number from 1 to {MAX_THREADS}")
    return int(value)


def _seconds(value: Any) -> float:
    try:
        seconds = float(value)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise ValueError("expected a number of seconds above 0")
    return seconds


def _dump_format(value: Any) -> str:
    if value not in DUMP_FORMATS:
        raise ValueError(f"expected one of {', '.join(DUMP_FORMATS)}")
    return str(value)


def _dump_size(value: Any) -> int:
    text = str(value).strip().upper().removesuffix("B").removesuffix("I")
    digits = text.rstrip("KM ")
    unit = {"": 1, "K": 1 << 10, "M": 1 << 20}.get(text[len(digits) :].strip())
    if not (unit and digits.isdecimal() and 1 << 10 <= int(digits) * unit <= 64 << 20):
        raise ValueError("expected a size from 1K to 64M, such as 32768 or 32K")
    return -(-int(digits) * unit // 8) * 8


def _banner(value: Any) -> tuple[str, int]:
    version, _, stamp = (",".join(map(str, value)) if isinstance(value, tuple) else str(value)).partition(",")
    if not (0 < len(version.encode()) <= 64 and stamp.strip().isdecimal() and 0 < int(stamp) < 1 << 64):
        raise ValueError("expected a CANN version and its time stamp, such as 8.5.0.alpha001,20251106224806120")
    return version.strip(), int(stamp)


def _items(value: Any) -> list[str]:
    text = ",".join(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else str(value)
    return text.replace(",", " ").split()


def parse_cores(value: Any) -> frozenset[int | str]:
    """Cores from text such as `0,2-5,aic1,aiv`, or from numbers: indices, names like `AIC-1`, and whole kinds."""
    cores: set[int | str] = set()
    for item in _items(value) or [""]:
        kind = item[:3].upper() if item[:3].upper() in ("AIC", "AIV") else ""
        ends = (item[3:].removeprefix("-") if kind else item).split("-")
        if kind == item.upper() != "":
            cores.add(kind)
            continue
        if len(ends) > 2 or not all(map(str.isdecimal, ends)) or not int(ends[0]) <= int(ends[-1]) <= 2 * MAX_BLOCKS:
            raise ValueError("expected core numbers and rising ranges, such as 0,2-5 or aic0,aiv2-3")
        cores.update(f"{kind}-{index}" if kind else index for index in range(int(ends[0]), int(ends[-1]) + 1))
    return frozenset(cores)


def parse_line(text: str) -> tuple[str, int]:
    """`FILE:LINE`, where the file may be given by the end of its path."""
    file, _, line = text.strip().rpartition(":")
    if not (file and line.strip().isdecimal()):
        raise ValueError("expected a file and a line, such as add.asc:31")
    return os.path.normpath(file), int(line)


def _lines(value: Any) -> frozenset[tuple[str, int]]:
    items = value.split(",") if isinstance(value, str) else value
    return frozenset(parse_line(":".join(map(str, item)) if isinstance(item, tuple) else str(item)) for item in items)


def _ids(value: Any) -> frozenset[str]:
    ids = frozenset(_items(value))
    if unknown := sorted(ids - IDS):
        raise ValueError(no_such_id(unknown[0]))
    return ids


def _path(value: Any) -> Path:
    return Path(value).absolute()  # a program may change its directory


def _program(value: Any) -> Path:
    if not (found := shutil.which(value)):
        raise ValueError("there is no such program")
    return _path(found)


def _trace(value: Any) -> Path:
    path = _path(value)
    if path.suffix.lower() not in (".json", *PICTURES):
        raise ValueError("expected a name that ends in .json for Perfetto, or in .svg or .png for a picture")
    if path.suffix.lower() in PICTURES and not importlib.util.find_spec("matplotlib"):
        raise ValueError("a picture needs Matplotlib; pip install 'ascsim[plot]', or write a .json file")
    return path


def _option(default: Any, parse: Callable[[Any], Any], help: str, metavar: str = "") -> Any:
    return field(default=default, metadata={"parse": parse, "help": help, "metavar": metavar})


@dataclass(frozen=True)
class Settings:
    """The options in force. An option without a metavar is a flag."""

    soc: str = _option(DEFAULT, lambda name: find_chip(str(name)).name, f"The chip (default {DEFAULT}).", "NAME")
    threads: int | None = _option(None, _threads, "Host threads (default: one per usable CPU).", "N")
    timeout: float | None = _option(None, _seconds, "Fail a launch that runs for longer.", "SECONDS")
    interpret: bool = _option(False, _flag, "Run kernels as Python, so that breakpoint() and print() work.")
    check: bool = _option(False, _flag, "Look for races and uninitialised data, and make warnings errors.")
    portable: bool = _option(False, _flag, "Warn of what pyasc 1.1.1 would refuse.")
    pyasc: Path | None = _option(None, _program, "A Python that has the real pyasc, for --portable to ask.", "PYTHON")
    allow: frozenset[str] = _option(frozenset(), _ids, "Findings that are not to be reported.", "ID,...")
    profile: bool = _option(False, _flag, "Print the modelled device time of each launch.")
    timing_only: bool = _option(False, _flag, "Profile without moving or computing data, where a kernel allows it.")
    cold_l2: bool = _option(False, _flag, "Model each launch with an empty L2, not with what earlier ones left.")
    trace: Path | None = _option(None, _trace, "Write the modelled timeline: .json for Perfetto, .svg or .png.", "FILE")
    msprof: Path | None = _option(None, _path, "Write each launch's profile as msprof's CSV files.", "DIR")
    dump_format: str = _option("classic", _dump_format, "The form of debug output.", "|".join(DUMP_FORMATS))
    dump_size: int | None = _option(None, _dump_size, "Each core's debug buffer, such as 32K.", "BYTES")
    dump_banner: tuple[str, int] | None = _option(None, _banner, "Start with a card's CANN line.", "VERSION,STAMP")
    dump_dir: Path | None = _option(None, _path, "Save the debug buffers here.", "DIR")
    cores: frozenset[int | str] | None = _option(None, parse_cores, "Show debug output of these cores only.", "0,2-5")
    report: Path | None = _option(None, _path, "Write launches and findings as JSON.", "FILE")
    break_at: frozenset[tuple[str, int]] = _option(
        frozenset(), _lines, "Debug a C++ kernel from there.", "FILE:LINE,..."
    )
    dump: bool = field(default=True, metadata={"parse": _flag})
    """Whether debug calls are compiled in. Its variable is the device's own, `ASCENDC_DUMP`."""

    def __post_init__(self) -> None:
        if self.timing_only and self.check:
            raise UsageError("--timing-only cannot go with --check, which needs the data that it leaves out")
        if self.timing_only:
            object.__setattr__(self, "profile", True)

    @property
    def chip(self) -> Chip:
        return find_chip(self.soc)


OWN_THREAD = "ascsim-"
"""How the names start of ascsim's own threads, which run none of the user's code."""
OPTIONS = {option.name: option.metadata for option in fields(Settings)}
VARIABLES = {name: f"ASCSIM_{name.upper()}" for name in OPTIONS} | {"dump": "ASCENDC_DUMP"}
_ENCODED = tuple(map(os.fsencode, VARIABLES.values()))


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def parse(name: str, value: Any, spelling: str | None = None) -> Any:
    """Check one option's value. `spelling` is what the user called the option."""
    if name not in OPTIONS:
        raise UsageError(f"there is no option {name!r}; the options are {', '.join(OPTIONS)}")
    if value is None:
        return getattr(Settings, name)
    try:
        return OPTIONS[name]["parse"](value)
    except UsageError:
        raise
    except (ValueError, TypeError) as error:
        raise UsageError(f"{spelling or name} cannot be {value!r}: {error}") from None


_Chosen = tuple[tuple[str, Any], ...]
_preferred: dict[str, Any] = {}
_configured: dict[str, Any] = {}
_overridden: ContextVar[_Chosen] = ContextVar("ascsim.settings", default=())


def prefer(**options: Any) -> None:
    """Set a program's own defaults, which give way to every other way of setting an option."""
    _preferred.update({name: parse(name, value) for name, value in options.items()})


def configure(**options: Any) -> None:
    """Set options for the whole process, over the environment's. None gives an option its default."""
    _configured.update({name: parse(name, value) for name, value in options.items()})


@contextmanager
def override(**options: Any) -> Iterator[None]:
    """Set options for this thread, for the length of a `with` block."""
    token = _overridden.set((*_overridden.get(), *((name, parse(name, value)) for name, value in options.items())))
    try:
        yield
    finally:
        _overridden.reset(token)


def current() -> Settings:
    # Each launch asks, and `os.environ.get` would be a third of a short one.
    environment = tuple(map(os.environ._data.get, _ENCODED))  # type: ignore[attr-defined]
    return _resolve(tuple(_preferred.items()), environment, (*_configured.items(), *_overridden.get()))


@lru_cache(maxsize=64)
def _resolve(preferred: _Chosen, environment: tuple[bytes | None, ...], chosen: _Chosen) -> Settings:
    given = zip(VARIABLES.items(), environment, strict=True)
    inherited = {name: parse(name, os.fsdecode(text), variable) for (name, variable), text in given if text}
    return Settings(**dict(preferred) | inherited | dict(chosen))
