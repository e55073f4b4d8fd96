"""Embedding, the test of held-out links, and new links, by each interface."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import faiss
import numpy as np
import torch
from sklearn.metrics import roc_auc_score

from peers import embedders, matrices, races, tables
from peers.embedding import Split
from peers.harness import Comparison, Settings
from peers.operators import aligned
from peers.races import Race, Track

TOP = 10
split_of = cache(Split)


def as_good(ours: float, theirs: float) -> bool:
    return ours >= 0.99 * theirs


def methods(threads: int) -> dict[str, Any]:
    return {
        "ProNE": partial(embedders.prone, threads=threads),
        "Cleora": partial(embedders.cleora, threads=threads, iterations=4, whiten=False),
    }


def embed(track: Track, file: str) -> Iterator[Race]:
    """A peer's time takes in the graph's conversion to its own form, as Gravane's does."""
    split = split_of(track.settings.data / "graphs" / file)
    matrix, path = split.matrix(), tables.write_edges(track.folder / "edges.csv", *split.train.T)

    def quality(rows: Any) -> float:
        if isinstance(rows, dict):
            ids = np.loadtxt(track.folder / "ours.ids.txt")
            rows = np.load(track.folder / "ours.npy")[np.argsort(ids)]
        return split.auc(rows)

    create = track.graph_in_c(split.train.T, form="simple")
    out = aligned(split.count, embedders.DIMENSION)

    def in_c() -> Any:
        return track.in_c("gvn_embed", create(), None, out, None, answer=out)()

    def in_memory(method: Any) -> Any:
        return method(matrix)[0]

    def program(method: Any) -> Any:
        rows, _ = method(matrices.simple(*tables.by_polars(path, ",")))
        np.save(track.fresh("peer.npy"), rows)
        return rows

    known = methods(track.settings.threads).items()
    peers = {name: partial(in_memory, method) for name, method in known}
    yield Race({"C": in_c, "Python": track.call("embed", split.train.T)}, peers, as_good, quality)
    peers = {name: partial(program, method) for name, method in known}
    yield Race({"command": track.command("ours.npy", "embed", path)}, peers, as_good, quality)


def held_out_auc(ends: Any, threads: int) -> float:
    """As `linkpred` does it, but with ProNE. Few random pairs are edges, so none is left out."""
    random = np.random.default_rng(1)
    held = random.random(len(ends[0])) < 0.2
    matrix = matrices.simple(ends[0][~held], ends[1][~held])
    linked, test = np.diff(matrix.indptr).nonzero()[0], np.array(ends)[:, held]
    test = np.searchsorted(linked, test[:, np.isin(test, linked).all(axis=0)])
    rows, _ = embedders.prone(matrix[linked][:, linked], threads)
    u, v = np.hstack([test, random.integers(len(linked), size=test.shape)])
    labels = np.arange(len(u)) < test.shape[1]
    return float(roc_auc_score(labels, np.einsum("ij,ij->i", rows[u], rows[v])))


def test_links(track: Track, file: str) -> Iterator[Race]:
    ends, threads = tables.edges_of(track.settings.data / "graphs" / file), track.settings.threads
    path = tables.write_edges(track.folder / "edges.csv", *ends)
    create, call = track.graph_in_c(ends, form="simple"), track.call("evaluate_links", ends)
    rows, test = aligned(ends.max() + 1, embedders.DIMENSION), track.library.struct("gvn_link_test")

    def in_c() -> Any:
        return track.in_c("gvn_links_test", create(), 0.2, None, rows, test, answer=test)().auc

    peers: dict[str, races.Work] = {"ProNE": partial(held_out_auc, ends, threads)}
    yield Race({"C": in_c, "Python": lambda: call().auc}, peers, as_good, float)
    yield Race(
        {"command": lambda: track.settings.command("linkpred", path)["auc"]},
        {"ProNE": lambda: held_out_auc(tables.by_polars(path, ","), threads)},
        as_good,
        float,
    )


def best_by_torch(matrix: Any, rows: Any) -> Any:
    """The scores, and then the targets."""
    tensor, found = torch.from_numpy(rows), []
    room = torch.empty(256, len(rows))
    for first in range(0, len(rows), len(room)):
        part = tensor[first : first + len(room)]
        scores = torch.mm(part, tensor.T, out=room[: len(part)])
        scores.numpy()[matrix[first : first + len(room)].nonzero()] = -np.inf
        scores[:, first:].fill_diagonal_(-np.inf)
        found.append(scores.topk(TOP))
    return [torch.cat(parts).numpy() for parts in zip(*found)]


def best_by_faiss(matrix: Any, rows: Any) -> Any:
    """It cannot pass over a vertex's own neighbours, so it is asked for as many more."""
    index, found = faiss.IndexFlatIP(rows.shape[1]), np.empty((len(rows), TOP), np.float32)
    index.add(rows)
    counts = 2 ** np.ceil(np.log2(np.diff(matrix.indptr) + TOP + 1)).astype(int)
    for count in np.unique(counts):
        sources = np.flatnonzero(counts == count)
        scores, targets = index.search(rows[sources], int(count))
        linked = matrix[sources.repeat(count), targets.ravel()].reshape(targets.shape)
        scores[(linked > 0) | (targets == sources[:, None])] = -np.inf
        found[sources] = -np.sort(-scores)[:, :TOP]
    return [found]


def new_links(track: Track, file: str, dimension: int) -> Iterator[Race]:
    ends = tables.edges_of(track.settings.data / "graphs" / file)
    matrix, graph = matrices.simple(*ends), track.call("Graph", ends, simple=True)()
    rows = track.call("embed", graph, dimension, preset="fast")()
    searches = {"Faiss": best_by_faiss, "PyTorch": best_by_torch}
    peers = {name: partial(search, matrix, rows) for name, search in searches.items()}
    call = track.call("predict_links", graph, rows, TOP)
    targets, scores = (np.empty((len(rows), TOP), kind) for kind in (np.int32, np.float32))
    twin = track.graph_in_c(ends, form="simple")()
    in_c = track.in_c("gvn_links_predict", twin, rows, targets, scores, answer=scores)
    yield Race(
        {"C": in_c, "Python": lambda: call().scores},
        peers,
        lambda ours, theirs: races.close(ours, theirs[0], 1e-5),
    )
    yield listed_links(track, file, dimension)


def listed_links(track: Track, file: str, dimension: int) -> Race:
    """The command also embeds, so links are judged by the share of them that were held out."""
    split = split_of(track.settings.data / "graphs" / file)
    path = tables.write_edges(track.folder / "edges.csv", *split.train.T)

    def program() -> str:
        matrix = matrices.simple(*tables.by_polars(path, ","))
        rows, _ = embedders.prone(matrix, track.settings.threads, dimension)
        scores, targets = (each.ravel() for each in best_by_torch(matrix, rows))
        sources = np.arange(len(rows)).repeat(TOP)
        return tables.write_edges(track.fresh("peer.csv"), sources, targets, scores).name

    def quality(answer: Any) -> float:
        written = track.folder / (answer if isinstance(answer, str) else "ours.csv")
        links = np.transpose(tables.by_polars(written, ",")[:2])
        return float(np.isin(split.keys(links), split.keys(split.test)).mean())

    command = track.command("ours.csv", "linkpred", path, "--top", TOP, "--dim", dimension)
    return Race({"command": command}, {"ProNE and PyTorch": program}, as_good, quality)


FRIENDS, PAGES = "facebook_combined.txt.gz", "musae_facebook_edges.csv.gz"
JOBS = {
    "embed, facebook_combined": (embed, FRIENDS),
    "embed, musae_facebook": (embed, PAGES),
    "test of held-out links, musae_facebook": (test_links, PAGES),
    "10 new links a vertex, facebook_combined, 50 dimensions": (new_links, FRIENDS, 50),
    "10 new links a vertex, musae_facebook": (new_links, PAGES, 128),
}


def comparisons(settings: Settings) -> Iterator[Comparison]:
    return races.run(settings, JOBS)
