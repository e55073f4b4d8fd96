"""Whole scripts: ported by an import, in workers and processes, and saved for the command."""

import csv
import os
import subprocess
import warnings

import gravane
import pytest
from pyg import NODES, close, geometric, graph, ours, torch, twins, values

nn, F = torch.nn, torch.nn.functional


class Network(nn.Module):
    def __init__(self, package, pools):
        super().__init__()
        self.gcn, self.gat = package.GCNConv(4, 8), package.GATConv(8, 3, heads=2, dropout=0.2)
        self.gin = package.GINConv(nn.Sequential(nn.Linear(6, 7), nn.ReLU(), nn.Linear(7, 5)), 0.1)
        self.sages = nn.ModuleList([package.SAGEConv(5, 5, "max"), package.SAGEConv(5, 6)])
        self.pool = package.global_mean_pool if pools else None
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(6, 3))

    def forward(self, data):
        x = F.dropout(self.gcn(data.x, data.edge_index).relu(), 0.3, training=self.training)
        x = self.gin(F.elu(self.gat(x, data.edge_index)), data.edge_index)
        for sage in self.sages:
            x = F.relu(sage(x, edge_index=data.edge_index))
        x = self.pool(x, data.batch) if self.pool else x
        return F.log_softmax(self.head(x), dim=1)


def graphs(count=12):
    return [
        geometric.data.Data(
            x=values(6 + i, 4, seed=i).detach() + 2 * (i % 3),
            edge_index=graph(6 + i, 6 + i, 20, i),
            y=torch.tensor([i % 3]),
        )
        for i in range(count)
    ]


def one_graph():
    x = values(NODES, 4).detach()
    return geometric.data.Data(x=x, edge_index=graph(), y=x[:, :3].argmax(1))


def losses(model, batches, epochs):
    torch.manual_seed(1)
    optimizer, curve = torch.optim.Adam(model.parameters(), 0.01), []
    for _ in range(epochs):
        for data in batches:
            optimizer.zero_grad()
            curve.append(F.nll_loss(model(data), data.y))
            curve[-1].backward()
            optimizer.step()
    return torch.stack(curve).detach()


def test_the_loss_curve_with_dropout_is_pygs():
    curves = [losses(model, [one_graph()], 30) for model in twins(lambda p: Network(p, False))]
    close(*curves, 1e-4)
    assert curves[0][-5:].mean() < 0.9 * curves[0][:5].mean()


def test_the_loss_curve_under_pygs_loader():
    loader = geometric.loader.DataLoader(graphs(), batch_size=4, shuffle=True)
    close(*(losses(model, loader, 5) for model in twins(lambda p: Network(p, True))), 1e-4)


def smoothed(data):
    return ours.MessagePassing("mean").propagate(data.edge_index, x=data.x)


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
def test_plans_in_forked_workers():
    dataset = graphs(4)
    expected = [smoothed(data) for data in dataset]
    options = {"num_workers": 2, "multiprocessing_context": "fork", "timeout": 60}
    loader = torch.utils.data.DataLoader(dataset, None, collate_fn=smoothed, **options)
    close(list(loader), expected)


def train_rank(rank, folder):
    torch.set_num_threads(1)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo" if os.uname().sysname == "Linux" else "lo0"
    torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
    loader = geometric.loader.DataLoader(graphs()[rank::2], batch_size=3)
    models = twins(lambda package: Network(package, True))
    curves = [losses(nn.parallel.DistributedDataParallel(model), loader, 3) for model in models]
    torch.save((curves, dict(models[0].state_dict())), folder / f"{rank}.pt")
    torch.distributed.destroy_process_group()


@pytest.mark.slow
def test_distributed_data_parallel(tmp_path):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.multiprocessing.start_processes(train_rank, (tmp_path,), 2, start_method="fork")
    (curves, state), (other_curves, other_state) = (torch.load(tmp_path / f"{r}.pt") for r in "01")
    close(*curves, 1e-4)
    close(*other_curves, 1e-4)
    assert not torch.equal(curves[0], other_curves[0])
    close(state, other_state, 0)


@pytest.mark.slow
def test_pyg_is_not_needed(run_python):
    program = """
        import sys
        sys.modules["torch_geometric"] = None
        import torch
        from gravane.torch import GATConv
        print(*GATConv(2, 3)(torch.ones(2, 2), torch.tensor([[0], [1]])).shape)
    """
    assert run_python(program) == "2 3\n"


def test_the_command_runs_a_saved_model(tmp_path):
    data, model = one_graph(), Network(ours, False)
    losses(model, [data], 3)
    scaling = {"feature_shifts": torch.ones(4), "feature_factors": [0.5] * 4}
    ours.save(model, tmp_path / "m.safetensors", classes="abc", feature_names="pqrs", **scaling)
    assert model.training
    (tmp_path / "edges").write_text("".join(f"{j} {i}\n" for j, i in data.edge_index.T.tolist()))
    rows = [list("srqp"), *(2 * data.x + 1).flip(1).tolist()]
    (tmp_path / "x.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    words = "gnn predict m.safetensors --edges edges --features x.csv --directed --all -o p.csv"
    subprocess.run([os.environ["GRAVANE_COMMAND"], *words.split()], cwd=tmp_path, check=True)
    with (tmp_path / "p.csv").open() as file:
        found = [[float(row[name]) for name in "abc"] for row in csv.DictReader(file)]
    close(torch.tensor(found), model.eval()(data).exp())


def test_a_saved_classifier_of_graphs(tmp_path):
    model, batch = Network(ours, True).eval(), geometric.data.Batch.from_data_list(graphs())
    ours.save(model, tmp_path / "m.safetensors")
    loaded = gravane.GNNClassifier.load(tmp_path / "m.safetensors")
    for data in (graphs(), batch):
        close(torch.from_numpy(loaded.predict_proba(data)), model(batch).exp())
    weights = {name: torch.from_numpy(each) for name, each in loaded.state_dict().items()}
    Network(geometric.nn, True).load_state_dict(weights)


def test_a_classifier_takes_pygs_masks():
    data = one_graph()
    data.train_mask, data.test_mask = torch.arange(NODES) < 15, torch.arange(NODES) > 17
    model = gravane.GNNClassifier(epochs=3).fit(data)
    assert model.summary_.items == {"train": 15, "val": 0, "test": 5}
    assert model.score(data) == pytest.approx(model.summary_.accuracy["test"])


@pytest.mark.parametrize(
    ("forward", "words"),
    [
        (lambda m, x, e: m.a(x, e) + x, "calls add"),
        (lambda m, x, e: (m.a(x, e), m.b(x, e))[1], "branches"),
        (lambda m, x, e: m.b(m.a(x, e), e.flip(0)), "branches"),
        (lambda m, x, e: m.a(x, e).tanh(), "calls tanh"),
        (lambda m, x, e: F.elu(m.a(x, e), 0.5), "calls elu"),
        (lambda m, x, e: F.dropout(m.a(x, e)), "not training"),
        (lambda m, x, e: m.a(x, e).softmax(0), "calls softmax"),
        (lambda m, x, e: m.b(m.a(x, e).softmax(1), e), "softmax"),
        (lambda m, x, e: m.norm(m.a(x, e)), "a BatchNorm1d"),
        (lambda m, x, e: m.improved(x, e), "improved=True"),
        (lambda m, x, e: m.b(m.a(x, e.near), e.far), "different values of edge_index"),
        (lambda m, x, e: m.b(m.a(x, e), e, e.weight), "different values of edge_weight"),
        (lambda m, x, e: m.a(x, e) if x.sum() > 0 else x, "without data"),
    ],
)
def test_what_the_file_cannot_say_is_refused(forward, words, tmp_path):
    model = type("Model", (nn.Module,), {"forward": forward})()
    model.a, model.b, model.norm = ours.GCNConv(3, 3), ours.GCNConv(3, 3), nn.BatchNorm1d(3)
    model.improved = ours.GCNConv(3, 3, improved=True)
    with pytest.raises(ValueError, match=words):
        ours.save(model, tmp_path / "m.safetensors")
    assert not list(tmp_path.iterdir())
