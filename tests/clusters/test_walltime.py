"""SLURM's shortest time limit is a minute, so this mostly waits."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.clusters.support import PATIENCE, assert_same_graph, jobs, slurm_says, study, wait_until


def state(job):
    return re.search(r"JobState=(\w+)", slurm_says("scontrol", "show", "job", job))[1]


@pytest.mark.usefixtures("slurm")
def test_one_job_expires_and_one_retires_in_time(data, clean, learner, profile, tmp_path):
    path = profile(jobs=2, walltime="00:01:00", log_directory=str(tmp_path / "logs"))
    learner.hold()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(study, data, learner, cluster=path)
        try:
            learner.wait_until_held()
            expiring, retiring = wait_until(lambda: len(jobs("RUNNING")) == 2 and jobs("RUNNING"))
            # A worker that is stopped cannot retire, so its job meets the limit.
            slurm_says("scancel", "--signal=STOP", "--full", expiring)
            log = next((tmp_path / "logs").glob(f"*-{retiring}.log"))
            wait_until(lambda: "worker-lifetime-reached" in log.read_text())
            assert state(retiring) != "TIMEOUT"
            wait_until(lambda: state(expiring) == "TIMEOUT")
        finally:
            learner.release()
        assert_same_graph(running.result(PATIENCE), clean)
    assert set(learner.calls()) - {"driver", expiring, retiring}
