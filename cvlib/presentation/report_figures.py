"""The two figures of a report. Both are small enough to read on a phone."""

import textwrap

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ..inputs.arrays import Labels
from ..report.answer import measure
from ..report.findings import Findings
from ..validation.results import Assessment
from . import figures

SIZE = (4.4, 3.3)
LONGEST_NAME = 24
COLOURS = {
    "best": figures.CHOICE,
    "may be as good": figures.MEAN,
    "worse": figures.PRINTED,
}


def _figure(title: str) -> tuple[Figure, Axes]:
    fig, ax = figures.figure(textwrap.fill(title, 42))
    fig.set_size_inches(SIZE)
    return fig, ax


def _legible(name: str, otherwise: str) -> str:
    """A name cut to fit; or a stand-in, if the font would draw it as boxes."""
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    if not all(font.get_char_index(ord(letter)) for letter in name):
        return otherwise
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"


def draw_comparison(findings: Findings) -> Figure:
    """How much each model's error exceeds the best's."""
    table = findings.table
    title = "Errors on later rows"
    if table.low.notna().all():
        title = "An interval that reaches 0 may be a tie"
    fig, ax = _figure(title)
    ax.axvline(0, color=figures.MUTED, linewidth=0.8)
    for at, (_, row) in enumerate(table.iterrows()):
        colour = COLOURS.get(row.verdict, figures.MUTED)
        ax.plot([row.excess_low, row.excess_high], [at, at], color=colour)
        ax.plot(row.excess, at, "o", color=colour, markersize=6)
    labels = [f"{name}\n{verdict}".strip() for name, verdict in table.verdict.items()]
    ax.set_yticks(range(len(table)), labels)
    ax.set_ylim(len(table) - 0.5, -0.5)
    ax.set_xlabel(f"{measure(findings)}\nless the best's")
    ax.locator_params(axis="x", nbins=4)
    return fig


def _scatter(ax: Axes, x: ArrayLike, y: ArrayLike) -> None:
    opacity = float(np.clip(10 / np.sqrt(np.size(x)), 0.1, 0.9))
    ax.plot(x, y, "o", ms=3.5, mew=0, alpha=opacity, color=figures.MEAN)


def _draw_chances(ax: Axes, assessment: Assessment, labels: Labels) -> None:
    assert assessment.classes is not None
    truth = np.searchsorted(assessment.classes, labels)
    own = assessment.predictions[np.arange(len(truth)), truth]
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(truth))
    _scatter(ax, own, truth + jitter)
    names = [_legible(n, f"class {at + 1}") for at, n in enumerate(assessment.classes)]
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set(xlabel="chance given to the true class", ylabel="true class")
    ax.set_xlim(-0.03, 1.03)
    ax.invert_yaxis()


def draw_predictions(findings: Findings, model: str) -> Figure:
    """One model's held-out predictions against the truth."""
    assessment = findings.result.assessment(model)
    observed = findings.study.y.to_numpy()[assessment.rows]
    fig, ax = _figure(f"Held-out predictions of {model}")
    if assessment.classes is not None:
        _draw_chances(ax, assessment, observed)
        return fig
    _scatter(ax, assessment.predictions, observed)
    ends = [observed.min(), observed.max()]
    ax.plot(ends, ends, color=figures.THEORY, linewidth=0.8)
    name = _legible(str(findings.study.y.name), "response")
    ax.set_xlabel(f"predicted {name}", parse_math=False)
    ax.set_ylabel(f"observed {name}", parse_math=False)
    ax.ticklabel_format(useOffset=True)
    ax.locator_params(nbins=4)
    return fig
