"""The embedding beside its peers: the time to reach a given quality of link prediction."""

from __future__ import annotations

import gzip
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from peers.harness import Comparison, Rate, Settings, traffic
from peers.races import rival_of

# The file, the preset, and the AUC that it must reach.
INPUTS = [
    ("com-dblp.csv.gz", "fast", 0.972),
    ("com-dblp.csv.gz", "normal", 0.980),
    ("ca-AstroPh.txt.gz", "normal", 0.990),
    ("blogcatalog_edges.txt.gz", "normal", 0.955),
]
FITTED_PAIRS = 50_000
HOPELESS = 25  # A peer tries no further setting once it takes this many times as long.
# A sample reads and writes its source, its positive, and an eighth of three negatives.
BYTES_A_SAMPLE = 2 * (2 + 3 / 8) * 128 * 4


class Split:
    """A fifth of the edges held out. Vertices are renumbered, since published ids hint at edges."""

    def __init__(self, path: Path) -> None:
        random = np.random.default_rng(1)
        with gzip.open(path, "rt") as lines:
            rows = (line.replace(",", " ") for line in lines if line[0].isdigit())
            ends = np.loadtxt(rows, np.int64, usecols=(0, 1))
        edges = random.permutation(np.unique(np.sort(ends[ends[:, 0] != ends[:, 1]]), axis=0))
        held_out = len(edges) // 5
        kept = random.permutation(np.unique(edges[held_out:]))
        self.count = len(kept)
        numbers = np.full(edges.max() + 1, -1)
        numbers[kept] = np.arange(self.count)
        test, self.train = np.split(numbers[edges], [held_out])
        self.test = test[(test >= 0).all(axis=1)]
        drawn = random.integers(self.count, size=(2 * (len(self.test) + FITTED_PAIRS), 2))
        known = self.keys(np.vstack([self.train, self.test]))
        self.others = drawn[(drawn[:, 0] != drawn[:, 1]) & ~np.isin(self.keys(drawn), known)]

    def keys(self, pairs: Any) -> Any:
        return pairs.min(axis=1) * self.count + pairs.max(axis=1)

    def matrix(self) -> Any:
        from scipy import sparse

        ones = np.ones(len(self.train), np.float32)
        one_way = sparse.csr_matrix((ones, tuple(self.train.T)), (self.count, self.count))
        return one_way + one_way.T

    def auc(self, rows: Any) -> float:
        """Of a logistic regression on the products of two rows' elements."""
        from sklearn import linear_model, metrics, pipeline, preprocessing

        def labelled(edges: Any, others: Any) -> tuple[Any, Any]:
            u, v = np.vstack([edges, others]).T
            return rows[u] * rows[v], np.arange(len(u)) < len(edges)

        model = pipeline.make_pipeline(
            preprocessing.StandardScaler(), linear_model.LogisticRegression(max_iter=1000)
        )
        model.fit(*labelled(self.train[:FITTED_PAIRS], self.others[:FITTED_PAIRS]))
        features, labels = labelled(self.test, self.others[FITTED_PAIRS:][: len(self.test)])
        return float(metrics.roc_auc_score(labels, model.decision_function(features)))


@dataclass(frozen=True)
class Attempt:
    name: str
    seconds: float
    auc: float


def try_peers(split: Split, threads: int, wanted: float, our_seconds: float) -> list[Attempt]:
    """Each peer's best run."""
    from peers.embedders import ladders

    graph, found = split.matrix(), []
    for ladder in ladders():
        attempts = []
        for name, embedder in ladder.items():
            rows, seconds = embedder(graph, threads)
            attempts.append(Attempt(name, seconds, split.auc(rows)))
            if attempts[-1].auc >= wanted or seconds > HOPELESS * our_seconds:
                break
        found.append(max(attempts, key=lambda attempt: attempt.auc))
    return found


def on_the_cpu(settings: Settings, path: Path, preset: str, wanted: float) -> Comparison:
    split = Split(path)
    with tempfile.TemporaryDirectory() as folder:
        graph, output = Path(folder, "train.txt"), Path(folder, "rows.npy")
        np.savetxt(graph, split.train, "%d")
        arguments = ("embed", graph, "--preset", preset, "-o", output)
        runs = [settings.command(*arguments)["seconds"] for _ in range(settings.repeats)]
        auc = split.auc(np.load(output)[np.argsort(np.loadtxt(Path(folder, "rows.ids.txt")))])
    seconds = [run["compute"] - run["compile"] for run in runs]
    peers = try_peers(split, settings.threads, wanted, statistics.median(seconds))
    times = {peer.name: peer.seconds for peer in peers}
    rival, shortfall = rival_of(times, {peer.name: peer.auc for peer in peers}, wanted)
    notes: dict[str, object] = {"Gravane": f"AUC {auc:.4f} in {statistics.median(seconds):.3f} s"}
    notes |= {peer.name: f"AUC {peer.auc:.4f} in {peer.seconds:.2f} s" for peer in peers}
    return Comparison(
        f"embed, {preset}, {path.name.split('.')[0].removesuffix('_edges')}",
        settings.device,
        settings.threads,
        "calls",
        Rate.of(seconds),
        rival,
        Rate.of([times[rival]]),
        auc >= wanted,
        notes,
        shortfall=shortfall,
    )


def beside_the_cpu(settings: Settings, path: Path, preset: str, wanted: float) -> Comparison:
    """No peer installs for a GPU, so a device is compared with the CPU. This needs only NumPy."""
    cpu = Settings(settings.gravane, settings.data, "cpu", settings.threads, 1, "")
    arguments = ("linkpred", path, "--preset", preset)
    runs = [settings.command(*arguments) for _ in range(settings.repeats)]
    reference = cpu.command(*arguments)
    seconds = [run["seconds"]["compute"] - run["seconds"]["compile"] for run in runs]
    notes: dict[str, object] = {
        "AUC": f"{runs[-1]['auc']:.4f}, and {reference['auc']:.4f} on the CPU"
    }
    if settings.on_gpu():
        # Twice the epochs cost the kernels' time again, and nothing else.
        longer = settings.command(*arguments, "--epochs", 2 * runs[-1]["epochs"])["seconds"]
        kernels = longer["compute"] - longer["compile"] - min(seconds)
        moved = runs[-1]["samples"] * BYTES_A_SAMPLE / kernels
        notes["rows moved"] = traffic(settings, moved)
    return Comparison(
        f"linkpred {path.name} {preset}",
        settings.device,
        settings.threads,
        "samples",
        Rate.of(seconds, runs[-1]["samples"]),
        "Gravane on the CPU",
        Rate.of([reference["seconds"]["compute"]], reference["samples"]),
        abs(runs[-1]["auc"] - reference["auc"]) <= 0.005,
        notes,
    )


def comparisons(settings: Settings) -> Iterator[Comparison]:
    compare = on_the_cpu if settings.device.startswith("cpu") else beside_the_cpu
    # OpenCL on a CPU is there to check results, and would take minutes for the largest graph.
    slow = compare is beside_the_cpu and not settings.on_gpu()
    for name, preset, wanted in INPUTS:
        if slow and name.startswith("com-dblp"):
            continue
        path = settings.data / "graphs" / name
        if settings.filter in f"{name} {preset}" and path.exists():
            yield compare(settings, path, preset, wanted)
