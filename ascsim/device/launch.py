"""Run a program's blocks on the chip's cores, and say what came of it."""

import ctypes
import math
import time
from collections.abc import Callable, Iterable, Sequence

from ascsim.device import atomics, policy, reports, scheduler, sessions, threads
from ascsim.device.interrupts import Interrupts
from ascsim.device.program import Program
from ascsim.device.run import Attachment, LaunchResult, Run
from ascsim.device.scheduler import Outlook
from ascsim.device.tensors import GlobalMemory
from ascsim.errors import DeviceFault
from ascsim.isa.state import MAX_OBSERVERS, MEMORIES, Core, Launch, Status
from ascsim.native.routine import load
from ascsim.settings import Settings, usable_cpus
from ascsim.soc.chips import Chip
from ascsim.soc.units import CoreKind, Hardware

_SLICE = 0.02
"""Seconds for which the launching thread works before it looks at Ctrl-C, the timeout and the attachments."""
_BRIEF = 0.0001
"""A launch that takes fewer seconds than this is over before a sleeping thread wakes."""
_TURNS = {"compiled": (512, 16), "interpreted": (32, 2)}
"""`Launch.fuel` and `Launch.grace`."""

Attach = Callable[[Run], Iterable[Attachment]]
"""Makes what goes with a launch. Front ends pass `ascsim.attachments.attachments_for`."""


class _Device:
    """A chip's cores and spare arenas. Each launch that is under way has one to itself."""

    def __init__(self, chip: Chip) -> None:
        self.cores = (Core * (chip.cube_cores + chip.vector_cores))()
        self.launch = Launch(cores=ctypes.addressof(self.cores), arch=chip.arch, event_ids=chip.event_ids)
        self.launch.memory_sizes[:] = [chip.size_of(Hardware(memory)) for memory in range(MEMORIES)]
        self.frames = (ctypes.c_int64 * 0)()
        self.interrupts = Interrupts(self.launch)

    def set_up(self, program: Program, blocks: int) -> None:
        launch, per_block = self.launch, program.target.kernel_type.cores
        at_once = min(blocks, *(program.target.chip.cores_of(kind) // count or 1 for kind, count in per_block.items()))
        launch.blocks, launch.blocks_at_once, launch.cores_per_block = blocks, at_once, sum(per_block.values())
        launch.core_count = at_once * launch.cores_per_block
        launch.frame_bytes = -(-program.frame_words // 16) * 128  # whole cache lines
        if ctypes.sizeof(self.frames) < launch.frame_bytes * launch.core_count + 128:
            self.frames = (ctypes.c_int64 * (launch.frame_bytes // 8 * launch.core_count + 16))()
        launch.frames = ctypes.addressof(self.frames) + 127 & -128
        launch.kernel, launch.table = program.entry, program.table
        launch.fuel, launch.grace = _TURNS["compiled" if program.entry else "interpreted"]
        launch.observers[:] = [0] * MAX_OBSERVERS
        scheduler.prepare(launch.address, per_block.get(CoreKind.AIC, 0))


_idle_devices: dict[str, list[_Device]] = {}


def _interpret(run: Run, until: float) -> int:
    while (picked := scheduler.pick(run.launch.address)) > 0:
        if (core := Core.at(picked)).status == Status.OK:
            run.program.step(core)
        scheduler.settle(picked, 0)
        if time.perf_counter() >= until:
            return Outlook.TIME_UP
    return picked


def _drive(run: Run, attachments: Sequence[Attachment], interrupts: Interrupts) -> bool:
    """Work until the launch is over, and give False if it ran out of time or an attachment stopped it."""
    program, launch, crew = run.program, run.launch, None
    interrupts.deadline = time.perf_counter() + (run.settings.timeout or math.inf)
    helpers = min(run.settings.threads or usable_cpus(), launch.core_count) - 1 if program.entry else 0
    if any(attachment.serial for attachment in attachments):
        helpers = 0
    else:
        atomics.order(run)
    alone = program.is_brief
    try:
        while True:
            if helpers and not alone and not crew:
                crew = threads.Crew(launch.address, helpers)
            if program.entry:
                outlook = scheduler.work(launch.address, int((2 * _BRIEF if alone else _SLICE) * 1e9))
            else:
                outlook = _interpret(run, time.perf_counter() + _SLICE)
            interrupts.pass_on()
            if outlook == Outlook.OVER or interrupts.is_late:
                return outlook == Outlook.OVER and not launch.stop
            alone = False
            for attachment in attachments:
                attachment.poll()
            if outlook != Outlook.TIME_UP and crew:
                crew.wait(_SLICE if outlook == Outlook.ENDING else threads.NAP)
    finally:
        launch.stop = 1
        if crew:
            crew.dismiss()


def _execute(run: Run, attach: Attach, interrupts: Interrupts) -> None:
    started = time.perf_counter()
    attachments = list(attach(run))
    run.result.host_seconds += started - time.perf_counter()  # they may have been compiling
    if observers := [attachment.observer for attachment in attachments if attachment.observer]:
        run.launch.observers[: len(observers)] = observers
        for core in run.cores:
            core.observed = 1
    findings, started, in_time = run.result.findings, time.perf_counter(), None
    try:
        in_time = _drive(run, attachments, interrupts)
    finally:
        run.program.is_brief = time.perf_counter() - started < _BRIEF
        if scheduler.wind_up(run.launch.address):
            findings += reports.reported(run)
            if in_time and not run.launch.faulted:
                findings += reports.deadlock(run)
            elif in_time is not None and interrupts.is_late and not run.launch.faulted:
                findings.append(reports.timeout(run))
        run.program.close()
        try:
            for attachment in attachments:
                attachment.finish()
        finally:
            run.memory.copy_back()


def launch(
    program: Program, blocks: int, arguments: Sequence[int], memory: GlobalMemory, settings: Settings, attach: Attach
) -> None:
    """Returns when the kernel has ended. Raises `DeviceFault` if anything was found that is an error."""
    idle = _idle_devices.setdefault(settings.soc, [])
    try:
        device = idle.pop()
    except IndexError:
        device = _Device(settings.chip)
        load(*scheduler.ROUTINES)  # not in a launch's time
    started = time.perf_counter()
    words, regions = (ctypes.c_int64 * len(arguments))(*arguments), memory.regions()
    state = device.launch
    state.arguments, state.region_count = ctypes.addressof(words), len(regions)
    state.regions = ctypes.addressof(regions)  # type: ignore[assignment]
    result = LaunchResult(program.name, blocks)
    run = Run(program, settings, memory, state, result)
    while True:
        device.set_up(program, blocks)
        _execute(run, attach, device.interrupts)
        if not run.is_void:
            break
        run.is_void = False
        result.findings.clear()
    result.host_seconds += time.perf_counter() - started
    idle.append(device)  # not after an exception, which may have cut a wait for the helpers short
    result.findings += program.warnings.values()
    if result.findings:
        result.findings = policy.apply(map(program.reworded, result.findings), settings)
    if run.is_recorded:
        sessions.record(result, settings)
    if not result.ok:
        raise DeviceFault([finding for finding in result.findings if finding.severity == "error"])
