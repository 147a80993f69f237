"""Choose which core each host thread runs next.

A core keeps its thread until it finishes, waits, or polls memory. Cores that can go on come before cores that have not
started, so that few are alive at a time, and pollers come last. When cores remain and none can go on, the launch
is deadlocked. After a fault, the other cores get a fixed number of turns, so that what they print does not depend on
the host's timing. Cores with a claim (`ascsim.isa.ordering`) are admitted when no other can go on.
"""

from enum import IntEnum

from ascsim.device.arenas import borrow, furnish, give_back
from ascsim.device.spinning import EPOCH, forget, sleep_if_spinning
from ascsim.isa.ordering import TOKEN, Claim, begin_round, ration_left
from ascsim.isa.state import CROSS_CORE_SLOTS, LOTS, MEMORIES, Core, Launch, Status
from ascsim.isa.stopping import STOP, TOIL
from ascsim.native.primitives import call, fetch_add, fill_bytes, load_acquire, lock, nanoseconds, unlock, yield_cpu
from ascsim.native.routine import inline, routine
from ascsim.soc.units import ALIGNMENT, CROSS_CORE_FLAGS, CoreKind, Hardware

_LOCK = Launch.layout["lock"][0]
_MISALIGNED = tuple(ALIGNMENT[Hardware(memory)] - 1 for memory in range(MEMORIES))
_FAIR_SHARE = 128
"""After so many times `Launch.grace` turns, a core lets the others have the thread, in case its loop never ends."""
_PATIENCE = 200_000
"""Nanoseconds for which an idle thread keeps looking for work before it goes to sleep."""


class Phase(IntEnum):
    UNSTARTED = 0
    STOPPED = 1
    RUNNING = 2
    DONE = 3


class Outlook(IntEnum):
    """Why a thread has no core to run."""

    OVER = 0
    """Every core is done, or none can go on, or the launch was told to stop."""
    ENDING = -1
    """The cores that remain all have a thread."""
    IDLE = -2
    TIME_UP = -3


@routine
def prepare(launch: Launch, cube_cores: int) -> None:
    """Set the cores up. Each block has `cube_cores`, 0 or 1, and the rest of its cores are vector cores."""
    launch.stop = launch.faulted = launch.epoch = launch.cursor = launch.wants_host = launch.pacer = launch.dry = 0
    launch.ordered = launch.token = launch.round_epoch = launch.deferrals = launch.lots_lent = launch.lots_written = 0
    launch.lending = 1 if cube_cores and launch.kernel else 0  # the interpreter shows its user what each buffer holds
    for lot in range(LOTS):
        launch.lenders[lot] = 0
    for index in range(launch.core_count):
        core, within = Core.at(launch.cores)[index], index % launch.cores_per_block
        core.launch, core.regions, core.region_count = launch, launch.regions, launch.region_count
        core.index, core.block, core.sub_block = index, index // launch.cores_per_block, max(within - cube_cores, 0)
        core.kind = CoreKind.AIC if within < cube_cores else CoreKind.AIV
        core.frame, core.observed = (
            launch.frames + index * launch.frame_bytes,
            launch.observers[0] | launch.observers[1],
        )
        core.phase, core.status, core.report_count, core.effect_count, core.turns = Phase.UNSTARTED, Status.OK, 0, 0, 0
        core.furnished, core.preview, core.lots_unwritten = 0, 0, -launch.lending
        for memory in range(MEMORIES):
            has_it = memory != Hardware.GM and (memory == Hardware.UB) == (core.kind == CoreKind.AIV)
            core.size[memory], core.misaligned[memory] = launch.memory_sizes[memory] * has_it, _MISALIGNED[memory]
        core.mail_state = core.mail_closed = 0
        core.held = core.loop_work = 0
        core.toil, core.on_host, core.claim, core.looped = TOIL, 1, Claim.NONE, 0
        for id in range(CROSS_CORE_FLAGS):
            core.cross_waits[id] = core.cross_counters[id] = 0
        for slot in range(CROSS_CORE_SLOTS):
            core.cross_sets[slot] = 0


@inline
def _begin_turn(core: Core) -> None:
    core.status, core.fuel, core.shared_writes, core.scalar_reads = Status.OK, core.launch.fuel, 0, 0
    if core.launch.ordered:
        core.fuel = max(min(core.fuel, ration_left(core)), 1)
        core.looped += core.fuel


@inline
def _is_interrupted(core: Core) -> bool:
    """A wait for the host depends on its timing, so it only interrupts a turn; and so does one for the token."""
    return core.status == Status.WAITING and not core.wait_reason[0].kind


@inline
def _can_go_on(core: Core) -> bool:
    return core.status != Status.WAITING or load_acquire(core.wait_address) != core.wait_seen


@inline
def _stopped_holder(launch: Launch) -> int:
    """The core that has the token and no thread, or 0. It goes before all others."""
    holder = load_acquire(launch.address + TOKEN)
    return holder if holder and Core.at(holder).phase == Phase.STOPPED else 0


@inline
def _admit(launch: Launch) -> int:
    """Gives the token's first holder. Cores that the pacer holds back catch up first, or it would decide the order."""
    held = 0
    for index in range(launch.core_count):
        core = Core.at(launch.cores)[index]
        held, core.held = held | core.held, 0
    if not held:
        begin_round(launch)
    return launch.token


@routine
def pick(launch: Launch) -> int:
    """The address of a core, which is now this thread's to run; or an `Outlook`."""
    cores = Core.at(launch.cores)
    running, waiting, for_host, claimed = False, False, False, False
    lock(launch.address + _LOCK)
    best = 0 if launch.stop else _stopped_holder(launch)
    best_rank = 0 if best else 3
    for step in range(0 if launch.stop or best else launch.core_count):
        index = launch.cursor + step
        core = cores[index if index < launch.core_count else index - launch.core_count]
        rank = 3
        if core.phase == Phase.RUNNING:
            running = True
        elif core.held and core.phase != Phase.DONE:
            waiting = True
        elif core.phase == Phase.UNSTARTED:
            rank = 1
        elif core.phase == Phase.STOPPED:
            waiting = True
            if core.claim < Claim.ADMITTED and _can_go_on(core):
                rank = 0 if core.claim else 2 * core.polling
            elif core.claim:
                claimed = True
            elif not core.wait_reason[0].kind:
                for_host = True
        if rank < best_rank:
            best, best_rank = core.address, rank
            if rank == 0:
                break
    if claimed and not (best or running or for_host):
        best, best_rank = _admit(launch), 0
    if not best:
        if launch.pacer and not (running or for_host or claimed or launch.stop):
            for_host = call(launch.pacer, launch, 0) != 0
        unlock(launch.address + _LOCK)
        goes_on = for_host or claimed or (running and waiting)
        return Outlook.IDLE if goes_on else Outlook.ENDING if running else Outlook.OVER
    core = Core.at(best)
    core.phase = Phase.RUNNING
    if best_rank == 1:
        borrow(core)
    if best_rank:
        launch.cursor = core.index + 1 if core.index + 1 < launch.core_count else 0
    unlock(launch.address + _LOCK)
    if _is_interrupted(core):
        core.status = Status.OK
    else:
        _begin_turn(core)
    if best_rank == 1:
        vector_cores = launch.cores_per_block - (cores.kind == CoreKind.AIC)
        core.block_idx = core.block if core.kind == CoreKind.AIC else core.block * vector_cores + core.sub_block
        fill_bytes(core.frame, 0, launch.frame_bytes)
        forget(core)
        furnish(core)
    return best


@routine
def settle(core: Core, may_go_on: int) -> int:
    """End a core's turn. Gives 1 if it has begun another on this thread."""
    launch = core.launch
    if core.toil < 0 and load_acquire(launch.address + STOP):  # it was stopped within an instruction
        core.status = Status.PAUSED
    if not _is_interrupted(core):
        core.turns, core.looped = core.turns + 1, core.looped - core.fuel * launch.ordered
        if launch.pacer:
            call(launch.pacer, launch, core)
    if core.shared_writes:
        fetch_add(launch.address + EPOCH, 1)
    core.polling = 1 if core.scalar_reads and not core.shared_writes else 0
    cut_short = launch.faulted and core.turns > launch.grace and core.status == Status.PAUSED
    if core.status == Status.PAUSED and not cut_short:
        gives_way = 1 if core.scalar_reads or core.turns % (launch.grace * _FAIR_SHARE) == 0 else 0
        if core.polling:
            sleep_if_spinning(core)
        if launch.ordered and core.status == Status.PAUSED and ration_left(core) <= 0:
            core.claim = Claim.RESTING
        elif may_go_on and not (gives_way or core.held) and not load_acquire(launch.address + STOP):
            _begin_turn(core)
            return 1
        core.polling = gives_way
    lock(launch.address + _LOCK)
    core.phase = Phase.STOPPED
    if _is_interrupted(core) and not core.claim:
        launch.wants_host = 1
    if cut_short or core.status == Status.OK or core.status == Status.FAULTED:
        launch.faulted |= core.status == Status.FAULTED
        give_back(core)
        more = core.status == Status.OK and core.block + launch.blocks_at_once < launch.blocks and not launch.faulted
        core.phase = Phase.UNSTARTED if more else Phase.DONE
        core.block += launch.blocks_at_once * more
    unlock(launch.address + _LOCK)
    return 0


@routine
def work(launch: Launch, budget: int) -> int:
    """Run cores until there is an `Outlook`. The launching thread gives a `budget` in nanoseconds, helpers give 0."""
    deadline, idle_since = nanoseconds() + budget, 0
    while True:
        picked = pick(launch)
        if picked > 0:
            core, idle_since = Core.at(picked), 0
            core.on_host = budget
            while True:
                if core.status == Status.OK:
                    call(launch.kernel, core)
                if not settle(core, not budget or nanoseconds() < deadline):
                    break
        elif picked == Outlook.OVER or (picked == Outlook.ENDING and not budget):
            return picked
        else:
            idle_since = idle_since or nanoseconds()
            if nanoseconds() - idle_since > _PATIENCE:
                return picked
            yield_cpu()
        if budget and (launch.wants_host or nanoseconds() >= deadline):
            launch.wants_host = 0
            return Outlook.TIME_UP


@routine
def wind_up(launch: Launch) -> int:
    """Take back what unfinished cores hold, once no thread is working. Gives 0 if there is nothing to report."""
    noteworthy = 0
    for index in range(launch.core_count):
        core = Core.at(launch.cores)[index]
        give_back(core)
        noteworthy |= core.report_count | (core.phase != Phase.DONE)
    return noteworthy


ROUTINES = prepare, work, wind_up
