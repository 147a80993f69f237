"""Write the function that calls a kernel with the launch's arguments.

The host gives each argument's bytes. The processor's calling convention may have passed one of them through a pointer.
That of x86-64 may also have split it over two of the kernel's parameters, or dropped it for being empty.
"""

import itertools
import re
from collections.abc import Iterator, Sequence

from ascsim.cpp.kernel import ll
from ascsim.cpp.kernel.threads.text import BOUND_OF, KERNEL_SECTION, START
from ascsim.errors import Refusal
from ascsim.isa.threads.state import RECORD_BYTES, SHAPE_BYTES

ENTRY, ARGUMENTS, BEGIN = "@__ascsim_entry", "@__ascsim_arguments", "@__ascsim_begin"
WORKSPACE_TAKERS = {"@__ascsim_workspace_is_last": -1, "@__ascsim_workspace_precedes_tiling": -2}
"""Under `HAVE_WORKSPACE` a file has one of these functions, and that parameter passes through it."""
OWN_WORKSPACE = "@__ascsim_own_workspace"
"""In the CPU debug mode a file has this function. It takes a word that the launch puts after the arguments."""
_THREAD = "@__ascsim_each_thread"
_WORD = 8


def packed(arguments: Sequence[bytes]) -> list[int]:
    """The arguments as the launch's words. Each starts a word."""
    data = b"".join(argument.ljust(_in_words(len(argument)), b"\0") for argument in arguments)
    return memoryview(data).cast("q").tolist()


def _in_words(size: int) -> int:
    return size + -size % _WORD


def _matchings(widths: Sequence[int | None], sizes: Sequence[int], at: int) -> Iterator[list[tuple[int, int]]]:
    """The offset and size of each parameter's argument. A width of None is a pointer to the argument."""
    if not sizes or not widths:
        yield from [[]] * (not widths and set(sizes) <= {1})
        return
    first, size, after = widths[0], sizes[0], at + _in_words(sizes[0])
    if size == 1:
        yield from _matchings(widths, sizes[1:], after)
    taken = 2 if first is not None and first <= _WORD < size else 1
    if first is None or (len(widths) > 1 and size <= 2 * _WORD if taken == 2 else first < size + _WORD):
        own = [(at, size), (at + _WORD, size)][:taken]
        yield from (own + rest for rest in _matchings(widths[taken:], sizes[1:], after))


def _places(module: ll.Module, widths: Sequence[int | None], sizes: Sequence[int], at: int) -> list[tuple[int, int]]:
    if 'target triple = "x86_64' in module.text:
        found = list(itertools.islice(_matchings(widths, sizes, at), 64))
    else:
        starts = itertools.accumulate(map(_in_words, sizes), initial=at)
        found = [list(zip(starts, sizes, strict=False))] * (len(sizes) == len(widths))
    if len(found) > 1:  # prefer those in which each single byte that is passed is passed as one
        found = [one for one in found if all(size > 1 or w == 1 for (_, size), w in zip(one, widths, strict=True))]
    if len(found) != 1:
        raise Refusal("ascsim cannot tell which bytes are which of this kernel's arguments", "pass no empty struct")
    return found[0]


def entry_text(module: ll.Module, symbol: str, sizes: Sequence[int]) -> str:
    head = ll.head_of(module.text, symbol)
    assert head
    listed = ll.split(head[2][1 : ll.closing(head[2], 0) - 1])
    kinds = [ll.type_and_rest(parameter)[0] for parameter in listed]
    indirect = [bool(re.search(r"\b(byval|byref|dead_on_return)\b", parameter)) for parameter in listed]
    widths = [None if is_pointer else module.bytes_in(kind) for kind, is_pointer in zip(kinds, indirect, strict=True)]
    is_simt = f'"{KERNEL_SECTION}"' in head[2]  # the launch's shape comes first
    if is_simt and list(sizes[:1]) != [SHAPE_BYTES]:
        message = "this SIMT kernel is launched with no count of threads"
        raise Refusal(message, "launch it with <<<grid, threads, bytes, stream>>>, from a file of SIMT", "unsupported")
    places = _places(module, widths, sizes[is_simt:], SHAPE_BYTES * is_simt)
    steps, end = [f"call void {BEGIN}()"] * (not is_simt), sum(map(_in_words, sizes))
    if ll.head_of(module.text, OWN_WORKSPACE):
        steps.append(f"%own = load ptr, ptr getelementptr (i8, ptr {ARGUMENTS}, i64 {end})")
        steps.append(f"call void {OWN_WORKSPACE}(ptr %own)")
        end += _WORD
    for index, (kind, (at, size), width) in enumerate(zip(kinds, places, widths, strict=True)):
        steps.append(f"%at{index} = getelementptr i8, ptr {ARGUMENTS}, i64 {at}")
        if width is None:
            steps.append(f"%given{index} = alloca [{size} x i8], align 64")
            steps.append(f"call void @llvm.memcpy.p0.p0.i64(ptr %given{index}, ptr %at{index}, i64 {size}, i1 false)")
        else:
            steps.append(f"%given{index} = load {kind}, ptr %at{index}, align 1")
    passed = [f"{kind} %given{index}" for index, kind in enumerate(kinds)]
    for taker, position in WORKSPACE_TAKERS.items():
        if sizes and ll.head_of(module.text, taker):
            start = sum(map(_in_words, sizes[:position]))
            index = next((index for index, (at, _) in enumerate(places) if at == start), -1)
            if index < 0 or kinds[index] != "ptr" or indirect[index]:
                hint = "it is the last parameter, or the one before it under HAVE_TILING"
                raise Refusal("HAVE_WORKSPACE is defined, but this kernel's workspace is no pointer", hint)
            steps.append(f"%workspace = call ptr {taker}({passed[index]})")
            passed[index] = "ptr %workspace"
    steps.append(f"call void {symbol}({', '.join(passed)})")
    lines = [f"{ARGUMENTS} = external constant [{end} x i8]"]
    if is_simt:
        lines += [f"define internal void {_THREAD}() null_pointer_is_valid {{", *steps, "ret void", "}"]
        lines += [f"declare void {START}(ptr, ptr, i64, i32)"] * (f"{START}(" not in module.text)
        steps = [f"call void {BEGIN}()", f"%bound = call i32 {BOUND_OF}(ptr {symbol})"]
        steps += [f"call void {START}(ptr {_THREAD}, ptr {ARGUMENTS}, i64 {min(end, RECORD_BYTES)}, i32 %bound)"]
    return "\n".join((*lines, f"define void {ENTRY}() null_pointer_is_valid {{", *steps, "ret void", "}"))
