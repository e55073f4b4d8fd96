"""Fourth moments and the detector as an expert would write them over NumPy and a BLAS.

Samples come as (variable, sample), the layout that suits these routes best.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy.linalg import blas
from threadpoolctl import ThreadpoolController


def khatri_rao_dgemm(x: Any) -> Any:
    """The d^2 x d^2 matrix of sums, from all ordered pairs."""
    product = (x[:, None, :] * x[None, :, :]).reshape(-1, x.shape[1])
    return blas.dgemm(1.0, product.T, product.T, trans_a=True)


class Pairs:
    """Sums of products of unique pairs. Entry [p, q] is set at least where p's j <= q's k."""

    def __init__(self, variables: int) -> None:
        self.variables = variables
        self.first, self.second = np.triu_indices(variables)
        self.number = np.zeros((variables, variables), int)
        self.number[self.first, self.second] = np.arange(len(self.first))
        self.number = np.maximum(self.number, self.number.T)
        self.by_second = np.lexsort((self.first, self.second))

    def products(self, x: Any, out: Any) -> Any:
        out = out[: len(self.first) * x.shape[1]].reshape(-1, x.shape[1])
        for k in range(self.variables):
            start = self.number[k, k]
            np.multiply(x[k], x[k:], out=out[start : start + self.variables - k])
        return out

    def syrk(self, x: Any, chunk: int) -> Any:
        scratch = np.empty(len(self.first) * min(chunk, x.shape[1]))
        sums: Any = 0
        for start in range(0, x.shape[1], chunk):
            products = self.products(x[:, start : start + chunk], scratch)
            sums += products @ products.T  # NumPy calls dsyrk for this.
        return sums

    def staircase(self, x: Any, chunk: int, stairs: int = 8) -> Any:
        count = len(self.first)
        scratch = np.empty((2, count * min(chunk, x.shape[1])))
        sums = np.zeros((count, count))
        edges = np.unique(np.linspace(0, self.variables, stairs + 1).astype(int))
        for start in range(0, x.shape[1], chunk):
            part = x[:, start : start + chunk]
            columns = self.products(part, scratch[0])
            rows = scratch[1, : columns.size].reshape(columns.shape)
            for j in range(self.variables):
                top = j * (j + 1) // 2
                np.multiply(part[j], part[: j + 1], out=rows[top : top + j + 1])
            for low, high in itertools.pairwise(edges):
                band = slice(low * (low + 1) // 2, high * (high + 1) // 2)
                left = self.number[low, low]
                sums[band, left:] += rows[band] @ columns[left:].T
        ordered = np.empty_like(sums)
        ordered[self.by_second] = sums
        return ordered

    def packed(self, sums: Any) -> Any:
        return sums[self.second[:, None] <= self.first[None, :]]


class Threads:
    """Runs parts side by side, each on one thread of the BLAS, which also shares NumPy's work."""

    def __init__(self, count: int) -> None:
        self.count, self.pool = count, ThreadPoolExecutor(count)
        self.controller = ThreadpoolController()

    def map(self, work: Callable[[Any], Any], parts: Any) -> list[Any]:
        with self.controller.limit(limits=1):
            return list(self.pool.map(work, parts))

    def describe(self) -> str:
        found = self.controller.select(user_api="blas").info()
        names = {f"{it['internal_api']} {it['version']} {it.get('architecture')}" for it in found}
        return ", ".join(sorted(names))


class Detector:
    """Two axes of space, whole blocks, and no variable that is flat or under the noise floor."""

    def __init__(self, variables: int, block: int, threads: Threads) -> None:
        self.block, self.threads, self.pairs = block, threads, Pairs(variables)
        triples = np.array([*itertools.combinations_with_replacement(range(variables), 3)])
        self.triples = triples.T
        a, b, c = self.triples
        self.weights = np.sqrt(np.array([6.0, 3.0, 1.0])[(a == b).astype(int) + (b == c)])
        self.unfolding = self.pairs.number[:, a] * len(self.pairs.first) + self.pairs.number[b, c]
        self.earlier: Any = None

    def cumulant(self, block: Any) -> Any:
        x = block.reshape(len(block), -1)
        x = x - x.mean(axis=1, keepdims=True)
        covariance = x @ x.T / x.shape[1]
        moments = self.pairs.syrk(x, x.shape[1]).take(self.unfolding) / x.shape[1]
        a, b, c = self.triples
        for p, q, r in ((a, b, c), (b, a, c), (c, a, b)):
            moments -= covariance[:, p] * covariance[q, r]
        return moments

    def root_metric(self, cumulant: Any, scales: Any) -> Any:
        weighted = cumulant * (self.weights * scales[self.triples].prod(axis=0))
        values, vectors = np.linalg.eigh(weighted @ weighted.T * np.outer(scales, scales))
        values = np.sqrt(values.clip(0))
        return np.sqrt(vectors**2 @ values / values.sum())

    def update(self, field: Any) -> Any:
        """The spatial and temporal scores of a step of shape (variable, y, x)."""
        scales = 1 / np.maximum(field.max(axis=(1, 2)), -field.min(axis=(1, 2)))
        size = self.block
        origins = itertools.product(range(0, field.shape[1], size), range(0, field.shape[2], size))
        blocks = [field[:, y : y + size, x : x + size] for y, x in origins]
        cumulants = self.threads.map(self.cumulant, blocks)
        both = cumulants + (self.earlier or cumulants)
        self.earlier = cumulants
        now, before = np.split(
            np.array(self.threads.map(lambda each: self.root_metric(each, scales), both)), 2
        )
        mean = np.sqrt((now**2).mean(axis=0))
        return np.sqrt(np.array([(now - mean) ** 2, (now - before) ** 2]).sum(axis=2).T / 2)
