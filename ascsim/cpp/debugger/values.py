"""Evaluate an expression on a stopped core, and show its value.

An expression is a variable with any of `.field`, `->field` and `[index]`, perhaps after `*` and before `@count`.
"""

import ctypes
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

import numpy as np

from ascsim.cpp.debugger.points import Frame
from ascsim.cpp.types import Type
from ascsim.isa.loans import call_in_all
from ascsim.isa.state import Core, Region
from ascsim.soc.dtypes import DataType, uint8
from ascsim.soc.units import MEMORY_AT, Hardware, TPosition

_SHOWN, _MOST = 16, 1 << 16
"""Elements that are shown unless `@` asks for more, and the most that it can."""
_DEPTH = 3
_STEP = re.compile(r"\s*(?:(?:\.|->)\s*(\w+)|\[((?:[^\[\]]|\[[^\]]*\])+)\])")


class Unknown(Exception):
    """An expression has no value."""


@dataclass(frozen=True)
class Value:
    type: Type
    address: int
    memory: Hardware = Hardware.GM
    """GM stands for any plain pointer."""


class Evaluator:
    def __init__(self, core: Core, frame: Frame, own: Mapping[range, int]) -> None:
        """`own` has the host's address for each range of the kernel's own."""
        self.core, self.frame = core, frame
        call_in_all(core.address)
        regions = Region.at(cast(int, core.regions))
        spans = {range((one := regions[i]).device, one.device + one.size): one.host for i in range(core.region_count)}
        self._spans = {memory: {range(core.size[memory]): core.base[memory]} for memory in MEMORY_AT.values()}
        self._spans[Hardware.GM] = spans | dict(own)

    def _read(self, memory: Hardware, address: int, size: int) -> bytes:
        for span, host in self._spans[memory].items():
            if address in span and address + size <= span.stop:
                return ctypes.string_at(host + address - span.start, size)
        raise Unknown(f"there are no {size} bytes at {address:#x}{f' in {memory.name}' * bool(memory)}")

    def _whole(self, value: Value) -> int:
        dtype = value.type.dtype
        if not (value.type.is_pointer or (dtype and dtype.is_int())):
            raise Unknown(f"{value.type.name} is not a whole number")
        data = self._read(value.memory, value.address, value.type.size)
        return int.from_bytes(data, "little", signed=bool(dtype and dtype.is_signed()))

    def _followed(self, value: Value) -> Value:
        return self._item(value, 0) if value.type.is_reference else value

    def _member(self, value: Value, name: str) -> Value:
        value = self._item(value, 0) if value.type.is_pointer else value
        for field, offset, kind in reversed(value.type.fields):
            if field == name:
                return self._followed(Value(kind, value.address + offset, value.memory))
        raise Unknown(f"{value.type.name} has no field {name}")

    def _elements(self, value: Value) -> tuple[Value, int | None] | None:
        """The first element of a tensor, an array or a pointer, and how many there are if that is known."""
        kind = value.type
        if kind.name.startswith("LocalTensor<"):
            place = self._member(value, "address_")
            position, start, length = (
                self._whole(self._member(place, f)) for f in ("logicPos", "bufferAddr", "dataLen")
            )
            if not (memory := MEMORY_AT.get(TPosition(min(position, TPosition.MAX)))):
                raise Unknown("the tensor has no memory yet")
            return Value(kind.argument, start, memory), length // kind.argument.size
        if kind.name.startswith("GlobalTensor<"):
            return self._item(self._member(value, "address_"), 0), self._whole(
                self._member(value, "bufferSize_")
            ) or None
        if not (kind.element and kind.element.size):
            return None
        if kind.is_pointer:
            return Value(kind.element, self._whole(value)), None
        return Value(kind.element, value.address, value.memory), kind.size // kind.element.size

    def _item(self, value: Value, index: int) -> Value:
        if not (found := self._elements(value)):
            raise Unknown(f"{value.type.name} has no elements")
        return Value(found[0].type, found[0].address + index * found[0].type.size, found[0].memory)

    def _named(self, name: str) -> Value:
        for variable in self.frame.variables:
            if variable.name == name:
                address = ctypes.c_int64.from_address(self.core.frame + 8 * variable.word).value
                return self._followed(Value(variable.type, address))
        if name != "this" and any(variable.name == "this" for variable in self.frame.variables):
            own = self._item(self._named("this"), 0)
            if any(field == name for field, _, _ in own.type.fields):
                return self._member(own, name)
        raise Unknown(f"there is no variable {name} here")

    def _number(self, text: str) -> int:
        return int(text) if text.strip().isdecimal() else self._whole(self._value(text))

    def _value(self, text: str) -> Value:
        if (text := text.strip()).startswith("*"):
            return self._item(self._value(text[1:]), 0)
        if not (found := re.match(r"[A-Za-z_]\w*", text)):
            raise Unknown(f"cannot read {text!r}; write a variable, with any of .field, [index], * and @count")
        value, rest = self._named(found[0]), text[found.end() :]
        while step := _STEP.match(rest):
            value = self._member(value, step[1]) if step[1] else self._item(value, self._number(step[2]))
            rest = rest[step.end() :]
        if rest:
            raise Unknown(f"cannot read {rest.strip()!r}; there is no arithmetic, and no call")
        return value

    def _numbers(self, first: Value, dtype: DataType, count: int) -> list[str]:
        data = self._read(first.memory, first.address, count * dtype.sizeof())
        return [first.type.members.get(one) or str(one).lower() for one in np.frombuffer(data, dtype.numpy)]

    def _listed(self, first: Value, count: int, depth: int, is_cut: bool = False) -> str:
        kind = first.type
        if dtype := kind.dtype or (uint8 if kind.size == 1 else None):
            items = self._numbers(first, dtype, count) if count else []
        else:
            items = [self._shown(Value(kind, first.address + i * kind.size, first.memory), depth) for i in range(count)]
        return "{" + ", ".join([*items, *["..."] * is_cut]) + "}"

    def _shown(self, value: Value, depth: int = _DEPTH) -> str:
        kind = value.type
        try:
            if kind.dtype:
                return self._numbers(value, kind.dtype, 1)[0]
            if kind.is_pointer:
                return f"{self._whole(value):#x}"
            if found := self._elements(value):
                first, count = found
                place = "" if kind.element else f"{first.memory.name} {first.address:#x} "
                shown = min(_SHOWN if count is None else count, _SHOWN)
                if count is None:  # a GlobalTensor need not know its size
                    ends = (span.stop for span in self._spans[first.memory] if first.address in span)
                    shown = min(shown, (next(ends, first.address + first.type.size) - first.address) // first.type.size)
                return place + self._listed(first, shown, depth - 1, shown != count)
            fields = [name for name, _, _ in kind.fields if name != "state_"]  # that is ours
            if not (depth and fields):
                return f"<{kind.name}>"
            return (
                "{"
                + ", ".join(f"{name} = {self._shown(self._member(value, name), depth - 1)}" for name in fields)
                + "}"
            )
        except Unknown as unknown:
            return f"<{unknown}>"

    def show(self, expression: str) -> str:
        text, has_count, count = expression.partition("@")
        value = self._value(text)
        if not has_count:
            return self._shown(value)
        if not 0 < (number := self._number(count)) <= _MOST:
            raise Unknown(f"the count after @ is from 1 to {_MOST}")
        return self._listed((self._elements(value) or (value,))[0], number, _DEPTH)
