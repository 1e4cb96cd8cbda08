"""Give a reader their own copies of the notebooks, and open JupyterLab on them."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from .catalogue import Notebook, notebooks, strip_widgets


def _for_students(notebook: Notebook) -> bytes:
    """Without the solutions, and with an empty cell under each exercise."""
    solutions = notebook.tagged("solution")
    exercises = notebook.tagged("exercise")
    cells = []
    for cell in notebook.content["cells"]:
        if cell not in solutions:
            cells.append(cell)
        if cell in exercises and not "".join(cell["source"]).startswith("#"):
            empty = {"cell_type": "code", "id": f"{cell['id']}-answer", "metadata": {}}
            cells.append(empty | {"source": [], "outputs": [], "execution_count": None})
    text = json.dumps(notebook.content | {"cells": cells}, indent=1, ensure_ascii=False)
    return f"{text}\n".encode()


def _has_solutions(path: Path) -> bool:
    try:
        return bool(Notebook(path).tagged("solution"))
    except (OSError, ValueError, KeyError, TypeError):  # it is absent, or no notebook
        return False


def copy_notebooks(folder: Path, student: bool) -> None:
    """Copy each notebook that is not there already, whole or not at all."""
    targets = {folder / notebook.path.name: notebook for notebook in notebooks()}
    if student and (solved := list(filter(_has_solutions, targets))):
        raise ValueError(
            f"{folder} has {len(solved)} notebooks with their solutions, such as "
            f"{solved[0].name}, and none is ever replaced; choose another folder"
        )
    folder.mkdir(parents=True, exist_ok=True)
    copied = 0
    with tempfile.TemporaryDirectory(prefix=".copying-", dir=folder) as scratch:
        for target, notebook in targets.items():
            draft = Path(scratch, target.name)
            content = _for_students(notebook) if student else notebook.path.read_bytes()
            draft.write_bytes(content)
            if not os.path.lexists(target):
                draft.rename(target)
                copied += 1
    kept = len(targets) - copied
    message = f"Copied {copied} notebooks to {folder}; kept {kept} that were there."
    print(message, flush=True)  # JupyterLab may be about to replace this process


def before_saving(model: dict[str, Any], **_: object) -> None:
    """A widget dies with its kernel, and JupyterLab would prefer it to its picture."""
    if model.get("type") == "notebook":
        strip_widgets(model["content"])


def open_lab(folder: Path, options: list[str]) -> int:
    """Run JupyterLab, with its own settings and authentication, until it is closed."""
    command = [
        *(sys.executable, "-P", "-m", "jupyterlab"),
        f"--ServerApp.root_dir={folder.resolve()}",
        f"--LabApp.default_url=/lab/tree/{notebooks()[0].path.name}",
        f"--ContentsManager.pre_save_hook={__name__}.before_saving",
        *options,
    ]
    # So that this environment's kernel wins over a user's own "python3".
    environment = {"JUPYTER_PREFER_ENV_PATH": "1"} | dict(os.environ)
    if os.name == "posix":  # Ctrl-C then goes to JupyterLab alone
        os.execve(sys.executable, command, environment)
    return subprocess.call(command, env=environment)
