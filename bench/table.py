#!/usr/bin/env python3
"""Makes the Markdown tables of docs/performance.md from the JSON of compare.py's runs.

Peers that need environments of their own come in separate runs. Where several runs have the same
input and interface, the lowest ratio counts.
"""

from __future__ import annotations

import argparse
import json
import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any

Result = dict[str, Any]
Rows = dict[str, dict[str, Result]]  # By input, and then by interface.

INTERFACES = ("C", "command", "Python")
# The modules of peers/ under each heading, without any "wide_".
HEADINGS = {
    "Graph kernel": ("graph_kernel", "proteins"),
    "Gaussian processes": ("learning",),
    "Embedding": ("embedding",),
    "Message passing": ("message_passing", "messages"),
    "Neural networks": ("gnn", "ported", "torch"),
    "PageRank and densest subgraphs": ("analytics",),
    "Moments": ("moments",),
    "Files": ("molecules", "files"),
}
# These are pinned only so that a peer runs.
NO_PEERS = ("pydantic", "pyyaml", "setuptools", "threadpoolctl", "torchdata")
FOOTNOTE = (
    "† No peer reached Gravane's quality: the best fell short by that share. It is the one\n"
    "that is timed, so the ratio may flatter Gravane: a peer that is worse still can be quicker."
)


def ratio(result: Result) -> float:
    return float(result["ours"]["median"] / result["theirs"]["median"])


def rounded(value: float, digits: int = 2) -> str:
    return f"{float(f'{value:.{digits}g}'):,g}"


def shown(times: float) -> str:
    """A loss is never rounded up to a tie."""
    return rounded(min(times, 0.99) if times < 1 else times, 3 if times >= 10 else 2)


def scaled(value: float, suffixes: dict[float, str]) -> str:
    scale = max((scale for scale in suffixes if scale <= value), default=min(suffixes))
    return rounded(value / scale) + suffixes[scale]


def cell(result: Result | None) -> str:
    if result is None:
        return ""
    if not result["passed"]:
        return "wrong answer"
    rate, unit = result["ours"]["median"], result["unit"]
    if unit in ("calls", "runs"):
        speed = scaled(1 / rate, {1e-6: " µs", 1e-3: " ms", 1: " s"})
    else:
        speed = scaled(rate, {1: "", 1e3: "k", 1e6: "M", 1e9: "G"}) + f" {unit}/s"
    mark = f" († {rounded(100 * result['shortfall'], 1)}%)" if result.get("shortfall") else ""
    return f"**{shown(ratio(result))}**{mark}; {speed}"


def rows_of(results: list[Result], modules: tuple[str, ...]) -> Rows:
    rows: Rows = defaultdict(dict)
    for result in results:
        if result["system"].removeprefix("wide_") in modules:
            row, interface = rows[result["input"]], result["interface"]
            rivals = (result, row.get(interface, result))
            row[interface] = min(rivals, key=lambda each: (each["passed"], ratio(each)))
    return rows


def table(heads: list[str], lines: list[list[str]]) -> str:
    text = ["| " + " | ".join(line) + " |" for line in (heads, *lines)]
    return "\n".join([text[0], "|---" * len(heads) + "|", *text[1:]])


def details(rows: Rows) -> str:
    used = [name for name in INTERFACES if any(name in row for row in rows.values())]
    lines = []
    for name, row in rows.items():
        peers = dict.fromkeys(row[each]["peer"] for each in used if each in row)
        lines.append([name, *(cell(row.get(each)) for each in used), "; ".join(peers)])
    return table(["Job", *(name.capitalize() for name in used), "Fastest peer"], lines)


def summary(heading: str, rows: Rows) -> list[str]:
    ratios = [ratio(each) for row in rows.values() for each in row.values() if each["passed"]]
    link = f"[{heading}](#{heading.lower().replace(' ', '-')})"
    figures = (statistics.geometric_mean(ratios), min(ratios))
    counts = (sum(each < bar for each in ratios) for bar in (2, 1))
    return [link, str(len(ratios)), *map(shown, figures), *map(str, counts)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", help="files from compare.py --json")
    runs = [json.loads(path.read_text()) for path in parser.parse_args().runs]
    if handicaps := {name for run in runs for name in run["handicaps"]}:
        parser.error(f"the peers may have been slowed: run them without {', '.join(handicaps)}")
    results = [result for run in runs for result in run["results"]]
    known = {module for modules in HEADINGS.values() for module in modules}
    if strays := {each["system"].removeprefix("wide_") for each in results} - known:
        parser.error(f"no heading for {', '.join(sorted(strays))}")
    found = {name: rows for name, each in HEADINGS.items() if (rows := rows_of(results, each))}
    heads = ["System", "Timings", "Geometric mean", "Lowest", "Under 2", "Under 1"]
    print(table(heads, [summary(*each) for each in found.items()]))
    versions = sorted({each for run in runs for each in run["versions"].items()})
    versions = [each for each in versions if each[0] not in NO_PEERS]
    print("\nPeers: " + ", ".join(" ".join(each) for each in versions) + ".")
    if any(result.get("shortfall") for result in results):
        print(f"\n{FOOTNOTE}")
    for heading, rows in found.items():
        print(f"\n### {heading}\n\n{details(rows)}")


if __name__ == "__main__":
    main()
