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
from .harness import Array, Comparison, Library, Rate, Settings, measure, timed
from .message_passing import keep_freed_memory

EPOCHS = 200
LEAST_ACCURACY = 0.81
NODES, EDGES = 100_000, 1_000_000
KINDS = ["gcn", "sage", "gat", "gin"]
PARAMETERS = 8


def fastest(routes: dict[str, Callable[[], object]]) -> str:
    for route in routes.values():
        route()
    if len(routes) == 1:
        return next(iter(routes))
    return max(routes, key=lambda name: measure(routes[name], 1, 1).median)


def rate_of(seconds: list[float], units: float) -> Rate:
    middle = statistics.median(seconds)
    return Rate(units / middle, (max(seconds) - min(seconds)) / middle)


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
        rate_of(seconds, EPOCHS),
        f"PyG ({route})",
        rate_of(their_seconds, EPOCHS),
        accuracy >= LEAST_ACCURACY,
        {"test accuracy": round(accuracy, 4), "PyG's": round(statistics.mean(their_accuracies), 4)},
    )


class Layer(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("kind", ctypes.c_int),
        ("parameters", Array * PARAMETERS),
        ("plan", ctypes.c_void_p),
        ("input", Array),
    )


class Gradients(ctypes.Structure):
    _fields_ = (("size", ctypes.c_size_t), ("parameters", Array * PARAMETERS), ("input", Array))


class PlanOptions(ctypes.Structure):
    _fields_ = (("size", ctypes.c_size_t), ("self_loops", ctypes.c_bool))


class OurLayer:
    """A layer with a PyG module's weights, and every array on the device."""

    def __init__(self, library: Library, kind: str, module: Any, edges: Any, x: Any, given: Any):
        self.library, self.buffers = library, list[ctypes.c_void_p]()
        plan, nodes, length = ctypes.c_void_p(), ctypes.c_int64(len(x)), ctypes.c_int64()
        options = PlanOptions(ctypes.sizeof(PlanOptions), kind in ("gcn", "gat"))
        pointers = map(ctypes.byref, (options, plan))
        ends = ctypes.byref(Array.of(edges))
        library.call("gvn_plan_create", library.context, ends, nodes, nodes, *pointers)
        self.layer = Layer(ctypes.sizeof(Layer), KINDS.index(kind), plan=plan, input=self.put(x))
        self.gradients = Gradients(ctypes.sizeof(Gradients), input=self.put(x))
        library.library.gvn_parameter_name.restype = ctypes.c_char_p
        weights = dict(module.named_parameters())
        for index in range(PARAMETERS):
            name = (library.library.gvn_parameter_name(self.layer.kind, index) or b"").decode()
            if name in weights:
                self.layer.parameters[index] = self.put(weights[name])
                self.gradients.parameters[index] = self.put(weights[name])
        library.call("gvn_layer_measure", ctypes.byref(self.layer), None, ctypes.byref(length))
        self.saved = self.put(torch.zeros(length.value))
        self.given, self.out = self.put(given), self.put(given)

    def put(self, tensor: Any) -> Array:
        values, buffer = tensor.detach().cpu().numpy(), ctypes.c_void_p()
        array, size = Array.of(values), ctypes.c_size_t(values.nbytes)
        self.library.call("gvn_buffer_create", self.library.context, size, ctypes.byref(buffer))
        start = ctypes.c_void_p(array.data)
        self.library.call("gvn_buffer_write", buffer, ctypes.c_size_t(0), start, size)
        self.buffers.append(buffer)
        array.data, array.buffer = None, buffer
        return array

    def error(self, array: Array, expected: Any) -> float:
        found = torch.empty(expected.shape)
        buffer, start = ctypes.c_void_p(array.buffer), ctypes.c_void_p(found.data_ptr())
        size = ctypes.c_size_t(found.nbytes)
        self.library.call("gvn_buffer_read", buffer, ctypes.c_size_t(0), start, size)
        return float((found - expected.detach().cpu()).norm() / found.norm())

    def run(self) -> None:
        layer, saved = ctypes.byref(self.layer), ctypes.byref(self.saved)
        self.library.call("gvn_layer_forward", layer, ctypes.byref(self.out), saved)
        rest = map(ctypes.byref, (self.given, self.gradients))
        self.library.call("gvn_layer_backward", layer, saved, *rest)
        self.library.call("gvn_context_synchronize", self.library.context)

    def close(self) -> None:
        self.library.library.gvn_plan_release(ctypes.c_void_p(self.layer.plan))
        for buffer in self.buffers:
            self.library.library.gvn_buffer_release(buffer)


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

    def row(interface: Any, rate: Rate, error: float) -> Comparison:
        common = (name, settings.device, settings.threads, "calls", rate, f"PyG ({route})")
        passed = error < 2e-3  # Rounding moves a few values across a ReLU's kink.
        notes: dict[str, object] = {"relative difference": f"{error:.1e}"}
        return Comparison(*common, their_rate, passed, notes, interface)

    ours = OurLayer(Library(settings), shape.kind, theirs.module, edges, x, given)
    rate = timed(ours.run, settings.repeats)
    yield row("C", rate, max(ours.error(ours.out, out), ours.error(ours.gradients.input, gradient)))
    ours.close()
    if settings.device.startswith(place):
        rate = timed(
            theirs.route(settings.package("gravane.torch"), "edge_index"), settings.repeats
        )
        pairs = ((theirs.out.detach(), out), (theirs.x.grad, gradient))
        yield row("Python", rate, max(float((a - b).norm() / b.norm()) for a, b in pairs))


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
