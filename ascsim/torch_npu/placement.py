"""Let PyTorch put tensors on `npu`. They stay in host memory, and their storage remembers the device.

So `.npu()` and `.cpu()` copy exactly when they would with a card, and a kernel's writes reach the same tensors.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, Self

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._device import _device_constructors

from ascsim.settings import OWN_THREAD
from ascsim.soc.chips import DEVICES
from ascsim.torch_npu import amp, calls, operators

_MARK = "_ascsim_device"
_CPU = torch.device("cpu")
_MOVES = (torch.Tensor.to, torch.Tensor.cpu, torch.Tensor.type_as)
_QUERIES: dict[Any, Callable[[Any], Any]] = {
    vars(torch._C.TensorBase)["device"].__get__: lambda place: place,
    vars(torch._C.TensorBase)["is_cpu"].__get__: lambda place: False,
    **dict.fromkeys((torch.Tensor.get_device, vars(torch)["get_device"]), lambda place: place.index),
}
"""What a tensor on an NPU answers."""
_GET_DEFAULT_DEVICE = torch.get_default_device
_BACKWARD: Any = torch.autograd.function.BackwardCFunction.apply
_BEFORE_THE_CPU = 5
"""A priority among PyTorch's ways of saving a storage."""
_SET_DEFAULT_DEVICE = torch.set_default_device
_CONSTRUCTORS = _device_constructors()
_PARSE_TO = torch._C._nn._parse_to
_OPERATORS = torch._ops.OpOverload, torch._ops.OpOverloadPacket

faults: list[BaseException] = []
"""Those of an extension's launches. As with a card, the next call of PyTorch's raises them."""


def raise_fault(*arguments: Any, **keywords: Any) -> None:
    if faults:
        first = faults[0]
        faults.clear()
        raise first


class Device(str):
    """What `torch.device("npu")` gives. It is a string, so that PyTorch's own functions take it as a device."""

    type = "npu"
    current = 0
    index: Any

    def __new__(cls, index: int | None = None) -> Self:
        if index is not None and index not in range(DEVICES):
            raise RuntimeError(f"there is no device npu:{index}; the devices are 0 to {DEVICES - 1}")
        device = super().__new__(cls, "npu" if index is None else f"npu:{index}")
        device.index = index
        return device

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (self.index,)

    def __enter__(self) -> Self:
        _defaults.devices.append(self)
        return self

    def __exit__(self, *failure: Any) -> None:
        _defaults.devices.pop()

    def __repr__(self) -> str:
        return "device(type='npu')" if self.index is None else f"device(type='npu', index={self.index})"


class _Defaults(threading.local):
    """Where a thread's new tensors go: `set_default_device`'s choice, then those of the open `with` blocks."""

    def __init__(self) -> None:
        self.devices: list[Device | None] = [None]


_defaults = _Defaults()


def parse(value: Any) -> Device | None:
    """The NPU that an argument names, if it names one."""
    if not isinstance(value, str):
        return None
    kind, colon, index = value.partition(":")
    return Device(int(index) if colon else None) if kind == "npu" and (index.isdecimal() or not colon) else None


def resolve(device: Any = None) -> Device:
    """A device with an index, from a number, a name, or None for the current one."""
    named = Device(device) if device is None or isinstance(device, int) else parse(device)
    if named is None:
        raise ValueError(f"expected an npu device, not {device!r}")
    return Device(Device.current) if named.index is None else named


def _storage(tensor: Any) -> Any:
    return tensor.untyped_storage() if torch._C._has_storage(tensor) else None


def place_of(tensor: Any) -> Device | None:
    return getattr(_storage(tensor), _MARK, None)


def _tensors(values: Any) -> Iterator[Any]:
    for value in values:
        if isinstance(value, torch.Tensor):
            yield value
        elif isinstance(value, list | tuple) and value and isinstance(value[0], torch.Tensor):
            yield from _tensors(value)


def _run(mode: Any, place: Device | None, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    running = calls.running
    outer = running.place, running.mode
    running.place, running.mode = place, mode
    try:
        if not place:
            return function(*arguments, **keywords)
        if isinstance(function, _OPERATORS):
            function = operators.on_npu(function, arguments, keywords)
        with amp.for_one_call():
            return function(*arguments, **keywords)
    finally:
        running.place, running.mode = outer


def _call(mode: Any, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Run on the CPU, and mark the results with the device that was asked for, or else with that of the inputs."""
    inputs, wanted = list(_tensors((*arguments, *keywords.values()))), keywords.get("device")
    if function in _MOVES or function is _PARSE_TO:
        devices = (value for value in arguments if isinstance(value, str | torch.device))
        others = (place_of(other) or _CPU for other in inputs[1:])
        wanted = _CPU if function is torch.Tensor.cpu else wanted or next(devices, None) or next(others, None)
        arguments = tuple(_CPU if parse(value) else value for value in arguments)
    if named := parse(wanted):
        keywords = keywords | {"device": _CPU} if "device" in keywords else keywords
    source = resolve(named) if named else next(filter(None, map(place_of, inputs)), None)
    result = _run(mode, source, function, arguments, keywords)
    raise_fault()
    if function is _PARSE_TO:
        return (named, *result[1:]) if named else result
    place = source if named or wanted is None else None
    if wanted is not None and isinstance(result, torch.Tensor):
        storage = _storage(result)
        borrowed = any(_storage(one) is storage for one in inputs) or (storage is not None and not storage.resizable())
        result = result.clone() if borrowed and place_of(result) != place else result
    for output in _tensors((result,)) if place else ():
        if (storage := _storage(output)) is not None and not any(_storage(one) is storage for one in inputs):
            setattr(storage, _MARK, place)
    return result


class _Placement(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        keywords = kwargs or {}
        if args and type(func).__hash__ is not None and (answer := _QUERIES.get(func)):
            return answer(place) if (place := place_of(args[0])) else func(*args)
        if func is torch.device:
            kind, index = [*args, *dict(keywords).values(), None, None][:2]
            if named := parse(kind):
                return named if index is None else Device(index)
        if _defaults.devices[-1] and keywords.get("device") is None and func in _CONSTRUCTORS:
            keywords = keywords | {"device": _defaults.devices[-1]}
        return _call(self, func, tuple(args), keywords)


def _set_default_device(device: Any) -> None:
    _defaults.devices[0] = parse(device)
    _SET_DEFAULT_DEVICE(None if parse(device) else device)


def _get_default_device() -> Any:
    return resolve(_defaults.devices[-1]) if _defaults.devices[-1] else _GET_DEFAULT_DEVICE()


def _backward(context: Any, *gradients: Any) -> Any:
    """A backward function in Python. Autograd has made its gradients unseen, so they go where the loss is."""
    if not (place := calls.running.place):
        return _BACKWARD(context, *gradients)
    with torch._C.DisableTorchFunction():
        for gradient in _tensors(gradients):
            if (storage := _storage(gradient)) is not None and not place_of(gradient):
                setattr(storage, _MARK, place)
    with calls.back_in_the_program():
        return _BACKWARD(context, *gradients)


def _saved_place(storage: Any) -> str | None:
    place = getattr(storage, _MARK, None)
    return f"npu:{place.index}" if place else None


def _restored(storage: Any, location: str) -> Any:
    """None leaves another device's storage to PyTorch."""
    if not parse(location):
        return None
    setattr(storage, _MARK, resolve(location))
    return storage


def _storage_to_npu(self: Any, device: Any = None) -> Any:
    place = resolve(device)
    return self if getattr(self, _MARK, None) == place else _restored(self.clone(), place)


def _tensor_to_npu(self: Any, device: Any = None, non_blocking: bool = False, **options: Any) -> Any:
    return self.to(self.device if device is None and self.is_npu else resolve(device), **options)


def _module_to_npu(self: Any, device: Any = None) -> Any:
    return self.to(resolve(device))


class _UntilTheThreadEnds:
    """PyTorch frees a thread's modes only after `join` has returned, and aborts if Python has ended by then."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()
        _Placement().__enter__()

    def __del__(self) -> None:
        while threading.get_ident() == self._thread and torch._C._len_torch_function_stack():
            torch._C._pop_torch_function_stack()


def take_over() -> None:
    """Do all this in the calling thread, and in each thread that starts from now on."""
    for owner, name, member in (
        (torch.Tensor, "npu", _tensor_to_npu),
        (torch.Tensor, "is_npu", property(lambda tensor: isinstance(tensor.device, Device))),
        (torch, "set_default_device", _set_default_device),
        (torch, "get_default_device", _get_default_device),
        (torch.UntypedStorage, "npu", _storage_to_npu),
        (torch.autograd.function.BackwardCFunction, "apply", _backward),
        (torch.nn.Module, "npu", _module_to_npu),
    ):
        setattr(owner, name, member)
    torch.serialization.register_package(_BEFORE_THE_CPU, _saved_place, _restored)
    profiler, own = threading.getprofile(), threading.local()

    def in_new_thread(frame: Any, event: str, argument: Any) -> None:
        """A mode belongs to one thread, and a profile function is Python's only hook at the start of another."""
        sys.setprofile(profiler)
        if not threading.current_thread().name.startswith(OWN_THREAD):
            own.mode = _UntilTheThreadEnds()

    threading.setprofile(in_new_thread)
    _Placement().__enter__()
