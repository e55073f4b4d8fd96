#!/usr/bin/env python3
"""What ten times the input costs in time and memory, for the jobs that gather rows at random.

Each job runs on a graph whose edges lead anywhere, and on one whose edges stay near. The two have
the same arithmetic, so the difference between them is the caches'. Each measurement has a process
of its own. Run it on Linux, with BUILD/python on PYTHONPATH.
"""

from __future__ import annotations

import multiprocessing
import resource
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import gravane
import numpy as np

DEGREE, FEATURES, REACH = 8, 32, 500
Work = Callable[[], object]


def on_plan(work: Callable[[Any, Any], object], edges: Any, nodes: int) -> Work:
    rows = np.random.default_rng(2).random((nodes, FEATURES), np.float32)
    return partial(work, gravane.Plan(edges, nodes), rows)


def reduction(kind: str, edges: Any, nodes: int) -> Work:
    """Into a ready array: only the larger result would need new pages, which the system clears."""
    out = np.zeros((nodes, FEATURES), np.float32)
    return on_plan(lambda plan, x: plan.aggregate(x, kind, out=out), edges, nodes)


def attend(plan: Any, rows: Any) -> object:
    return plan.attend(rows, rows[:, :4], rows[:, 4:8])


def ranking(edges: Any, nodes: int) -> Work:
    """A low damping keeps the number of iterations the same on both graphs."""
    return partial(gravane.pagerank, gravane.Graph(edges, num_nodes=nodes), 0.1)


JOBS: dict[str, Callable[[Any, int], Work]] = {
    "sum": partial(reduction, "sum"),
    "max": partial(reduction, "max"),
    "dot": partial(on_plan, lambda plan, x: plan.combine("dot", x, x)),
    "attention": partial(on_plan, attend),
    "custom message": partial(on_plan, lambda plan, x: plan.message("sigmoid(x_i) * x_j", x=x)),
    "PageRank": ranking,
}


def peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def measure(job: str, nodes: int, near: bool) -> tuple[float, int]:
    """The best time of three warm calls, and the memory with the input's."""
    before = peak_memory()
    targets = np.arange(nodes, dtype=np.int32).repeat(DEGREE)
    steps = np.random.default_rng(1).integers(0, REACH if near else nodes, len(targets), np.int32)
    work = JOBS[job](np.stack([(targets + steps) % nodes, targets]), nodes)
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds[1:]), peak_memory() - before


def growth(job: str, near: bool) -> tuple[float, float]:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        small, large = (pool.apply(measure, (job, nodes, near)) for nodes in (600_000, 6_000_000))
    return large[0] / small[0], large[1] / small[1]


def main() -> None:
    print("| Job | Time, edges lead anywhere | Time, edges stay near | Memory |\n|---|---|---|---|")
    for job in JOBS:
        (far, memory), (near, _) = growth(job, False), growth(job, True)
        print(f"| {job} | {far:.1f} | {near:.1f} | {memory:.1f} |", flush=True)


if __name__ == "__main__":
    main()
