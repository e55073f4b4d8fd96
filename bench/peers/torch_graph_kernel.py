"""The marginalized graph kernel as batched conjugate gradients in PyTorch, in float32.

Graphs are sorted by size and padded in blocks. Discrete edge labels factor, so a product is two
batched GEMMs over a whole block of pairs, or sparse products for one large pair. Continuous ones
get each pair's matrix, built once.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from peers.graph_sets import Graph

Product = Callable[[Tensor], Tensor]
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Kernel:
    node_mismatch: float
    stop: float
    edge_mismatch: float = 1.0
    length_scale: float | None = None  # For lengths, in place of labels.
    # Any other kernels: of two arrays of labels with an axis of features, and of squared gaps.
    node: Callable[[Tensor, Tensor], Tensor] | None = None
    edge: Callable[[Tensor], Tensor] | None = None

    @property
    def explicit(self) -> bool:
        return self.length_scale is not None or self.edge is not None


class Block:
    """Graphs of like size. Weights are normalised by the roots of the degrees."""

    def __init__(self, graphs: list[Graph], kinds: Any, kernel: Kernel, device: str) -> None:
        size = max(len(graph.labels) for graph in graphs)

        def stack(arrays: list[Any], rest: tuple[tuple[int, int], ...] = ()) -> Tensor:
            padded = [np.pad(array, ((0, size - len(array)), *rest)) for array in arrays]
            return torch.tensor(np.stack(padded), dtype=torch.float32, device=device)

        roots = [np.sqrt(np.where((sums := g.weights.sum(1)) > 0, sums, 1)) for g in graphs]
        self.labels = stack([g.labels.reshape(len(g.labels), -1) for g in graphs], ((0, 0),))
        self.edges = stack([graph.edges for graph in graphs])
        self.roots, self.inverse_roots = stack(roots), stack([1 / root for root in roots])
        scaled = [(1 - kernel.stop) * g.weights / np.outer(r, r) for g, r in zip(graphs, roots)]
        self.weights = stack(scaled)
        if not kernel.explicit:
            own = torch.stack([self.edges == kind for kind in kinds], dim=1)
            self.by_label = self.weights[:, None] * own
            self.against_label = self.weights[:, None] * torch.where(own, 1, kernel.edge_mismatch)
            self.labels_present = own.logical_and(self.weights[:, None] > 0).any(3).any(2).any(0)
            if len(graphs) == 1:
                self.sparse = [
                    [each.to_sparse_csr() for each in part[0]]
                    for part in (self.by_label, self.against_label)
                ]


def sparse_product(rows: Block, columns: Block) -> Product:
    def product(values: Tensor) -> Tensor:
        matrix = values[0, :, 0]
        parts = [
            right @ (left @ matrix).T.contiguous()
            for left, right in zip(rows.sparse[0], columns.sparse[1], strict=True)
        ]
        return sum(parts[1:], parts[0]).T.contiguous().view_as(values)

    return product


def factored_product(rows: Block, columns: Block, against: Tensor) -> Product:
    """On unknowns laid out as (row graph, node, column graph, node)."""
    present = rows.labels_present
    count, size = rows.roots.shape
    others, width = columns.roots.shape
    left = rows.by_label[:, present].permute(0, 2, 3, 1).reshape(count, size, -1).contiguous()
    right = against[:, present].contiguous()
    kinds = right.shape[1]
    halfway = left.new_empty(count * size, kinds, others, width)

    def product(values: Tensor) -> Tensor:
        by_column = values.view(count * size, others, width).transpose(0, 1)
        for kind in range(kinds):
            torch.bmm(by_column, right[:, kind], out=halfway[:, kind].transpose(0, 1))
        return torch.bmm(left, halfway.view(count, size * kinds, -1)).view_as(values)

    return product


def explicit_product(rows: Block, columns: Block, kernel: Kernel) -> Product:
    count, size = rows.roots.shape
    others, width = columns.roots.shape

    # Both graphs' arrays are spread first, so that every pass has a long inner loop.
    def of_rows(values: Tensor) -> Tensor:
        shaped = values.view(count, 1, size, 1, size, 1)
        return shaped.expand(count, 1, size, 1, size, width).contiguous()

    def of_columns(values: Tensor) -> Tensor:
        shaped = values.view(1, others, 1, width, 1, width)
        return shaped.expand(1, others, 1, width, size, width).contiguous()

    factor = math.sqrt(math.log2(math.e) / 2) / kernel.length_scale if kernel.length_scale else 1
    matrix = of_rows(rows.edges * factor) - of_columns(columns.edges * factor)
    if kernel.edge:
        matrix = kernel.edge(matrix.square_()).mul_(of_columns(columns.weights))
    else:
        logarithm = of_columns(columns.weights.log2())
        torch.addcmul(logarithm, matrix, matrix, value=-1, out=matrix).clamp_(min=-60).exp2_()
    matrix *= of_rows(rows.weights)
    matrix = matrix.view(count * others, size * width, size * width)

    def product(values: Tensor) -> Tensor:
        by_pair = values.transpose(1, 2).reshape(count * others, 1, -1)
        return torch.bmm(by_pair, matrix).view(count, others, size, width).transpose(1, 2)

    return product


def outer(rows: Tensor, columns: Tensor) -> Tensor:
    return rows[:, :, None, None] * columns


def dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(1, keepdim=True).sum(3, keepdim=True)


class System:
    """(1 / V - W) y = sqrt(d d'), for a block of pairs."""

    def __init__(self, rows: Block, columns: Block, kernel: Kernel) -> None:
        self.rows, self.columns, self.kernel = rows, columns, kernel
        if kernel.explicit:
            self.product = explicit_product(rows, columns, kernel)
        elif len(rows.roots) == len(columns.roots) == 1:
            self.product = sparse_product(rows, columns)
        else:
            self.product = factored_product(rows, columns, columns.against_label)
        if kernel.node:
            self.similarity = kernel.node(rows.labels, columns.labels)
        else:
            same = rows.labels[:, :, :, None] == columns.labels[:, :, 0]
            self.similarity = torch.where(same, 1, kernel.node_mismatch)
        self.inverse = 1 / self.similarity
        self.scales = outer(rows.inverse_roots, columns.inverse_roots)
        self.solution = self.solve(outer(rows.roots, columns.roots), TOLERANCE)

    def solve(self, residual: Tensor, tolerance: float) -> Tensor:
        """With the preconditioner V."""
        direction = self.similarity * residual
        solution = torch.zeros_like(residual)
        norm = dot(residual, direction)
        goal = norm * tolerance**2
        while (norm > goal).any():
            change = self.product(direction).addcmul_(self.inverse, direction, value=-1)
            step = (norm / -dot(direction, change)).nan_to_num_(0, 0, 0)
            solution.addcmul_(step, direction)
            residual.addcmul_(step, change)
            scaled = self.similarity * residual
            norm, previous = dot(residual, scaled), norm
            direction = scaled.addcmul_((norm / previous).nan_to_num_(0, 0, 0), direction)
        return solution

    def gradient(self) -> Tensor:
        """K, and by an adjoint solve its derivatives by the logarithms of q and the mismatches."""
        rows, columns, stop = self.rows, self.columns, self.kernel.stop
        adjoint = self.solve(self.scales.clone(), 10 * TOLERANCE)
        pulls = self.solution * self.inverse
        mismatches = columns.against_label - columns.by_label
        parts = [
            dot(self.solution, self.scales),
            dot(adjoint, pulls - outer(rows.roots, columns.roots)) * (-2 * stop / (1 - stop)),
            dot(adjoint, pulls * (self.similarity < 1)),
            dot(adjoint, factored_product(rows, columns, mismatches)(self.solution)),
        ]
        return torch.stack(parts, -1)[:, 0, :, 0]


class Side:
    """A set of graphs in blocks."""

    def __init__(
        self, graphs: list[Graph], kinds: Any, kernel: Kernel, block: int, device: str
    ) -> None:
        sizes = np.array([len(graph.labels) for graph in graphs])
        order, firsts = np.argsort(sizes, kind="stable"), np.cumsum(sizes) - sizes
        self.places = [order[start : start + block] for start in range(0, len(order), block)]
        self.blocks = [
            Block([graphs[i] for i in own], kinds, kernel, device) for own in self.places
        ]
        self.count, self.node_count = len(graphs), sizes.sum()
        # Each block's nodes, with its padding sent to a spare one at the end.
        steps = [np.arange(sizes[own].max()) for own in self.places]
        self.nodes = [
            np.where(step < sizes[own, None], firsts[own, None] + step, -1).ravel()
            for own, step in zip(self.places, steps, strict=True)
        ]


class Gram:
    """Holds the packed blocks, so that packing is not in the peer's time.

    `sets` are one or two. Of a symmetric result, only one of two mirrored blocks is filled.
    """

    def __init__(
        self, sets: list[list[Graph]], kernel: Kernel, block: int, device: str, detail: str = ""
    ) -> None:
        kinds = np.unique(np.concatenate([g.edges[g.weights > 0] for own in sets for g in own]))
        sides = [Side(graphs, kinds, kernel, block, device) for graphs in sets]
        self.kernel, self.detail, self.rows, self.columns = kernel, detail, sides[0], sides[-1]
        shape: tuple[int, ...] = (self.rows.count, self.columns.count)
        if detail == "nodal":
            shape = (self.rows.node_count + 1, self.columns.node_count + 1)
        self.result = np.full((*shape, 4) if detail == "gradient" else shape, np.nan)

    def block_pairs(self) -> list[tuple[int, int]]:
        """The cheapest first."""
        heights, widths = (
            [block.roots.shape[1] for block in side.blocks] for side in (self.rows, self.columns)
        )
        pairs = [
            (first, second)
            for second in range(len(widths))
            for first in range(second + 1 if self.rows is self.columns else len(heights))
        ]
        return sorted(pairs, key=lambda pair: heights[pair[0]] * widths[pair[1]])

    def count_pairs(self, chosen: list[tuple[int, int]]) -> int:
        """A block on the diagonal counts whole, in the peer's favour."""
        return sum(len(self.rows.places[a]) * len(self.columns.places[b]) for a, b in chosen)

    def solve_block(self, first: int, second: int) -> None:
        system = System(self.rows.blocks[first], self.columns.blocks[second], self.kernel)
        places = self.rows.places[first], self.columns.places[second]
        if self.detail == "nodal":
            places = self.rows.nodes[first], self.columns.nodes[second]
            values = (system.solution * system.scales).view(len(places[0]), -1)
        elif self.detail == "gradient":
            values = system.gradient()
        else:
            values = dot(system.solution, system.scales)[:, 0, :, 0]
        self.result[np.ix_(*places)] = values.cpu().numpy()

    def solve_blocks(self, chosen: list[tuple[int, int]]) -> None:
        with torch.inference_mode():
            for first, second in chosen:
                self.solve_block(first, second)

    def whole(self) -> Any:
        """The result, once every block is solved."""
        result = self.result[:-1, :-1] if self.detail == "nodal" else self.result
        if self.rows is not self.columns:
            return result
        return np.where(np.isnan(result), result.swapaxes(0, 1), result)
