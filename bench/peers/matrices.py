"""Graphs as SciPy's sparse arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse


def adjacency(sources: Any, targets: Any, weights: Any = None) -> Any:
    count = int(max(sources.max(), targets.max())) + 1
    values = np.ones(len(sources), np.float32) if weights is None else weights
    ends = (sources.astype(np.int32, copy=False), targets.astype(np.int32, copy=False))
    return sparse.csr_array((values, ends), (count, count))


def simple(sources: Any, targets: Any) -> Any:
    one_way = adjacency(sources, targets, (sources != targets).astype(np.float32))
    return (one_way + one_way.T).sign()
