"""One figure style, and the one way that a notebook shows a figure."""

import base64
import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from IPython.display import display
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from ..simulation.estimate import Estimate

FOLDER_VARIABLE = "CVLIB_FIGURES"

MEAN = "#0072B2"
MEDIAN = "#E69F00"
THEORY = "#000000"
SIMULATION = "#56B4E9"
PRINTED = "#D55E00"
CHOICE = "#009E73"
OTHER = "#CC79A7"
MUTED = "#888888"

_BAND = "± 2 standard errors"

matplotlib.style.use(Path(__file__).with_name("style.mplstyle"))


def figure(
    title: str, columns: int = 1, rows: int = 1, *, height: float = 3.6, **shared: Any
) -> Any:
    """A figure whose title states its message, and its axes. pyplot never sees it."""
    fig = Figure(figsize=(7 if columns == 1 else 8.6, height), layout="constrained")
    fig.suptitle(title)
    return fig, fig.subplots(rows, columns, **shared)


def points(ax: Any, x: Any, estimates: Sequence[Estimate], **style: Any) -> None:
    """Simulated values, with bars of two standard errors each way."""
    values = [each.value for each in estimates]
    errors = [2 * each.se for each in estimates]
    ax.errorbar(x, values, errors, **{"fmt": "o", "color": SIMULATION} | style)


def histogram(ax: Any, draws: Any, edges: Any, **style: Any) -> None:
    """The density of the draws, counting those beyond the edges, and its error."""
    counts, _ = np.histogram(draws, edges)
    scale = len(draws) * np.diff(edges)
    spread = 2 * np.sqrt(counts)
    style = {"color": SIMULATION} | style
    ax.stairs(counts / scale, edges, **{"fill": True, "alpha": 0.45} | style)
    low = np.maximum(counts - spread, 0) / scale
    high = (counts + spread) / scale
    band = ax.stairs(high, edges, baseline=low, fill=True, color=style["color"], lw=0)
    if _BAND not in ax.get_legend_handles_labels()[1]:
        band.set_label(_BAND)


def png(fig: Figure) -> bytes:
    """The figure as a picture."""
    buffer = io.BytesIO()
    fig.savefig(buffer, format="png", metadata={"Software": None})
    return buffer.getvalue()


def publish(picture: bytes, alt: str, also: dict[str, Any], **details: str) -> None:
    """Show a picture with its alt text as one output."""
    bundle = {"image/png": base64.b64encode(picture).decode(), "text/plain": alt} | also
    display(bundle, raw=True, metadata={"image/png": {"alt": alt}, "cvlib": details})


def show(fig: Figure, name: str, alt: str) -> None:
    """Show a figure. Under ``cvlib reproduce``, also save it as SVG and PDF."""
    publish(png(fig), alt, {}, figure=name)
    if folder := os.environ.get(FOLDER_VARIABLE):
        fig.set_layout_engine("none")  # the layout is done, and doing it again is slow
        for ax in fig.axes:  # their last bits vary, and SVG ids are hashes of them
            ax.set_position(Bbox(ax.get_position(original=True).get_points().round(6)))
        for suffix, date in {"svg": "Date", "pdf": "CreationDate"}.items():
            undated = {date: None, "Creator": None}
            fig.savefig(Path(folder, f"{name}.{suffix}"), metadata=undated)
