"""Tables and fields in files."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gravane import _native
from gravane._arrays import Array
from gravane._settings import Path

_ROWS_AT_ONCE = 1 << 22  # Ctrl-C is heard between pieces.


class Table(NamedTuple):
    """Numbers, the names of their columns (none without a header), and the columns left out."""

    values: Array
    names: list[str]
    left_out: list[str]


def read_pieces(
    path: Path, rows: int, *, header: bool | None = None, threads: int | None = None
) -> Iterator[Table]:
    """Reads a text table or a .npy file so many rows or steps at a time.

    Args:
        header: Whether the first row holds names, where the file does not show it.
        threads: The most that may parse text, or copy numbers.
    """
    if rows < 1:
        raise ValueError(f"rows must be at least 1, not {rows}")
    first_row = None if header is None else "names" if header else "data"
    reader = _native.reader_open(path, {"first_row": first_row, "threads": threads})
    names, left_out = _native.reader_columns(reader)
    while len(values := _native.reader_next(reader, rows)) > 0:
        yield Table(values, names, left_out)


def read_table(path: Path, *, header: bool | None = None, threads: int | None = None) -> Table:
    """Reads a whole table as `gravane moments` does, leaving out columns of dates or text."""
    pieces = list(read_pieces(path, _ROWS_AT_ONCE, header=header, threads=threads))
    if not pieces:
        raise ValueError(f"{path} has no rows")
    if len(pieces) == 1:
        return pieces[0]
    return pieces[0]._replace(values=np.concatenate([piece.values for piece in pieces]))
