import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urljoin, urlsplit
from urllib.request import ProxyHandler, build_opener

import dask
import psutil
import pytest
from distributed import Client

from causaldask.errors import ClusterError
from causaldask.execution.clusters.entry import cluster, connect
from causaldask.execution.clusters.private import write_keys
from causaldask.options.cluster import ClusterOptions
from tests.clusters.support import (
    PATIENCE,
    answer,
    assert_same_graph,
    blas_threads,
    listening_hosts,
    study,
    wait_until,
)

fetch = build_opener(ProxyHandler({})).open


@pytest.fixture(scope="class")
def client():
    with cluster(workers=2) as client:
        yield client


class TestRunningCluster:
    def test_it_is_current_with_its_workers(self, client):
        with connect(ClusterOptions()) as current:
            assert current is client is Client.current()
        assert list(client.nthreads().values()) == [1, 1]
        assert answer(client.submit(blas_threads)) == {1}

    def test_a_study_gives_the_graph_of_threads(self, client, data, learner):
        with dask.config.set(scheduler="threads"):
            clean = study(data, learner)
        assert_same_graph(study(data, learner), clean)
        assert "learn-held" in client.cluster.scheduler.task_prefixes

    def test_everything_listens_on_loopback_with_private_keys(self, client):
        assert listening_hosts(client) == {"127.0.0.1"}
        assert all(address.startswith("tls://") for address in [client.scheduler.address, *client.nthreads()])
        key = Path(client.security.tls_worker_key)
        assert key.stat().st_mode & 0o077 == key.parent.stat().st_mode & 0o077 == 0

    def test_the_dashboard_answers_only_at_its_secret_address(self, client):
        assert b"Dask" in fetch(client.dashboard_link).read()
        for page in ("/", "/status", "/sitemap.json", "/info/main/logs.html", "/json/identity.json"):
            with pytest.raises(HTTPError, match="404"):
                fetch(urljoin(client.dashboard_link, page))

    def test_the_certificate_lets_a_second_client_in(self, client):
        cert, key = client.security.tls_client_cert, client.security.tls_client_key
        with cluster(
            scheduler=client.scheduler.address, tls_ca_file=cert, tls_cert=cert, tls_key=key
        ) as second:
            assert answer(second.submit(sum, [1, 2])) == 3
        assert Client.current() is client

    @pytest.mark.parametrize("brings", ["no TLS", "no certificate", "another certificate"])
    def test_a_client_without_the_certificate_is_refused(self, client, tmp_path, brings):
        address, options = client.scheduler.address, {}
        if brings == "no TLS":
            address = address.replace("tls:", "tcp:")
        elif brings == "another certificate":
            own = write_keys(tmp_path)
            options = {"tls_cert": own.tls_client_cert, "tls_key": own.tls_client_key}
            options["tls_ca_file"] = client.security.tls_ca_file
        with (
            dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
            pytest.raises(ClusterError, match="cannot join"),
            cluster(scheduler=address, **options),
        ):
            pass

    def test_a_workers_or_the_dashboards_address_is_no_scheduler(self, client):
        cert, key = client.security.tls_client_cert, client.security.tls_client_key
        keys = {"tls_ca_file": cert, "tls_cert": cert, "tls_key": key}
        with pytest.raises(ClusterError, match="a Worker"), cluster(scheduler=min(client.nthreads()), **keys):
            pass
        with (
            dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
            pytest.raises(ClusterError, match="cannot join"),
            cluster(scheduler=urlsplit(client.dashboard_link).netloc),
        ):
            pass

    def test_a_task_that_kills_its_workers_is_named_and_they_are_replaced(self, client):
        client.cluster.scheduler.allowed_failures = 1
        with pytest.raises(ClusterError, match="task fatal was on 2 workers"), connect(ClusterOptions()):
            answer(client.submit(os._exit, 1, key="fatal"))
        client.wait_for_workers(2, PATIENCE)
        assert answer(client.submit(sum, [2, 2])) == 4


def test_without_a_cluster_nothing_large_is_imported():
    code = """
import sys
from causaldask.execution.clusters.entry import connect
from causaldask.options.cluster import ClusterOptions
with connect(ClusterOptions(), ["/"]) as client:
    print(client, {"distributed", "dask", "numpy", "yaml"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "None set()\n"


def test_a_worker_that_dies_at_start_gives_its_last_words(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import os; print('no licence', flush=True); os._exit(3)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(ClusterError, match=r"status 3:\s+no licence"), cluster(workers=2):
        pass
    assert not list(tmp_path.glob("causaldask-*"))


UNGUARDED = """
import time
from causaldask.execution.clusters.entry import cluster
from beside import double

print("started", flush=True)
with cluster(workers=1) as client:
    answer, endless = client.submit(double, 21).result(), client.submit(time.sleep, 600)
    while not any(client.call_stack().values()):
        time.sleep(0.05)
    print(answer, flush=True)
    endless.result()
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_script_needs_no_main_guard_and_leaves_nothing(tmp_path, ending):
    (tmp_path / "script.py").write_text(UNGUARDED)
    (tmp_path / "beside.py").write_text("def double(x): return 2 * x")
    command, environment = [sys.executable, tmp_path / "script.py"], os.environ | {"TMPDIR": str(tmp_path)}
    with psutil.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as driver:
        lines = [driver.stdout.readline(), driver.stdout.readline()]
        children = driver.children(recursive=True)
        driver.send_signal(ending)
    assert lines == ["started\n", "42\n"]
    wait_until(lambda: all(not child.is_running() or child.status() == "zombie" for child in children), 20)
    assert not list(tmp_path.glob("causaldask-*"))
