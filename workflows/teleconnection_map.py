"""Where does El Nino act, at what lag and how strongly?

Usage: python teleconnection_map.py [FIELD.nc [INDEX]]

INDEX is a file or a region of the field; the default is the region nino34.
"""

import sys

import numpy as np
import xarray as xr

import causaldask as cd


def example() -> str:
    """Forty years of noise, in which the Pacific warms the Indian Ocean two months later."""
    time = xr.date_range("1981-01", periods=480, freq="MS")
    grid = {"lat": np.arange(-40, 41, 5), "lon": np.arange(0, 360, 10)}
    sst = xr.DataArray(
        np.random.default_rng(0).normal(size=(480, 17, 36)), {"time": time, **grid}, name="sst"
    )
    pacific = sst.sel(lat=slice(-5, 5), lon=slice(190, 240)).mean(["lat", "lon"])
    sst.loc[{"lat": slice(-25, 5), "lon": slice(50, 100)}] += 1.5 * pacific.shift(time=2, fill_value=0)
    sst.to_netcdf("example_sst.nc")
    return "example_sst.nc"


field = sys.argv[1] if len(sys.argv) > 1 else example()
driver = sys.argv[2] if len(sys.argv) > 2 else "nino34"

result = cd.map(field, driver=driver, max_lag=3)
print(result)
result.save("map.nc")
result.save("map.png")
result.save("lags.png", kind="coefficient", lag="all")
