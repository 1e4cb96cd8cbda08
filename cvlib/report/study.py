"""A file made ready for comparing models, or refused in one line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..inputs.arrays import Floats
from ..tables.load import as_terms
from ..tables.reading import Reading, read

LEAST_ROWS = 12
LEAST_IN_A_CLASS = 5  # so that two folds never take them all
LEAST_GROUPS = 5
FORWARD_SPLITS = 5
MOST_CLASSES = 20
MOST_LEVELS = 40  # of one predictor; the rarest beyond these become one
MOST_COLUMNS = 1000
# Boosted trees set the cost, and grow a tree for each class. These keep the whole
# report to about a minute on two cores.
MOST_ROWS = 20_000
MOST_CELLS = 600_000
LEAST_SAMPLE = 500


@dataclass
class Study:
    """The rows and columns to compare models on, in the file's order or by time."""

    source: str
    reading: Reading
    y: pd.Series
    """Indexed by line number: numbers, or class labels as text."""
    X: Floats
    """Numbers, with an indicator for every category."""
    groups: pd.Series | None
    time: pd.Series | None
    unit: str = "line"
    """What the index counts."""

    @property
    def has_classes(self) -> bool:
        return bool(self.y.dtype != float)


def _labels_or_numbers(response: pd.Series) -> pd.Series:
    counts = response.value_counts()
    if len(counts) == 1:
        raise ValueError(f"the response {response.name!r} is the same in every row")
    if response.dtype == float and len(counts) > 2:
        return response
    if len(counts) > MOST_CLASSES:
        raise ValueError(
            f"the response {response.name!r} is text with {len(counts):,} different "
            f"values, and a class label may have at most {MOST_CLASSES}"
        )
    labels = response.map("{:.15g}".format) if response.dtype == float else response
    counts = labels.value_counts()
    if counts.iloc[-1] < LEAST_IN_A_CLASS:
        raise ValueError(
            f"the class {counts.index[-1]!r} of {response.name!r} has too few rows: "
            f"{counts.iloc[-1]}, where {LEAST_IN_A_CLASS} are needed. Merge it with "
            "another, or delete its rows"
        )
    return labels


def _usable(reading: Reading) -> pd.DataFrame:
    """The predictors that vary, with the rarest of very many categories made one."""
    table = reading.predictors.copy()
    for name, values in reading.predictors.items():
        if (values == values.iloc[0]).all():
            reading.columns_left_out[name] = "it is the same in every row"
            del table[name]
        elif values.dtype != float and values.nunique() > MOST_LEVELS:
            common = values.value_counts().index[: MOST_LEVELS - 1]
            table[name] = values.where(values.isin(common), "")
            reading.notes.append(
                f"column {name!r} has {values.nunique():,} categories, so all but the "
                f"{len(common)} commonest are taken as one"
            )
    if table.columns.empty:
        left_out = reading.columns_left_out.items()
        reasons = "; ".join(f"{name!r}: {reason}" for name, reason in left_out)
        raise ValueError(
            f"no predictor is left ({reasons or 'there is no other column'})"
        )
    return table


def _sample(y: pd.Series, groups: pd.Series | None, most: int, seed: int) -> pd.Index:
    """The lines of about ``most`` random rows, in the order of the file.

    Groups are taken whole where there are enough of them. Classes keep their shares.
    """
    rng = np.random.default_rng(seed)
    keys = pd.Series(rng.random(len(y)), y.index)
    if groups is not None and groups.value_counts().max() * 100 <= most:
        keys = keys.groupby(groups).transform("first")
        return y.index[keys <= keys.nsmallest(most).max()]
    strata = y if y.dtype != float else np.zeros(len(y))
    ranks = keys.groupby(strata).rank()
    share = keys.groupby(strata).transform("size") * most / len(y)
    return y.index[ranks <= np.maximum(share.round(), LEAST_IN_A_CLASS)]


def _study(source: str, reading: Reading, groups: str, time: str, seed: int) -> Study:
    if len(reading.response) < LEAST_ROWS:
        raise ValueError(
            f"there are too few complete rows: {len(reading.response)}, where "
            f"{LEAST_ROWS} are needed"
        )
    y = _labels_or_numbers(reading.response)
    table = reading.predictors = _usable(reading)
    width = sum(
        1 if each.dtype == float else each.nunique() for _, each in table.items()
    )
    if width > MOST_COLUMNS:
        raise ValueError(
            f"the predictors make {width:,} columns, past the limit of "
            f"{MOST_COLUMNS:,}; choose fewer"
        )
    trees = y.nunique() if y.dtype != float and y.nunique() > 2 else 1
    most = max(min(MOST_ROWS, MOST_CELLS // width) // trees, LEAST_SAMPLE)
    by_group, by_time = reading.extras.get(groups), reading.extras.get(time)
    lines = y.index if len(y) <= most else _sample(y, by_group, most, seed)
    if by_group is not None and by_group[lines].nunique() < LEAST_GROUPS:
        raise ValueError(
            f"{by_group.name!r} has too few groups: {by_group[lines].nunique()}, where "
            f"{LEAST_GROUPS} are needed"
        )
    if by_time is not None:
        if by_time.dtype != float or by_time[lines].nunique() <= FORWARD_SPLITS:
            raise ValueError(
                f"{by_time.name!r} must hold dates, times or numbers, with at least "
                f"{FORWARD_SPLITS + 1} different values"
            )
        lines = by_time[lines].sort_values(kind="stable").index
    terms = as_terms(table.loc[lines], drop_first=False)
    return Study(
        source,
        reading,
        y[lines],
        np.hstack([term.to_numpy(float) for term in terms.values()]),
        None if by_group is None else by_group[lines],
        None if by_time is None else by_time[lines],
    )


def prepare(
    path: str,
    response: str,
    predictors: Sequence[str] = (),
    exclude: Sequence[str] = (),
    groups: str = "",
    time: str = "",
    seed: int = 0,
) -> Study:
    """Read a file, drop its incomplete rows, and check that models can be compared."""
    if not response:
        raise ValueError("data needs a response: the name of the column to predict")
    if groups and time:
        raise ValueError(
            "give groups, to predict for new groups, or time, to predict later rows, "
            "but not both"
        )
    extras = [name for name in (groups, time) if name]
    reading = read(path, response, predictors or None, exclude, extras, drop=True)
    for name, values in reading.extras.items():
        if values.name not in reading.predictors:
            reason = "it names the groups" if name == groups else "it orders the rows"
            reading.columns_left_out[values.name] = reason
    try:
        return _study(Path(path).name, reading, groups, time, seed)
    except ValueError as error:
        raise ValueError(f"{Path(path).name}: {error}") from None


def of_table(source: str, predictors: pd.DataFrame, response: pd.Series) -> Study:
    """A study of complete, numeric data that come from no file."""
    rows = range(1, len(response) + 1)
    reading = Reading(response.set_axis(rows), predictors.set_axis(rows))
    return replace(_study(source, reading, "", "", 0), unit="row")
