"""Turn what the compiler and the linker print into findings at the user's lines."""

import os
import re
from collections.abc import Iterator

from ascsim.findings import Finding, Place

_LINE = re.compile(r"^(.+?):(\d+):\d+: (fatal error|error|note): (.*)$", re.MULTILINE)
_LEADS_HERE = ("in instantiation of", "while substituting", "in call to", "while checking", "in implicit")
_UNDEFINED = re.compile(
    r"^(?:\S*ld\S*: )?(?:(.+?):(\d+):)?.*?: (undefined reference to .*|multiple definition of [^;]*)", re.MULTILINE
)
_MOST_NOTES = 3
_HINTS = {
    r"'(\S*/)?(hccl|hcomm)\w*(\.h'|')": "ascsim emulates one card, and has no API for communication between cards",
    r"'(\S*/)?conv(3d|backprop)\w*(\.h'|')": "ascsim does not have the high-level API for convolution",
    r"'(\S*/)?tensor_api/\S*' file not found": "ascsim does not have the tensor API, `AscendC::Te`",
    r"'(threadIdx|dim3|__simt_vf__|__launch_bounds__)'": "SIMT needs Ascend 950; see --soc, or bisheng's --enable-simt",
    "file not found$": "name the folder that has it with -I",
}
"""By what the message has in it."""


def _finding(message: str, lines: list[tuple[str, int]], notes: list[str]) -> Finding:
    message = message.replace("ascsim::detail::", "AscendC::").replace("_Float16", "half")
    hint = next((hint for pattern, hint in _HINTS.items() if re.search(pattern, message, re.IGNORECASE)), "")
    places = (Place(*lines[0], callers=tuple(lines[1:])),) if lines else ()
    return Finding("compile-error", "error", message, places, hint, tuple(list(dict.fromkeys(notes))[:_MOST_NOTES]))


def _errors(text: str, hidden: tuple[str, ...]) -> Iterator[Finding]:
    groups: list[tuple[str, list[tuple[str, int]], list[str]]] = []
    for file, line, severity, message in _LINE.findall(text):
        place = [] if (file := os.path.abspath(file)).startswith(hidden) else [(file, int(line))]
        if severity != "note":
            groups.append((message, place, []))
        elif groups and message.startswith(_LEADS_HERE):
            groups[-1][1].extend(place)
        elif groups and place and not message.startswith("expanded from"):
            groups[-1][2].append(f"{os.path.basename(file)}:{line}: {message}")
        elif groups and message.startswith("candidate") and "requires" not in message:
            groups[-1][2].append(message)
    return (_finding(*group) for group in groups)


def findings_in(text: str, hidden: tuple[str, ...]) -> list[Finding]:
    found = list(_errors(text, hidden))
    for file, line, message in _UNDEFINED.findall(text):
        hint = "name the file that defines it with --source" if message.startswith("undefined") else ""
        hint += ", or launch the kernels from Python with ascsim.cpp.load" * message.endswith("`main'")
        found.append(Finding("compile-error", "error", message, (Place(file, int(line)),) if file else (), hint))
    return list({(one.message, one.places): one for one in found}.values()) or [_finding(text, [], [])]
