"""What a graph neural network classifies: from arrays, from PyG's objects, or from files."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np

from gravane import _native
from gravane._arrays import Array, is_frame, is_missing, is_sparse, is_tensor, to_host
from gravane._graph import edge_file_options
from gravane._plan_base import disjoint_union
from gravane._settings import Path, Settings

# GNNData; PyG's Data or Batch; or a sequence of graphs of either kind, such as a PyG data set.
GNNDataLike: TypeAlias = Any

# By gvn_gnn_split.
PARTS = ("train", "val", "test", "none")


@dataclasses.dataclass(eq=False, repr=False)
class GNNData:
    """A graph with features. The *items*, which get classes, are its nodes, or with `ptr` graphs.

    Attributes:
        x: (nodes, features), dense or SciPy sparse. A data frame's columns are `feature_names`.
        edge_index: (2, edges): sources, then targets. An edge leads one way.
        y: Each item's class: numbers from 0, with -1 or NaN for unknown; or texts, with None.
        split: "train", "val", "test" or "none" for each item. If absent, training draws one.
        edge_weight: Not negative. Only GCN layers use them.
        ptr: Where each graph's nodes start, and then their number.
        classes: Names for the numbers in `y`.
        feature_names: Where a model has names too, it finds its own features by them.
        ids: The items' names in the files.
        left_out: The columns of the features' file that were not used.
        unused_column: The column after the edges' ids, from 1, if it was not taken for weights.
    """

    x: Array
    edge_index: Array
    y: Array = None
    _: dataclasses.KW_ONLY
    split: Array = None
    edge_weight: Array = None
    ptr: Array = None
    classes: Sequence[str] | None = None
    feature_names: Sequence[str] | None = None
    ids: Sequence[str] | None = None
    left_out: Sequence[str] = ()
    unused_column: int | None = None

    def __repr__(self) -> str:
        graphs = "" if self.ptr is None else f"{len(self.ptr) - 1} graphs, "
        (nodes, features), edges = np.shape(self.x), np.shape(self.edge_index)[1]
        return f"<GNNData: {graphs}{nodes} nodes, {edges} edges, {features} features>"


def _optional(value: object, name: str) -> Array:
    return None if value is None else to_host(value, name)


def _split_of_masks(data: Any) -> Array:
    split = None
    for part in PARTS[:3]:
        if (mask := _optional(getattr(data, f"{part}_mask", None), "a mask")) is None:
            continue
        if mask.ndim != 1:
            raise ValueError(f"{part}_mask holds several splits: choose one of its columns")
        split = np.full(len(mask), "none", "U5") if split is None else split
        if np.any(split[mask != 0] != "none"):
            raise ValueError(f"{part}_mask shares items with another mask")
        split[mask != 0] = part
    return split


def _join(graphs: list[GNNData]) -> GNNData:
    def joined(name: str) -> Array:
        parts = [getattr(graph, name) for graph in graphs]
        if all(part is None for part in parts):
            return None
        if any(part is None for part in parts):
            raise ValueError(f"only some of the graphs have {name}")
        host = [to_host(part, name) if is_tensor(part) else np.atleast_1d(part) for part in parts]
        return np.concatenate(host)

    batch = disjoint_union([each.edge_index for each in graphs], [len(each.x) for each in graphs])
    return dataclasses.replace(
        graphs[0],
        edge_index=batch.edge_index,
        ptr=batch.ptr,
        **{name: joined(name) for name in ("x", "y", "split", "edge_weight")},
    )


def as_gnn_data(data: GNNDataLike) -> GNNData:
    if isinstance(data, GNNData):
        return data
    if getattr(data, "edge_index", None) is not None and not hasattr(data, "index_select"):
        y, weight = getattr(data, "y", None), getattr(data, "edge_weight", None)
        return GNNData(data.x, data.edge_index, y, split=_split_of_masks(data), edge_weight=weight)
    is_sequence = hasattr(data, "__len__") and not isinstance(data, str)
    graphs = [data[i] for i in range(len(data))] if is_sequence else []
    if not graphs or not all(hasattr(graph, "edge_index") for graph in graphs):
        raise TypeError(
            f"the data must be GNNData, PyG's Data, or a sequence of those, not {data!r:.60}"
        )
    return _join([as_gnn_data(graph) for graph in graphs])


def numbered_labels(data: GNNData, y: Array) -> tuple[Array, list[str] | None]:
    """Classes as numbers, and their names if they have any."""
    y = data.y if y is None else y
    if y is None:
        raise ValueError("the data have no classes: give y")
    labels = to_host(y, "y") if is_tensor(y) else np.asarray(y)
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    if labels.dtype.kind == "f":
        labels = np.where(np.isnan(labels), -1, labels)
    if labels.dtype.kind not in "OU":
        return to_host(labels, "y"), None if data.classes is None else list(map(str, data.classes))
    # NumPy would turn the NaN in a list of texts into a text.
    cells = np.asarray(y, object).reshape(len(labels))
    texts = [None if is_missing(label) else str(label) for label in cells]
    names = sorted({text for text in texts if text is not None})
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(names)}
    return np.array([numbers.get(text, -1) for text in texts]), names


def numbered_split(data: GNNData) -> Array:
    if data.split is None:
        return None
    matches = np.asarray(data.split, str)[..., None] == PARTS
    if not matches.any(-1).all():
        raise ValueError(f"split must hold only the words {', '.join(PARTS)}")
    return matches.argmax(-1)


def graph_record(data: GNNData) -> tuple[dict[str, Any], list[str], int]:
    """The unlabelled gvn_gnn_data, its features' names, and the number of items."""
    record = {
        "edges": to_host(data.edge_index, "edge_index"),
        "edge_weights": _optional(data.edge_weight, "edge_weight"),
        "graph_offsets": _optional(data.ptr, "ptr"),
    }
    x = data.x.tocsr() if is_sparse(data.x) else data.x
    sparse = is_sparse(x) or isinstance(x, SparseRows)
    x = x if sparse else to_host(x, "x")
    if len(x.shape) != 2:
        raise ValueError(f"x has the shape {x.shape}, and needs (nodes, features)")
    if sparse:
        record |= {"feature_offsets": x.indptr, "feature_columns": x.indices}
        record |= {"features": x.data, "feature_count": x.shape[1]}
    else:
        record["features"] = x
    names = [] if data.feature_names is None else list(map(str, data.feature_names))
    if not names and is_frame(data.x) and all(isinstance(name, str) for name in data.x.columns):
        names = list(data.x.columns)
    return record, names, x.shape[0] if data.ptr is None else max(len(data.ptr) - 1, 0)


class SparseRows:
    """Compressed sparse rows from a file, under SciPy's names, since SciPy may be absent."""

    def __init__(self, data: Array, indices: Array, indptr: Array, columns: int) -> None:
        self.data, self.indices, self.indptr = data, indices, indptr
        self.shape = (len(indptr) - 1, columns)

    def toarray(self) -> Array:
        """Gives the dense matrix."""
        dense = np.zeros(self.shape, self.data.dtype)
        rows = np.repeat(np.arange(self.shape[0]), np.diff(self.indptr))
        np.add.at(dense, (rows, self.indices), self.data)
        return dense


def read_gnn_data(
    edges: Path | None = None,
    features: Path | None = None,
    labels: Path | None = None,
    split: Path | None = None,
    *,
    graphs: Path | None = None,
    directed: bool | None = None,
    id: str | int | None = None,
    first_row: Literal["auto", "names", "data"] = "auto",
    columns: str | Sequence[str | int] | None = None,
    header: bool | None = None,
    weighted: bool | None = None,
    bipartite: bool = False,
    format: Literal["auto", "edges", "metis"] = "auto",
    **settings: Unpack[Settings],
) -> GNNData:
    """Reads and joins the files of `gravane gnn train`. Sparse features come as `SparseRows`.

    Args:
        graphs: A TU folder, in place of `edges` and `features`.
        directed: False adds the reverses that edges lack, and True does not. By default an edge
            that lacks its reverse is an error.
        id: The features' id column, by name or from 1, or "none", if it is not found.
        first_row: Of the features, labels and split.
        columns, header, weighted, bipartite, format: For the edges, as in `read_graph`.
    """
    files: dict[str, object] = {"edges": edges, "features": features, "graphs": graphs}
    files |= {"labels": labels, "split": split, "first_row": first_row}
    files["id"] = None if id is None else str(id)
    files["direction"] = None if directed is None else "directed" if directed else "undirected"
    options = edge_file_options(columns, header, weighted, bipartite, format)
    read = _native.gnn_data_read(files, options, **{**settings, "device": "cpu"})
    found, names, ids, left_out = _native.gnn_data_describe(read)
    x = found["features"]
    if found["feature_offsets"] is not None:
        x = SparseRows(
            x, found["feature_columns"], found["feature_offsets"], found["feature_count"]
        )
    return GNNData(
        x,
        found["edges"],
        found["labels"],
        split=None if found["split"] is None else np.array(PARTS)[found["split"]],
        edge_weight=found["edge_weights"],
        ptr=found["graph_offsets"],
        classes=found["classes"] or None,
        feature_names=names or None,
        ids=ids or None,
        left_out=left_out,
        unused_column=found["unused_edge_column"] or None,
    )
