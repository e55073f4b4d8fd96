"""gravane.Plan on NumPy arrays, against the operators' definitions."""

import copy
import pickle
import tracemalloc

import gravane
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

SOURCES, TARGETS, EDGES = 9, 7, 40
REDUCTIONS = {"sum": np.sum, "mean": np.mean, "min": np.min, "max": np.max, "mul": np.prod}


@pytest.fixture
def edges(rng):
    return np.stack([rng.integers(SOURCES, size=EDGES), rng.integers(TARGETS - 1, size=EDGES)])


@pytest.fixture
def plan(edges):
    return gravane.Plan(edges, (SOURCES, TARGETS))


def reduced(rows, edges, reduce="sum"):
    filled = [REDUCTIONS[reduce](rows[edges[1] == i], axis=0) for i in range(TARGETS - 1)]
    return np.stack([*filled, np.full_like(filled[0], reduce == "mul")])


def softmax(logits, edges):
    return np.exp(logits) / reduced(np.exp(logits), edges)[edges[1]]


def check(rng, forward, backward, definition, *inputs):
    """The result, and the gradients along a random direction by central differences."""
    expected = definition(*inputs)
    assert_allclose(forward(*inputs), expected, rtol=1e-4, atol=1e-5)
    gradient, step = rng.normal(size=expected.shape), 1e-6
    for place, found in enumerate(backward(gradient, *inputs)):
        along = rng.normal(size=inputs[place].shape)
        ahead, behind = (
            definition(*inputs[:place], inputs[place] + move * along, *inputs[place + 1 :])
            for move in (step, -step)
        )
        slope = np.vdot(ahead - behind, gradient) / (2 * step)
        assert np.vdot(found, along) == pytest.approx(slope, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("reduce", REDUCTIONS)
def test_reductions(rng, plan, edges, reduce):
    weights = rng.normal(size=(EDGES, 2))
    for name, rows, picked in (("aggregate", SOURCES, edges[0]), ("scatter", EDGES, slice(None))):
        forward, backward = getattr(plan, name), getattr(plan, f"{name}_backward")
        check(
            rng,
            lambda x, w, f=forward: f(x, reduce, w),
            lambda g, x, w, f=backward: f(g, x, reduce, w),
            lambda x, w, picked=picked: reduced(x[picked] * w[..., None], edges, reduce),
            rng.normal(size=(rows, 2, 3)),
            weights,
        )


def test_messages(rng, plan, edges):
    text = "tanh(x_j - x_i) * e"
    check(
        rng,
        lambda a, b, e: plan.message(text, "mean", x=(a, b), e=e, threads=1),
        lambda g, a, b, e: plan.message_backward(g, text, "mean", x=(a, b), e=e).values(),
        lambda a, b, e: reduced(np.tanh(a[edges[0]] - b[edges[1]]) * e[:, None], edges, "mean"),
        *(rng.normal(size=shape) for shape in ((SOURCES, 3), (TARGETS, 3), EDGES)),
    )


def test_rows_for_each_edge(rng, plan, edges):
    a, b = rng.normal(size=(SOURCES, 2, 3)), rng.normal(size=(TARGETS, 2, 3))
    check(rng, plan.gather, lambda g, _: [plan.gather_backward(g)], lambda x: x[edges[0]], a)
    assert_allclose(plan.gather(b, "target"), b[edges[1]], rtol=1e-6)
    for name, operation in (("sub", np.subtract), ("dot", lambda a, b: (a * b).sum(-1))):
        check(
            rng,
            lambda a, b, name=name: plan.combine(name, a, b),
            lambda g, a, b, name=name: plan.combine_backward(g, name, a, b),
            lambda a, b, f=operation: f(a[edges[0]], b[edges[1]]),
            a,
            b,
        )
    check(
        rng,
        plan.softmax,
        lambda g, logits: [plan.softmax_backward(g, plan.softmax(logits))],
        lambda logits: softmax(logits, edges),
        rng.normal(size=(EDGES, 2)),
    )


def test_attention(rng, plan, edges):
    def alpha(a, b):
        sums = a[edges[0]] + b[edges[1]]
        return softmax(np.maximum(sums, 0.2 * sums), edges)

    def attend(x, a, b):
        return reduced(x[edges[0]] * alpha(a, b)[..., None], edges)

    inputs = [rng.normal(size=shape) for shape in ((SOURCES, 2, 3), (SOURCES, 2), (TARGETS, 2))]
    check(rng, plan.attend, plan.attend_backward, attend, *inputs)
    out, coefficients = plan.attend(*inputs, dropout=1, return_coefficients=True)
    assert_allclose(coefficients, alpha(*inputs[1:]), rtol=1e-4)
    assert not out.any()


def test_types_and_layouts(rng, plan, edges):
    x = rng.normal(size=(6, SOURCES)).astype(np.float32).T[:, ::-2]
    expected = reduced(x[edges[0]], edges)
    for given, dtype in ((x, np.float32), (x.astype(">f8"), np.float64), (x.tolist(), np.float64)):
        found = plan.aggregate(given)
        assert found.dtype == dtype
        assert_allclose(found, expected, atol=1e-5)
    assert_array_equal(plan.aggregate(np.ones(SOURCES, int)), np.bincount(edges[1], None, TARGETS))
    for same in (edges.astype(np.uint8), np.asfortranarray(edges), edges.tolist()):
        assert_array_equal(gravane.Plan(same).edges(), edges)


@pytest.mark.parametrize("reduce", ["sum", "mean", "max"])
@pytest.mark.parametrize("name", ["aggregate", "scatter"])
def test_plain_matrices_agree_with_other_arrays(name, reduce):
    plan = gravane.Plan([[0, 1, 2, 2, 3], [1, 1, 0, 2, 1]], (4, 3))
    generator = np.random.default_rng(5)
    x = generator.random((4 if name == "aggregate" else 5, 6), np.float32)
    flow = generator.random((3, 6), np.float32)
    forward, backward = getattr(plan, name), getattr(plan, f"{name}_backward")
    np.testing.assert_array_equal(
        forward(x, reduce), forward(x[:, None], reduce)[:, 0], strict=True
    )
    found, of_weight = backward(flow, x, reduce)
    expected = backward(flow[:, None], x[:, None], reduce)[0][:, 0]
    np.testing.assert_array_equal(found, expected, strict=True)
    assert of_weight is None


def test_float32_is_not_copied():
    x, out = np.ones((2, 20_000, 8), np.float32)
    plan = gravane.Plan(np.arange(20_000)[None].repeat(2, 0))
    tracemalloc.start()
    assert plan.aggregate(x, out=out) is out
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 20


def test_loops_args_and_copies():
    plan = gravane.Plan([[0, 1, 2], [1, 1, 1]], self_loops=True)
    for each in (plan, copy.deepcopy(plan), pickle.loads(pickle.dumps(plan))):
        assert each.edges().tolist() == [[0, 2, 0, 1, 2], [1, 1, 0, 1, 2]]
        assert each.origins().tolist() == [0, 2, -1, 1, -1]
        out, arg = each.aggregate([5.0, 5, 4], "max", return_arg=True, device="cpu")
        assert (out.tolist(), arg.tolist()) == ([5, 5, 4], [2, 0, 4])


def test_mini_batches():
    batch = gravane.disjoint_union([[[0], [1]], np.array([[2, 0], [0, 1]])], [2, 3])
    assert [each.tolist() for each in batch] == [[[0, 4, 2], [1, 2, 3]], [0, 0, 1, 1, 1], [0, 2, 5]]
    assert gravane.Plan.from_index(batch.batch).scatter(np.arange(5), "mean").tolist() == [0.5, 3]


def test_bad_input_is_named(plan, edges):
    x = np.ones((SOURCES, 4), np.float32)
    for call, error, words in (
        (lambda: gravane.Plan(edges, 3), ValueError, "there are 3"),
        (lambda: gravane.Plan(edges, -1), ValueError, "must be from 0"),
        (lambda: gravane.Plan(edges, 9.5), TypeError, "num_nodes"),
        (lambda: gravane.Plan(edges.T), ValueError, "edges"),
        (lambda: gravane.Plan(edges / 2), ValueError, "int32 or int64"),
        (lambda: gravane.Plan(None), TypeError, "edge_index"),
        (lambda: plan.aggregate(x[1:]), ValueError, "values"),
        (lambda: plan.aggregate(1.0), ValueError, "values"),
        (lambda: plan.aggregate(x, "median"), ValueError, "reduce must be one of"),
        (lambda: plan.aggregate(x, weight=np.ones((EDGES, 3))), ValueError, "heads"),
        (lambda: plan.aggregate(x, out=x[:TARGETS]), ValueError, "out"),
        (lambda: plan.aggregate(x, device="abacus"), ValueError, "abacus"),
        (lambda: plan.aggregate(x, thread=1), TypeError, "thread"),
        (lambda: plan.message("x_j + y", x=x), ValueError, "y"),
        (lambda: plan.message("x_j"), TypeError, "keywords"),
        (lambda: gravane.disjoint_union([edges], [9, 9]), ValueError, "each graph"),
    ):
        with pytest.raises(error, match=words):
            call()


def test_many_weights_give_the_same_bits_in_any_order():
    generator = np.random.default_rng(0)
    edges = generator.integers(1000, size=(2, 2_200_000), dtype=np.int16)
    x, weights = (
        generator.random((1000, 3), np.float32),
        generator.random((2_200_000, 2), "f")[:, 0],
    )
    order = np.argsort(edges[1], kind="stable")
    expected = gravane.Plan(edges[:, order], device="cpu").aggregate(x, "sum", weights[order])
    plan = gravane.Plan(edges, device="cpu")
    assert np.array_equal(plan.aggregate(x, "sum", weights), expected)


def test_large_results_reuse_only_memory_that_nothing_sees():
    plan, x = gravane.Plan([[0], [1]], 1 << 15), np.ones((1 << 15, 33), np.float32)
    first = plan.aggregate(x)
    address, view = first.ctypes.data, first[1:]
    del first
    second = plan.aggregate(2 * x)
    assert (view[0, 0], second[1, 0]) == (1, 2)
    del view
    third = plan.aggregate(3 * x)
    assert (third.ctypes.data, third.sum(), second[1, 0]) == (address, 99, 2)
