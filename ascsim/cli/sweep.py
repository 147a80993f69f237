"""`ascsim sweep`: run a sample or a kernel file over many cases."""

import itertools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ascsim import settings
from ascsim.cli.exits import FAILED
from ascsim.cli.options import run_options, take_run_options
from ascsim.errors import UsageError
from ascsim.samples.case import MAX_EDGE, PARAMETERS
from ascsim.settings import flag_of

_LAUNCH_TIMEOUT = 600.0
_FOREVER = 1e8


def _grid_options(command: Callable[..., Any]) -> Any:
    axes = {name: (p["metavar"], p["help"]) for name, p in PARAMETERS.items()} | {"soc": ("NAME", "The chip.")}
    for name, (metavar, help) in reversed(axes.items()):
        command = click.option(flag_of(name), multiple=True, metavar=metavar, help=f"{help} Repeat it for a grid.")(
            command
        )
    return command


def _rows(sample: Any, axes: dict[str, Any], given: dict[str, Any]) -> list[dict[str, Any]]:
    from ascsim.sweep import cases, shapes_file

    layouts = {name: ["row"] for name in sample.parameters if name.startswith("layout")}
    grid = {"soc": [settings.current().soc], "dtype": [str(sample.dtypes[0])], **layouts}
    grid |= {name: cases.choices(sample, name, texts) for name, texts in axes.items() if texts}
    grid |= cases.own_choices(sample, given["param"])
    listed = [({"shape": shape} for shape in cases.shape_grid(sample, text)) for text in given["shape"]]
    listed += [shapes_file.read_shapes(path, list(sample.shape), sample.own) for path in given["shapes"]]  # type: ignore[misc]
    if not given["random"] and (given["max_dim"] or given["seed"] is not None):
        raise UsageError("--max-dim and --seed go with --random N")
    fixed = itertools.chain(*listed) if listed or given["random"] else iter([{"shape": list(sample.shape.values())}])
    drawn = cases.random_rows(sample, given["random"] or 0, given["max_dim"], given["seed"] or 0, grid)
    rows = cases.bounded(itertools.chain(cases.crossed(fixed, grid), drawn))
    for row in rows if given["shapes"] else ():
        cases.case_of(sample, row)  # a file's columns may ask for what the sample does not take
    return rows


@click.command("sweep", short_help="Run a sample, or a kernel of your own, over many cases.")
@click.argument("target")
@click.option("--random", type=click.IntRange(1, 10**6), metavar="N", help="So many random shapes, biased to edges.")
@click.option("--max-dim", type=click.IntRange(1, MAX_EDGE), metavar="D", help="Their longest edge (default 1024).")
@click.option("--seed", type=int, metavar="S", help="Their seed (default 0).")
@click.option("--shape", multiple=True, metavar="MxNxK", help="A shape; an edge may be a list, as in 1,17x256x64.")
@click.option("--shapes", "--csv", multiple=True, type=Path, metavar="FILE", help="A CSV file of shapes.")
@_grid_options
@click.option("--param", multiple=True, metavar="NAME=1,2,4", help="Values of one of the sample's own parameters.")
@run_options("check", "allow", "portable", "profile", "timing_only", "interpret", "timeout", "threads")
@click.option("--case-timeout", type=click.FloatRange(0, _FOREVER, min_open=True), metavar="SECONDS",
              help="Kill a case that takes longer in all (default: three times --timeout, plus 60).")  # fmt: skip
@click.option("--out", type=Path, metavar="FILE.jsonl", help="Add a line for each case; run again to resume.")
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", help="Processes (default: one per CPU).")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--baseline", type=Path, metavar="OLD.jsonl", help="Fail if the modelled time has grown since then.")
@click.option(
    "--threshold", type=click.FloatRange(0, _FOREVER), default=5, metavar="PERCENT", help="By so much (default 5)."
)
def sweep_command(target: str, out: Path | None, baseline: Path | None, **given: Any) -> None:
    """Run TARGET, a sample or a .py file with an @ascsim.samples.sample, over many cases."""
    from ascsim.samples import library
    from ascsim.sweep import runner, summary
    from ascsim.sweep.plan import Plan

    axes = {name: given.pop(name) for name in (*PARAMETERS, "soc")}
    settings.configure(**take_run_options(given))
    chosen, sample = settings.current(), library.load(target)
    timeout = chosen.timeout or _LAUNCH_TIMEOUT
    options = {"check": chosen.check, "allow": sorted(chosen.allow), "interpret": chosen.interpret, "timeout": timeout}
    options["profile"] = chosen.profile or chosen.timing_only or baseline is not None
    options |= {name: True for name in ("portable", "timing_only") if getattr(chosen, name)}
    case_timeout = given["case_timeout"] or min(3 * timeout + 60, _FOREVER)
    plan = Plan(target, sample, _rows(sample, axes, given), options, chosen.threads, case_timeout)
    if out and baseline and out.resolve() == baseline.resolve():
        raise UsageError("--out and --baseline must be different files")
    old = summary.Baseline(baseline, plan) if baseline else None

    done = runner.run(plan, out, given["workers"], given["scheduler"])
    slower, verdict = old.compare(done, given["threshold"]) if old else (False, [])
    for line in (*summary.rankings(plan, done), *summary.remarks(done), *verdict, summary.counts(done)):
        print(line)
    if slower or any(map(summary.is_failure, done)):
        sys.exit(FAILED)
