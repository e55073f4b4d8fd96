#!/usr/bin/env python3
"""What ten times the input costs in time and in peak memory, for each job that is linear.

Each measurement has a process of its own. Run it on Linux, with BUILD/python on PYTHONPATH.
"""

from __future__ import annotations

import argparse
import ctypes
import multiprocessing
import os
import re
import tempfile
from pathlib import Path

from linear_jobs import JOBS, Input
from peers.harness import clock

LIMIT = 12


def resident(kind: str) -> int:
    return 1024 * int(re.findall(rf"{kind}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def forget_the_peak() -> int:
    """Gives what is in use now."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return resident("VmRSS")


def measure(job: str, size: int, near: bool) -> tuple[float, int]:
    """The best of a few calls' seconds, and the first call's peak bytes with its input's."""
    prepare = JOBS[job][0]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        prepare(Input(200, near))()  # Libraries and threads are no part of the job.
        before = forget_the_peak()
        work = prepare(Input(size, near))
        forget_the_peak()
        runs, peak = [clock(work)[0]], resident("VmHWM")
        while len(runs) < 2 or (len(runs) < 7 and sum(runs[1:]) < 0.3):
            runs.append(clock(work)[0])
    return min(runs), peak - before


def both_sizes(job: str, near: bool) -> list[tuple[float, int]]:
    size = JOBS[job][1]
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        return [pool.apply(measure, (job, each, near)) for each in (size, 10 * size)]


def row(job: str) -> str:
    """A job on a graph that is over the limit runs again, with the caches spared."""
    (seconds, memory), large = both_sizes(job, False)
    time = f"{large[0] / seconds:.1f}"
    if large[0] / seconds > LIMIT and JOBS[job][2] == "nodes":
        near = both_sizes(job, True)
        time += f" ({near[1][0] / near[0][0]:.1f})"
    smaller = f"{JOBS[job][1]:,} {JOBS[job][2]}; {1e3 * seconds:.0f} ms; {memory / 1e6:.0f} MB"
    return f"| {job} | {smaller} | {time} | {large[1] / memory:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="only jobs whose name holds one")
    words = parser.parse_args().words
    os.environ["GRAVANE_DEVICE"] = "cpu"  # Under "auto", only a large job would load the drivers.
    multiprocessing.set_forkserver_preload(["numpy"])
    print("| Job | The smaller run | Time | Memory |\n|---|---|---|---|")
    for job in JOBS:
        if any(word in job for word in words):
            print(row(job), flush=True)


if __name__ == "__main__":
    main()
