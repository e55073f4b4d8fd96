"""The operators of message passing, forward and backward, beside PyTorch, PyG and DGL.

Each peer is timed each way, and the comparison is the fastest forward plus the fastest backward.
PyG's default path, which takes seconds on a CPU, is timed there only where its temporaries are
small or there is no other. With DGL in place of PyG (requirements-dgl.txt), the run has that peer.
"""

from __future__ import annotations

import ctypes
import functools
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from peers.harness import Comparison, Rate, Settings, measure, timed
from peers.operators import Operators, random_edges, random_values
from peers.torch_operators import DEFAULT_PATH, Call, Peers, Routes, by_autograd

NODES, EDGES = 200_000, 4_000_000
MOST_MESSAGES = 2**26  # The elements of a temporary on the CPU.
CALLS_BETWEEN_WAITS = 10  # On a GPU.
FAR_BEHIND = 4  # A peer that takes so many times as long as another is timed once.
ROWS_CHECKED = 4000
SORTED_WEIGHTS = "sum with sorted weights"

Ways = list[Rate]  # Calls a second: forward, and backward if there is such a pass.


def keep_freed_memory() -> None:
    """Spares the peers a page fault for each page of each result, as reused outputs spare us."""
    if sys.platform == "linux":
        trim_threshold, most_mappings = -1, -4
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
        ctypes.CDLL(None).mallopt(most_mappings, 0)


def sample(result: Any) -> Any:
    """Evenly spaced rows of a tensor or of one of our arrays; None for anything else."""
    if hasattr(result, "fetch"):
        result = result.fetch()
    if isinstance(result, np.ndarray):
        result = torch.from_numpy(result)
    if not isinstance(result, torch.Tensor):
        return None
    rows = result.detach()[:: len(result) // ROWS_CHECKED + 1].cpu().numpy()
    return np.nan_to_num(rows, neginf=0, posinf=0)  # DGL's extreme of nothing.


def agree(found: Any, expected: Any) -> bool:
    """Allows a few elements to differ, since a peer gives a tie's gradient to one of its edges."""
    if found is None:
        return True
    return bool(np.mean(~(np.abs(found - expected) <= 1e-3 * (1 + np.abs(expected)))) < 1e-3)


def in_sequence(ways: Ways) -> Rate:
    return Rate(1 / sum(1 / way.median for way in ways), max(way.spread for way in ways))


class Trial:
    """One graph."""

    def __init__(self, settings: Settings, edges: Any, nodes: int, on_gpu: bool = False) -> None:
        self.settings, self.on_gpu, self.nodes, self.edges = settings, on_gpu, nodes, edges.shape[1]
        self.ours = Operators(settings, edges, nodes)
        self.peers = Peers(edges, nodes, "cuda" if on_gpu else "cpu")

    def rate(self, work: Call, wait: Call, rival: float = 0) -> tuple[Rate, Any]:
        """Calls a second, and a sample of the result."""
        count, results = CALLS_BETWEEN_WAITS if self.on_gpu else 1, [None]

        def calls() -> None:
            for _ in range(count):
                results[0] = None
                results[0] = work()
            wait()

        rate = measure(calls, count, 1)
        if self.on_gpu or rate.median > min(rival / FAR_BEHIND, 10):  # That may have been set-up.
            rate = measure(calls, count, 1)
        if rate.median > max(rival / FAR_BEHIND, 2):
            rate = timed(calls, self.settings.repeats)
            rate = Rate(rate.median * count, rate.spread)
        return rate, sample(results[0])

    def wait_for_torch(self) -> None:
        if self.on_gpu:
            torch.cuda.synchronize()

    def time_peers(self, routes: Routes) -> list[dict[str, tuple[Rate, Any]]]:
        ways: list[dict[str, tuple[Rate, Any]]] = [{}, {}]
        for peer in list(routes):  # A recorded forward pass can hold gigabytes.
            for way, call in zip(ways, routes.pop(peer)):
                rival = max((rate.median for rate, _ in way.values()), default=0)
                way[peer] = self.rate(call, self.wait_for_torch, rival)
        return [way for way in ways if way]

    def compare(self, name: str, ours: dict[Any, Any], routes: Routes) -> Iterator[Comparison]:
        """`ours` has the calls of each interface."""
        ways = self.time_peers(routes)
        best = [max(way, key=lambda peer: way[peer][0].median) for way in ways]
        theirs = in_sequence([way[peer][0] for way, peer in zip(ways, best)])
        for interface, calls in ours.items():
            wait = self.wait_for_torch if self.settings.device.startswith("cpu") else self.ours.wait
            found = [self.rate(call, wait) for call in calls]
            passed, notes = True, dict[str, object]()
            for title, (rate, result), way in zip(("forward", "backward"), found, ways):
                passed &= all(agree(result, expected) for _, expected in way.values())
                times = {"Gravane": rate, **{peer: each for peer, (each, _) in way.items()}}
                notes[f"{title}, ms"] = {who: round(1e3 / r.median, 3) for who, r in times.items()}
            yield Comparison(
                name,
                self.settings.device,
                self.settings.threads,
                "calls",
                in_sequence([rate for rate, _ in found]),
                ", ".join(dict.fromkeys(best)),
                theirs,
                passed,
                notes,
                interface,
            )

    def arguments(self, task: str, width: int, heads: int) -> tuple[str, list[Any]]:
        """A method of Operators and of Peers, and what it takes. The last is the gradient."""
        of_nodes = functools.partial(random_values, self.nodes)
        of_edges = functools.partial(random_values, self.edges)
        if task == "softmax":
            return task, [of_edges(width), of_edges(width)]
        if task.startswith("scatter "):
            return "scatter", [task.split()[1], of_edges(width), of_nodes(width)]
        if task == "gather":
            return task, [of_nodes(width), of_edges(width)]
        values, flow = of_nodes(width), of_nodes(width)
        if task == "dot":
            return task, [values, flow, of_edges()]
        if task == "attention":
            return "attend", [values, of_nodes(heads), of_nodes(heads), flow]
        if task in ("weighted sum", SORTED_WEIGHTS):
            return "aggregate", ["sum", values, of_edges(), flow]
        if task == "float64 sum":
            return "aggregate", ["sum", values.astype(float), None, flow.astype(float)]
        if task == "column-major sum":
            return "aggregate", ["sum", np.asfortranarray(values), None, np.asfortranarray(flow)]
        return "aggregate", [task, values, None, flow]

    def in_python(self, method: str, arguments: list[Any], bare: bool) -> tuple[Call, Call]:
        """A Plan's operator, with new results. Beside a `bare` peer it too has no autograd."""
        plan = self.python_plan()
        operator, words = getattr(plan, "combine" if method == "dot" else method), []
        if method == "dot":
            operator = functools.partial(operator, "dot")
        if isinstance(arguments[0], str):
            words = [arguments.pop(0)]
        *inputs, flow = (each for each in arguments if each is not None)
        if bare and len(inputs) == 1:
            twin = getattr(plan, f"{method}_backward")
            back = (lambda: twin(flow, *inputs, *words)[0]) if words else lambda: twin(flow)
            return lambda: operator(*inputs, *words), back
        *inputs, flow = self.peers.tensors(*inputs, flow)
        if words:
            return by_autograd(lambda x: operator(x, *words, *inputs[1:]), inputs[:1], flow)
        return by_autograd(operator, inputs, flow)

    def each_way_sorted(self, values: Any, weights: Any, flow: Any) -> list[Call]:
        """With what the peers have ready: the sorted edges and weights, and their transpose."""
        edges, calls = self.peers.edges.cpu().numpy(), []
        for (order, _, _), way, rows in zip(self.peers.sides, (1, -1), (values, flow)):
            places = order.cpu().numpy()
            ours = Operators(self.settings, edges[::way, places], self.nodes)
            calls.append(ours.aggregate("sum", rows, weights[places], rows)[0])
        return calls

    def python_plan(self) -> Any:
        options = {"device": self.settings.device, "threads": self.settings.threads}
        return self.settings.package().Plan(self.peers.edges, self.nodes, **options)

    def run(self, name: str, task: str, width: int, heads: int, python: bool) -> Iterator[Any]:
        if task == "plan":
            builds = {"C": [self.ours.build]} | ({"Python": [self.python_plan]} if python else {})
            return self.compare(name, builds, self.peers.plan())
        method, arguments = self.arguments(task, width, heads)
        routes = getattr(self.peers, method)(*arguments)
        if len(routes) > 1 and self.edges * width > MOST_MESSAGES and not self.on_gpu:
            routes.pop(DEFAULT_PATH, None)
        if task == SORTED_WEIGHTS:
            return self.compare(name, {"C": self.each_way_sorted(*arguments[1:])}, routes)
        ours = {"C": getattr(self.ours, method)(*arguments)}
        if python:
            ours["Python"] = self.in_python(method, arguments, "embedding_bag" in routes)
        return self.compare(name, ours, routes)


def title(task: str, width: int, heads: int, graph: str) -> str:
    if task == "plan":
        return f"plan, {graph}"
    return f"{task}, {f'{heads} x {width // heads}' if heads else width}, {graph}"


def rows(kind: str, on_cpu: bool) -> Iterator[tuple[str, int, int]]:
    """The task, the features, and the heads of attention."""
    yield from ((task, width, 0) for task in ("sum", "max") for width in (16, 64, 256))
    if kind == "power-law":
        yield from (("weighted sum", width, 0) for width in (16, 64))
        yield from ((SORTED_WEIGHTS, width, 0) for width in (16, 64) if on_cpu)
        yield from (("softmax", 8, 0), ("attention", 64, 8), ("plan", 0, 0))


def comparisons(settings: Settings) -> Iterator[Comparison]:
    torch.set_num_threads(settings.threads)
    keep_freed_memory()
    on_gpu = settings.on_gpu() and torch.cuda.is_available()
    # OpenCL on a CPU is only a rehearsal.
    shrink = 1 if on_gpu or settings.device.startswith("cpu") else 100

    @functools.lru_cache(1)
    def trial(kind: str) -> Trial:
        edges = random_edges(kind, NODES // shrink, EDGES // shrink)
        return Trial(settings, edges, NODES // shrink, on_gpu)

    for kind in ("power-law", "uniform"):
        for row in rows(kind, settings.device.startswith("cpu")):
            if settings.filter in (name := title(*row, f"4M {kind} edges")):
                yield from trial(kind).run(name, *row, python=False)
