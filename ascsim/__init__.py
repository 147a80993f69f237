"""An emulator of Huawei Ascend AI Cores.

Kernels are written with `ascsim.asc`, which has pyasc's API. Importing this package loads none of that.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

_HOMES = {
    "AscsimError": "errors",
    "CompileError": "errors",
    "DeviceFault": "errors",
    "KernelError": "errors",
    "UsageError": "errors",
    "Finding": "findings",
    "Place": "findings",
    "LaunchResult": "device.run",
    "Profile": "timing.profile",
    "Session": "device.sessions",
    "session": "device.sessions",
    "configure": "settings",
    "install": "aliases",
}
_PACKAGES = ("asc", "cpp", "dump", "gemm", "host", "inputs", "rtc", "samples", "std")
__all__ = [*_HOMES]

if TYPE_CHECKING:
    from ascsim.aliases import install as install
    from ascsim.device.sessions import session as session
    from ascsim.settings import configure as configure


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return importlib.import_module(f"ascsim.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'ascsim' has no attribute {name!r}")
    return getattr(importlib.import_module(f"ascsim.{_HOMES[name]}"), name)
