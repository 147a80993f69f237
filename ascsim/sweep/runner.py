"""Run a plan's cases, keep their results, and say what came of them."""

import sys
import textwrap
from collections.abc import Iterator
from contextlib import closing, nullcontext
from pathlib import Path

from ascsim.errors import UsageError
from ascsim.settings import usable_cpus
from ascsim.sweep import pools, reads, summary
from ascsim.sweep.cases import Row, edges_of
from ascsim.sweep.plan import Plan
from ascsim.sweep.progress import progress
from ascsim.sweep.results import Result, ResultsFile
from ascsim.sweep.shrink import shrink

_MOST_SHRUNK, _MOST_LISTED = 3, 10


def _shrunk(plan: Plan, pool: pools.Pool, failure: Result) -> Result:
    smallest = failure

    def fails(shape: list[int]) -> bool:
        nonlocal smallest
        row = failure["case"] | {"shape": shape}
        ((_, result),) = pool.run([(0, plan.job(row, in_full=True))])
        if same := (result["status"], result["id"]) == (failure["status"], failure["id"]):
            smallest = result | {"case": row}
        return same

    shrink(failure["case"]["shape"], fails, edges_of(plan.sample))
    return smallest


def _failures(plan: Plan, pool: pools.Pool, done: list[Result]) -> Iterator[str]:
    """List them, and shrink the first of each kind."""
    failures, kinds = list(filter(summary.is_failure, done)), dict[tuple[str, str], Result]()
    for number, failure in enumerate(failures):
        kinds.setdefault((failure["status"], failure["id"]), failure)
        if number < _MOST_LISTED:
            yield f"{failure['status']}: {summary.label(plan, failure['case'])}"
    if len(failures) > _MOST_LISTED:
        yield f"and {len(failures) - _MOST_LISTED} more"
    for failure in list(kinds.values())[:_MOST_SHRUNK]:
        timed_out = failure["status"] == "timeout"
        smallest = failure if timed_out else _shrunk(plan, pool, failure)
        how = "To see it again" if smallest is failure else f"Shrunk from {summary.label(plan, failure['case'])}"
        yield f"\n{how}:\n  {plan.command(smallest['case'], timed_out)}"
        yield textwrap.indent(smallest["message"], "    ") + "\n"


def _resume(plan: Plan, pool: pools.Pool, file: ResultsFile, out: Path) -> None:
    now = pool.on_each_machine(reads.digests, {name for name, _ in file.reads}, plan.folder) if file.reads else []
    if changed := reads.changed(file.reads, now):
        what = changed[0].strip("<>") + f" and {len(changed) - 1} more" * (len(changed) > 1)
        raise UsageError(
            f"{out} holds results from before a change to {what}; it is left as it is, so choose another --out"
        )
    if file.done:
        print(f"resuming: {len(file.done)} of {len(plan.rows)} cases are already in {out}", file=sys.stderr)
    if file.untraced:
        print(f"running {file.untraced} again: {out} does not say which files they read", file=sys.stderr)


def run(plan: Plan, out: Path | None, workers: int | None, scheduler: str | None) -> list[Result]:
    """Prints the failures. Gives every case's result, those of an earlier run into `out` included."""
    with closing(ResultsFile(out, plan.id)) if out else nullcontext() as file:
        done = file.done if file else {}
        waiting = {index: row for index, row in enumerate(plan.rows) if index not in done}
        workers = min(workers or max(usable_cpus() // (plan.threads or 1), 1), max(len(waiting), 1))
        with pools.cluster(scheduler) if scheduler else pools.local(workers) as pool:
            if file and out:
                _resume(plan, pool, file, out)

            def finish(rows: dict[int, Row], in_full: bool) -> Iterator[Result]:
                for index, result in pool.run((index, plan.job(row, in_full)) for index, row in rows.items()):
                    read = result.pop("reads", frozenset())
                    done[index] = {"target": plan.target, "index": index, "case": rows[index]} | result
                    if file:
                        file.add(done[index], read)
                    yield done[index]

            with progress(list(waiting.values()), len(done)) as advance:
                for result in finish(waiting, in_full=False):
                    advance(result["case"], summary.is_failure(result))
            while winners := summary.unchecked_winners(done.values()):
                list(finish(winners, in_full=True))
            results = [done[index] for index in sorted(done)]
            for line in _failures(plan, pool, results):
                print(line, flush=True)
    if all(result["status"] == "refused" for result in results):
        raise UsageError(f"every case was refused: {results[0]['message']}")
    return results
