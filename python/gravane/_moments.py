"""Joint moments and cumulants."""

from typing import Any, Literal, NamedTuple, Self, TypeAlias, Unpack

import numpy as np

from gravane import _native
from gravane._arrays import Array, as_floats, empty, like_input, overwritten, shape_of, to_host
from gravane._settings import Settings

Kind: TypeAlias = Literal["raw", "central", "cumulant"]
Route: TypeAlias = Literal["auto", "fused", "gemm"]


class PrincipalKurtosis(NamedTuple):
    """The falling singular values, their vectors as columns, and each variable's share."""

    values: Array
    vectors: Array
    metric: Array


def _tensor_shape(variables: int, order: int, packed: bool) -> tuple[int, ...]:
    length = _native.packed_size(variables, order)
    if length < 0:  # The library says why when it is called.
        return (0,)
    return (length,) if packed else (variables,) * order


def moments(
    samples: Array,
    order: int = 4,
    kind: Kind = "cumulant",
    *,
    packed: bool = False,
    route: Route = "auto",
    out: Array = None,
    **settings: Unpack[Settings],
) -> Array:
    """Gives the joint moment or cumulant tensor of some variables, in float64.

    Args:
        samples: (n, d), or (blocks, n, d) for a tensor for each block. Averages divide by n.
        order: 2, 3 or 4.
        packed: Gives only the entries i <= j <= k <= l, with the last index fastest.
        route: How the sums are made.
        out: Where to put the tensor. Its shape asks for the packed or the full form.
    """
    samples = as_floats(samples, "samples")
    if out is None:
        shape = shape_of(samples)
        if len(shape) not in (2, 3):
            raise ValueError(f"samples must be (n, d) or (blocks, n, d), not {tuple(shape)}")
        out = empty((*shape[:-2], *_tensor_shape(shape[-1], order, packed)), "float64", samples)
    else:
        overwritten(out, samples)
    _native.moments(samples, {"order": order, "kind": kind, "route": route}, out, **settings)
    return out


def principal_kurtosis(tensor: Array, **settings: Unpack[Settings]) -> PrincipalKurtosis:
    """Decomposes a symmetric tensor of order 4, packed or full, by its d x d³ unfolding.

    It always runs on one thread of the CPU.
    """
    host = as_floats(to_host(tensor, "the tensor"), "the tensor")
    count = len(host) if host.ndim > 1 else 1
    while host.ndim == 1 and _native.packed_size(count, 4) < len(host):
        count += 1
    results = np.empty(count), np.empty((count, count)), np.empty(count)
    _native.principal_kurtosis(host, *results)
    return PrincipalKurtosis(*(like_input(result, tensor) for result in results))


class MomentAccumulator:
    """Takes samples in pieces, and gives what `moments` would give for all of them.

    It pickles with its sums, so that other processes can each fill one, for `merge`.

    Args:
        variables: The number of columns.
        order, kind, route: As for `moments`.
        settings: For `add`.
    """

    def __init__(
        self,
        variables: int,
        order: int = 4,
        kind: Kind = "cumulant",
        *,
        route: Route = "auto",
        **settings: Unpack[Settings],
    ) -> None:
        options = {"order": order, "kind": kind, "route": route}
        self._handle = _native.accumulator_create(variables, options)
        self._variables, self._order, self._settings = variables, order, settings
        self._arguments = {"variables": variables, **options, **settings}

    def __repr__(self) -> str:
        return f"<MomentAccumulator: {self.count} samples of {self._variables} variables>"

    def __getstate__(self) -> dict[str, Any]:
        """The state starts with its version. As bytes, it depends on no release of NumPy."""
        state = np.empty(_native.accumulator_state_length(self._handle))
        _native.accumulator_save(self._handle, state)
        return {"arguments": self._arguments, "state": state.astype("<f8").tobytes()}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        MomentAccumulator.__init__(self, **stored["arguments"])
        state = np.frombuffer(stored["state"], "<f8").astype(float)
        _native.accumulator_merge_saved(self._handle, state)

    @property
    def count(self) -> int:
        """The samples so far."""
        return _native.accumulator_count(self._handle)

    def add(self, samples: Array) -> Self:
        """Takes in (n, variables) samples. A failure changes nothing."""
        _native.accumulator_add(self._handle, as_floats(samples, "samples"), **self._settings)
        return self

    def merge(self, other: "MomentAccumulator") -> Self:
        """Takes in the samples of another accumulator."""
        if not isinstance(other, MomentAccumulator):
            raise TypeError(f"other must be a MomentAccumulator, not {type(other).__name__}")
        _native.accumulator_merge(self._handle, other._handle)
        return self

    def result(self, *, packed: bool = False) -> Array:
        """Gives the tensor of the samples so far."""
        tensor = np.empty(_tensor_shape(self._variables, self._order, packed))
        _native.accumulator_result(self._handle, tensor)
        return tensor
