"""The graph kernel of two proteins, beside conjugate gradients on their explicit product graph."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy
import scipy.sparse.linalg

from peers.graph_sets import Graph, read_pdb
from peers.harness import Comparison, Library, Rate, Settings, measure

NAMES = ("1A8O", "1LCD")
MISMATCH, LENGTH_SCALE, STOP = 0.3, 0.1, 0.05
TOLERANCE, ACCURACY = 1e-6, 1e-5
# Edges further apart have a kernel under the share of a step that Gravane leaves out too.
REACH = LENGTH_SCALE * np.sqrt(-2 * np.log(TOLERANCE * 5 * STOP))


def scaled_weights(graph: Graph) -> tuple[Any, Any]:
    """The weights over the roots of their ends' degrees, times 1 - q, and those roots."""
    degrees = graph.weights.sum(axis=1)
    roots = np.sqrt(np.where(degrees > 0, degrees, 1))
    return ((1 - STOP) * graph.weights / np.outer(roots, roots)).astype(np.float32), roots


class ProductGraph:
    """The system in float32, scaled to a unit diagonal, which is Jacobi's preconditioner."""

    def __init__(self, first: Graph, second: Graph) -> None:
        (left, left_roots), (right, right_roots) = scaled_weights(first), scaled_weights(second)
        sources, targets = (ends.astype(np.int32) for ends in np.nonzero(right))
        weights = right[sources, targets]
        lengths = second.edges[sources, targets].astype(np.float32)
        values, columns, counts = [], [], []
        for node, row in enumerate(left):
            ends = np.flatnonzero(row).astype(np.int32)
            gaps = lengths[:, None] - first.edges[node, ends].astype(np.float32)
            near = np.flatnonzero(abs(gaps) < np.float32(REACH)).astype(np.int32)
            arcs, own = np.divmod(near, np.int32(max(len(ends), 1)))
            kernels = np.exp(np.square(gaps.ravel()[near]) * np.float32(-0.5 / LENGTH_SCALE**2))
            values.append(kernels * weights[arcs] * row[ends][own])
            columns.append((ends * len(right))[own] + targets[arcs])
            counts.append(np.bincount(sources[arcs], minlength=len(right)))
        offsets = np.concatenate([[0], *counts]).cumsum().astype(np.int32)
        self.steps = scipy.sparse.csr_array(
            (np.concatenate(values), np.concatenate(columns), offsets), (len(offsets) - 1,) * 2
        )
        similarities = np.where(first.labels[:, None] == second.labels, 1, MISMATCH).ravel()
        self.roots = np.sqrt(similarities).astype(np.float32)
        self.scales = np.outer(left_roots, right_roots).ravel() / self.roots
        self.right_side = (self.scales * similarities).astype(np.float32)
        self.value = 0.0

    def solve(self) -> None:
        steps, roots = self.steps, self.roots
        system = scipy.sparse.linalg.LinearOperator(
            steps.shape, lambda x: x - roots * (steps @ (roots * x)), dtype=np.float32
        )
        solution, _ = scipy.sparse.linalg.cg(system, self.right_side, rtol=TOLERANCE)
        self.value = float(np.sum(solution / self.scales))


def count_unknowns(graphs: list[Graph]) -> int:
    return len(graphs[0].labels) * len(graphs[1].labels)


def time_peer(graphs: list[Graph], repeats: int) -> tuple[float, Rate, dict[str, object]]:
    """From the graphs to the value, as Gravane is timed. The notes have the solve alone."""
    unknowns = count_unknowns(graphs)
    rate = measure(lambda: ProductGraph(*graphs).solve(), unknowns, repeats)
    product = ProductGraph(*graphs)
    alone = measure(product.solve, 1, repeats)
    size = (product.steps.data.nbytes + product.steps.indices.nbytes) / 1e6
    notes: dict[str, object] = {
        "the peer's matrix": f"{product.steps.nnz:,} entries, {size:.0f} MB",
        "the peer": f"{unknowns / rate.median:.2f} s, of which solving is {1 / alone.median:.3f} s",
    }
    return product.value, rate, notes


def comparisons(settings: Settings) -> Iterator[Comparison]:
    name = " with ".join(NAMES)
    # OpenCL on a CPU is there to check results, and would take minutes.
    if settings.filter not in name or not (settings.device.startswith("cpu") or settings.on_gpu()):
        return
    paths = [settings.data / "molecules" / "pdb" / f"{protein}.pdb" for protein in NAMES]
    library, result = Library(settings), np.empty((1, 1))
    sets = [library.create("gvn_graphs_read", path, None) for path in paths]
    ours = library.bind("gvn_gram", library.context, *sets, None, result)
    ours()
    proteins = [read_pdb(path) for path in paths]
    unknowns = count_unknowns(proteins)
    rate = measure(ours, unknowns, settings.repeats)
    repeats = 1 if settings.on_gpu() else min(settings.repeats, 3)
    value, theirs, notes = time_peer(proteins, repeats)
    error = abs(result[0, 0] / value - 1)
    notes |= {"ours": f"{unknowns / rate.median:.3f} s", "relative difference": f"{error:.1e}"}
    peer = f"SciPy {scipy.__version__}"
    passed = bool(error <= ACCURACY)
    yield Comparison(
        name, settings.device, settings.threads, "node pairs", rate, peer, theirs, passed, notes
    )
