"""The graph kernel's other features, on inputs that nothing was tuned to, beside PyTorch."""

from __future__ import annotations

import dataclasses
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import torch
from torch import Tensor

from peers import graph_sets, races
from peers.graph_sets import Graph
from peers.harness import Comparison, Interface, Rate, Settings, clock
from peers.races import Track
from peers.torch_graph_kernel import Gram, Kernel


@dataclasses.dataclass(frozen=True)
class Source:
    path: Path
    count: int
    read: Callable[[], list[Graph]]  # As the peer does.


def tu(name: str, count: int, track: Track, attributes: bool = False) -> Source:
    path = track.settings.data / "molecules" / name
    return Source(path, count, partial(graph_sets.read_tu, path, count, attributes))


def made(shapes: Callable[[], list[Any]], edge_labels: int, track: Track) -> Source:
    path, graphs = Path(tempfile.mkdtemp(dir=track.folder)) / "set", shapes()
    graph_sets.write_tu(path, graphs, 4, edge_labels)
    return Source(path, len(graphs), partial(graph_sets.read_tu, path, len(graphs)))


def qm7(count: int, track: Track, first: int = 3) -> Source:
    path = track.folder / f"from_{first}.xyz"
    frames = graph_sets.read_frames(track.settings.data / "molecules" / "qm7.xyz.gz")
    path.write_text("".join(frames[first :: len(frames) // count][:count]))
    return Source(path, count, partial(graph_sets.read_xyz, path, "gaussian"))


def solubility(count: int, track: Track, first: int = 0) -> Source:
    path = track.folder / f"from_{first}.sdf"
    source = track.settings.data / "molecules" / "solubility.train.sdf.gz"
    graph_sets.thin_sdf(source, path, count, first)
    return Source(path, count, lambda: graph_sets.read_sdf(path, "SOL")[0])


def squared_gaps(rows: Tensor, columns: Tensor) -> Tensor:
    """Between the features after the label. Through GEMM they would lose their digits."""
    flat = (labels[..., 1:].flatten(0, 1) for labels in (rows, columns))
    gaps = torch.cdist(*flat, compute_mode="donot_use_mm_for_euclid_dist")
    return gaps.square_().view(*rows.shape[:2], *columns.shape[:2])


def delta(rows: Tensor, columns: Tensor, feature: int, mismatch: float) -> Tensor:
    return torch.where(rows[:, :, feature, None, None] == columns[:, :, feature], 1, mismatch)


def of_atoms(rows: Tensor, columns: Tensor) -> Tensor:
    values = delta(rows, columns, 0, 0.3)
    for feature in (1, 2, 3):
        values *= delta(rows, columns, feature, 0.8)
    return values


def of_vectors(rows: Tensor, columns: Tensor) -> Tensor:
    return squared_gaps(rows, columns).mul_(-0.5 / 40**2).exp_().mul_(0.9).add_(0.1)


def of_both(rows: Tensor, columns: Tensor) -> Tensor:
    tails = squared_gaps(rows, columns).mul_(0.25 / 20**2).add_(1).pow_(-2)
    return tails.mul_(0.8).add_(0.2).mul_(delta(rows, columns, 0, 0.5))


def of_lengths(squares: Tensor) -> Tensor:
    tails = squares.mul(0.25 / 0.2**2).add_(1).pow_(-2)
    return squares.mul_(-0.5 / 0.1**2).clamp_(min=-40).exp_().add_(tails).mul_(0.5)


LABELS, BONDS = Kernel(0.5, 0.05, 0.5), Kernel(1, 0.05, 0.5, node=of_atoms)
LENGTHS = Kernel(0.3, 0.2, length_scale=0.1)


@dataclasses.dataclass(frozen=True)
class Case:
    sources: list[Callable[[Track], Source]]
    kernel: Kernel = LABELS
    texts: dict[str, str] = dataclasses.field(default_factory=dict)  # The same kernel, for us.
    detail: str = ""
    blocks: tuple[int, ...] = (8, 12, 16, 24)  # For the peer to choose from.


def tiny() -> list[Any]:
    return [nx.random_labeled_tree(3 + seed % 4, seed=seed) for seed in range(1500)]


def hubs() -> list[Any]:
    return [nx.barabasi_albert_graph(150 + 10 * seed, 2, seed) for seed in range(12)]


def huge(size: int) -> list[Any]:
    return [nx.connected_watts_strogatz_graph(size, 6, 0.2, seed=size)]


ENZYMES = partial(tu, "ENZYMES", 120, attributes=True)
CASES = {
    "MUTAG, 10 graphs": Case([partial(tu, "MUTAG", 10)], blocks=(5, 10)),
    "MUTAG, 188 graphs, with gradients": Case([partial(tu, "MUTAG", 188)], detail="gradient"),
    "MUTAG, 100 graphs, node by node": Case([partial(tu, "MUTAG", 100)], detail="nodal"),
    "ENZYMES, 120 graphs, vectors of 18": Case(
        [ENZYMES],
        Kernel(1, 0.05, node=of_vectors),
        {"node": "0.1 + 0.9 * square_exponential(attributes, 40)"},
    ),
    "ENZYMES, 120 graphs, labels and vectors": Case(
        [ENZYMES],
        Kernel(1, 0.05, node=of_both),
        {"node": "delta(label, 0.5) * (0.2 + 0.8 * rational_quadratic(attributes, 20, 2))"},
    ),
    "QM7, 100 molecules, a sum of edge kernels": Case(
        [partial(qm7, 100)],
        Kernel(0.3, 0.2, edge=of_lengths),
        {
            "edge": "0.5 * square_exponential(length, 0.1)"
            " + 0.5 * rational_quadratic(length, 0.2, 2)"
        },
        blocks=(2, 3, 4, 6),
    ),
    "QM7, 40 against 300 molecules": Case(
        [partial(qm7, 40), partial(qm7, 300, first=5)], LENGTHS, blocks=(3, 4, 6, 8)
    ),
    "solubility SDF, 250 molecules": Case(
        [partial(solubility, 250)], BONDS, blocks=(12, 16, 24, 32)
    ),
    "1,500 trees of 3 to 6 nodes": Case([partial(made, tiny, 2)], blocks=(32, 64, 128)),
    "12 graphs with hubs, of 150 to 260 nodes": Case([partial(made, hubs, 2)], blocks=(1, 2)),
    "one pair of 1,500 and 1,200 nodes": Case(
        [partial(made, partial(huge, size), 1) for size in (1500, 1200)], blocks=(1,)
    ),
    "one pair of 1,000 and 900 nodes, 3 edge labels": Case(
        [partial(made, partial(huge, size), 3) for size in (1000, 900)], blocks=(1,)
    ),
}


def run_peer(settings: Settings, sets: list[list[Graph]], case: Case) -> tuple[float, Any]:
    """The seconds and result of its best block size, on all threads or as a process for each."""
    peers = [Gram(sets, case.kernel, size, "cpu", case.detail) for size in case.blocks]

    def seconds(peer: Gram, processes: int, share: int = 1) -> float:
        torch.set_num_threads(settings.threads // processes)
        blocks = peer.block_pairs()
        chosen = blocks[(share - 1) // 2 :: share] if len(blocks) > 4 * share else blocks
        taken = clock(partial(peer.solve_blocks, chosen))[0]
        work = peer.count_pairs(blocks) / peer.count_pairs(chosen)
        return taken * work / min(processes, len(blocks))

    torch.set_flush_denormal(True)
    ways = [(peer, processes) for peer in peers for processes in {1, settings.threads}]
    seconds(*ways[0], share=16)
    peer, processes = min(ways, key=lambda way: seconds(way[0], way[1], 6))
    best = min(seconds(peer, processes) for _ in range(min(settings.repeats, 2)))
    torch.set_flush_denormal(False)
    return best, peer.whole()


def judge(
    settings: Settings,
    name: str,
    interface: Interface,
    work: races.Work,
    peer: tuple[str, float],
    check: Callable[[Any], object],
) -> Comparison:
    trial = races.attempt(work)
    ours, passed = races.rate(work, trial, settings.repeats), bool(check(trial.answer))
    notes: dict[str, object] = {"milliseconds": f"{1e3 / ours.median:.4g} and {1e3 * peer[1]:.4g}"}
    device, threads, theirs = settings.device, settings.threads, Rate(1 / peer[1], 0)
    return Comparison(
        name, device, threads, "calls", ours, peer[0], theirs, passed, notes, interface
    )


def read_in_c(track: Track, source: Source) -> Any:
    options = track.library.struct("gvn_graphs_read_options", limit=source.count)
    return track.library.create("gvn_graphs_read", source.path, options)


def in_c(track: Track, case: Case, sources: list[Source], like: Any) -> races.Work:
    sets = [*(read_in_c(track, source) for source in sources), None][:2]
    options = track.library.struct("gvn_graph_kernel_options", **case.texts)
    function, gram = f"gvn_gram_{case.detail}".rstrip("_"), np.empty(like.shape[:2])
    if case.detail != "gradient":
        return track.in_c(function, *sets, options, gram, answer=gram)
    outputs = gram, np.empty_like(like[..., 1:])
    return track.in_c(function, *sets, options, *outputs, answer=outputs)


def in_python(settings: Settings, case: Case, sources: list[Source]) -> races.Work:
    package = settings.package()
    sets = [package.read_graphs(source.path, limit=source.count) for source in sources]
    kernel = package.GraphKernel(**case.texts, device=settings.device, threads=settings.threads)
    return partial(
        kernel, *sets, eval_gradient=case.detail == "gradient", nodal=case.detail == "nodal"
    )


def by_command(track: Track, case: Case, sources: list[Source]) -> races.Work:
    flags = [f"--{name}={text}" for name, text in case.texts.items()]
    flags += [f"--limit={max(source.count for source in sources)}"]
    flags += ["--nodal"] * (case.detail == "nodal")

    def work() -> None:
        gradient = ["--gradient", track.fresh("slopes.npy")] * (case.detail == "gradient")
        track.command("ours.npy", "gram", *(source.path for source in sources), *flags, *gradient)()

    return work


def agrees(expected: Any, found: Any) -> bool:
    """To the documented accuracy, of which the peer's float32 takes its part."""
    if expected.ndim == 3:
        return bool(np.max(abs(np.dstack(found) - expected) / expected[..., :1]) <= 1e-4)
    return bool(np.max(abs(found - expected) / np.maximum(expected, expected.mean())) <= 2e-5)


def compare(track: Track, name: str, case: Case) -> Iterator[Comparison]:
    settings, sources = track.settings, [make(track) for make in case.sources]
    sets = [source.read() for source in sources]
    seconds, expected = run_peer(settings, sets, case)
    check, peer = partial(agrees, expected), ("PyTorch", seconds)
    yield judge(settings, name, "C", in_c(track, case, sources, expected), peer, check)
    yield judge(settings, name, "Python", in_python(settings, case, sources), peer, check)

    def check_files(_: None) -> bool:
        values = np.load(track.folder / "ours.npy")
        if case.detail != "gradient":
            return check(values)
        numbers = case.kernel.stop, case.kernel.node_mismatch, case.kernel.edge_mismatch
        return check((values, np.load(track.folder / "slopes.npy") * numbers))

    seconds += clock(lambda: [source.read() for source in sources])[0]
    seconds += clock(partial(np.save, track.folder / "theirs.npy", expected))[0]
    command = by_command(track, case, sources)
    yield judge(settings, name, "command", command, ("PyTorch", seconds), check_files)


def comparisons(settings: Settings) -> Iterator[Comparison]:
    for name, case in CASES.items():
        if settings.device.startswith("cpu") and settings.filter in name:
            with tempfile.TemporaryDirectory() as folder:
                yield from compare(Track(settings, Path(folder)), name, case)
