"""The command, on small notebooks that misbehave in each way."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import nbformat
import psutil
import pytest

from cvlib.runner import catalogue, jobs
from cvlib.runner.cli import main

CHECKS = """from cvlib import check
n = check.whole("n", n, 4)
n_grid = check.wholes("n_grid", n_grid)
"""
CLAIM = """
import os, pathlib
from dataclasses import asdict
from IPython.display import display
from cvlib.presentation.claims import Claim
claim = asdict(Claim(f"size.{n}.{n_grid}", "−ΔC", "condition", "new"))
display({"text/plain": ""}, raw=True, metadata={"cvlib": {"claims": [claim]}})
pathlib.Path(os.environ["CVLIB_FIGURES"], f"at{n}.svg").write_text("picture")
"""
WITH_A_WORKER = """import os, pathlib, subprocess, sys, time
worker = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
pathlib.Path("draft").write_text(f"{os.getppid()} {os.getpid()} {worker.pid}")
os.rename("draft", "pids")
"""
BODIES = {
    "good": CLAIM,
    "other": CLAIM,
    "raises": "1 / 0",
    "dies": WITH_A_WORKER + "os._exit(1)",
    "slow": WITH_A_WORKER + "time.sleep(600)",
}
COMMAND = """
import pathlib, signal, sys
from cvlib.runner import catalogue, cli
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
catalogue.FOLDER = pathlib.Path("source").resolve()
raise SystemExit(cli.main(sys.argv[1:]))
"""


@pytest.fixture
def source(tmp_path, monkeypatch):
    folder = tmp_path / "source"
    folder.mkdir()
    for name, body in BODIES.items():
        cells = [
            nbformat.v4.new_code_cell(code)
            for code in ["n = 10  # a = b\nn_grid = [1]", CHECKS, body, "pass"]
        ]
        cells[0].metadata.tags = ["parameters"]
        metadata = {
            "cvlib": {"question": "Why?", "full": {"n": 99, "n_grid": [7]}},
            "language_info": {"name": "python"},
        }
        nbformat.write(
            nbformat.v4.new_notebook(cells=cells, metadata=metadata),
            folder / f"{name}.ipynb",
        )
    monkeypatch.setattr(catalogue, "FOLDER", folder)
    monkeypatch.chdir(tmp_path)
    return folder


def files(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


def claim_ids(folder):
    return [
        row["id"]
        for row in csv.DictReader((folder / "claims.csv").read_text().splitlines())
    ]


def test_runs_add_to_a_folder_and_spare_other_files(
    source, tmp_path, monkeypatch, capsys
):
    decoy = tmp_path / "jupyter/kernels/python3"
    decoy.mkdir(parents=True)
    (decoy / "kernel.json").write_text(
        json.dumps({"argv": ["false"], "display_name": "", "language": "python"})
    )
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    out = tmp_path / "results"
    sizes = ["-p", "n", "1e4", "-p", "n_grid", "[2, 1e1]"]
    assert main(["reproduce", "good", "other.ipynb", *sizes]) == 0
    (out / "figures/good-mine.svg").write_text("mine")
    assert main(["reproduce", "good", "--full", "-p", "n", "5"]) == 0
    assert claim_ids(out) == ["size.5.[7]", "size.10000.[2, 10]"]
    assert set(files(out / "figures")) == {
        "good-at5.svg",
        "good-mine.svg",
        "other-at10000.svg",
    }
    record = json.loads((out / "run.json").read_text())
    assert record["notebooks"]["good"]["versions"]["numpy"]
    (out / "notebooks/good.ipynb").write_text("my edits")
    before = files(out)
    assert main(["reproduce", "good"]) == 2
    assert "has been edited" in capsys.readouterr().err and files(out) == before


def test_a_failure_names_its_cell_and_stops_nothing_else(source, tmp_path, capsys):
    assert main(["reproduce", "raises", "dies", "good"]) == 1
    report = capsys.readouterr().err
    assert "raises failed: cell 3 (1 / 0): ZeroDivisionError" in report
    assert re.search(r"dies failed: cell 3 \(import os.*\): the kernel died", report)
    assert_no_process_is_left(tmp_path)
    assert set(files(tmp_path / "results")) == {
        "run.json",
        "claims.csv",
        "notebooks/good.ipynb",
        "figures/good-at10.svg",
    }


@pytest.mark.parametrize(("deaths", "status"), [(1, 0), (99, 1)])
def test_a_kernel_that_dies_as_it_starts_is_tried_again(
    deaths, status, source, tmp_path, monkeypatch, capsys
):
    log = tmp_path / "starts"
    startup = tmp_path / "ipython/profile_default/startup"
    startup.mkdir(parents=True)
    (startup / "die.py").write_text(
        f"import os\nwith open({str(log)!r}, 'a') as log: log.write('.')\n"
        f"if os.path.getsize(log.name) <= {deaths}: os._exit(1)"
    )
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    assert main(["reproduce", "good"]) == status
    assert len(log.read_text()) == min(deaths + 1, 3)
    assert ("the kernel died" in capsys.readouterr().err) == bool(status)


def assert_no_process_is_left(folder):
    def is_alive(pid):
        try:
            return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 30
    while any(map(is_alive, (folder / "pids").read_text().split())):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_the_time_limit(source, tmp_path, capsys, monkeypatch):
    late = property(lambda job: 9999 * (tmp_path / "pids").exists())
    monkeypatch.setattr(jobs.Job, "seconds", late)
    assert main(["reproduce", "slow"]) == 1
    assert "time limit" in capsys.readouterr().err and not files(tmp_path / "results")
    assert_no_process_is_left(tmp_path)


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP", "SIGKILL"])
def test_a_signal_keeps_what_had_finished_and_leaves_nothing(name, source, tmp_path):
    command = [
        sys.executable,
        "-c",
        COMMAND,
        "reproduce",
        "good",
        "slow",
        "--jobs",
        "1",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "pids").exists() and process.poll() is None:
            time.sleep(0.1)
        process.send_signal(getattr(signal, name))
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == (-9 if name == "SIGKILL" else 130)
    assert_no_process_is_left(tmp_path)
    with jobs.scratch_folder(tmp_path / "results"):  # as the next run would
        pass
    assert not list(tmp_path.glob("results/.running-*"))
    assert set(files(tmp_path / "results")) == {
        "run.json",
        "claims.csv",
        "notebooks/good.ipynb",
        "figures/good-at10.svg",
    }


def test_a_locked_file_fails_one_notebook_only(source, tmp_path, monkeypatch, capsys):
    replace, refusals = Path.replace, [PermissionError("claims.csv is open")]

    def locked_once(path, target):
        if target.name == "claims.csv" and refusals:
            raise refusals.pop()
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", locked_once)
    assert main(["reproduce", "good", "other"]) == 1
    assert capsys.readouterr().err.count("failed: claims.csv is open") == 1
    assert len(claim_ids(tmp_path / "results")) == 2


def test_modules_in_the_current_folder_a_long_seed_and_an_old_console(source, tmp_path):
    for name in ("pandas", "ipykernel_launcher"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('an impostor')")
    big = str(2**53 + 1)
    command = [sys.executable, "-P", "-c", COMMAND, "reproduce", "good", "--all"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = subprocess.run(
        [*command, "-p", "n", big], env=environment, capture_output=True
    )
    assert result.returncode == 0, result.stderr
    assert f"size.{big}.".encode() in result.stdout and b"-DeltaC" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["1_introductoin"], "Did you mean '1_introduction'?"),
        (["-p", "replicate", "500"], "Did you mean 'replicates'?"),
        (["-p", "n", "1"], "n must be a whole number"),
        (["-p", "n", "many"], "n must be a whole number"),
        (["-p", "replicates", "-5"], "replicates must be a whole number"),
        (
            ["x3_your_data", "-p", "data", "absent.csv", "-p", "response", "y"],
            "no file 'absent.csv'",
        ),
        (["--jobs", "0"], "--jobs"),
    ],
)
def test_a_bad_call_gets_one_line(arguments, message, tmp_path, capsys):
    assert main(["reproduce", *arguments, "--out", str(tmp_path / "out")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not (tmp_path / "out").exists()


def test_list(source, capsys):
    assert main(["list"]) == 0
    assert "good\n    Why?\n    n = 10, n_grid = [1]\n" in capsys.readouterr().out


def test_lab_never_overwrites_and_can_leave_out_solutions(tmp_path):
    (tmp_path / "1_introduction.ipynb").write_text("my edits")
    assert main(["lab", str(tmp_path), "--student", "--copy-only"]) == 0
    assert (tmp_path / "1_introduction.ipynb").read_text() == "my edits"
    for notebook in catalogue.notebooks()[2:]:
        text = (tmp_path / notebook.path.name).read_text(encoding="utf-8")
        assert "Exercise 2" in text and "Solution 1" not in text
        nbformat.validate(nbformat.reads(text, 4))
        cells = json.loads(text)["cells"]
        under = [b for a, b in pairwise(cells) if "**Exercise" in "".join(a["source"])]
        assert under and all(
            c["cell_type"] == "code" and not c["source"] for c in under
        )
    handed_out = "".join(path.read_text("utf-8") for path in tmp_path.glob("*.ipynb"))
    assert not re.search("worked solution|folded solution", handed_out)


def test_student_copies_refuse_a_folder_with_solutions(tmp_path, capsys):
    assert main(["lab", str(tmp_path), "--copy-only"]) == 0
    before = files(tmp_path)
    assert main(["lab", str(tmp_path), "--student", "--copy-only"]) == 2
    assert "solutions" in capsys.readouterr().err and files(tmp_path) == before


def test_a_failed_write_leaves_no_torn_notebook(tmp_path, monkeypatch):
    def disk_full(path, content):
        path.write_text("{")
        raise OSError("no space left")

    monkeypatch.setattr(Path, "write_bytes", disk_full)
    assert main(["lab", str(tmp_path), "--copy-only"]) == 2
    assert not list(tmp_path.iterdir())
