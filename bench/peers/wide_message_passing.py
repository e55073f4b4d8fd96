"""The operators of message_passing.py at odd widths on real graphs, from C and from Python."""

from __future__ import annotations

import functools
from collections.abc import Iterator

import torch

from peers.harness import Comparison, Settings
from peers.message_passing import Trial, keep_freed_memory, title
from peers.real_graphs import real_graph

# For each graph: the task, the features, and the heads of attention.
ROWS = {
    "32 molecules": [("sum", 33, 0), ("plan", 0, 0)],
    "Cora": [("mean", 7, 0), ("attention", 7, 1)],
    "4,110 molecules": [("sum", 100, 0), ("scatter max", 33, 0)],
    "Facebook": [("min", 100, 0), ("gather", 100, 0), ("softmax", 33, 0), ("dot", 100, 0)],
    "BlogCatalog": [("mean", 602, 0), ("weighted sum", 33, 0), ("attention", 100, 4)],
    "Enron": [("float64 sum", 100, 0), ("column-major sum", 33, 0), ("attention", 48, 16)],
    "3 hubs": [("sum", 33, 0), ("softmax", 3, 0)],
    "NotreDame": [("sum", 1, 0), ("max", 7, 0), ("gather", 3, 0), ("scatter sum", 1, 0)],
    "DBLP": [("sum", 3, 0), ("scatter sum", 33, 0), ("softmax", 1, 0), ("plan", 0, 0)],
}


def comparisons(settings: Settings) -> Iterator[Comparison]:
    if not settings.device.startswith("cpu"):
        return
    torch.set_num_threads(settings.threads)
    keep_freed_memory()
    trial = functools.lru_cache(1)(lambda name: Trial(settings, *real_graph(settings.data, name)))
    for graph, rows in ROWS.items():
        for row in rows:
            if settings.filter in (name := title(*row, graph)):
                yield from trial(graph).run(name, *row, python=True)
