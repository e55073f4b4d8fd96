"""What a plan is, apart from its operators; and mini-batches."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self, Unpack

import numpy as np

from gravane import _native
from gravane._arrays import Array, as_array, empty, like_input, shape_of, to_host, type_name
from gravane._plan_memory import empty_reused
from gravane._settings import Settings, device_name

_LARGE = 1 << 20  # Elements. NumPy asks for huge pages from 4 MiB.


def count_of(index: Array) -> int:
    """How many things an array of their numbers implies."""
    return max(int(index.max()) + 1, 0) if math.prod(shape_of(index)) else 0


def rows_like(array: Array, rows: int, dtype: str | None = None) -> Array:
    """A result with so many rows, each of the shape of a row of `array`."""
    # On a small graph, the general way takes longer than the operator.
    if type(array) is np.ndarray and array.ndim == 2 and rows * (width := array.shape[1]) < _LARGE:
        return np.empty((rows, width), dtype or array.dtype)
    return empty_rows((rows, *shape_of(array)[1:]), dtype or type_name(array), array)


def empty_rows(shape: Sequence[int], dtype: str, like: Array) -> Array:
    """Like `empty`, but a large result on the host is NumPy's memory, even for a tensor.

    That has huge pages, where PyTorch's takes longer to touch than an operator takes to fill it.
    """
    if math.prod(shape) < _LARGE or not (
        type(like) is np.ndarray or getattr(like, "is_cpu", False)
    ):
        return empty(shape, dtype, like)
    return like_input(empty_reused(shape, dtype), like)


class SortedEdges:
    """The library's plan. It belongs to one device, so each other that is named gets a copy."""

    num_sources: int
    num_targets: int
    num_edges: int

    def __init__(
        self,
        edge_index: Array,
        num_nodes: int | tuple[int, int] | None = None,
        *,
        self_loops: bool = False,
        **settings: Unpack[Settings],
    ) -> None:
        edges = as_array(edge_index, "edge_index")
        count = count_of(edges) if num_nodes is None else num_nodes
        sources, targets = count if isinstance(count, tuple | list) else (count, count)
        handle = _native.plan_create(
            edges, sources, targets, {"self_loops": self_loops}, **settings
        )
        self._adopt(handle, sources, targets, settings)

    @classmethod
    def from_index(
        cls, index: Array, size: int | None = None, **settings: Unpack[Settings]
    ) -> Self:
        """Makes the plan whose edge i leads from i to `index[i]`, which is below `size`.

        With a mini-batch's `batch` as the index, `scatter` pools the nodes of each graph.
        """
        index = as_array(index, "index")
        size = count_of(index) if size is None else size
        plan = cls.__new__(cls)
        handle = _native.plan_from_index(index, size, **settings)
        plan._adopt(handle, shape_of(index)[0], size, settings)
        return plan

    def _adopt(
        self, handle: _native.Handle, sources: int, targets: int, settings: Settings
    ) -> None:
        self._handle = handle
        self._settings = {key: value for key, value in settings.items() if key != "device"}
        self._device = None if settings.get("device") is None else device_name(settings["device"])
        self._copies = {self._device: handle}
        self._origins: Array = None
        self.num_sources, self.num_targets = int(sources), int(targets)
        self.num_edges = _native.plan_edge_count(handle)

    def _call(self, function: Callable[..., Any], settings: Settings, *arguments: object) -> None:
        if not settings:
            function(self._handle, *arguments, **self._settings)
            return
        device = settings.get("device")
        handle = self._handle if device is None else self._on(device_name(device))
        function(handle, *arguments, **(self._settings | settings))

    def _on(self, device: str) -> _native.Handle:
        if device not in self._copies:
            self._copies[device] = _native.plan_create(
                self.edges(), self.num_sources, self.num_targets, None, device=device
            )
        return self._copies[device]

    def edges(self) -> Array:
        """Gives the (2, num_edges) sources and targets, with any added loops, in NumPy."""
        edges = np.empty((2, self.num_edges), np.int64)
        _native.plan_edges(self._handle, edges, None)
        return edges

    def origins(self) -> Array:
        """Gives each edge's place in `edge_index`; for a loop that was added, -1."""
        if self._origins is not None:
            return self._origins.copy()
        origins = np.empty(self.num_edges, np.int64)
        _native.plan_edges(self._handle, None, origins)
        return origins

    def __repr__(self) -> str:
        ends = f"{self.num_sources} sources to {self.num_targets} targets"
        return f"<{type(self).__name__}: {self.num_edges} edges from {ends}>"

    def __getstate__(self) -> tuple[Any, ...]:
        settings = self._settings | {"device": self._device}
        return self.edges(), (self.num_sources, self.num_targets), settings, self.origins()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        edges, sizes, settings, origins = state
        SortedEdges.__init__(self, edges, sizes, **settings)
        self._origins = origins

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Batch(NamedTuple):
    """Graphs joined into one. `batch` has each node's graph, and `ptr` each graph's first node."""

    edge_index: Array
    batch: Array
    ptr: Array


def disjoint_union(edge_indices: Sequence[Array], num_nodes: Sequence[int]) -> Batch:
    """Joins graphs, each a (2, edges) array with its number of nodes, into a mini-batch."""
    edges = [to_host(each, "an edge_index") for each in edge_indices]
    arrays = (
        np.empty((2, sum(each.size for each in edges) // 2), np.int64),
        np.empty(max(sum(num_nodes), 0), np.int64),
        np.empty(len(edges) + 1, np.int64),
    )
    _native.disjoint_union(edges, num_nodes, *arrays)
    return Batch(*(like_input(each, edge_indices[0] if edges else None) for each in arrays))
