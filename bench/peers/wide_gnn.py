"""Layers of odd shapes on real graphs, and training and prediction from files, beside PyG.

The command's time includes its start, and PyG's does not include Python's or its imports.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch

from peers import pyg_gnn, pyg_graphs
from peers.gnn import EPOCHS, compare_layer, fastest
from peers.harness import Comparison, Library, Rate, Settings, measure
from peers.headers import CONSTANTS
from peers.message_passing import keep_freed_memory
from peers.pyg_gnn import Shape
from peers.real_graphs import real_graph

LAYERS = [
    (Shape("gin", 37, 64), "32 molecules"),
    (Shape("gcn", 33, 7), "Cora"),
    (Shape("gat", 100, 33, 3), "Facebook"),
    (Shape("sage", 602, 100), "BlogCatalog"),
    (Shape("gcn", 602, 602), "Cora"),
    (Shape("gin", 33, 33), "4,110 molecules"),
    (Shape("gat", 7, 3), "NotreDame"),
    (Shape("sage", 1, 3), "DBLP"),
]
GRAPH_SETS = [("gin", "NCI1", 2), ("gcn", "MUTAG", 40), ("gat", "MUTAG", 20)]

Call = Callable[[], Any]


def rate_and_result(work: Call, repeats: int) -> tuple[Rate, Any]:
    """A run of over 2 s is timed once."""
    results: list[Any] = []
    rate = measure(lambda: results.append(work()), 1, 1)
    return (rate if rate.median < 0.5 else measure(work, 1, repeats)), results[0]


def compare(
    settings: Settings, name: str, ours: dict[Any, Call], theirs: Call, agree: Callable[..., Any]
) -> Iterator[Comparison]:
    their_rate, expected = rate_and_result(theirs, settings.repeats)
    for interface, work in ours.items():
        rate, found = rate_and_result(work, settings.repeats)
        common = (name, settings.device, settings.threads, "runs", rate, "PyG", their_rate)
        yield Comparison(*common, bool(agree(found, expected)), interface=interface)


def reader_in_c(library: Library, **files: Path) -> Call:
    return library.creator(
        "gvn_gnn_data_read", library.context, library.struct("gvn_gnn_files", **files)
    )


def trainings(settings: Settings, files: Any, figure: str, **options: Any) -> dict[str, Call]:
    """Each gives a figure of the summary, such as "test_accuracy"."""
    gravane, (part, quantity) = settings.package(), figure.split("_")
    flags = [f"--{name}={value}" for name, value in (files | options).items()]
    place = {"device": settings.device, "threads": settings.threads}

    library = Library(settings)
    read, given = reader_in_c(library, **files), library.struct("gvn_gnn_options", **options)

    def in_c() -> Any:
        summary = library.struct("gvn_gnn_summary")
        library.create("gvn_gnn_train", library.context, read(), given, summary)
        return getattr(summary, quantity)[CONSTANTS[f"GVN_SPLIT_{part.upper()}"]]

    def in_python() -> Any:
        model = gravane.GNNClassifier(**options, **place).fit(gravane.read_gnn_data(**files))
        return getattr(model.summary_, quantity)[part]

    return {
        "C": in_c,
        "command": lambda: settings.command("gnn", "train", *flags)[figure],
        "Python": in_python,
    }


def train_nodes(settings: Settings, name: str, kind: str) -> Iterator[Comparison]:
    folder = settings.data / "citation" / "cora"
    cora = pyg_gnn.Cora(folder, "cpu")
    trainers = {name: pyg_gnn.Trainer(cora, kind, *name.split(", ")) for name in cora.routes(kind)}
    route = fastest({name: partial(each.train, 5) for name, each in trainers.items()})

    def theirs() -> float:
        trainer = pyg_gnn.Trainer(pyg_gnn.Cora(folder, "cpu"), kind, *route.split(", "))
        trainer.train(EPOCHS)
        return trainer.accuracy()

    files = {path.name.split(".")[0]: path for path in folder.iterdir()}
    ours = trainings(settings, files, "test_accuracy", model=kind)
    return compare(settings, name, ours, theirs, lambda found, expected: found > expected - 0.05)


def train_graphs(
    settings: Settings, name: str, kind: str, graphs: str, epochs: int
) -> Iterator[Comparison]:
    folder = settings.data / "molecules" / graphs

    def script(*layers: Any) -> float:
        return pyg_graphs.train(kind, pyg_graphs.read_graphs(folder), epochs, *layers)

    if "script" in name:
        ours: dict[str, Call] = {"Python": partial(script, settings.package("gravane.torch"))}
    else:
        ours = trainings(settings, {"graphs": folder}, "train_loss", model=kind, epochs=epochs)
    return compare(settings, name, ours, script, lambda found, expected: found < expected + 0.1)


def predict(settings: Settings, name: str) -> Iterator[Comparison]:
    gravane, folder = settings.package(), settings.data / "molecules" / "NCI1"
    place = {"device": settings.device, "threads": settings.threads}
    library = Library(settings)
    read = reader_in_c(library, graphs=folder)
    with tempfile.TemporaryDirectory() as temporary:
        model, out = Path(temporary, "model.safetensors"), Path(temporary, "out.csv")
        settings.command(
            "gnn", "train", f"--graphs={folder}", "--model=gin", "--epochs=1", "-o", model
        )

        def theirs() -> Any:
            graphs = pyg_graphs.read_graphs(folder)
            network = pyg_graphs.Classifier("gin", graphs[0].num_features)
            network.load_state_dict(safetensors.torch.load_file(model))
            np.savetxt(out, shares := network.predict(graphs).numpy())
            return shares

        def by_command() -> Any:
            settings.command("gnn", "predict", model, f"--graphs={folder}", "--all", "-o", out)
            return np.loadtxt(out, delimiter=",", skiprows=1)[:, 3:]

        def in_c() -> Any:
            network, data = library.create("gvn_gnn_read", model), read()
            shares = np.empty((library.call("gvn_gnn_item_count", data), 2), np.float32)
            return library.call(
                "gvn_gnn_predict", library.context, network, data, shares, answer=shares
            )

        def in_python() -> Any:
            data = gravane.read_gnn_data(graphs=folder)
            return gravane.GNNClassifier.load(model).predict_proba(data, **place)

        ours = {"C": in_c, "command": by_command, "Python": in_python}
        yield from compare(settings, name, ours, theirs, partial(np.allclose, atol=1e-4))


def rows(settings: Settings) -> Iterator[tuple[str, Callable[[str], Iterator[Comparison]]]]:
    def layer(shape: Shape, graph: str, name: str) -> Iterator[Comparison]:
        return compare_layer(settings, "cpu", name, shape, *real_graph(settings.data, graph))

    for shape, graph in LAYERS:
        yield f"{shape}, {graph}", partial(layer, shape, graph)
    for kind in ("sage", "gin"):
        yield f"train {kind.upper()} from files, Cora", partial(train_nodes, settings, kind=kind)
    for kind, graphs, epochs in GRAPH_SETS:
        work = partial(train_graphs, settings, kind=kind, graphs=graphs, epochs=epochs)
        yield f"train {kind.upper()} from files, {graphs}, {epochs} epochs", work
        if kind != "gat":
            yield f"ported {kind.upper()} script, {graphs}, {epochs} epochs", work
    yield "predict with GIN from files, NCI1", partial(predict, settings)


def comparisons(settings: Settings) -> Iterator[Comparison]:
    if not settings.device.startswith("cpu"):
        return
    torch.set_num_threads(settings.threads)
    keep_freed_memory()
    for name, row in rows(settings):
        if settings.filter in name:
            yield from row(name)
