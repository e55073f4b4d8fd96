"""The operators of message passing, forward and backward."""

import functools
import importlib
import math
import re
import sys
from collections.abc import Container, Sequence
from typing import Any, Literal, TypeAlias, Unpack

from gravane import _native
from gravane._arrays import Array, as_floats, is_plain_matrix, shape_of, type_name
from gravane._plan_base import SortedEdges, empty_rows, rows_like
from gravane._settings import Settings

Reduction: TypeAlias = Literal["sum", "mean", "min", "max", "mul"]
End: TypeAlias = Literal["source", "target"]
EdgeOperation: TypeAlias = Literal["add", "sub", "mul", "dot"]


def _is_tracked(*arrays: Array) -> bool:
    for array in arrays:
        if getattr(array, "requires_grad", False):
            return sys.modules["torch"].is_grad_enabled()
    return False


@functools.cache
def _tracked() -> Any:
    """The same operators under PyTorch's autograd."""
    return importlib.import_module("gravane.torch._tracked")


def _optional(value: object, name: str) -> Array:
    return None if value is None else as_floats(value, name)


def _flat(array: Array) -> Array:
    """The library takes rows, so all the axes after the first become one."""
    if array is None or getattr(array, "ndim", 3) <= 2 or len(shape := shape_of(array)) <= 2:
        return array
    return array.reshape(shape[0], math.prod(shape[1:]))


def _gradient_for(array: Array, wanted: bool = True) -> Array:
    return (
        empty_rows(shape_of(array), type_name(array), array)
        if wanted and array is not None
        else None
    )


def _split_keywords(expression: str, keywords: dict[str, Any]) -> tuple[dict[str, Array], Any]:
    """A message's arrays, in which a pair becomes the names of its ends; and the settings."""
    arrays: dict[str, Array] = {}
    settings = {}
    for name, value in keywords.items():
        if name in Settings.__optional_keys__:
            settings[name] = value
        elif isinstance(value, tuple):
            ends = zip((f"{name}_j", f"{name}_i"), value, strict=True)
            words = re.findall(r"\w+", expression)
            arrays |= {end: as_floats(each, end) for end, each in ends if end in words}
        else:
            arrays[name] = as_floats(value, name)
    if not arrays:
        raise TypeError('a message needs its arrays as keywords, as in message("2 * x_j", x=x)')
    return arrays, settings


class Plan(SortedEdges):
    """Edges that have been checked and sorted once, and the operators that run over them.

    It has its own copy of the edges and never changes. A result has its input's kind, device and
    type, and the same bits on every run; the arithmetic is float32. PyTorch's autograd sees every
    operator; the `_backward` methods are for other arrays.

    Args:
        edge_index: (2, edges) integers in any order: sources, then targets. Repeats each count.
        num_nodes: One count, or those of the sources and the targets. The default is one more than
            the highest number.
        self_loops: Gives each node exactly one loop. The plan's edges are then those that are not
            loops, followed by the loop of each node.
        settings: The defaults of the plan's calls.

    Attributes:
        num_sources, num_targets, num_edges: The counts, with any loops that were added.
    """

    def aggregate(
        self,
        x: Array,
        reduce: Reduction = "sum",
        weight: Array = None,
        *,
        out: Array = None,
        return_arg: bool = False,
        **settings: Unpack[Settings],
    ) -> Array:
        """Reduces `weight[e] * x[j]` over the edges e from j into each target.

        A target without edges gets 0, or 1 for "mul". NaN propagates.

        Args:
            x: A row for each source.
            weight: (edges), or (edges, heads), which cuts a row into that many equal heads.
            out: Where to put the result. It must share no memory with an input.
            return_arg: For "min" and "max", also gives the earliest edge behind each result, or
                `num_edges` where there is none.
        """
        return self._reduce(False, x, reduce, weight, out, return_arg, settings)

    def scatter(
        self,
        x: Array,
        reduce: Reduction = "sum",
        weight: Array = None,
        *,
        out: Array = None,
        return_arg: bool = False,
        **settings: Unpack[Settings],
    ) -> Array:
        """Like `aggregate`, for `x` with a row for each edge."""
        return self._reduce(True, x, reduce, weight, out, return_arg, settings)

    def _reduce(
        self,
        by_edge: bool,
        x: Array,
        reduce: Reduction,
        weight: Array,
        out: Array,
        return_arg: bool,
        settings: Settings,
    ) -> Array:
        function = _native.scatter if by_edge else _native.aggregate
        # On a mini-batch, preparing the arrays takes a tenth of the time.
        if weight is None and out is None and not return_arg and is_plain_matrix(x):
            result = rows_like(x, self.num_targets)
            self._call(function, settings, reduce, x, None, result, None)
            return result
        x, weight = as_floats(x, "x"), _optional(weight, "weight")
        if _is_tracked(x, weight):
            return _tracked().reduce(self, by_edge, x, reduce, weight, out, return_arg, settings)
        result = rows_like(x, self.num_targets) if out is None else out
        arg = rows_like(x, self.num_targets, "int32") if return_arg else None
        rows = _flat(result) if out is None else out
        self._call(function, settings, reduce, _flat(x), weight, rows, _flat(arg))
        return (result, arg) if return_arg else result

    def aggregate_backward(
        self,
        gradient: Array,
        x: Array,
        reduce: Reduction = "sum",
        weight: Array = None,
        **settings: Unpack[Settings],
    ) -> tuple[Array, Array]:
        """Gives the gradients of `x` and `weight` from the result's. Ties share theirs equally."""
        return self._reduce_backward(False, gradient, x, reduce, weight, settings)

    def scatter_backward(
        self,
        gradient: Array,
        x: Array,
        reduce: Reduction = "sum",
        weight: Array = None,
        **settings: Unpack[Settings],
    ) -> tuple[Array, Array]:
        """Like `aggregate_backward`, for `scatter`."""
        return self._reduce_backward(True, gradient, x, reduce, weight, settings)

    def _reduce_backward(
        self,
        by_edge: bool,
        gradient: Array,
        x: Array,
        reduce: Reduction,
        weight: Array,
        settings: Settings,
        result: Array = None,
        wanted: Sequence[bool] = (True, True),
    ) -> tuple[Array, Array]:
        function = _native.scatter_backward if by_edge else _native.aggregate_backward
        rows = self.num_edges if by_edge else self.num_sources
        # A sum or mean without weights needs only the gradient.
        if weight is None and reduce in ("sum", "mean") and wanted[0] and is_plain_matrix(gradient):
            of_x = rows_like(gradient, rows)
            self._call(function, settings, reduce, None, None, None, gradient, of_x, None)
            return of_x, None
        gradient = as_floats(gradient, "gradient")
        x, weight = _optional(x, "x"), _optional(weight, "weight")
        if result is None and reduce in ("min", "max"):
            result = self._reduce(by_edge, x, reduce, weight, None, False, settings)
        of_x = rows_like(gradient, rows) if wanted[0] else None
        of_weight = _gradient_for(weight, wanted[1])
        arrays = (_flat(x), weight, _flat(result), _flat(gradient), _flat(of_x), of_weight)
        self._call(function, settings, reduce, *arrays)
        return of_x, of_weight

    def message(
        self, expression: str, reduce: Reduction = "sum", *, out: Array = None, **arrays: Any
    ) -> Array:
        """Reduces an expression over each target's edges, and stores nothing for an edge.

        In `message("relu(x_j + e)", x=x, e=e)`, `x_j` is the row of `x` at an edge's source, `x_i`
        would be that at its target, and `e` is the edge's own row. Every operation works column by
        column, and an array of one column serves for all.

        Args:
            out: Where to put the result. It must share no memory with an input.
            arrays: By name, beside any of `Settings`. A tuple is (at sources, at targets).
        """
        arrays, settings = _split_keywords(expression, arrays)
        if _is_tracked(*arrays.values()):
            return _tracked().message(self, expression, reduce, arrays, out, settings)
        if out is None:
            widest = max(arrays.values(), key=lambda array: tuple(shape_of(array)[1:]))
            out = rows_like(widest, self.num_targets)
        named = [{"name": name, "values": values} for name, values in arrays.items()]
        self._call(_native.message, settings, reduce, expression, named, out)
        return out

    def message_backward(
        self,
        gradient: Array,
        expression: str,
        reduce: Reduction = "sum",
        *,
        wanted: Container[str] | None = None,
        **arrays: Any,
    ) -> dict[str, Array]:
        """Gives the gradients of a message's arrays by name: all, or those that are `wanted`."""
        arrays, settings = _split_keywords(expression, arrays)
        names = [name for name in arrays if wanted is None or name in wanted]
        found = {name: _gradient_for(arrays[name]) for name in names}
        named = [
            {"name": name, "values": values, "gradient": found.get(name)}
            for name, values in arrays.items()
        ]
        gradient = as_floats(gradient, "gradient")
        self._call(_native.message_backward, settings, reduce, expression, named, gradient)
        return found

    def gather(self, x: Array, end: End = "source", **settings: Unpack[Settings]) -> Array:
        """Gives the row of `x` at that end of each edge."""
        x = as_floats(x, "x")
        if _is_tracked(x):
            return _tracked().gather(self, x, end, settings)
        out = rows_like(x, self.num_edges)
        self._call(_native.gather, settings, end, _flat(x), _flat(out))
        return out

    def gather_backward(
        self, gradient: Array, end: End = "source", **settings: Unpack[Settings]
    ) -> Array:
        """Gives the gradient of `x`: the sum of `gradient` over the edges that have each end."""
        gradient = as_floats(gradient, "gradient")
        out = rows_like(gradient, self.num_targets if end == "target" else self.num_sources)
        self._call(_native.gather_backward, settings, end, _flat(gradient), _flat(out))
        return out

    def combine(
        self, operation: EdgeOperation, source: Array, target: Array, **settings: Unpack[Settings]
    ) -> Array:
        """Combines, for each edge, its source's row of `source` with its target's row of `target`.

        "sub" is the source's less the target's. "dot" sums over the last axis, so that
        (nodes, heads, channels) gives (edges, heads).
        """
        source, target = as_floats(source, "source"), as_floats(target, "target")
        if _is_tracked(source, target):
            return _tracked().combine(self, operation, source, target, settings)
        columns = shape_of(source)[1 : -1 if operation == "dot" else None]
        out = empty_rows((self.num_edges, *columns), type_name(source), source)
        self._call(_native.edge_apply, settings, operation, *map(_flat, (source, target, out)))
        return out

    def combine_backward(
        self,
        gradient: Array,
        operation: EdgeOperation,
        source: Array,
        target: Array,
        **settings: Unpack[Settings],
    ) -> tuple[Array, Array]:
        """Gives the gradients of `source` and `target`."""
        source, target = as_floats(source, "source"), as_floats(target, "target")
        found = _gradient_for(source), _gradient_for(target)
        arrays = (source, target, as_floats(gradient, "gradient"), *found)
        self._call(_native.edge_apply_backward, settings, operation, *map(_flat, arrays))
        return found

    def softmax(self, logits: Array, **settings: Unpack[Settings]) -> Array:
        """Gives the softmax of each column of (edges, heads) over each target's edges."""
        logits = as_floats(logits, "logits")
        if _is_tracked(logits):
            return _tracked().softmax(self, logits, settings)
        out = rows_like(logits, self.num_edges)
        self._call(_native.segment_softmax, settings, _flat(logits), _flat(out))
        return out

    def softmax_backward(
        self, gradient: Array, result: Array, **settings: Unpack[Settings]
    ) -> Array:
        """Gives the gradient of the logits, from the result of `softmax` and its gradient."""
        result, gradient = as_floats(result, "result"), as_floats(gradient, "gradient")
        out = _gradient_for(result)
        self._call(_native.segment_softmax_backward, settings, *map(_flat, (result, gradient, out)))
        return out

    def attend(
        self,
        x: Array,
        source_scores: Array,
        target_scores: Array,
        *,
        negative_slope: float = 0.2,
        dropout: float = 0,
        seed: int = 0,
        return_coefficients: bool = False,
        **settings: Unpack[Settings],
    ) -> Array:
        """Sums `alpha[e] * x[j]` over the edges e from j to i, as GAT does, in one pass.

        For each head, alpha is the softmax over those edges of
        `leaky_relu(source_scores[j] + target_scores[i])`.

        Args:
            x: (sources, heads, channels), or the same with those two axes as one.
            source_scores, target_scores: (sources, heads) and (targets, heads).
            dropout: The chance that a coefficient is dropped; the others grow.
            seed: It alone decides which, on every device, so give each step its own.
            return_coefficients: Also gives alpha before dropout, which has no gradient.
        """
        options = {"slope": negative_slope, "dropout": dropout, "seed": seed}
        inputs = _attention_inputs(x, source_scores, target_scores)
        alpha = rows_like(inputs[1], self.num_edges) if return_coefficients else None
        if _is_tracked(*inputs):
            out = _tracked().attend(self, options, inputs, alpha, settings)
        else:
            out = self._attend(options, inputs, alpha, settings)[0]
        return (out, alpha) if return_coefficients else out

    def attend_backward(
        self,
        gradient: Array,
        x: Array,
        source_scores: Array,
        target_scores: Array,
        *,
        negative_slope: float = 0.2,
        dropout: float = 0,
        seed: int = 0,
        **settings: Unpack[Settings],
    ) -> list[Array]:
        """Gives the gradients of `x` and of both scores."""
        options = {"slope": negative_slope, "dropout": dropout, "seed": seed}
        inputs = _attention_inputs(x, source_scores, target_scores)
        normalizers = self._attend(options, inputs, None, settings)[1]
        gradient = as_floats(gradient, "gradient")
        return self._attend_backward(options, [*inputs, normalizers, gradient], settings)

    def _attend(
        self, options: dict[str, Any], inputs: Sequence[Array], alpha: Array, settings: Settings
    ) -> tuple[Array, Array]:
        out = rows_like(inputs[0], self.num_targets)
        normalizers = rows_like(inputs[2], self.num_targets)
        arrays = (*inputs, out, normalizers, alpha)
        self._call(_native.attend, settings, options, *map(_flat, arrays))
        return out, normalizers

    def _attend_backward(
        self, options: dict[str, Any], arrays: Sequence[Array], settings: Settings
    ) -> list[Array]:
        """`arrays` are the three inputs, the normalizers and the gradient."""
        found = [_gradient_for(each) for each in arrays[:3]]
        self._call(_native.attend_backward, settings, options, *map(_flat, (*arrays, *found)))
        return found


def _attention_inputs(*inputs: Array) -> list[Array]:
    return list(map(as_floats, inputs, ("x", "source_scores", "target_scores")))
