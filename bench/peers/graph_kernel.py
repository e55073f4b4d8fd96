"""Symmetric Gram matrices with each input's default kernel, beside PyTorch and GraKeL."""

from __future__ import annotations

import dataclasses
import importlib.util
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from peers import graph_sets
from peers.harness import Comparison, Library, Rate, Settings, measure
from peers.torch_graph_kernel import Gram, Kernel

ACCURACY = 1e-5


@dataclass(frozen=True)
class Input:
    name: str
    path: str
    kernel: Kernel
    adjacency: str = ""


INPUTS = [
    Input("MUTAG", "MUTAG", Kernel(0.5, 0.05, edge_mismatch=0.5)),
    Input("ENZYMES", "ENZYMES", Kernel(0.5, 0.05)),
    Input("NCI1", "NCI1", Kernel(0.5, 0.05)),
    Input("QM7 gaussian", "qm7.xyz.gz", Kernel(0.3, 0.2, length_scale=0.1), "gaussian"),
    Input("QM7 tent", "qm7.xyz.gz", Kernel(0.3, 0.05, length_scale=0.1), "tent"),
]


class Ours:
    """gvn_gram on graphs that are already read. Its time includes all its preparation."""

    def __init__(self, library: Library, path: Path, adjacency: str, count: int) -> None:
        options = library.struct(
            "gvn_graphs_read_options", adjacency=adjacency or None, limit=count
        )
        self.library, self.graphs = library, library.create("gvn_graphs_read", path, options)
        self.result = np.empty((count, count))
        self.pairs = count * (count + 1) // 2

    def rate(self, repeats: int, function: str = "gvn_gram", *outputs: Any) -> Rate:
        arguments = self.library.context, self.graphs, None, None, *(outputs or [self.result])
        call = self.library.bind(function, *arguments)
        call()
        return measure(call, self.pairs, repeats)

    def gradient_rate(self, repeats: int) -> Rate:
        """With the derivatives by q, and by the one number of each default base kernel."""
        arrays = np.empty_like(self.result), np.empty((*self.result.shape, 3))
        return self.rate(repeats, "gvn_gram_gradient", *arrays)


def sampled_rate(peer: Gram, seconds: float, repeats: int) -> Rate:
    """The whole matrix would take minutes, so the peer is timed on blocks of evenly spread cost."""
    blocks = peer.block_pairs()
    golden = (np.arange(len(blocks)) * (5**0.5 - 1) / 2 + 0.5) % 1
    order = [blocks[index] for index in np.argsort(golden)]
    start, chosen = time.perf_counter(), []
    for first, second in order:
        chosen.append((first, second))
        peer.solve_blocks(chosen[-1:])
        if time.perf_counter() - start > seconds:
            break
    return measure(lambda: peer.solve_blocks(chosen), peer.count_pairs(chosen), repeats)


def fastest_peer(
    graphs: list[graph_sets.Graph], kernel: Kernel, threads: int, gpu: bool
) -> tuple[Gram, Rate]:
    """Tries each block size, on all threads and as a process for each, credited with no loss."""
    if gpu:
        sizes: tuple[int, ...] = (48, 96) if kernel.explicit else (128, 256, 512)
    else:
        sizes = (2, 3, 4, 6, 8, 12) if kernel.explicit else (6, 8, 12, 16, 24, 32)
    peers = [Gram([graphs], kernel, size, "cuda" if gpu else "cpu") for size in sizes]

    def rate(peer: Gram, processes: int, seconds: float, repeats: int) -> Rate:
        torch.set_num_threads(threads // processes)
        torch.set_flush_denormal(True)
        own = sampled_rate(peer, seconds, repeats)
        torch.set_flush_denormal(False)
        return Rate(own.median * processes, own.spread)

    ways = [(peer, processes) for peer in peers for processes in {1, 1 if gpu else threads}]
    finalists = sorted(ways, key=lambda way: rate(way[0], way[1], 0.1, 1).median)[-3:]
    results = [(peer, rate(peer, processes, 0.5, 3)) for peer, processes in finalists]
    return max(results, key=lambda result: result[1].median)


def time_command(settings: Settings, path: Path, adjacency: str, count: int, folder: Path) -> Any:
    rule = ["--adjacency", adjacency] if adjacency else []
    report = settings.command("gram", path, *rule, "--limit", count, "-o", folder / "K.npy")
    return {name: round(value, 4) for name, value in report["seconds"].items()}


def against_grakel(graphs: list[graph_sets.Graph], ours: Comparison) -> Comparison:
    """Its labelled random-walk kernel is related but not the same, so only its speed is taken."""
    import grakel

    def convert(graph: graph_sets.Graph) -> Any:
        return grakel.Graph(graph.weights, node_labels=dict(enumerate(graph.labels)))

    sample = [convert(graph) for graph in graphs[::3]]
    pairs = len(sample) * (len(sample) + 1) // 2

    def rate(jobs: int | None) -> Rate:
        kernel = grakel.RandomWalkLabeled(lamda=0.01, n_jobs=jobs)
        return measure(lambda: kernel.fit_transform(sample), pairs, 3)

    theirs = max(rate(None), rate(ours.threads), key=lambda found: found.median)
    return dataclasses.replace(ours, peer="GraKeL", theirs=theirs, notes={})


def compare(settings: Settings, given: Input, gpu: bool, folder: Path) -> Iterator[Comparison]:
    path = settings.data / "molecules" / given.path
    # A GPU takes each set whole. OpenCL on a CPU is there to check results, and is slow.
    limit = 10**9 if gpu else 1000 if settings.device.startswith("cpu") else 12
    if given.adjacency:
        source, path = path, folder / "molecules.xyz"
        graph_sets.thin_xyz(source, path, limit)
        graphs = graph_sets.read_xyz(path, given.adjacency)
    else:
        graphs = graph_sets.read_tu(path, limit)
    seconds = time_command(settings, path, given.adjacency, len(graphs), folder)
    notes: dict[str, object] = {"command seconds": seconds}
    ours = Ours(Library(settings), path, given.adjacency, len(graphs))
    repeats = 1 if gpu and len(graphs) > 2000 else settings.repeats
    rate = ours.rate(repeats)
    if len(graphs) <= 5000:
        slower = ours.gradient_rate(repeats)
        notes["with all gradients"] = f"{slower}; {rate.median / slower.median:.2f}x the time"
    if settings.device.startswith("cpu") and settings.threads > 1:
        single = Ours(Library(settings, 1), path, given.adjacency, len(graphs)).rate(
            settings.repeats
        )
        notes["one thread"] = f"{single}; {rate.median / single.median:.2f}x with all"
    peer, theirs = fastest_peer(graphs, given.kernel, settings.threads, gpu)
    error = float(np.nanmax(abs(ours.result / peer.result - 1)))
    notes["largest relative difference"] = f"{error:.1e}"
    notes["the peer"] = f"{torch.__version__}, in blocks of {len(peer.rows.places[0])}"
    result = Comparison(
        f"{given.name}, {len(graphs):,} graphs",
        settings.device,
        settings.threads,
        "pairs",
        rate,
        "PyTorch",
        theirs,
        error <= ACCURACY,
        notes,
    )
    yield result
    if given.name == "MUTAG" and not gpu and importlib.util.find_spec("grakel"):
        yield against_grakel(graphs, result)


def comparisons(settings: Settings) -> Iterator[Comparison]:
    gpu = settings.on_gpu()
    for given in INPUTS:
        if settings.filter in given.name:
            with tempfile.TemporaryDirectory() as folder:
                yield from compare(settings, given, gpu, Path(folder))
