#!/usr/bin/env python3
"""Times calls from Python beside the same calls of the C library, and the package's import.

The C side goes through ctypes with its arguments and outputs made beforehand, less the time that
ctypes takes to make a call that returns at once. Run it with BUILD/python on PYTHONPATH.
"""

from __future__ import annotations

import ctypes
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gravane
import numpy as np
from peers import headers

library = ctypes.CDLL(str(Path(gravane.__file__).parents[2] / "libgravane.so"))
rng = np.random.default_rng(1)
# The name, the Python call, the C function, and its arguments between the context and the error.
Case = tuple[str, Callable[[], object], Any, list[Any]]


def create(function: Any, *arguments: object) -> ctypes.c_void_p:
    made = ctypes.c_void_p()
    if function(*arguments, ctypes.byref(made), None):
        raise RuntimeError(f"{function.__name__} failed")
    return made


context = create(library.gvn_context_open, None)


def view(values: Any) -> Any:
    return ctypes.byref(headers.view(values))


def array_cases(large: bool) -> Iterator[Case]:
    a = rng.random((512, 64) if large else (4, 4), np.float32)
    out = gravane.khatri_rao(a, a)
    arguments = [(headers.struct("gvn_array") * 2)(*[headers.view(a)] * 2), 2, view(out)]
    yield "khatri_rao", partial(gravane.khatri_rao, a, a), library.gvn_khatri_rao, arguments
    yield "with out=", partial(gravane.khatri_rao, a, a, out=out), library.gvn_khatri_rao, arguments
    b = rng.random((1024, 1024) if large else (4, 4), np.float32)
    arguments = [ctypes.c_double(1), view(b), view(b), ctypes.c_double(0), view(b.copy())]
    yield "matmul", partial(gravane.matmul, b, b), library.gvn_matrix_multiply, arguments
    x = rng.random((100_000, 28) if large else (16, 3), np.float32)
    arguments = [view(x), None, view(gravane.moments(x))]
    yield "moments", partial(gravane.moments, x), library.gvn_moments, arguments
    step, block = (rng.random((224, 224, 28)), 56) if large else (rng.random((4, 4, 3)), 4)
    detector = gravane.AnomalyDetector((block, block))
    twin = create(
        library.gvn_detector_restore, detector.state, ctypes.c_size_t(len(detector.state))
    )
    arguments = [twin, view(step), ctypes.byref(ctypes.c_void_p())]
    yield "update", partial(detector.update, step), library.gvn_detector_update, arguments


def graph_cases(large: bool, folder: Path) -> Iterator[Case]:
    path = folder / "chains.smi"
    chains = rng.choice(["C", "N", "C(C)", "C(=O)"], (300, 12) if large else (1, 2))
    path.write_text("\n".join(map("".join, chains)))
    graphs, kernel = gravane.read_graphs(path), gravane.GraphKernel()
    arguments = [
        create(library.gvn_graphs_read, bytes(path), None),
        None,
        None,
        view(kernel(graphs)),
    ]
    yield "GraphKernel", partial(kernel, graphs), library.gvn_gram, arguments
    edges = rng.integers(0, 300_000, (2, 3_000_000)) if large else [[0, 1, 2], [1, 2, 0]]
    graph, path = gravane.Graph(edges), folder / "graph.gvn"
    graph.save(path)
    twin = create(library.gvn_graph_read, context, bytes(path), None)
    arguments = [twin, None, view(gravane.pagerank(graph)), None]
    yield "pagerank", partial(gravane.pagerank, graph), library.gvn_pagerank, arguments


def medians(calls: list[Callable[[], object]], batch: int, rounds: int = 21) -> list[float]:
    """In microseconds. The calls take turns, so that a drift of the machine meets them all."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds):
        for call, own in zip(calls, times):
            start = time.perf_counter()
            for _ in range(batch):
                call()
            own.append((time.perf_counter() - start) / batch * 1e6)
    return [statistics.median(own) for own in times]


def main() -> None:
    print(f"{'':18} {'C, us':>10} {'Python, us':>10} {'more':>10}")
    for large in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            for name, call, function, rest in (
                *array_cases(large),
                *graph_cases(large, Path(folder)),
            ):
                in_c = partial(function, context, *rest, None)
                if in_c():
                    raise RuntimeError(f"{name} failed in C")
                empty = partial(library.gvn_version, context, *rest, None)
                python, c, of_ctypes = medians([call, in_c, empty], 1 if large else 200)
                c -= of_ctypes
                more = f"{python / c - 1:.1%}" if large else f"{python - c:.1f} us"
                print(
                    f"{name:12} {'large' if large else 'small'} {c:10.1f} {python:10.1f} {more:>10}"
                )
    program = "import numpy, time; t = time.time(); import gravane; print(time.time() - t)"
    imports = [float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(9)]
    print(f"import gravane, after NumPy: {statistics.median(imports) * 1e3:.0f} ms")


if __name__ == "__main__":
    main()
