"""SLURM looks at time limits every 30 s, so this mostly waits."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from tests.clusters.support import PATIENCE, assert_same_graph, jobs, slurm_says, study, wait_until


def state(job):
    return re.search(r"JobState=(\w+)", slurm_says("scontrol", "show", "job", job))[1]


@pytest.mark.usefixtures("slurm")
def test_one_job_expires_and_one_retires_in_time(data, clean, learner, profile, tmp_path):
    early = ["--lifetime", "20s", "--lifetime-stagger", "0s"]
    flags = [*yaml.safe_load(profile().read_text())["worker-extra-args"], *early]
    path = profile(jobs=2, worker_extra_args=flags, log_directory=str(tmp_path / "logs"))
    learner.hold()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(study, data, learner, cluster=path)
        try:
            learner.wait_until_held()
            expiring, retiring = wait_until(lambda: len(jobs("RUNNING")) == 2 and jobs("RUNNING"))
            # A worker that is stopped cannot retire, so its job meets the limit.
            slurm_says("scancel", "--signal=STOP", "--full", expiring)
            slurm_says("scontrol", "update", f"JobId={expiring}", "EndTime=now+2")
            log = next((tmp_path / "logs").glob(f"*-{retiring}.log"))
            wait_until(lambda: "worker-lifetime-reached" in log.read_text())
            assert state(retiring) != "TIMEOUT"
            wait_until(lambda: state(expiring) == "TIMEOUT")
        finally:
            learner.release()
        assert_same_graph(running.result(PATIENCE), clean)
    assert set(learner.calls()) - {"driver", expiring, retiring}
