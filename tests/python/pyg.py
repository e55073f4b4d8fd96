"""What the tests of gravane.torch share: PyG, small graphs, and the comparison with it."""

import importlib

import pytest

torch = pytest.importorskip("torch")
if not hasattr(torch.jit, "script"):  # PyG 2.8 uses it on import, and PyTorch 2.16 lacks it.
    torch.jit.script = lambda function: function
geometric = pytest.importorskip("torch_geometric")
ours = importlib.import_module("gravane.torch")  # Only once PyTorch is known to be there.

NODES, EDGES = 23, 90


def graph(sources=NODES, targets=NODES, edges=EDGES, seed=0):
    """Unsorted, with a loop, a repeated edge, and a last target that has no edge."""
    generator = torch.Generator().manual_seed(seed)
    ends = [torch.randint(count, (edges,), generator=generator) for count in (sources, targets - 1)]
    edge_index = torch.stack(ends)
    edge_index = edge_index[:, edge_index[0] != edge_index[1]]
    edge_index = torch.cat([edge_index, edge_index], 1)[:, : edges - 2]
    return torch.cat([edge_index, edge_index[:, :1], torch.full((2, 1), 2)], 1)


def values(*shape, seed=1, dtype=torch.float32):
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(shape, generator=generator).to(dtype).requires_grad_()


def close(ours, theirs, tolerance=2e-5):
    torch.testing.assert_close(ours, theirs, rtol=5 * tolerance, atol=tolerance)


def leaves(arguments):
    for each in arguments:
        if isinstance(each, tuple):
            yield from leaves(each)
        elif getattr(each, "requires_grad", False):
            yield each


def outcome(function, arguments, keywords, order):
    """The result, and its derivatives up to that order by all inputs and parameters."""
    torch.manual_seed(2)
    out = function(*arguments, **keywords)
    parameters = function.parameters() if isinstance(function, torch.nn.Module) else ()
    inputs = [*leaves([*arguments, *keywords.values()]), *parameters]
    found, loss = [out], (out.sin() * values(*out.shape, seed=3).detach()).sum()
    for left in reversed(range(order)):
        gradients = torch.autograd.grad(loss, inputs, create_graph=left > 0, materialize_grads=True)
        found += gradients
        loss = sum(gradient.sin().sum() for gradient in gradients)
    return found


def compare(ours, theirs, *arguments, order=1, tolerance=2e-5, **keywords):
    found = [outcome(each, arguments, keywords, order) for each in (ours, theirs)]
    close(*found, tolerance if order == 1 else 50 * tolerance)


def twins(make):
    """A module of each package from one seed, which must have the same parameters."""
    made = []
    for package in (ours, geometric.nn):
        torch.manual_seed(0)
        made.append(make(package))
    return made
