"""Build the shared library that stands in for ACL."""

from functools import cache
from pathlib import Path

from ascsim.cpp import store, toolchain
from ascsim.cpp.host import protocol

NAME = "libascsim_runtime.so"
SERVER = "libexec/serve"
"""What the library starts, in the toolkit that holds it, for a program that runs on its own."""
_PACKAGE = Path(__file__).parent.parent
INCLUDE = _PACKAGE / "include"
SOURCES = _PACKAGE / "runtime"
CONVERSIONS = SOURCES / "conversions.cpp"
"""The one source that is worth optimising. The others only pass messages to Python."""
_HEADERS: tuple[str, ...] = ("acl/*.h", "platform/*.h", "tiling/platform/*.h", "ascsim/launch.h", "ascsim/floats.h")
_HEADERS += ("ascsim/matmul/tiler_requests.h", "ascsim/host_calls.h", "ascsim/cpu_debug.h", "register/*.h", "securec.h")
_HEADERS += ("ascsim/operators/*.h", "aclnn/*.h", "graph/types.h", "opdev/op_errno.h", "tiling/context/*.h")
_HEADERS += ("ascendc/**/*.h", "utils/log/*.h", "../interface/graph.py", "../../host/enums.py")
_FLAGS = (
    *("-std=c++17", "-fPIC", "-fvisibility=hidden", "-fvisibility-inlines-hidden"),
    f"-DASCSIM_PROTOCOL={protocol.VERSION}",
    f'-DASCSIM_FILES_VARIABLE="{protocol.FILES_VARIABLE}"',
    f'-DASCSIM_SERVER="{SERVER}"',
)


@cache
def identity() -> str:
    """Changes whenever the library's source does."""
    files = [*SOURCES.iterdir(), *(file for pattern in _HEADERS for file in INCLUDE.glob(pattern))]
    return store.digest(_FLAGS, *(file.read_bytes() for file in sorted(files)))


def compile_in(folder: Path, *more_flags: str) -> list[Path]:
    """Gives the object files. Most sources are one unit, since the standard headers take most of the time."""
    from ascsim.cpp.interface import graph

    (folder / "ascsim" / "generated").mkdir(parents=True)
    for name, lines in graph.headers().items():
        (folder / "ascsim" / "generated" / f"{name}.h").write_text("\n".join(("#pragma once", *lines)), "ascii")
    whole, parts = folder / "whole.cpp", sorted(set(SOURCES.glob("*.cpp")) - {CONVERSIONS})
    whole.write_text("".join(f'#include "{file.name}"\n' for file in parts), encoding="utf-8")
    start = *toolchain.clang(), *_FLAGS, f'-DASCSIM_LIBRARY="{identity()}"', *more_flags
    start += "-I", INCLUDE, "-I", SOURCES, "-I", folder, "-c"
    objects = [folder / "whole.o", folder / "conversions.o"]
    toolchain.run([*start, "-O0", whole, "-o", objects[0]], [*start, "-O2", CONVERSIONS, "-o", objects[1]])
    return objects


def _build(folder: Path) -> None:
    objects = compile_in(folder)
    options = "-shared", "-pthread", f"-Wl,-soname,{NAME},-z,defs,-z,nodelete"
    toolchain.run([*toolchain.linker(), *options, *objects, "-ldl", "-o", folder / NAME])
    for file in objects:
        file.unlink()


@cache
def path() -> Path:
    """Link with this file, and give its folder as an rpath. The folder's name changes whenever the library does."""
    return store.obtain(f"runtime-{store.digest(toolchain.identity(), identity())}", _build) / NAME
