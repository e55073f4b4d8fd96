"""Classifiers of nodes and of graphs, as `gravane gnn` trains and runs them."""

import json
from typing import Any, Literal, NamedTuple, Self, Unpack

import numpy as np

from gravane import _native
from gravane._arrays import Array
from gravane._estimator import Estimator, not_fitted
from gravane._gnn_data import (
    PARTS,
    GNNDataLike,
    as_gnn_data,
    graph_record,
    numbered_labels,
    numbered_split,
)
from gravane._settings import Device, Path, Progress, Settings

_COUNTS = ("layers", "hidden", "heads", "epochs", "batch")
_RATES = ("rate", "dropout", "weight_decay")


class GNNSummary(NamedTuple):
    """How the weights that were kept do on "train", "val" and "test"; NaN on an empty part."""

    epochs: int
    best_epoch: int
    items: dict[str, int]
    accuracy: dict[str, float]
    loss: dict[str, float]


class GNNClassifier(Estimator):
    """Trains a graph neural network with Adam, and keeps the epoch that validates best.

    Its data are `GNNData`, or PyG's `Data` with its masks, to classify nodes; or a sequence of
    graphs, such as a PyG data set, to classify those. After `fit`, `summary_` has the accuracies.
    `classes_` are numbers from 0, or texts. The defaults depend on the model and the task, as
    those of `gravane gnn train` do.

    Args:
        hidden: The channels of a layer; for "gat", of one of its `heads`.
        batch: The graphs in a step.
        rate: Adam's.
        scaling: Of the features: "rows" that sum to 1, or standardised "columns".
        pool: Of a graph's nodes.
        device, threads, memory, progress: See `Settings`.
    """

    def __init__(
        self,
        model: Literal["gcn", "sage", "gat", "gin"] = "gcn",
        *,
        layers: int | None = None,
        hidden: int | None = None,
        heads: int | None = None,
        epochs: int | None = None,
        batch: int | None = None,
        rate: float | None = None,
        dropout: float | None = None,
        weight_decay: float | None = None,
        scaling: Literal["auto", "none", "rows", "columns"] = "auto",
        pool: Literal["sum", "mean", "max"] = "sum",
        seed: int = 1,
        device: Device | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.model, self.layers, self.hidden, self.heads = model, layers, hidden, heads
        self.epochs, self.batch, self.rate, self.dropout = epochs, batch, rate, dropout
        self.weight_decay, self.scaling, self.pool, self.seed = weight_decay, scaling, pool, seed
        self.device, self.threads, self.memory, self.progress = device, threads, memory, progress

    def _options(self) -> dict[str, Any]:
        names = ("model", *_COUNTS, *_RATES, "scaling", "pool", "seed")
        options = {name: getattr(self, name) for name in names}
        # The library would take these for its defaults, which here are None.
        for name in (*_COUNTS, *_RATES):
            least = 1 if name in _COUNTS else 0
            if options[name] is not None and options[name] < least:
                raise ValueError(f"{name} must be at least {least}, not {options[name]}")
        return options

    def fit(self, X: GNNDataLike, y: Array = None) -> Self:
        """Learns from the items' classes: `y`, or else the data's own."""
        data = as_gnn_data(X)
        record, names, _ = graph_record(data)
        record["labels"], record["classes"] = numbered_labels(data, y)
        if set(np.unique(record["labels"]).tolist()) == {-1, 1}:
            raise ValueError("y has only the class 1, since -1 is unknown: use 0 and 1, or texts")
        record["split"] = numbered_split(data)
        model, summary = _native.gnn_train(record, names, self._options(), **self._settings({}))
        for key in ("items", "accuracy", "loss"):
            summary[key] = dict(zip(PARTS[:3], summary[key], strict=True))
        self.summary_ = GNNSummary(**summary)
        return self._adopt(model)

    def _adopt(self, model: _native.Handle) -> Self:
        numbers = np.arange(_native.gnn_class_count(model))
        names = np.array([_native.gnn_class(model, number) for number in numbers])
        self.classes_ = numbers if np.array_equal(names, numbers.astype(str)) else names
        self._model = model
        return self

    def _fitted(self) -> _native.Handle:
        if not hasattr(self, "_model"):
            raise not_fitted("this GNNClassifier has no model: call fit first")
        return self._model

    def predict_proba(self, X: GNNDataLike, **settings: Unpack[Settings]) -> Array:
        """Gives each item's probability of each of `classes_`."""
        model = self._fitted()
        record, names, items = graph_record(as_gnn_data(X))
        out = np.empty((items, len(self.classes_)), np.float32)
        _native.gnn_predict(model, record, names, out, **self._settings(settings))
        return out

    def predict(self, X: GNNDataLike, **settings: Unpack[Settings]) -> Array:
        """Gives each item's likeliest class."""
        likeliest = self.predict_proba(X, **settings).argmax(1)
        return self.classes_[likeliest]

    def score(self, X: GNNDataLike, y: Array = None) -> float:
        """Gives the accuracy on the items that have a class; with a split, on its test items."""
        data = as_gnn_data(X)
        labels, names = numbered_labels(data, y)
        predicted, split = self.predict(data).astype(str), numbered_split(data)
        if labels.shape != predicted.shape:
            raise ValueError(f"y has the shape {labels.shape}, and needs {predicted.shape}")
        counted = (labels >= 0) & (split is None or split == PARTS.index("test"))
        if not counted.any():
            raise ValueError("no item has a class, or none of the split's test items")
        known = labels[counted].astype(int)
        truth = known.astype(str) if names is None else np.array(names)[known]
        return float(np.mean(predicted[counted] == truth))

    def state_dict(self) -> dict[str, Array]:
        """Gives copies of the weights, under PyG's names and in its shapes."""
        tensors = _native.gnn_tensors(self._fitted())["tensors"]
        return {tensor["name"]: tensor["values"] for tensor in tensors}

    def architecture(self) -> dict[str, Any]:
        """Gives the layers, classes and scaling, as the model's file describes them."""
        metadata = _native.gnn_tensors(self._fitted())["metadata"]
        return json.loads({pair["key"]: pair["value"] for pair in metadata}["architecture"])

    def save(self, path: Path) -> None:
        """Writes the model as `gravane gnn train` does, for `load`, the command and C."""
        model = self._fitted()
        _native.output_write_gnn(_native.output_open_as(path, "tensors"), model)

    @classmethod
    def load(cls, path: Path, **params: Any) -> Self:
        """Reads a model's file. `params`, such as `device`, go to the constructor."""
        return cls(**params)._adopt(_native.gnn_read(path))

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self).copy()
        if "_model" in state:
            state["_model"] = _native.gnn_tensors(state["_model"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_model" in state:
            self._model = _native.gnn_create(state["_model"], None)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags
