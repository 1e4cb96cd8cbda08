"""Sliders on a drawing function: live in JupyterLab, and a still picture elsewhere."""

import html
import inspect
from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets
from matplotlib.figure import Figure

from .figures import PRINTED, png, publish


def label_of(name: str) -> str:
    return name.replace("_", " ")


def text_of(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:g}"


def _control(name: str, values: list[Any], default: Any) -> Any:
    if default not in values:
        raise ValueError(
            f"the default {name}={default!r} is not among its values {values}"
        )
    common = {
        "value": default,
        "description": label_of(name),
        "style": {"description_width": "9em"},
    }
    if isinstance(default, str):
        return ipywidgets.Dropdown(options=values, **common)
    labelled = [(text_of(value), value) for value in values]
    return ipywidgets.SelectionSlider(
        options=labelled,
        continuous_update=False,
        layout={"width": "30em", "max_width": "95%"},
        **common,
    )


def explore(draw: Callable[..., Figure], alt: str, **values: Iterable[Any]) -> None:
    """Show ``draw`` at its defaults, with a slider or a menu for each argument."""
    defaults = inspect.signature(draw).parameters
    controls = {
        name: _control(name, list(each), defaults[name].default)
        for name, each in values.items()
    }
    still = png(draw())
    # An Image widget is used because an Output widget can stall papermill.
    image = ipywidgets.Image(
        value=still,
        format="png",
        layout={"max_width": "100%", "align_self": "flex-start"},
    )
    message = ipywidgets.HTML()

    def redraw(_: Any) -> None:
        chosen = {name: control.value for name, control in controls.items()}
        try:
            image.value = png(draw(**chosen))
            message.value = ""
        except Exception as error:  # JupyterLab would hide it in the log console
            text = html.escape(f"{type(error).__name__}: {error}")
            message.value = f'<pre style="color: {PRINTED}">{text}</pre>'
        image.layout.visibility = "hidden" if message.value else "visible"

    for control in controls.values():
        control.observe(redraw, "value")
    box = ipywidgets.VBox([*controls.values(), message, image])
    view = {"version_major": 2, "version_minor": 0, "model_id": box.model_id}
    widget = {"application/vnd.jupyter.widget-view+json": view}
    publish(still, alt, widget, explorer=draw.__name__)
