"""The host memory behind a core's local memories.

A core borrows an arena for one block. The last one returned is the first one lent, so a thread that runs block after
block keeps working in memory that its cache holds. Only what the last borrower wrote needs poisoning again.
"""

from typing import Annotated

from ascsim.isa.access import OUT_OF_MEMORY
from ascsim.isa.faults import report
from ascsim.isa.loans import Loan, write_off
from ascsim.isa.state import MEMORIES, POISON, SCRATCH, SPARSE_INDICES, Core
from ascsim.native.primitives import address_of, allocate, fill_bytes, store_release
from ascsim.native.routine import inline
from ascsim.native.structs import NativeStruct, Words
from ascsim.soc.units import FRACTAL

_FURNISHED = Core.layout["furnished"][0]
_PAGE = 4096
_STAGGER = 5 * 64
"""Keeps equal offsets in two memories out of one set of the host's cache."""


class _Arena(NativeStruct):
    next: int
    written: Annotated[Words, MEMORIES]
    thread_room: Annotated[Words, 3]


@inline
def borrow(core: Core) -> None:
    """The scheduler's lock must be held. Leaves `core.arena` 0 if there is none to spare."""
    core.arena = core.launch.spare_arenas[core.kind]
    if core.arena:
        core.launch.spare_arenas[core.kind] = _Arena.at(core.arena).next


@inline
def furnish(core: Core) -> None:
    """Give a core fresh memories."""
    is_new, total = not core.arena, (MEMORIES + 2) * 2 * _PAGE + SCRATCH + SPARSE_INDICES
    for memory in range(MEMORIES):
        total += core.size[memory]
    if is_new:
        core.arena = allocate(total + total // FRACTAL * Loan.nbytes)
        if not core.arena:
            report(core, OUT_OF_MEMORY, total)
            return
    arena, address = _Arena.at(core.arena), core.arena + _PAGE
    for memory in range(MEMORIES):
        core.base[memory] = (address + _PAGE & -_PAGE) + memory * _STAGGER
        fill_bytes(core.base[memory], POISON, core.size[memory] if is_new else arena.written[memory])
        core.written[memory] = 0
        address = core.base[memory] + core.size[memory]
    core.scratch, core.visited, core.thread_room = address + _PAGE & -_PAGE, 0, address_of(arena.thread_room)
    core.loans = core.arena + total
    store_release(core.address + _FURNISHED, core.block + 1)


@inline
def give_back(core: Core) -> None:
    """The scheduler's lock must be held."""
    if core.arena:
        write_off(core)
        arena = _Arena.at(core.arena)
        for memory in range(MEMORIES):
            arena.written[memory] = core.size[memory] if core.visited else core.written[memory]
        arena.next, core.launch.spare_arenas[core.kind], core.arena = core.launch.spare_arenas[core.kind], core.arena, 0
