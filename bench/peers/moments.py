"""Fourth moments in float64 and the detector's step, beside a BLAS, or on a GPU beside PyTorch.

Gravane's time is that of the whole call for a cumulant. The peers of the tensors only make raw
sums, of samples that are already centred and transposed, which is less work.
"""

from __future__ import annotations

import ctypes
import dataclasses
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from peers.harness import Comparison, Library, Rate, Settings, roofline, timed
from peers.headers import struct
from peers.operators import Resident

CENTRAL, CUMULANT, FUSED, GEMM = "central", "cumulant", "fused", "gemm"
PAIRINGS = ("ij,kl", "ik,jl", "il,jk")
Routes = dict[str, Callable[[], Any]]


def make_samples(*shape: int) -> Any:
    samples = np.random.default_rng(1).gamma(2.0, size=shape)
    return samples - samples.mean(axis=-2, keepdims=True)


def agree(found: Any, expected: Any) -> bool:
    return bool(np.abs(found - expected).max() <= 1e-10 * np.abs(expected).max())


def fastest(routes: Routes, repeats: int) -> tuple[str, Rate]:
    trials = {name: timed(route, 1).median for name, route in routes.items()}
    name = max(trials, key=trials.__getitem__)
    return name, timed(routes[name], repeats)


def moments_call(
    library: Library, samples: Any, tensor: Any, kind: str, route: str | None, order: int = 4
) -> Callable[[], Any]:
    options = library.struct("gvn_moments_options", order=order, kind=kind, route=route)
    return library.bind("gvn_moments", library.context, samples, options, tensor, answer=tensor)


def update(library: Library, detector: Any, step: Any) -> Any:
    """The spatial and temporal score of each block."""
    found = ctypes.POINTER(struct("gvn_scores"))()
    library.call("gvn_detector_update", library.context, detector, step, ctypes.byref(found))
    layout = struct("gvn_block_scores")
    size = found[0].block_count * ctypes.sizeof(layout)
    words = np.frombuffer(ctypes.string_at(found[0].blocks, size)).reshape(found[0].block_count, -1)
    return words[:, [layout.spatial.offset // 8, layout.temporal.offset // 8]]


@dataclasses.dataclass(frozen=True)
class Row:
    """An input, of which every timed call takes in `samples`."""

    settings: Settings
    name: str
    samples: int

    def compare(
        self, ours: Rate, peer: tuple[str, Rate], passed: bool, **notes: object
    ) -> Comparison:
        mine, theirs = (Rate(it.median * self.samples, it.spread) for it in (ours, peer[1]))
        notes["milliseconds a call"] = f"{1e3 / ours.median:.4g} against {1e3 / peer[1].median:.4g}"
        device, threads = self.settings.device, self.settings.threads
        return Comparison(
            self.name, device, threads, "samples", mine, peer[0], theirs, passed, notes
        )


def compare_table(settings: Settings, name: str, shape: tuple[int, int]) -> Iterator[Comparison]:
    from peers import blas_moments

    count, variables = shape
    library, threads = Library(settings), blas_moments.Threads(settings.threads)
    samples = make_samples(count, variables)
    packed, full = np.empty(math.comb(variables + 3, 4)), np.empty((variables,) * 4)
    calls = [(packed, CUMULANT, GEMM), (packed, CUMULANT, FUSED), (full, CUMULANT, FUSED)]
    by_gemm, ours, ours_full = (
        timed(moments_call(library, samples, out, kind, route), settings.repeats)
        for out, kind, route in calls
    )
    x, pairs = np.ascontiguousarray(samples.T), blas_moments.Pairs(variables)
    covariance = x @ x.T / count
    gaussian: Any = sum(np.einsum(f"{p}->ijkl", covariance, covariance) for p in PAIRINGS)
    unique = gaussian[pairs.first, pairs.second][:, pairs.first, pairs.second]
    parts = np.array_split(x, settings.threads, axis=1)
    peak = roofline(settings).float64_flops
    share = 2 * count * len(packed) * ours.median / peak
    notes = {
        "milliseconds through GEMM": f"{1e3 / by_gemm.median:.4g}",
        "FMA peak": f"{share:.0%} of {peak / 1e9:.0f} GFLOP/s",
        "BLAS": threads.describe(),
    }
    with threads.controller.limit(limits=settings.threads):
        for label, method in (("syrk", pairs.syrk), ("staircase", pairs.staircase)):
            routes: Routes = {}
            for chunk in (512, 4096):
                route = functools.partial(method, chunk=chunk)
                routes[f"NumPy, {label}, by {chunk:,}"] = functools.partial(route, x)
                routes[f"NumPy, {label}, by {chunk:,} a thread"] = functools.partial(
                    lambda each: sum(threads.map(each, parts)), route
                )
            peer = fastest(routes, settings.repeats)
            passed = agree(packed, pairs.packed(routes[peer[0]]() / count - unique))
            yield Row(settings, name, count).compare(ours, peer, passed, **notes)
            notes = {}
        kept: dict[str, Any] = {}
        rate = timed(lambda: kept.update(sums=blas_moments.khatri_rao_dgemm(x)), settings.repeats)
    passed = agree(full, kept["sums"].reshape(full.shape) / count - gaussian)
    yield Row(settings, f"{name}, full", count).compare(
        ours_full, ("Khatri-Rao + dgemm", rate), passed
    )


def compare_detector(settings: Settings, name: str, shape: tuple[int, int]) -> Iterator[Comparison]:
    """Two steps take turns, so that every call rescales an earlier cumulant."""
    from peers import blas_moments

    side, variables = shape
    library = Library(settings)
    options = library.struct("gvn_detector_options", block=(side, side))
    detector = library.create("gvn_detector_create", options)
    steps = make_samples(2, 4 * side, 4 * side, variables)
    transposed = np.ascontiguousarray(steps.transpose(0, 3, 1, 2))
    peer = blas_moments.Detector(variables, side, blas_moments.Threads(settings.threads))

    def ours() -> Any:
        return [update(library, detector, step) for step in steps][-1]

    def theirs() -> Any:
        return [peer.update(step) for step in transposed][-1]

    rates = [timed(work, settings.repeats) for work in (ours, theirs)]
    rates = [dataclasses.replace(rate, median=2 * rate.median) for rate in rates]
    passed = bool(np.abs(ours() - theirs()).max() <= 1e-4)
    yield Row(settings, name, 16 * side**2).compare(rates[0], ("NumPy", rates[1]), passed)


def compare_blocks(settings: Settings, name: str, shape: tuple[int, int]) -> Iterator[Comparison]:
    """Samples and tensors stay on the device. One that is not a GPU gets a few small blocks."""
    from peers import torch_moments

    gpu = settings.on_gpu()
    blocks, count, variables = (256, *shape) if gpu else (4, 256, 12)
    library, samples = Library(settings), make_samples(blocks, count, variables)
    packed = np.empty((blocks, math.comb(variables + 3, 4)))
    source, tensor = Resident(library, samples, False), Resident(library, packed, False)
    peer = torch_moments.Batched(
        np.ascontiguousarray(samples.swapaxes(1, 2)), "cuda" if gpu else "cpu"
    )

    def ours(kind: str, route: str) -> Callable[[], Any]:
        call = moments_call(library, source, tensor, kind, route)
        wait = library.bind("gvn_context_synchronize", library.context)
        return lambda: (call(), wait())

    def theirs(route: Callable[[], Any]) -> None:
        route()
        peer.wait()

    rates = {}
    passed = True
    # CLBlast is slow to build on a CPU's OpenCL, where its time says nothing.
    for route in (FUSED, GEMM) if gpu else (FUSED,):
        ours(CENTRAL, route)()
        tensor.fetch()
        passed &= all(
            agree(packed, each().cpu().numpy() / count) for each in peer.routes().values()
        )
        rates[route] = timed(ours(CUMULANT, route), settings.repeats)
    routes: Routes = {key: functools.partial(theirs, each) for key, each in peer.routes().items()}
    notes = {"milliseconds through GEMM": f"{1e3 / rates[GEMM].median:.4g}"} if gpu else {}
    name = f"{blocks} blocks of {count:,} x {variables}"
    yield Row(settings, name, blocks * count).compare(
        rates[FUSED], fastest(routes, settings.repeats), passed, **notes
    )


ON_THE_CPU = [
    ("fourth cumulant, 3,136 x 28", compare_table, (3136, 28)),
    ("fourth cumulant, 100,000 x 48", compare_table, (100_000, 48)),
    ("detector, 16 blocks of 18 x 18 x 28", compare_detector, (18, 28)),
    ("detector, 16 blocks of 56 x 56 x 28", compare_detector, (56, 28)),
]
ELSEWHERE = [("blocks of 3,136 x 28", compare_blocks, (3136, 28))]


def comparisons(settings: Settings) -> Iterator[Comparison]:
    for name, compare, shape in ON_THE_CPU if settings.device.startswith("cpu") else ELSEWHERE:
        if settings.filter in name:
            yield from compare(settings, name, shape)
