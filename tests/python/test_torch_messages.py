"""Users' own MessagePassing classes, and the functions over an index, against PyG."""

import gravane
import pytest
from pyg import EDGES, NODES, close, compare, geometric, graph, ours, torch, twins, values

F, utils, degree = torch.nn.functional, geometric.utils, ours.degree
REDUCTIONS = ["sum", "mean", "min", "max", "mul"]


def talks_message(self, x_j, edge_index, size):
    row, col = edge_index
    scales = degree(col, size[0] or size[1], dtype=x_j.dtype).pow(0.5)
    return (scales[row] * scales[col]).view(-1, 1) * x_j


def doubling_message(self, x_j, e):
    e *= 2
    return (x_j + e).cumsum(1)


# With whether it is fused.
MESSAGES = {
    "copy": (lambda self, x_j: x_j, True),
    "weighted": (lambda self, x_j, w: w.view(-1, 1) * x_j, True),
    "optional": (lambda self, x_j, absent: x_j if absent is None else x_j * absent, True),
    "talk": (talks_message, True),
    "gine": (lambda self, x_j, e: F.relu(x_j + e), True),
    "elementwise": (lambda self, x_j, e: x_j * e, True),
    "gated": (lambda self, x_i, x_j: torch.sigmoid(x_i - x_j) * x_j.tanh(), True),
    "numbers": (lambda self, x_j, e: (1 - -x_j / 2) * 1e-1 + (e - x_j) / (2 + x_j.exp()), True),
    "quotient": (lambda self, x_i, w: w.unsqueeze(1) / (x_i * x_i + 1), True),
    "joined": (lambda self, x_i, x_j: torch.cat([x_i, x_j - x_i], -1), False),
    "own weights": (lambda self, x_j: x_j * self.scale, False),
    "broadcast": (lambda self, x_j, e: x_j * e[0], False),
    "power": (lambda self, x_j: x_j**2, False),
    "asks": (lambda self, x_j: x_j if isinstance(x_j, torch.Tensor) else -x_j, False),
}


def with_message(message, **options):
    message.__name__ = "message"  # PyG goes by this.

    def make(package):
        class Layer(package.MessagePassing):
            def __init__(self):
                super().__init__(**options)
                self.scale = 3

            def forward(self, edges, **given):
                return self.propagate(edges, **given)

        Layer.message = message
        return Layer()

    return twins(make)


@pytest.fixture
def gathers(monkeypatch):
    calls, gather = [], gravane.Plan.gather

    def counted(*arguments, **keywords):
        calls.append(arguments)
        return gather(*arguments, **keywords)

    monkeypatch.setattr(gravane.Plan, "gather", counted)
    return calls


def inputs():
    return {
        "absent": None,
        "x": values(NODES, 4),
        "e": values(EDGES, 4, seed=5),
        "w": values(EDGES, seed=6),
    }


@pytest.mark.parametrize("name", MESSAGES)
def test_a_message_is_pygs(name, gathers):
    message, is_fused = MESSAGES[name]
    compare(*with_message(message), graph(), **inputs())
    compare(*with_message(message, flow="target_to_source", aggr="mean"), graph(), **inputs())
    assert bool(gathers) != is_fused
    compare(*with_message(message), graph(), **inputs(), order=2, tolerance=1e-4)


@pytest.mark.parametrize("aggr", REDUCTIONS)
@pytest.mark.parametrize("name", ["weighted", "gated", "joined"])
def test_reductions(name, aggr):
    compare(*with_message(MESSAGES[name][0], aggr=aggr), graph(), **inputs(), tolerance=1e-4)


def test_a_message_with_an_effect_runs_once():
    e = torch.ones(EDGES, 4)
    with_message(doubling_message)[0](graph(), x=values(NODES, 4), e=e)
    assert e.unique().tolist() == [2]


@pytest.mark.parametrize("shape", [(EDGES, 1, 1), (EDGES, 2, 1), (EDGES, 1, 3), (EDGES, 2, 3)])
def test_weights_for_heads(shape):
    layers = with_message(lambda self, x_j, w: x_j * w, node_dim=0)
    compare(*layers, graph(), x=values(NODES, 2, 3), w=values(*shape))


def transformer(package, flow):
    softmax, scatter = (
        getattr(package, f, None) or getattr(utils, f) for f in ("softmax", "scatter")
    )

    class Transformer(package.MessagePassing):
        def __init__(self):
            super().__init__(aggr=None, flow=flow)
            self.query = torch.nn.Linear(4, 4)

        def forward(self, x, edges, size=None):
            alpha = self.edge_updater(edges, x=x, scale=0.5)
            return self.propagate(edges, size=size, x=x, alpha=alpha, shift=1)

        def edge_update(self, x_i, x_j, scale, index, ptr, size_i):
            return softmax(scale * (self.query(x_i) * x_j).sum(1), index, ptr, size_i)

        def message(self, x_j, alpha, edge_index_j, size_j):
            return x_j * (alpha + edge_index_j / size_j)[:, None]

        def aggregate(self, inputs, index, dim_size):
            return scatter(inputs, index, 0, dim_size, "max") + scatter(inputs, index, 0, dim_size)

        def update(self, aggr_out, shift, size_i):
            return aggr_out + shift * size_i

    return Transformer()


@pytest.mark.parametrize("flow", ["source_to_target", "target_to_source"])
def test_every_step_overridden(flow):
    layers = twins(lambda package: transformer(package, flow))
    compare(*layers, values(NODES, 4), graph())
    # PyG miscounts the targets of a pair when the flow is reversed.
    count = 9 if flow == "source_to_target" else NODES
    compare(*layers, (values(NODES, 4), values(count, 4, seed=2)), graph(targets=count), order=2)


def test_the_talks_layer_passes_on_the_pair_of_add_self_loops():
    layer, theirs = with_message(talks_message)
    x, looped = values(NODES, 4), ours.add_self_loops(graph(), num_nodes=NODES)
    close(layer(looped, size=(NODES, NODES), x=x), theirs(looped[0], x=x))


def test_a_missing_argument_is_named():
    with pytest.raises(TypeError, match=r"message\(\) takes e"):
        with_message(MESSAGES["gine"][0])[0](graph(), x=values(NODES, 4))


@pytest.mark.parametrize("reduce", REDUCTIONS)
def test_scatter(reduce):
    index = graph()[1]
    for shape, dim, size in (((EDGES,), 0, None), ((EDGES, 2, 3), 0, 30), ((2, EDGES, 3), -2, 25)):
        for dtype, tolerance in ((torch.float32, 2e-5), (torch.float64, 1e-12)):
            arguments = (values(*shape, dtype=dtype), index, dim, size, reduce)
            compare(ours.scatter, utils.scatter, *arguments, tolerance=tolerance)
    counts = torch.arange(EDGES) % 3 + 2**25
    assert torch.equal(*(f(counts, index, reduce=reduce) for f in (ours.scatter, utils.scatter)))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_ties_at_zero_share_the_whole_gradient(dtype):
    x = torch.zeros(2, dtype=dtype, requires_grad=True)
    ours.scatter(x, torch.tensor([0, 0]), reduce="max").backward()
    assert x.grad.tolist() == [0.5, 0.5]


def test_softmax():
    for dtype in (torch.float32, torch.float64):
        compare(ours.softmax, utils.softmax, values(EDGES, 3, dtype=dtype), graph()[1], order=2)
    compare(ours.softmax, utils.softmax, values(2, EDGES), graph()[1], dim=-1)
    compare(ours.softmax, utils.softmax, values(9), ptr=torch.tensor([0, 4, 4, 9]))
    close(ours.softmax(torch.tensor([1e4, 1e4]), torch.tensor([0, 0])), torch.full((2,), 0.5))


@pytest.mark.parametrize("name", ["global_add_pool", "global_mean_pool", "global_max_pool"])
def test_pools(name):
    batch = torch.arange(NODES) // 5
    for arguments in ((batch,), (batch, 7), (None,)):
        for x in (values(NODES, 3), values(NODES), values(2, NODES, 3)):
            compare(getattr(ours, name), getattr(geometric.nn, name), x, *arguments)


def test_loops_and_degrees():
    edges = graph()
    for name in ("add_self_loops", "add_remaining_self_loops"):
        for rest in ((), (values(EDGES),), (values(EDGES, 2), "mean", 30), (values(EDGES, 2), 2.5)):
            close(*(getattr(package, name)(edges, *rest) for package in (ours, utils)))
    close(*(package.remove_self_loops(edges, values(EDGES)) for package in (ours, utils)))
    for rest in ((), (30, torch.int64)):
        close(*(package.degree(edges[1], *rest) for package in (ours, utils)))


def test_a_fused_expression():
    def fused(x, y, e):
        return ours.fused_message("silu(x_j - x_i) * e", edges, (NODES, 9), "mean", x=(x, y), e=e)

    def stepwise(x, y, e):
        return utils.scatter(F.silu(x[edges[0]] - y[edges[1]]) * e, edges[1], 0, 9, "mean")

    edges, arguments = graph(targets=9), (values(NODES, 4), values(9, 4, seed=2), values(EDGES, 1))
    compare(fused, stepwise, *arguments)
    with pytest.raises(NotImplementedError, match="create_graph"):
        torch.autograd.grad(fused(*arguments).sum(), arguments, create_graph=True)
    with pytest.raises(TypeError, match="float64"):
        fused(*(each.double() for each in arguments))


def test_a_plan_takes_part_in_autograd():
    sources, targets = edges = graph()
    plan, x, y = gravane.Plan(edges, NODES), values(NODES, 2, 3), values(NODES, 2, 3, seed=2)

    def attend(x, a, b):
        alpha = utils.softmax(F.leaky_relu(a[sources] + b[targets], 0.2), targets)
        return utils.scatter(x[sources] * alpha[..., None], targets, 0, NODES)

    compare(plan.attend, attend, x, values(NODES, 2, seed=4), values(NODES, 2, seed=5))
    compare(plan.gather, lambda x: x[sources], x, order=2)
    dot = lambda x, y: (x[sources] * y[targets]).sum(-1)  # noqa: E731
    compare(lambda x, y: plan.combine("dot", x, y), dot, x, y, order=2)
    out, arg = plan.aggregate(x, "max", return_arg=True)
    assert out.requires_grad and arg[-1].unique().tolist() == [EDGES]
    with pytest.raises(ValueError, match="out="):
        plan.aggregate(x, out=torch.empty_like(x))


def test_large_results():
    index = torch.arange(1 << 11) % 7
    compare(ours.scatter, utils.scatter, values(len(index), 1 << 9), index, tolerance=1e-3)


def test_a_sum_may_be_changed_in_place():
    def scatter(package):
        return lambda x: package.scatter(x, graph()[1]).relu_()

    compare(scatter(ours), scatter(utils), values(EDGES, 3))
