"""Labelled candidates on one data set: the checked arguments of a choice."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..estimators.least_squares import RidgePath
from ..inputs.arrays import Flags, Indices, Table
from ..inputs.data import Data
from ..inputs.losses import Loss, require_suitable
from .candidates import Candidate, Candidates, Estimator, Family, require_estimator
from .routing import is_classifier


@dataclass(frozen=True)
class Contest:
    """Candidates on one data set, under one loss."""

    members: list[Candidate]
    labels: pd.Index
    """One for each model of each member."""
    data: Data
    """With y as classes, if any member is a classifier."""
    loss: Loss

    def take(self, rows: Indices) -> "Contest":
        """The same contest on some of the rows."""
        views = {id(member.data): member.data for member in self.members}
        taken = {key: data.take(rows) for key, data in views.items()}
        members = [replace(each, data=taken[id(each.data)]) for each in self.members]
        return replace(self, members=members, data=taken[id(self.data)])

    def by_member(self, values: Flags) -> list[Flags]:
        """A value for each label, as an array for each member."""
        ends = np.cumsum([each.n_models for each in self.members])
        return np.split(values, ends[:-1])

    def places(self) -> list[tuple[Candidate, int]]:
        """For each label: its member, and which of that member's models it is."""
        return [(each, at) for each in self.members for at in range(each.n_models)]


def _named(candidates: Candidates) -> dict[Any, Estimator | Family]:
    if isinstance(candidates, Family):
        return {None: candidates}
    if not isinstance(candidates, Mapping):
        raise TypeError(
            "candidates must be a dict of label -> estimator, a RidgePath or "
            "NestedModels"
        )
    if not candidates:
        raise ValueError("candidates is empty")
    for key, each in candidates.items():
        if not isinstance(each, Family):
            require_estimator(f"candidate {key!r}", each)
    return dict(candidates)


def _labels(candidates: Candidates, members: list[Candidate]) -> pd.Index:
    if isinstance(candidates, Family):
        name = "alpha" if isinstance(candidates, RidgePath) else "columns"
        return pd.Index(members[0].labels(), name=name)
    labels: list[Hashable] = []
    for key, member in zip(candidates, members, strict=True):
        if isinstance(member.estimator, Family):
            labels += [(key, label) for label in member.labels()]
        else:
            labels.append(key)
    if len(set(labels)) < len(labels):
        raise ValueError("two candidates have the same label")
    return pd.Index(labels, name="candidate", tupleize_cols=False)


def _require_comparable(as_classes: Data, loss: Loss) -> None:
    """A regressor's squared error is Brier's score only where y is 0 or 1."""
    assert as_classes.classes is not None
    if loss != "squared" or as_classes.classes.tolist() != [0, 1]:
        raise ValueError(
            "regressors and classifiers can be compared only under loss='squared', "
            "on a y of 0s and 1s. For a baseline, use DummyClassifier()"
        )


def enter(
    candidates: Candidates,
    X: Table,
    y: ArrayLike,
    loss: Loss,
    groups: ArrayLike | None,
    sample_weight: ArrayLike | None,
    fewest: int = 2,
) -> Contest:
    """Check the arguments of a choice, which is made for one response."""
    named = _named(candidates)
    classifies = {key: is_classifier(each) for key, each in named.items()}
    views: dict[bool, Data] = {}
    for classify in sorted(set(classifies.values()), reverse=True):
        if views:
            _require_comparable(views[True], loss)
        require_suitable(loss, classify)
        data = Data.checked(
            X, y, sample_weight, groups, classify=classify, fewest=fewest
        )
        if not classify and len(data.y) > 1:
            raise ValueError(
                f"y has {len(data.y)} columns, but a choice is made for one response "
                "at a time"
            )
        views[classify] = replace(data, one_response=True)
    votes = loss == "zero_one"
    members = [
        Candidate(each, views[classifies[key]], f"candidate {key!r}", votes)
        for key, each in named.items()
    ]
    return Contest(members, _labels(candidates, members), views[max(views)], loss)
