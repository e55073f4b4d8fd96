"""The library's structs and functions for ctypes, as its headers declare them."""

from __future__ import annotations

import ctypes
import functools
import re
from pathlib import Path
from typing import Any, NamedTuple

HEADERS = (Path(__file__).resolve().parents[2] / "include" / "gravane").glob("*.h")
TEXT = re.sub(r"(?s)/\*.*?\*/|\bconst\b", "", "".join(path.read_text() for path in HEADERS))
STRUCTS = dict(re.findall(r"(?s)struct (\w+) \{(.*?)\}", TEXT))
ENUMS = dict(re.findall(r"(?s)enum (\w+) \{(.*?)\}", TEXT))
FUNCTIONS = {
    name: f"{result} result, {parameters}"
    for result, name, parameters in re.findall(r"(?ms)^GVN_API (.*?)(\w+)\((.*?)\);", TEXT)
}
CONSTANTS = {name: int(value) for name, value in re.findall(r"#define (\w+) (\d+)\n", TEXT)}
for body in ENUMS.values():
    number = -1
    for member, given in re.findall(r"(\w+)(?: = (\d+))?", body):
        CONSTANTS[member] = number = int(given or number + 1)


class Declaration(NamedTuple):
    base: str
    stars: int = 0
    length: int = 0

    @classmethod
    def of(cls, base: str, declarator: str) -> Declaration:
        length = "".join(re.findall(r"\[(\w+)\]", declarator))
        return cls(base, declarator.count("*"), CONSTANTS.get(length) or int(length or 0))

    def ctype(self) -> Any:
        if self.length:
            return self._replace(length=0).ctype() * self.length
        if self.base in STRUCTS and self.stars < 2:
            return ctypes.POINTER(struct(self.base)) if self.stars else struct(self.base)
        if self.stars:
            return ctypes.c_char_p if self[:2] == ("char", 1) else ctypes.c_void_p
        name = re.sub(r"(?<=\d)_t$|(?<=^u)nsigned$", "", self.base)
        return ctypes.c_int if self.base in ENUMS else getattr(ctypes, f"c_{name}", None)

    def convert(self, value: Any) -> Any:
        """A word stands for the member of an enum that ends in it."""
        if isinstance(value, str) and self.base in ENUMS:
            return CONSTANTS[re.findall(rf"\w+_{value.upper()}\b", ENUMS[self.base])[0]]
        if isinstance(value, (str, Path)):
            return str(value).encode()
        return view(value) if self.base == "gvn_array" and hasattr(value, "dtype") else value


@functools.cache
def fields(name: str) -> dict[str, Declaration]:
    return {
        re.findall(r"\w+", declarator)[0]: Declaration.of(base, declarator)
        for base, declarators in re.findall(r"(\w+)([^;]+);", STRUCTS[name])
        for declarator in declarators.split(",")
    }


@functools.cache
def signature(name: str) -> list[Declaration]:
    """The result, and then the parameters."""
    return [Declaration.of(*each) for each in re.findall(r"(\w+)( [^,]+)", FUNCTIONS[name])]


@functools.cache
def struct(name: str) -> Any:
    members = [(member, declared.ctype()) for member, declared in fields(name).items()]
    return type(name, (ctypes.Structure,), {"_fields_": members})


def view(values: Any) -> Any:
    """A gvn_array that keeps its NumPy array alive."""
    kind = ["", "float32", "float64", "int32", "int64"].index(values.dtype.name)
    strides = tuple(stride // values.itemsize for stride in values.strides)
    array = struct("gvn_array")(kind, values.ndim, values.shape, strides, values.ctypes.data)
    array.values = values
    return array
