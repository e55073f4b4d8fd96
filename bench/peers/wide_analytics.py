"""PageRank's variants and the densest subgraph, from C, from Python and from file to file."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import igraph
import networkit
import numpy as np
from scipy import sparse

from peers import matrices, races, rankers, tables
from peers.harness import Comparison, Settings
from peers.races import Race, Track


def transitions(matrix: Any) -> Any:
    totals = matrix.sum(axis=1, dtype=np.float64)
    shares = np.repeat(rankers.DAMPING / np.where(totals, totals, 1), np.diff(matrix.indptr))
    return sparse.csc_array((matrix.data * shares, matrix.indices, matrix.indptr), matrix.shape)


def walk(matrix: Any, coupons: int) -> Any:
    """All coupons take a step at a time."""
    random, degrees = np.random.default_rng(1), np.diff(matrix.indptr)
    places, visits = np.arange(len(degrees)).repeat(coupons), np.zeros(len(degrees))
    while len(places):
        visits += np.bincount(places, minlength=len(degrees))
        draws = random.random(len(places), np.float32) / rankers.DAMPING
        going = (draws < 1) & (degrees[places] > 0)
        places = places[going]
        steps = (draws[going] * degrees[places]).astype(np.int32)
        places = matrix.indices[matrix.indptr[places] + np.minimum(steps, degrees[places] - 1)]
    return visits / visits.sum()


def file_to_file(track: Track, path: Path, solve: Callable[..., Any]) -> dict[str, races.Work]:
    def program(library: str) -> Any:
        answer = solve(*tables.READERS[library](path, ","))
        columns = {"id": np.arange(len(answer)), "value": answer}
        tables.WRITERS[library](track.fresh("peer.csv"), columns)
        return answer

    return {f"{library} and SciPy": partial(program, library) for library in tables.WRITERS}


def pagerank(track: Track, file: str, *variants: str) -> Iterator[Race]:
    random, ends = np.random.default_rng(1), tables.edges_of(track.settings.data / "graphs" / file)
    weights = random.integers(1, 1000, ends.shape[1]) / 8 if "weighted" in variants else None
    undirected, walks, count = "undirected" in variants, "walks" in variants, ends.max() + 1
    path = tables.write_edges(track.folder / "edges.csv", *ends, *[weights][: weights is not None])
    flags = ["--undirected"] * undirected + ["--method=walks", "--coupons=64"] * walks
    restarts = None
    if "personalised" in variants:
        restarts = np.bincount(random.choice(count, 20, replace=False), minlength=count) / 20
        np.savetxt(track.folder / "seeds.txt", restarts.nonzero()[0], "%d")
        flags += [f"--personalize={track.folder / 'seeds.txt'}"]

    def build(*columns: Any) -> Any:
        matrix = matrices.adjacency(*columns)
        return matrix + matrix.T - sparse.diags_array(matrix.diagonal()) if undirected else matrix

    def solve(matrix: Any) -> Any:
        return walk(matrix, 64) if walks else rankers.iterate(transitions(matrix), restarts)

    def agree(ours: Any, theirs: Any) -> Any:
        return abs(ours - theirs).sum() < (0.1 if walks else 2 * rankers.TOLERANCE)

    matrix = build(*ends, weights)
    peers = {"NumPy": partial(solve, matrix)} if walks else solvers(matrix, restarts)
    graph = track.call("Graph", ends, weights, undirected=undirected)()
    options = {"method": "walks", "coupons": 64} if walks else {"personalization": restarts}
    twin = track.graph_in_c(ends, weights=weights, form="undirected" if undirected else None)()
    scores, given = np.empty(count), track.library.struct("gvn_pagerank_options", **options)
    in_c = track.in_c("gvn_pagerank", twin, given, scores, None, answer=scores)
    yield Race({"C": in_c, "Python": track.call("pagerank", graph, **options)}, peers, agree)
    yield Race(
        {"command": track.command("ours.csv", "pagerank", path, *flags)},
        file_to_file(track, path, lambda *columns: solve(build(*columns))),
        lambda _, theirs: agree(tables.by_arrow(track.folder / "ours.csv", ",")[1], theirs),
    )


def solvers(matrix: Any, restarts: Any) -> dict[str, races.Work]:
    listed = matrix.tocoo()
    graph = igraph.Graph(matrix.shape[0], np.transpose(listed.coords), directed=True)
    weights = listed.data.tolist() if listed.data.max() > 1 else None
    reset = None if restarts is None else restarts.tolist()
    return {
        "SciPy": partial(rankers.iterate, transitions(matrix).tocsr(), restarts),
        "igraph": partial(graph.personalized_pagerank, reset=reset, weights=weights),
    }


def densest(track: Track, file: str, k: int) -> Iterator[Race]:
    ends = tables.edges_of(track.settings.data / "graphs" / file)
    matrix, path = matrices.simple(*ends), tables.write_edges(track.folder / "edges.csv", *ends)
    quality, searches = partial(rankers.density, matrix), rankers.searches(k)

    def program(name: str) -> Any:
        convert, search = searches[name]
        return search(convert(matrices.simple(*tables.by_polars(path, ","))))

    call = track.call("densest", track.call("Graph", ends, simple=True)(), k)
    peers = {name: partial(search, convert(matrix)) for name, (convert, search) in searches.items()}
    graph, found = track.graph_in_c(ends, form="simple")(), np.empty(k, np.int32)
    in_c = track.in_c("gvn_densest", graph, None, found, None, answer=found)
    yield Race({"C": in_c, "Python": lambda: call().indices}, peers, operator.ge, quality)
    command = track.command("ours.csv", "densest", path, "-k", k)
    peers = {name: partial(program, name) for name in searches}
    yield Race({"command": lambda: [*map(int, command()["nodes"])]}, peers, operator.ge, quality)


FRIENDS, PAGES = "facebook_combined.txt.gz", "musae_facebook_edges.csv.gz"
JOBS = {
    "pagerank, facebook_combined": (pagerank, FRIENDS),
    "pagerank, undirected, musae_facebook": (pagerank, PAGES, "undirected"),
    "pagerank, undirected, com-dblp": (pagerank, "com-dblp.csv.gz", "undirected"),
    "pagerank, personalised, email-Enron": (pagerank, "email-Enron.txt.gz", "personalised"),
    "pagerank, weighted, ca-AstroPh": (pagerank, "ca-AstroPh.txt.gz", "weighted"),
    "pagerank, weighted, web-NotreDame": (pagerank, "web-NotreDame.txt.gz", "weighted"),
    "pagerank, walks, email-Enron": (pagerank, "email-Enron.txt.gz", "walks"),
    "densest 50, musae_facebook": (densest, PAGES, 50),
    "densest 300, BlogCatalog": (densest, "blogcatalog_edges.txt.gz", 300),
    "densest 1,000, com-dblp": (densest, "com-dblp.csv.gz", 1000),
}


def comparisons(settings: Settings) -> Iterator[Comparison]:
    networkit.setNumberOfThreads(settings.threads)
    return races.run(settings, JOBS)
