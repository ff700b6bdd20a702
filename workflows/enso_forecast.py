"""Forecast El Nino from its precursors: map the cells that lead it, and forecast from their regions.

Usage: python enso_forecast.py [SST.nc [INDEX]]

INDEX is a file or a region of the field; the default is the region nino34.
"""

import sys

import numpy as np
import xarray as xr

import causaldask as cd

HOLDOUT = 0.25  # the latest years choose no region and train no model


def example() -> str:
    """Sixty years of noise, in which the western Pacific warms the eastern three months later."""
    time, random = xr.date_range("1961-01", periods=720, freq="MS"), np.random.default_rng(0)
    grid = {"lat": np.arange(-20, 21, 5), "lon": np.arange(0, 360, 10)}
    sst = xr.DataArray(random.normal(size=(720, 9, 36)), {"time": time, **grid}, name="sst")
    west, east = random.normal(size=(2, 720))
    for month in range(3, 720):
        east[month] = 0.8 * east[month - 1] + 0.4 * west[month - 3] + 0.3 * east[month]
    sst.loc[{"lat": slice(-10, 10), "lon": slice(130, 160)}] += west[:, None, None]
    sst.loc[{"lat": slice(-5, 5), "lon": slice(190, 240)}] += east[:, None, None]
    sst.to_netcdf("example_sst.nc")
    return "example_sst.nc"


field = sys.argv[1] if len(sys.argv) > 1 else example()
index = sys.argv[2] if len(sys.argv) > 2 else "nino34"

found = cd.map(field, driver=index, direction="from-field", max_lag=6, holdout=HOLDOUT)
print(found)
found.save("precursors.png")

result = cd.forecast(found.series, target=next(iter(found.series)), horizon=6, holdout=HOLDOUT)
print(result)
for name in ("forecast.csv", "forecast.png", "forecast.safetensors"):
    result.save(name)
