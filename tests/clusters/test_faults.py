"""Whole studies on a real SLURM. Each fault must give the graph of a clean run."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import causaldask as cd
from tests.clusters.support import (
    CLUSTER,
    FREE_CALLS,
    PARTITIONS,
    PATIENCE,
    assert_same_graph,
    jobs,
    slurm_says,
    study,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("slurm")

DRIVER = """
import sys
from pathlib import Path
from tests.clusters.support import Held, study

data, folder, profile = map(Path, sys.argv[1:])
study(data, Held(folder), cluster=profile, store=folder / "store")
"""


@pytest.fixture
def held_driver(data, learner, profile):
    """A driver in mid-run, with one job at work and one that waits for a node."""
    path = profile(jobs=2, job_extra_directives=["--exclusive", "--nodelist=n1"])
    learner.hold()
    command = [sys.executable, "-c", DRIVER, data, learner.folder, path]
    with subprocess.Popen(command, cwd=CLUSTER.parent, start_new_session=True) as driver:
        try:
            learner.wait_until_held()
            assert len(jobs("RUNNING")) == len(jobs("PENDING")) == 1
            yield driver
        finally:
            driver.kill()


def test_the_driver_runs_as_a_job(data, profile, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    arguments = ["discover", data, "--cluster", profile(), "-o", "my edges.csv"]
    driver = slurm_says("sbatch", "--parsable", "--time=10", CLUSTER / "driver.sbatch", *arguments).strip()
    wait_until(lambda: driver not in jobs())
    assert "ssh -N -L" in (tmp_path / f"causaldask-{driver}.log").read_text()
    cd.discover(data).save("local.csv")
    pd.testing.assert_frame_equal(pd.read_csv("my edges.csv"), pd.read_csv("local.csv"))


def test_the_workflow_script_finds_the_true_links(profile, tmp_path):
    script = CLUSTER.parent / "workflows" / "slurm_run.py"
    command = [sys.executable, script, profile(), tmp_path / "run", "--rows", "24000", "--partitions", "4"]
    subprocess.run(command, check=True, timeout=PATIENCE)
    found, truth = (pd.read_csv(tmp_path / "run" / name) for name in ("edges.csv", "data.truth.csv"))
    assert set(zip(found.cause, found.effect, strict=True)) >= set(
        zip(truth.cause, truth.effect, strict=True)
    )


def test_every_job_is_cancelled_in_mid_run(data, clean, learner, profile):
    learner.hold()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(study, data, learner, cluster=profile(jobs=2))
        try:
            learner.wait_until_held()
            first = jobs()
            slurm_says("scancel", *first)
            wait_until(lambda: len(set(jobs()) - set(first)) == 2)
        finally:
            learner.release()
        assert_same_graph(running.result(PATIENCE), clean)
    assert set(learner.calls()) - {"driver", *first}


def test_a_killed_driver_leaves_nothing_and_resumes(held_driver, data, clean, learner, profile, keys):
    held_driver.kill()
    wait_until(lambda: not jobs("PENDING,RUNNING,COMPLETING") and not list(keys.iterdir()))
    learner.release()
    before = len(learner.calls())
    assert_same_graph(study(data, learner, cluster=profile(), store=learner.folder / "store"), clean)
    assert len(learner.calls()) - before == PARTITIONS - FREE_CALLS


@pytest.mark.parametrize(
    ("ending", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, -signal.SIGINT)], ids=["SIGTERM", "Ctrl-C"]
)
def test_an_interrupted_driver_cleans_up_before_it_exits(held_driver, keys, ending, status):
    assert list(keys.glob("*/key.pem"))
    os.killpg(held_driver.pid, ending)
    assert held_driver.wait(PATIENCE) == status
    assert not jobs()
    assert not list(keys.iterdir())
