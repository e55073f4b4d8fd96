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

from peers import headers

Interface = Literal["C", "command", "Python"]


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

    @classmethod
    def of(cls, seconds: list[float], units: float = 1) -> Rate:
        rates = [units / each for each in seconds]
        median = statistics.median(rates)
        return cls(median, (max(rates) - min(rates)) / median)

    def __str__(self) -> str:
        return f"{self.median:,.0f}/s (spread {self.spread:.0%})"


def clock(work: Callable[[], Any]) -> tuple[float, Any]:
    """The seconds and the answer of one run."""
    start = time.perf_counter()
    answer = work()
    return time.perf_counter() - start, answer


def measure(work: Callable[[], object], units: float, repeats: int) -> Rate:
    """Times `work`, which the caller has already warmed up, with the freeing of its answer."""
    return Rate.of([clock(lambda: work() is None)[0] for _ in range(repeats)], units)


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
    interface: Interface = "C"
    shortfall: float = 0  # The share of the wanted quality that the peer did not reach.

    def describe(self) -> str:
        ratio = f"{self.ours.median / self.theirs.median:.2f}x" if self.passed else "WRONG ANSWER"
        ratio += f", but the peer is {self.shortfall:.2%} worse" if self.shortfall else ""
        notes = "".join(f"\n    {name}: {value}" for name, value in self.notes.items())
        return (
            f"{self.input} ({self.interface}) on {self.device}, {self.threads} threads, "
            f"{self.unit}: {self.ours}; {self.peer} {self.theirs}: {ratio}{notes}"
        )


class Handle(ctypes.c_void_p):
    """An object of the library's, which is released with its last reference."""

    release: Callable[[Handle], object]

    def __del__(self) -> None:
        self.release(self)


class Library:
    """The shared library of the command's build, for timings without a process's start."""

    def __init__(self, settings: Settings, threads: int | None = None) -> None:
        name = "libgravane.dylib" if sys.platform == "darwin" else "libgravane.so"
        self.library = ctypes.CDLL(str(settings.gravane.parent.parent / name))
        place = {"device": settings.device, "threads": threads or settings.threads}
        self.context = self.create("gvn_context_open", self.struct("gvn_context_options", **place))

    def struct(self, name: str, /, **fields: object) -> Any:
        """It has the library's defaults, but for those of these fields that are not None."""
        made = headers.struct(name)()
        made.given = fields
        if f"{name}_init" in headers.FUNCTIONS:
            self.call(f"{name}_init", made, ctypes.sizeof(made))
        for member, value in fields.items():
            if value is not None:
                setattr(made, member, headers.fields(name)[member].convert(value))
        return made

    def bind(self, name: str, *arguments: object, answer: object = None) -> Callable[[], Any]:
        """A call with its arguments ready. One that can fail raises, or else gives `answer`."""
        (result, *parameters), function = headers.signature(name), getattr(self.library, name)
        function.restype, error = result.ctype(), headers.struct("gvn_error")()
        errors = [error] if result.base == "gvn_status" else []
        ready = []
        for parameter, argument in zip(parameters, (*arguments, *errors), strict=True):
            value = parameter.convert(argument)
            if not parameter.stars:
                value = parameter.ctype()(value)
            ready.append(ctypes.byref(value) if isinstance(value, ctypes.Structure) else value)

        def checked() -> object:
            if function(*ready):
                raise RuntimeError(error.message.decode())
            return answer

        return checked if errors else functools.partial(function, *ready)

    def call(self, name: str, *arguments: object, answer: object = None) -> Any:
        return self.bind(name, *arguments, answer=answer)()

    def creator(self, name: str, *arguments: object) -> Callable[[], Handle]:
        """Binds a function that makes an object, whose parameter the arguments leave out."""
        parameters, slot = headers.signature(name)[1:], ctypes.c_void_p()
        place = [parameter.stars for parameter in parameters].index(2)
        call = self.bind(name, *arguments[:place], ctypes.byref(slot), *arguments[place:])
        (ending,) = headers.FUNCTIONS.keys() & {
            f"{parameters[place].base}_{verb}" for verb in ("release", "close")
        }

        def create() -> Handle:
            call()
            handle = Handle(slot.value)
            handle.release = getattr(self.library, ending)
            return handle

        return create

    def create(self, name: str, *arguments: object) -> Handle:
        return self.creator(name, *arguments)()


@functools.cache
def roofline(settings: Settings) -> Any:
    """The device's limits, as the library measures them."""
    library = Library(settings)
    found = library.struct("gvn_roofline")
    library.call("gvn_roofline_measure", library.context, found, ctypes.sizeof(found))
    return found


def traffic(settings: Settings, bytes_a_second: float) -> str:
    share = bytes_a_second / roofline(settings).bandwidth
    return f"{bytes_a_second / 1e9:.0f} GB/s, {share:.0%} of the bandwidth"
