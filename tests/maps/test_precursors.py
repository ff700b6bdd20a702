"""Precursor regions, and the studies that take their series."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import causaldask as cd
from causaldask.cli import main
from tests.maps.fields import as_field, red


def with_precursors(seed=0, steps=600):
    """A patch across Greenwich raises the rain after 1 step, and the one beside it lowers it after 2."""
    random = np.random.default_rng(seed)
    warm, cold, rain = red(random.standard_normal((steps, 3)), 0.3).T
    rain[2:] += 0.7 * warm[1:-1] - 0.6 * cold[:-2]
    patches = np.zeros((12, 24), int)
    patches[4:8, [22, 23, 0, 1]], patches[4:7, 2:5] = 1, 2
    shared = np.column_stack([np.zeros(steps), warm, cold])[:, patches]
    field = as_field(290 + shared + 0.7 * random.standard_normal(shared.shape))
    return field, pd.Series(rain, field.indexes["time"], name="rain"), patches


def test_connected_cells_of_one_sign_make_a_region():
    field, rain, patches = with_precursors()
    result = cd.map(field, rain, direction="from-field")
    found, table = result.dataset["precursor"].values, result.precursors
    assert (found[patches > 0] == patches[patches > 0]).all() and (found != patches).sum() <= 2
    assert table["name"].tolist() == ["sst_1", "sst_2"] and table["lag"].tolist() == [1, 2]
    assert table["strength"][0] > 0.3 > -0.3 > table["strength"][1]
    assert abs(table["lon"][0]) <= 15 and table["lon"][1] == pytest.approx(45)
    assert cd.map(field, rain, direction="from-field", precursors=1).dataset["precursor"].max() == 1


def test_a_region_s_series_is_the_area_mean_of_the_cells_that_have_a_value():
    field, rain, _ = with_precursors()
    field[10, 4, 0], field[20, 4:7] = np.nan, np.nan
    result = cd.map(field, rain, direction="from-field", anomalies=False)
    inside = field.where(result.dataset["precursor"] == 1)
    mean = inside.weighted(np.cos(np.radians(field.lat))).mean(["lat", "lon"])
    mean[20] = np.nan
    np.testing.assert_allclose(result.series["sst_1"], mean)
    np.testing.assert_allclose(result.series["rain"], rain)


def test_the_series_go_on_to_discover_and_forecast(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    field, rain, _ = with_precursors()
    field.to_netcdf("sst.nc")
    rain.rename_axis("time").to_csv("rain.csv")
    words = "map sst.nc --driver rain.csv --direction from-field -o regions.csv -o map.nc -o map.html"
    assert main(words.split()) == 0
    assert "sst_2" in capsys.readouterr().out
    loaded = cd.load("map.nc")
    for data in ("regions.csv", loaded.series):
        edges = cd.discover(data, max_lag=3).edges
        assert set(zip(edges["cause"], edges["effect"], strict=True)) == {
            ("sst_1", "rain"),
            ("sst_2", "rain"),
        }
    skill = cd.forecast(loaded.series, target="rain", models="linear").skill["rmse"]
    assert skill["ensemble"] < 0.85 * skill["damped persistence"]


def test_steps_that_are_held_out_choose_no_region():
    field, rain, _ = with_precursors()
    field[450:-1, 0, 10:14] += 9 * rain.values[451:, None]
    options = {"direction": "from-field", "anomalies": False}
    assert len(cd.map(field, rain, **options).precursors) == 3
    fair = cd.map(field, rain, holdout=0.25, **options)
    assert len(fair.precursors) == 2 and fair.series.sizes["time"] == 600
    assert fair.period == "1960-01 to 1997-06"


def test_members_keep_their_own_series():
    fields, rains, _ = zip(*(with_precursors(seed, 200) for seed in range(3)), strict=True)
    rain = xr.concat([own.rename_axis("time").to_xarray() for own in rains], "member")
    series = cd.map(xr.concat(fields, "member"), rain, direction="from-field").series
    assert series["sst_1"].sizes == {"member": 3, "time": 200}
    assert xr.corr(series["sst_1"].shift(time=1), series["rain"], "time").min() > 0.35


def test_a_map_without_links_has_only_the_index(tmp_path):
    result = cd.map(with_precursors()[0], with_precursors(1)[1], direction="from-field")
    assert result.precursors.empty and list(result.series) == ["rain"]
    for name in ("map.nc", "map.zarr", "map.png"):
        result.save(tmp_path / name)
    assert cd.load(tmp_path / "map.nc").precursors.empty


def test_a_store_gives_the_same_regions_again(tmp_path):
    field, rain, _ = with_precursors()
    options = {"direction": "from-field", "store": tmp_path}
    first, again, fewer = (cd.map(field, rain, precursors=most, **options) for most in (2, 2, 1))
    xr.testing.assert_equal(first.dataset, again.dataset)
    xr.testing.assert_allclose(fewer.series, first.series.drop_vars("sst_2"))
