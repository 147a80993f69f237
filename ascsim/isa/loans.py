"""Put off the copies from GM to L1 and on to L0A and L0B, so that Mmad can read its operands where they lie.

A fractal that is *on loan* is not in its memory: a note says where in GM it is. A load passes the note on. Anything
else that touches the fractal first *calls it in*, which makes the copy. Only tensors that the launch has not written
are lent, and the first write to one of those calls in every core's loans. So nothing can tell a loan from a copy.
"""

from ascsim.isa.operands import region_of
from ascsim.isa.state import LOTS, Core, Launch
from ascsim.native.primitives import copy_bytes, fill_bytes, lock, u16, unlock
from ascsim.native.routine import inline, routine
from ascsim.native.structs import NativeStruct
from ascsim.soc.units import BLOCK, FRACTAL, FRACTAL_ROWS, Hardware

_MEMORIES = int(Hardware.L1), int(Hardware.L0A), int(Hardware.L0B)
_BORROWERS = sum(1 << memory for memory in _MEMORIES)
_NOTES_LOCK, _LAUNCH_LOCK = Core.layout["loan_lock"][0], Launch.layout["loan_lock"][0]


class Loan(NativeStruct):
    """There is one for each 512 bytes of a core's arena."""

    origin: int
    """The host address of the fractal's first row in GM; 0 if it is not on loan."""
    pitch: int
    turned: int
    """1 if its 16-bit elements have been transposed since."""


@inline
def loan_at(core: Core, address: int) -> Loan:
    """For the fractal that starts at a host address."""
    return Loan.at(core.loans)[(address - core.arena) // FRACTAL]


@inline
def is_turned(core: Core, fractal: int) -> bool:
    return loan_at(core, fractal).origin != 0 and loan_at(core, fractal).turned != 0


@inline
def side_by_side(core: Core, fractal: int, step: int, most: int) -> int:
    """How many fractals, from one that is on loan and `step` bytes apart, come from the same rows of GM."""
    first = loan_at(core, fractal)
    for count in range(1, most):
        loan = first[count * step // FRACTAL]
        if loan.origin != first.origin + count * BLOCK or loan.pitch != first.pitch or loan.turned != first.turned:
            return count
    return most


@inline
def hold(core: Core) -> None:
    """Keep other threads from calling in this core's loans, until `let_go`."""
    lock(core.address + _NOTES_LOCK)


@inline
def let_go(core: Core) -> None:
    unlock(core.address + _NOTES_LOCK)


@routine
def call_in_held(core: Core, memory: int, start: int, length: int) -> int:
    """Gives how many of the fractals in this range were on loan."""
    found = 0
    for offset in range(start & -FRACTAL, start + length, FRACTAL):
        target = core.base[memory] + offset
        loan = loan_at(core, target)
        for row in range(FRACTAL_ROWS if loan.origin else 0):
            if loan.turned:
                for column in range(FRACTAL_ROWS):
                    u16(target)[row * FRACTAL_ROWS + column] = u16(loan.origin + column * loan.pitch)[row]
            else:
                copy_bytes(target + row * BLOCK, loan.origin + row * loan.pitch, BLOCK)
        found, loan.origin = found + (loan.origin != 0), 0
    if found:
        core.visited = 1
    return found


@routine
def call_in_all(core: Core) -> None:
    """Any thread may call it, for any core."""
    hold(core)
    for memory in _MEMORIES:
        call_in_held(core, memory, 0, core.size[memory] if core.on_loan else 0)
    let_go(core)


@routine
def call_in(core: Core, memory: int, start: int, length: int, to_read: int) -> None:
    """For the core's own thread. A kernel that reads a loan in some other way than Mmad gains nothing by them."""
    hold(core)
    found = call_in_held(core, memory, start, length)
    let_go(core)
    if found and to_read:
        core.launch.lending = 0
        call_in_all(core)
        write_off(core)


@inline
def write_off(core: Core) -> None:
    """Forget the loans of a block that has ended."""
    if core.on_loan:
        hold(core)
        for memory in _MEMORIES:
            fill_bytes(loan_at(core, core.base[memory]).address, 0, core.size[memory] // FRACTAL * Loan.nbytes)
        core.on_loan = 0
        let_go(core)


@inline
def _lot(window: int) -> int:
    return 1 << (window & LOTS - 1)


@routine
def _first_write(core: Core, window: int) -> None:
    launch = core.launch
    lock(launch.address + _LAUNCH_LOCK)
    launch.lots_written |= _lot(window)
    if launch.lots_lent & _lot(window):
        launch.lending = launch.lots_lent = 0
        for index in range(launch.core_count):
            call_in_all(Core.at(launch.cores)[index])
    unlock(launch.address + _LAUNCH_LOCK)
    core.lots_unwritten &= ~_lot(window)


@inline
def before_write(core: Core, window: int) -> None:
    """Whatever writes to the tensor in a window of GM calls this first."""
    if core.lots_unwritten & _lot(window):
        _first_write(core, window)


@routine
def _approve(core: Core, window: int) -> int:
    """Tensors may share the host's memory, so a write to any that overlaps this one counts."""
    launch, region, lots = core.launch, core.regions[window], 0
    for index in range(core.region_count):
        other = core.regions[index]
        if other.host < region.host + region.size and region.host < other.host + other.size:
            lots |= _lot(index)
    lock(launch.address + _LAUNCH_LOCK)
    is_approved = launch.lending != 0 and not launch.lots_written & lots
    if is_approved:
        launch.lots_lent |= lots
        launch.lenders[window & LOTS - 1] = window + 1
    unlock(launch.address + _LAUNCH_LOCK)
    return 1 if is_approved else 0


@inline
def may_lend(core: Core, operand: int, source: int) -> bool:
    """Whether a read of GM, for which `access` gave `source`, may be put off."""
    launch, window = core.launch, region_of(operand)
    if not (launch.lending and source) or source == core.stage or launch.lots_written & _lot(window):
        return False
    return launch.lenders[window & LOTS - 1] == window + 1 or _approve(core, window) != 0


@routine
def lend(core: Core, target: int, source: int, rows: int, length: int, pitch: int, column_pitch: int) -> int:
    """Note the whole fractals of a copy from rows to L1, and call in those that it fills in part.

    Gives 0 if the launch has just stopped lending. Then all are called in, and the caller must copy them too.
    """
    hold(core)
    is_lent = core.launch.lending
    core.on_loan, start = _BORROWERS, target - core.base[Hardware.L1]
    for column in range((length + BLOCK - 1) // BLOCK):
        whole = rows // FRACTAL_ROWS if is_lent and column < length // BLOCK else 0
        for band in range(whole):
            loan = loan_at(core, target + column * column_pitch)[band]
            loan.origin, loan.pitch, loan.turned = source + band * FRACTAL_ROWS * pitch + column * BLOCK, pitch, 0
        if whole * FRACTAL_ROWS < rows:
            first = start + column * column_pitch + whole * FRACTAL
            call_in_held(core, Hardware.L1, first, rows * BLOCK - whole * FRACTAL)
    let_go(core)
    return is_lent
