"""Flags that go before a study sees the values are still named in its account."""

import logging

import numpy as np
import pytest
import xarray as xr

import causaldask as cd
from tests.io.support import frame, noise

DAILY = frame(3000, "D").pipe(lambda table: table.assign(wind=table.wind.where(table.sst < 2, -99.9)))
COORDS = {"time": frame(200).index, "lat": np.arange(-25, 30, 10), "lon": np.arange(0, 360, 60)}
FIELD = xr.DataArray(noise(200, 36).reshape(200, 6, 6), COORDS, name="sst").where(lambda f: f.lon > 0, 254)
CASES = {
    "took -99.9 for a missing value in wind": (DAILY, {"resample": "1W"}),
    "took 254 for a missing value in the cells of sst": (FIELD.chunk(lon=1), {"region": ["nh", "sh"]}),
}


@pytest.mark.parametrize("line", CASES)
def test_in_every_study(line, tmp_path, caplog):
    data, options = CASES[line]
    assert line in cd.discover(data, max_lag=1, **options).account
    assert line in cd.clean(data, **options).attrs["account"]
    with caplog.at_level(logging.INFO, "causaldask"):
        cd.convert(data, tmp_path / "out.zarr", **options)
    assert line in caplog.messages


@pytest.mark.parametrize("method", [{}, {"method": "paper", "partitions": 2}])
def test_when_a_store_spares_the_read(tmp_path, method):
    FIELD.to_netcdf(path := tmp_path / "in.nc")
    first, again = (
        cd.discover(path, region=["nh", "sh"], max_lag=1, store=tmp_path / "store", **method)
        for _ in range(2)
    )
    assert "took 254 for a missing value in the cells of sst" in first.account
    assert again.account == first.account
