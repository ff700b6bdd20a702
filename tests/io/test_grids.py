from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from causaldask.conversion.study import convert
from causaldask.errors import InputError
from causaldask.io.field import open_field
from causaldask.options.inputs import InputOptions
from tests.io.support import assert_refused, frame, noise, opened, values

LATITUDE, LONGITUDE = np.arange(-85, 90, 10.0), np.arange(0, 360, 10.0)
SST = xr.DataArray(
    noise(24, 18 * 36).reshape(24, 18, 36) + 15,
    {"time": frame(24).index, "lat": LATITUDE, "lon": LONGITUDE},
    name="sst",
).where(lambda field: (field.lat + field.lon) % 70 != 5)


def box_mean(south, north, longitudes):
    box = SST.sel(lat=slice(south, north), lon=np.array(longitudes) % 360)
    return box.weighted(np.cos(np.radians(box.lat))).mean(["lat", "lon"]).to_numpy()


def curvilinear(field):
    latitude, longitude = xr.broadcast(field.lat, field.lon)
    places = {"nav_lat": (("y", "x"), latitude.values), "nav_lon": (("y", "x"), longitude.values)}
    return field.drop_vars(["lat", "lon"]).rename(lat="y", lon="x").assign_coords(places)


GRIDS = {
    "plain": SST,
    "descending": SST.sortby("lat", ascending=False),
    "signed": SST.assign_coords(lon=(SST.lon + 180) % 360 - 180).sortby("lon"),
    "time last": SST.transpose("lon", "lat", "time").rename(lat="latitude", lon="longitude"),
    "curvilinear": curvilinear(SST),
    "flagged land": SST.fillna(-999.9).astype("f4"),
}
BOXES = {
    "nino34": (-5, 5, range(190, 241, 10)),
    "x=sst:-5:5,190:240": (-5, 5, range(190, 241, 10)),
    "sst:5N-5S, 120W-170W": (-5, 5, range(190, 241, 10)),
    "sst:15-65N,160E-170W": (15, 65, range(160, 191, 10)),
    "-45:-15,-30:20": (-45, -15, range(-30, 21, 10)),
    "75S-75N,-180:180": (-75, 75, range(0, 360, 10)),
}


@pytest.mark.parametrize("grid", GRIDS)
def test_a_box_has_one_mean_under_any_convention(grid, tmp_path):
    GRIDS[grid].to_netcdf(tmp_path / "in.nc")
    for box, edges in BOXES.items():
        np.testing.assert_allclose(
            values(opened(tmp_path / "in.nc", region=box))[:, 0],
            box_mean(*edges),
            rtol=1e-4 if grid == "curvilinear" else 1e-6,
        )


def test_regions_of_two_files_and_an_index():
    wind = xr.Dataset({"u": SST * 2, "v": SST}).assign_coords(
        time=SST.indexes["time"] + pd.offsets.MonthEnd()
    )
    series = opened([SST, wind, frame().rain], region=["Niño3.4", "west=u:nino4"])
    assert series.names == ("nino34", "west", "rain")
    np.testing.assert_allclose(values(series)[:, 1], 2 * box_mean(-5, 5, range(160, 211, 10)))
    assert opened(SST, region={"nino3": "sst"}).names == ("nino3",)
    assert_refused(wind, "u:nino34", region="nino34")


def test_refusals_show_what_to_type():
    with pytest.raises(InputError, match="--region") as refusal:
        opened(SST)
    assert opened(SST, region=str(refusal.value).split("--region ")[1].split()[0]).names == ("middle",)
    assert_refused(SST, "no cell", region="1N-2N,1E-2E")
    assert_refused(SST, "did you mean 'nino34'", region="nina34")
    assert_refused(SST, "latitudes first", region="190:240,-5:5")
    assert_refused(SST, "did you mean 'sst'", region="sts:nino3")
    assert_refused(SST.expand_dims(depth=[5, 50]), "--select depth=5", region="nino3")
    assert_refused(frame(), "latitude", region="nino3")


def test_a_point_and_stations_need_no_region():
    point = opened(SST, select=["lat=14", "lon=101"])
    np.testing.assert_array_equal(values(point)[:, 0], SST.sel(lat=15, lon=100))
    places = {"station": ["Oslo", "Lima"], "lat": ("station", [60, -12]), "lon": ("station", [11, -77])}
    stations = xr.DataArray(noise(24, 2), {"time": SST.time, **places}, ("time", "station"), "rain")
    assert opened(stations).names == ("Oslo", "Lima")


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("size", [5, 72])
def test_a_field_is_read_in_blocks_of_cells(grid, size, tmp_path):
    for half in (slice(12), slice(12, None)):
        GRIDS[grid].isel(time=half).to_netcdf(tmp_path / f"{half.start}.nc")
    field = open_field(tmp_path, InputOptions())
    cells = np.hstack([values(field.series(slice(*pair))) for pair in pairwise(range(0, 649, size)[:20])])
    places = {"lat": xr.DataArray(field.latitude), "lon": xr.DataArray(field.longitude % 360)}
    np.testing.assert_allclose(cells, SST.sel(places)[:, : cells.shape[1]], rtol=1e-6)
    written = xr.DataArray(field.weights.reshape(field.grid.shape), field.grid.coords, field.grid.dims)
    assert set(written.coords) == set(GRIDS[grid].coords) - {"time"}
    inner = np.abs(field.latitude) < 80
    assert np.ptp(ratio := (field.weights / np.cos(np.radians(field.latitude)))[inner]) < 0.03 * ratio.mean()


def test_an_index_is_put_on_the_steps_of_a_field():
    index = frame(60, "ME", "1971-01-01")
    field, series = open_field(SST, InputOptions()).align(opened(index))
    assert field.lengths == series.lengths == (12,)
    np.testing.assert_array_equal(values(series), index[:12])
    np.testing.assert_array_equal(values(field.series(slice(40, 42))), SST[12:, 1, 4:6])
    with pytest.raises(InputError, match="--variables u"):
        open_field(xr.Dataset({"u": SST, "v": SST}), InputOptions())


@pytest.mark.parametrize("grid", ["time last", "curvilinear"])
def test_convert_keeps_fields(grid, tmp_path):
    data = xr.Dataset({"sst": GRIDS[grid], "rain": frame(24).to_xarray().rain})
    written = xr.open_zarr(convert(data, tmp_path / "out.zarr"))
    xr.testing.assert_equal(written, data.transpose("time", ...))
