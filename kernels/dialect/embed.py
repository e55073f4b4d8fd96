#!/usr/bin/env python3
"""Turn a kernel file into a C header that holds its text, with the project's includes put in."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'\s*#\s*include\s*(?:"(?P<project>[^"]+)"|<[^>]+>)')


def expand(root: Path, name: str, seen: list[str]) -> Iterator[str]:
    """Yield a file's lines. The dialect stands in for system headers, so those are dropped."""
    seen.append(name)
    yield f'#line 1 "{name}"'
    for number, line in enumerate((root / name).read_text("ascii").splitlines(), start=1):
        include = INCLUDE.match(line)
        if not include:
            yield line
        elif include["project"]:
            yield from expand(root, include["project"], seen)
            yield f'#line {number + 1} "{name}"'
        else:
            yield ""


def literal(line: str) -> str:
    escaped = re.sub(r'([\\"?])', r"\\\1", line)
    return f'    "{escaped}\\n"\n'


def main() -> None:
    root, source, header, depfile = map(Path, sys.argv[1:])
    seen: list[str] = []
    lines = expand(root, source.resolve().relative_to(root.resolve()).as_posix(), seen)
    text = "".join(map(literal, lines))
    header.write_text(f"static const char {source.stem}_source[] =\n{text};\n")
    inputs = " ".join(str(root / name).replace(" ", "\\ ") for name in seen)
    depfile.write_text(f"{header}: {inputs}\n")


if __name__ == "__main__":
    main()
