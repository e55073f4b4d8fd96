#!/usr/bin/env python3
"""Times Gravane beside its peers: same run, input, threads and accuracy.

Each module of peers/ that is listed in SYSTEMS has `comparisons(settings)`. The peers' packages
are in peers/requirements.txt; a system whose peers are missing is reported as not run. The wide_
modules hold the other features and interfaces, on inputs that nothing was tuned to.
"""

from __future__ import annotations

import argparse
import dataclasses
import importlib
import importlib.metadata
import json
import os
import sys
import time
from pathlib import Path

from peers.harness import Settings

SYSTEMS = [
    "graph_kernel",
    "proteins",
    "learning",
    "molecules",
    "embedding",
    "message_passing",
    "wide_message_passing",
    "messages",
    "gnn",
    "wide_gnn",
    "ported",
    "analytics",
    "moments",
    "wide_graph_kernel",
    "wide_learning",
    "wide_analytics",
    "wide_embedding",
    "wide_moments",
    "wide_files",
]
ROOT = Path(__file__).resolve().parent.parent
# Each can hold a peer to older instructions than the processor has.
HANDICAPS = (
    "ATEN_CPU_CAPABILITY",
    "MKL_ENABLE_INSTRUCTIONS",
    "NPY_DISABLE_CPU_FEATURES",
    "OPENBLAS_CORETYPE",
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gravane", type=Path, default=ROOT / "build" / "cli" / "gravane")
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument(
        "--system", choices=SYSTEMS, nargs="+", action="extend", help="default: all"
    )
    parser.add_argument("--filter", default="", help="only inputs whose name holds this")
    parser.add_argument("--json", type=Path, help="also write the results here")
    return parser.parse_args()


def versions() -> dict[str, str]:
    """Of the pinned peers that this environment has."""
    lists = (ROOT / "bench" / "peers").glob("requirements*.txt")
    pinned = {line.split("==")[0] for path in lists for line in path.read_text().splitlines()}
    found = {
        each.name.lower().replace("_", "-"): each for each in importlib.metadata.distributions()
    }
    return {name: found[name].version for name in sorted(pinned & found.keys())}


def main() -> int:
    arguments = parse_arguments()
    settings = Settings(
        arguments.gravane.resolve(),
        arguments.data,
        arguments.device,
        arguments.threads,
        arguments.repeats,
        arguments.filter,
    )
    results: list[dict[str, object]] = []
    handicaps = [name for name in HANDICAPS if os.environ.get(name)]
    if handicaps:
        print(f"The peers may be slowed by {' and '.join(handicaps)} in the environment.")
    run = {"versions": versions(), "handicaps": handicaps, "results": results}
    complete = True
    for system in arguments.system or SYSTEMS:
        try:
            module = importlib.import_module(f"peers.{system}")
        except ImportError as error:
            print(f"{system}: not run: {error}")
            complete = False
            continue
        start = time.perf_counter()
        for result in module.comparisons(settings):
            print(result.describe(), flush=True)
            results.append({"system": system, **dataclasses.asdict(result)})
            if arguments.json:  # After each result, since a run may be cut short.
                arguments.json.write_text(json.dumps(run, indent=1))
        print(f"{system}: {time.perf_counter() - start:.0f} s", flush=True)
    return 0 if complete and all(result["passed"] for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
