"""Gaussian process regression with the graph kernel."""

import os
import warnings
from typing import Any, Literal, NamedTuple, Self, Unpack

import numpy as np

from gravane import _native
from gravane._arrays import Array, to_host
from gravane._estimator import Estimator, not_fitted
from gravane._graph_kernel import GraphKernel
from gravane._graphs import Graphs, GraphsLike, as_graphs
from gravane._settings import Device, Path, Progress, Settings


class FitInfo(NamedTuple):
    """What a fit settled.

    Attributes:
        graphs: The training graphs.
        repeats: Those that have an earlier one's graph and target, and so count once.
        rank: The graphs that the model keeps.
        low_rank: Whether it is a Nystroem model.
        target: The name of the targets, if they were given by one.
        noise: Relative to the kernel's mean diagonal, as `GaussianProcess` takes it.
        signal_std, noise_std: In the targets' unit.
        evaluations: The Gram matrices that optimising took.
    """

    graphs: int
    repeats: int
    rank: int
    low_rank: bool
    target: str | None
    noise: float
    signal_std: float
    noise_std: float
    log_likelihood: float
    leave_one_out_rmse: float
    leave_one_out_mae: float
    evaluations: int


class LeaveOneOut(NamedTuple):
    """Training graphs, and how all the others predict each one.

    Attributes:
        indices: Their places in the training set.
        score: The error in deviations. Like `mean` and `std`, it is NaN for a graph that the
            others cannot predict, such as the only one with some element.
    """

    indices: Array
    ids: list[str]
    target: Array
    mean: Array
    std: Array
    score: Array


def kernel_or_default(kernel: object) -> GraphKernel:
    if kernel is not None and not isinstance(kernel, GraphKernel):
        raise TypeError(f"kernel must be a GraphKernel, not {type(kernel).__name__}")
    return kernel or GraphKernel()


def targets_of(graphs: Graphs, y: object) -> Array:
    if isinstance(y, str | os.PathLike):
        return graphs.targets(y)
    targets = to_host(y, "y")
    return targets[:, 0] if targets.shape[1:] == (1,) else targets


class GaussianProcess(Estimator):
    """Predicts a number for each graph, with its uncertainty.

    The mean is linear in the counts of elements or labels. The signal's variance and the noise are
    the likeliest. After `fit`, `kernel_` is the kernel that was settled on, and `info_` the rest.

    Args:
        kernel: The default is `GraphKernel()`.
        noise: A variance relative to the kernel's mean diagonal, from 1e-6.
        may_normalize: Normalises the kernel, though it does not ask for that, if that is likelier.
        rank: The most graphs that a Nystroem model keeps. By default the model is exact up to
            10,000 graphs, and beyond that keeps 4,000.
        optimize: Fits the kernel's hyperparameters: to the likelihood if True or "likelihood", and
            to the leave-one-out error if "loo".
        evaluations: The most Gram matrices that optimising may take.
        seed: Of the graphs that a Nystroem model keeps.
        device, threads, memory, progress: See `Settings`. The defaults are the kernel's.
    """

    def __init__(
        self,
        kernel: GraphKernel | None = None,
        *,
        noise: float | None = None,
        may_normalize: bool = True,
        rank: int | None = None,
        optimize: bool | Literal["likelihood", "loo"] = False,
        evaluations: int | None = None,
        seed: int = 1,
        device: Device | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.kernel, self.noise, self.may_normalize, self.rank = kernel, noise, may_normalize, rank
        self.optimize, self.evaluations, self.seed = optimize, evaluations, seed
        self.device, self.threads, self.memory, self.progress = device, threads, memory, progress

    def _settings(self, of_call: Settings) -> Settings:
        own: Any = {key: value for key, value in super()._settings({}).items() if value is not None}
        return kernel_or_default(self.kernel)._settings(own | of_call)

    def fit(self, X: GraphsLike, y: Array | str) -> Self:
        """Learns from graphs and their targets: numbers, or a name that `Graphs.targets` takes."""
        kernel = kernel_or_default(self.kernel)
        graphs = as_graphs(X, kernel.adjacency)
        options = {
            name: getattr(self, name)
            for name in ("noise", "may_normalize", "rank", "optimize", "evaluations", "seed")
        }
        if not isinstance(self.optimize, str):
            options["optimize"] = "likelihood" if self.optimize else None
        options["target"] = y if isinstance(y, str) else None
        arguments = (graphs._handle, targets_of(graphs, y), kernel._options(graphs), options)
        return self._adopt(_native.gp_fit(*arguments, **self._settings({})))

    def _adopt(self, model: _native.Handle) -> Self:
        info, kernel = _native.gp_describe(model)
        example = Graphs._of(_native.gp_example(model))
        self.kernel_ = kernel_or_default(self.kernel)._with_options(kernel, example)
        self.info_ = FitInfo(graphs=info.pop("count"), **info)
        self._fit = (model, example)
        return self

    def _fitted(self) -> tuple[_native.Handle, Graphs]:
        if not hasattr(self, "_fit"):
            raise not_fitted("this GaussianProcess has no model: call fit first")
        return self._fit

    def predict(
        self, X: GraphsLike, return_std: bool = False, **settings: Unpack[Settings]
    ) -> Array:
        """Gives each graph's mean, and with `return_std` also its deviation, noise included.

        It warns of elements or labels that no training graph had.
        """
        model, example = self._fitted()
        graphs = as_graphs(X, None, example)
        mean, std = np.empty(len(graphs)), np.empty(len(graphs)) if return_std else None
        _native.gp_predict(model, graphs._handle, mean, std, None, **self._settings(settings))
        if unseen := _native.gp_unseen(model, graphs._handle)["names"]:
            warnings.warn(f"no training graph had {unseen}", stacklevel=2)
        return (mean, std) if return_std else mean

    def shares(self, X: GraphsLike, **settings: Unpack[Settings]) -> Array:
        """Gives each node's share of its graph's mean, one graph after the other."""
        model, example = self._fitted()
        graphs = as_graphs(X, None, example)
        shares = np.empty(graphs.num_nodes)
        _native.gp_predict(model, graphs._handle, None, None, shares, **self._settings(settings))
        return shares

    def score(self, X: GraphsLike, y: Array | str, sample_weight: Array = None) -> float:
        """Gives the coefficient of determination, R², of the predictions."""
        graphs = as_graphs(X, None, self._fitted()[1])
        targets = targets_of(graphs, y)
        if targets.shape != (len(graphs),):
            raise ValueError(f"y has the shape {targets.shape}, and needs {(len(graphs),)}")
        error = np.average((targets - self.predict(graphs)) ** 2, weights=sample_weight)
        centred = targets - np.average(targets, weights=sample_weight)
        spread = np.average(centred**2, weights=sample_weight)
        return float(1 - error / spread if spread > 0 else error == 0)

    def leave_one_out(self) -> LeaveOneOut:
        """Predicts each training graph from all the others."""
        model, _ = self._fitted()
        target, mean, std = np.empty((3, _native.gp_describe(model)[0]["count"]))
        _native.gp_leave_one_out(model, target, mean, std)
        ids = [_native.gp_id(model, index) for index in range(len(target))]
        return LeaveOneOut(np.arange(len(ids)), ids, target, mean, std, (target - mean) / std)

    def outliers(self, threshold: float = 3) -> LeaveOneOut:
        """Gives the training graphs that are further off than so many deviations, worst first."""
        indices, ids, *columns = self.leave_one_out()
        distance = np.abs(columns[-1])
        worst = indices[distance > threshold]
        worst = worst[np.argsort(-distance[worst], kind="stable")]
        return LeaveOneOut(worst, [ids[i] for i in worst], *(column[worst] for column in columns))

    def save(self, path: Path) -> None:
        """Writes the model as `gravane gp fit` does, for `load`, the command and C."""
        _native.output_write_gp(_native.output_open_as(path, "tensors"), self._fitted()[0])

    @classmethod
    def load(cls, path: Path, **params: Any) -> Self:
        """Reads a model's file. `params`, such as `device`, go to the constructor."""
        process = cls(**params)._adopt(_native.gp_read(path))
        process.kernel = process.kernel_
        return process

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self).copy()
        if fit := state.pop("_fit", None):
            state["_stored"] = bytearray(_native.gp_save(fit[0], bytearray()))
            _native.gp_save(fit[0], state["_stored"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if stored := vars(self).pop("_stored", None):
            self._adopt(_native.gp_load(stored))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        tags.target_tags.required = True
        return tags
