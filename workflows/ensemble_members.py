"""One graph from all members of an ensemble, and which members show each edge.

Usage: python ensemble_members.py [ENSEMBLE.nc]

The file holds indices over time and a dimension called member. No lag crosses from one member to the next.
"""

import sys

import numpy as np
import xarray as xr

import causaldask as cd


def example() -> str:
    """Six members of thirty years, in which wind drives sst and sst drives rain."""
    wind, sst, rain = np.random.default_rng(0).normal(size=(3, 6, 360))
    sst[:, 1:] += 0.4 * wind[:, :-1]
    rain[:, 2:] -= 0.15 * sst[:, :-2]
    dims, time = ("member", "time"), xr.date_range("1991-01", periods=360, freq="MS")
    ensemble = xr.Dataset({"wind": (dims, wind), "sst": (dims, sst), "rain": (dims, rain)}, {"time": time})
    ensemble.to_netcdf("example_ensemble.nc")
    return "example_ensemble.nc"


path = sys.argv[1] if len(sys.argv) > 1 else example()
with xr.open_dataset(path) as ensemble:
    members = ensemble.sizes["member"]

# With a partition for each member, an edge's stability is the share of the members that show it.
result = cd.discover(path, member="member", partitions=members, max_lag=3)
print(result)
result.save("ensemble.nc")
result.save("ensemble.png")
