"""The peers' routes to each operator of message passing, from structures built beforehand."""

from __future__ import annotations

import functools
import importlib.util
import warnings
from collections.abc import Callable
from typing import Any

import torch

Call = Callable[[], Any]
Routes = dict[str, tuple[Call, ...]]  # Forward, and then backward.
DEFAULT_PATH = "PyG edge_index"

warnings.filterwarnings("ignore", message="Sparse")
if not hasattr(torch.jit, "script"):  # PyG 2.8 still uses it on import.
    torch.jit.script = lambda function: function


def optional(name: str) -> Any:
    """PyG and DGL need different versions of PyTorch, so a run has one or the other."""
    return importlib.import_module(name) if importlib.util.find_spec(name) else None


pyg, dgl = optional("torch_geometric"), optional("dgl")


def by_autograd(function: Callable[..., Any], inputs: list[Any], flow: Any) -> tuple[Call, Call]:
    """The first forward call is recorded, for every backward one."""
    tracked = [values.detach().requires_grad_() for values in inputs]
    recorded: list[Any] = []

    def forward() -> Any:
        if recorded:
            return function(*inputs)
        recorded.append(function(*tracked))
        return recorded[0]

    def backward() -> Any:
        return torch.autograd.grad(recorded, tracked, flow, retain_graph=True)[len(inputs) // 2]

    return forward, backward


def bags(rows: Any, values: Any, starts: Any, **options: Any) -> Call:
    options |= {"mode": "sum", "include_last_offset": True}
    return lambda: torch.nn.functional.embedding_bag(rows, values, starts, **options)


class Peers:
    def __init__(self, edges: Any, nodes: int, device: str) -> None:
        self.nodes, self.device, self.edges = nodes, device, torch.from_numpy(edges).to(device)
        self.sides = [self.sort(1), self.sort(0)]
        if dgl:
            self.graph = self.dgl_graph()

    def dgl_graph(self) -> Any:
        graph = dgl.graph(tuple(self.edges.int()), num_nodes=self.nodes)
        graph.create_formats_()
        return graph

    def plan(self) -> Routes:
        if dgl:
            return {"DGL": (self.dgl_graph,)}
        return {"torch.sort": (lambda: [self.sort(end) for end in (0, 1)],)}

    @functools.cached_property
    def index(self) -> Any:
        index = pyg.EdgeIndex(self.edges, sparse_size=(self.nodes, self.nodes))
        return index.sort_by("col")[0].fill_cache_()

    def sort(self, end: int) -> tuple[Any, Any, Any]:
        """The order of the edges by one end, the starts of the rows, and the other ends."""
        rows, order = torch.sort(self.edges[end], stable=True)
        starts = torch.searchsorted(rows, torch.arange(self.nodes + 1, device=self.device))
        return order, starts.int(), self.edges[1 - end][order].int()

    def tensors(self, *arrays: Any) -> list[Any]:
        return [torch.from_numpy(values).to(self.device) for values in arrays]

    def matrices(self, weights: Any) -> list[Any]:
        shape = (self.nodes, self.nodes)
        return [
            torch.sparse_csr_tensor(starts, others, weights[order], shape)
            for order, starts, others in self.sides
        ]

    def linear(self, reduction: str, x: Any, weights: Any, flow: Any) -> Routes:
        """The transpose is ready too, and the weights are already sorted, a mean's among them."""
        degrees = torch.bincount(self.edges[1], minlength=self.nodes)[self.edges[1]]
        plain = weights is None and reduction == "sum"
        if weights is None:
            weights = 1 / degrees if reduction == "mean" else torch.ones_like(degrees)
        forward, backward = self.matrices(weights.to(x.dtype))

        def bag(matrix: Any, values: Any) -> Call:
            rows = (matrix.col_indices(), values, matrix.crow_indices())
            return bags(*rows, per_sample_weights=None if plain else matrix.values())

        routes: Routes = {
            "embedding_bag": (bag(forward, x), bag(backward, flow)),
            "torch CSR": (lambda: forward @ x, lambda: backward @ flow),
        }
        if self.device == "cpu":
            routes["torch CSR with reduce"] = (
                lambda: torch.sparse.mm(forward, x, "sum"),
                lambda: torch.sparse.mm(backward, flow, "sum"),
            )
        return routes

    def aggregate(self, reduction: str, values: Any, edge_weights: Any, gradient: Any) -> Routes:
        x, flow = self.tensors(values, gradient)
        weights = None if edge_weights is None else self.tensors(edge_weights)[0]
        extreme = reduction in ("min", "max")
        routes = {} if extreme else self.linear(reduction, x, weights, flow)
        if dgl:
            name = f"copy_u_{reduction}" if weights is None else "u_mul_e_sum"
            extra = [] if weights is None else [weights[:, None]]
            routes["DGL"] = by_autograd(
                lambda x: getattr(dgl.ops, name)(self.graph, x, *extra), [x], flow
            )
        if extreme and self.device == "cpu":
            matrix = self.matrices(torch.ones(self.edges.shape[1]))[0]
            routes["torch CSR"] = by_autograd(
                lambda x: torch.sparse.mm(matrix, x, f"a{reduction}"), [x], flow
            )
        # With a gradient to find, the extremes of an EdgeIndex are the default path's.
        if pyg and weights is None and x.is_cpu and x.dtype is torch.float32 and not extreme:
            product = functools.partial(self.index.matmul, reduce=reduction, transpose=True)
            routes["PyG EdgeIndex"] = by_autograd(product, [x], flow)
        if pyg:
            layer = pyg.nn.SimpleConv(reduction)
            routes[DEFAULT_PATH] = by_autograd(lambda x: layer(x, self.edges, weights), [x], flow)
        return routes

    def scatter(self, reduction: str, values: Any, gradient: Any) -> Routes:
        x, flow = self.tensors(values, gradient)
        targets, (order, starts, _) = self.edges[1], self.sides[0]
        routes: Routes = {}
        if reduction == "sum":
            routes["embedding_bag"] = (bags(order.int(), x, starts),)
            routes["PyTorch"] = (
                lambda: torch.zeros_like(flow).index_add_(0, targets, x),
                lambda: flow.index_select(0, targets),
            )
        if dgl:
            reduce = getattr(dgl.ops, f"copy_e_{reduction}")
            routes["DGL"] = by_autograd(lambda x: reduce(self.graph, x), [x], flow)
        if pyg:
            routes["PyG"] = by_autograd(
                lambda x: pyg.utils.scatter(x, targets, 0, self.nodes, reduction), [x], flow
            )
        return routes

    def gather(self, values: Any, gradient: Any) -> Routes:
        x, flow = self.tensors(values, gradient)
        order, starts, _ = self.sides[1]
        forward, backward = by_autograd(lambda x: x.index_select(0, self.edges[0]), [x], flow)
        return {
            "embedding_bag": (
                lambda: torch.nn.functional.embedding(self.edges[0], x),
                bags(order.int(), flow, starts),
            ),
            "PyTorch": (forward, backward),
        }

    def dot(self, *arrays: Any) -> Routes:
        *inputs, flow = self.tensors(*arrays)
        sources, targets = self.edges

        def plain(first: Any, second: Any) -> Any:
            return (first.index_select(0, sources) * second.index_select(0, targets)).sum(1)

        found = {
            "DGL": dgl and (lambda a, b: dgl.ops.u_dot_v(self.graph, a, b)[:, 0]),
            "PyTorch": plain,
        }
        return {name: by_autograd(route, inputs, flow) for name, route in found.items() if route}

    def attend(self, *arrays: Any) -> Routes:
        """What GATConv does between its linear maps and its bias."""
        *inputs, flow = self.tensors(*arrays)
        sources, targets = self.edges
        shape = (self.nodes, inputs[1].shape[1], -1)

        def with_pyg(x: Any, of_sources: Any, of_targets: Any) -> Any:
            logits = of_sources.index_select(0, sources) + of_targets.index_select(0, targets)
            logits = torch.nn.functional.leaky_relu(logits, 0.2)
            alpha = pyg.utils.softmax(logits, targets, num_nodes=self.nodes)
            messages = alpha[:, :, None] * x.view(shape).index_select(0, sources)
            return pyg.utils.scatter(messages, targets, 0, self.nodes).flatten(1)

        def with_dgl(x: Any, of_sources: Any, of_targets: Any) -> Any:
            logits = dgl.ops.u_add_v(self.graph, of_sources[:, :, None], of_targets[:, :, None])
            alpha = dgl.ops.edge_softmax(self.graph, torch.nn.functional.leaky_relu(logits, 0.2))
            return dgl.ops.u_mul_e_sum(self.graph, x.view(shape), alpha).flatten(1)

        found = {DEFAULT_PATH: pyg and with_pyg, "DGL": dgl and with_dgl}
        return {name: by_autograd(route, inputs, flow) for name, route in found.items() if route}

    def softmax(self, *arrays: Any) -> Routes:
        logits, flow = self.tensors(*arrays)
        found = {
            DEFAULT_PATH: pyg and (lambda x: pyg.utils.softmax(x, self.edges[1], None, self.nodes)),
            "DGL": dgl and (lambda x: dgl.ops.edge_softmax(self.graph, x)),
        }
        return {name: by_autograd(route, [logits], flow) for name, route in found.items() if route}
