"""Matrix and Khatri-Rao products."""

import math
from collections.abc import Sequence
from typing import Unpack

import numpy as np

from gravane import _native
from gravane._arrays import Array, as_array, as_type, empty, overwritten, shape_of, type_name
from gravane._settings import Settings

_REALS = (np.dtype("float64"), np.dtype("float32"))


def _need_no_preparing(a: Array, b: Array) -> bool:
    """For two small matrices, `_factors` would take as long as their product."""
    return (
        type(a) is type(b) is np.ndarray
        and a.dtype is b.dtype
        and a.dtype in _REALS
        and a.ndim == b.ndim == 2
        and a.flags.aligned
        and b.flags.aligned
    )


def _factors(values: Sequence[object]) -> tuple[list[Array], list[tuple[int, int]], str]:
    """The matrices in their common type, their shapes, and that type."""
    matrices, shapes, types = [], [], set()
    for value in values:  # One pass, since a small product takes only microseconds.
        matrix = as_array(value, "a factor")
        shape = shape_of(matrix)
        if len(shape) != 2:
            raise ValueError(f"a factor has the shape {tuple(shape)}, and needs 2 axes")
        matrices.append(matrix)
        shapes.append(shape)
        types.add(type_name(matrix))
    dtype = types.pop()
    if types or dtype[0] != "f":
        return [as_type(matrix, "float64") for matrix in matrices], shapes, "float64"
    return matrices, shapes, dtype


def matmul(a: Array, b: Array, *, out: Array = None, **settings: Unpack[Settings]) -> Array:
    """Multiplies two matrices, in float32 if both have that type and otherwise in float64.

    Args:
        out: Where to put the product. It must share no memory with a factor.
    """
    if out is None and _need_no_preparing(a, b):
        out = np.empty((len(a), b.shape[1]), a.dtype)
        _native.matrix_multiply(1.0, a, b, 0.0, out, **settings)
        return out
    (a, b), (a_shape, b_shape), dtype = _factors((a, b))
    out = empty((a_shape[0], b_shape[1]), dtype, a) if out is None else overwritten(out, a, b)
    _native.matrix_multiply(1.0, a, b, 0.0, out, **settings)
    return out


def khatri_rao(
    a: Array, b: Array, *others: Array, out: Array = None, **settings: Unpack[Settings]
) -> Array:
    """Gives the column-wise Kronecker product: row `i * len(b) + j` is `a[i] * b[j]`.

    Args:
        others: Further factors, with the same number of columns.
        out: Where to put the product. It must share no memory with a factor.
    """
    if out is None and not others and _need_no_preparing(a, b):
        out = np.empty((len(a) * len(b), a.shape[1]), a.dtype)
        _native.khatri_rao([a, b], out, **settings)
        return out
    matrices, shapes, dtype = _factors((a, b, *others))
    shape = (math.prod([rows for rows, _ in shapes]), shapes[0][1])
    out = empty(shape, dtype, matrices[0]) if out is None else overwritten(out, *matrices)
    _native.khatri_rao(matrices, out, **settings)
    return out
