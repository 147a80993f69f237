"""Set the model up for a launch, and take its results."""

import ctypes
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

from ascsim.device.run import Run
from ascsim.isa.flags import pipe_barrier
from ascsim.isa.scalar import get_value, set_value
from ascsim.isa.sites import Site
from ascsim.isa.state import Core
from ascsim.native.routine import load
from ascsim.soc import timing
from ascsim.soc.chips import Chip
from ascsim.soc.timing import ASSUMED_MHZ, L2_LINE
from ascsim.timing import exchanges, order
from ascsim.timing.carried import L2
from ascsim.timing.observer import observe
from ascsim.timing.profile import Profile
from ascsim.timing.rules import rule_for
from ascsim.timing.state import POSTINGS, Cached, Cost, Feed, Lane, Model, Posting, Rates, Reading, Rule, Tally, Traffic
from ascsim.timing.timeline import Timeline

_ASSUMED_BANDWIDTH = 0.05e12
_TILE, _MOST_READINGS = 4096, 1 << 14
"""The model remembers a transfer for every so many bytes of the tensors, up to so many."""


class Costing:
    """What the model keeps of a program between its launches."""

    def __init__(self, chip: Chip, sites: Sequence[Site]) -> None:
        self.chip, self.sites, self.rates = chip, sites, timing.rates_of(chip)
        self.native_rates = Rates(*astuple(self.rates))
        # An interpreted program has no sites yet.
        self.keeps_ranges = not sites or any(site.instruction in (get_value, set_value, pipe_barrier) for site in sites)
        self.rules = (Rule * len(sites))(*(rule_for(site, chip, self.rates) for site in sites))
        load(observe, order.pace, order.open_model, order.close_model)  # now, and not in a launch's time
        self.observer, self.pacer = observe.address, order.pace.address


def _larger(array: Any, length: int) -> Any:
    grown = (array._type_ * length)()
    ctypes.memmove(grown, array, ctypes.sizeof(array))
    return grown


class Simulation:
    """The model of one launch, whose cores must be set up. It keeps up to `slices` slices of the timeline."""

    def __init__(self, plan: Costing, run: Run, l2: L2, *, lockstep: bool, on_trial: bool, slices: int) -> None:
        launch, tensors, auto_sync = run.launch, run.memory.tensors, run.program.target.auto_sync
        count, chip, rates = launch.core_count, plan.chip, plan.rates
        readings = min(max(1 << (sum(tensor.size for tensor in tensors) // _TILE).bit_length(), 64), _MOST_READINGS)
        self._cores = (Core * count).from_address(launch.cores)
        self.plan, self.kinds = plan, [core.kind for core in self._cores[: launch.cores_per_block]]
        self._rules, self._costs, self._tallies = plan.rules, (Cost * (2 * len(plan.rules)))(), (Tally * count)()
        lengths = {Feed: count, Lane: count, Cached: launch.region_count, Posting: POSTINGS * lockstep}
        lengths[Reading] = 1 + readings
        self._arrays: list[Any] = [*((kind * length)() for kind, length in lengths.items()), Traffic()]
        self._model = model = Model(count=count, tensor_count=launch.region_count, slice_limit=slices // count)
        for field, array in zip(
            ("feeds", "lanes", "tensors", "postings", "readings", "traffic"), self._arrays, strict=True
        ):
            setattr(model, field, ctypes.addressof(array))
        model.rates, model.auto_sync, model.lockstep = plan.native_rates.address, auto_sync, lockstep
        model.on_trial, self._launch = on_trial, launch
        self._saved = exchanges.save(launch) if on_trial and not launch.dry else []
        model.keeps_ranges = plan.keeps_ranges
        model.piece, model.ragged_piece = int(rates.piece), int(rates.ragged_piece)
        model.capacity, model.reading_mask = chip.l2 // L2_LINE, readings - 1
        self._l2, self._lent = l2, l2.lend(model, tensors, self._arrays[2], on_trial or bool(launch.dry))
        bandwidth = (chip.gm_bytes_per_second or _ASSUMED_BANDWIDTH) * rates.hbm_efficiency
        model.hbm_cycles_per_byte = (chip.mhz or ASSUMED_MHZ) * 1e6 / bandwidth
        model.l2_cycles_per_byte = 1 / (rates.l2_rate * chip.cube_cores)
        self._point_at_sites()
        launch.model, launch.pacer = model.address, plan.pacer
        if not order.open_model(launch.address, ctypes.addressof(self._tallies)):
            order.close_model(model.address)
            raise MemoryError("the host has no memory to spare for the cycle model")

    def _point_at_sites(self) -> None:
        rules, costs = ctypes.addressof(self._rules), ctypes.addressof(self._costs)
        for core, lane in zip(self._cores, self._arrays[1], strict=True):
            core.rules, lane.costs = rules, costs + core.kind * Cost.nbytes
        self._model.rules = rules  # type: ignore[assignment]

    def add_site(self, site: Site) -> None:
        """For an interpreted program, which has just appended it to its sites."""
        number = len(self.plan.sites) - 1
        if number >= len(self._rules):
            room = 2 * number + 64
            self._rules, self._costs = _larger(self._rules, room), _larger(self._costs, 2 * room)
            self._point_at_sites()
        self._rules[number] = rule_for(site, self.plan.chip, self.plan.rates)

    @property
    def is_complete(self) -> bool:
        """Whether every core has come to the end of its last block."""
        return all(lane.finished for lane in self._arrays[1])

    def undo_if_void(self) -> bool:
        """End a trial that has failed, and put GM back as it was."""
        if self._model.must_retry:
            order.close_model(self._model.address)
            self._l2.undo(self._lent)
            if self._saved:
                exchanges.restore(self._launch, self._saved, self._arrays[2])
        return bool(self._model.must_retry)

    def close(self, kernel: str, blocks: int, is_void: bool) -> tuple[Profile, Timeline | None]:
        order.close_model(self._model.address)
        if is_void:
            self._l2.undo(self._lent)
        else:
            self._l2.keep(self._model)
        plan, traffic = self.plan, self._arrays[-1]
        profile = Profile(kernel, blocks, plan.chip, self.kinds, plan.sites, self._tallies, self._costs, traffic)
        return profile, Timeline.take(profile, plan.sites, self._tallies) if self._model.slice_limit else None
