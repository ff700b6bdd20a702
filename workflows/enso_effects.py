"""How much does El Nino warm the Indian Ocean, how soon, and how much of that goes by way of the wind?

Usage: python enso_effects.py [SST.nc WIND.nc]

The files are monthly grids of sea surface temperature and of the zonal wind, u.
"""

import sys

import numpy as np
import xarray as xr

import causaldask as cd

REGIONS = ["nino34", "iob", "wind=u:5S-5N,70E-90E"]


def example() -> list[str]:
    """Sixty years in which the Pacific warms the Indian Ocean, both directly and by weakening its wind."""
    random, time = np.random.default_rng(0), xr.date_range("1961-01", periods=720, freq="MS")
    pacific, indian, wind = random.normal(size=(3, len(time))) * [[0.3], [0.08], [0.5]]
    for now in range(2, len(time)):
        pacific[now] += 0.9 * pacific[now - 1]
        wind[now] += 0.3 * wind[now - 1] - 0.6 * pacific[now - 1]
        indian[now] += 0.7 * indian[now - 1] - 0.04 * wind[now - 1] + 0.05 * pacific[now - 2]
    coordinates = {"time": time, "lat": np.arange(-20, 21, 5), "lon": np.arange(40, 290, 10)}
    weather = xr.DataArray(random.normal(0, 0.05, (len(time), 9, 25)), coordinates)
    pacific, indian, wind = (xr.DataArray(index, {"time": time}) for index in (pacific, indian, wind))
    sst = 300 + weather + xr.where(weather.lon > 120, pacific, indian)
    sst.rename("sst").assign_attrs(units="K").to_netcdf("example_sst.nc")
    (weather + wind).rename("u").assign_attrs(units="m/s").to_netcdf("example_wind.nc")
    return ["example_sst.nc", "example_wind.nc"]


result = cd.effects(sys.argv[1:] or example(), region=REGIONS, cause="nino34", effect="iob", through="wind")
print(result)
print(result.paths.to_string(index=False))
for name in ("enso_effects.csv", "enso_effects.png", "enso_effects.html"):
    result.save(name)
