"""The marginalized graph kernel as batched conjugate gradients in PyTorch, in float32.

Graphs are sorted by size and padded in blocks. Discrete edge labels factor, so a product is two
batched GEMMs over a whole block of pairs. Continuous ones get each pair's matrix, built once.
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


class Block:
    """Graphs of like size. Weights are normalised by the roots of the degrees."""

    def __init__(self, graphs: list[Graph], kinds: Any, kernel: Kernel, device: str) -> None:
        size = max(len(graph.labels) for graph in graphs)

        def stack(arrays: list[Any]) -> Tensor:
            padded = [np.pad(array, (0, size - len(array))) for array in arrays]
            return torch.tensor(np.stack(padded), dtype=torch.float32, device=device)

        roots = [np.sqrt(np.where((sums := g.weights.sum(1)) > 0, sums, 1)) for g in graphs]
        self.labels = stack([graph.labels for graph in graphs])
        self.edges = stack([graph.edges for graph in graphs])
        self.roots, self.inverse_roots = stack(roots), stack([1 / root for root in roots])
        scaled = [(1 - kernel.stop) * g.weights / np.outer(r, r) for g, r in zip(graphs, roots)]
        self.weights = stack(scaled)
        if kernel.length_scale is None:
            own = torch.stack([self.edges == kind for kind in kinds], dim=1)
            self.by_label = self.weights[:, None] * own
            self.against_label = self.weights[:, None] * torch.where(own, 1, kernel.edge_mismatch)
            self.labels_present = own.logical_and(self.weights[:, None] > 0).any(3).any(2).any(0)


def factored_product(rows: Block, columns: Block) -> Product:
    """On unknowns laid out as (row graph, node, column graph, node)."""
    present = rows.labels_present
    count, size = rows.labels.shape
    others, width = columns.labels.shape
    left = rows.by_label[:, present].permute(0, 2, 3, 1).reshape(count, size, -1).contiguous()
    right = columns.against_label[:, present].contiguous()
    kinds = right.shape[1]
    halfway = left.new_empty(count * size, kinds, others, width)

    def product(values: Tensor) -> Tensor:
        by_column = values.view(count * size, others, width).transpose(0, 1)
        for kind in range(kinds):
            torch.bmm(by_column, right[:, kind], out=halfway[:, kind].transpose(0, 1))
        return torch.bmm(left, halfway.view(count, size * kinds, -1)).view_as(values)

    return product


def explicit_product(rows: Block, columns: Block, scale: float) -> Product:
    count, size = rows.labels.shape
    others, width = columns.labels.shape
    factor = math.sqrt(math.log2(math.e) / 2) / scale
    shapes = (count, 1, size, 1, size, 1), (1, others, 1, width, 1, width)
    # The column graph's arrays are spread first, so that every pass has a long inner loop.
    spread = (1, others, 1, width, size, width)
    matrix = (
        (rows.edges * factor).view(shapes[0]).expand(count, 1, size, 1, size, width).contiguous()
    )
    matrix = matrix - (columns.edges * factor).view(shapes[1]).expand(spread).contiguous()
    logarithm = columns.weights.log2().view(shapes[1]).expand(spread).contiguous()
    torch.addcmul(logarithm, matrix, matrix, value=-1, out=matrix).clamp_(min=-60).exp2_()
    matrix *= rows.weights.view(shapes[0]).expand(count, 1, size, 1, size, width).contiguous()
    matrix = matrix.view(count * others, size * width, size * width)

    def product(values: Tensor) -> Tensor:
        by_pair = values.transpose(1, 2).reshape(count * others, 1, -1)
        return torch.bmm(by_pair, matrix).view(count, others, size, width).transpose(1, 2)

    return product


def outer(rows: Tensor, columns: Tensor) -> Tensor:
    return rows[:, :, None, None] * columns


def dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(1, keepdim=True).sum(3, keepdim=True)


def solve(rows: Block, columns: Block, kernel: Kernel) -> Tensor:
    """Solves (1 / V - W) y = sqrt(d d') with the preconditioner V."""
    if kernel.length_scale is None:
        product = factored_product(rows, columns)
    else:
        product = explicit_product(rows, columns, kernel.length_scale)
    same = rows.labels[:, :, None, None] == columns.labels
    similarity = torch.where(same, 1, kernel.node_mismatch)
    inverse = 1 / similarity
    residual = outer(rows.roots, columns.roots)
    direction = similarity * residual
    solution = torch.zeros_like(residual)
    norm = dot(residual, direction)
    goal = norm * TOLERANCE**2
    while (norm > goal).any():
        change = product(direction).addcmul_(inverse, direction, value=-1)
        step = (norm / -dot(direction, change)).nan_to_num_(0, 0, 0)
        solution.addcmul_(step, direction)
        residual.addcmul_(step, change)
        scaled = similarity * residual
        norm, previous = dot(residual, scaled), norm
        direction = scaled.addcmul_((norm / previous).nan_to_num_(0, 0, 0), direction)
    return dot(solution, outer(rows.inverse_roots, columns.inverse_roots))[:, 0, :, 0]


class Gram:
    """Holds the packed blocks, so that packing is not in the peer's time."""

    def __init__(self, graphs: list[Graph], kernel: Kernel, block: int, device: str) -> None:
        order = np.argsort([len(graph.labels) for graph in graphs], kind="stable")
        kinds = np.unique(np.concatenate([graph.edges[graph.weights > 0] for graph in graphs]))
        self.kernel = kernel
        self.places = [order[start : start + block] for start in range(0, len(order), block)]
        self.blocks = [
            Block([graphs[i] for i in own], kinds, kernel, device) for own in self.places
        ]
        self.result = np.full((len(graphs), len(graphs)), np.nan)

    def block_pairs(self) -> list[tuple[int, int]]:
        """The cheapest first."""
        sizes = [block.labels.shape[1] for block in self.blocks]
        pairs = [(first, second) for second in range(len(sizes)) for first in range(second + 1)]
        return sorted(pairs, key=lambda pair: sizes[pair[0]] * sizes[pair[1]])

    def count_pairs(self, chosen: list[tuple[int, int]]) -> int:
        """A block on the diagonal counts whole, in the peer's favour."""
        return sum(len(self.places[first]) * len(self.places[second]) for first, second in chosen)

    def solve_blocks(self, chosen: list[tuple[int, int]]) -> None:
        with torch.inference_mode():
            for first, second in chosen:
                values = solve(self.blocks[first], self.blocks[second], self.kernel)
                self.result[np.ix_(self.places[first], self.places[second])] = values.cpu().numpy()
