"""One training script on a million edges, with PyG's layers and with those of gravane.torch."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .harness import Comparison, Rate, Settings

KINDS = ["gcn", "sage", "gat", "gat with dropout", "gin", "own"]
PACKAGES = ["gravane.torch", "torch_geometric.nn"]
LOSS_TOLERANCE = 1e-4


def title(kind: str) -> str:
    name = (
        "custom layer" if kind == "own" else kind.upper().replace(" WITH DROPOUT", " with dropout")
    )
    return f"ported script, {name}, 1M edges"


def train(settings: Settings, package: str, kind: str, epochs: int, **environment: str) -> Any:
    """In a process of its own, whose peak memory is then the script's."""
    place = settings.device if settings.device.startswith("cuda") else "cpu"
    arguments = map(str, (package, kind, place, settings.threads, epochs))
    built = {"PYTHONPATH": str(settings.gravane.parent.parent / "python")}
    printed = subprocess.check_output(
        [sys.executable, "-m", "peers.ported_script", *arguments],
        cwd=Path(__file__).parent.parent,
        env={**os.environ, **built, **environment, "GRAVANE_DEVICE": settings.device},
    )
    return json.loads(printed)


def compare(settings: Settings, kind: str) -> Comparison:
    runs = [train(settings, package, kind, settings.repeats + 1) for package in PACKAGES]
    ours, theirs = runs
    apart = max(abs(a / b - 1) for a, b in zip(ours["losses"], theirs["losses"]))
    notes: dict[str, object] = {
        "losses apart by": f"{apart:.1e}",
        "first epoch, s": [round(run["seconds"][0], 3) for run in runs],
        "later epochs, s": [round(1 / Rate.of(run["seconds"][1:]).median, 3) for run in runs],
        "peak MB before training": [run["bytes"][0] // 10**6 for run in runs],
        "peak MB": [run["bytes"][1] // 10**6 for run in runs],
    }
    if not settings.device.startswith("cuda"):
        # By default glibc keeps freed arrays of under 32 MiB, whose holes vary from run to run.
        tight = [
            train(settings, each, kind, 2, MALLOC_MMAP_THRESHOLD_="1000000") for each in PACKAGES
        ]
        notes["MB in use by training"] = [
            (run["bytes"][1] - run["bytes"][0]) // 10**6 for run in tight
        ]
    return Comparison(
        title(kind),
        settings.device,
        settings.threads,
        "epochs",
        Rate.of(ours["seconds"][1:]),
        "PyG",
        Rate.of(theirs["seconds"][1:]),
        apart < LOSS_TOLERANCE,
        notes,
        "Python",
    )


def comparisons(settings: Settings) -> Iterator[Comparison]:
    return (compare(settings, kind) for kind in KINDS if settings.filter in title(kind))
