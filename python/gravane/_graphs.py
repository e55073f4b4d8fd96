"""Sets of small graphs: the input of the graph kernel."""

import dataclasses
import functools
import itertools
import operator
import os
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, Literal, NamedTuple, Self, TypeAlias, overload

import numpy as np

from gravane import _native
from gravane._arrays import Array, is_frame
from gravane._settings import Path
from gravane._sources import Recipe, adder_for

Adjacency: TypeAlias = Literal["gaussian", "tent"]
# A set, a file or folder, or what Graphs() takes.
GraphsLike: TypeAlias = Iterable[Any] | Path


class Feature(NamedTuple):
    """(rows, width) values. Item i has row i, or in a list rows `offsets[i]:offsets[i + 1]`."""

    values: Array
    offsets: Array | None


class Structure(NamedTuple):
    """The nodes and edges of all graphs, one graph after the other.

    Attributes:
        node_offsets: Where each graph's nodes start, and then their number.
        edge_offsets: Likewise for its edges.
        edges: (edges, 2) each edge once, with its ends numbered within its graph.
        weights: Of the edges.
        starts: The nodes' starting weights.
    """

    node_offsets: Array
    edge_offsets: Array
    edges: Array
    weights: Array
    starts: Array


@dataclasses.dataclass(frozen=True, slots=True)
class Member:
    """One graph of a set. A list of members serves wherever a set does."""

    graphs: "Graphs"
    index: int

    @property
    def id(self) -> str:
        """Its title, or its position from 1."""
        return _native.graphs_id(self.graphs._handle, self.index)

    @property
    def properties(self) -> dict[str, str]:
        """The keys of its XYZ comment line, its SDF properties or columns, or its TU class."""
        handle = self.graphs._handle
        names = _until_none(functools.partial(_native.graphs_property_name, handle, self.index))
        return {name: _native.graphs_property(handle, self.index, name) for name in names}

    def __repr__(self) -> str:
        return f"<graph {self.id!r}>"


def _until_none(text_at: Callable[[int], str | None]) -> list[str]:
    return list(iter(map(text_at, itertools.count()).__next__, None))


def _origin(item: object) -> object:
    return item.graphs if isinstance(item, Member) else adder_for(item)


def _build(items: Iterable[Any], recipe: Recipe) -> _native.Handle:
    if _origin(items) is not None and getattr(items, "ndim", 0) != 3:
        raise TypeError(f"expected a list of graphs, not one {type(items).__name__}: pass [graph]")
    if is_frame(items):
        raise TypeError("expected a list of graphs, not a data frame: pass one of its columns")
    if not isinstance(items, Iterable) or isinstance(items, bytes):
        raise TypeError(f"expected a list of graphs, not {type(items).__name__}")
    items = list(items)
    if items and all(type(item) is Member and item.graphs is items[0].graphs for item in items):
        return _native.graphs_subset(items[0].graphs._handle, [item.index for item in items])
    handle = _native.graphs_create()
    for origin, group in itertools.groupby(items, _origin):
        if isinstance(origin, Graphs):
            _native.graphs_extend(handle, origin._handle, [member.index for member in group])
        elif callable(origin):
            origin(handle, list(group), recipe)
        else:
            raise TypeError(
                f"graph {_native.graphs_count(handle) + 1} is {next(group)!r:.60}, and must be a "
                "NetworkX graph, a SMILES, an RDKit molecule, ASE atoms, an adjacency matrix or a "
                "dict"
            )
    return handle


class Graphs(Sequence[Member]):
    """An ordered set of labelled, weighted, undirected graphs. It never changes.

    An integer picks a `Member`; a slice, an array of indices or a mask gives a new set.

    Args:
        items: NetworkX graphs, SMILES, RDKit molecules, ASE atoms, adjacency matrices, members of
            other sets, or dicts with `node_count`, (edges, 2) `edges`, and any of `id`, `weights`,
            `starts`, `node_features` and `edge_features`.
        adjacency: How distances between atoms become weights. ASE atoms default to "gaussian".
            RDKit molecules give their bonds without it, and their 3D conformer with it.
        weight: The attribute of NetworkX's edges that is their weight; None for none.
        lists: Attributes that are lists, as `convolution` needs, though they are all of one length.
    """

    def __init__(
        self,
        items: Iterable[Any],
        *,
        adjacency: Adjacency | None = None,
        weight: str | None = "weight",
        lists: Collection[str] = (),
    ) -> None:
        self._handle = _build(items, Recipe(adjacency, weight, lists))

    @classmethod
    def _of(cls, handle: _native.Handle) -> Self:
        graphs = cls.__new__(cls)
        graphs._handle = handle
        return graphs

    def __len__(self) -> int:
        return _native.graphs_count(self._handle)

    @overload
    def __getitem__(self, index: int) -> Member: ...
    @overload
    def __getitem__(self, index: slice | Iterable[int]) -> "Graphs": ...
    def __getitem__(self, index: Any) -> "Member | Graphs":
        if isinstance(index, slice) or np.iterable(index):
            places: Array = np.arange(len(self))
            return self._of(_native.graphs_subset(self._handle, places[index]))
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there is no graph {index} in a set of {len(self)}")
        return Member(self, operator.index(index) % len(self))

    def __add__(self, other: "Graphs") -> "Graphs":
        return Graphs([*self, *other])

    def __repr__(self) -> str:
        return f"<Graphs: {len(self)} with {self.num_nodes} nodes and {self.num_edges} edges>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (_native.graphs_pack(self._handle), [each.properties for each in self])

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def ids(self) -> list[str]:
        """Each graph's title, or its position from 1."""
        return [_native.graphs_id(self._handle, index) for index in range(len(self))]

    @property
    def num_nodes(self) -> int:
        """In all graphs together."""
        return _native.graphs_node_count(self._handle)

    @property
    def num_edges(self) -> int:
        """In all graphs together, each counted once."""
        return _native.graphs_edge_count(self._handle)

    @property
    def kind(self) -> Literal["listed", "atoms", "bonds"]:
        """Whether the graphs list their edges, are atoms in space, or are atoms and bonds."""
        return _native.graphs_kind_of(self._handle)

    @property
    def adjacency(self) -> Adjacency | None:
        """The rule that joined the atoms."""
        rule = _native.graphs_adjacency(self._handle)
        return None if rule == "default" else rule

    @property
    def skipped(self) -> list[str]:
        """Where and why `skip_invalid` left out each molecule."""
        return _until_none(functools.partial(_native.graphs_skipped, self._handle))

    @property
    def structure(self) -> Structure:
        """A copy of the nodes and edges."""
        return Structure(**_native.graphs_structure_of(self._handle))

    @property
    def node_features(self) -> dict[str, Feature]:
        """A copy of each feature, over the nodes of all graphs."""
        return self._features(_native.graphs_node_feature)

    @property
    def edge_features(self) -> dict[str, Feature]:
        """Likewise, over their edges."""
        return self._features(_native.graphs_edge_feature)

    def _features(self, feature_at: Callable[..., Any]) -> dict[str, Feature]:
        listed = (feature_at(self._handle, place) for place in itertools.count())
        found = itertools.takewhile(lambda feature: feature["name"] is not None, listed)
        return {each["name"]: Feature(each["values"], each["offsets"]) for each in found}

    @functools.cached_property
    def _lists(self) -> set[str]:
        features = [*self.node_features.items(), *self.edge_features.items()]
        return {name for name, feature in features if feature.offsets is not None}

    def targets(self, name: Path = "label", *, allow_missing: bool = False) -> Array:
        """Gives a number for each graph.

        Args:
            name: A property (the default is a TU set's class), or else a file with a number a row
                or with ids and numbers. "FILE:COLUMN" picks one of several columns.
            allow_missing: Gives NaN, and no error, for a graph without a usable number.
        """
        targets = np.empty(len(self))
        read = _native.graphs_targets if allow_missing else _native.graphs_all_targets
        read(self._handle, name, targets)
        return targets


def _restore(parts: list[dict[str, Any]], properties: list[dict[str, str]]) -> Graphs:
    bare = _native.graphs_unpack(parts)
    if not any(properties):
        return Graphs._of(bare)
    handle = _native.graphs_create()
    for index, own in enumerate(properties):
        _native.graphs_extend(handle, bare, np.array([index]))
        for name, value in own.items():
            _native.graphs_add_property(handle, name, value)
    return Graphs._of(handle)


def read_graphs(
    path: Path,
    *,
    adjacency: Adjacency | None = None,
    limit: int | None = None,
    id: str | None = None,
    smiles: str | None = None,
    only: Path | None = None,
    exclude: Path | None = None,
    skip_invalid: bool = False,
    device: object = None,
    threads: int | None = None,
) -> Graphs:
    """Reads a TU folder; an XYZ, SDF or PDB file, or a folder of them; or SMILES in .smi or CSV.

    Args:
        adjacency: How distances between atoms become weights. The default is "gaussian" for XYZ,
            "tent" for PDB, and the listed bonds or edges elsewhere.
        limit: Keeps the first so many graphs.
        id: The property or column that holds each graph's id.
        smiles: The column that holds SMILES, if its name does not show it.
        only: A file of ids, or a table with a column `id`: the graphs to keep.
        exclude: Likewise, those to leave out.
        skip_invalid: Leaves out the molecules that cannot be read, with a warning.
        device, threads: Taken as by every function, though one CPU thread reads.
    """
    if limit is not None and operator.index(limit) < 1:
        raise ValueError(f"limit must be at least 1, not {limit}")
    options = {"adjacency": adjacency, "limit": limit, "id": id, "smiles": smiles, "only": only}
    options |= {"except": exclude, "skip_invalid": skip_invalid}
    graphs = Graphs._of(_native.graphs_read(path, options))
    if skipped := graphs.skipped:
        warnings.warn(f"{len(skipped)} molecules were left out, first {skipped[0]}", stacklevel=2)
    return graphs


def as_graphs(value: GraphsLike, adjacency: Adjacency | None, like: Graphs | None = None) -> Graphs:
    """Makes a set as `like` was made, and checks that the two can be compared."""
    if isinstance(value, Graphs):
        graphs = value
    elif isinstance(value, str | os.PathLike):
        graphs = read_graphs(value, adjacency=adjacency if like is None else like.adjacency)
    elif like is None:
        graphs = Graphs(value, adjacency=adjacency)
    else:
        graphs = Graphs(value, adjacency=like.adjacency, lists=like._lists)
    if adjacency is not None and adjacency != graphs.adjacency:
        raise ValueError(
            f"the adjacency is {adjacency!r}, but these graphs have {graphs.adjacency}"
        )
    if like is not None and len(graphs) > 0:
        _native.graphs_check_alike(graphs._handle, like._handle)
    return graphs
