"""Turn LLVM modules into machine code for this host, and load it into the process."""

import hashlib
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from ascsim.native import cache as disk
from ascsim.native.notices import say_once

_lock = threading.RLock()
_loaded: dict[str, int] = {}

if hasattr(os, "register_at_fork"):  # a child must not inherit a compilation that is under way
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


@cache
def cpu() -> tuple[str, str]:
    """The host CPU's name and features, as Numba's own settings would have them."""
    name = os.environ.get("NUMBA_CPU_NAME")
    features = os.environ.get("NUMBA_CPU_FEATURES", "" if name == "generic" else None)
    if features is None:
        found = llvm.get_host_cpu_features()
        if os.environ.get("NUMBA_ENABLE_AVX") == "0":
            found.update({feature: False for feature in found if feature.startswith(("avx", "f16c", "fma"))})
        features = found.flatten()
    return name or llvm.get_host_cpu_name(), features


def has(feature: str) -> bool:
    """Whether generated code may use an x86 feature such as `avx2`, or `neon`."""
    if feature == "neon":
        return llvm.get_process_triple().startswith(("aarch64", "arm64"))
    return f"+{feature}" in cpu()[1].split(",")


@cache
def target_machine(effort: int) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = cpu()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(name, features, opt=effort, codemodel="jitdefault", jit=True)


@cache
def _engine() -> Any:
    # The engine takes the target machine for itself, so it gets one that nothing else uses.
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine.__wrapped__(0))


def parse(text: str) -> Any:
    module = llvm.parse_assembly(text)
    module.triple = llvm.get_process_triple()
    module.data_layout = str(target_machine(0).target_data)
    return module


def _pass_builder(module: Any, symbol: str) -> Any:
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != symbol:
            value.linkage = "internal"
    return llvm.create_pass_builder(target_machine(3), llvm.create_pipeline_tuning_options(speed_level=3))


def simplify(module: Any, symbol: str) -> None:
    """Tidy in ways that suit any host, keeping only what `symbol` needs."""
    passes = llvm.create_new_module_pass_manager()
    for name in ("sroa", "always_inliner", "global_dead_code_eliminate", "sroa", "instruction_combine", "simplify_cfg"):
        getattr(passes, f"add_{name}_pass")()
    passes.run(module, _pass_builder(module, symbol))


def optimise(module: Any, symbol: str) -> None:
    """Optimise fully, keeping only what `symbol` needs."""
    builder = _pass_builder(module, symbol)
    builder.getModulePassManager().run(module, builder)


def emit(module: Any, effort: int) -> bytes:
    module.verify()
    return bytes(target_machine(effort).emit_object(module))


def key_for(text: str) -> str:
    """A cache key for `text` that also covers the host and the code generator."""
    host = (llvm.get_process_triple(), cpu(), llvmlite.__version__, llvm.llvm_version_info, sys.version_info[:2])
    return hashlib.sha256(f"{host}{text}".encode()).hexdigest()[:40]


def is_at_hand(symbol: str) -> bool:
    return symbol in _loaded or disk.has(symbol)


def obtain(symbol: str, build: Callable[[], bytes]) -> int:
    """The address of `symbol`, whose name must determine its code. `build` is the last resort."""
    with _lock:
        if symbol not in _loaded:
            code = disk.load(symbol)
            if code is None:
                code = build()
                if failure := disk.store(symbol, code):
                    say_once(f"compiled code cannot be kept in {disk.folder()} ({failure}); set ASCSIM_CACHE_DIR")
            _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
            _engine().finalize_object()
            _loaded[symbol] = _engine().get_function_address(symbol)
            llvm.add_symbol(symbol, _loaded[symbol])
        return _loaded[symbol]
