#!/usr/bin/env python3
"""Add up the cmocka tests in Meson's JSON logs; fail if any failed, or if none ran."""

import argparse
import json
import re
import sys
from collections import Counter
from pathlib import Path


def count_program(result: str, output: str) -> Counter[str]:
    """A test that started and has no verdict crashed. A program without cmocka is one test."""
    started = output.count("[ RUN      ] ")
    passed = output.count("[       OK ] ")
    skipped = sum(map(int, re.findall(r"\[  SKIPPED \] (\d+) test\(s\)", output)))
    failed = max(started - passed - skipped, int(result not in ("OK", "SKIP")))
    if started == 0 and failed == 0:
        return Counter(passed=int(result == "OK"), skipped=int(result == "SKIP"))
    return Counter(passed=passed, skipped=skipped, failed=failed)


def count_log(path: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for line in path.read_text().splitlines() if path.exists() else []:
        run = json.loads(line)
        output = run["stdout"] + run.get("stderr", "")
        counts += count_program(run["result"], output)
        for reason in sorted(set(re.findall(r"^Skipped: (.*)", output, re.MULTILINE))):
            print(f"Skipped in {run['name']}: {reason}")
    if counts["passed"] + counts["failed"] == 0:
        print(f"No test ran: {path}")
        counts["failed"] = 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path)
    parser.add_argument("--other-failures", type=int, default=0, help="failed steps to add")
    arguments = parser.parse_args()
    counts = sum(map(count_log, arguments.logs), Counter(failed=arguments.other_failures))
    if counts["skipped"]:
        print(f"{counts['skipped']} tests were skipped.")
    print(f"{counts['passed']} passed, {counts['failed']} failed")
    sys.exit(counts["failed"] > 0)


if __name__ == "__main__":
    main()
