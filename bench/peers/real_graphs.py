"""Graphs that message passing was not tuned to, each as PyG would hold it."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any

import numpy as np

# The file, and whether it lists each edge only one way.
FILES = {
    "Cora": ("citation/cora/edges.txt.gz", False),
    "Facebook": ("graphs/facebook_combined.txt.gz", True),
    "Enron": ("graphs/email-Enron.txt.gz", False),
    "BlogCatalog": ("graphs/blogcatalog_edges.txt.gz", True),
    "DBLP": ("graphs/com-dblp.csv.gz", True),
    "NotreDame": ("graphs/web-NotreDame.txt.gz", False),
}


def molecules(data: Path, count: int) -> Any:
    """The first molecules of NCI1, as one graph."""
    folder = data / "molecules" / "NCI1"
    edges = np.loadtxt(folder / "NCI1_A.txt.gz", int, delimiter=",").T - 1
    return edges[:, np.loadtxt(folder / "NCI1_graph_indicator.txt.gz", int)[edges[0]] <= count]


@functools.cache
def real_graph(data: Path, name: str) -> tuple[Any, int]:
    """The int64 edges, sorted by source and without repeats, and the number of nodes."""
    if name.endswith(" molecules"):
        edges = molecules(data, int(name.split()[0].replace(",", "")))
    elif name == "3 hubs":
        edges = np.stack([np.arange(3, 500_003), np.arange(500_000) % 3])
    else:
        path, one_way = FILES[name]
        edges = np.loadtxt(data / path, int).T
        edges = np.hstack([edges, edges[::-1]]) if one_way else edges
        present = np.bincount(edges.ravel()) > 0
        edges = (np.cumsum(present) - 1)[edges[:, edges[0] != edges[1]]]
    nodes = int(edges.max()) + 1
    pairs = np.sort(edges[0] * nodes + edges[1])
    return np.stack(np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], nodes)), nodes
