"""Readers and writers, on cached files. A graph is read as far as its compressed sparse rows."""

from __future__ import annotations

import ctypes
import gzip
import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import ase.io
import networkit
import numpy as np
import polars
import pyarrow
from pyarrow import csv
from scipy import io, sparse

from peers import matrices, races, tables
from peers.analytics import rmat
from peers.harness import Comparison, Interface, Settings
from peers.races import Race, Track, close


def graph(track: Track, path: Path, peers: dict[str, races.Work], edges: int) -> Iterator[Race]:
    def convert(read: races.Work) -> None:
        found = read()
        if sparse.issparse(found):
            sparse.save_npz(track.fresh("peer.npz"), found, compressed=False)
        else:
            networkit.writeGraph(
                found, str(track.fresh("peer.bin")), networkit.Format.GraphToolBinary
            )

    library, call = track.library, track.call("read_graph", path)
    read = library.creator("gvn_graph_read", library.context, path, None)
    yield Race(
        {
            "C": lambda: library.call("gvn_graph_edge_count", read()),
            "Python": lambda: call().num_edges,
        },
        peers,
        lambda ours, _: ours == edges,
    )
    yield Race(
        {"command": track.command("ours.gvn", "convert", path)},
        {name: partial(convert, read) for name, read in peers.items()},
        lambda ours, _: ours["edges"] == edges,
    )


def by_names(path: Path) -> Any:
    table = csv.read_csv(path)
    names = pyarrow.chunked_array([chunk for column in table.columns for chunk in column.chunks])
    numbers = np.concatenate(
        [chunk.indices.to_numpy() for chunk in names.dictionary_encode().chunks]
    )
    return matrices.adjacency(*np.split(numbers, 2))


def by_categories(path: Path) -> Any:
    kind = polars.Categorical(polars.Categories.random())
    table = polars.read_csv(path, schema={"source": kind, "target": kind})
    return matrices.adjacency(*(column.to_physical().to_numpy() for column in table))


def edge_list(track: Track, file: str, form: str) -> Iterator[Race]:
    source = track.settings.data / "graphs" / file
    ends = tables.renumbered(rmat(18)) if file == "R-MAT" else tables.edges_of(source)
    weights = np.random.default_rng(1).random(ends.shape[1]).round(6)
    columns = [*np.char.add("user_", ends.astype(str))] if form == "text ids" else [*ends]
    path = tables.write_edges(
        track.folder / "edges.csv", *columns, *[weights] * (form == "weighted")
    )

    def read(reader: Callable[[Path, str], list[Any]]) -> Any:
        return matrices.adjacency(*reader(path, ","))

    peers = {f"{name} and SciPy": partial(read, each) for name, each in tables.READERS.items()}
    if form == "gzipped":
        (track.folder / "edges.csv.gz").write_bytes(gzip.compress(path.read_bytes(), 6))
        path = track.folder / "edges.csv.gz"
    elif form == "text ids":
        peers = {
            "PyArrow and SciPy": partial(by_names, path),
            "Polars and SciPy": partial(by_categories, path),
        }
    elif form == "Matrix Market":
        path = track.folder / "edges.mtx"
        io.mmwrite(
            path,
            sparse.coo_array((weights, tuple(ends)), (ends.max() + 1,) * 2),
            symmetry="general",
        )
        peers = {"SciPy": partial(lambda each: io.mmread(each).tocsr(), path)}
    yield from graph(track, path, {**peers}, ends.shape[1])


def metis(track: Track, file: str) -> Iterator[Race]:
    matrix = matrices.simple(*tables.edges_of(track.settings.data / "graphs" / file))
    lines = (
        " ".join(map(str, row.tolist()))
        for row in np.split(matrix.indices + 1, matrix.indptr[1:-1])
    )
    path = track.folder / "edges.graph"
    path.write_text(f"{matrix.shape[0]} {matrix.nnz // 2}\n" + "\n".join(lines) + "\n")
    read = partial(networkit.graphio.METISGraphReader().read, str(path))
    yield from graph(track, path, {"NetworKit": read}, matrix.nnz // 2)


def set_readers(track: Track, path: Path, limit: int | None = None) -> dict[Interface, races.Work]:
    """Each gives the number of graphs."""
    library, call = track.library, track.call("read_graphs", path, limit=limit)
    options = library.struct("gvn_graphs_read_options", limit=limit)
    read = library.creator("gvn_graphs_read", path, options)
    return {"C": lambda: library.call("gvn_graphs_count", read()), "Python": lambda: len(call())}


def tu_folder(track: Track, name: str) -> Iterator[Race]:
    for part in (track.settings.data / "molecules" / name).iterdir():
        text = gzip.decompress(part.read_bytes()) if part.suffix == ".gz" else part.read_bytes()
        (track.folder / part.name.removesuffix(".gz")).write_bytes(text)

    def read() -> Any:
        parts = {
            path.stem: np.loadtxt(
                path, np.float32 if "attributes" in path.name else np.int32, delimiter=","
            )
            for path in track.folder.iterdir()
        }
        return matrices.adjacency(*parts[f"{name}_A"].T - 1), np.bincount(
            parts[f"{name}_graph_indicator"]
        )[1:]

    readers = set_readers(track, track.folder)
    yield Race(readers, {"NumPy and SciPy": read}, lambda ours, theirs: ours == len(theirs[1]))


def xyz(track: Track, count: int) -> Iterator[Race]:
    """ASE finds no edges, as Gravane does."""
    path = track.folder / "qm7.xyz"
    path.write_bytes(
        gzip.decompress((track.settings.data / "molecules" / "qm7.xyz.gz").read_bytes())
    )
    yield Race(
        set_readers(track, path, count),
        {"ASE": partial(ase.io.read, path, f":{count}", "extxyz")},
        lambda ours, theirs: ours == len(theirs),
    )


def table_in_c(track: Track, path: Path, shape: tuple[int, int]) -> races.Work:
    library, piece = track.library, track.library.struct("gvn_array")
    options = library.struct("gvn_reader_options", threads=track.settings.threads)
    open_reader, layout = (
        library.creator("gvn_reader_open", path, options),
        ctypes.c_double * math.prod(shape),
    )

    def read() -> Any:
        reader = open_reader()
        library.call("gvn_reader_next", reader, shape[0], piece)
        if path.suffix == ".npy":  # It is only mapped, so nothing has been read yet.
            library.call("gvn_reader_copy", reader, values := np.empty(shape))
            return values
        numbers = layout.from_address(piece.data)
        numbers.owner = reader  # type: ignore[attr-defined]
        return np.frombuffer(numbers).reshape(shape)

    return read


def table(
    track: Track, shape: tuple[int, int], decimals: int | None, ending: str
) -> Iterator[Race]:
    values, path = np.random.default_rng(1).standard_normal(shape), track.folder / f"table{ending}"
    values = values if decimals is None else values.round(decimals)
    if ending == ".npy":
        np.save(path, values)
        peers = {"NumPy": partial(np.load, path)}
    else:
        tables.write_by_polars(path, {f"v{i}": column for i, column in enumerate(values.T)})
        peers = {
            name: partial(lambda each: np.array(each(path, ",")).T, reader)
            for name, reader in tables.READERS.items()
        }
    read = partial(track.settings.package().read_table, path, threads=track.settings.threads)
    yield Race({"C": table_in_c(track, path, shape), "Python": lambda: read().values}, peers, close)


def rows(track: Track, shape: tuple[int, int], ending: str) -> Iterator[Race]:
    values, ids = np.random.default_rng(1).standard_normal(shape, np.float32), np.arange(shape[0])
    named = track.call("Graph", [[0], [1]], num_nodes=shape[0])()
    separator = "," if ending == ".csv" else " "

    def by_polars() -> None:
        frame = polars.DataFrame(values).with_row_index("id")
        frame.write_csv(track.fresh("peer.csv"), separator=separator, float_precision=6)

    def by_arrow() -> None:
        columns = {"id": ids} | {f"x{i}": each for i, each in enumerate(values.T.round(6))}
        tables.write_by_arrow(track.fresh("peer.csv"), columns, separator)

    def by_numpy() -> None:
        np.save(track.fresh("peer.npy"), values)
        tables.write_by_polars(track.fresh("ids.txt"), {"id": ids})

    twin = track.graph_in_c(np.array([[0], [1]]), vertex_count=shape[0])()
    given = track.library.struct("gvn_rows", graph=twin, values=values, decimals=6)

    def in_c() -> Path:
        path = track.fresh(f"ours{ending}")
        output = track.library.create("gvn_output_open_as", path, "rows")
        return track.in_c("gvn_output_write_rows", output, given, answer=path)()

    def in_python() -> Path:
        track.call("write_embedding", path := track.fresh(f"ours{ending}"), named, values)()
        return path

    def written(path: Path) -> Any:
        return (
            np.load(path)
            if ending == ".npy"
            else np.loadtxt(path, delimiter=separator, skiprows=1)[:, 1:]
        )

    yield Race(
        {"C": in_c, "Python": in_python},
        {"NumPy": by_numpy} if ending == ".npy" else {"Polars": by_polars, "PyArrow": by_arrow},
        lambda path, _: close(written(path), values, 1e-6),
    )


WEB = "web-NotreDame.txt.gz"
JOBS = {
    "edge list, facebook_combined": (edge_list, "facebook_combined.txt.gz", "plain"),
    "edge list, R-MAT 18": (edge_list, "R-MAT", "plain"),
    "edge list, gzipped, web-NotreDame": (edge_list, WEB, "gzipped"),
    "edge list, weighted, com-dblp": (edge_list, "com-dblp.csv.gz", "weighted"),
    "edge list, text ids, com-dblp": (edge_list, "com-dblp.csv.gz", "text ids"),
    "Matrix Market, web-NotreDame": (edge_list, WEB, "Matrix Market"),
    "METIS, com-dblp": (metis, "com-dblp.csv.gz"),
    "TU folder, NCI1": (tu_folder, "NCI1"),
    "TU folder, ENZYMES": (tu_folder, "ENZYMES"),
    "XYZ, 2,000 of QM7": (xyz, 2000),
    "CSV table, 1,000 x 8": (table, (1000, 8), 4, ".csv"),
    "CSV table, 200,000 x 20, 4 decimals": (table, (200_000, 20), 4, ".csv"),
    "CSV table, 100,000 x 20, 17 digits": (table, (100_000, 20), None, ".csv"),
    ".npy table, 500,000 x 20": (table, (500_000, 20), None, ".npy"),
    "writing word2vec text, 20,000 x 128": (rows, (20_000, 128), ".txt"),
    "writing CSV, 500,000 x 2": (rows, (500_000, 2), ".csv"),
    "writing .npy with ids, 100,000 x 100": (rows, (100_000, 100), ".npy"),
}


def comparisons(settings: Settings) -> Iterator[Comparison]:
    networkit.setNumberOfThreads(settings.threads)
    return races.run(settings, JOBS)
