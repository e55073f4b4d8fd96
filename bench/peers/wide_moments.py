"""Moments of other orders and shapes, the detector and products, by each interface."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy import linalg

from peers import blas_moments, races, tables
from peers.harness import Comparison, Interface, Settings
from peers.headers import struct, view
from peers.moments import make_samples, moments_call, update
from peers.operators import aligned
from peers.races import Race, Track, close


def third_sums(pairs: blas_moments.Pairs, x: Any, chunk: int) -> Any:
    scratch = np.empty(len(pairs.first) * chunk)
    parts = (x[:, start : start + chunk] for start in range(0, x.shape[1], chunk))
    return sum(part @ pairs.products(part, scratch).T for part in parts)


def by_blas(samples: Any, order: int, kind: str, method: Any, threads: Any) -> Any:
    """The packed tensor in float64, from products of the unique pairs."""
    count, variables = samples.shape
    x = samples.T if order == 2 else np.ascontiguousarray(samples.T)
    x = x.astype(np.float64, copy=False)
    if kind != "raw":
        x = x - (x @ np.ones(count) / count)[:, None]
    if order == 2:
        return x @ x.T / count
    pairs = blas_moments.Pairs(variables)
    first, second = pairs.first, pairs.second
    work = partial(method, pairs)
    sums: Any = (
        sum(threads.map(work, np.array_split(x, threads.count, axis=1))) if threads else work(x)
    )
    if order == 3:
        return sums[np.arange(variables)[:, None] <= first] / count
    tensor = pairs.packed(sums) / count
    if kind == "cumulant":
        p, q = (second[:, None] <= first).nonzero()
        i, j, k, m, c = first[p], second[p], first[q], second[q], x @ x.T / count
        tensor -= c[i, j] * c[k, m] + c[i, k] * c[j, m] + c[i, m] * c[j, k]
    return tensor


def blas_routes(order: int, kind: str, count: int, threads: int) -> dict[str, Any]:
    """With many samples, threads may share those in place of each product."""
    route, pairs = partial(by_blas, order=order, kind=kind), blas_moments.Pairs
    if order == 2:
        return {"NumPy": partial(route, method=None, threads=None)}
    methods: dict[str, Any] = {"syrk": pairs.syrk, "staircase": pairs.staircase}
    ways = [
        ("", 8192, None),
        (", 1,024 at a time", 1024, None),
        (", split", 4096, blas_moments.Threads(threads)),
    ]
    return {
        f"NumPy, {name}{way}": partial(route, method=partial(method, chunk=chunk), threads=pool)
        for name, method in (methods if order == 4 else {"gemm": third_sums}).items()
        for way, chunk, pool in (ways if count > 8192 else ways[:1])
    }


def in_memory(track: Track, samples: Any, order: int, kind: str) -> dict[Interface, races.Work]:
    *blocks, _, variables = samples.shape
    shape = [math.comb(variables + order - 1, order)] if order > 2 else [variables] * 2
    return {
        "C": moments_call(track.library, samples, np.empty((*blocks, *shape)), kind, None, order),
        "Python": track.call("moments", samples, order, kind, packed=order > 2),
    }


def moments(
    track: Track, shape: tuple[int, int], order: int, kind: str, *more: str
) -> Iterator[Race]:
    samples = make_samples(*shape).astype("float32" if "float32" in more else "float64")
    routes = blas_routes(order, kind, shape[0], track.settings.threads)
    peers = {name: partial(route, samples) for name, route in routes.items()}
    yield Race(in_memory(track, samples, order, kind), peers, close)
    path = track.folder / ("samples.csv" if "CSV" in more else "samples.npy")
    if path.suffix == ".npy":
        np.save(path, samples)
    else:
        tables.write_by_polars(path, {f"v{i}": column for i, column in enumerate(samples.T)})

    def program(route: Any) -> Any:
        mapped = path.suffix == ".npy"
        tensor = route(np.load(path, "r") if mapped else np.array(tables.by_polars(path, ",")).T)
        np.save(track.fresh("peer.npy"), tensor)
        return tensor

    flags = ["--order", order, "--kind", kind, *["--packed"] * (order > 2)]
    yield Race(
        {"command": track.command("ours.npy", "moments", path, *flags)},
        {name: partial(program, route) for name, route in routes.items()},
        lambda _, theirs: close(np.load(track.folder / "ours.npy"), theirs),
    )


def blocks(track: Track, *shape: int) -> Iterator[Race]:
    samples, (first, second) = make_samples(*shape), np.triu_indices(shape[2])

    def batched() -> Any:
        x = np.ascontiguousarray(samples.swapaxes(1, 2))
        x -= x.mean(axis=2, keepdims=True)
        products = x[:, first] * x[:, second]
        return (products @ products.swapaxes(1, 2))[:, second[:, None] <= first] / shape[1]

    yield Race(in_memory(track, samples, 4, "central"), {"NumPy": batched}, close)


def principal(track: Track, variables: int) -> Iterator[Race]:
    """The command starts from the samples, and so does its peer."""
    samples, path = make_samples(500, variables), track.folder / "samples.npy"
    tensor = track.call("moments", samples)()
    unfolding = tensor.reshape(variables, -1)
    outputs = np.empty(variables), np.empty((variables, variables)), np.empty(variables)
    in_c = track.library.bind("gvn_principal_kurtosis", tensor, *outputs, answer=outputs)

    def agree(ours: Any, theirs: Any) -> bool:
        return close(np.flip(ours[0]) ** 2, theirs.eigenvalues)

    yield Race(
        {"C": in_c, "Python": track.call("principal_kurtosis", tensor)},
        {"NumPy": lambda: np.linalg.eigh(unfolding @ unfolding.T)},
        agree,
    )
    np.save(path, samples)
    peer = blas_moments.Detector(variables, 0, blas_moments.Threads(track.settings.threads))

    def program() -> Any:
        weighted = peer.cumulant(np.ascontiguousarray(np.load(path).T)) * peer.weights
        found = np.linalg.eigh(weighted @ weighted.T)
        np.save(track.fresh("peer.npy"), np.vstack(found))
        return found

    def command() -> Any:
        flags = "--packed", "--principal", track.fresh("vectors.npy")
        return [track.command("ours.npy", "moments", path, *flags)()["principal_values"]]

    yield Race({"command": command}, {"NumPy": program}, agree)


def detector(track: Track, steps: int, side: int, variables: int, block: int) -> Iterator[Race]:
    field = make_samples(steps, variables, side, side)
    threads, path = blas_moments.Threads(track.settings.threads), track.folder / "field.npy"
    create = track.call("AnomalyDetector", (block, block), variables="first")

    options = track.library.struct(
        "gvn_detector_options", block=(block, block), variables_first=True
    )

    def in_c() -> Any:
        made = track.library.create("gvn_detector_create", options)
        return np.array([update(track.library, made, step) for step in field])

    def in_python() -> Any:
        return np.array([each[2:4] for each in map(create().update, field)]).swapaxes(1, 2)

    def theirs(source: Any) -> Any:
        return np.array([*map(blas_moments.Detector(variables, block, threads).update, source)])

    yield Race(
        {"C": in_c, "Python": in_python},
        {"NumPy": partial(theirs, field)},
        partial(close, tolerance=1e-3),
    )
    np.save(path, field)
    flags = ("--variables=first", f"--block={block}x{block}")
    yield Race(
        {"command": track.command("ours.npy", "anomaly", path, *flags)},
        {"NumPy": lambda: theirs(np.load(path, "r")).reshape(-1, 2)},
        lambda _, scores: close(np.load(track.folder / "ours.npy")[:, 2:4], scores, 1e-3),
    )


def product_in_c(track: Track, function: str, factors: list[Any]) -> races.Work:
    rows = len(factors[0]) if function == "matmul" else math.prod(map(len, factors))
    shape, dtype = (rows, factors[-1].shape[1]), factors[0].dtype
    views = (struct("gvn_array") * len(factors))(*map(view, factors))

    def bind() -> races.Work:
        out = aligned(*shape, dtype=dtype)
        if function == "matmul":
            return track.in_c("gvn_matrix_multiply", 1, *factors, 0, out, answer=out)
        return track.in_c("gvn_khatri_rao", views, len(views), out, answer=out)

    # Past 32 MiB each result of a peer needs new pages, and so ours gets them too.
    return bind() if math.prod(shape) * dtype.itemsize < 2**25 else lambda: bind()()


def product(track: Track, function: str, dtype: str, *shapes: tuple[int, int]) -> Iterator[Race]:
    def pairwise(a: Any, b: Any) -> Any:
        return a @ b if function == "matmul" else (a[:, None] * b).reshape(-1, a.shape[1])

    factors = [np.random.default_rng(1).random(shape).astype(dtype) for shape in shapes]
    peers = {"NumPy": partial(functools.reduce, pairwise, factors)}
    if function == "khatri_rao":
        peers["SciPy"] = partial(functools.reduce, linalg.khatri_rao, factors)
    peers["PyTorch"] = partial(functools.reduce, pairwise, [*map(torch.from_numpy, factors)])
    in_c, in_python = product_in_c(track, function, factors), track.call(function, *factors)
    yield Race({"C": in_c, "Python": in_python}, peers, partial(close, tolerance=1e-5))


JOBS = {
    "covariance, 1,000,000 x 10": (moments, (1_000_000, 10), 2, "central"),
    "covariance, 10,000 x 700": (moments, (10_000, 700), 2, "central"),
    "third moment, 30,000 x 60": (moments, (30_000, 60), 3, "central"),
    "fourth cumulant, 200 x 6": (moments, (200, 6), 4, "cumulant"),
    "raw fourth moment, 3,000,000 x 3": (moments, (3_000_000, 3), 4, "raw"),
    "fourth cumulant, 50,000 x 19, float32": (moments, (50_000, 19), 4, "cumulant", "float32"),
    "fourth cumulant, 100,000 x 13, CSV": (moments, (100_000, 13), 4, "cumulant", "CSV"),
    "fourth cumulant, 500 x 90": (moments, (500, 90), 4, "cumulant"),
    "fourth moments, 3,000 blocks of 100 x 7": (blocks, 3000, 100, 7),
    "principal vectors, 11 variables": (principal, 11),
    "principal vectors, 60 variables": (principal, 60),
    "detector, 5 steps of 100 blocks of 20 x 20 x 9": (detector, 5, 200, 9, 20),
    "detector, 3 steps of 9 blocks of 100 x 100 x 21": (detector, 3, 300, 21, 100),
    "Khatri-Rao, 30 and 40 rows of 10": (product, "khatri_rao", "float64", (30, 10), (40, 10)),
    "Khatri-Rao, 1,000 and 900 rows of 3": (product, "khatri_rao", "float64", (1000, 3), (900, 3)),
    "Khatri-Rao, thrice 70 rows of 50": (product, "khatri_rao", "float32", *[(70, 50)] * 3),
    "matmul, 100 x 100 x 100": (product, "matmul", "float64", (100, 100), (100, 100)),
    "matmul, 1,500 x 1,500 x 1,500": (product, "matmul", "float32", (1500, 1500), (1500, 1500)),
    "matmul, 100,000 x 50 x 30": (product, "matmul", "float32", (100_000, 50), (50, 30)),
}


def comparisons(settings: Settings) -> Iterator[Comparison]:
    return races.run(settings, JOBS)
