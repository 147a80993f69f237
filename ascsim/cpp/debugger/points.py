"""The places at which a kernel can stop.

Before the kernel is simplified, each of the user's lines gets a call of `LINE`, and each variable's address is given to
`VARIABLE`. So every variable stays in memory, and is up to date at each line.
"""

import re
from dataclasses import dataclass

from ascsim.cpp.kernel import ll
from ascsim.cpp.types import Type

LINE, VARIABLE = "@__ascsim_line", "@__ascsim_variable"
_DECLARED = re.compile(r"    #dbg_declare\(ptr (\S+), (!\d+), !DIExpression\((DW_OP_deref)?\), (!\d+)\)")
_NO_LINE = re.compile(r"  (br label|%\S+ = phi|call void @llvm\.lifetime)")


def marked(module: ll.Module) -> str:
    """A module's text with the two calls. The module's hidden folders say which lines are not the user's."""
    lines: list[str] = []
    last = None

    def own_line(location: str) -> tuple[str, int] | None:
        return next(iter(module.lines_at(location)), None)

    for line in module.text.split("\n"):
        if declared := _DECLARED.fullmatch(line):
            pointer, variable, is_indirect, location = declared.groups()
            if own_line(location) or (
                module.field(variable, "name") == "this" and own_line(module.field(variable, "scope"))
            ):
                if is_indirect:  # a struct that is passed through a pointer, as any large one is on Arm
                    lines.append(f"  %ascsim.passed{len(lines)} = load ptr, ptr {pointer}")
                    pointer = f"%ascsim.passed{len(lines) - 1}"
                line = f"  call void {VARIABLE}(ptr {pointer}), !dbg {location}, !ascsim {variable}"
        elif not line.startswith("  "):
            last = None
        elif line[2] not in " ]" and not _NO_LINE.match(line) and (at := re.search(r", !dbg (!\d+)", line)):
            if (own := own_line(at[1])) not in (None, last):
                lines.append(f"  call void {LINE}(), !dbg {at[1]}")
            last = own or last
        lines.append(line)
    return "\n".join(
        [*lines, f"declare void {LINE}() nomerge nounwind", f"declare void {VARIABLE}(ptr) nomerge nounwind"]
    )


@dataclass(frozen=True)
class Variable:
    name: str
    type: Type
    line: int
    word: int
    """Of the core's frame: it holds the variable's address."""


@dataclass(frozen=True)
class Frame:
    function: str
    file: str
    line: int
    call: str
    """The same for all lines of one call of the function."""
    variables: list[Variable]


class Points:
    """Those of one kernel, for one kind of core."""

    def __init__(self, module: ll.Module) -> None:
        self.module = module
        self._declared: dict[tuple[str, str], dict[str, Variable]] = {}
        """By scope, and the call that it was inlined at."""

    def declare(self, step: ll.Step, word: int) -> None:
        field = self.module.field
        scope, name = (field(step.note, "scope"), field(step.location, "inlinedAt")), field(step.note, "name")
        kind, line = Type(self.module, field(step.note, "type")), int(field(step.note, "line") or 0)
        self._declared.setdefault(scope, {})[name] = Variable(name, kind, line, word)

    def frames(self, location: str) -> list[Frame]:
        """The user's, innermost first."""
        if not location:
            return []
        field, lines = self.module.field, self.module.lines_at
        scope, call, variables = field(location, "scope"), field(location, "inlinedAt"), []
        if lines(location) == lines(call):
            return self.frames(call)
        file, line = lines(location)[0]
        while True:
            variables += [one for one in self._declared.get((scope, call), {}).values() if one.line <= line]
            if "DISubprogram" in self.module.metadata[scope]:
                return [Frame(field(scope, "name"), file, line, call, variables), *self.frames(call)]
            scope = field(scope, "scope")
