"""PageRank and the densest k-subgraph."""

import operator
import os
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np

from gravane import _native
from gravane._arrays import Array, is_instance, like_input, overwritten, to_host
from gravane._graph import Graph, GraphLike, as_graph
from gravane._settings import Path, Settings


class PageRankSummary(NamedTuple):
    """How the scores were reached.

    Attributes:
        iterations: Or the rounds of the walks.
        error_bound: The L1 error is at most this. NaN for walks.
        coupons: The walks that started for each vertex.
        visits: For walks, a score times this is its vertex's count.
    """

    iterations: int
    error_bound: float
    coupons: int
    visits: int


class Densest(NamedTuple):
    """Some vertices with many edges among them. A density is their average degree.

    Attributes:
        nodes: Their ids.
        upper_bound: Proven: no so many vertices of the graph are denser.
        indices: Their places in `graph.ids`, ascending.
        edges: The number of edges among them.
        peeling_density, spannogram_density: What each method gave before polishing. The second is
            NaN if peeling had already met the bound.
    """

    nodes: list[Any]
    density: float
    upper_bound: float
    indices: Array
    edges: int
    peeling_density: float
    spannogram_density: float


def _by_index(series: Any, graph: Graph) -> Any:
    """A series goes by its index, unless that only counts the vertices, and is not their ids."""
    counts = range(graph.num_nodes)
    if np.array_equal(series.index, counts) and set(graph.ids) != set(counts):
        return series
    if not series.index.is_unique:
        raise ValueError("personalization: the index of the series repeats an id")
    return series.to_dict()


def _restart_weights(graph: Graph, given: Any) -> Array:
    if is_instance(given, "pandas", "Series"):
        given = _by_index(given, graph)
    if not isinstance(given, Mapping | str | os.PathLike):
        return None if given is None else to_host(given, "personalization")
    weights = np.zeros(graph.num_nodes)
    if isinstance(given, Mapping):
        places = {name: place for place, name in enumerate(graph.ids) if name in given}
        for name, weight in given.items():
            if name not in places:
                example = f"its ids are such as {graph.ids[0]!r}"
                raise ValueError(f"personalization: the graph has no vertex {name!r}; {example}")
            weights[places[name]] = weight
    else:
        _native.personalization_read(given, graph._with_ids(), weights)
    return weights


def pagerank(
    graph: GraphLike,
    damping: float = 0.85,
    *,
    personalization: Array | Mapping[Any, float] | Path = None,
    undirected: bool = False,
    method: Literal["power", "walks"] = "power",
    tolerance: float | None = None,
    iterations: int | None = None,
    coupons: int | None = None,
    seed: int = 1,
    out: Array = None,
    return_summary: bool = False,
    **settings: Unpack[Settings],
) -> Array:
    """Gives each vertex its PageRank, in the order of `graph.ids`. The scores add up to 1.

    Args:
        damping: The chance of following an edge.
        personalization: Where the surfer restarts: a weight for each vertex, a dict or a series
            of ids and weights, or a file with rows of them.
        undirected: Each edge also leads back.
        method: Power iteration, or an estimate from random walks, which is far less exact.
        tolerance: The L1 error that power iteration stays under; 1e-6 by default.
        iterations: Needing more raises `ConvergenceError`.
        coupons: The walks that start for each vertex.
        out: Where to put the scores, on the host or a GPU.
        return_summary: Also gives a `PageRankSummary`.
    """
    made = as_graph(graph, settings)
    options = {
        "damping": damping,
        "personalization": _restart_weights(made, personalization),
        "method": method,
        "tolerance": tolerance,
        "most_iterations": iterations,
        "coupons": coupons,
        "seed": seed,
    }
    edges = made._remade(undirected=True) if undirected and made.directed else made._handle
    scores = np.empty(made.num_nodes) if out is None else overwritten(out)
    summary = _native.pagerank(edges, options, scores, **settings)
    if out is None:
        scores = like_input(scores, graph)
    return (scores, PageRankSummary(**summary)) if return_summary else scores


def densest(
    graph: GraphLike,
    k: int,
    *,
    rank: int | None = None,
    directions: int | None = None,
    starts: int | None = None,
    passes: int | None = None,
    seed: int = 1,
    **settings: Unpack[Settings],
) -> Densest:
    """Finds k vertices with many edges among them, and a bound on what any k can have.

    The graph is taken as undirected and without weights. The counts that are left open follow its
    size.

    Args:
        rank: Eigenvectors of the Spannogram, up to 32.
        directions: In their span; each gives a candidate.
        starts: The candidates to polish, beside that of peeling.
        passes: The most that may be spent on tightening the bound.
    """
    made = as_graph(graph, settings, simple=True)
    if operator.index(k) < 1:
        raise ValueError(f"k must be at least 1, not {k}")
    options = {"rank": rank, "directions": directions, "starts": starts, "passes": passes}
    indices = np.empty(k, np.int64)
    summary = _native.densest(made._handle, options | {"seed": seed}, indices, **settings)
    nodes = list(made._ids_of(indices.tolist()))
    return Densest(nodes=nodes, indices=like_input(indices, graph), **summary)


def spring_layout(
    graph: GraphLike, indices: Array, *, seed: int = 1, **settings: Unpack[Settings]
) -> Array:
    """Places some vertices for a drawing, such as `Densest.indices`: (vertices, 2), from 0 to 1."""
    vertices = to_host(indices, "indices")
    positions = np.empty((vertices.size, 2))
    _native.spring_layout(as_graph(graph, settings)._handle, vertices, seed, positions, **settings)
    return like_input(positions, indices)
