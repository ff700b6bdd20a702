"""Stored numbers that are not the values: packing, fills, valid ranges, units, angles and totals."""

import netCDF4
import numpy as np
import pytest
import xarray as xr

from causaldask.errors import InputError
from causaldask.io.field import open_field
from causaldask.options.inputs import InputOptions
from tests.io.support import assert_refused, frame, noise, opened, says, values

TIME = frame(200, "D").index
WAVE = noise(200, 1, 0.5)[:, 0]


def written(path, stored, **attrs):
    """Exactly these numbers and attributes, with no help from xarray."""
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time", len(stored))
        file.createVariable("time", "i4", "time")[:] = np.arange(len(stored))
        file["time"].units = "days since 1970-01-01"
        variable = file.createVariable("v", stored.dtype, "time", fill_value=attrs.pop("_FillValue", None))
        variable.set_auto_maskandscale(False)
        variable[:] = stored
        variable.setncatts(attrs)
    return path


def holed(dtype, *holes):
    stored = (WAVE * 10 + 50).astype(dtype)
    stored[7 : 7 + len(holes)] = holes
    return stored


PACKED = {"scale_factor": 0.01, "add_offset": 273.15}
STORED = {
    "range in packed units": (holed("u1", 254, 101), PACKED | {"valid_range": np.array([0, 100], "u1")}),
    "range under a negative scale": (holed("i2", 120), {"scale_factor": -2.0, "valid_max": np.int16(100)}),
    "only a least value": (holed("f4", -3), {"valid_min": np.float32(0)}),
    "default fill in packed units": (holed("i2", -32767), PACKED),
    "default fill of a scaled float": (holed("f4", 9.969209968386869e36), {"scale_factor": 1e-33}),
    "two fills": (holed("i2", 3, 4), PACKED | {"_FillValue": 3, "missing_value": np.int16(4)}),
    "unsigned": (holed("i1", -6, -5, -1), {"_Unsigned": "true", "_FillValue": -1}),
    "unsigned range": (
        holed("i1", -6, -5),
        {"_Unsigned": "true", "_FillValue": -1, "valid_range": np.array([0, -6], "i1")},
    ),
}


@pytest.mark.parametrize("case", STORED)
def test_values_are_those_of_the_netcdf_library(case, tmp_path):
    path = written(tmp_path / "in.nc", STORED[case][0], **STORED[case][1])
    with netCDF4.Dataset(path) as file:
        expected = file["v"][:].astype(float).filled(np.nan)
    assert np.isnan(expected).any()
    forms = [path, xr.load_dataset(path, mask_and_scale=False)]
    forms += [xr.load_dataset(path)] * ("range" in case or "least" in case)
    for data in forms:
        np.testing.assert_allclose(values(opened(data))[:, 0], expected, rtol=1e-6)


def test_a_range_of_floats_beside_packed_integers_is_in_unpacked_units(tmp_path):
    stored = holed("i2", 9000)
    path = written(tmp_path / "in.nc", stored, valid_range=np.array([270, 300], "f4"), **PACKED)
    assert np.flatnonzero(np.isnan(values(opened(path)))).tolist() == [7]


def test_the_range_of_totals_does_not_mask_their_anomalies(tmp_path):
    path = written(tmp_path / "in.nc", WAVE.astype("f4") + 15, valid_range=np.array([-1.8, 45], "f4"))
    with xr.open_dataset(path) as totals, xr.set_options(keep_attrs=True):
        anomalies = 3 * (totals - 15)
    anomalies.to_netcdf(tmp_path / "anomalies.nc")
    for data in (anomalies, tmp_path / "anomalies.nc"):
        np.testing.assert_allclose(values(opened(data))[:, 0], 3 * WAVE, atol=1e-4)


def test_flag_values_among_measurements_are_missing(tmp_path):
    flags = {"flag_values": np.array([101, 102], "u1"), "flag_meanings": "coast missing"}
    path = written(tmp_path / "in.nc", holed("u1", 101, 102), units="%", **flags)
    assert np.flatnonzero(np.isnan(values(opened(path)))).tolist() == [7, 8]


def halves(folder, first, second, convert):
    stored = convert(WAVE[100:] + 20)
    stored[5] = -999
    for name, own, time, units in (
        ("a", WAVE[:100] + 20, TIME[:100], first),
        ("b", stored, TIME[100:], second),
    ):
        xr.Dataset({"v": ("time", own, {"units": units})}, {"time": time}).to_netcdf(folder / f"{name}.nc")
    return folder


@pytest.mark.parametrize(
    ("first", "second", "convert"),
    [
        ("degC", "K", lambda v: v + 273.15),
        ("deg C", "degF", lambda v: v * 1.8 + 32),
        ("mm/day", "m s-1", lambda v: v / 86400e3),
        ("mb", "Pa", lambda v: v * 100),
        ("m s**-1", "m/s", lambda v: v),
        ("PSU", "psu", lambda v: v),
    ],
)
def test_later_files_take_the_units_of_the_first(first, second, convert, tmp_path):
    series = opened(halves(tmp_path, first, second, convert))
    np.testing.assert_allclose(values(series)[:, 0], np.where(np.arange(200) == 105, np.nan, WAVE + 20))
    assert series.units == (first,)


def test_units_that_cannot_be_converted_are_refused(tmp_path):
    assert_refused(halves(tmp_path, "mm/day", "kg m-2 s-1", lambda v: v), "mm/day", "kg m-2 s-1", "b.nc")


def test_companions_are_left_out_until_they_are_named():
    variables = {
        "sst": ("time", WAVE, {"ancillary_variables": "spread"}),
        "spread": ("time", WAVE**2),
        "check": ("time", WAVE > 0, {"flag_values": [0, 1], "flag_meanings": "good bad"}),
    }
    data = xr.Dataset(variables, {"time": TIME})
    assert opened(data).names == ("sst",)
    assert says(opened(data), "a quality flag: check")
    assert opened(data, variables="sst,spread").names == ("sst", "spread")


def test_a_direction_does_not_jump_at_north():
    attrs = {"standard_name": "wind_from_direction", "units": "degree"}
    data = xr.Dataset({"wind": ("time", (20 * WAVE) % 360, attrs)}, {"time": TIME})
    np.testing.assert_allclose(values(opened(data))[:, 0], 20 * WAVE + 360)
    paired = values(opened(data, resample="2D"))[:, 0]
    np.testing.assert_allclose(paired, 20 * WAVE.reshape(-1, 2).mean(1) + 360)
    np.testing.assert_allclose(values(opened(data, as_stored="wind"))[:, 0], data.wind)
    turning = data.copy(data={"wind": np.arange(200) * 47.0 % 360})
    assert opened(turning, variables="wind").names == ("wind_sin", "wind_cos")


def test_a_running_total_gives_its_increases_across_files_but_not_across_gaps(tmp_path):
    rain = np.random.default_rng(0).exponential(size=200)
    data = xr.Dataset({"tp": ("time", rain.cumsum(), {"long_name": "Accumulated rain"})}, {"time": TIME})
    data.isel(time=slice(100)).to_netcdf(tmp_path / "a.nc")
    data.isel(time=[*range(100, 150), *range(151, 200)]).to_netcdf(tmp_path / "b.nc")
    rain[[0, 150, 151]] = np.nan
    np.testing.assert_allclose(values(opened(tmp_path))[:, 0], rain)


@pytest.mark.parametrize(
    ("attrs", "word"),
    [
        ({"standard_name": "wind_from_direction", "units": "degrees"}, "directions"),
        ({"long_name": "Accumulated rain"}, "cumulative"),
    ],
)
def test_such_a_field_is_refused_with_advice_that_works(attrs, word):
    cells = np.random.default_rng(0).exponential(size=(200, 3, 4)).cumsum(0)
    field = xr.DataArray(cells, {"time": TIME, "lat": [0, 1, 2], "lon": [0, 1, 2, 3]}, name="v", attrs=attrs)
    with pytest.raises(InputError, match=f"{word}.*--as-stored v"):
        open_field(field)
    assert open_field(field, InputOptions(as_stored=("v",))).name == "v"
