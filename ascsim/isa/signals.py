"""Synchronisation through words in GM, each of which has a 32-byte block to itself.

The device polls these words. Here a core sleeps until some other core has changed memory, and then looks again.
"""

from ascsim.isa.access import GM_LOCK, HULL, READ, SCALAR, WRITE, access
from ascsim.isa.effects import note, observe
from ascsim.isa.faults import error, report, wait_for_change
from ascsim.isa.instruction import Operand, instruction
from ascsim.isa.loans import before_write
from ascsim.isa.operands import advance, local_operand, offset_of, region_of
from ascsim.isa.state import Core, Happening, Launch, Status
from ascsim.isa.vector.mask import restore_mask
from ascsim.native.primitives import copy_bytes, fill_bytes, i32, load_acquire, lock, unlock
from ascsim.native.routine import inline, routine
from ascsim.soc.units import BLOCK, Hardware, S

_EPOCH = Launch.layout["epoch"][0]
GROUP_PITCH = 512
"""Bytes between the copies that a group barrier keeps of each count, one for each core."""
_GROUP_ONES = 50 * BLOCK
_ZEROED = "the workspace must start as zeros, and all {1} blocks must fit on the chip at once (it runs {2})"

_NO_ROOM = error(
    "gm-out-of-bounds",
    f"{{op}} needs word {{0}} of its workspace in GM, which has no such {BLOCK} bytes to write to",
    f"give it {BLOCK} bytes for each core, and for ib_set and ib_wait as many again for each event id",
)
_NOT_A_MEMBER = error("bad-operand", "{op} is called by vector core {0}, and is for {1} cores of the {2}")
_ABSENT = error("cross-core-deadlock", "{op} waits for ever for vector core {0} to call it", _ZEROED)
_NEVER_SET = error("cross-core-deadlock", "{op} waits for ever: word {0} of its workspace is never set", _ZEROED)
_NEVER_CLEARED = error("cross-core-deadlock", "{op} waits for ever: word {0} of its workspace stays set", _ZEROED)
_TOO_FEW = error("cross-core-deadlock", "{op} waits for ever for {0} more of the other group's cores", _ZEROED)


@routine
def _words(core: Core, workspace: Operand, first: int, count: int) -> int:
    """The host address of word 0, if these words can be written to; otherwise 0."""
    index = region_of(workspace)
    if 0 <= index < core.region_count:
        region = core.regions[index]
        start = offset_of(workspace) - region.device
        if start >= 0 and 0 <= first <= (region.writable - start) // BLOCK - count:
            before_write(core, index)
            return region.host + start
    return report(core, _NO_ROOM, first + count - 1)


@inline
def _begin(core: Core) -> int:
    """Take the words for this core alone. Gives what `_sleep` needs to miss no later change."""
    lock(core.launch.address + GM_LOCK)
    return load_acquire(core.launch.address + _EPOCH)


@inline
def _end(core: Core) -> None:
    unlock(core.launch.address + GM_LOCK)


@inline
def _sleep(core: Core, epoch: int, kind: int, index: int) -> None:
    _end(core)
    launch = core.launch
    wait_for_change(core, launch.address + _EPOCH, epoch, kind, index, launch.blocks, launch.blocks_at_once)


@inline
def _get(words: int, index: int) -> int:
    return i32(words + index * BLOCK)[0]


@routine
def _put(core: Core, workspace: Operand, words: int, index: int, value: int) -> None:
    if core.observed:
        note(core, Happening.SIGNAL, advance(workspace, index * BLOCK), value)
        observe(core)
    i32(words + index * BLOCK)[0], core.shared_writes = value, 1


@routine
def _saw(core: Core, workspace: Operand, index: int, value: int) -> None:
    if core.observed:
        note(core, Happening.SIGNAL_SEEN, advance(workspace, index * BLOCK), value)
        observe(core)


@inline
def _mirror(core: Core, local: Operand, words: int, count: int) -> None:
    """The device reads the words through the workspace in UB, which loses what it held."""
    target = access(core, WRITE, local, count * BLOCK)
    if target:
        copy_bytes(target, words, count * BLOCK)


@instruction(S)
def arrive(core: Core, workspace: Operand, members: int, cores: int) -> int:
    """Count this core's arrivals at a barrier in its own word, and give the count."""
    if not core.block_idx < members <= cores:
        return report(core, _NOT_A_MEMBER, core.block_idx, members, cores)
    words = _words(core, workspace, 0, members)
    if not words:
        return 0
    _begin(core)
    arrivals = _get(words, core.block_idx) + 1
    _put(core, workspace, words, core.block_idx, arrivals)
    _end(core)
    return arrivals


@instruction(S, waits=True)
def await_all(core: Core, workspace: Operand, local: Operand, members: int, arrivals: int) -> None:
    words = _words(core, workspace, 0, members)
    epoch = _begin(core)
    # Each core may zero the whole workspace first. On the device they do that together, and here one after another.
    if _get(words, core.block_idx) < arrivals:
        i32(words + core.block_idx * BLOCK)[0], core.shared_writes = arrivals, 1
    for index in range(members):
        if _get(words, index) < arrivals:
            _sleep(core, epoch, _ABSENT, index)
            return
    if _get(words, core.block_idx) < arrivals:  # a copy on another thread does not take the lock
        i32(words + core.block_idx * BLOCK)[0], core.shared_writes = arrivals, 1
    for index in range(members):
        _saw(core, workspace, index, arrivals)
    _end(core)
    _mirror(core, local, words, members)


@instruction(S, waits=True)
def flip(core: Core, workspace: Operand, local: Operand, index: int, value: int) -> None:
    """Wait until a word is `1 - value`, and make it `value`."""
    words = _words(core, workspace, index, 1)
    if not words:
        return
    epoch = _begin(core)
    if _get(words, index) != 1 - value:
        _sleep(core, epoch, _NEVER_CLEARED if value else _NEVER_SET, index)
        return
    _saw(core, workspace, index, 1 - value)
    _put(core, workspace, words, index, value)
    _end(core)
    _mirror(core, local, words + index * BLOCK, 1)


@inline
def _round(core: Core, local: Operand, cores: int) -> int:
    """A core counts its turns from 1, in UB after its copy of the words. One that was never started is in its first."""
    address = access(core, READ | SCALAR | HULL, advance(local, cores * BLOCK), 4)
    return max(i32(address)[0], 1) if address else 1


@inline
def _set_round(core: Core, local: Operand, cores: int, round: int) -> None:
    address = access(core, WRITE | SCALAR, advance(local, cores * BLOCK), 4)
    if address:
        i32(address)[0] = round


@inline
def _clear_turns(core: Core, workspace: Operand, words: int, cores: int) -> None:
    fill_bytes(words + 4, 0, cores * BLOCK - 4)
    _put(core, workspace, words, 0, 0)


@instruction(S)
def start_turns(core: Core, workspace: Operand, local: Operand, cores: int) -> None:
    words = _words(core, workspace, 0, cores)
    if words and core.block_idx == 0:
        _begin(core)
        _clear_turns(core, workspace, words, cores)
        _end(core)
        _mirror(core, local, words, cores)
        restore_mask(core)
    _set_round(core, local, cores, 1)


@instruction(S, waits=True)
def await_turn(core: Core, workspace: Operand, local: Operand, cores: int) -> None:
    """A core's word holds its round from when it has had its turn until the last core has, and is otherwise 0."""
    words, own, round = _words(core, workspace, 0, cores), core.block_idx, _round(core, local, cores)
    if core.status != Status.OK:
        return
    epoch = _begin(core)
    for index in range(cores):
        if _get(words, index) != (round if index < own else 0):
            _sleep(core, epoch, _NEVER_SET if index < own else _NEVER_CLEARED, index)
            return
    _saw(core, workspace, max(own - 1, 0), round if own else 0)
    _end(core)
    _mirror(core, local, words, cores)


@instruction(S)
def pass_turn(core: Core, workspace: Operand, local: Operand, cores: int) -> None:
    words, round = _words(core, workspace, 0, cores), _round(core, local, cores)
    if core.status != Status.OK:
        return
    _begin(core)
    if core.block_idx < cores - 1:
        _put(core, workspace, words, core.block_idx, round)
        for lane in range(BLOCK // 4):
            i32(words + core.block_idx * BLOCK)[lane] = round
    else:
        _clear_turns(core, workspace, words, cores)
    _end(core)
    _mirror(core, local, words, cores)
    _set_round(core, local, cores, round + 1)
    restore_mask(core)


@instruction(S)
def prepare_group(core: Core) -> None:
    """The device keeps the ones that a group barrier adds at the top of UB, in the first word of each block."""
    top = core.size[Hardware.UB]
    ones = local_operand(Hardware.UB, top - _GROUP_ONES, top)
    address = access(core, WRITE | SCALAR, ones, 4, _GROUP_ONES // BLOCK, BLOCK)
    for index in range(_GROUP_ONES // BLOCK if address else 0):
        i32(address + index * BLOCK)[0] = 1


@instruction(S, waits=True)
def await_group(core: Core, counts: Operand, line: int, members: int, round: int) -> None:
    """Wait until each of a group's members has counted itself `round` times."""
    index = line * (GROUP_PITCH // BLOCK)
    words = _words(core, counts, index, 1)
    if not words or round == 0:
        return
    epoch = _begin(core)
    if _get(words, index) < members * round:
        _sleep(core, epoch, _TOO_FEW, members * round - _get(words, index))
        return
    _saw(core, counts, 0, round)
    _end(core)


@instruction(S)
def count_in_group(core: Core, counts: Operand, lines: int, round: int) -> None:
    words = _words(core, counts, 0, (lines - 1) * (GROUP_PITCH // BLOCK) + 1)
    if not words:
        return
    _begin(core)
    if core.observed:
        note(core, Happening.SIGNAL, counts, round)
        observe(core)
    for line in range(lines):
        i32(words + line * GROUP_PITCH)[0] += 1
    core.shared_writes, core.atomic = 1, 0
    _end(core)
