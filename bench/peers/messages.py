"""Custom messages, forward and backward, beside the same message in PyG and in plain PyTorch.

Every route starts from arrays on the device, and from whatever it can prepare from the edges alone.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from peers.harness import Comparison, Rate, Settings, measure, timed
from peers.message_passing import keep_freed_memory, sample
from peers.operators import Operators, Resident, random_edges, random_values
from peers.torch_operators import pyg

NODES, EDGES = 100_000, 1_000_000
Tensors = dict[str, torch.Tensor]


@dataclasses.dataclass(frozen=True)
class Message:
    expression: str
    reduction: str
    operands: tuple[str, ...]  # `w` has one column.
    function: Callable[..., torch.Tensor]


MESSAGES = (
    Message("relu(x_j + e)", "sum", ("x_j", "e"), lambda x_j, e: (x_j + e).relu()),
    Message(
        "sigmoid(k_i + q_j) * v_j",
        "sum",
        ("k_i", "q_j", "v_j"),
        lambda k_i, q_j, v_j: (k_i + q_j).sigmoid() * v_j,
    ),
    Message(
        "(x_j - x_i) * w",
        "max",
        ("x_j", "x_i", "w"),
        lambda x_j, x_i, w: (x_j - x_i) * w,
    ),
)


def pyg_layer(message: Message) -> Any:
    class Layer(pyg.nn.MessagePassing):
        """It has each name that a message may use. PyG gathers only the tensors that are given."""

        def forward(self, edges: torch.Tensor, tensors: Tensors) -> Any:
            ends = [tensors["x"] if f"x_{end}" in message.operands else None for end in "ji"]
            others = {name: tensors.get(name) for name in "kqvew"}
            return self.propagate(edges, x=tuple(ends), size=(NODES, NODES), **others)

        def message(self, x_j: Any, x_i: Any, k_i: Any, q_j: Any, v_j: Any, e: Any, w: Any) -> Any:
            given = {"x_j": x_j, "x_i": x_i, "k_i": k_i, "q_j": q_j, "v_j": v_j, "e": e, "w": w}
            return message.function(*(given[name] for name in message.operands))

    return Layer(aggr=message.reduction)


def plain(message: Message, edges: torch.Tensor, tensors: Tensors) -> torch.Tensor:
    operands = [
        tensors[name[0]].index_select(0, edges["ji".index(name[2])]) if name[1:] else tensors[name]
        for name in message.operands
    ]
    values = message.function(*operands)
    out = values.new_zeros(NODES, values.shape[1])
    if message.reduction == "sum":
        return out.index_add_(0, edges[1], values)
    index = edges[1].unsqueeze(1).expand_as(values)
    return out.scatter_reduce_(0, index, values, "a" + message.reduction, include_self=False)


@dataclasses.dataclass(frozen=True)
class Problem:
    message: Message
    edges: Any
    arrays: dict[str, Any]
    flow: Any  # The gradient of the result.

    def ours(self, settings: Settings) -> Callable[[], list[Resident]]:
        operators = Operators(settings, self.edges, NODES)
        flow, *values = map(operators.place, (self.flow, *self.arrays.values()))
        out, *gradients = operators.blank(self.flow, *self.arrays.values())
        named = [
            operators.library.struct(
                "gvn_message_array", name=name, values=a.array, gradient=b.array
            )
            for name, a, b in zip(self.arrays, values, gradients, strict=True)
        ]
        arrays = (type(named[0]) * len(named))(*named)
        arrays.residents = values
        given = (self.message.reduction, self.message.expression, arrays, len(arrays))
        forward = operators.work(out, "gvn_message", *given, out)
        backward = operators.work(out, "gvn_message_backward", *given, flow)

        def run() -> list[Resident]:
            forward()
            backward()
            operators.wait()
            return [out, *gradients]

        return run

    def theirs(self, forward: Callable[..., Any], device: str) -> Callable[[], list[Any]]:
        edges, flow = (torch.tensor(array, device=device) for array in (self.edges, self.flow))
        tensors = {
            name: torch.from_numpy(array).to(device).requires_grad_()
            for name, array in self.arrays.items()
        }

        def run() -> list[Any]:
            out = forward(edges, tensors)
            gradients = torch.autograd.grad(out, [*tensors.values()], flow)
            if out.is_cuda:
                torch.cuda.synchronize()
            return [out.detach(), *gradients]

        return run


def make_problem(message: Message, features: int) -> Problem:
    edges = random_edges("power-law", NODES, EDGES)
    # Without loops, whose messages of exactly 0 PyTorch miscounts in a maximum.
    edges[0] = (edges[0] + (edges[0] == edges[1])) % NODES
    arrays = {
        name[0]: random_values(NODES if name[1:] else EDGES, 1 if name == "w" else features)
        for name in message.operands
    }
    return Problem(message, edges, arrays, random_values(NODES, features))


def agree(found: list[Any], expected: list[Any]) -> bool:
    pairs = zip(map(sample, found), map(sample, expected), strict=True)
    return all(np.linalg.norm(a - b) <= 1e-3 * np.linalg.norm(b) for a, b in pairs)


def compare(settings: Settings, name: str, problem: Problem, device: str) -> Iterator[Comparison]:
    def unfused(edges: torch.Tensor, tensors: Tensors) -> torch.Tensor:
        return plain(problem.message, edges, tensors)

    def fused(edges: torch.Tensor, tensors: Tensors) -> Any:
        message, package = problem.message, settings.package("gravane.torch")
        return package.fused_message(message.expression, edges, NODES, message.reduction, **tensors)

    torch.compiler.reset()
    peers = {"torch.compile": torch.compile(unfused), "PyTorch": unfused}
    if pyg:
        peers["PyG"] = pyg_layer(problem.message)
    rates: dict[str, Rate] = {}
    for peer, forward in peers.items():
        work = problem.theirs(forward, device)
        expected, rates[peer] = work(), measure(work, 1, 1)
        if 2 * rates[peer].median > max(rate.median for rate in rates.values()):
            rates[peer] = timed(work, settings.repeats)
    best = max(rates, key=lambda peer: rates[peer].median)
    notes: dict[str, object] = {peer: f"{1e3 / rate.median:.3g} ms" for peer, rate in rates.items()}
    ours: dict[Any, Any] = {"C": problem.ours(settings)}
    if settings.device.startswith(device):
        ours["Python"] = problem.theirs(fused, device)
    for interface, work in ours.items():
        passed, rate = agree(work(), expected), timed(work, settings.repeats)
        common = (name, settings.device, settings.threads, "calls", rate, best, rates[best])
        yield Comparison(*common, passed, notes, interface)


def comparisons(settings: Settings) -> Iterator[Comparison]:
    on_gpu = settings.on_gpu()  # There, all systems have only a few minutes.
    if not on_gpu and not settings.device.startswith("cpu"):
        return
    keep_freed_memory()
    torch.set_num_threads(settings.threads)
    for message, odd_width in zip(MESSAGES, (7, 33, 3), strict=True):
        for features in (64,) if on_gpu else (64, odd_width):
            name = f"{message.reduction} of `{message.expression}`, {features}, 1M edges"
            if settings.filter in name:
                problem = make_problem(message, features)
                yield from compare(settings, name, problem, "cuda" if on_gpu else "cpu")
