"""Starting, scaling and giving up, on a real SLURM."""

import logging
import os
import re
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest

from causaldask.errors import ClusterError
from causaldask.execution.clusters import queue
from causaldask.execution.clusters.entry import cluster, connect
from causaldask.execution.clusters.supervised import TICK
from causaldask.options.cluster import ClusterOptions
from tests.clusters.support import (
    PATIENCE,
    answer,
    blas_threads,
    jobs,
    listening_hosts,
    older_library,
    slurm_says,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("slurm")


@contextmanager
def fails(profile, message):
    with pytest.raises(ClusterError, match=message), cluster(profile) as client:
        yield client
        answer(client.submit(sum, [1, 2]))


def test_shell_characters_stay_text_and_listeners_stay_on_loopback(profile, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    text = "a b'c\"d #e %j $(touch made) `touch made`; touch made"
    folder = tmp_path / text
    path = profile(
        shared_temp_directory=str(folder / "keys"),
        log_directory=str(folder / "logs"),
        local_directory=str(folder / "spill"),
        job_extra_directives=['--comment="it\'s; touch made"'],
        job_script_prologue=["export GREETING=hello"],
    )
    with caplog.at_level(logging.INFO, "causaldask"), cluster(path) as client:
        assert answer(client.submit(os.getenv, "GREETING")) == "hello"
        assert answer(client.submit(blas_threads)) == {1}
        assert listening_hosts(client) == {"127.0.0.1"}
        assert slurm_says("squeue", "--noheader", "--format=%k", "--states=RUNNING") == "it's; touch made\n"
        assert client.dashboard_link in caplog.text
    assert "ssh -N -L" in caplog.text
    assert "Start worker at" in next((folder / "logs").iterdir()).read_text()
    assert (folder / "spill").is_dir()
    assert not list((folder / "keys").iterdir())
    assert {entry.name for entry in tmp_path.iterdir()} == {text, path.name}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"queue": "absent"}, "rejected the job.*invalid partition"),
        ({"memory": "900GB"}, "rejected the job.*Memory specification"),
        ({"walltime": "2:00:00"}, "never start.*Partition(TimeLimit|Config)"),
        ({"python": "/absent/python"}, r"no worker could start(.|\n)*/absent/python: No such file"),
    ],
)
def test_jobs_that_cannot_run_end_with_the_cause(profile, changes, message):
    with pytest.raises(ClusterError, match=message), cluster(profile(**changes)) as client:
        client.wait_for_workers(1, PATIENCE)


def test_a_log_folder_that_nodes_lack_is_named(profile, tmp_path):
    logs = tmp_path / "logs"
    with fails(
        profile(log_directory=str(logs), job_extra_directives=["--hold"]), "wrote nothing in .*logs"
    ) as client:
        held = wait_until(jobs)
        logs.rmdir()
        client.cluster.new_spec["options"]["job_extra_directives"].remove("--hold")
        slurm_says("scontrol", "release", *held)


def test_a_replacement_that_is_rejected_ends_with_the_cause(profile):
    try:
        with fails(profile(job_extra_directives=["--hold"]), "rejected the job.*partition not available"):
            slurm_says("scontrol", "update", "PartitionName=debug", "State=DRAIN")
            slurm_says("scancel", *jobs())
    finally:
        slurm_says("scontrol", "update", "PartitionName=debug", "State=UP")


def test_nodes_in_maintenance_are_an_ordinary_wait(profile, caplog):
    slurm_says("scontrol", "update", "NodeName=n[1-2]", "State=DRAIN", "Reason=maintenance")
    try:
        with caplog.at_level(logging.INFO, "causaldask"), cluster(profile()):
            assert wait_until(lambda: re.search("in the SLURM queue .*(DRAINED|NotAvail)", caplog.text))
    finally:
        slurm_says("scontrol", "update", "NodeName=n[1-2]", "State=RESUME")


def test_a_partition_with_too_few_nodes_for_now_is_an_ordinary_wait(profile, caplog):
    with (
        caplog.at_level(logging.INFO, "causaldask"),
        cluster(profile(job_extra_directives=["--hold"])) as client,
    ):
        try:
            slurm_says("scontrol", "update", "PartitionName=debug", "MaxNodes=0")
            slurm_says("scontrol", "release", *jobs())
            assert wait_until(lambda: "in the SLURM queue (PartitionNodeLimit)" in caplog.text, 20)
        finally:
            slurm_says("scontrol", "update", "PartitionName=debug", "MaxNodes=UNLIMITED")
        assert answer(client.submit(sum, [1, 2])) == 3


def test_the_profile_wins_over_the_environment_and_only_our_jobs_are_cancelled(profile):
    other = slurm_says("sbatch", "--parsable", "--hold", "-o/dev/null", "--wrap=true").strip()
    variables = {
        **{"SBATCH_TIMELIMIT": "1", "SBATCH_PARTITION": "absent", "SBATCH_JOB_NAME": "theirs"},
        **{"SBATCH_WAIT": "1", "SBATCH_ARRAY_INX": "1-3", "SBATCH_EXPORT": "NONE", "SBATCH_MEM_PER_CPU": "7"},
        **{"SBATCH_CLUSTERS": "elsewhere", "SLURM_CLUSTERS": "elsewhere", "SBATCH_ACCOUNT": "from the shell"},
        **{"SCANCEL_STATE": "SUSPENDED", "SCANCEL_INTERACTIVE": "true", "SQUEUE_STATES": "SUSPENDED"},
    }
    path = profile(jobs=2, queue="debug", walltime="20", job_extra_directives=["--exclusive", "-w n1"])
    with pytest.MonkeyPatch.context() as shell:
        for name, value in variables.items():
            shell.setenv(name, value)
        with cluster(path) as client:
            assert answer(client.submit(os.getenv, "SLURM_CONF")) == os.environ["SLURM_CONF"]
            asked = subprocess.check_output(
                ["squeue", "-h", "-o%l|%P|%a", "-n", client.cluster.job_name],
                env=queue.environment(),
                text=True,
            )
            with suppress(ClusterError):
                queue.cancel(client.cluster.job_name, other)
    assert asked.splitlines() == ["20:00|debug|from the shell"] * 2
    assert jobs() == [other]
    slurm_says("scancel", other)


def test_work_that_outlasts_every_job_is_not_redone_for_ever(profile, tmp_path):
    def endless(_):
        (tmp_path / f"{os.environ['SLURM_JOB_ID']}.job").touch()
        time.sleep(600)

    with pytest.raises(ClusterError, match=r"3 jobs in a row .* the walltime"), cluster(profile()) as client:
        future = client.submit(endless, client.submit(abs, 1))
        for _ in range(3):
            (job,) = wait_until(lambda: list(tmp_path.glob("*.job")))
            job.unlink()
            time.sleep(2 * TICK)
            slurm_says("scancel", "--signal=KILL", "--full", job.stem)
        answer(future)


def test_workers_with_other_versions_are_named(profile, tmp_path):
    older = older_library(tmp_path, "pgmpy")
    with fails(profile(job_script_prologue=[f"export PYTHONPATH={older}"]), r"pgmpy 0\.0\.1"):
        pass


def test_an_input_that_only_the_driver_sees_is_named(profile, tmp_path):
    with (tmp_path / "data.csv").open("w") as file:
        private = f"/proc/self/fd/{os.dup2(file.fileno(), 900)}"
        with fails(profile(), f"cannot see '{private}'") as client, connect(ClusterOptions(), [private]):
            answer(client.submit(sum, [3, 4]))
    os.close(900)


def test_a_queue_wait_shows_its_reason_and_scaling_follows_the_work(profile, caplog, monkeypatch):
    monkeypatch.setattr("causaldask.execution.clusters.slurm.IDLE_CHECKS", 2)
    hog = slurm_says("sbatch", "--parsable", "--nodes=2", "--exclusive", "-o/dev/null", "--wrap=sleep 600")
    path = profile(jobs=None, maximum_jobs=1, cores=2, processes=2)
    with caplog.at_level(logging.INFO, "causaldask"), cluster(path) as client:
        future = client.submit(sum, [1, 2])
        wait_until(lambda: "1 of 1 jobs in the SLURM queue (Resources)" in caplog.text)
        pending = jobs("PENDING")
        time.sleep(3)
        assert jobs("PENDING") == pending, "the job keeps its place in the queue"
        slurm_says("scancel", hog.strip())
        assert answer(future) == 3
        slurm_says("scancel", *pending)
        wait_until(lambda: set(jobs("RUNNING")) - set(pending))
        client.wait_for_workers(2, PATIENCE)
        del future
        wait_until(lambda: not jobs())
