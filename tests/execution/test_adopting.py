"""A lazy or persisted array's own tasks run once, wherever the graph runs."""

from contextlib import nullcontext

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client

from causaldask.execution.graph import Graph
from causaldask.execution.profiling import measured
from causaldask.execution.running import compute, lazy

VALUES = np.arange(24.0).reshape(12, 2)
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}


def in_process(**options):
    quiet = {"worker_dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    return Client(processes=False, n_workers=1, **LOOPBACK, **quiet, **options)


@pytest.fixture(scope="module")
def client():
    with in_process(set_as_default=False) as client:
        yield client


@pytest.fixture
def arrays(tmp_path):
    """Two arrays behind one costly task, which signs a file."""

    def costly():
        with (tmp_path / "calls").open("a") as calls:
            calls.write("x")
        return VALUES

    whole = da.from_delayed(dask.delayed(costly)(), VALUES.shape, float).rechunk((4, 2))
    return whole + 1, whole.cumsum(axis=0)


def blocks(graph, array, after=None):
    return graph.adopt(array, [(array.name, i, 0) for i in range(array.numblocks[0])], after)


def two_passes(arrays):
    """Each block less the sum of all, with the sum as a stage of its own."""
    graph = Graph()
    first = blocks(graph, arrays[0])
    total = graph.task("sum", lambda *blocks: np.sum(blocks), *first)
    second = [block for array in arrays for block in blocks(graph, array, total)]
    centred = [graph.task("centre", np.subtract, block, total) for block in second]
    graph.stage([total])
    graph.stage(centred)
    return graph, graph.finish("result", lambda _, *blocks: np.vstack(blocks), *centred)


EXPECTED = np.vstack([VALUES + 1, VALUES.cumsum(axis=0)]) - (VALUES + 1).sum()


@pytest.mark.parametrize("persisted", [None, "here", "on the cluster"])
@pytest.mark.parametrize("runs", ["on threads", "on the cluster", "later", "on another cluster"])
def test_each_task_runs_once(client, arrays, tmp_path, persisted, runs):
    if persisted:
        arrays = dask.persist(*arrays, scheduler=client if persisted == "on the cluster" else "sync")
        arrays = [array * 1 for array in arrays]
    place = in_process(set_as_default=False) if runs == "on another cluster" else nullcontext(client)
    with place as chosen, dask.config.set(scheduler="threads" if runs == "on threads" else chosen):
        graph, last = two_passes(arrays)
        found = lazy(graph, last).compute() if runs == "later" else compute(graph, last)
    np.testing.assert_array_equal(found, EXPECTED)
    assert (tmp_path / "calls").read_text() == "x"


def test_scattered_data_and_tasks_in_the_older_notation(client):
    scattered = da.from_delayed(dask.delayed(np.negative)(client.scatter(VALUES)), VALUES.shape, float)
    older = da.Array({("old", 0, 0): (np.negative, "base"), "base": VALUES}, "old", ((12,), (2,)), float)
    for array in (scattered, older):
        for scheduler in (client, "sync"):
            graph = Graph()
            [block] = blocks(graph, array)
            graph.stage([block])
            with dask.config.set(scheduler=scheduler):
                np.testing.assert_array_equal(
                    compute(graph, graph.finish("x", lambda _, x: x, block)), -VALUES
                )


def test_the_longest_chain_is_measured(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("time.process_time", lambda: clock[0])

    def taking(seconds):
        return lambda *_: clock.__setitem__(0, clock[0] + seconds)

    graph = Graph()
    reads = [graph.task("read", taking(seconds)) for seconds in (1, 2, 3)]
    last = graph.finish("result", taking(0), graph.task("fit", taking(4), *reads[:2]), reads[2])
    with measured() as work:
        taking(2)()
        compute(graph, last)
    assert (work.total, work.serial, work.chain, work.chain_share) == (12, 2, 6, 0.5)
    assert (work.by_kind["read"], work.tasks["read"]) == (6, 3)
