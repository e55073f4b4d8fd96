"""Gaussian processes and kernel PCA, beside the PyTorch Gram matrix with SciPy and scikit-learn.

The peer's time adds up its parts, each timed once for all the jobs that need it.
"""

from __future__ import annotations

import csv
import ctypes
import re
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import linalg, optimize
from sklearn.decomposition import KernelPCA

from peers import wide_graph_kernel as wide
from peers.graph_sets import Graph
from peers.harness import Comparison, Settings
from peers.races import Track, attempt, close
from peers.wide_graph_kernel import Case, Source

PEER = "PyTorch with SciPy"
CHOICE_NOISE, TERM_DEVIATION = 1e-5, 10
# Each has what makes its sets, their sizes for training and for predicting, and the target.
SETS = {
    "40 solubilities": (wide.solubility, 40, 10, "SOL"),
    "300 solubilities": (wide.solubility, 300, 100, "SOL"),
    "200 QM7 molecules": (wide.qm7, 200, 60, "atomization_energy"),
}


def count_atoms(graphs: list[Graph]) -> Any:
    """A constant, and the count of each element, with a bond graph's hydrogens."""
    counts = np.zeros((len(graphs), 120))
    for row, graph in zip(counts, graphs, strict=True):
        labels = graph.labels.reshape(len(graph.labels), -1)
        row += np.bincount(labels[:, 0], minlength=len(row))
        row[1] += labels[:, 3:].sum()
        row[-1] = 1
    return counts


class Process:
    """The model of docs/learning.md, not normalised. One eigendecomposition serves all noises."""

    def __init__(self, gram: Any, counts: Any, targets: Any) -> None:
        self.unit, self.basis = gram.diagonal().mean(), linalg.orth(counts.T)
        self.values, self.vectors = linalg.eigh(gram / self.unit, driver="evd")
        self.design, self.targets = self.vectors.T @ counts @ self.basis, self.vectors.T @ targets
        bounds = np.log([max(1e-6, -2 * self.values[0]), 1e4])
        self.misfit(optimize.minimize_scalar(self.misfit, bounds=bounds, options={"xatol": 0.01}).x)

    def misfit(self, log_noise: float) -> float:
        self.noise = np.exp(log_noise)
        self.inverses = 1 / (self.values + self.noise)
        self.weighed = self.design * self.inverses[:, None]
        self.normal = self.design.T @ self.weighed
        self.coefficients = linalg.solve(self.normal, self.weighed.T @ self.targets)
        self.weights = self.inverses * (self.targets - self.design @ self.coefficients)
        freedom = len(self.values) - len(self.normal)
        self.signal = self.targets @ self.weights / freedom
        volume = np.linalg.slogdet(self.normal)[1] - np.log(self.inverses).sum()
        return float(freedom * np.log(self.signal) + volume)

    def predict(self, gram: Any, diagonal: Any, counts: Any) -> tuple[Any, Any]:
        turned, design = gram / self.unit @ self.vectors, counts @ self.basis
        left = design - turned @ self.weighed
        variances = diagonal / self.unit - turned**2 @ self.inverses + self.noise
        variances += (left * linalg.solve(self.normal, left.T).T).sum(1)
        return design @ self.coefficients + turned @ self.weights, np.sqrt(self.signal * variances)

    def scores(self) -> Any:
        """Each graph's residual when it is left out, in deviations."""
        lifted = self.vectors @ self.weighed
        precisions = self.vectors**2 @ self.inverses
        precisions -= (lifted * linalg.solve(self.normal, lifted.T).T).sum(1)
        return self.vectors @ self.weights / np.sqrt(self.signal * np.maximum(precisions, 1e-300))


def prior(gram: Any, counts: Any) -> Any:
    terms = counts[:, counts.std(0) > 0]
    terms = np.column_stack([(terms - terms.mean(0)) / terms.std(0), np.ones(len(terms))])
    return gram / gram.diagonal().mean() + TERM_DEVIATION**2 * terms @ terms.T


def select(covariance: Any, count: int) -> list[int]:
    """Greedily, by the drop in the total variance."""
    chosen: list[int] = []
    for _ in range(count):
        variances = covariance.diagonal() + CHOICE_NOISE
        drops = np.einsum("ij,ij->i", covariance, covariance) / variances
        drops[chosen] = -1
        chosen.append(int(drops.argmax()))
        step = covariance[chosen[-1]] / np.sqrt(variances[chosen[-1]])
        covariance = linalg.blas.dger(-1, step, step, a=covariance.T, overwrite_a=True).T
    return chosen


def variance_left(covariance: Any, chosen: Any) -> float:
    among = covariance[np.ix_(chosen, chosen)] + CHOICE_NOISE * np.eye(len(chosen))
    explained = covariance[chosen] * linalg.solve(among, covariance[chosen])
    return float(covariance.trace() - explained.sum())


def read_targets(source: Source, target: str) -> Any:
    pattern = rf"(?:<{target}>.*\n|{target}=)(\S+)"
    return np.array(re.findall(pattern, source.path.read_text()), float)


class InC:
    """The jobs through the C library, on sets that are already read."""

    def __init__(self, track: Track, sources: tuple[Source, Source], targets: Any) -> None:
        self.track, self.library, self.counts = (
            track,
            track.library,
            [each.count for each in sources],
        )
        self.training, self.test = (wide.read_in_c(track, source) for source in sources)
        options = self.library.struct("gvn_gp_options", may_normalize=False)
        given = self.library.context, self.training, targets, None, options
        self.fit, self.targets = self.library.creator("gvn_gp_fit", *given), targets

    def deviation(self) -> Any:
        info = self.library.struct("gvn_gp_info")
        self.library.call("gvn_gp_describe", self.fit(), info, ctypes.sizeof(info))
        return info.signal_std

    def outliers(self) -> Any:
        mean, deviation = np.empty((2, self.counts[0]))
        self.library.call("gvn_gp_leave_one_out", self.fit(), None, mean, deviation)
        return -np.sort(-abs(self.targets - mean) / deviation)

    def predictor(self) -> Callable[[], Any]:
        out = np.empty((self.counts[1], 2))
        return self.track.in_c("gvn_gp_predict", self.fit(), self.test, *out.T, None, answer=out)

    def selector(self, count: int) -> Callable[[], Any]:
        out = np.empty(count, np.int64)
        return self.track.in_c(
            "gvn_gp_select", self.training, None, None, None, out, None, answer=out
        )

    def mapper(self) -> Callable[[], Any]:
        out = np.empty((self.counts[0], 2))
        return self.track.in_c("gvn_kernel_pca", self.training, None, None, out, None, answer=out)


class Bench:
    """One set's jobs. Each yields its name, our three ways, the peer's seconds, and the check."""

    def __init__(self, track: Track, make: Callable[..., Source], *sizes: int, target: str) -> None:
        self.track, self.target, settings = track, target, track.settings
        self.sources = make(sizes[0], track, first=0), make(sizes[1], track, first=1)
        self.package = settings.package()
        self.ours = [self.package.read_graphs(source.path) for source in self.sources]
        self.common = {"device": settings.device, "threads": settings.threads}
        self.reads = [attempt(source.read) for source in self.sources]
        self.graphs = [read.answer for read in self.reads]
        bonds = make is wide.solubility
        self.case = Case([], wide.BONDS) if bonds else Case([], wide.LENGTHS, blocks=(3, 4, 6, 8))
        self.seconds, self.gram = wide.run_peer(settings, self.graphs[:1], self.case)
        self.counts = [count_atoms(graphs) for graphs in self.graphs]
        self.targets = read_targets(self.sources[0], target)
        self.in_c = InC(track, self.sources, self.targets)

    def table(self) -> list[list[str]]:
        return list(csv.reader((self.track.folder / "ours.csv").read_text().splitlines()[1:]))

    def rows(
        self,
        name: str,
        seconds: float,
        ways: tuple[Callable[[], Any], ...],
        check: Callable[[Any], object],
        read: int = 0,
    ) -> Iterator[Comparison]:
        judge = partial(wide.judge, self.track.settings, name, check=check)
        yield judge("C", ways[0], (PEER, seconds))
        yield judge("Python", ways[1], (PEER, seconds))
        yield judge("command", ways[2], (PEER, seconds + self.reads[read].seconds))

    def command(self, columns: slice, *arguments: object) -> Callable[[], Any]:
        def work() -> Any:
            self.track.command("ours.csv", *arguments)()
            return np.array([row[columns] for row in self.table() if all(row)], float).squeeze()

        return work

    def regress(self, name: str) -> Iterator[Comparison]:
        model, (training, test) = self.track.folder / "fitted.model", self.sources
        process = self.package.GaussianProcess(may_normalize=False, **self.common)
        flags = "--target", self.target, "--no-normalize"
        fit = self.track.command(model.name, "gp", "fit", training.path, *flags)
        theirs = attempt(partial(Process, self.gram, self.counts[0], self.targets))
        seconds, peer = self.seconds + theirs.seconds, theirs.answer
        yield from self.rows(
            f"fit, {name}",
            seconds,
            (
                self.in_c.deviation,
                lambda: process.fit(self.ours[0], self.targets).info_.signal_std,
                lambda: fit()["model"]["signal_std"],
            ),
            lambda deviation: abs(deviation / np.sqrt(peer.signal) - 1) < 0.1,
        )
        scores, outliers = attempt(peer.scores), self.command(slice(4, 5), "gp", "outliers", model)
        yield from self.rows(
            f"fit and list outliers, {name}",
            seconds + scores.seconds,
            (
                self.in_c.outliers,
                lambda: process.fit(self.ours[0], self.targets).outliers(0).score,
                lambda: (fit(), outliers())[1],
            ),
            lambda ours: close(
                abs(ours[:3]), -np.sort(-abs(scores.answer[self.scored()]))[:3], 0.05
            ),
        )
        seconds, across = wide.run_peer(self.track.settings, self.graphs[::-1], self.case)
        # The peer's diagonal is left out of its time, in its favour.
        diagonal = self.package.GraphKernel().diag(self.ours[1])
        predicted = attempt(partial(peer.predict, across, diagonal, self.counts[1]))
        seen = ~self.counts[1][:, ~self.counts[0].any(0)].any(1)
        means, deviations = (part[seen] for part in predicted.answer)
        yield from self.rows(
            f"predict {len(seen)} from {name}",
            seconds + predicted.seconds,
            (
                self.in_c.predictor(),
                lambda: np.column_stack(process.predict(self.ours[1], return_std=True)),
                self.command(slice(1, 3), "gp", "predict", model, test.path),
            ),
            lambda ours: (
                np.max(abs(ours[seen] - np.column_stack([means, deviations])).T / deviations) < 0.2
            ),
            read=1,
        )

    def scored(self) -> Any:
        """The only graph with some element has no score."""
        present = self.counts[0] > 0
        return ~present[:, present.sum(0) == 1].any(1)

    def explore(self, name: str) -> Iterator[Comparison]:
        path, graphs, count = self.sources[0].path, self.ours[0], len(self.gram) // 4
        covariance = prior(self.gram, self.counts[0])
        chosen = attempt(lambda: select(prior(self.gram, self.counts[0]), count))
        choose = self.track.command("ours.csv", "gp", "select", path, "-n", count)
        places = {id: place for place, id in enumerate(graphs.ids)}

        def choose_by_command() -> list[int]:
            choose()
            return [places[row[1]] for row in self.table()]

        yield from self.rows(
            f"select {count} of {name}",
            self.seconds + chosen.seconds,
            (
                self.in_c.selector(count),
                lambda: self.package.select_graphs(graphs, count, **self.common).indices,
                choose_by_command,
            ),
            lambda ours: (
                variance_left(covariance, ours) < 1.1 * variance_left(covariance, chosen.answer)
            ),
        )
        mapped = attempt(lambda: KernelPCA(2, kernel="precomputed").fit_transform(self.gram))
        yield from self.rows(
            f"kernel PCA, {name}",
            self.seconds + mapped.seconds,
            (
                self.in_c.mapper(),
                lambda: self.package.kernel_pca(graphs, **self.common).coordinates,
                self.command(slice(1, 3), "kpca", path),
            ),
            lambda ours: close(abs(ours), abs(mapped.answer), 1e-4),
        )


def comparisons(settings: Settings) -> Iterator[Comparison]:
    for name, (make, training, test, target) in SETS.items():
        if settings.device.startswith("cpu") and settings.filter in name:
            with tempfile.TemporaryDirectory() as folder:
                bench = Bench(Track(settings, Path(folder)), make, training, test, target=target)
                yield from bench.regress(name)
                yield from bench.explore(name)
