"""PageRank beside its peers at an L1 error under 1e-6, and the densest subgraph likewise."""

from __future__ import annotations

import gzip
import importlib.util
import statistics
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from peers import matrices, races, rankers
from peers.harness import Comparison, Interface, Rate, Settings, clock, traffic

# The graph, k, and the density and bound to match.
SUBGRAPHS = [
    ("facebook_combined", 100, 97.46, 99),
    ("facebook_combined", 500, 126.00, 127.1),
    ("ca-AstroPh", 100, 60.38, 64.5),
    ("ca-AstroPh", 500, 63.36, 64.3),
    ("email-Enron", 50, 37.28, 49),
    ("email-Enron", 100, 51.14, 74.9),
    ("web-NotreDame", 100, 99, 99),
    ("web-NotreDame", 500, 148.08, 157.6),
]


def rmat(scale: int) -> Any:
    """Graph500's generator: 16 edges a vertex, and ids shuffled. It gives (edges, 2) ends."""
    random = np.random.default_rng(1)
    ids = random.permutation(1 << scale).astype(np.int32)
    parts = np.zeros((16, 2, 1 << scale), np.int32)
    for sources, targets in parts:
        for _ in range(scale):
            draw = random.random(1 << scale, np.float32)
            sources += sources + (draw >= 0.76)
            targets += targets + ((draw >= 0.57) & (draw < 0.76) | (draw >= 0.95))
    return ids[parts.swapaxes(1, 2).reshape(-1, 2)]


def write_plain(path: Path, ends: Any) -> None:
    """Without comments and tabs, which not every peer reads."""
    with path.open("w") as file:
        for part in np.array_split(ends, 256):
            file.write("%d %d\n" * len(part) % tuple(part.ravel().tolist()))


def timed(work: Any, repeats: int, hopeless: float) -> tuple[list[float], Any]:
    seconds: list[float] = []
    while len(seconds) < repeats and not (seconds and min(seconds) > hopeless):
        taken, result = clock(work)
        seconds.append(taken)
    return seconds, result


class Ranking:
    """An edge list, and its exact scores."""

    def __init__(self, settings: Settings, name: str, ends: Any, path: Path) -> None:
        write_plain(path, ends)
        self.settings, self.name, self.path = settings, name, path
        self.output = path.with_name("scores.csv")
        present = np.bincount(ends.ravel()) > 0
        self.ids, self.ends = present.nonzero()[0], (present.cumsum(dtype=np.int32) - 1)[ends]
        self.matrix = rankers.transition_matrix(self.ends)
        self.exact = rankers.iterate(self.matrix, tolerance=1e-10)

    def error(self, scores: Any) -> float:
        """Ids that no edge has are isolated vertices to a peer, which only scales the others."""
        scores = np.asarray(scores, np.float64)
        scores = scores if len(scores) == len(self.ids) else scores[self.ids]
        return float(abs(scores / scores.sum() - self.exact).sum())

    def run(self, *arguments: object) -> Any:
        return self.settings.command("pagerank", self.path, *arguments)

    def compare(
        self, ours: list[float], peers: dict[str, Any], interface: Interface = "C"
    ) -> Comparison:
        rows = np.loadtxt(self.output, delimiter=",", skiprows=1)
        error = self.error(rows[np.argsort(rows[:, 0]), 1])
        notes: dict[str, object] = {"Gravane": f"{statistics.median(ours):.4f} s, L1 {error:.1e}"}
        times: dict[str, list[float]] = {}
        for name, work in peers.items():
            best = min(map(min, times.values()), default=np.inf)
            times[name], scores = timed(work, self.settings.repeats, races.HOPELESS * best)
            notes[name] = f"{statistics.median(times[name]):.4f} s, L1 {self.error(scores):.1e}"
        rival = min(times, key=lambda name: statistics.median(times[name]))
        return Comparison(
            f"pagerank, {self.name}",
            self.settings.device,
            self.settings.threads,
            "calls",
            Rate.of(ours),
            rival,
            Rate.of(times[rival]),
            error < rankers.TOLERANCE,
            notes,
            interface,
        )

    def on_the_cpu(self) -> Iterator[Comparison]:
        threads = self.settings.threads
        runs, whole = [], []
        for _ in range(self.settings.repeats):
            # Replacing a file waits for the disk; no peer does.
            self.output.unlink(missing_ok=True)
            seconds, run = timed(partial(self.run, "-o", self.output), 1, 0)
            runs.append(run)
            whole += seconds
        solvers = rankers.solvers(self.matrix, self.ends, threads)
        yield self.compare([run["seconds"]["compute"] for run in runs], solvers)
        programs = rankers.programs(self.path, self.path.with_name("peer.csv"), threads)
        yield self.compare(whole, programs, "command")

    def on_a_device(self) -> Comparison:
        """Both sides have the reversed edges on the device. Ours is timed by further iterations."""
        first = self.run("-o", self.output)
        slopes = []
        for _ in range(self.settings.repeats):
            short, long = self.run("--tolerance", 0.1), self.run("--tolerance", 1e-10)
            seconds = [
                run["seconds"]["compute"] - run["seconds"]["compile"] for run in (short, long)
            ]
            slopes.append(abs(seconds[1] - seconds[0]) / (long["iterations"] - short["iterations"]))
        peers: dict[str, Callable[[], Any]] = {"SciPy": partial(rankers.iterate, self.matrix)}
        if self.settings.on_gpu() and importlib.util.find_spec("torch"):
            peers["cuSPARSE"] = rankers.on_cusparse(self.matrix, first["iterations"])
        result = self.compare([each * first["iterations"] for each in slopes], peers)
        moved = (4 * len(self.ends) + 72 * len(self.ids)) / statistics.median(slopes)
        result.notes["moved"] = traffic(self.settings, moved)
        return result


def densest(settings: Settings, path: Path, k: int, density: float, bound: float) -> Comparison:
    runs = [settings.command("densest", path, "-k", k) for _ in range(settings.repeats)]
    with gzip.open(path, "rt") as lines:
        ids, ends = np.unique(np.loadtxt(lines, np.int32), return_inverse=True)
    matrix = matrices.simple(*ends.reshape(-1, 2).T)
    found = rankers.density(matrix, ids.searchsorted([*map(int, runs[-1]["nodes"])]))
    trials = {
        name: races.attempt(partial(search, convert(matrix)))
        for name, (convert, search) in rankers.searches(k).items()
    }
    reached = {name: rankers.density(matrix, trial.answer) for name, trial in trials.items()}
    seconds = {name: trial.seconds for name, trial in trials.items()}
    rival, shortfall = races.rival_of(seconds, reached, found)
    notes = {name: f"{reached[name]:.2f} in {seconds[name]:.4f} s" for name in trials}
    ours = [run["seconds"]["compute"] - run["seconds"]["compile"] for run in runs]
    return Comparison(
        f"densest {k}, {path.name.removesuffix('.txt.gz')}",
        settings.device,
        settings.threads,
        "calls",
        Rate.of(ours),
        rival,
        Rate.of([seconds[rival]]),
        found >= density - 0.005 and runs[-1]["upper_bound"] <= 1.01 * bound,
        {"density": found, "bound": runs[-1]["upper_bound"], **notes},
        shortfall=shortfall,
    )


def comparisons(settings: Settings) -> Iterator[Comparison]:
    graphs = settings.data / "graphs"
    on_cpu = settings.device.startswith("cpu")
    # OpenCL on a CPU is there to check results, so it gets a smaller graph.
    scale = 20 if on_cpu or settings.on_gpu() else 14
    inputs = {f"R-MAT {scale}": partial(rmat, scale)}
    if scale == 20 and (graphs / "web-NotreDame.txt.gz").exists():
        inputs["web-NotreDame"] = partial(np.loadtxt, graphs / "web-NotreDame.txt.gz", np.int32)
    for name, make in inputs.items():
        if settings.filter in f"pagerank {name}":
            with tempfile.TemporaryDirectory() as folder:
                ranking = Ranking(settings, name, make(), Path(folder, "edges.txt"))
                yield from ranking.on_the_cpu() if on_cpu else [ranking.on_a_device()]
    for name, k, density, bound in SUBGRAPHS if on_cpu else SUBGRAPHS[2:3]:
        path = graphs / f"{name}.txt.gz"
        if settings.filter in f"densest {name}" and path.exists():
            yield densest(settings, path, k, density, bound)
