"""The jobs of growth.py. Each makes an input, with files in the working folder, and gives its work.

A size is the least at which a call takes some milliseconds. Where a job does little but move rows,
they are past the cache at that size too.
"""

from __future__ import annotations

import dataclasses
import gzip
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gravane
import numpy as np

DEGREE, FEATURES, REACH, GRAPH_NODES = 4, 64, 500, 20
Work = Callable[[], object]


def numbers(*shape: int, dtype: Any = np.float32) -> Any:
    """A prime count of them repeats, which is quicker than drawing all."""
    return np.resize(np.random.default_rng(2).random(100_003, dtype), shape)


@dataclasses.dataclass(frozen=True)
class Input:
    size: int
    near: bool = False  # Edges that stay near have the same arithmetic, and spare the caches.

    def edges(self) -> Any:
        sources = np.arange(self.size, dtype=np.int32).repeat(DEGREE)
        reach = REACH if self.near else self.size
        steps = np.random.default_rng(1).integers(0, reach, len(sources), np.int32)
        return np.stack([sources, (sources + steps) % self.size])

    def graph(self, **form: bool) -> Any:
        return gravane.Graph(self.edges(), num_nodes=self.size, **form)

    def plan(self) -> Any:
        return gravane.Plan(self.edges()[::-1], self.size)

    def rows(self) -> Any:
        return numbers(self.size, FEATURES)

    def smiles(self) -> Path:
        parts = np.random.default_rng(1).choice(["C", "N", "C(C)", "C(=O)"], (self.size, 12))
        return saved("chains.smi", "\n".join(map("".join, parts.tolist())).encode())

    def molecules(self) -> Any:
        return gravane.read_graphs(self.smiles())

    def small_graphs(self) -> Any:
        """The edges of `size` rings."""
        nodes = np.arange(self.size * GRAPH_NODES).reshape(-1, GRAPH_NODES)
        one_way = np.stack([nodes, np.roll(nodes, 1, axis=1)], axis=-1)
        return np.concatenate([one_way, one_way[..., ::-1]], axis=1).reshape(-1, 2).T


def saved(name: str, text: bytes) -> Path:
    Path(name).write_bytes(text)
    return Path(name)


def lines(columns: Any, prefix: bytes = b"", separator: bytes = b" ") -> bytes:
    """Numbers from 0 become text that counts from 1. Each is printed only once."""
    names = np.array([b"%s%d" % (prefix, number + 1) for number in range(columns.max() + 1)])
    cells = np.empty(columns.T.shape, [("name", names.dtype), ("end", "S1")])
    cells["name"], cells["end"] = names[columns.T], [separator] * (len(columns) - 1) + [b"\n"]
    return cells.tobytes().replace(b"\0", b"")


# Graph kernel and tensors


def gram(given: Input) -> Work:
    return partial(gravane.GraphKernel(), Input(math.isqrt(2 * given.size)).molecules())


def predict(given: Input) -> Work:
    process = gravane.GaussianProcess().fit(Input(200).molecules(), numbers(200))
    return partial(process.predict, given.molecules(), return_std=True)


def detector(given: Input) -> Work:
    step = numbers(20 * given.size, 20, 9, dtype=float)
    return partial(gravane.AnomalyDetector((20, 20)).update, step)


def khatri_rao(given: Input) -> Work:
    factors, out = (given.rows(), numbers(100, FEATURES)), numbers(100 * given.size, FEATURES)
    return partial(gravane.khatri_rao, *factors, out=out)


# Messages and networks. Results go into ready arrays where they can: only the larger one would
# need new pages, which the system clears.


def reduction(kind: str, given: Input) -> Work:
    return partial(given.plan().aggregate, given.rows(), kind, out=given.rows())


def dot(given: Input) -> Work:
    return partial(given.plan().combine, "dot", *[given.rows()] * 2)


def attend(given: Input) -> Work:
    return partial(given.plan().attend, given.rows(), *numbers(2, given.size, 4))


def message(given: Input) -> Work:
    return partial(given.plan().message, "sigmoid(x_i) * x_j", x=given.rows(), out=given.rows())


def node_data(given: Input) -> Any:
    return gravane.GNNData(given.rows(), given.edges(), np.arange(given.size) % 7)


def layers(kind: Any, given: Input) -> Work:
    model = gravane.GNNClassifier(kind, epochs=1).fit(node_data(Input(200)))
    return partial(model.predict_proba, node_data(given))


def train_nodes(kind: Any, given: Input) -> Work:
    return partial(gravane.GNNClassifier(kind, epochs=1).fit, node_data(given))


def train_graphs(given: Input) -> Work:
    starts, labels = np.arange(given.size + 1) * GRAPH_NODES, np.arange(given.size) % 2
    data = gravane.GNNData(numbers(starts[-1], 8), given.small_graphs(), labels, ptr=starts)
    return partial(gravane.GNNClassifier("gin", epochs=1).fit, data)


# Files


def edge_list(prefix: bytes, given: Input) -> Work:
    text = b"source target\n" + lines(given.edges(), prefix)
    return partial(gravane.read_graph, saved("edges.txt", text))


def gzipped(given: Input) -> Work:
    text = gzip.compress(lines(given.edges()), 1)
    return partial(gravane.read_graph, saved("edges.txt.gz", text))


def matrix_market(given: Input) -> Work:
    sizes = f"{given.size} {given.size} {given.size * DEGREE}\n".encode()
    text = b"%%MatrixMarket matrix coordinate pattern general\n" + sizes + lines(given.edges())
    return partial(gravane.read_graph, saved("edges.mtx", text))


def metis(given: Input) -> Work:
    steps = np.array([1, -1, 2, -2])[:, None] * (1 if given.near else given.size // 7)
    text = b"%d %d\n" % (given.size, 2 * given.size)
    text += lines((np.arange(given.size) + steps) % given.size)
    return partial(gravane.read_graph, saved("edges.graph", text))


def binary_graph(given: Input) -> Work:
    given.graph().save("edges.gvn")
    return partial(gravane.read_graph, "edges.gvn")


def node_files(given: Input) -> Work:
    header = b"id,a,b,c\n"
    table = header + lines(np.arange(given.size)[None]).replace(b"\n", b",0.25,-1.5,3\n")
    files = saved("edges.txt", lines(given.edges())), saved("nodes.csv", table)
    return partial(gravane.read_gnn_data, *files, directed=True)


def csv_table(given: Input) -> Work:
    row = ",".join(f"{each:.4f}" for each in numbers(20)).encode() + b"\n"
    return partial(gravane.read_table, saved("table.csv", row * given.size))


def npy_table(given: Input) -> Work:
    np.save("table.npy", given.rows())
    return partial(gravane.read_table, "table.npy")


def tu_folder(given: Input) -> Work:
    Path("set").mkdir(exist_ok=True)
    saved("set/set_A.txt", lines(given.small_graphs(), separator=b","))
    saved("set/set_graph_indicator.txt", lines(np.arange(given.size).repeat(GRAPH_NODES)[None]))
    return partial(gravane.read_graphs, "set")


def places(count: int) -> Any:
    """On a lattice, at about the density of a protein's atoms."""
    side = math.ceil(count ** (1 / 3))
    return 2.6 * np.indices((side,) * 3).reshape(3, -1).T[:count]


def xyz(given: Input) -> Work:
    frame = "12\n\n" + "".join(f"C {x:.4f} {y:.4f} {z:.4f}\n" for x, y, z in places(12))
    return partial(gravane.read_graphs, saved("frames.xyz", frame.encode() * given.size))


def sdf(given: Input) -> Work:
    record = "chain\n\n\n 12 11  0  0  0  0  0  0  0  0999 V2000\n"
    record += "".join(f"{x:10.4f}{y:10.4f}{z:10.4f} C   0  0\n" for x, y, z in places(12))
    record += "".join(f"{atom:3}{atom + 1:3}  1  0\n" for atom in range(1, 12)) + "M  END\n$$$$\n"
    return partial(gravane.read_graphs, saved("chains.sdf", record.encode() * given.size))


def pdb(given: Input) -> Work:
    text = "".join(
        f"ATOM  {atom:5}  CA  GLY A{atom // 10:4}    {x:8.3f}{y:8.3f}{z:8.3f}{'C':>24}\n"
        for atom, (x, y, z) in enumerate(places(given.size), 1)
    )
    return partial(gravane.read_graphs, saved("protein.pdb", text.encode()))


def writer(name: str, given: Input) -> Work:
    graph, rows = given.graph(), None if name.endswith(".gvn") else given.rows()

    def work() -> None:
        for older in Path().iterdir():  # Replacing a file would wait for the disk.
            older.unlink()
        graph.save(name) if rows is None else gravane.write_embedding(name, graph, rows)

    return work


# For each job: what prepares it, the smaller size, and what that counts.
JOBS: dict[str, tuple[Callable[[Input], Work], int, str]] = {
    "graph kernel": (gram, 100_000, "pairs"),
    "Gaussian process, prediction": (predict, 500, "molecules"),
    "embedding, 10 epochs": (
        lambda given: partial(gravane.embed, given.graph(simple=True), epochs=10),
        100_000,
        "nodes",
    ),
    "PageRank": (lambda given: partial(gravane.pagerank, given.graph(), 0.1), 800_000, "nodes"),
    "PageRank by walks": (
        lambda given: partial(gravane.pagerank, given.graph(), method="walks", coupons=8),
        50_000,
        "nodes",
    ),
    "densest subgraph": (
        lambda given: partial(gravane.densest, given.graph(simple=True), 100),
        20_000,
        "nodes",
    ),
    "plan": (lambda given: partial(gravane.Plan, given.edges(), given.size), 500_000, "nodes"),
    "sum": (partial(reduction, "sum"), 300_000, "nodes"),
    "max": (partial(reduction, "max"), 300_000, "nodes"),
    "dot": (dot, 300_000, "nodes"),
    "attention": (attend, 300_000, "nodes"),
    "custom message": (message, 300_000, "nodes"),
    "softmax": (
        lambda given: partial(given.plan().softmax, numbers(DEGREE * given.size, 8)),
        300_000,
        "nodes",
    ),
    **{
        f"layers, {kind.upper()}": (partial(layers, kind), 100_000, "nodes")
        for kind in ("gcn", "sage", "gat", "gin")
    },
    "training, GCN": (partial(train_nodes, "gcn"), 50_000, "nodes"),
    "training, GAT": (partial(train_nodes, "gat"), 20_000, "nodes"),
    "training, GIN on graphs": (train_graphs, 500, "graphs"),
    "moments": (
        lambda given: partial(gravane.moments, numbers(given.size, 12, dtype=float)),
        500_000,
        "samples",
    ),
    "detector": (detector, 1_000, "blocks"),
    "Khatri-Rao": (khatri_rao, 3_000, "rows by 100"),
    "reading an edge list": (partial(edge_list, b""), 200_000, "nodes"),
    "reading an edge list, text ids": (partial(edge_list, b"user_"), 50_000, "nodes"),
    "reading an edge list, gzipped": (gzipped, 50_000, "nodes"),
    "reading Matrix Market": (matrix_market, 100_000, "nodes"),
    "reading METIS": (metis, 100_000, "nodes"),
    "reading a binary graph": (binary_graph, 500_000, "nodes"),
    "reading edges with features": (node_files, 50_000, "nodes"),
    "reading a CSV table": (csv_table, 100_000, "rows"),
    "reading a .npy table": (npy_table, 200_000, "rows"),
    "reading a TU folder": (tu_folder, 3_000, "graphs"),
    "reading XYZ": (xyz, 3_000, "molecules"),
    "reading SDF": (sdf, 3_000, "molecules"),
    "reading SMILES": (
        lambda given: partial(gravane.read_graphs, given.smiles()),
        3_000,
        "molecules",
    ),
    "reading PDB": (pdb, 9_000, "atoms"),
    "writing word2vec text": (partial(writer, "rows.txt"), 20_000, "rows"),
    "writing CSV": (partial(writer, "rows.csv"), 20_000, "rows"),
    "writing .npy with ids": (partial(writer, "rows.npy"), 50_000, "rows"),
    "writing a binary graph": (partial(writer, "edges.gvn"), 300_000, "nodes"),
}
