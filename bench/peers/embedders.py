"""Other ways to embed a graph. Each takes its symmetric CSR matrix, and times only its training."""

from __future__ import annotations

import importlib.util
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import linalg, sparse, special
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

DIMENSION = 128
# Takes the graph and the number of threads; gives the rows and the seconds.
Embedder = Callable[[Any, int], "tuple[Any, float]"]


def prone(graph: Any, threads: int, dimension: int = DIMENSION) -> tuple[Any, float]:
    """Zhang and others, IJCAI 2019, with the settings of `nodevectors` but in float32."""
    start = time.perf_counter()
    steps, shift, width = 10, 0.2, 0.5
    shifted = normalize(graph, "l1")
    noise = np.asarray(shifted.sum(axis=0)).ravel() ** 0.75
    shifted.data = np.log(shifted.data / (noise / noise.sum())[shifted.indices])
    left, values, _ = randomized_svd(shifted, dimension, n_iter=5, random_state=0)
    rows = normalize(left * np.sqrt(values))

    # The rows then pass a band filter on the graph's spectrum, as a Chebyshev series.
    identity = sparse.identity(graph.shape[0], np.float32, "csr")
    looped = graph + identity
    laplacian = (1 - shift) * identity - normalize(looped, "l1")
    previous, term = rows, 0.5 * (laplacian @ (laplacian @ rows)) - rows
    weights = [float(2 * (-1) ** order * special.iv(order, width)) for order in range(steps)]
    series = weights[0] / 2 * previous + weights[1] * term
    for weight in weights[2:]:
        previous, term = term, laplacian @ (laplacian @ term) - 2 * term - previous
        series += weight * term
    left, values, _ = linalg.svd(looped @ (rows - series), full_matrices=False, check_finite=False)
    return normalize(left * np.sqrt(values)), time.perf_counter() - start


def cleora(graph: Any, threads: int, iterations: int, whiten: bool) -> tuple[Any, float]:
    import pycleora

    lines = (f"{u} {v}" for u, v in zip(*sparse.triu(graph).nonzero()))
    matrix = pycleora.SparseMatrix.from_iterator(lines, "complex::reflexive::vertex")
    start = time.perf_counter()
    rows = pycleora.embed(matrix, DIMENSION, iterations, num_workers=threads, whiten=whiten)
    seconds = time.perf_counter() - start
    return rows[np.argsort(np.array(matrix.entity_ids, dtype=int))], seconds


def pecanpy(graph: Any, threads: int, walks: int) -> tuple[Any, float]:
    """First-order walks of 40 steps, then gensim. Numba's compilation is not counted."""
    from gensim.models import Word2Vec
    from pecanpy.pecanpy import FirstOrderUnweighted

    walker = FirstOrderUnweighted(workers=threads)
    walker.indptr, walker.indices = graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32)
    walker.data = graph.data
    names = [str(vertex) for vertex in range(graph.shape[0])]
    walker.set_node_ids(names)
    walker.simulate_walks(1, 1)
    start = time.perf_counter()
    walker.simulate_walks(1, 1)  # Each call compiles its closures again.
    compiled = time.perf_counter()
    sentences = walker.simulate_walks(walks, 40)
    model = Word2Vec(
        sentences, vector_size=DIMENSION, window=5, min_count=0, sg=1, workers=threads, epochs=1
    )
    return model.wv[names], time.perf_counter() - compiled - (compiled - start)


def verse(graph: Any, threads: int, program: Path, steps: int, rate: float) -> tuple[Any, float]:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "graph.bcsr"), Path(folder, "rows.bin")
        sizes = np.array([graph.shape[0], graph.nnz], np.int64)
        arrays = (sizes, graph.indptr[:-1].astype(np.int32), graph.indices.astype(np.int32))
        source.write_bytes(b"XGFS" + b"".join(array.tobytes() for array in arrays))
        words = (program, "-input", source, "-output", target, "-dim", DIMENSION)
        tuning = ("-threads", threads, "-steps", steps, "-lr", rate)
        said = subprocess.check_output([str(word) for word in (*words, *tuning)], text=True)
        seconds = float(re.findall(r"took (\S+) s", said)[0])
        return np.fromfile(target, np.float32).reshape(-1, DIMENSION), seconds


def ladders() -> Iterator[dict[str, Embedder]]:
    """Each peer's settings, from the quickest up. $VERSE is the folder of a build of VERSE."""
    yield {"ProNE": prone}
    for whiten in (False, True):
        yield {
            f"Cleora, {count} iterations{', whitened' * whiten}": partial(
                cleora, iterations=count, whiten=whiten
            )
            for count in (4, 16, 40)
        }
    for name in ("verse-neigh", "verse") if "VERSE" in os.environ else ():
        yield {
            f"{name}, {steps} steps at rate {rate}": partial(
                verse, program=Path(os.environ["VERSE"], name), steps=steps, rate=rate
            )
            for steps, rate in ((200, 0.025), (1000, 0.025), (2500, 0.01))
        }
    if importlib.util.find_spec("pecanpy"):
        yield {f"PecanPy, {walks} walks": partial(pecanpy, walks=walks) for walks in (2, 5, 10)}
