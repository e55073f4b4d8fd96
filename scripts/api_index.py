#!/usr/bin/env python3
"""Rewrites the list of functions in docs/api.md from the headers. With --check, only compares."""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "api.md"
MARK = "<!-- scripts/api_index.py writes the rest of this page. -->\n"
# The text of the comment just above a function, if there is one, and the function's name.
FUNCTION = re.compile(
    r"(?:/\*\*((?:(?!\*/).)*)\*/\n)?^GVN_API [^(]*?(\w+)\(", re.DOTALL | re.MULTILINE
)


def first_sentence(comment: str) -> str:
    text = " ".join(re.sub(r"^ \*", "", comment, flags=re.MULTILINE).split())
    return re.split(r"(?<=\.) ", text)[0].replace("|", "\\|").replace("<", "&lt;")


def section(header: Path) -> str:
    text = header.read_text()
    rows = []
    for comment, name in FUNCTION.findall(text):
        if not comment:
            sys.exit(f"{header.relative_to(ROOT)}: {name} has no comment")
        if not name.endswith("_init"):
            rows.append(f"| `{name}` | {first_sentence(comment)} |\n")
    if not rows:
        return ""
    title = f"[{header.name}](../{header.relative_to(ROOT).as_posix()})"
    subject = first_sentence(text[2 : text.index("*/")])
    return f"\n## {title}\n\n{subject}\n\n| Function | Purpose |\n|---|---|\n{''.join(rows)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    headers = [*ROOT.glob("include/gravane/*.h"), *ROOT.glob("mpi/include/gravane/*.h")]
    headers.sort(key=lambda header: (header.name != "core.h", header.name))
    page = PAGE.read_text()
    wanted = page[: page.index(MARK)] + MARK + "".join(map(section, headers))
    if not parser.parse_args().check:
        PAGE.write_text(wanted)
    elif page != wanted:
        sys.exit("docs/api.md is out of date: run scripts/api_index.py")


if __name__ == "__main__":
    main()
