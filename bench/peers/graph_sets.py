"""The graph kernel's inputs as dense arrays for its peers, read without Gravane."""

from __future__ import annotations

import gzip
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

ELEMENTS = ["H", "C", "N", "O", "S", "P", "Se", "Na"]
RADII = np.array([1.10, 1.70, 1.55, 1.52, 1.80, 1.80, 1.90, 2.27])
BONDS = np.array(
    [
        [0.74, 1.09, 1.01, 0.96, 1.34],
        [1.09, 1.39, 1.34, 1.27, 1.82],
        [1.01, 1.34, 1.26, 1.23, 1.68],
        [0.96, 1.27, 1.23, 1.48, 1.44],
        [1.34, 1.82, 1.68, 1.44, 2.05],
    ]
)


@dataclass(frozen=True)
class Graph:
    labels: Any  # (n), or (n, features)
    weights: Any  # (n, n)
    edges: Any  # (n, n) labels, or lengths


def read_tu(folder: Path, limit: int, attributes: bool = False) -> list[Graph]:
    def part(name: str, dtype: type = int) -> Any:
        found = list(folder.glob(f"*_{name}.txt*"))
        return np.loadtxt(found[0], delimiter=",", dtype=dtype) if found else None

    arcs, owners, labels = part("A") - 1, part("graph_indicator") - 1, part("node_labels")
    kinds = part("edge_labels")
    if attributes:
        labels = np.column_stack([labels, part("node_attributes", float)])
    arc_owners, graphs = owners[arcs[:, 0]], []
    for graph in range(min(limit, owners.max() + 1)):
        nodes, own = np.flatnonzero(owners == graph), np.flatnonzero(arc_owners == graph)
        weights, edges = np.zeros((2, len(nodes), len(nodes)))
        ends = tuple((arcs[own] - nodes[0]).T)
        weights[ends] = 1
        edges[ends] = 0 if kinds is None else kinds[own]
        graphs.append(Graph(labels[nodes], weights, edges))
    return graphs


def write_tu(folder: Path, shapes: list[Any], node_labels: int, edge_labels: int) -> None:
    """NetworkX graphs whose nodes count from 0, with random labels."""
    random, sizes = np.random.default_rng(1), [len(shape) for shape in shapes]
    firsts = np.cumsum(sizes) - sizes + 1
    edges = np.concatenate([np.array(s.edges) + f for s, f in zip(shapes, firsts, strict=True)])
    parts = {
        "A": np.stack([edges, edges[:, ::-1]], 1).reshape(-1, 2),
        "edge_labels": random.integers(edge_labels, size=len(edges)).repeat(2),
        "graph_indicator": np.arange(1, len(sizes) + 1).repeat(sizes),
        "node_labels": random.integers(node_labels, size=sum(sizes)),
    }
    folder.mkdir()
    for name, values in parts.items():
        np.savetxt(folder / f"set_{name}.txt", values, "%d", ",")


def read_sdf(path: Path, target: str) -> tuple[list[Graph], Any]:
    """Labels are element, charge, degree and hydrogens; edges say whether they are in a ring."""
    from rdkit import Chem

    graphs, targets = [], []
    for molecule in Chem.SDMolSupplier(str(path)):
        labels = [
            (atom.GetAtomicNum(), atom.GetFormalCharge(), atom.GetDegree(), atom.GetTotalNumHs())
            for atom in molecule.GetAtoms()
        ]
        rings = np.zeros((len(labels), len(labels)))
        for ring in molecule.GetRingInfo().AtomRings():
            rings[ring, ring[1:] + ring[:1]] = 1
        weights = Chem.GetAdjacencyMatrix(molecule).astype(float)
        graphs.append(Graph(np.array(labels), weights, np.maximum(rings, rings.T)))
        targets.append(float(molecule.GetProp(target)))
    return graphs, np.array(targets)


def thin_sdf(source: Path, target: Path, count: int, first: int = 0) -> None:
    records = gzip.decompress(source.read_bytes()).decode().split("$$$$\n")[:-1]
    target.write_text("$$$$\n".join([*records[first :: len(records) // count][:count], ""]))


def read_frames(source: Path) -> list[str]:
    lines = iter(gzip.decompress(source.read_bytes()).decode().splitlines(keepends=True))
    return [line + "".join(islice(lines, int(line) + 1)) for line in lines]


def thin_xyz(source: Path, target: Path, count: int) -> None:
    """Copies about `count` frames from all over a file, since QM7's grow from start to end."""
    frames = read_frames(source)
    target.write_text("".join(frames[:: max(len(frames) // count, 1)]))


def join_atoms(symbols: list[str], places: Any, adjacency: str) -> Graph:
    kinds = np.array([ELEMENTS.index(symbol) for symbol in symbols])
    lengths = np.linalg.norm(places[:, None] - places, axis=2)
    if adjacency == "tent":
        weights = np.maximum(0, 1 - lengths / (3 * np.sqrt(np.outer(*[RADII[kinds]] * 2))))
    else:
        weights = np.exp(-0.5 * (lengths / BONDS[np.ix_(kinds, kinds)]) ** 2)
    np.fill_diagonal(weights, 0)
    return Graph(kinds, weights, lengths)


def read_xyz(path: Path, adjacency: str) -> list[Graph]:
    lines = iter(path.read_text().splitlines())
    graphs: list[Graph] = []
    for count in lines:
        rows = [next(lines).split() for _ in range(int(count) + 1)][1:]
        places = np.array([row[1:4] for row in rows], float)
        graphs.append(join_atoms([row[0] for row in rows], places, adjacency))
    return graphs


def read_pdb(path: Path) -> Graph:
    """The first model without its water, for files that have no alternate locations."""
    lines = path.read_text().split("\nENDMDL")[0].splitlines()
    atoms = [line for line in lines if line[:6] in ("ATOM  ", "HETATM") and line[17:20] != "HOH"]
    places = np.array([[line[30:38], line[38:46], line[46:54]] for line in atoms], float)
    return join_atoms([line[76:78].strip().title() for line in atoms], places, "tent")
