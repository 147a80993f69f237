"""The process that runs cases: it reads a job as a line of JSON, and answers with one.

Before the answer, it sends a line for each file that the case reads, so that those are known even if it crashes.
"""

import json
import os
import select
import sys
import tempfile
import time
import traceback
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, cast

from threadpoolctl import ThreadpoolController

import ascsim
from ascsim.errors import KernelError, UsageError
from ascsim.findings import Finding, render
from ascsim.samples import library, reuse
from ascsim.samples.sample import Sample
from ascsim.samples.tuning import refusal
from ascsim.settings import usable_cpus
from ascsim.sweep import reads
from ascsim.sweep.cases import case_of, is_tuned

RETIRING = {"retiring": True}
"""The last message of a worker that has had no job for `_LINGER` seconds, as when a cluster's sweep was killed."""
_LINGER = 30
_STATUS = {"wrong-result": "wrong", "timeout": "timeout"}
_libraries = cache(ThreadpoolController)
_scratch = cache(tempfile.TemporaryDirectory)
_shelf_for = lru_cache(1)(lambda data: data and reuse.Shelf())


@cache
def _sample(target: str, source: str | None) -> Sample:
    """On a cluster's worker the user's file may be missing or different, so it travels with the job."""
    if source is not None and not (os.path.isfile(target) and library.source_of(target) == source):
        target = os.path.join(tempfile.mkdtemp(dir=_scratch().name), os.path.basename(target))
        Path(target).write_text(source, encoding="utf-8")
    return library.load(target)


def outcome(status: str, message: str = "", id: str | None = None) -> dict[str, Any]:
    return {
        "ok": status in ("passed", "timed"),
        "status": status,
        "id": id,
        "message": message,
        "device_us": None,
        "findings": [],
    }


def _failure(finding: Finding) -> dict[str, Any]:
    return outcome(_STATUS.get(finding.id, "fault"), render(finding), finding.id)


def run_job(job: dict[str, Any]) -> dict[str, Any]:
    started, threads = time.perf_counter(), job["threads"] or max(usable_cpus() // job["neighbours"], 1)
    with ascsim.session(**job["options"], soc=job["case"]["soc"], threads=threads, dump=False, report=None) as session:
        try:
            sample = _sample(job["target"], job["source"])
            with _libraries().limit(limits=threads), reuse.keeping_on(_shelf_for(job["shared_data"])):
                wrong = sample.run(case_of(sample, job["case"]))
            result = _failure(wrong) if wrong else outcome("timed" if job["options"].get("timing_only") else "passed")
        except (KernelError, UsageError) as error:
            reason = refusal(error, is_tuned(job["case"]))
            is_fault = reason is None and isinstance(error, KernelError)
            result = _failure(cast(KernelError, error).findings[0]) if is_fault else outcome("refused", reason or "")
        except (Exception, SystemExit) as error:  # the user's own host code
            result = outcome(
                "error", "".join(traceback.format_exception(error, limit=-1)[1:]).strip(), type(error).__name__
            )
    times = [launch.device_us for launch in session.launches]
    return result | {
        "device_us": sum(filter(None, times)) if times and None not in times else None,
        "host_seconds": sum(launch.host_seconds for launch in session.launches),
        "seconds": time.perf_counter() - started,
        "findings": [finding.to_json() for finding in session.findings],
    }


def serve() -> None:
    jobs, answers, nothing = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w"), os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)  # the user's code may read and print
    os.dup2(nothing, 1)

    def send(message: Any) -> None:
        answers.write(json.dumps(message) + "\n")
        answers.flush()

    watch = cache(lambda folder, target: reads.watch(folder, target, send))
    while select.select([jobs], [], [], _LINGER)[0] and (line := jobs.readline()):
        job = json.loads(line)
        watch(job["folder"], job["target"])
        send(run_job(job))
    send(RETIRING)
    sys.exit()


if __name__ == "__main__":
    serve()
