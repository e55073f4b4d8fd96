"""Training a Gaussian process on QM7, beside the PyTorch peer's Gram matrix alone."""

from __future__ import annotations

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from peers import graph_sets
from peers.graph_kernel import fastest_peer
from peers.harness import Comparison, Settings, measure
from peers.torch_graph_kernel import Kernel

NAME = "QM7 fit"
TARGET = ("--target", "atomization_energy")


def compare(settings: Settings, folder: Path) -> Comparison:
    gpu = settings.on_gpu()
    # OpenCL on a CPU is there to check results, and is slow.
    count, tested, worst = (
        (2000, 500, 1) if gpu or settings.device.startswith("cpu") else (40, 9, 20)
    )
    frames = graph_sets.read_frames(settings.data / "molecules" / "qm7.xyz.gz")
    random.Random(1).shuffle(frames)
    training, test, model = folder / "training.xyz", folder / "test.xyz", folder / "model"
    training.write_text("".join(frames[:count]))
    test.write_text("".join(frames[count : count + tested]))

    def fit(*options: object) -> object:
        return settings.command("gp", "fit", training, *TARGET, "-o", model, *options)

    fit("--limit", 40)
    pairs = count * (count + 1) // 2
    ours = measure(fit, pairs, min(settings.repeats, 3))
    scores = settings.command("gp", "predict", model, test, *TARGET, "-o", folder / "P.csv")["test"]
    graphs = graph_sets.read_xyz(training, "gaussian")
    _, theirs = fastest_peer(graphs, Kernel(0.3, 0.2, length_scale=0.1), settings.threads, gpu)
    notes: dict[str, object] = {
        "seconds": f"{pairs / ours.median:.2f}, and the peer {pairs / theirs.median:.1f}",
        f"MAE on {tested} others": f"{scores['mae']:.3f} kcal/mol",
    }
    return Comparison(
        f"{NAME}, {count:,} molecules",
        settings.device,
        settings.threads,
        "pairs",
        ours,
        "PyTorch's Gram matrix alone",
        theirs,
        scores["mae"] <= worst,
        notes,
        "command",
    )


def comparisons(settings: Settings) -> Iterator[Comparison]:
    if settings.filter in NAME:
        with tempfile.TemporaryDirectory() as folder:
            yield compare(settings, Path(folder))
