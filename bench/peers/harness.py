"""What every system's comparison shares: settings, timing, results, and the way into Gravane."""

from __future__ import annotations

import ctypes
import functools
import importlib
import json
import math
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal


@dataclass(frozen=True)
class Settings:
    gravane: Path
    data: Path
    device: str
    threads: int
    repeats: int
    filter: str

    def command(self, *arguments: object) -> Any:
        """Runs the command on this device, and gives its JSON."""
        common = ["--device", self.device, "--threads", self.threads, "--json"]
        words = [str(word) for word in (self.gravane, *arguments, *common)]
        return json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)

    def package(self, name: str = "gravane") -> Any:
        """The Python package of the command's build, or one of its modules."""
        sys.path.insert(0, str(self.gravane.parent.parent / "python"))
        return importlib.import_module(name)

    def on_gpu(self) -> bool:
        found = self.command("devices")["devices"]
        return any(
            device["name"].startswith(self.device) and device["kind"] != "cpu" for device in found
        )


@dataclass(frozen=True)
class Rate:
    """Units of work a second: the median of several runs, and their range relative to it."""

    median: float
    spread: float

    def __str__(self) -> str:
        return f"{self.median:,.0f}/s (spread {self.spread:.0%})"


def measure(work: Callable[[], object], units: float, repeats: int) -> Rate:
    """Times `work`, which the caller has already warmed up."""
    rates = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        rates.append(units / (time.perf_counter() - start))
    median = statistics.median(rates)
    return Rate(median, (max(rates) - min(rates)) / median)


def timed(work: Callable[[], object], repeats: int) -> Rate:
    """Calls a second, in runs that each last at least 30 ms. A call of over 2 s is timed once."""
    first = measure(work, 1, 1)
    if first.median < 0.5:
        return first
    count = math.ceil(0.03 * measure(work, 1, 1).median)
    return measure(lambda: [work() is None for _ in range(count)], count, repeats)


@dataclass(frozen=True)
class Comparison:
    input: str
    device: str
    threads: int
    unit: str
    ours: Rate
    peer: str
    theirs: Rate
    passed: bool  # The answers of the timed runs were right.
    notes: dict[str, object] = field(default_factory=dict)
    interface: Literal["C", "command", "Python"] = "C"

    def describe(self) -> str:
        ratio = f"{self.ours.median / self.theirs.median:.2f}x" if self.passed else "WRONG ANSWER"
        notes = "".join(f"\n    {name}: {value}" for name, value in self.notes.items())
        return (
            f"{self.input} ({self.interface}) on {self.device}, {self.threads} threads, "
            f"{self.unit}: {self.ours}; {self.peer} {self.theirs}: {ratio}{notes}"
        )


class Array(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int),
        ("rank", ctypes.c_int),
        ("shape", ctypes.c_int64 * 6),
        ("strides", ctypes.c_int64 * 6),
        ("data", ctypes.c_void_p),
        ("buffer", ctypes.c_void_p),
        ("offset", ctypes.c_size_t),
    )

    @classmethod
    def of(cls, values: Any) -> Array:
        """A view of a NumPy array."""
        kind = ["", "float32", "float64", "int32", "int64"].index(values.dtype.name)
        strides = tuple(stride // values.itemsize for stride in values.strides)
        return cls(kind, values.ndim, values.shape, strides, values.ctypes.data)


class ContextOptions(ctypes.Structure):
    _fields_ = (("size", ctypes.c_size_t), ("device", ctypes.c_char_p), ("threads", ctypes.c_int))


class Roofline(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("float32_flops", ctypes.c_double),
        ("float64_flops", ctypes.c_double),
        ("bandwidth", ctypes.c_double),
    )


class Library:
    """The shared library of the command's build, for timings without a process's start."""

    def __init__(self, settings: Settings, threads: int | None = None) -> None:
        name = "libgravane.dylib" if sys.platform == "darwin" else "libgravane.so"
        self.library = ctypes.CDLL(str(settings.gravane.parent.parent / name))
        self.context = ctypes.c_void_p()
        options = ContextOptions(
            ctypes.sizeof(ContextOptions), settings.device.encode(), threads or settings.threads
        )
        self.call("gvn_context_open", ctypes.byref(options), ctypes.byref(self.context))

    def call(self, name: str, *arguments: object) -> None:
        """Calls a function whose last parameter is the error, which it raises."""
        error = ctypes.create_string_buffer(4 + 1024)
        if getattr(self.library, name)(*arguments, error):
            raise RuntimeError(ctypes.string_at(ctypes.addressof(error) + 4).decode())


@functools.cache
def roofline(settings: Settings) -> Roofline:
    """The device's limits, as the library measures them."""
    library, found = Library(settings), Roofline()
    size = ctypes.c_size_t(ctypes.sizeof(found))
    library.call("gvn_roofline_measure", library.context, ctypes.byref(found), size)
    library.library.gvn_context_close(library.context)
    return found


def traffic(settings: Settings, bytes_a_second: float) -> str:
    share = bytes_a_second / roofline(settings).bandwidth
    return f"{bytes_a_second / 1e9:.0f} GB/s, {share:.0%} of the bandwidth"
