"""`ascsim toolkit` and `ascsim exec`: build and run projects that were written for CANN."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ascsim import settings
from ascsim.cli.exits import FAILED
from ascsim.cli.options import run_options, take_run_options
from ascsim.device.gathering import gathering
from ascsim.errors import UsageError


@click.command("toolkit")
@click.argument("where", metavar="[FOLDER]", required=False, type=click.Path(path_type=Path))
def toolkit_command(where: Path | None) -> None:
    """Lay out a stand-in for the CANN toolkit, and print its folder.

    After `source "$(ascsim toolkit)/set_env.sh"`, projects build and run with their own commands.
    """
    from ascsim.cpp.toolkit import folder

    sys.stdout.buffer.write(os.fsencode(folder.ensure(where)) + b"\n")


def _status_of(words: Sequence[str], environment: dict[str, str]) -> int:
    """As a shell would give it. The terminal sends Ctrl-C to the command itself; other signals are passed on."""
    try:
        command = subprocess.Popen(words, env=environment, close_fds=False)
    except OSError as error:
        raise UsageError(f"cannot start {words[0]}: {error.strerror}") from None
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: command.send_signal(number))
    status = command.wait()
    return status if status >= 0 else 128 - status


@click.command(
    "exec",
    short_help="Run a command with the stand-in for CANN in its environment.",
    context_settings={"allow_interspersed_args": False},
)
@click.argument("words", nargs=-1, required=True, metavar="COMMAND [ARGS...]")
@run_options()
def exec_command(words: Sequence[str], **given: Any) -> None:
    """Run a command with the toolkit in its environment, under the run options.

    The report covers all of its processes. An error finding in any of them gives the status 1.
    """
    from ascsim.cpp.toolkit import folder, layout

    options = take_run_options(given)
    settings.configure(**options)
    chosen, home = settings.current(), folder.ensure()
    for name in options.keys() - {"report"} | {
        name for name in ("trace", "msprof", "dump_dir") if getattr(chosen, name)
    }:
        value = getattr(chosen, name)  # a path is absolute there, for a command that changes its folder
        os.environ[settings.VARIABLES[name]] = str(value if isinstance(value, Path) else options[name])
    with gathering(chosen.report) as report:
        status = _status_of(words, os.environ | layout.environment(home, os.environ))
        report.failed = bool(status)
    if any(finding.severity == "error" for finding in report.findings) and status < 128:
        status = FAILED
    sys.exit(status)
