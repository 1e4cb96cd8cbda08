"""Refitting on joblib's workers."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.tree import ExtraTreeRegressor

from cvlib import assess, work
from cvlib.validation import workers

X = np.random.default_rng(0).normal(size=(40, 3))
Y = X[:, 0]


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(workers, "_repaid", lambda seconds: seconds > 0)


def test_any_number_of_workers_gives_one_result_even_unseeded(eager):
    def predictions(n_jobs):
        np.random.seed(0)  # noqa: NPY002
        return assess(ExtraTreeRegressor(), X, Y, n_jobs=n_jobs).predictions

    assert_array_equal(predictions(1), predictions(2))


def test_a_class_defined_on_the_spot_runs_on_workers_and_its_failure_is_named(eager):
    class Where(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            assert 99 in y or y.max() < 50, "no outlier"
            return self

        def predict(self, X):
            return np.full(len(X), os.getpid())

    assert set(assess(Where(), X, Y, n_jobs=2).predictions.round()) - {os.getpid()}
    with pytest.raises(ValueError, match=r"Where failed on split 39: .*no outlier"):
        assess(Where(), X, np.r_[Y[:38], 60, 99], n_jobs=2)


def test_short_work_starts_no_workers():
    code = (
        "import multiprocessing, cvlib; from sklearn.dummy import DummyRegressor\n"
        "cvlib.assess(DummyRegressor(), None, range(10))\n"
        "assert not multiprocessing.active_children()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_redirected_log_is_not_flooded(capsys):
    with work.progress("counting", 200, "step", shown=True) as advance:
        advance.__self__.mininterval = 0
        for _ in range(200):
            advance(1)
    assert 2 < capsys.readouterr().err.count("counting") <= work.MOST_LOGGED_UPDATES + 2


def test_importing_changes_nothing_outside():
    code = """
import os, signal, threading, tracemalloc, warnings
import joblib, numpy, pandas, scipy.stats, sklearn.linear_model, threadpoolctl, tqdm
def state():
    return (dict(os.environ), list(warnings.filters), numpy.geterr(),
            threading.active_count(), threadpoolctl.threadpool_info(),
            sklearn.get_config(), signal.getsignal(signal.SIGINT))
before, hooks = state(), []
os.register_at_fork = lambda **hook: hooks.append(hook)
tracemalloc.start()
from cvlib import assess, compare, design_variance, simulate_choice
assert state() == before and not hooks
kept, peak = tracemalloc.get_traced_memory()
assert peak - kept < 1e7  # freeing a large array would retune malloc
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_stops_the_workers(tmp_path):
    code = """
import os, pathlib, signal, time, cvlib
signal.signal(signal.SIGINT, signal.default_int_handler)
main = os.getpid()
class Slow:
    def fit(self, X, y):
        if os.getpid() != main:
            pathlib.Path(f"{os.getpid()}.pid").touch()
        time.sleep(0.3 if os.getpid() == main else 600)
    def predict(self, X):
        return [0] * len(X)
cvlib.assess(Slow(), None, range(50), n_jobs=2)
"""
    command = [sys.executable, "-c", code]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        while not list(tmp_path.glob("*.pid")) and process.poll() is None:
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
    assert not [f for f in tmp_path.glob("*.pid") if psutil.pid_exists(int(f.stem))]
