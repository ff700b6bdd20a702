"""Chunking, scheduler, worker count, merge order and column order change nothing."""

import logging
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import dask
import numpy as np
import pytest
from distributed import Client
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import causaldask as cd
from tests.core.support import (
    LONG,
    METHODS,
    PLANTED,
    assert_same,
    chain,
    counting,
    pairs,
    reading_by,
    vote,
    write,
)

# The longest has several batches in the default method, and so a merge.
ROWS = (900, LONG, 280_000)
cases = pytest.mark.parametrize(("method", "rows"), [(method, rows) for method in METHODS for rows in ROWS])
few = settings(derandomize=True, deadline=None, max_examples=3, database=None, phases=[Phase.generate])


@cache
def gappy(rows):
    frame = chain(rows)
    frame.loc[rows // 3 : rows // 3 + 20, "b"] = np.nan
    return frame


def discover(data, method):
    return cd.discover(data, method=method, partitions=9, max_lag=2)


@cache
def reference(method, rows):
    with dask.config.set(scheduler="sync"):
        result = discover(gappy(rows), method)
    assert pairs(result) >= PLANTED
    return result


@cases
@few
@given(share=st.floats(0.07, 0.6), stored=st.booleans())
def test_chunking(method, rows, share, stored):
    frame, chunk = gappy(rows), int(share * rows)
    with TemporaryDirectory() as folder, reading_by(chunk):
        data = write(frame, Path(folder, "a.zarr"), chunk) if stored else frame.to_xarray().chunk(time=chunk)
        with counting() as work:
            result = discover(data, method)
    assert len(set(work.reads)) > 1
    assert_same(result, reference(method, rows))


@cases
@few
@given(columns=st.permutations("zcba"))
def test_column_order(method, rows, columns):
    result = discover(gappy(rows)[columns], method)
    assert result.variables == columns
    assert_same(result, reference(method, rows))
    assert result.edges[["cause", "effect"]].equals(reference(method, rows).edges[["cause", "effect"]])


@cases
@few
@given(threads=st.integers(2, 7), fan_in=st.integers(2, 7))
def test_thread_count_and_shape_of_the_merge_tree(method, rows, threads, fan_in):
    with (
        dask.config.set(scheduler="threads", num_workers=threads),
        patch("causaldask.execution.graph.FAN_IN", fan_in),
        patch("causaldask.ensemble.paper.tasks.FAN_IN", fan_in),
    ):
        result = discover(gappy(rows), method)
    assert_same(result, reference(method, rows))


@pytest.mark.parametrize("method", METHODS)
def test_a_seed_follows_the_partition_and_not_the_thread(method):
    def p_values(seed, scheduler):
        with dask.config.set(scheduler=scheduler):
            result = cd.discover(
                chain(900), method=method, learners=["pcmci-rcot"], partitions=3, max_lag=1, seed=seed
            )
        return result.dataset["edge_p_value"]

    assert p_values(1, "sync").equals(p_values(1, "threads"))
    assert not p_values(1, "sync").equals(p_values(2, "sync"))


class TestOnACluster:
    @pytest.fixture(scope="class", params=[1, 3])
    @classmethod
    def client(cls, request):
        local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None, "processes": False}
        with Client(n_workers=request.param, threads_per_worker=1, **local) as client:
            yield client

    @cases
    def test_the_result_is_the_same(self, client, method, rows, tmp_path):
        path, warned = write(gappy(rows), tmp_path / "a.zarr", rows // 3), []
        listener = logging.Handler(logging.WARNING)
        listener.emit = warned.append
        with (
            patch.object(logging.getLogger("distributed.scheduler"), "handlers", [listener]),
            counting() as here,
        ):
            result = discover(path, method)
        assert not any(kind.startswith(("read", "learn")) for kind in here.tasks)
        assert not [record.getMessage() for record in warned]
        assert_same(result, reference(method, rows))

    def test_a_failing_task_is_an_error(self, client):
        with pytest.raises(ZeroDivisionError, match="the script fails"):
            vote("yy!y")
