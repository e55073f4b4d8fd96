"""The peers of PageRank and of the densest subgraph, each by its fastest route."""

from __future__ import annotations

import heapq
import importlib.util
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

DAMPING = 0.85
TOLERANCE = 1e-6
Peers = dict[str, Callable[[], Any]]


def transition_matrix(ends: Any) -> Any:
    """Reversed, normalised and damped, with 32-bit indices and parallel edges merged."""
    sources, targets = ends.astype(np.int32).T
    count = int(ends.max()) + 1
    shares = DAMPING / np.bincount(sources)[sources]
    return sparse.csr_array((shares, (targets, sources)), (count, count))


def iterate(matrix: Any, restarts: Any = None, tolerance: float = TOLERANCE) -> Any:
    """Power iteration, with Gravane's rule for stopping."""
    count = matrix.shape[0]
    scores = np.full(count, 1 / count) if restarts is None else restarts.copy()
    seeds = slice(None) if restarts is None else restarts.nonzero()
    shares = 1 / count if restarts is None else restarts[seeds]
    while True:
        following = matrix @ scores
        following[seeds] += (1 - following.sum()) * shares
        scores -= following
        change, scores = np.abs(scores, out=scores).sum(), following
        if change * DAMPING / (1 - DAMPING) < tolerance:
            return scores


def by_networkit(graph: Any) -> Any:
    import networkit

    sinks = networkit.centrality.SinkHandling.DistributeSinks
    ranking = networkit.centrality.PageRank(
        graph, DAMPING, TOLERANCE * (1 - DAMPING) / DAMPING, distributeSinks=sinks
    )
    ranking.norm = networkit.centrality.Norm.L1_NORM
    return ranking.run().scores()


def solvers(matrix: Any, ends: Any, threads: int) -> Peers:
    """Each has its graph built beforehand, and SciPy its finished matrix."""
    import igraph
    import networkit

    networkit.setNumberOfThreads(threads)
    count = matrix.shape[0]
    for_igraph = igraph.Graph(count, ends, directed=True)
    for_networkit = networkit.Graph(count, directed=True)
    for_networkit.addEdges(tuple(np.ascontiguousarray(ends.T, np.uint64)))
    return {
        "SciPy": lambda: iterate(matrix),
        "igraph": lambda: for_igraph.pagerank(damping=DAMPING),
        "NetworKit": lambda: by_networkit(for_networkit),
    }


def programs(path: Path, output: Path, threads: int) -> Peers:
    """From text to a CSV file, without the start of Python. Ids are taken for vertex numbers."""
    import igraph
    import networkit

    def write(scores: Any) -> Any:
        with output.open("w") as file:
            file.writelines(map("{},{!r}\n".format, range(len(scores)), scores))
        return scores

    def with_numpy() -> Any:
        matrix = transition_matrix(np.loadtxt(path, np.int32))
        return write(iterate(matrix).tolist())

    def with_arrow() -> Any:
        import pyarrow
        from pyarrow import csv

        pyarrow.set_cpu_count(threads)
        table = csv.read_csv(
            path,
            csv.ReadOptions(column_names=["source", "target"]),
            csv.ParseOptions(delimiter=" "),
            csv.ConvertOptions(column_types=dict.fromkeys(["source", "target"], pyarrow.int32())),
        )
        matrix = transition_matrix(np.array([column.to_numpy() for column in table.columns]).T)
        scores = iterate(matrix)
        csv.write_csv(pyarrow.table({"id": np.arange(len(scores)), "score": scores}), output)
        return scores

    reader = networkit.graphio.EdgeListReader(" ", 0, directed=True)
    return ({"PyArrow and SciPy": with_arrow} if importlib.util.find_spec("pyarrow") else {}) | {
        "SciPy": with_numpy,
        "igraph": lambda: write(igraph.Graph.Read_Edgelist(str(path)).pagerank(damping=DAMPING)),
        "NetworKit": lambda: write(by_networkit(reader.read(str(path)))),
    }


def on_cusparse(matrix: Any, iterations: int) -> Callable[[], Any]:
    """In float32, through PyTorch, and with no test for stopping, which would wait for the GPU."""
    import torch

    parts = (matrix.indptr, matrix.indices, matrix.data.astype(np.float32))
    resident = torch.sparse_csr_tensor(*map(torch.from_numpy, parts), matrix.shape).cuda()
    count = matrix.shape[0]

    def run() -> Any:
        scores = torch.full((count,), 1 / count, device="cuda")
        for _ in range(iterations):
            scores = torch.mv(resident, scores)
            scores += (1 - scores.sum()) / count
        return scores.cpu()

    run()
    return run


def neighbour_sets(ends: Any) -> dict[int, set[int]]:
    neighbours = defaultdict(set)
    for source, target in ends[ends[:, 0] != ends[:, 1]].tolist():
        neighbours[source].add(target)
        neighbours[target].add(source)
    return neighbours


def peel(neighbours: dict[int, set[int]], k: int) -> float:
    """The density that is left after taking away a vertex of the lowest degree at a time."""
    degrees = {vertex: len(others) for vertex, others in neighbours.items()}
    heap = sorted((degree, vertex) for vertex, degree in degrees.items())
    while len(degrees) > k:
        _, vertex = heapq.heappop(heap)
        if degrees.pop(vertex, None) is not None:
            for other in neighbours[vertex]:
                if other in degrees:
                    degrees[other] -= 1
                    heapq.heappush(heap, (degrees[other], other))
    return sum(degrees.values()) / k
