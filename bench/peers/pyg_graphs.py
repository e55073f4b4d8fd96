"""A PyG script for classes of graphs, with the defaults of `gravane gnn train --graphs`."""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from peers.pyg_gnn import Shape

geometric = importlib.import_module("torch_geometric")  # After pyg_gnn has made that possible.
HIDDEN, BATCH = 64, 32


def read_graphs(folder: Path) -> list[Any]:
    """A TU set, with its node labels as the features."""

    def load(name: str) -> Any:
        return np.loadtxt(next(folder.glob(f"*_{name}.txt*")), int, delimiter=",")

    def ranks(name: str) -> Any:
        return torch.from_numpy(np.unique(load(name), return_inverse=True)[1])

    edges, graph_of = torch.from_numpy(load("A").T - 1), ranks("graph_indicator")
    sizes, of_edges = graph_of.bincount(), graph_of[edges[0]]
    edges = (edges - (sizes.cumsum(0) - sizes)[of_edges])[:, of_edges.argsort(stable=True)]
    features = functional.one_hot(ranks("node_labels")).float().split(sizes.tolist())
    parts = zip(features, edges.split(of_edges.bincount().tolist(), 1), ranks("graph_labels"))
    return [geometric.data.Data(x, ends, y=label) for x, ends, label in parts]


class Classifier(torch.nn.Module):
    """It has the names of the command's models, and the layers of either package."""

    def __init__(self, kind: str, features: int, layers: Any = geometric.nn) -> None:
        super().__init__()
        self.conv1, self.conv2, self.conv3 = (
            Shape(kind, inputs, HIDDEN, 8 if kind == "gat" else 1).make(layers)
            for inputs in (features, HIDDEN, HIDDEN)
        )
        self.lin1, self.lin2 = torch.nn.Linear(HIDDEN, HIDDEN), torch.nn.Linear(HIDDEN, 2)
        self.pool = layers.global_add_pool
        self.activation = functional.elu if kind == "gat" else functional.relu

    def forward(self, batch: Any) -> Any:
        x = batch.x
        for layer in (self.conv1, self.conv2, self.conv3):
            x = self.activation(layer(x, batch.edge_index))
        x = self.activation(self.lin1(self.pool(x, batch.batch, batch.num_graphs)))
        return self.lin2(functional.dropout(x, 0.5, self.training))

    def predict(self, graphs: list[Any]) -> Any:
        self.eval()
        with torch.inference_mode():
            return torch.cat([*map(self, geometric.loader.DataLoader(graphs, 256))]).softmax(1)


def train(kind: str, graphs: list[Any], epochs: int, layers: Any = geometric.nn) -> float:
    """On four fifths of the graphs, without validating. Gives the last epoch's mean loss."""
    torch.manual_seed(0)
    model = Classifier(kind, graphs[0].num_features, layers)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.002, fused=True)
    chosen = [graph for number, graph in enumerate(graphs) if number % 5]
    for _ in range(epochs):
        losses = []
        for batch in geometric.loader.DataLoader(chosen, BATCH, shuffle=True):
            optimizer.zero_grad()
            losses.append(functional.cross_entropy(model(batch), batch.y))
            torch.autograd.backward(losses[-1])
            optimizer.step()
    return float(torch.stack(losses).detach().mean())
