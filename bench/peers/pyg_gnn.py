"""PyTorch Geometric's side of the comparison of networks, by each route an expert might take."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.io
import torch
from torch.nn import functional

if not hasattr(torch.jit, "script"):  # PyG 2.8 still uses it on import.
    torch.jit.script = lambda function: function

import torch_geometric as geometric

warnings.filterwarnings("ignore", "Sparse")


def finish(tensor: Any) -> None:
    if tensor.is_cuda:
        torch.cuda.synchronize()


def adjacency(edges: Any, nodes: int, route: str) -> Any:
    if route == "edge_index":
        return edges
    return geometric.utils.to_torch_csr_tensor(edges.flip(0), size=nodes)


class Cora:
    def __init__(self, folder: Path, place: str) -> None:
        def load(name: str, kind: type) -> Any:
            return np.loadtxt(folder / f"{name}.txt.gz", dtype=kind)

        rows = scipy.io.mmread(folder / "features.mtx.gz").tocsr()
        rows = rows.multiply(1 / rows.sum(1).reshape(-1, 1)).tocsr().astype(np.float32)
        self.shape, self.place = rows.shape, place
        arrays = [rows.indptr, rows.indices, rows.data, load("edges", int).T, load("labels", int)]
        arrays += [np.flatnonzero(load("split", str) == part) for part in ("train", "test")]
        self.starts, self.columns, self.values, self.edges, self.labels, self.train, self.test = (
            torch.tensor(array, device=place).contiguous() for array in arrays
        )

    @staticmethod
    def routes(kind: str) -> list[str]:
        """How the sparse features are multiplied, and how the edges are given."""
        forms = ["edge_index", "CSR"] if kind != "gat" else ["edge_index"]
        return [f"{first}, {form}" for first in ("sparse.mm", "embedding_bag") for form in forms]


class Trainer:
    """The model and settings that are the defaults of `gravane gnn train`."""

    def __init__(self, cora: Cora, kind: str, first: str, form: str) -> None:
        self.cora, self.first, self.gat = cora, first, kind == "gat"
        self.dropout = 0.6 if self.gat else 0.5
        self.edges = adjacency(cora.edges, cora.shape[0], form)
        layers = self.make_layers(kind, cora.shape[1])
        self.paired = kind == "sage"
        # The first product is taken out of its layer, so that it can be sparse.
        columns = {"gcn": 16, "sage": 2 * 64}.get(kind, 64)
        weight = torch.nn.init.xavier_uniform_(torch.empty(cora.shape[1], columns))
        self.weight = torch.nn.Parameter(weight.to(cora.place))
        for name in {"sage": ["lin_l", "lin_r"], "gin": ["nn.0"]}.get(kind, ["lin"]):
            layers[0].set_submodule(name, torch.nn.Identity())
        self.layers = torch.nn.ModuleList(layers).to(cora.place)
        self.optimizer = torch.optim.Adam(
            [self.weight, *self.layers.parameters()],
            lr=0.005 if self.gat else 0.01,
            weight_decay=5e-4,
            fused=True,
        )

    def make_layers(self, kind: str, features: int) -> list[Any]:
        if kind == "gat":
            gat = partial(geometric.nn.GATConv, dropout=self.dropout)
            return [gat(features, 8, 8), gat(64, 7)]
        hidden = 16 if kind == "gcn" else 64
        return [Shape(kind, *each).make(cached=True) for each in ((features, hidden), (hidden, 7))]

    def logits(self) -> Any:
        cora, training = self.cora, self.layers.training
        values = functional.dropout(cora.values, self.dropout, training)
        if self.first == "embedding_bag":
            bags = (cora.columns, self.weight, cora.starts[:-1])
            x = functional.embedding_bag(*bags, mode="sum", per_sample_weights=values)
        else:
            x = torch.sparse_csr_tensor(cora.starts, cora.columns, values, cora.shape) @ self.weight
        x = x.chunk(2, 1) if self.paired else x
        x = (functional.elu if self.gat else functional.relu)(self.layers[0](x, self.edges))
        return self.layers[1](functional.dropout(x, self.dropout, training), self.edges)

    def train(self, epochs: int) -> None:
        chosen = self.cora.train
        for _ in range(epochs):
            self.optimizer.zero_grad()
            functional.cross_entropy(self.logits()[chosen], self.cora.labels[chosen]).backward()
            self.optimizer.step()
        finish(self.weight)

    def accuracy(self) -> float:
        self.layers.eval()
        return float((self.logits().argmax(1) == self.cora.labels)[self.cora.test].float().mean())


class Shape(NamedTuple):
    kind: str
    inputs: int
    outputs: int
    heads: int = 1

    def __str__(self) -> str:
        outputs = f"{self.heads} x {self.outputs // self.heads}" if self.heads > 1 else self.outputs
        return f"{self.kind.upper()} layer, {self.inputs} to {outputs}"

    def make(self, layers: Any = geometric.nn, **options: Any) -> Any:
        """`options` are for GCN."""
        if self.kind == "gcn":
            return layers.GCNConv(self.inputs, self.outputs, **options)
        if self.kind == "sage":
            return layers.SAGEConv(self.inputs, self.outputs)
        if self.kind == "gat":
            return layers.GATConv(self.inputs, self.outputs // self.heads, heads=self.heads)
        first, second = (torch.nn.Linear(each, self.outputs) for each in self[1:3])
        return layers.GINConv(torch.nn.Sequential(first, torch.nn.ReLU(), second))


class Layers:
    """One layer's forward and backward pass. `out` and `x.grad` are those of the latest."""

    def __init__(self, shape: Shape, edges: Any, x: Any, given: Any) -> None:
        self.shape, self.edges, self.x, self.given = shape, edges, x.clone().requires_grad_(), given
        self.module = shape.make().to(x.device)
        forms = ["edge_index"] if shape.kind == "gat" else ["edge_index", "CSR"]
        self.routes = {form: self.route(geometric.nn, form) for form in forms}

    def route(self, layers: Any, form: str) -> Callable[[], object]:
        module = self.shape.make(layers, cached=True).to(self.x.device)
        module.load_state_dict(self.module.state_dict())
        return partial(self.run, module, adjacency(self.edges, len(self.x), form))

    def run(self, module: Any, edges: Any) -> None:
        module.zero_grad()
        self.x.grad = None
        self.out = module(self.x, edges)
        self.out.backward(self.given)
        finish(self.out)
