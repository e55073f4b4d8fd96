"""One large graph: the input of embedding and of the analytics."""

import contextlib
import functools
import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, Self, TypeAlias, Unpack

import numpy as np

from gravane import _native
from gravane._arrays import Array, is_frame, is_instance, is_missing, is_sparse, to_host
from gravane._settings import Path, Settings
from gravane._sources import matrix_entries

# A Graph, a file, or what Graph() takes.
GraphLike: TypeAlias = Any


class Rows(NamedTuple):
    """Compressed sparse rows: `offsets[v]:offsets[v + 1]` are the edges that leave vertex v."""

    offsets: Array
    neighbours: Array
    weights: Array | None


def _form(undirected: bool, simple: bool) -> str:
    return "simple" if simple else "undirected" if undirected else "listed"


def _from_networkx(graph: Any, weight: str | None) -> dict[str, Any]:
    numbers = {node: number for number, node in enumerate(graph)}
    listed = list(graph.edges(data=weight, default=1) if weight else graph.edges())
    ends = np.array([numbers[end] for edge in listed for end in edge[:2]], np.int32)
    return {
        "vertex_count": len(numbers),
        "edges": ends.reshape(-1, 2),
        "weights": [edge[2] for edge in listed] if weight else None,
        "undirected": not graph.is_directed(),
    }


def _from_frame(frame: Any, weight: str | None) -> tuple[dict[str, Any], list[Hashable]]:
    """The edges, and their ends in order of first appearance, as a file's are."""
    named = {"source", "target"} <= set(frame.columns)
    if not named and len(frame.columns) - (weight in frame.columns) != 2:
        raise ValueError(
            'a data frame of edges needs the columns "source" and "target", or else only two '
            f"beside its weights, and has {frame.columns.tolist()!r:.100}"
        )
    sides = ["source", "target"] if named else [name for name in frame.columns if name != weight]
    pairs = zip(frame[sides[0]].tolist(), frame[sides[1]].tolist(), strict=True)
    numbers: dict[Hashable, int] = {}
    ends = [numbers.setdefault(end, len(numbers)) for pair in pairs for end in pair]
    if any(map(is_missing, numbers)):
        raise ValueError("an edge of the data frame lacks its source or its target")
    edges = {
        "vertex_count": len(numbers),
        "edges": np.array(ends, np.int32).reshape(-1, 2),
        "weights": frame[weight] if weight in frame.columns else None,
    }
    return edges, list(numbers)


def _from_array(source: object) -> dict[str, Any]:
    if isinstance(source, str | os.PathLike | Graph):
        raise TypeError(f"Graph() takes no file or Graph, such as {source!r}: see read_graph")
    try:
        edges = to_host(source, "edges")
    except TypeError:
        raise TypeError(
            "a graph must be a Graph, a file, a SciPy sparse array, a NetworkX graph, a data frame "
            f"or a (2, edges) array of integers, not {source!r:.60}"
        ) from None
    if edges.ndim != 2 or len(edges) != 2:
        raise ValueError(
            f"edges must have the shape (2, edges), not {edges.shape}: transpose a list of pairs, "
            "and make an adjacency matrix sparse"
        )
    if edges.shape == (2, 2) and isinstance(source, list) and isinstance(source[0], tuple):
        raise ValueError("these may be two pairs, or sources and targets: give a (2, edges) array")
    return {"edges": edges.T}


class Graph:
    """A graph of up to 2**31 - 1 vertices. It never changes.

    Every function that takes one also takes its source, but then converts that each time.

    Args:
        source: A square SciPy sparse array, whose entry (i, j) is the weight of an edge from i to
            j; a NetworkX graph; a data frame with an edge a row, whose ends are names; or a
            (2, edges) array of sources and targets, numbered from 0.
        weights: One for each edge of an array.
        num_nodes: For an array, one more than its highest vertex by default.
        ids: The vertices' names. The default is their numbers, or NetworkX's nodes.
        weight: The attribute of NetworkX's edges, or the frame's column, that is their weight. None
            leaves out the weights that the source declares.
        undirected: Each edge also leads back.
        simple: Makes it undirected, without self loops or repeated edges. Embedding and the
            densest subgraph otherwise make such a copy at each call.
    """

    def __init__(
        self,
        source: Any,
        weights: Array = None,
        *,
        num_nodes: int | None = None,
        ids: Iterable[Hashable] | None = None,
        weight: str | None = "weight",
        undirected: bool = False,
        simple: bool = False,
        **settings: Unpack[Settings],
    ) -> None:
        self._ids = None if ids is None else list(ids)
        if is_instance(source, "networkx", "Graph"):
            edges = _from_networkx(source, weight)
            self._ids = list(source) if ids is None else self._ids
        elif is_frame(source):
            edges, found = _from_frame(source, weight)
            self._ids = found if ids is None else self._ids
        elif is_sparse(source):
            size, places, values = matrix_entries(source)
            edges = {"vertex_count": size, "edges": places, "weights": values if weight else None}
        else:
            edges = _from_array(source)
        named = None if self._ids is None else len(self._ids)
        counts = {num_nodes, edges.get("vertex_count"), named} - {None}
        if 0 in counts:  # To the library, 0 leaves the count open.
            raise ValueError("a graph needs a vertex, but num_nodes, ids or the source has none")
        if len(counts) > 1:
            raise ValueError(f"num_nodes, ids and the source give different counts: {counts}")
        if weights is not None:
            edges["weights"] = to_host(weights, "weights")
        edges["vertex_count"] = counts.pop() if counts else None
        edges["form"] = _form(undirected, simple)
        self._handle = _native.graph_create(edges, **_on_the_host(settings))

    @classmethod
    def _of(cls, handle: _native.Handle, ids: list[Hashable] | None = None) -> Self:
        graph = cls.__new__(cls)
        graph._handle, graph._ids = handle, ids
        return graph

    @property
    def num_nodes(self) -> int:
        """The vertices, isolated ones included."""
        return _native.graph_vertex_count(self._handle)

    @property
    def num_edges(self) -> int:
        """An undirected edge counts once."""
        return _native.graph_edge_count(self._handle)

    @property
    def directed(self) -> bool:
        """False if each edge also leads back."""
        return _native.graph_is_directed(self._handle)

    @property
    def weighted(self) -> bool:
        """Whether the edges have weights."""
        return _native.graph_has_weights(self._handle)

    @property
    def unused_column(self) -> int | None:
        """The column after an edge list's ids, from 1, if it was not taken for weights."""
        return _native.graph_unused_column(self._handle) or None

    @functools.cached_property
    def ids(self) -> Sequence[Any]:
        """Each vertex's name: a file's text, NetworkX's node, or its number."""
        return self._ids_of(range(self.num_nodes))

    def _ids_of(self, vertices: Sequence[int]) -> Sequence[Any]:
        if self._ids is not None:
            return [self._ids[vertex] for vertex in vertices]
        if _native.graph_id(self._handle, 0) is None:
            return vertices
        return [_native.graph_id(self._handle, vertex) for vertex in vertices]

    def rows(self) -> Rows:
        """Gives a copy of the edges. An undirected one is in the rows of both its ends."""
        return Rows(*_native.graph_rows(self._handle))

    def _remade(self, **changes: Any) -> _native.Handle:
        offsets, targets, weights = self.rows()
        sources = np.repeat(np.arange(self.num_nodes, dtype=np.int32), np.diff(offsets))
        once = slice(None) if self.directed else sources <= targets
        edges = {
            "vertex_count": self.num_nodes,
            "edges": np.stack((sources[once], targets[once])).T,
            "weights": None if weights is None else weights[once],
            "undirected": not self.directed,
        }
        return _native.graph_create(edges | changes, device="cpu")

    def _with_ids(self) -> _native.Handle:
        """For files, which need the ids as text."""
        return self._handle if self._ids is None else self._remade(ids=list(map(str, self._ids)))

    def save(self, path: Path) -> None:
        """Writes a .gvn file, which opens without parsing, as `gravane convert` does."""
        _native.output_write_graph(_native.output_open_as(path, "graph"), self._with_ids())

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        return f"<Graph: {self.num_nodes} vertices and {self.num_edges} {kind} edges>"

    def __reduce__(self) -> tuple[Any, ...]:
        with _scratch_file() as path:
            Graph._of(self._handle).save(path)
            return _restore, (path.read_bytes(), self._ids)

    def __deepcopy__(self, memo: object) -> Self:
        return self


@contextlib.contextmanager
def _scratch_file() -> Iterator[Any]:
    """The binary format is versioned and checked, but the library has it only for files."""
    import pathlib
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        yield pathlib.Path(folder, "graph.gvn")


def _restore(stored: bytes, ids: list[Hashable] | None) -> Graph:
    with _scratch_file() as path:
        path.write_bytes(stored)
        return Graph._of(read_graph(path)._handle, ids)


def _on_the_host(settings: Settings) -> Settings:
    """Making a graph takes only the CPU's threads, so it need not start a driver."""
    return {**settings, "device": "cpu"}


def edge_file_options(
    columns: object, header: bool | None, weighted: bool | None, bipartite: bool, format: str
) -> dict[str, object]:
    if isinstance(columns, Iterable) and not isinstance(columns, str):
        columns = ",".join(f'"{name}"' if "," in str(name) else str(name) for name in columns)
    return {
        "columns": columns,
        "header": None if header is None else "present" if header else "absent",
        "weights": None if weighted is None else "required" if weighted else "none",
        "bipartite": bipartite,
        "format": format,
    }


def read_graph(
    path: Path,
    *,
    columns: str | Sequence[str | int] | None = None,
    header: bool | None = None,
    weighted: bool | None = None,
    bipartite: bool = False,
    format: Literal["auto", "edges", "metis"] = "auto",
    undirected: bool = False,
    simple: bool = False,
    **settings: Unpack[Settings],
) -> Graph:
    """Reads an edge list (text or CSV), a Matrix Market or METIS file, or a .gvn file.

    Args:
        columns: An edge list's source, target and perhaps weight, by name or by number from 1.
        header: Whether the first row names the columns, where the file does not show it.
        weighted: True takes the column after the ids for weights, and False leaves out all
            weights. By default those that the file declares are used.
        bipartite: Keeps the two columns' ids apart, as "user:7" and "item:7".
        format: "auto" takes .graph and .metis files for METIS.
        undirected, simple: As for `Graph`.
    """
    options = edge_file_options(columns, header, weighted, bipartite, format)
    options["form"] = _form(undirected, simple)
    return Graph._of(_native.graph_read(path, options, **_on_the_host(settings)))


def as_graph(value: GraphLike, settings: Settings, simple: bool = False) -> Graph:
    """`simple` only spares the library a copy of what is made here."""
    if isinstance(value, Graph):
        return value
    if isinstance(value, str | os.PathLike):
        return read_graph(value, simple=simple, **settings)
    return Graph(value, simple=simple, **settings)
