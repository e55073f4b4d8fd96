"""Fourth moments of many blocks at once in PyTorch, from samples of shape (block, variable, n)."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import torch


class Batched:
    """Each route gives the packed sums of every block."""

    def __init__(self, samples: Any, device: str) -> None:
        self.x = torch.from_numpy(samples).to(device)
        blocks, self.variables, count = samples.shape
        first, second = torch.triu_indices(self.variables, self.variables, device=device)
        self.pairs = len(first)
        self.products = self.x.new_empty((2, blocks, self.pairs, count))
        self.sums = self.x.new_empty((blocks, self.pairs, self.pairs))
        row, column = torch.nonzero(second[:, None] <= first[None, :], as_tuple=True)
        self.in_square = row * self.pairs + column
        self.in_stairs = (second * (second + 1) // 2 + first)[row] * self.pairs + column

    def start_of(self, k: int) -> int:
        return k * (2 * self.variables - k + 1) // 2

    def columns(self) -> Any:
        for k in range(self.variables):
            target = self.products[0, :, self.start_of(k) : self.start_of(k + 1)]
            torch.mul(self.x[:, k : k + 1], self.x[:, k:], out=target)
        return self.products[0]

    def square(self) -> Any:
        columns = self.columns()
        return torch.bmm(columns, columns.mT).flatten(1)[:, self.in_square]

    def staircase(self, stairs: int) -> Any:
        columns, rows = self.columns(), self.products[1]
        for j in range(self.variables):
            top = j * (j + 1) // 2
            torch.mul(self.x[:, j : j + 1], self.x[:, : j + 1], out=rows[:, top : top + j + 1])
        edges = [self.variables * stair // stairs for stair in range(stairs + 1)]
        for low, high in itertools.pairwise(edges):
            band, left = slice(low * (low + 1) // 2, high * (high + 1) // 2), self.start_of(low)
            self.sums[:, band, left:] = torch.bmm(rows[:, band], columns[:, left:].mT)
        return self.sums.flatten(1)[:, self.in_stairs]

    def routes(self) -> dict[str, Callable[[], Any]]:
        return {
            "unique pairs + bmm": self.square,
            "3 stairs of bmm": lambda: self.staircase(3),
            "7 stairs of bmm": lambda: self.staircase(7),
        }

    def wait(self) -> None:
        if self.x.is_cuda:
            torch.cuda.synchronize()
