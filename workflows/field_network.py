"""Which parts of a field drive which, and for how long does the strongest link act?

Usage: python field_network.py [FIELD.nc ...]
"""

import sys

import numpy as np
import xarray as xr

import causaldask as cd


def example() -> str:
    """Anomalies that drift west for fifty years. The Pacific warms the Indian Ocean two months later."""
    time = xr.date_range("1971-01", periods=600, freq="MS")
    lat, lon = np.arange(-40, 41, 10), np.arange(0, 360, 10)
    pacific, indian = np.s_[3:6, 20:23], np.s_[3:6, 6:9]
    values = np.random.default_rng(0).normal(size=(600, 9, 36))
    for month in range(2, 600):
        values[month] += 0.5 * values[month - 1] + 0.2 * np.roll(values[month - 1], -1, axis=1)
        values[month][indian] += 0.6 * values[month - 2][pacific].mean()
    xr.DataArray(values, {"time": time, "lat": lat, "lon": lon}, name="sst").to_netcdf("example_sst.nc")
    return "example_sst.nc"


result = cd.network(sys.argv[1:] or example(), max_lag=3)
print(result)
result.save("network.nc")
result.save("network.html")

for link in result.teleconnections[:1].itertuples():
    effects = cd.effects(result.series, cause=link.from_patch, effect=link.to_patch, horizon=12)
    print(effects.table)
