"""The parts of a report on a reader's file, each shown as one output."""

import html

import numpy as np
import pandas as pd
from IPython.display import display

from ..report import answer as words
from ..report.findings import Findings
from ..validation.rounding import rounded
from ..validation.tabular import without_tex

WORST_ROWS = 5
FEW_LINES = 10  # a longer list starts folded


def _show(markup: str, text: str, **details: object) -> None:
    bundle = {"text/html": without_tex(markup), "text/plain": text}
    display(bundle, raw=True, metadata={"cvlib": details})


def _table(table: pd.DataFrame) -> str:
    return f'<div style="overflow-x: auto">{table.to_html(border=0)}</div>'


def show_answer(findings: Findings) -> None:
    """The answer and the table of errors. ``cvlib report`` takes both from here."""
    lines = words.answer(findings)
    table = words.readable_table(findings)
    title = f"Predicting {findings.study.y.name} in {findings.study.source}"
    markup = f"<h2>{html.escape(title)}</h2>"
    for line in lines:
        kind = "caution" if line.startswith("Caution") else "answer"
        markup += f'<p class="{kind}">{html.escape(line)}</p>'
    _show(
        markup + _table(table),
        "\n".join([*lines, table.to_string()]),
        report={"title": title, "answer": lines, "errors": words.as_csv(findings)},
    )


def show_worst_rows(findings: Findings) -> None:
    """The rows that carry most of the winner's loss."""
    if findings.is_exact:
        return
    study, winner = findings.study, findings.winner
    shares = findings.shares.head(WORST_ROWS)
    at = study.y.index[winner.rows].get_indexer(shares.index)
    observed = study.y[shares.index]
    if winner.classes is None:
        size = np.abs(winner.residuals[at]).min()
        predicted = [rounded(value, size / 10) for value in winner.predictions[at]]
        observed = observed.map("{:,.12g}".format)
    else:
        chances = winner.predictions[at]
        guesses = zip(winner.classes[chances.argmax(1)], chances.max(1), strict=True)
        predicted = [f"{label} ({chance:.0%})" for label, chance in guesses]
    table = pd.DataFrame({"observed": observed, "predicted": predicted}, shares.index)
    table["share of the loss"] = shares.map("{:.1%}".format)
    table = table.rename_axis(index=None, columns=study.unit)
    _show(f"<h3>The rows that carry the error</h3>{_table(table)}", table.to_string())


def _ranges(lines: list[int]) -> str:
    """Line numbers, with runs joined: 3, 7–9."""
    runs = np.split(np.array(lines), np.flatnonzero(np.diff(lines) > 1) + 1)
    return ", ".join(
        f"{run[0]}–{run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs
    )


def show_inventory(findings: Findings) -> None:
    """Every predictor used, and every column and row left out, with the reason."""
    reading = findings.study.reading
    used = [
        name if values.dtype == float else f"{name} ({values.nunique()} categories)"
        for name, values in reading.predictors.items()
    ]
    by_reason: dict[str, list[str]] = {}
    for name, reason in reading.columns_left_out.items():
        by_reason.setdefault(reason, []).append(name)
    items = [f"Predictors: {', '.join(used)}."]
    items += [
        f"Left out, as {reason}: {', '.join(names)}."
        for reason, names in by_reason.items()
    ]
    items += [f"Note: {note}." for note in reading.notes]
    markup = [html.escape(item) for item in items]
    for name, lines in reading.rows_left_out.items():
        summary = f"Dropped for lack of {name}: {words.count(len(lines), 'row')}"
        where = f"{'line' if len(lines) == 1 else 'lines'} {_ranges(lines)}"
        items.append(f"{summary}, on {where}.")
        folded = f"<details><summary>{html.escape(summary)}</summary>{where}</details>"
        markup.append(html.escape(items[-1]) if len(lines) <= FEW_LINES else folded)
    method = words.method(findings)
    listing = "".join(f"<li>{item}</li>" for item in markup)
    _show(
        f"<h3>What was used</h3><ul>{listing}</ul><p>{html.escape(method)}</p>",
        "\n".join([*items, method]),
    )
