"""Run one notebook through papermill, as a process that the runner can always stop.

Its folder holds ``job.json`` beforehand. Afterwards it holds the notebook, if every
cell ran, and ``error.txt``, if one raised.
"""

import json
import os
import shutil
import signal
import sys
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

# Under nbformat, jsonschema would spend a second building this optional parser, which
# no notebook needs.
sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
# ruff: noqa: E402

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from papermill.engines import NBClientEngine, papermill_engines

from .catalogue import strip_widgets
from .processes import end_descendants

INJECTED = "injected-parameters"
BANNER = "papermill-error-cell-tag"
MOST_STARTS = 3  # on Windows, a kernel that loses the race for a TCP port dies at once


class _SavesAtTheEnd(NBClientEngine):
    """Saving at each cell is slow, and papermill's switch loses a dead kernel's run."""

    @classmethod
    def execute_managed_notebook(
        cls, nb_man: Any, kernel_name: str, **options: Any
    ) -> None:
        path = nb_man.output_path
        nb_man.output_path = None
        try:
            super().execute_managed_notebook(nb_man, kernel_name, **options)
        finally:
            nb_man.output_path = path


def _kernel_manager(sockets: Path) -> type:
    class ThisPython(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            # With no folders to search, a user's own "python3" kernel cannot win.
            options["kernel_spec_manager"] = KernelSpecManager(kernel_dirs=[])
            options["connection_file"] = str(sockets / "kernel.json")
            if os.name == "posix":  # kernels that start together race for TCP ports
                options |= {"transport": "ipc", "ip": str(sockets / "kernel")}
            super().__init__(**options)

        async def cleanup_resources(self, restart: bool = False) -> None:
            if group := getattr(self.provisioner, "pgid", None):
                with suppress(OSError):  # a kernel that died has left its workers
                    os.killpg(group, signal.SIGKILL)
            await super().cleanup_resources(restart)

    return ThisPython


def _end_with_the_runner(folders: list[Path]) -> None:
    """The runner holds the other end of standard input, even until a SIGKILL."""
    os.read(sys.stdin.fileno(), 1)
    end_descendants(os.getpid())
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        folders[0].parent.rmdir()  # the last job to end takes the run's folder too
    end_descendants(os.getpid())  # in case a kernel was just starting
    os._exit(1)


def _tags(cell: Any) -> list[str]:
    return list(cell.metadata.get("tags", []))


def _strip(notebook: Any, source: Any) -> None:
    """Remove timings, paths and widgets, so that a run repeats byte for byte."""
    notebook.metadata = source.metadata
    strip_widgets(notebook)
    for cell in notebook.cells:
        cell.metadata.pop("papermill", None)
        cell.metadata.pop("execution", None)
        if not _tags(cell):
            cell.metadata.pop("tags", None)
        elif INJECTED in _tags(cell):
            cell.id = INJECTED


def _literal(path: Path) -> str:
    """papermill reads a path as a format string."""
    return str(path).replace("{", "{{").replace("}", "}}")


def _run(job: dict[str, Any], scratch: Path) -> str | None:
    """What went wrong, if anything."""
    papermill_engines.register("cvlib", _SavesAtTheEnd)
    try:
        papermill.execute_notebook(
            _literal(Path(job["notebook"])),
            _literal(scratch),
            job["parameters"],
            kernel_name="python3",
            engine_name="cvlib",
            kernel_manager_class=_kernel_manager(Path(job["sockets"])),
            extra_arguments=["--InteractiveShellApp.ignore_cwd=True"],
            progress_bar=False,
            coalesce_streams=True,
        )
    except papermill.PapermillExecutionError as error:
        return f"{error.ename}: {error.evalue}"
    except Exception as error:
        return f"the kernel died ({error})"
    return None


def _place(cell: Any, notebook: Any) -> str:
    """A cell as its reader would count it, with its first line."""
    own = [each for each in notebook.cells if INJECTED not in _tags(each)]
    number = own.index(cell) + 1 if cell in own else "of parameters"
    return f"cell {number} ({cell.source.splitlines()[0]})"


def execute(folder: Path) -> None:
    job = json.loads((folder / "job.json").read_text(encoding="utf-8"))
    watch = partial(_end_with_the_runner, [folder, Path(job["sockets"])])
    threading.Thread(target=watch, daemon=True).start()
    source = Path(job["notebook"])
    for _ in range(MOST_STARTS):
        problem = _run(job, folder / "running.ipynb")
        notebook = nbformat.read(folder / "running.ipynb", 4)
        notebook.cells = [cell for cell in notebook.cells if BANNER not in _tags(cell)]
        code = [c for c in notebook.cells if c.cell_type == "code" and c.source.strip()]
        ran = [cell for cell in code if cell.metadata.papermill.get("start_time")]
        if ran:
            break
    if problem or ran != code:
        place = _place((ran or code)[-1], notebook)
        message = f"{place}: {problem or 'the run stopped'}"
        (folder / "error.txt").write_text(message, encoding="utf-8")
    if ran == code and (not problem or "claims failed" in problem):
        _strip(notebook, nbformat.read(source, 4))
        nbformat.write(notebook, folder / source.name)


if __name__ == "__main__":
    execute(Path(sys.argv[1]))
