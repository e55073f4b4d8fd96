"""When gravane.torch keeps a plan, and when it must not."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import gravane
import pytest
from pyg import NODES, close, geometric, graph, ours, torch, values


@pytest.fixture
def made(monkeypatch):
    """A weak reference to each plan that is made."""
    plans, adopt = [], gravane.Plan._adopt

    def noted(plan, *arguments):
        plans.append(weakref.ref(plan))
        adopt(plan, *arguments)

    monkeypatch.setattr(gravane.Plan, "_adopt", noted)
    return plans


def check(edges):
    x, plain = values(NODES, 3).detach(), edges.clone()
    close(
        ours.MessagePassing().propagate(edges, x=x),
        torch.zeros_like(x).index_add(0, plain[1], x[plain[0]]),
    )


def test_a_plan_lives_as_long_as_its_edges(made):
    edges, rows = graph(), values(90)
    gc.disable()
    try:
        for _ in range(3):
            check(edges)
            ours.scatter(rows, edges[1])
        assert [plan() is not None for plan in made] == [True, True]
        del edges
        assert [plan() for plan in made] == [None, None]
    finally:
        gc.enable()


def test_changes_in_place_are_seen():
    edges = graph()
    for change in (
        lambda: edges.copy_(graph(seed=1)),
        lambda: edges[1].zero_(),
        lambda: edges.detach().copy_(graph(seed=2)),
        lambda: setattr(edges, "data", graph(seed=3)),
        lambda: edges.numpy().fill(4),
        lambda: edges.numpy().fill(5),
    ):
        check(edges)
        change()
        check(edges)


def test_an_address_that_is_used_again(made):
    room = graph().numpy()
    for seed in range(3):
        room[:] = graph(seed=seed).numpy()
        check(torch.from_numpy(room))
    assert len(made) == 3


def test_tensors_without_a_version_counter_of_their_own(made):
    with torch.inference_mode():
        edges = graph()
        check(edges)
        check(edges)
        assert len(made) == 1
        check(edges.copy_(graph(seed=1)))
    wrapped = geometric.EdgeIndex(graph(), sparse_size=(NODES, NODES))
    check(wrapped)
    wrapped.as_tensor().copy_(graph(seed=1))
    check(wrapped)


def test_training_follows_inference_on_the_same_edges():
    edges, layer = graph(), ours.GATConv(3, 2, residual=True)
    with torch.inference_mode():
        expected = layer(values(NODES, 3), edges)
    out = layer.double()(values(NODES, 3, dtype=torch.float64), edges)
    out.sum().backward()
    close(out.float(), expected)


def test_slices_of_one_tensor_do_not_pile_up(made):
    edges = graph()
    for start in range(40):
        check(edges[:, start : start + 20])
    assert sum(plan() is not None for plan in made) <= 12


def test_a_backward_pass_keeps_the_plan_of_its_forward_pass():
    x, edges, layer = values(NODES, 3), graph(), ours.SAGEConv(3, 2)
    expected = torch.autograd.grad(layer(x, edges).sum(), x)
    out = layer(x, edges).sum()
    layer(x, edges.zero_())
    close(torch.autograd.grad(out, x, retain_graph=True), expected)
    with pytest.raises(RuntimeError, match="changed in place"):
        torch.autograd.grad(out, x, create_graph=True)


def test_threads_share_edges():
    shared = [graph(seed=seed) for seed in range(3)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, shared * 10))


def test_settings():
    try:
        ours.configure(threads=1, device="cpu")
        check(graph())
        assert gravane.last_report().threads == 1
        with pytest.raises(TypeError, match="thread"):
            ours.configure(thread=2)
    finally:
        ours.configure()
