"""Grids, gaps, members and several fields; files, figures, stores and clusters."""

import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import causaldask as cd
from benchmarks._network_fields import flow_correlations
from causaldask.cli import main
from causaldask.execution.store import RunStore
from causaldask.spatial import bands
from tests.maps.test_figures import drawn
from tests.network.fields import assert_finds, small


@pytest.fixture(scope="module")
def expected():
    return cd.network(small().field)


def curvilinear(data):
    north, east = (array.values for array in xr.broadcast(data.lat, data.lon))
    return (
        data.drop_vars(["lat", "lon"])
        .rename(lat="y", lon="x")
        .assign_coords(lat=(("y", "x"), north), lon=(("y", "x"), east))
    )


GRIDS = {
    "north first, from the date line, transposed": lambda data: (
        data.assign_coords(lon=(data.lon + 180) % 360 - 180)
        .sortby("lon")
        .sortby("lat", False)
        .transpose(..., "lon", "lat")
    ),
    "curvilinear": curvilinear,
    "shuffled points": lambda data: (
        curvilinear(data)
        .stack(cell=["y", "x"], create_index=False)
        .isel(cell=np.random.default_rng(0).permutation(800))
    ),
}


@pytest.mark.parametrize("grid", GRIDS)
def test_any_grid(grid):
    field, wind, truth = small()
    network = cd.network(GRIDS[grid](field))
    assert_finds(network, truth)
    assert min(flow_correlations(network.dataset, GRIDS[grid](wind))) > 0.8
    assert drawn(network.plot()).std() > 0


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_units_change_nothing(expected, scale):
    network = cd.network(small().field.astype(float) * scale)
    pd.testing.assert_frame_equal(network.teleconnections, expected.teleconnections, rtol=0.01)
    xr.testing.assert_allclose(network.dataset["flow_east"], expected.dataset["flow_east"], atol=0.01)


def test_gaps_ice_and_a_lost_year():
    field, wind, truth = small()
    field = field.where(np.random.default_rng(0).random(field.shape) > 0.15)
    field[100:112], field[:, 0], field[:390, 1] = np.nan, -1.8, np.nan
    network = cd.network(field)
    assert_finds(network, truth)
    assert network.dataset["flow_east"][:2].isnull().all()
    assert min(flow_correlations(network.dataset, wind)) > 0.8
    assert network.series["patch1"][100:112].isnull().all()


def test_short_members_are_pooled_and_no_lag_crosses_them():
    field, _, truth = small(steps=720)
    members = [field[at : at + 60].assign_coords(time=field.time[:60]) + at for at in range(0, 720, 60)]
    network = cd.network(xr.concat(members, "member"))
    assert_finds(network, truth)
    assert set(network.teleconnections["samples"]) == {12 * 57}
    assert network.series["patch1"].shape == (12, 60)


@pytest.fixture(scope="module")
def two_fields():
    """The rain, on a coarser grid, follows the sea below it. One box also follows the sea far away."""
    sst = small(()).field.fillna(0) + np.random.default_rng(1).standard_normal((400, 20, 40)) / 2
    below = sst.coarsen(lat=2, lon=2).mean().shift(time=1, fill_value=0)
    rain = 0.7 * below + np.random.default_rng(2).standard_normal(below.shape)
    rain[:, 5, 15] -= sst[:, 6:8, 6:8].mean(["lat", "lon"]).shift(time=2, fill_value=0).values
    return sst.rename("sst"), (1e-5 * rain[12:]).rename("rain")


@pytest.mark.parametrize("form", ["list", "dict", "files"])
def test_fields_on_different_grids(two_fields, form, tmp_path):
    data = {"list": list(two_fields), "dict": dict(zip(["sst", "rain"], two_fields, strict=True))}.get(form)
    for field in two_fields if data is None else ():
        field.to_netcdf(tmp_path / f"{field.name}.nc")
    network = cd.network(data or [tmp_path / "sst.nc", tmp_path / "rain.nc"])
    assert_finds(
        network,
        pd.DataFrame([{"from_lat": -27, "from_lon": 58, "to_lat": 9, "to_lon": 275, "lag": 2, "weight": -1}]),
    )
    assert network.teleconnections[["from_field", "to_field"]].values.tolist() == [["sst", "rain"]]
    assert network.dataset["flow_east_sst"].shape == (20, 40) and network.dataset["target_rain"].shape == (
        1,
        10,
        20,
    )
    assert network.dataset["source_sst"].any() and not network.dataset["target_sst"].any()
    network.save(tmp_path / "network.nc")
    assert drawn(cd.load(tmp_path / "network.nc").plot()).std() > 0


@pytest.mark.parametrize("links", [True, False])
def test_the_command_writes_every_kind_of_file(links, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    field = small().field if links else small(()).field
    field.rename("<sst> $").to_dataset().to_zarr("sst.zarr", zarr_format=2)
    outputs = [
        word for suffix in ("nc", "zarr", "csv", "json", "svg", "html") for word in ("-o", f"out.{suffix}")
    ]
    assert main(["network", "sst.zarr", *outputs]) == 0
    assert ("2 teleconnections" if links else "No teleconnection") in capsys.readouterr().out
    for name in ("out.nc", "out.zarr"):
        saved = cd.load(name)
        assert (
            saved.command == "causaldask network sst.zarr" and saved.dataset.attrs["Conventions"] == "CF-1.8"
        )
        assert saved.teleconnections["lag"].tolist() == pd.read_csv("out.csv")["lag"].tolist()
        assert len(saved.series) == 4 * links
    assert "1940-01 to 1973-04" in (tmp_path / "out.svg").read_text()
    assert "<sst>" not in (tmp_path / "out.html").read_text()


def test_a_store_spares_the_work_until_something_changes(expected, tmp_path, monkeypatch):
    field, store = small().field, tmp_path / "store"
    field.to_netcdf(path := tmp_path / "sst.nc")
    cd.network(path, store=store)
    (run,) = RunStore.open(store).runs().values()
    assert set(run["entries"].values()) == {entry.name for entry in (store / "entries").iterdir()}
    with monkeypatch.context() as patched:
        patched.setattr("causaldask.spatial.network.screen.screen_tile", lambda *_: 1 / 0)
        xr.testing.assert_allclose(cd.network(field, store=store).dataset, expected.dataset)
        patched.setattr("causaldask.spatial.network.pipeline.load_fields", lambda *_: 1 / 0)
        xr.testing.assert_allclose(cd.network(path, store=store).dataset, expected.dataset)
    assert len(cd.network(path, store=store, max_lag=1).teleconnections) < 3
    small(()).field.to_netcdf(path)
    assert cd.network(path, store=store).teleconnections.empty


def test_worker_processes_and_a_lazy_regrouped_field(expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(bands, "BAND_VALUES", 50_000)
    monkeypatch.setattr(bands, "MOST_VALUES", 100_000)
    network = cd.network(small().field.chunk(time=100), workers=1)
    xr.testing.assert_allclose(network.dataset, expected.dataset, atol=1e-4, rtol=1e-3)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("cells", [np.s_[:, 10:11], np.s_[:, 10:12, :2], np.s_[:, 10:11, :1]])
def test_very_few_cells(cells):
    field = small().field
    network = cd.network(field.copy(data=np.random.default_rng(0).standard_normal(field.shape))[cells])
    assert network.teleconnections.empty and network.dataset["persistence"].notnull().all()
    assert drawn(network.plot()).std() > 0


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda field: field * np.nan, {}, "no cell of sst"),
        (lambda field: field[:30], {}, "27 usable steps"),
        (lambda field: field, {"max_lag": 200}, "lower it"),
        (lambda field: field, {"reach": 0}, "between 0 and 180"),
        (lambda field: field, {"where": "sst > 1"}, "boolean series"),
        (lambda field: {"early": field[:100], "late": field[200:]}, {}, "share no time"),
        (lambda field: {}, {}, "no field"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, options, message):
    with pytest.raises(cd.InputError, match=message):
        cd.network(change(small().field), **options)


def test_an_ocean_grid_without_coordinates_over_land():
    field, _, truth = small()
    field = curvilinear(field)
    sea = field[0].notnull().values
    network = cd.network(field.assign_coords(lat=field.lat.where(sea), lon=field.lon.where(sea)))
    assert_finds(network, truth)
    assert drawn(network.plot()).std() > 0


def test_a_small_region_of_daily_values_with_a_long_lag():
    values = np.random.default_rng(0).standard_normal((1500, 12, 16))
    values[9:, 8:11, 11:14] += 0.6 * values[:-9, 1:4, 1:4].mean(axis=(1, 2), keepdims=True)
    grid = {"lat": 46 + 0.1 * np.arange(12), "lon": -0.5 + 0.1 * np.arange(16)}
    field = xr.DataArray(values, {"time": pd.date_range("2001", periods=1500), **grid}, name="rain")
    network = cd.network(field, max_lag=10)
    truth = {"from_lat": 46.2, "from_lon": -0.3, "to_lat": 46.9, "to_lon": 0.7, "lag": 9, "weight": 1}
    assert_finds(network, pd.DataFrame([truth]), within=0.1)
    assert re.search(r"46\.\d°N 0\.\d°W", network.text())
