"""Inputs that bring a Dask graph of their own, and many files on a cluster."""

import dask
import dask.array
import numpy as np
import pytest
import xarray as xr
from distributed import Client, get_task_stream

import causaldask as cd
from causaldask.io.opening import open_series
from causaldask.options.inputs import InputOptions
from tests.io.support import frame, noise, through_graph, values

DATA = frame(600, "D")
DATA["wind"] += 0.7 * DATA.sst.shift(1, fill_value=0)


@pytest.fixture(scope="module")
def client():
    quiet = {"dashboard_address": "127.0.0.1:0", "set_as_default": False}
    with Client(processes=False, protocol="tcp://", host="127.0.0.1", n_workers=1, **quiet) as client:
        yield client


def counted(values, log):
    """Every block hangs on one costly task, which notes each time that it runs."""

    def costly():
        with open(log, "a") as file:
            file.write(".")
        return values

    return dask.array.from_delayed(dask.delayed(costly)(), values.shape, float).rechunk({0: 50})


def lazy_table(log):
    columns = counted(DATA.to_numpy(), log)
    return xr.Dataset({name: ("time", columns[:, i]) for i, name in enumerate(DATA)}, {"time": DATA.index})


@pytest.mark.parametrize("on_cluster", [False, True])
def test_a_lazy_input_runs_once_in_a_discovery(on_cluster, client, tmp_path):
    with dask.config.set(scheduler=client.get if on_cluster else None):
        found = cd.discover(lazy_table(tmp_path / "log"), max_lag=2)
    assert (tmp_path / "log").read_text() == "."
    assert found.edges.equals(cd.discover(DATA, max_lag=2).edges)


def test_a_lazy_field_runs_once_in_a_conversion(tmp_path):
    cells = noise(200, 12).reshape(200, 3, 4)
    coords = {"time": DATA.index[:200], "lat": [0, 1, 2], "lon": [0, 1, 2, 3]}
    field = xr.DataArray(counted(cells, tmp_path / "log"), coords, name="sst")
    np.testing.assert_array_equal(xr.open_zarr(cd.convert(field, tmp_path / "out.zarr")).sst, cells)
    assert (tmp_path / "log").read_text() == "."


def test_a_persisted_input_is_not_computed_again(client, tmp_path):
    with dask.config.set(scheduler=client.get), client.as_current():
        persisted = client.persist(lazy_table(tmp_path / "log"))
        np.testing.assert_array_equal(through_graph(open_series(persisted)), DATA)
    assert (tmp_path / "log").read_text() == "."


@pytest.mark.parametrize("options", [{}, {"resample": "5D"}, {"start": "1970-03", "variables": "rain,sst"}])
def test_blocks_reach_every_kind_of_read(options):
    shuffled = DATA.sample(frac=0.9, random_state=0).to_xarray()
    expected = values(open_series(shuffled, InputOptions.of(options)))
    series = open_series(shuffled.chunk(time=(100, 7, 433)), InputOptions.of(options))
    np.testing.assert_array_equal(values(series), expected)
    np.testing.assert_array_equal(through_graph(series), expected)


def test_many_files_are_opened_by_the_workers(client, tmp_path):
    for start in range(0, 600, 15):
        DATA[start : start + 15].to_xarray().to_netcdf(tmp_path / f"{start}.nc")
    with dask.config.set(scheduler=client.get):
        with get_task_stream(client) as stream:
            series = open_series(tmp_path)
        np.testing.assert_array_equal(through_graph(series), DATA)
    assert len(stream.data) == 2


def test_a_plain_dask_array_is_not_computed_when_it_is_opened(tmp_path):
    series = open_series(counted(DATA.to_numpy(), tmp_path / "log"))
    assert not (tmp_path / "log").exists()
    np.testing.assert_array_equal(through_graph(series), DATA)
