"""Gravane's operators of message passing through ctypes, on arrays that stay on the device."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from peers.harness import Array, Library, Settings

REDUCTIONS = ("sum", "mean", "min", "max", "mul")
SOURCE, DOT = 0, 3


def random_edges(kind: str, nodes: int, edges: int) -> Any:
    """Both ends are uniform, or have degrees that follow a power law with the exponent 2.3."""
    generator = np.random.default_rng(1)
    chances = np.arange(1.0, nodes + 1) ** (-1 / 1.3 if kind == "power-law" else 0)
    chances = generator.permutation(chances / chances.sum())
    return generator.choice(nodes, (2, edges), p=chances)


def aligned(*shape: int, dtype: Any = np.float32) -> Any:
    """Zeros that start on a cache line, as PyTorch's do."""
    count = int(np.prod(shape))
    spare = np.zeros(count + 16, dtype)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][:count].reshape(shape)


@functools.cache
def normal_numbers() -> Any:
    """A prime number of them, so that no two rows of a column are tied by their repeating."""
    return np.random.default_rng(2).standard_normal(4_000_037, np.float32)


def random_values(*shape: int) -> Any:
    values = aligned(*shape)
    numbers = np.roll(normal_numbers(), np.random.default_rng().integers(4_000_000))
    for start in range(0, values.size, numbers.size):
        part = values.reshape(-1)[start : start + numbers.size]
        part[:] = numbers[: part.size]
    return values


class Resident:
    """An array where the device works on it: in place on the CPU, and otherwise in a buffer."""

    def __init__(self, library: Library, values: Any, on_host: bool) -> None:
        self.library, self.values, self.array = library, values, Array.of(values)
        self.buffer = ctypes.c_void_p()
        if not on_host:
            size = ctypes.c_size_t(values.nbytes)
            library.call("gvn_buffer_create", library.context, size, ctypes.byref(self.buffer))
            self.copy("gvn_buffer_write")
            self.array.data, self.array.buffer = None, self.buffer
        self._as_parameter_ = ctypes.byref(self.array)

    def copy(self, function: str) -> None:
        data, size = ctypes.c_void_p(self.values.ctypes.data), ctypes.c_size_t(self.values.nbytes)
        self.library.call(function, self.buffer, ctypes.c_size_t(0), data, size)

    def fetch(self) -> Any:
        if self.buffer:
            self.copy("gvn_buffer_read")
        return self.values

    def __del__(self) -> None:
        self.library.library.gvn_buffer_release(self.buffer)


Work = Callable[[], Resident]


class Operators:
    """A plan. Each operator gives its forward and its backward call, which return one result."""

    def __init__(self, settings: Settings, edges: Any, nodes: int) -> None:
        self.library, self.on_host = Library(settings), settings.device.startswith("cpu")
        self.nodes, self.edges = nodes, self.place(edges)
        self.plan = ctypes.c_void_p()
        self.build()

    def place(self, values: Any) -> Resident:
        return Resident(self.library, values, self.on_host)

    def blank(self, *likes: Any) -> list[Resident]:
        return [self.place(aligned(*like.shape, dtype=like.dtype)) for like in likes]

    def build(self) -> None:
        self.library.library.gvn_plan_release(self.plan)
        count, plan = ctypes.c_int64(self.nodes), ctypes.byref(self.plan)
        self.library.call(
            "gvn_plan_create", self.library.context, self.edges, count, count, None, plan
        )

    def wait(self) -> None:
        self.library.call("gvn_context_synchronize", self.library.context)

    def work(self, result: Resident, function: str, *arguments: object) -> Work:
        def call() -> Resident:
            self.library.call(function, self.plan, *arguments)
            return result

        return call

    def aggregate(
        self, reduction: str, values: Any, weights: Any, flow: Any, function: str = "gvn_aggregate"
    ) -> tuple[Work, Work]:
        out, gradient = self.blank(flow, values)
        given = (
            REDUCTIONS.index(reduction),
            self.place(values),
            None if weights is None else self.place(weights),
            out,
        )
        return (
            self.work(out, function, *given, None),
            self.work(gradient, f"{function}_backward", *given, self.place(flow), gradient, None),
        )

    def scatter(self, reduction: str, values: Any, flow: Any) -> tuple[Work, Work]:
        return self.aggregate(reduction, values, None, flow, "gvn_scatter")

    def gather(self, values: Any, flow: Any) -> tuple[Work, Work]:
        out, gradient = self.blank(flow, values)
        return (
            self.work(out, "gvn_gather", SOURCE, self.place(values), out),
            self.work(gradient, "gvn_gather_backward", SOURCE, self.place(flow), gradient),
        )

    def dot(self, first: Any, second: Any, flow: Any) -> tuple[Work, Work]:
        out, *gradients = self.blank(flow, first, second)
        given = (DOT, self.place(first), self.place(second))
        flows = (self.place(flow), *gradients)
        return (
            self.work(out, "gvn_edge_apply", *given, out),
            self.work(gradients[1], "gvn_edge_apply_backward", *given, *flows),
        )

    def attend(self, values: Any, of_sources: Any, of_targets: Any, flow: Any) -> tuple[Work, Work]:
        out, normalizers, *gradients = self.blank(flow, of_targets, values, of_sources, of_targets)
        given = (None, *map(self.place, (values, of_sources, of_targets)))
        flows = (self.place(flow), *gradients)
        return (
            self.work(out, "gvn_attend", *given, out, normalizers, None),
            self.work(gradients[1], "gvn_attend_backward", *given, normalizers, *flows),
        )

    def softmax(self, logits: Any, flow: Any) -> tuple[Work, Work]:
        out, gradient = self.blank(flow, logits)
        return (
            self.work(out, "gvn_segment_softmax", self.place(logits), out),
            self.work(gradient, "gvn_segment_softmax_backward", out, self.place(flow), gradient),
        )
