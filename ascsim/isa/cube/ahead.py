"""While one Mmad runs, bring the next one's operands into the host's cache.

It guesses that they go on along k in GM from those that are on loan now. A wrong guess costs only time.
"""

from typing import Annotated

from ascsim.isa.loans import loan_at
from ascsim.isa.state import Core
from ascsim.native.primitives import prefetch
from ascsim.native.routine import inline
from ascsim.native.structs import NativeStruct

CACHE_LINE = 64
_SIZE = 2
"""Only 16-bit elements are lent."""


class _Rows(NativeStruct):
    start: int
    length: int
    pitch: int
    count: int


class Ahead(NativeStruct):
    operands: Annotated[list[_Rows], 2]
    share: int
    """Rows for each call of `fetch_some`."""


@inline
def _next_rows(rows: _Rows, core: Core, fractal: int, across: int, k: int) -> int:
    loan, rows.count = loan_at(core, fractal), 0
    if loan.origin:
        rows.start, rows.pitch = loan.origin + k * (loan.pitch if loan.turned else _SIZE), loan.pitch
        rows.count, rows.length = (k, across * _SIZE) if loan.turned else (across, k * _SIZE)
    return rows.count


@inline
def plan(ahead: Ahead, core: Core, a: int, b: int, m: int, n: int, k: int, calls: int) -> None:
    count = _next_rows(ahead.operands[0], core, b, n, k) + _next_rows(ahead.operands[1], core, a, m, k)
    ahead.share = (count + calls - 1) // calls


@inline
def fetch_some(ahead: Ahead) -> None:
    for _ in range(ahead.share):
        rows = ahead.operands[0 if ahead.operands[0].count else 1]
        if not rows.count:
            ahead.share = 0
            return
        for line in range(rows.start & -CACHE_LINE, rows.start + rows.length, CACHE_LINE):
            prefetch(line)
        rows.start, rows.count = rows.start + rows.pitch, rows.count - 1
