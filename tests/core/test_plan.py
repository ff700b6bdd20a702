"""What `plan` answers. How close its times come is a matter for the benchmarks."""

from collections import OrderedDict
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import causaldask as cd
from causaldask.discovery.options import DiscoverOptions
from causaldask.execution.read_sample import ReadSample
from causaldask.io import cache
from causaldask.io.opening import open_series
from tests.core.support import METHODS, chain, counting, members, monthly, write


def with_holes(rows, holes, columns=slice(None)):
    frame = chain(rows)
    frame.iloc[holes, columns] = np.nan
    return frame


CASES = {
    "short": lambda: (chain(40), {}),
    "tall": lambda: (chain(150_000), {}),
    "wide": lambda: (np.random.default_rng(0).normal(size=(300, 66)), {"max_lag": 1}),
    "members": lambda: (members(6, 200), {}),
    "gappy": lambda: (with_holes(2000, slice(None, None, 9), 1), {}),
    "late start": lambda: (with_holes(4000, slice(1200)), {"partitions": 4}),
    "constants": lambda: (chain(500).assign(b=1.0, c=2.0), {}),
    "long lags": lambda: (chain(2000)[["a", "b"]], {"max_lag": 100, "learners": "granger"}),
    "knowledge": lambda: (monthly(chain(900)), {"targets": "c", "window": "30Y", "season": "DJF"}),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("method", METHODS)
def test_a_plan_counts_what_the_run_does(method, case):
    data, options = CASES[case]()
    plan = cd.plan(data, method=method, **options)
    with counting() as work:
        rows = cd.discover(data, method=method, **options).dataset["partition_rows"]
    assert (plan.method, plan.partitions, plan.partition_rows) == (method, rows.size, rows.max())
    assert plan.tasks == work.tasks
    assert 0 < plan.seconds <= plan.cpu_seconds < np.inf and 0 < plan.task_memory <= plan.memory
    assert set(plan.slurm) == {"jobs", "cores", "memory", "walltime"}


def test_the_command_takes_the_arguments_of_discover_and_writes_nothing(run):
    path = write(chain(3000), Path("data.nc"))
    shown = run("plan data.nc --method paper --partitions 6 --store store -o edges.csv").out
    assert "6 of up to 500 rows" in shown and "walltime" in shown
    assert list(Path().iterdir()) == [path]


def test_chunks_that_members_share_count_in_the_memory(monkeypatch):
    monkeypatch.setattr(cache, "_entries", OrderedDict())
    values = np.random.default_rng(0).normal(size=(2000, 1000, 2))
    data = xr.DataArray(values, {"variable": ["a", "b"]}, ("member", "time", "variable"), "values")
    data.chunk(member=50).to_zarr("shared.zarr", consolidated=False)
    data[0].to_zarr("alone.zarr", consolidated=False)
    shared, alone = (
        ReadSample(open_series(f"{name}.zarr", DiscoverOptions()), 16) for name in ("shared", "alone")
    )
    assert 0.5 * values.nbytes < shared.to_be_cached <= values.nbytes and alone.to_be_cached == 0
