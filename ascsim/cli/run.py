"""`ascsim run`: a sample, or a program with `import asc` emulated."""

import contextlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ascsim import settings
from ascsim.cli.cpp import CPP_SUFFIXES, cpp_options, run_cpp, take_cpp_options
from ascsim.cli.options import run_options, take_run_options
from ascsim.cli.program import run_program
from ascsim.cli.sample import run_sample, sample_options
from ascsim.device.gathering import reporting
from ascsim.errors import UsageError
from ascsim.native.notices import say_once
from ascsim.settings import flag_of


class _Run(click.Command):
    """What follows a program or a module is its own. What follows a sample is ours."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        valued = {flag for p in self.params if isinstance(p, click.Option) and not p.is_flag for flag in p.opts}
        at = 0
        while at < len(args) and args[at].startswith("-") and not args[at].startswith("-m"):
            at += 2 if args[at] in valued else 1
        if at < len(args) and _is_program(args[at]):
            args = [*(word for word in args[:at] if word != "--"), "--", *args[at:]]
        return super().parse_args(ctx, args)


def _is_program(word: str) -> bool:
    return word.startswith("-m") or word.endswith((".py", *CPP_SUFFIXES)) or os.sep in word


def _point_out_misplaced_options(program: Path, arguments: Sequence[str]) -> None:
    """`ascsim run kernel.py --check` would otherwise pass with nothing checked. A sample's `main` does take them."""
    given = {word.partition("=")[0] for word in arguments}
    if (ours := [flag for flag in map(flag_of, settings.OPTIONS) if flag in given]) and os.path.isfile(program):
        with contextlib.suppress(PermissionError):
            text = program.read_bytes()
            for flag in ours:
                if flag.encode() not in text and b".main()" not in text:
                    say_once(f"{flag} goes to {program.name}; if it is meant for ascsim, put it before the file's name")


@click.command(
    "run",
    cls=_Run,
    short_help="Run a sample, an Ascend C program or a Python one.",
    context_settings={"ignore_unknown_options": True},
)
@click.argument("words", nargs=-1, metavar="SAMPLE [M N K [DEVICE_ID]] | PROGRAM [ARGS...] | -m MODULE [ARGS...]")
@cpp_options
@run_options()
@sample_options
def run_command(words: Sequence[str], **given: Any) -> None:
    """Run a sample, an Ascend C program (.asc, .cpp, .cc), or a Python one with `import asc` emulated.

    Options for a program come before it. Each but the samples' also has a variable: ASCSIM_SOC, ASCSIM_CHECK and so on.
    ASCENDC_DUMP=0 compiles printf and dump_tensor out.
    """
    if words and _is_program(words[0]):
        _point_out_misplaced_options(Path(words[0]), words[1:])
    elif words and not words[0].startswith("-"):
        from ascsim.samples import library

        if (file := library.file_of(words[0])).suffix in CPP_SUFFIXES:
            words = [str(file), *words[1:]]
    options, building = take_run_options(given), take_cpp_options(given, words)
    settings.configure(**options)
    with reporting(settings.current().report):
        if not words or (words[0].startswith("-") and not _is_program(words[0])):
            what = f"there is no option {words[0]}" if words else "nothing to run"
            raise UsageError(f"{what}; try `ascsim run 00_basic_matmul 256 512 1024`, or see `ascsim run --help`")
        if not _is_program(words[0]):
            run_sample(library.load(words[0]), words[1:], given)
        elif unused := [name for name, text in given.items() if text is not None]:
            raise UsageError(f"{flag_of(unused[0])} is an option of the Python samples; a program's own go after it")
        elif words[0].endswith(CPP_SUFFIXES):
            run_cpp(words, **building)
        else:
            # The program's own child processes get the options too, and add to the report by its journal.
            os.environ.update(
                {settings.VARIABLES[name]: str(text) for name, text in options.items() if name != "report"}
            )
            run_program(list(words))
        sys.stdout.flush()
