"""The peers of PageRank and of the densest subgraph, each by its fastest route."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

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

    def with_polars() -> Any:
        import polars

        schema = dict.fromkeys(["source", "target"], polars.Int32)
        ends = polars.read_csv(path, separator=" ", has_header=False, schema=schema).to_numpy()
        scores = iterate(transition_matrix(ends))
        polars.DataFrame({"score": scores}).with_row_index("id").write_csv(output)
        return scores

    quick = {"PyArrow": with_arrow, "Polars": with_polars}
    reader = networkit.graphio.EdgeListReader(" ", 0, directed=True)
    return {
        f"{name} and SciPy": work
        for name, work in quick.items()
        if importlib.util.find_spec(name.lower())
    } | {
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


def density(matrix: Any, vertices: Any) -> float:
    return float(matrix[vertices][:, vertices].nnz / len(vertices))


def spannogram(matrix: Any, k: int, rank: int, directions: int) -> Any:
    """The best few candidates then take truncated power steps."""
    values, vectors = linalg.eigsh(matrix, rank, which="LA", tol=1e-3)
    mixtures = np.random.default_rng(1).standard_normal((directions, rank), np.float32)
    candidates = [
        np.argpartition(-(vectors @ each), k)[:k].copy() for each in mixtures * np.sqrt(values)
    ]
    found = sorted(candidates, key=partial(density, matrix))[-4:]
    for vertices in found[:]:
        for _ in range(10):
            vertices = np.argpartition(-matrix[vertices].sum(axis=0), k)[:k]
            found.append(vertices)
    return max(found, key=partial(density, matrix))


def for_networkit(matrix: Any) -> Any:
    import networkit

    graph = networkit.Graph(matrix.shape[0])
    graph.addEdges(tuple(np.array(sparse.triu(matrix).coords, np.uint64)))
    return graph


def peel(graph: Any, k: int) -> Any:
    import networkit

    cores = networkit.centrality.CoreDecomposition(graph, storeNodeOrder=True)
    return cores.run().getNodeOrder()[-k:]


def searches(k: int) -> dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]]:
    """For each peer, what turns a matrix into its own graph, and what finds k vertices in that."""
    found: dict[str, Any] = {
        f"SciPy, Spannogram of rank {rank}": (
            sparse.csr_array,
            partial(spannogram, k=k, rank=rank, directions=directions),
        )
        for rank, directions in ((2, 32), (8, 256))
    }
    if importlib.util.find_spec("networkit"):
        found["NetworKit's peeling"] = (for_networkit, partial(peel, k=k))
    return found
