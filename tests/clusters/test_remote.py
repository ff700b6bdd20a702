"""Clusters that the user started."""

import logging
import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack
from functools import partial

import dask
import pytest
from distributed import Client, LocalCluster

from causaldask.errors import ClusterError, InputError
from causaldask.execution.clusters import watchdog
from causaldask.execution.clusters.entry import cluster, connect
from causaldask.execution.graph import Graph
from causaldask.execution.limits import check_task_memory
from causaldask.execution.running import compute
from causaldask.options.cluster import ClusterOptions
from tests.clusters.support import PATIENCE, answer, blas_threads, older_library, wait_until

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


@pytest.fixture
def client():
    """The user's own client, with no workers yet."""
    where = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    quiet = {"worker_dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=0, processes=False, **where, **quiet) as local, Client(local) as client:
        yield client


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(watchdog, "STATUS_INTERVAL", 0)


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def run(program, *arguments, **environment):
            command = [sys.executable, "-P", "-m", f"distributed.cli.dask_{program}", *LOOPBACK, *arguments]
            process = stack.enter_context(subprocess.Popen(command, env=os.environ | environment))
            stack.callback(process.kill)
            return process

        yield run


def finish(client):
    """Waits as a study does."""
    graph = Graph()
    sums = [graph.task("add", partial(sum, numbers)) for numbers in ([1, 2], [3, 4])]
    graph.stage(sums)
    return compute(graph, graph.finish("result", lambda _, *values: list(values), *sums))


def test_a_healthy_cluster_is_left_as_it_was_found(client, tmp_path):
    client.cluster.scale(1)
    client.wait_for_workers(1)
    before = blas_threads()
    with connect(ClusterOptions(), [tmp_path / "store" / "yet to be made", "s3://bucket/data.zarr"]):
        assert finish(client) == [3, 7]
        assert answer(client.submit(blas_threads)) == {1}
    assert blas_threads() == before


@pytest.mark.parametrize(("change", "message"), [("unlink", "cannot see"), ("touch", "a file of 0 bytes")])
def test_a_late_worker_must_see_the_input(client, tmp_path, change, message):
    data = tmp_path / "data.csv"
    data.write_text("a,b\n")
    own = client.submit(sum, [5, 6])
    with pytest.raises(ClusterError, match=f"{message}.*data.csv"), connect(ClusterOptions(), [data]):
        data.unlink()
        if change == "touch":
            data.touch()
        threading.Timer(0.5, client.cluster.scale, [1]).start()
        finish(client)
        pytest.fail("a result of that worker was accepted")
    assert answer(own) == 11
    assert finish(client) == [3, 7]


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("causaldask.py", "raise ImportError", r"causaldask missing \(the driver has"),
        (
            "sitecustomize.py",
            "import sys; sys.version = '3.99' + sys.version[4:]",
            r"Python 3\.99 \(the driver",
        ),
        ("notes.txt", "", r"tigramite 0\.0\.1 \(the driver has"),
    ],
)
def test_a_worker_must_have_the_drivers_versions(client, start, tmp_path, file, text, message):
    older = older_library(tmp_path, "tigramite")
    (older / file).write_text(text)
    start("worker", client.scheduler.address, "--no-nanny", PYTHONPATH=str(older))
    for _joins in ("during the study", "before it"):
        with pytest.raises(ClusterError, match=message), connect(ClusterOptions()):
            finish(client)


def test_a_small_driver_may_run_large_tasks_on_a_cluster(client):
    check_task_memory(1e15, "use less")
    check_task_memory(1e15, "use less", ClusterOptions(cluster="site.yaml"))
    with pytest.raises(InputError, match="use less"):
        check_task_memory(1e15, "use less", ClusterOptions(workers=2))


def test_a_wait_for_workers_is_explained(client, caplog):
    with caplog.at_level(logging.INFO, "causaldask"), connect(ClusterOptions()):
        assert wait_until(lambda: "has no workers" in caplog.text)


def test_workers_that_pause_for_good_are_an_error(client, start, monkeypatch):
    monkeypatch.setattr(watchdog, "PAUSE_PATIENCE", 0.3)
    start("worker", client.scheduler.address, "--no-nanny", "--memory-limit", "10MB")
    wait_until(lambda: any(w.status.name == "paused" for w in client.cluster.scheduler.workers.values()))
    with pytest.raises(ClusterError, match="paused for lack of memory"), connect(ClusterOptions()):
        finish(client)


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_a_scheduler_that_goes_away_is_an_error(start, tmp_path, ending):
    file = tmp_path / "scheduler.json"
    scheduler = start("scheduler", "--port", "0", "--scheduler-file", file)
    wait_until(lambda: file.exists() and file.read_text().endswith("}"))
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "5s"}),
        pytest.raises(ClusterError, match="lost the scheduler"),
        cluster(scheduler=file) as client,
    ):
        threading.Timer(0.5, getattr(scheduler, ending)).start()
        finish(client)


def test_a_scheduler_must_have_causaldask(start, tmp_path):
    file = tmp_path / "scheduler.json"
    (tmp_path / "causaldask.py").write_text("__version__ = '0.0.1'")
    start("scheduler", "--port", "0", "--scheduler-file", file, PYTHONPATH=str(tmp_path))
    wait_until(lambda: file.exists() and file.read_text().endswith("}"))
    with pytest.raises(ClusterError, match=r"scheduler at .* causaldask 0\.0\.1"), cluster(scheduler=file):
        pass


@pytest.mark.parametrize("accepts", [False, True])
def test_an_unreachable_or_silent_scheduler_is_an_error(accepts):
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        deaf.bind(("127.0.0.1", 0))
        if accepts:
            deaf.listen()
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(ClusterError, match=f"cannot join .*{address}"), cluster(scheduler=address):
            pass


def test_a_worker_that_leaves_before_it_is_checked_is_not_waited_for(client):
    client.cluster.scale(2)
    client.wait_for_workers(2)
    leaving, dog = client.cluster.workers[0], watchdog.Watchdog(client, [], is_ours=False)
    client.loop.add_callback(leaving.stop)
    client.loop.add_callback(client.loop.call_later, 1, leaving.close)
    with dask.config.set({"distributed.comm.timeouts.connect": "1h"}):
        checking = threading.Thread(target=dog.admit_newcomers, daemon=True)
        checking.start()
        checking.join(PATIENCE)
    assert not checking.is_alive() and not dog.met_unfit_worker
    dog.stop()
