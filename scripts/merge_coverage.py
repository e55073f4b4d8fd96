#!/usr/bin/env python3
"""Merge gcov's counts for the library, print the totals, and fail if they are below the target.

A source line is compiled many times: for each instruction set, in each variant of a kernel, and in
each file that includes it. Here it counts once, and so does each of its branches.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("base", "backends", "kernels", "src", "mpi")
TARGETS = {"lines": 95, "branches": 85}


@dataclass
class Line:
    count: int = 0
    # Where constants leave builds of a line with different numbers of branches, nothing says which
    # is which, so each form has to be covered by itself. The key is that number, and an index.
    branches: Counter[tuple[int, int]] = field(default_factory=Counter)


Files = dict[str, dict[int, Line]]


@cache
def library_name(build: Path, name: str) -> str | None:
    """The compiler names a file from the build folder, and a kernel's text from the root."""
    path = ((ROOT if name.split("/")[0] in FOLDERS else build) / name).resolve()
    relative = os.path.relpath(path, ROOT)
    return relative if relative.split("/")[0] in FOLDERS else None


def run_gcov(build: Path) -> Iterator[dict[str, Any]]:
    """Going by the compiler's notes, and not by the counts, includes what never ran."""
    command = ["gcov", "--branch-probabilities", "--json-format", "--stdout"]
    for notes in build.rglob("*.gcno"):
        output = subprocess.run([*command, notes], capture_output=True, check=True).stdout
        yield from json.loads(output)["files"]


def merge(build: Path) -> Files:
    files: Files = defaultdict(lambda: defaultdict(Line))
    for compiled in run_gcov(build):
        name = library_name(build, compiled["file"])
        if name is None:
            continue
        for found in compiled["lines"]:
            line = files[name][found["line_number"]]
            line.count += found["count"]
            for index, branch in enumerate(found["branches"]):
                line.branches[len(found["branches"]), index] += branch["count"]
    return files


def write_for_gcovr(files: Files, path: Path) -> None:
    def entry(number: int, line: Line) -> dict[str, Any]:
        branches = [
            {"branchno": index, "count": count, "fallthrough": False, "throw": False}
            for index, count in enumerate(line.branches.values())
        ]
        return {"line_number": number, "count": line.count, "branches": branches}

    entries = [
        {"file": name, "functions": [], "lines": [entry(*item) for item in sorted(lines.items())]}
        for name, lines in files.items()
    ]
    path.write_text(json.dumps({"gcovr/format_version": "0.15", "files": entries}))


def print_row(title: str, files: Iterable[dict[int, Line]]) -> dict[str, float]:
    lines = [line for file in files for line in file.values()]
    counts = {
        "lines": [line.count for line in lines],
        "branches": [count for line in lines for count in line.branches.values()],
    }
    shares, row = {}, f"{title:<22}"
    for kind, found in counts.items():
        covered = sum(count > 0 for count in found)
        shares[kind] = 100 * covered / max(len(found), 1)
        row += f"{shares[kind]:7.1f}% of {len(found):5} {kind}"
    print(row)
    return shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("output", type=Path, help="the merged counts, as gcovr's JSON")
    arguments = parser.parse_args()
    files = merge(arguments.build.resolve())
    write_for_gcovr(files, arguments.output)

    def part(name: str) -> str:
        return "device kernels (.cl)" if name.endswith(".cl") else name.split("/")[0] + "/"

    for title in sorted(set(map(part, files))):
        print_row(title, (lines for name, lines in files.items() if part(name) == title))
    shares = print_row("The library", files.values())
    sources = {
        path.relative_to(ROOT).as_posix()
        for folder in FOLDERS
        for pattern in ("*.c", "*.cl")
        for path in (ROOT / folder).rglob(pattern)
    }
    print("No code was compiled from:", ", ".join(sorted(sources - files.keys())))
    missed = [f"{least}% of {kind}" for kind, least in TARGETS.items() if shares[kind] < least]
    if missed:
        sys.exit(f"That is below the target of {' and '.join(missed)}.")


if __name__ == "__main__":
    main()
