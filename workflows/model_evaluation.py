"""Judge climate models by how well their causal graphs match that of a reanalysis.

Usage: python model_evaluation.py [REANALYSIS.nc MODEL.nc ...]

Each file holds the same indices over time, on the same time step. The periods and calendars may differ.
"""

import sys

import numpy as np
import xarray as xr

import causaldask as cd

# The effect of the Pacific on the Indian Ocean, and its delay in months.
EXAMPLES = {
    "reanalysis": (0.5, 2),
    "faithful": (0.5, 2),
    "weak": (0.2, 2),
    "late": (0.5, 5),
    "reversed": (-0.5, 2),
}


def example(name: str, seed: int) -> str:
    """Seventy years in which the wind drives the Pacific, and the Pacific drives the Indian Ocean."""
    wind, pacific, indian = np.random.default_rng(seed).normal(size=(3, 840))
    effect, delay = EXAMPLES[name]
    pacific[1:] += 0.5 * wind[:-1]
    indian[delay:] += effect * pacific[:-delay]
    indices = {"wind": ("time", wind), "pacific": ("time", pacific), "indian": ("time", indian)}
    xr.Dataset(indices, {"time": xr.date_range("1951-01", periods=840, freq="MS")}).to_netcdf(f"{name}.nc")
    return f"{name}.nc"


paths = sys.argv[1:] or [example(name, seed) for seed, name in enumerate(EXAMPLES)]

# The first file is the reference. Add cluster="profile.yaml" to find the graphs on SLURM.
result = cd.compare(paths, max_lag=6, tolerance=1)
print(result.text())
for output in ("skill.csv", "skill.png", "skill.html"):
    result.save(output)
