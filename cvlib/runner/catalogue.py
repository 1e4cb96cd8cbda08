"""The notebooks that ship with the package, and their parameters."""

import ast
import json
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .. import check

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the notebooks inside the package; a checkout keeps them beside it.
_INSIDE = _PACKAGE / "notebooks"
FOLDER = _INSIDE if _INSIDE.is_dir() else _PACKAGE.parent / "notebooks"


@dataclass
class Notebook:
    """A notebook file. Its ``cvlib`` metadata has its question and ``--full`` sizes."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @cached_property
    def content(self) -> Any:
        return json.loads(self.path.read_text(encoding="utf-8"))

    @property
    def about(self) -> Any:
        return self.content["metadata"]["cvlib"]

    def tagged(self, tag: str) -> list[Any]:
        """The cells that have a tag."""
        cells = self.content["cells"]
        return [cell for cell in cells if tag in cell["metadata"].get("tags", [])]

    def _opening_code(self) -> list[str]:
        """The parameters cell, and the one that checks it."""
        code = [cell for cell in self.content["cells"] if cell["cell_type"] == "code"]
        at = code.index(self.tagged("parameters")[0])
        return ["".join(cell["source"]) for cell in code[at : at + 2]]

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return {
            ast.unparse(line.targets[0]): ast.literal_eval(line.value)
            for line in ast.parse(self._opening_code()[0]).body
            if isinstance(line, ast.Assign)
        }

    def settings(self, given: dict[str, str], full: bool) -> dict[str, Any]:
        """The values to inject, put through the notebook's own checks."""
        changed = {name: given[name] for name in given if name in self.defaults}
        if full:
            changed = self.about["full"] | changed
        if not changed:
            return {}
        values = self.defaults | changed
        try:
            with warnings.catch_warnings(action="ignore"):
                exec(self._opening_code()[1], values)
        except (ValueError, TypeError, OSError) as error:
            raise ValueError(str(error)) from None
        return {name: values[name] for name in changed}

    def outputs(self, key: str) -> list[tuple[Any, Any]]:
        """Each output that cvlib marked with ``key``, after the value of that mark."""
        return [
            (output["metadata"]["cvlib"][key], output)
            for output in _all_outputs(self.content)
            if key in output.get("metadata", {}).get("cvlib", {})
        ]

    def claims(self) -> list[dict[str, Any]]:
        return [
            claim | {"notebook": self.name}
            for table, _ in self.outputs("claims")
            for claim in table
        ]


def _all_outputs(content: Any) -> list[Any]:
    return [output for cell in content["cells"] for output in cell.get("outputs", [])]


def strip_widgets(content: Any) -> None:
    """Leave only the still picture of each of a notebook's explorers."""
    for output in _all_outputs(content):
        if "image/png" in output.get("data", {}):
            output["data"].pop("application/vnd.jupyter.widget-view+json", None)


def unknown(kind: str, name: str, known: Iterable[str]) -> ValueError:
    """The error for a misspelt name."""
    hint = check.did_you_mean(name, known)
    return ValueError(f"no {kind} is called {name!r}.{hint} See `cvlib list`.")


def notebooks(names: Iterable[str] = ()) -> list[Notebook]:
    """The named notebooks, or all of them, in reading order."""
    everything = {path.stem: Notebook(path) for path in sorted(FOLDER.glob("*.ipynb"))}
    wanted = [Path(name).name.removesuffix(".ipynb") for name in names]
    for name in wanted:
        if name not in everything:
            raise unknown("notebook", name, everything)
    return [each for name, each in everything.items() if name in wanted or not wanted]
