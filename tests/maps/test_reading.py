"""How a field is stored, cut or scheduled changes nothing, and each value is read once."""

import tracemalloc

import dask
import numpy as np
import pytest
import xarray as xr

import causaldask as cd
from causaldask.execution.store import RunStore
from causaldask.io.reading.arrays import ChunkedArray
from causaldask.spatial import bands as maps_reading
from tests.maps.fields import as_field, planted, with_modes


@pytest.fixture
def small_bands(monkeypatch):
    monkeypatch.setattr(maps_reading, "BAND_VALUES", 6000)
    monkeypatch.setattr(maps_reading, "MOST_VALUES", 30000)


@pytest.fixture
def values_read(monkeypatch):
    sizes, read = [], ChunkedArray.read

    def counting(self, index):
        values = read(self, index)
        sizes.extend([values.size] * (values.ndim == 3))
        return values

    monkeypatch.setattr(ChunkedArray, "read", counting)
    return sizes


def chunked(field, folder, chunks):
    field.to_netcdf(
        folder / "sst.nc", encoding={"sst": {"chunksizes": chunks, "zlib": True} if chunks else {}}
    )
    return folder / "sst.nc"


@pytest.fixture(scope="module")
def expected():
    return cd.map(*planted()).dataset


@pytest.mark.parametrize("chunks", [None, (1, 12, 24), (400, 2, 5), (50, 5, 24)])
def test_every_layout_is_read_once(tmp_path, expected, small_bands, values_read, chunks):
    field, index = planted()
    (tmp_path / "scratch").mkdir()
    found = cd.map(chunked(field, tmp_path, chunks), index, scratch=tmp_path / "scratch")
    xr.testing.assert_allclose(found.dataset, expected)
    assert sum(values_read) == field.size
    assert not list((tmp_path / "scratch").iterdir())


def test_files_of_a_few_years_and_lazy_arrays(tmp_path, expected, small_bands):
    field, index = planted()
    for start in range(0, 400, 50):
        field[start : start + 50].to_netcdf(tmp_path / f"part{start}.nc")
    with xr.open_dataset(chunked(field, tmp_path, (1, 12, 24))) as lazy:
        for source in (tmp_path / "part*.nc", lazy, lazy["sst"], field.chunk(time=7)):
            xr.testing.assert_allclose(cd.map(source, index).dataset, expected)


def test_regrouping_keeps_double_precision(tmp_path, expected, small_bands):
    field, index = planted()
    found = cd.map(chunked(field.astype(float) + 1e7, tmp_path, (1, 12, 24)), index)
    xr.testing.assert_allclose(found.dataset, expected, rtol=1e-4)


def test_memory_stays_far_below_the_field(tmp_path, monkeypatch, expected):
    monkeypatch.setattr(maps_reading, "BAND_VALUES", 100_000)
    monkeypatch.setattr(maps_reading, "MOST_VALUES", 400_000)
    monkeypatch.setattr("causaldask.io.series.BLOCK_VALUES", 100_000)
    field = as_field(np.random.default_rng(0).standard_normal((600, 100, 100)))
    field.to_netcdf(tmp_path / "sst.nc", encoding={"sst": {"chunksizes": (1, 100, 100)}})
    cd.map(tmp_path / "sst.nc", "nino34")  # so that importing and compiling are not counted
    tracemalloc.start()
    with dask.config.set(scheduler="synchronous"):
        found = cd.map(tmp_path / "sst.nc", "nino34")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.dataset["p_value"].count() == 10_000
    assert peak < field.nbytes / 4


def test_a_missing_scratch_folder_is_refused(tmp_path, small_bands):
    with pytest.raises(cd.InputError, match="--scratch"):
        cd.map(chunked(planted()[0], tmp_path, (1, 12, 24)), "nino34", scratch=tmp_path / "absent")


def test_a_store_spares_the_reading_until_something_changes(tmp_path, expected, small_bands, values_read):
    field, index = planted()
    path, store = chunked(field, tmp_path, (1, 12, 24)), tmp_path / "store"
    index.rename_axis("time").to_csv(driver := tmp_path / "index.csv")
    cd.map(path, driver, store=store)
    values_read.clear()
    xr.testing.assert_allclose(cd.map(path, driver, store=store).dataset, expected)
    assert not values_read
    (run,) = RunStore.open(store).runs().values()
    assert run["kind"] == "map"
    assert set(run["entries"].values()) == {entry.name for entry in (store / "entries").iterdir()}
    for change in ({"max_lag": 2}, {"season": "DJF"}, {"start": "1970"}, {"region": "tropics"}):
        stored, fresh = cd.map(path, driver, store=store, **change), cd.map(path, driver, **change)
        xr.testing.assert_identical(stored.dataset, fresh.dataset)
    (-index).rename_axis("time").to_csv(driver)
    xr.testing.assert_allclose(cd.map(path, driver, store=store).dataset["strength"], -expected["strength"])


def test_modes_are_the_same_in_bands_and_from_a_store(tmp_path, small_bands, values_read):
    field, options = with_modes()[0], {"modes": 3, "method": "paper", "learners": ["granger"]}
    path = chunked(field, tmp_path, (1, 12, 24))
    banded = cd.modes(path, store=tmp_path / "store", **options)
    stored = cd.modes(path, store=tmp_path / "store", **options)
    assert sum(values_read) == field.size
    xr.testing.assert_identical(stored.dataset, banded.dataset)
    xr.testing.assert_allclose(cd.modes(field, **options).series, banded.series, atol=1e-3)


def test_worker_processes_give_the_same_map(tmp_path, monkeypatch, expected, small_bands):
    monkeypatch.chdir(tmp_path)
    field, index = planted()
    found = cd.map(chunked(field, tmp_path, (1, 12, 24)), index, workers=1)
    xr.testing.assert_allclose(found.dataset, expected)
