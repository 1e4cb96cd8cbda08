"""The findings in a few sentences, and as a table."""

from collections.abc import Iterator

import pandas as pd

from ..validation.comparison import Comparison
from ..validation.results import Choice
from ..validation.rounding import listed, number, with_limits
from .findings import Findings
from .study import FORWARD_SPLITS

CLEARLY_LESS = 0.95  # a smaller gain on later rows is not worth a mention


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def measure(findings: Findings) -> str:
    return "Brier score" if findings.study.has_classes else "root mean squared error"


def _second(findings: Findings, value: float) -> str:
    return f"{value:.1%}" if findings.study.has_classes else number(value)


def _percent(part: float, whole: float) -> str:
    share = part / whole if whole else 0
    if share < 0.001:
        return "under 0.1%"
    return f"{share:.0%}" if 0.01 <= share < 0.99 else f"{share:.1%}"


def _headline(findings: Findings) -> str:
    study, best = findings.study, findings.table.iloc[0]
    name = study.y.name
    opening = f"The best model for {name} is {best.name}."
    if best.name == findings.result.errors.index[0]:
        opening = f"No model predicts {name} better than {best.name}."
    if findings.is_exact:
        return f"{opening} It is exact, so {name} may be computed from the predictors."
    value, limits = with_limits(best.error, best.low, best.high)
    interval = f" (95% interval {limits})" if limits else ""
    rows = "later rows" if study.time is not None else "new rows"
    rows = "new groups" if study.groups is not None else rows
    if study.has_classes:
        return (
            f"{opening} On {rows} its Brier score is {value}{interval}, where 0 is "
            f"perfect, and it misclassifies {_second(findings, best.second)}."
        )
    return (
        f"{opening} On {rows} its root mean squared error is {value}{interval}, in "
        f"the units of {name}."
    )


def _gains(findings: Findings) -> str:
    rivals = findings.table.iloc[1:]
    baseline = findings.result.errors.index[0]
    order = sorted(rivals.index, key=lambda name: name != baseline)
    gains = [
        f"{_percent(rivals.excess[name], rivals.error[name])} lower than for {name}"
        for name in order
    ]
    subject = "That score" if findings.study.has_classes else "That"
    return f"{subject} is {listed(gains)}."


def _certainty(findings: Findings) -> str:
    if not isinstance(findings.result, Comparison):
        return "No interval is claimed, since rows in time order are dependent."
    if close := findings.result.contenders[1:]:
        return f"These data cannot tell it from {listed(close, 'or')}."
    return "It is clearly better than every rival."


def _about_rows(findings: Findings) -> str:
    study = findings.study
    dropped = sum(map(len, study.reading.rows_left_out.values()))
    complete = len(study.reading.response)
    used = count(len(study.y), "row")
    if len(study.y) < complete:
        used = f"a random sample of {len(study.y):,} of the {complete:,} complete rows"
    predictors = count(study.reading.predictors.shape[1], "predictor")
    text = f"This rests on {used} and {predictors}"
    if dropped:
        text += f", after dropping {count(dropped, 'incomplete row')}"
    return f"{text}."


def _about_order(findings: Findings, forward: Choice) -> str:
    y = findings.study.y
    errors = forward.errors.map(findings.in_units)
    later = errors[findings.result.best]
    other = ""
    if errors[forward.best] < CLEARLY_LESS * later:
        other = f" ({forward.best} does best, at {number(errors[forward.best])})"
    text = (
        "neighbouring rows have similar errors (correlation "
        f"{findings.correlation:.2f}). If the rows are in time order or come in "
        "groups, this error is too low. Tested only on later rows of the file, it "
        f"is {number(later)}{other}. Use --time or --groups."
    )
    if y.is_monotonic_increasing or y.is_monotonic_decreasing:
        text += f" Sorting a file by {y.name} has the same effect, and is harmless."
    return text


def _about_few_rows(findings: Findings, few: int) -> str:
    what = "interval" if isinstance(findings.result, Comparison) else "error"
    text = (
        f"{findings.shares.iloc[:few].sum():.0%} of the loss comes from "
        f"{count(few, 'row')}, so the {what} may be too low."
    )
    if not findings.study.has_classes:
        text += f" The mean absolute error is {number(findings.table.second.iloc[0])}."
    return text


def _cautions(findings: Findings) -> Iterator[str]:
    """What could make the answer mislead."""
    if findings.forward:
        yield _about_order(findings, findings.forward)
    if (few := findings.dominant_rows) and not findings.is_exact:
        yield _about_few_rows(findings, few)
    if strained := getattr(findings.result, "strained", None):
        yield (
            f"there are too few rows for {listed(strained)}, so comparisons there are "
            "unreliable."
        )


def answer(findings: Findings) -> list[str]:
    """A few lines, with any caution straight after the first."""
    gains = [] if findings.is_exact else [_gains(findings)]
    first = " ".join([_headline(findings), *gains, _certainty(findings)])
    cautions = [f"Caution: {text}" for text in _cautions(findings)]
    return [first, *cautions, _about_rows(findings)]


def method(findings: Findings) -> str:
    """How the errors were measured."""
    result, study = findings.result, findings.study
    if isinstance(result, Comparison):
        units = "rows" if study.groups is None else "groups"
        return (
            f"Errors are from {result.design}. The 95% intervals also hold out two "
            f"folds at a time, and assume that the {units} are independent. The best "
            "model's error is a little flattered by its having won."
        )
    return (
        f"The rows were put in time order. Each of {FORWARD_SPLITS} periods was "
        "predicted from all the rows before it."
    )


def _second_name(findings: Findings) -> str:
    if findings.study.has_classes:
        return "share misclassified"
    return "mean absolute error"


def _bracketed(value: float, low: float, high: float) -> str:
    text, limits = with_limits(value, low, high)
    return f"{text} ({limits})" if limits else text


def readable_table(findings: Findings) -> pd.DataFrame:
    """Each model's errors, rounded to their uncertainty."""
    rows = {}
    for name, row in findings.table.iterrows():
        error = _bracketed(row.error, row.low, row.high)
        excess = _bracketed(row.excess, row.excess_low, row.excess_high)
        second = row.second
        if row.verdict == "best":
            excess = ""
        if row.verdict == "best" and findings.is_exact:  # the rest is round-off
            error = "0"
            second = 0
        rows[name] = [error, excess, _second(findings, second), row.verdict]
    columns = [measure(findings), "excess over the best", _second_name(findings), ""]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def as_csv(findings: Findings) -> str:
    """The table at full precision. It holds none of the file's own text."""
    names = {"error": measure(findings), "second": _second_name(findings)}
    columns = {key: name.lower().replace(" ", "_") for key, name in names.items()}
    return str(findings.table.rename(columns=columns).to_csv(lineterminator="\n"))
