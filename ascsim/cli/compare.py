"""`ascsim compare`: two profiled reports side by side."""

from pathlib import Path

import click


@click.command(short_help="Set two profiles side by side.")
@click.argument("old", metavar="OLD.json", type=click.Path(path_type=Path))
@click.argument("new", metavar="NEW.json", type=click.Path(path_type=Path))
@click.option(
    "--lines", default=8, metavar="N", type=click.IntRange(1), help="Lines to show of each kernel (default 8)."
)
def compare(old: Path, new: Path, lines: int) -> None:
    """Set two profiles side by side: total, pipes, and the lines that changed most.

    Make each file with `ascsim run --profile --report FILE`.
    """
    from ascsim.timing import comparison, saved

    print("\n".join(comparison.compare(saved.read(old), saved.read(new), lines)))
