"""The peers' readers and writers of text tables, and the edge lists that they are tried on."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas
import polars
import pyarrow
from pyarrow import csv

Columns = dict[str, Any]


def by_arrow(path: Path, separator: str) -> list[Any]:
    table = csv.read_csv(path, parse_options=csv.ParseOptions(delimiter=separator))
    return [column.to_numpy() for column in table.columns]


def by_polars(path: Path, separator: str) -> list[Any]:
    return [column.to_numpy() for column in polars.read_csv(path, separator=separator)]


def by_pandas(path: Path, separator: str) -> list[Any]:
    return [column.to_numpy() for _, column in pandas.read_csv(path, sep=separator).items()]


def write_by_arrow(path: Path, columns: Columns, separator: str = ",") -> None:
    options = csv.WriteOptions(delimiter=separator, quoting_header="none", quoting_style="none")
    csv.write_csv(pyarrow.table(columns), path, options)


def write_by_polars(path: Path, columns: Columns, separator: str = ",") -> None:
    polars.DataFrame(columns).write_csv(path, separator=separator)


READERS: dict[str, Callable[[Path, str], list[Any]]] = {
    "PyArrow": by_arrow,
    "Polars": by_polars,
    "pandas": by_pandas,
}
WRITERS = {"PyArrow": write_by_arrow, "Polars": write_by_polars}


def renumbered(ends: Any) -> Any:
    """(edges, 2) ids become (2, edges) numbers from 0, in the order of first appearance."""
    return np.ascontiguousarray(pandas.factorize(ends.ravel())[0].reshape(-1, 2).T, np.int32)


@functools.cache
def edges_of(path: Path) -> Any:
    header, separator = (0, ",") if path.name.startswith("musae") else (None, r"\s+")
    return renumbered(pandas.read_csv(path, sep=separator, comment="#", header=header).to_numpy())


def write_edges(path: Path, *columns: Any) -> Path:
    write_by_polars(path, dict(zip(("source", "target", "weight"), columns)))
    return path
