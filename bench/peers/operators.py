"""Gravane's operators of message passing through ctypes, on arrays that stay on the device."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from peers.harness import Library, Settings
from peers.headers import view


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
        self.library, self.values, self.array = library, values, view(values)
        self.buffer = None
        if not on_host:
            self.buffer = library.create("gvn_buffer_create", library.context, values.nbytes)
            self.copy("gvn_buffer_write")
            self.array.data, self.array.buffer = None, self.buffer
        self._as_parameter_ = ctypes.byref(self.array)

    def copy(self, function: str) -> None:
        self.library.call(function, self.buffer, 0, self.values.ctypes, self.values.nbytes)

    def fetch(self) -> Any:
        if self.buffer:
            self.copy("gvn_buffer_read")
        return self.values


Work = Callable[[], Resident]


class Operators:
    """A plan. Each operator gives its forward and its backward call, which return one result."""

    def __init__(self, settings: Settings, edges: Any, nodes: int) -> None:
        self.library, self.on_host = Library(settings), settings.device.startswith("cpu")
        given = self.library.context, self.place(edges), nodes, nodes, None
        self.build = self.library.creator("gvn_plan_create", *given)
        self.wait = self.library.bind("gvn_context_synchronize", self.library.context)
        self.plan = self.build()

    def place(self, values: Any) -> Resident:
        return Resident(self.library, values, self.on_host)

    def blank(self, *likes: Any) -> list[Resident]:
        return [self.place(aligned(*like.shape, dtype=like.dtype)) for like in likes]

    def work(self, result: Resident, function: str, *arguments: object) -> Work:
        return self.library.bind(function, self.plan, *arguments, answer=result)

    def aggregate(
        self, reduction: str, values: Any, weights: Any, flow: Any, function: str = "gvn_aggregate"
    ) -> tuple[Work, Work]:
        out, gradient = self.blank(flow, values)
        given = (
            reduction,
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
            self.work(out, "gvn_gather", "source", self.place(values), out),
            self.work(gradient, "gvn_gather_backward", "source", self.place(flow), gradient),
        )

    def dot(self, first: Any, second: Any, flow: Any) -> tuple[Work, Work]:
        out, *gradients = self.blank(flow, first, second)
        given = ("dot", self.place(first), self.place(second))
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
