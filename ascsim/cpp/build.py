"""Compile a file once for the host and once for each kind of core, and link programs."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ascsim import inputs
from ascsim.cpp import diagnostics, dialect, sdk, store, toolchain
from ascsim.cpp.image import FORMAT, Image
from ascsim.cpp.toolchain import Argument, ToolFailure
from ascsim.errors import CompileError, UsageError
from ascsim.native.notices import progress
from ascsim.soc import threads
from ascsim.soc.units import CoreKind

IMAGE, OBJECT = "image", "whole.o"
_QUIET = "-fno-caret-diagnostics -ferror-limit=5 -ftemplate-backtrace-limit=0 -fno-elide-type"
_HOST_ONLY = "-xc++ -std=c++17 -O2 -fPIC -gline-tables-only -ffp-contract=off -w"
_HEAVY = {b"iostream", b"fstream", b"sstream", b"random", b"algorithm", b"vector", b"string", b"tikicpulib.h"}
"""A file with one of these is a host program, and gains from having the C++ library precompiled."""
_READ_BY_LIBRARY = re.compile(r"-D_(GLIBCXX|FILE_OFFSET|\w*_SOURCE)")
_AFTER_PREAMBLE = ("-D", "-U", "-I", "-i", "--include=", "-g", "-O")
"""Any other flag gets precompiled headers of its own."""
_SHARED_CODE = "ascsim_device_code"
"""The section in which the linker gathers the images that may use each other's functions."""


@dataclass(frozen=True)
class Options:
    arch: int
    include: tuple[Path, ...] = ()
    define: tuple[str, ...] = ()
    """Each is `NAME` or `NAME=VALUE`."""
    flags: tuple[str, ...] = ()
    """Others of clang's, each as one word."""
    auto_sync: bool = True
    describes: bool = False
    """Whether the debug information has types and variables, beside lines."""
    host_flags: tuple[str, ...] = ()
    device_flags: tuple[str, ...] = ()
    soc: str = ""
    """The chip on which the program runs, unless the run names another."""
    shares_code: bool = False
    """Whether kernels may call the device functions of the program's other files that have this option."""
    simt: bool = False
    """Whether threads run the whole of each kernel. A file's text may show that too."""

    @property
    def on_cpu(self) -> bool:
        return any(macro.partition("=")[0] == "ASCENDC_CPU_DEBUG" for macro in self.define)

    def flags_of(self, side: sdk.Pass) -> tuple[str, ...]:
        return self.host_flags if side is None else self.device_flags

    def preamble_flags(self, side: sdk.Pass) -> list[str]:
        given = *(f"-D{macro}" for macro in self.define), *self.flags, *self.flags_of(side)
        return [flag for flag in given if _READ_BY_LIBRARY.match(flag) or not flag.startswith(_AFTER_PREAMBLE)]

    @property
    def arguments(self) -> list[Argument]:
        folders = (f"-I{folder.absolute()}" for folder in self.include)
        return [
            *folders,
            *(f"-D{macro}" for macro in self.define),
            *self.flags,
            *["-g", "-fstandalone-debug"] * self.describes,
            *_QUIET.split(),
        ]


@contextmanager
def _worded() -> Iterator[None]:
    try:
        yield
    except ToolFailure as failure:
        raise CompileError(diagnostics.findings_in(str(failure), sdk.hidden_folders())) from None


def _passes(source: Path, sources: dialect.Sources, options: Options, folder: Path, sides: Sequence[sdk.Pass]) -> None:
    builtins = sdk.builtins_for(sources.texts.values())
    if options.on_cpu and source.suffix != ".asc" and sources.tests_types:
        builtins.append("-DASCSIM_TYPES_AS_MACROS")  # not for every file, since they hide the host's `ge::DT_FLOAT`
    if sources.has_threads and options.arch == threads.ARCH:
        builtins += ["-include", sdk.headers() / "ascsim" / ("simt/kernels.h" if sources.is_simt else "simt.h")]

    def command(side: sdk.Pass, preamble: list[Argument], overlay: list[str]) -> list[Argument]:
        name = "host" if side is None else side.name
        output = ["-o", folder / "host.o"] if side is None else ["-emit-llvm", "-o", folder / f"{name}.bc"]
        own = [
            *sdk.flags(side, options.arch),
            *preamble,
            *builtins,
            *options.arguments,
            *options.flags_of(side),
            *overlay,
        ]
        return [*toolchain.clang(), *own, *toolchain.listing(folder / f"{name}.d"), "-c", source, *output]  # type: ignore[list-item]

    def run(preambles: list[list[Argument]]) -> None:
        overlay = sources.overlay(folder)
        try:
            toolchain.run(*(command(side, preamble, overlay) for side, preamble in zip(sides, preambles, strict=True)))
        except ToolFailure as failure:
            if None not in sides or not all(
                (folder / f"{kind.name}.bc").exists() for kind in sides if kind is not None
            ):
                raise
            try:  # the vendor's host pass does not look inside device functions, which may need the device's macros
                toolchain.run(command(None, preambles[-1], sources.overlay(folder, with_device_bodies=False)))
            except ToolFailure:
                raise failure from None

    plain: list[Argument] = ["-include", sdk.headers() / "ascsim" / "api.h"]
    with_library = not _HEAVY.isdisjoint(sources.others)
    with ThreadPoolExecutor() as pool:
        preambles = list(
            pool.map(lambda side: sdk.preamble(side, options.arch, with_library, options.preamble_flags(side)), sides)
        )
    try:
        run(preambles)
    except ToolFailure as failure:
        if sources.keeping_one_twin(str(failure), True) != sources:
            for on_device in (True, False):
                if own := [side for side in sides if (side is not None) == on_device]:
                    _passes(source, sources.keeping_one_twin(str(failure), on_device), options, folder, own)
        elif with_library and re.search("redefinition|ambiguous|conflict", str(failure)):
            run([plain] * len(sides))  # a name may clash with a header that it did not ask for
        else:
            raise


def _image_names(folder: Path) -> list[str]:
    """The host's object registers its kernels, if it has any, under a symbol that the image must define."""
    names = re.findall(rb"\0(__hip_fatbin(?:_[0-9a-f]+)?)\0", (folder / "host.o").read_bytes())
    return sorted(set(map(bytes.decode, names)))


def _embed(folder: Path, image: Image, shares_code: bool) -> None:
    """`runtime/launches.cpp` reads what the labels lead to: the image, or a record that points to it."""
    labels = "".join(f".globl {name}\n.hidden {name}\n{name}:\n" for name in _image_names(folder))
    text = f'.section .rodata\n.balign 8\n{labels}.incbin "{IMAGE}"\n'
    if shares_code:
        ends = f"__start_{_SHARED_CODE}, __stop_{_SHARED_CODE}"
        text = f'.section {_SHARED_CODE},"a"\n1: .incbin "{IMAGE}"\n.hidden {ends}\n'
        text += f'.section .data.rel.ro,"aw"\n.balign 8\n{labels}.quad 0, 1b, {ends}\n'
        text += "".join(f".globl {name}\n" for name in image.needs())  # so that a static library gives its member
    (folder / "image.s").write_text(f'.section .note.GNU-stack,"",%progbits\n{text}', encoding="utf-8")
    joined = "-r", "-nostdlib", "-Xassembler", f"-I{folder}", folder / "host.o", folder / "image.s"
    toolchain.run([*toolchain.linker(), *joined, "-o", folder / OBJECT])
    (folder / "host.o").unlink()


def _compile_ascend_c(source: Path, sources: dialect.Sources, options: Options, folder: Path, with_host: bool) -> None:
    sides: list[sdk.Pass] = [*CoreKind, *[None] * with_host]
    if with_host and not (sources.shows_a_kernel or options.shares_code):
        _passes(source, sources, options, folder, [sides.pop()])
        if not _image_names(folder):
            (folder / "host.o").rename(folder / OBJECT)
            return
    _passes(source, sources, options, folder, sides)
    code = {kind: (folder / f"{kind.name}.bc").read_bytes() for kind in CoreKind}
    image = Image(options.arch, options.auto_sync, code, options.soc, options.on_cpu)
    (folder / IMAGE).write_bytes(image.to_bytes())
    if with_host:
        _embed(folder, image, options.shares_code)


def files_read(source: Path, options: Options, folder: Path) -> list[Path]:
    """What went into a folder from `compile_file`."""
    sources = dialect.read(Path(os.path.abspath(source)), [one.absolute() for one in options.include])
    return [*sources.texts, *store.files_behind(folder)]


def compile_file(source: Path, options: Options, with_host: bool = True, as_ascend_c: bool = False) -> Path:
    """A folder with the file's `OBJECT`, and its `IMAGE` if it has device code.

    Unless `as_ascend_c` says so, the file's name and text show whether it is Ascend C.
    """
    source = Path(os.path.abspath(source))
    folders = [folder.absolute() for folder in options.include]
    sources = dialect.read(source, folders)
    if options.simt and options.arch != threads.ARCH:
        raise UsageError(f"SIMT is for Ascend 950, which is dav-{threads.ARCH}, and not for dav-{options.arch}")
    sources.is_simt = options.simt or (options.arch == threads.ARCH and sources.shows_simt)
    as_ascend_c = as_ascend_c or source.suffix == ".asc" or sources.is_ascend_c or not with_host

    def build(folder: Path) -> list[Path]:
        if as_ascend_c:
            _compile_ascend_c(source, sources, options, folder, with_host)
        else:
            own = [*_HOST_ONLY.split(), *sdk.processor_flags(), "-isystem", sdk.headers(), *options.arguments]
            own += [*options.host_flags, *toolchain.listing(folder / "host.d")]
            toolchain.run([*toolchain.clang(), *own, "-c", source, "-o", folder / OBJECT])
        read = {file for listing in folder.glob("*.d") for file in toolchain.files_listed(listing)}
        for file in (*folder.glob("*.bc"), *folder.glob("*.d")):
            file.unlink()
        unchanged = dialect.read(source, folders).texts == sources.texts
        return [file for file in read if not (unchanged and file in sources.texts)]

    texts = (part for file, text in sources.texts.items() for part in (file, text))
    key = store.digest(
        "object",
        toolchain.identity(),
        sdk.flags(None, options.arch),
        sdk.flags(CoreKind.AIV, options.arch),
        options.arguments,
        options,
        with_host,
        as_ascend_c,
        FORMAT,
        *texts,
    )
    with _worded():
        folder = store.obtain(key, build)
    inputs.declare_read([*sources.texts, *store.files_behind(folder)])
    return folder


def program(sources: Sequence[Path], options: Options) -> Path:
    """The executable of some files."""
    from ascsim.cpp.host import library

    options = replace(options, shares_code=options.shares_code or len(sources) > 1)
    with progress(f"building {sources[0].name}"), ThreadPoolExecutor() as pool:
        sdk.headers()
        runtime = pool.submit(library.path)
        objects = [compile_file(source, options) / OBJECT for source in sources]

    def link(folder: Path) -> list[Path]:
        found = "-Xlinker", "-rpath", "-Xlinker", runtime.result().parent
        toolchain.run(
            [
                *toolchain.linker(),
                *objects,
                runtime.result(),
                *found,
                "-pthread",
                "-ldl",
                "-o",
                folder / sources[0].stem,
            ]
        )
        return [*objects, runtime.result()]

    with _worded():
        return store.obtain(store.digest("program", objects, runtime.result()), link) / sources[0].stem
