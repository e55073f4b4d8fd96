"""Training on Cora, and whole layers on a million edges, beside PyTorch Geometric."""

from __future__ import annotations

import ctypes
import statistics
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import torch

from . import pyg_gnn
from .harness import Comparison, Library, Rate, Settings, measure, timed
from .message_passing import keep_freed_memory
from .operators import Resident

EPOCHS = 200
LEAST_ACCURACY = 0.81
NODES, EDGES = 100_000, 1_000_000
KINDS = ["gcn", "sage", "gat", "gin"]


def fastest(routes: dict[str, Callable[[], object]]) -> str:
    for route in routes.values():
        route()
    if len(routes) == 1:
        return next(iter(routes))
    return max(routes, key=lambda name: measure(routes[name], 1, 1).median)


def compare_training(settings: Settings, place: str, kind: str) -> Comparison:
    """Ours also validates after each epoch, and counts its set-up; the peer only trains."""
    folder = settings.data / "citation" / "cora"
    files = [f"--{path.name.split('.')[0]}={path}" for path in folder.iterdir()]
    runs = [
        settings.command("gnn", "train", *files, "--model", kind, "--seed", seed)
        for seed in range(5)
    ]
    accuracy = statistics.mean(run["test_accuracy"] for run in runs)
    seconds = [run["seconds"]["compute"] - run["seconds"]["compile"] for run in runs]
    cora = pyg_gnn.Cora(folder, place)
    trainers = {name: pyg_gnn.Trainer(cora, kind, *name.split(", ")) for name in cora.routes(kind)}
    route = fastest({name: partial(each.train, 10) for name, each in trainers.items()})
    their_seconds, their_accuracies = [], []
    for seed in range(min(settings.repeats, 3)):
        torch.manual_seed(seed)
        trainer = pyg_gnn.Trainer(cora, kind, *route.split(", "))
        start = time.perf_counter()
        trainer.train(EPOCHS)
        their_seconds.append(time.perf_counter() - start)
        their_accuracies.append(trainer.accuracy())
    return Comparison(
        f"train {kind.upper()}, Cora",
        settings.device,
        settings.threads,
        "epochs",
        Rate.of(seconds, EPOCHS),
        f"PyG ({route})",
        Rate.of(their_seconds, EPOCHS),
        accuracy >= LEAST_ACCURACY,
        {"test accuracy": round(accuracy, 4), "PyG's": round(statistics.mean(their_accuracies), 4)},
    )


class OurLayer:
    """A layer with a PyG module's weights, and every array on the device."""

    def __init__(self, library: Library, kind: str, module: Any, edges: Any, x: Any, given: Any):
        self.library, self.residents, length = library, list[Resident](), ctypes.c_int64()
        options = library.struct("gvn_plan_options", self_loops=kind in ("gcn", "gat"))
        plan = library.create("gvn_plan_create", library.context, edges, len(x), len(x), options)
        self.out, self.gradient = self.put(given), self.put(x)
        layer = library.struct("gvn_layer", kind=kind, plan=plan, input=self.put(x).array)
        gradients = library.struct("gvn_layer_gradients", input=self.gradient.array)
        weights = dict(module.named_parameters())
        for index in range(len(layer.parameters)):
            name = (library.call("gvn_parameter_name", kind, index) or b"").decode()
            if name in weights:
                layer.parameters[index] = self.put(weights[name]).array
                gradients.parameters[index] = self.put(weights[name]).array
        library.call("gvn_layer_measure", layer, None, ctypes.byref(length))
        saved = self.put(torch.zeros(length.value))
        self.steps = (
            library.bind("gvn_layer_forward", layer, self.out, saved),
            library.bind("gvn_layer_backward", layer, saved, self.put(given), gradients),
            library.bind("gvn_context_synchronize", library.context),
        )

    def put(self, tensor: Any) -> Resident:
        self.residents.append(Resident(self.library, tensor.detach().cpu().numpy().copy(), False))
        return self.residents[-1]

    def run(self) -> None:
        for step in self.steps:
            step()


def power_law_edges() -> Any:
    """Without repeats or loops, on which PyG's routes would disagree."""
    random = np.random.default_rng(0)
    ends = random.permutation(NODES)[(NODES * random.random((2, 2 * EDGES)) ** 2.5).astype(int)]
    distinct = np.unique(ends[0] * NODES + ends[1])
    chosen = random.permutation(distinct[distinct % (NODES + 1) != 0])[:EDGES]
    return np.stack([chosen // NODES, chosen % NODES])


def compare_layer(
    settings: Settings, place: str, name: str, shape: pyg_gnn.Shape, edges: Any, nodes: int
) -> Iterator[Comparison]:
    """Forward and backward, from C and as a module of gravane.torch."""
    x, given = (torch.randn(nodes, width, device=place) for width in shape[1:3])
    theirs = pyg_gnn.Layers(shape, torch.from_numpy(edges).to(place), x, given)
    route = fastest(theirs.routes)
    their_rate = timed(theirs.routes[route], settings.repeats)
    out, gradient = theirs.out.detach(), theirs.x.grad

    def row(interface: Any, rate: Rate, *found: Any) -> Comparison:
        pairs = zip(map(torch.as_tensor, found), (out, gradient))
        error = max(float((a.cpu() - b.cpu()).norm() / b.norm()) for a, b in pairs)
        common = (name, settings.device, settings.threads, "calls", rate, f"PyG ({route})")
        passed = error < 2e-3  # Rounding moves a few values across a ReLU's kink.
        notes: dict[str, object] = {"relative difference": f"{error:.1e}"}
        return Comparison(*common, their_rate, passed, notes, interface)

    ours = OurLayer(Library(settings), shape.kind, theirs.module, edges, x, given)
    rate = timed(ours.run, settings.repeats)
    yield row("C", rate, ours.out.fetch(), ours.gradient.fetch())
    del ours
    if settings.device.startswith(place):
        rate = timed(
            theirs.route(settings.package("gravane.torch"), "edge_index"), settings.repeats
        )
        yield row("Python", rate, theirs.out.detach(), theirs.x.grad)


def comparisons(settings: Settings) -> Iterator[Comparison]:
    torch.set_num_threads(settings.threads)
    keep_freed_memory()
    place = "cuda" if settings.on_gpu() and torch.cuda.is_available() else "cpu"
    for kind in ("gcn", "gat"):
        if settings.filter in f"train {kind.upper()}, Cora":
            yield compare_training(settings, place, kind)
    edges = cache(power_law_edges)
    for kind, width in [(kind, 64) for kind in KINDS] + [("gcn", 16), ("gcn", 256)]:
        shape = pyg_gnn.Shape(kind, width, width, 8 if kind == "gat" else 1)
        if settings.filter in (name := f"{shape}, 1M power-law edges"):
            yield from compare_layer(settings, place, name, shape, edges(), NODES)
