"""Attach the checker to a launch."""

import ctypes

import numpy as np

from ascsim.check import observer, sites, threads, wording
from ascsim.check.state import Shared, SiteFacts, Tensor, Watch, release_all
from ascsim.check.visits import admit_visits
from ascsim.device.run import Attachment, Run
from ascsim.isa.sites import Site
from ascsim.native.routine import load

_ORDERED_VECTOR_ARCH = 3510


class Checker(Attachment):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        program, cores = run.program, run.cores
        target = program.target
        load(observer.observe, release_all)
        self.observer = observer.observe.address
        self._tensors = (Tensor * len(run.memory.tensors))()
        self._shared = Shared(
            tensors=ctypes.addressof(self._tensors),
            auto_sync=bool(target.auto_sync),
            vector_in_order=bool(target.auto_sync) or target.chip.arch == _ORDERED_VECTOR_ARCH,
            pipes_in_order=bool(target.insert_sync),
        )
        if "site facts" not in program.memo:
            program.memo["site facts"] = bytearray().join(bytes(sites.facts_of(site)) for site in program.sites)
        self._facts = program.memo["site facts"]
        self._point_at_facts()
        if not program.entry:
            program.on_new_site.append(self._add_site)
        if "has threads" not in program.memo:
            program.memo["has threads"] = any(site.traits.threads for site in program.sites)
        self._threads = program.memo["has threads"] and threads.attach(run, self._shared)

        self._memory = np.zeros(len(cores) * Watch.nbytes, np.uint8)  # most of its pages are never touched
        self._watches = (Watch * len(cores)).from_buffer(self._memory)  # type: ignore[arg-type]
        run.launch.watches = ctypes.addressof(self._watches)
        run.launch.lending = 0  # `move_marks` runs loads again on other memories, which have no notes of loans
        for watch, core in zip(self._watches, cores, strict=True):
            watch.core, watch.shared, watch.now[0].time = core.address, self._shared.address, 1
            core.preview = observer.preview.address

    def _point_at_facts(self) -> None:
        self._shared.sites = SiteFacts.from_buffer(self._facts).address if self._facts else 0  # type: ignore[assignment]

    def _add_site(self, site: Site) -> None:
        self._facts += bytes(sites.facts_of(site))
        self._point_at_facts()

    def finish(self) -> None:
        try:
            for watch in self._watches:
                if watch.visits:
                    admit_visits(watch.address, 1)
            self.run.result.findings += wording.found(self.run, list(self._watches))
            self.run.result._checker_bytes = sum(watch.allocated for watch in self._watches)
        finally:
            for watch in self._watches:
                release_all(watch.address)
