"""Whole maps, from Python and the command line."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import causaldask as cd
from causaldask.cli import main
from tests.maps.fields import as_field, assert_finds_planted, planted, red


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    field, index = planted()
    field.to_netcdf("sst.nc")
    index.rename_axis("time").to_csv("index.csv")
    return field, index


def test_finds_where_when_and_how_an_index_acts():
    field, index = planted()
    result = cd.map(field, driver=index)
    assert_finds_planted(result.dataset)
    skipped = result.dataset.isel(lat=-1)
    assert not skipped["link"].any() and skipped["p_value"].isnull().all()
    assert any("skipped 24 of 288 cells" in line for line in result.account)
    assert any("annual cycle from sst" in line for line in result.account)


def test_every_lag_is_kept_with_its_coefficient_in_units():
    random = np.random.default_rng(0)
    index, noise = 2 * random.standard_normal(1200), random.standard_normal((1200, 2, 3))
    field = as_field(red(noise + (0.7 * index - 0.3 * np.roll(index, 2))[:, None, None], 0.0))
    driver = xr.DataArray(index, {"time": field["time"]}, name="wind", attrs={"units": "m s-1"})
    result = cd.map(field, driver)
    by_lag = result.by_lag.mean(["lat", "lon"])
    np.testing.assert_allclose(by_lag["regression"], [0.7, 0, -0.3, 0], atol=0.06)
    assert by_lag["coefficient"].sel(lag=0) == pytest.approx(0.7, abs=0.02)
    assert by_lag["link"].sel(lag=[0, 2]).min() == 1 and (result.dataset["lag"] == 2).all()
    assert result.dataset["coefficient"].attrs["units"] == "K/(m s-1)"
    np.testing.assert_array_equal(result.dataset["strength"], result.by_lag["strength"].sel(lag=2))


def test_a_lagged_link_does_not_show_at_lag_0():
    result = cd.map(*planted())
    assert result.by_lag["link"].sel(lag=0).sum() <= 12
    assert result.dataset["coefficient"][:-1, :4].mean() == pytest.approx(0.5, abs=0.03)
    assert result.dataset["coefficient"][:-1, 4:8].mean() == pytest.approx(-0.5, abs=0.03)


def test_a_cycle_that_no_calendar_has_makes_no_link():
    field, index = planted()[0], planted(1)[1]
    tide = 3 * np.sin(np.arange(400) * 2 * np.pi / 7.3)
    assert cd.map(field + np.roll(tide, 1)[:, None, None], index + tide).dataset["link"].sum() <= 1


def test_a_trend_of_any_size_changes_no_cell():
    field, index = planted()
    field = field.astype(float)
    warmer = field + np.linspace(0, 1, 400)[:, None, None] * np.geomspace(1e-3, 10, 24)
    plain, warmed = (cd.map(own[:, :-1], index).dataset for own in (field, warmer))
    xr.testing.assert_allclose(plain["strength_by_lag"], warmed["strength_by_lag"], atol=1e-5)


def test_a_condition_on_the_index_selects_the_effects_times():
    index, *cells = np.random.default_rng(0).standard_normal((7, 1200))
    field = as_field((np.transpose(cells) + (np.roll(index, 1) * (index > 0))[:, None]).reshape(-1, 2, 3))
    driver = pd.Series(index, field.indexes["time"], name="x")
    assert cd.map(field, driver, where="x > 0").dataset["link"].all()
    assert not cd.map(field, driver, where=driver < 0).dataset["link"].any()


def test_a_placebo_lights_nothing_though_both_have_a_cycle():
    field = planted()[0]
    assert sum(cd.map(field, planted(seed)[1]).dataset["link"].any() for seed in range(1, 11)) <= 1
    assert cd.map(field, planted(1)[1], anomalies=False).dataset["link"].sum() > 20


def test_the_direction_matters():
    field, index = planted()
    field[:-2, 3, 20] += 2 * np.diff(index.values - 3 * np.cos(np.arange(400) * np.pi / 6))[1:]
    reverse = cd.map(field, index, direction="from-field")
    assert reverse.title == "sst -> index"
    assert reverse.dataset["link"][3, 20] == 1 and reverse.dataset["lag"][3, 20] == 2
    assert reverse.dataset["link"].sum() <= 2


def test_a_given_index_explains_a_bystander_away():
    field, index = planted()
    bystander = (index + np.random.default_rng(5).standard_normal(400)).rename("bystander")
    assert cd.map(field, bystander).dataset["link"].sum() > 80
    assert cd.map(field, bystander, given=index).dataset["link"].sum() == 0


def test_a_region_drives_as_its_area_mean_does():
    field = planted()[0]
    box = field.sel(lat=slice(-20, 20), lon=slice(0, 45)).astype(float)
    mean = box.weighted(np.cos(np.radians(box.lat))).mean(["lat", "lon"])
    by_name = cd.map(xr.Dataset({"sst": field, "other": mean}), "20S-20N,0-45E").dataset
    np.testing.assert_allclose(by_name["p_value"], cd.map(field, mean).dataset["p_value"], rtol=1e-5)


def test_a_cell_is_cleaned_without_regard_to_its_neighbours():
    field, index = planted()
    field[:, 0, 0] += 30 * np.sin(np.arange(400) / 40)
    whole, rest = cd.map(field, index).dataset, cd.map(field[:, 1:], index).dataset
    xr.testing.assert_allclose(whole["p_value"][1:], rest["p_value"])


def test_region_limits_the_map():
    field, index = planted()
    whole, part = cd.map(field, index).dataset, cd.map(field, index, region="20S-20N,30W-30E").dataset
    inside = (abs(whole.lat) <= 20) & ((whole.lon <= 30) | (whole.lon >= 330))
    xr.testing.assert_allclose(part["p_value"], whole["p_value"].where(inside))


def test_gaps_flags_and_absent_steps_are_the_same_thing():
    field, index = planted()
    holes = np.random.default_rng(2).random(field.shape) < 0.02
    gappy = field.where(~holes)
    gappy[100:110] = np.nan
    flagged = field.where(~holes | field.isnull(), -999.0).drop_isel(time=range(100, 110))
    expected = cd.map(gappy, index).dataset
    assert_finds_planted(expected)
    xr.testing.assert_allclose(cd.map(flagged, index).dataset, expected)


def test_a_season_takes_effects_within_it_and_causes_before_it():
    index, *cells = np.random.default_rng(0).standard_normal((7, 1200))
    values = np.transpose(cells) + (np.roll(index, 3) * (np.arange(1200) % 12 < 3))[:, None]
    field = as_field(values.reshape(-1, 2, 3))
    driver = pd.Series(index, field.indexes["time"])
    winter, summer = (cd.map(field, driver, season=season).dataset for season in ("JFM", "JAS"))
    assert winter["link"].all() and (winter["lag"] == 3).all() and (winter["samples"] == 297).all()
    assert not summer["link"].any()


def test_members_are_pooled_and_no_lag_crosses_them():
    fields, indices = zip(*(planted(seed, 100) for seed in range(4)), strict=True)
    field = xr.concat([own + 10 * number for number, own in enumerate(fields)], "member")
    driver = xr.concat([own.rename_axis("time").to_xarray() for own in indices], "member")
    dataset = cd.map(field, driver).dataset
    assert_finds_planted(dataset)
    assert dataset["samples"].max() == 4 * 97


def test_a_signal_that_members_share_is_not_counted_once_for_each():
    random = np.random.default_rng(0)
    shared = red(random.standard_normal((200, 6, 8)), 0.5)
    field = xr.concat(
        [as_field(shared + 0.3 * random.standard_normal(shared.shape)) for _ in range(10)], "member"
    )
    driver = pd.Series(red(random.standard_normal(200), 0.5), field.indexes["time"])
    assert cd.map(field, driver).dataset["link"].sum() == 0


def test_a_curvilinear_grid_keeps_its_coordinates(tmp_path):
    field, index = planted()
    north, east = (array.values for array in xr.broadcast(field.lat, field.lon))
    curved = field.drop_vars(["lat", "lon"]).rename(lat="y", lon="x")
    curved = curved.assign_coords(
        nav_lat=(("y", "x"), north + east / 30), nav_lon=(("y", "x"), east + north / 4)
    )
    cd.map(curved, index).save(tmp_path / "map.nc")
    saved = xr.load_dataset(tmp_path / "map.nc")
    assert_finds_planted(saved)
    np.testing.assert_array_equal(saved["link"]["nav_lon"], curved["nav_lon"])


def test_the_command_writes_cf_netcdf_that_repeats_the_run(files, capsys):
    field, index = files
    pd.DataFrame({"a": index, "b c": planted(1)[1]}).rename_axis("time").to_csv("two.csv")
    words = ["map", "sst.nc", "--driver", "two.csv:a", "--given", "two.csv:b c", "--given", "sst.nc:nino3"]
    assert main([*words, "-o", "map.nc", "-o", "map.png"]) == 0
    screen, saved = capsys.readouterr(), xr.load_dataset("map.nc")
    assert screen.out.startswith("a -> sst, given b c, nino3: ") and "Wrote map.png" in screen.err
    assert_finds_planted(saved)
    assert saved["link"].dtype == np.int8 and saved["lat"].attrs["units"] == "degrees_north"
    assert saved.attrs["Conventions"].startswith("CF") and "_FillValue" not in saved["lat"].encoding
    np.testing.assert_array_equal(saved["lon"], field["lon"])
    assert main([*shlex.split(saved.attrs["history"])[1:], "-o", "again.zarr"]) == 0
    xr.testing.assert_equal(xr.load_dataset("again.zarr"), saved)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("sst.nc --driver nino43", "did you mean"),
        ("sst.nc --driver data/absent.csv", "is no file"),
        ("sst.nc --driver 5S-5N,170W", "cannot read the region"),
        ("sst.nc --driver 70N-80N,0-10E", "holds no cell"),
        ("sst.nc --driver 54N-56N,200E-250E", "is constant or missing"),
        ("sst.nc --driver index.csv --given index.csv", "leave nothing of index"),
        ("sst.nc --driver index.csv --max-lag 200", "lower it"),
        ("sst.nc --driver index.csv --end 1960-02", "usable steps"),
        ("sst.nc --driver index.csv -o sst.nc", "would overwrite"),
        ("sst.nc --driver index.csv -o map.txt", "must end in"),
        ("sst.nc --driver index.csv -o map.csv", "--precursors 10"),
        ("sst.nc --driver index.csv --lag 4 -o map.png", "from 0 to 3"),
        ("sst.nc --driver sst.nc", "--driver FILE:nino34"),
        ("index.csv --driver index.csv", "no variable with latitude"),
    ],
)
def test_bad_input_is_refused_with_its_cause(files, capsys, words, message):
    assert main(["map", *words.split()]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(("version", "strength"), [(1, 0.8708771), (2, 0.8720836)])
def test_saved_maps_of_every_format_open(version, strength, tmp_path):
    result = cd.load(Path(__file__).with_name(f"map-format-{version}.nc"))
    assert result.title == "sst -> rain" and result.dataset["link"].sum() == 2
    assert result.dataset["strength"][0, 0] == pytest.approx(strength)
    result.save(tmp_path / "map.html")
    if version == 1:
        with pytest.raises(cd.InputError, match="only its strongest lags"):
            result.plot(lag=0)
    else:
        assert result.precursors["cells"].tolist() == [2] and result.by_lag.sizes["lag"] == 4


def test_a_driver_is_one_series_that_overlaps_the_field():
    field, index = planted()
    with pytest.raises(cd.InputError, match="holds 2 series"):
        cd.map(field, pd.DataFrame({"a": index, "b": index}))
    with pytest.raises(cd.InputError, match="share no time"):
        cd.map(field, index.shift(500, "MS"))


def test_an_ocean_box_is_of_the_sea_temperature_when_another_field_is_mapped():
    sst, wind = planted()[0], planted(1)[0].expand_dims(level=[200, 850], axis=1)
    both = xr.Dataset({"sst": sst, "u": wind})
    for box, variable in [("nino34", "sst"), ("u:nino34", "u"), ("tropics", "u")]:
        account = cd.map(both, driver=box, variables="u", select="level=850").account
        assert any(f"mean of {variable} over" in line for line in account)
