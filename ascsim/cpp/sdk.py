"""Lay the hand-written and the generated headers out as one folder, and precompile them."""

import os
import platform
import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import ascsim
from ascsim.cpp import forwarding, store, toolchain
from ascsim.cpp.toolchain import Argument
from ascsim.soc.units import CoreKind

_PACKAGE = Path(ascsim.__file__).parent
_OWN = Path(__file__).parent

Pass = CoreKind | None
"""What a file is compiled for: a kind of core, or None for the host."""

KERNEL_HEADER = "kernel_operator.h"
_SAME_AS_KERNEL_HEADER = """
    kernel_operator_intf.h kernel_basic_intf.h kernel_vec_intf.h kernel_cube_intf.h kernel_tensor.h kernel_tpipe.h
    kernel_common.h kernel_type.h kernel_event.h kernel_macros.h kernel_log.h kernel_utils.h
    kernel_operator_list_tensor_intf.h kernel_operator_block_sync_intf.h kernel_operator_common_intf.h
    kernel_operator_data_copy_intf.h kernel_operator_dump_tensor_intf.h kernel_operator_sys_var_intf.h
    utils/debug/asc_assert.h utils/debug/asc_dump.h utils/debug/asc_printf.h utils/debug/asc_time.h
    utils/base/sys_macros.h utils/base/sys_constants.h utils/std/algorithm.h utils/std/cmath.h utils/std/tuple.h
    utils/std/type_traits.h utils/std/utility.h impl/dav_c220/kernel_operator_reg_others_impl.h
"""
"""The API is one header here. Those of these with no folder are also in `basic_api/`."""
_USUAL_LIBRARY = (
    "algorithm cmath cstdlib cstring fstream functional iomanip iostream memory numeric random string vector"
)

_CALLED = re.compile(rb"//[^\n]*|/\*.*?\*/|\"(?:\\.|[^\"\\\n])*\"|\b([a-z]\w+)\s*\(", re.DOTALL)
"""Gives the names before brackets, outside comments and strings."""

_EVERY_PASS = """
    -std=c++17 -xhip --cuda-host-only -nogpuinc -nogpulib -fno-hip-new-launch-api -Xclang --hipstdpar -fPIC
    -U__HIP__ -U__HIPCC__ -U__HIP_DEVICE_COMPILE__ -D__CCE__=1 -gline-tables-only -ffp-contract=off -fno-math-errno
    -fno-strict-aliasing -Xclang -ffloat16-excess-precision=none -w -Wno-c++11-narrowing
    -Wno-missing-template-arg-list-after-template-kw -Wno-invalid-constexpr
"""
_DEVICE_PASS = """
    -Xclang -fcuda-is-device -O1 -Xclang -disable-llvm-passes -D__ASCSIM_DEVICE__ -D__NPU_DEVICE__=1
    -fno-finite-loops -fwrapv -fwrapv-pointer -fno-delete-null-pointer-checks -fno-strict-return
    -fno-strict-float-cast-overflow -fno-builtin-printf -fno-threadsafe-statics -fno-stack-protector -U_FORTIFY_SOURCE
    -ftrivial-auto-var-init=pattern -fsanitize=array-bounds -fsanitize-trap=all
    -fno-sanitize-merge
"""
"""Little is left undefined, and what is left is checked, so that no kernel is miscompiled in silence."""
ARCHITECTURES = {2201: (220, "C220"), 3510: (310, "C310")}
"""The older number and name of each architecture that has C++."""


def flags(side: Pass, arch: int) -> list[Argument]:
    from ascsim.errors import UsageError

    if arch not in ARCHITECTURES:
        raise UsageError(
            f"ascsim runs C++ for {' and '.join(f'dav-{known}' for known in ARCHITECTURES)}, not dav-{arch}"
        )
    shared: list[Argument] = [*_EVERY_PASS.split(), f"-D__ASCSIM_ARCH__={arch}", "-isystem", headers()]
    if side is None:
        return [*shared, "-O2", "-D__NPU_HOST__=1", *processor_flags()]
    number, name = ARCHITECTURES[arch]
    unit = "CUBE" if side is CoreKind.AIC else "VEC"
    macros = f"__NPU_ARCH__={arch} __CCE_AICORE__={number} __DAV_{name}__ __DAV_{unit}__ __DAV_{name}_{unit}__"
    return [*shared, *_DEVICE_PASS.split(), *(f"-D{macro}" for macro in macros.split())]


@cache
def processor_flags() -> list[str]:
    """Host code converts many halves, to work out what a kernel should give."""
    with suppress(OSError), open("/proc/cpuinfo", "rb") as described:  # LLVM knows too, but is slow to load
        return ["-mf16c"] * (platform.machine() == "x86_64" and b" f16c" in described.read(8192))
    return []


def _files(folder: Path) -> Iterable[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        yield from (os.path.join(parent, name) for name in sorted(names))


@cache
def fingerprint() -> str:
    """Changes with any file of ascsim's."""
    return store.digest([(file, (found := os.stat(file)).st_size, found.st_mtime_ns) for file in _files(_PACKAGE)])


def _lay_out(folder: Path) -> None:
    from ascsim.cpp.interface.headers import generate

    shutil.copytree(_OWN / "include", folder / "include", copy_function=shutil.copyfile)
    names = _SAME_AS_KERNEL_HEADER.split()
    aliases = dict.fromkeys(
        [*names, *(f"basic_api/{name}" for name in names if "/" not in name)], f"#include <{KERNEL_HEADER}>\n"
    )
    aliases |= {path: f"#include <{target}>\n" for path, target in forwarding.paths()}
    for name, text in (aliases | generate()[0]).items():
        (folder / "include" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "include" / name).write_text(text, encoding="utf-8")
    contents = [(os.path.relpath(file, folder), Path(file).read_bytes()) for file in _files(folder / "include")]
    (folder / "digest").write_text(store.digest(contents), encoding="ascii")


@cache
def headers() -> Path:
    """Its name depends only on what the headers say, so what was built from them outlasts other changes to ascsim."""
    fresh = store.obtain(store.digest("headers", fingerprint()), _lay_out)

    def copy(folder: Path) -> None:
        shutil.copytree(fresh / "include", folder / "include")

    return store.obtain("sdk-" + (fresh / "digest").read_text(encoding="ascii"), copy) / "include"


def interface() -> str:
    """Changes when compiled kernels would speak to ascsim differently."""
    return store.digest(headers().parent.name, _EVERY_PASS, _DEVICE_PASS)


def builtins_for(texts: Iterable[bytes]) -> list[Argument]:
    """The flags that declare the copying and computing builtins, if some files may call one."""
    declared = re.findall(rb"ASCSIM_INLINE \S+ (\w+)\(", (headers() / "ascsim/generated/builtins.h").read_bytes())
    called = {name for text in texts for name in _CALLED.findall(text)}
    return [] if called.isdisjoint(declared) else ["-include", headers() / "ascsim/builtins.h"]


def hidden_folders() -> tuple[str, ...]:
    """The starts of the paths whose lines are not the user's."""
    return str(store.root() / "sdk-"), "/usr/include/", "/usr/lib/", str(toolchain.resources())


def preamble(side: Pass, arch: int, with_library: bool, more: Sequence[str] = ()) -> list[Argument]:
    """The flags that start a file with the API, precompiled, and perhaps with the usual part of the C++ library.

    `more` has the flags that change what those headers say.
    """
    own = [*flags(side, arch), *more]

    def build(folder: Path) -> list[Path]:
        names = [*(_USUAL_LIBRARY.split() if with_library else ()), "ascsim/api.h"]
        (folder / "start.h").write_text("".join(f"#include <{name}>\n" for name in names), encoding="ascii")
        emit = "-Xclang -emit-pch -fpch-instantiate-templates -Xclang -fno-pch-timestamp -S"
        toolchain.run(
            [
                *toolchain.clang(),
                *own,
                *emit.split(),
                *toolchain.listing(folder / "read.d"),
                folder / "start.h",
                "-o",
                folder / "start.pch",
            ]
        )
        return toolchain.files_listed(folder / "read.d")

    folder = store.obtain(store.digest("preamble", toolchain.identity(), own, with_library), build)
    return ["-Xclang", "-include-pch", "-Xclang", folder / "start.pch", "-Xclang", "-fno-validate-pch"]


@cache
def arithmetic_library() -> Path:
    """What a kernel's machine code calls where the host has no instruction."""
    from ascsim.cpp.host.library import CONVERSIONS

    def build(folder: Path) -> None:
        toolchain.run(
            [*toolchain.clang(), "-O2", "-fPIC", "-I", headers(), "-c", CONVERSIONS, "-o", folder / "conversions.o"]
        )
        libraries = "-Wl,--no-as-needed", "-lgcc_s", "-lm"
        toolchain.run(
            [*toolchain.linker(), "-shared", folder / "conversions.o", *libraries, "-o", folder / "arithmetic.so"]
        )

    return (
        store.obtain(store.digest("arithmetic", toolchain.identity(), headers(), CONVERSIONS.read_bytes()), build)
        / "arithmetic.so"
    )
