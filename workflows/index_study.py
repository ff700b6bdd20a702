"""Which tropical ocean drives which: average a NetCDF field over boxes, and discover among the indices.

Usage: python index_study.py [SST.nc]
"""

import sys

import numpy as np
import xarray as xr

import causaldask as cd

REGIONS = ["nino34", "indian=20S-20N,40E-100E", "atlantic=5N-25N,55W-15W"]


def example() -> str:
    """Fifty years of noise, in which the Pacific warms the Indian Ocean two months later."""
    time = xr.date_range("1971-01", periods=600, freq="MS")
    grid = {"lat": np.arange(-25, 26, 5), "lon": np.arange(0, 360, 10)}
    sst = xr.DataArray(
        np.random.default_rng(0).normal(size=(600, 11, 36)), {"time": time, **grid}, name="sst"
    )
    pacific = sst.sel(lat=slice(-5, 5), lon=slice(190, 240)).mean(["lat", "lon"])
    sst.loc[{"lon": slice(40, 100)}] += 0.3 * pacific.shift(time=2, fill_value=0)
    sst.to_netcdf("example_sst.nc")
    return "example_sst.nc"


result = cd.discover(sys.argv[1:] or example(), region=REGIONS, max_lag=6)
print(result)
for name in ("indices.nc", "indices.png", "indices.html"):
    result.save(name)
