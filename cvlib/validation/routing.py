"""Make any estimator ready for refitting: seeded, and asking for weights and groups."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from ..inputs.data import Data

LEAST_SECONDS_A_TREE = 5e-4  # measured: scikit-learn's overhead for each member


def tags_of(estimator: object) -> Tags | None:
    """scikit-learn's tags, or None for a plain class."""
    try:
        return get_tags(estimator)
    except AttributeError:
        return None


def is_classifier(estimator: object) -> bool:
    tags = tags_of(estimator) if hasattr(estimator, "fit") else None
    if tags and tags.estimator_type:
        return bool(tags.estimator_type == "classifier")
    return hasattr(estimator, "predict_proba")


def _parts(value: object) -> Iterator[Any]:
    """Every estimator within a value, also those in a search's grid."""
    if isinstance(value, FrozenEstimator):  # its clone is the caller's own object
        return
    if isinstance(value, dict):
        value = list(value.values())
    elif hasattr(value, "get_params") and not isinstance(value, type):
        yield value
        value = list(value.get_params(deep=False).values())
    if isinstance(value, list | tuple):
        for each in value:
            yield from _parts(each)


def _seed(parts: list[Any]) -> None:
    """Unseeded models draw from NumPy's global state, which workers do not share."""
    for part in parts:
        if part.get_params(deep=False).get("random_state", 0) is None:
            part.set_params(random_state=np.random.randint(2**31))  # noqa: NPY002


def _require_weighted(estimator: Any) -> None:
    """Raise unless weights can reach the model that predicts."""
    if isinstance(estimator, Pipeline):
        _require_weighted(estimator.steps[-1][1])
        return
    inner = getattr(estimator, "estimator", getattr(estimator, "regressor", None))
    if has_fit_parameter(estimator, "sample_weight"):
        return
    if not any(has_fit_parameter(estimator, name) for name in ("params", "fit_params")):
        raise TypeError(
            f"sample_weight was given, but {type(estimator).__name__}.fit does not "
            "take it"
        )
    if inner is not None:
        _require_weighted(inner)


def _request_weights(parts: list[Any]) -> None:
    """Have every step, and every score of an inner search, ask for the weights."""
    for part in parts:
        for method in ("fit", "score"):
            request = getattr(part, f"set_{method}_request", None)
            if request and "sample_weight" in inspect.signature(request).parameters:
                request(sample_weight=True)
        if isinstance(getattr(part, "scoring", None), str):
            scorer = get_scorer(part.scoring)
            part.scoring = scorer.set_score_request(sample_weight=True)


def _consumed(estimator: Any, parts: list[Any], offered: list[str]) -> list[str] | None:
    """Which metadata scikit-learn's routing delivers; None where it has none."""
    is_callers_routing = get_config()["enable_metadata_routing"]
    with config_context(enable_metadata_routing=True):
        try:
            if "sample_weight" in offered and not is_callers_routing:
                _request_weights(parts)
            return sorted(get_routing_for_object(estimator).consumes("fit", offered))
        except NotImplementedError:
            return None


@dataclass(frozen=True)
class Prototype:
    """A private copy of an estimator, from which each fit is cloned."""

    estimator: Any
    metadata: list[str]
    """Which of ``sample_weight`` and ``groups`` its ``fit`` is given."""
    routed: bool
    """Whether they go by scikit-learn's metadata routing."""
    least_seconds: float
    """What one fit must cost, by the size of its ensembles."""

    @classmethod
    def of(cls, original: object, data: Data) -> "Prototype":
        estimator = clone(original, safe=False)
        parts = list(_parts(estimator))
        _seed(parts)
        sizes = [getattr(part, "n_estimators", 0) for part in parts]
        trees = max((size for size in sizes if isinstance(size, int)), default=0)
        seconds = LEAST_SECONDS_A_TREE * trees
        weighted = ["sample_weight"] if data.weights is not None else []
        if weighted:
            _require_weighted(estimator)
        offered = weighted + (["groups"] if data.groups is not None else [])
        is_composite = len(parts) > 1 or hasattr(estimator, "cv")
        if offered and is_composite:
            consumed = _consumed(estimator, parts, offered)
            if consumed and set(weighted) <= set(consumed):
                return cls(estimator, consumed, True, seconds)
        if "groups" in offered and has_fit_parameter(estimator, "groups"):
            return cls(estimator, offered, False, seconds)
        return cls(estimator, weighted, False, seconds)

    def fitted(self, X: Any, y: Any, **metadata: Any) -> Any:
        """A fresh copy, fitted with the metadata that it takes."""
        estimator = clone(self.estimator, safe=False)
        taken = {name: metadata[name] for name in self.metadata}
        with config_context(enable_metadata_routing=self.routed or None):
            estimator.fit(X, y, **taken)
        return estimator
