"""A sample's command line: `[SHAPE... [DEVICE_ID]] [OPTIONS]`."""

import importlib.util
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ascsim import settings
from ascsim.cli.exits import FAILED
from ascsim.cli.options import run_options, take_run_options
from ascsim.device.gathering import reporting
from ascsim.errors import UsageError
from ascsim.findings import render
from ascsim.samples.case import PARAMETERS, parse_parameter, split_own, whole_number
from ascsim.settings import flag_of

if TYPE_CHECKING:
    from ascsim.samples.sample import Sample


def sample_options(command: Callable[..., Any]) -> Any:
    command = click.option("--repeat", metavar="N", help="Samples: launch so many times.")(command)
    command = click.option("--draw", metavar="FILE", help="Samples: draw the wrong elements, as .png or .svg.")(command)
    command = click.option(
        "--param", metavar="NAME=VALUE", multiple=True, callback=lambda *given: given[2] or None,
        help="Samples: one of its own parameters.",
    )(command)  # fmt: skip
    for name, parameter in reversed(PARAMETERS.items()):
        command = click.option(flag_of(name), metavar=parameter["metavar"], help=f"Samples: {parameter['help']}")(
            command
        )
    return command


def _picture(name: str | None) -> Path | None:
    if name is not None and not name.lower().endswith(settings.PICTURES):
        raise UsageError(f"--draw takes a name that ends in {' or '.join(settings.PICTURES)}, not {name!r}")
    if name is not None and not importlib.util.find_spec("matplotlib"):
        raise UsageError("--draw needs Matplotlib; pip install 'ascsim[plot]'")
    return None if name is None else Path(name).absolute()


def run_sample(sample: "Sample", words: Sequence[str], given: dict[str, Any]) -> None:
    """`given` has the text of the sample's options."""
    edges = [name.upper() for name in sample.shape]
    for word in words:
        if word.startswith("-") and not word[1:2].isdecimal():
            raise UsageError(f"there is no option {word}; see `ascsim run --help`")
    if words and len(joined := words[0].split("x")) == len(edges):  # as sweeps and the docs write a shape
        words = [*joined, *words[1:]]
    for count in {"batch", "groups"} & set(sample.parameters):
        if len(words) == len(edges) + 2 and given[count] is None:  # as CATLASS's own program takes them
            given[count], *words = words
    if len(words) not in (0, len(edges), len(edges) + 1):
        raise UsageError(f"this sample takes {' '.join(edges)} [DEVICE_ID], or nothing for its default shape")
    shape = [whole_number(word, edge) for word, edge in zip(words, edges, strict=False)]
    for device in words[len(edges) :]:  # there is one device, whatever it is called
        whole_number(device, "DEVICE_ID", least=0)
    repeat = whole_number("1" if (text := given.pop("repeat")) is None else text, "--repeat")
    own, picture = dict(map(split_own, given.pop("param") or ())), _picture(given.pop("draw"))
    fields = {name: parse_parameter(name, text) for name, text in given.items() if text is not None}
    if wrong := sample.run(sample.case(shape, parameters=own, **fields), repeat, picture):
        print(f"Compare failed. {wrong.message}.", flush=True)
        print(render(wrong), file=sys.stderr)
        sys.exit(FAILED)
    print("Timed only, so not compared." if settings.current().timing_only else "Compare success.")


def command_of(sample: "Sample") -> click.Command:
    @click.command(help=sample.summary, context_settings={"ignore_unknown_options": True})
    @click.argument("words", nargs=-1, metavar=f"[{' '.join(sample.shape).upper()} [DEVICE_ID]]")
    @run_options()
    @sample_options
    def command(words: Sequence[str], **given: Any) -> None:
        options = take_run_options(given)
        settings.configure(**options)
        with reporting(settings.parse("report", options.get("report"))):
            run_sample(sample, words, given)

    return command
