"""The `ascsim` command. Each subcommand has a module, which imports what it needs only when it runs."""

import gc
import importlib
import shlex
import sys
from typing import Any

import click

import ascsim
from ascsim.cli.cpp import CPP_SUFFIXES
from ascsim.cli.exits import run_command
from ascsim.errors import UsageError

_COMMANDS = {
    "run": "run",
    "exec": "toolkit",
    "toolkit": "toolkit",
    "list": "samples",
    "new": "samples",
    "info": "info",
    "dump": "dump",
    "sweep": "sweep",
    "compare": "compare",
    "cache": "cache",
}
"""Each command's module, which defines it as `<name>_command` or `<name>`."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name.endswith((".py", *CPP_SUFFIXES)):
            raise UsageError(f"to run a program, write `ascsim run {shlex.quote(cmd_name)}`")
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(f"{__name__}.{_COMMANDS[cmd_name]}")
        return getattr(module, f"{cmd_name}_command", None) or getattr(module, cmd_name)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(ascsim.__version__, prog_name="ascsim")
def _ascsim() -> None:
    """Run Ascend AI Core kernels on this machine. Try: ascsim run 00_basic_matmul 256 512 1024"""


def main(sample: Any = None) -> None:
    """The `ascsim` command; or, for a `Sample` whose file is run as a script, that sample's own."""
    gc.set_threshold(50_000)  # imports and tracing make many objects that live on, and little garbage
    if sample is None:
        run_command(_ascsim, "ascsim", sys.argv[1:])
    else:
        from ascsim.cli.sample import command_of

        run_command(command_of(sample), sys.argv[0], sys.argv[1:])
