"""Fields whose causal structure is known: transport by a wind, and a few teleconnections.

Each cell keeps part of its own past and takes part of its upwind neighbours'. The noise is smooth in space. A
teleconnection carries the mean of one patch to a distant patch, after a few steps. A third is land.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy.ndimage import gaussian_filter

from causaldask.spatial.neighbours import separation, unit_vectors

BURN_IN = 50
# Links as (source, target, lag), among so many patches. A lag of 0 is drawn at random.
PAIRS = [(2 * link, 2 * link + 1, 0) for link in range(8)]
CHAINS = [(first + step, first + step + 1, 1) for first in range(0, 12, 3) for step in (0, 1)]
COMMON_SOURCES = [(first, first + lag, lag) for first in range(0, 12, 3) for lag in (1, 2)]


class Planted(NamedTuple):
    field: xr.DataArray
    wind: xr.Dataset  # the share of each cell that arrives from the west (u) and from the south (v)
    links: pd.DataFrame


def distance(lat_a, lon_a, lat_b, lon_b):
    return separation(unit_vectors(lon_a, lat_a), unit_vectors(lon_b, lat_b))


def planted(
    seed=0,
    links=PAIRS,
    lats=45,
    steps=900,
    radius=8.0,
    smoothness=4.0,
    weights=(0.3, 0.5),
    kept=0.75,
    tails=None,
    tapered=False,
) -> Planted:
    """Lengths are in degrees. With `tails`, each step's noise has a random size, as Student's t has."""
    random, lons = np.random.default_rng(seed), 2 * lats
    lat, lon = (np.arange(lats) + 0.5) * 180 / lats - 90, np.arange(lons) * 360 / lons
    y, x = np.meshgrid(lat, lon, indexing="ij")

    def smooth(degrees):
        values = gaussian_filter(
            random.standard_normal(y.shape), degrees * lons / 360, mode=("reflect", "wrap")
        )
        return values / values.std()

    height = smooth(20)
    sea = height < np.quantile(height, 2 / 3)
    centres, wanted = [], max((max(link[:2]) + 1 for link in links), default=0)
    for cell in random.permutation(np.flatnonzero(sea & (abs(y) < 60))):
        at = y.flat[cell], x.flat[cell]
        if len(centres) == wanted:
            break
        if (
            all(distance(*at, *other) > 2 * radius + 12 for other in centres)
            and sea[distance(y, x, *at) < radius].all()
        ):
            centres.append(at)
    links = [(a, b, lag or random.integers(1, 4)) for a, b, lag in links if max(a, b) < len(centres)]
    table = pd.DataFrame(
        [
            (*centres[a], *centres[b], lag, random.choice([-1, 1]) * random.uniform(*weights))
            for a, b, lag in links
        ],
        columns=["from_lat", "from_lon", "to_lat", "to_lon", "lag", "weight"],
    )
    patches = [distance(y, x, *at) / radius for at in centres]
    patches = [sea * (np.exp(-(own**2)) if tapered else own < 1) for own in patches]

    u, v = 0.25 * np.tanh(smooth(25)), 0.15 * np.tanh(smooth(25))
    values = np.zeros((steps + BURN_IN, lats, lons), "float32")
    for step in range(3, len(values)):
        last, noise = values[step - 1], smooth(smoothness) + 0.4 * random.standard_normal(y.shape)
        now = (kept - abs(u) - abs(v)) * last + noise / (
            np.sqrt(random.chisquare(tails) / tails) if tails else 1
        )
        now += abs(u) * np.where(u > 0, np.roll(last, 1, 1), np.roll(last, -1, 1))
        now += abs(v) * np.where(v > 0, np.vstack([last[:1], last[:-1]]), np.vstack([last[1:], last[-1:]]))
        for (a, b, lag), weight in zip(links, table["weight"], strict=True):
            now += weight * patches[b] * np.average(values[step - lag], weights=patches[a])
        values[step] = now * sea
    values = values[BURN_IN:]
    values += 3 * np.sin(np.pi * np.arange(steps) / 6)[:, None, None] * np.sin(np.radians(lat))[:, None]
    values[:, ~sea] = np.nan
    grid = {"lat": ("lat", lat, {"units": "degrees_north"}), "lon": ("lon", lon, {"units": "degrees_east"})}
    time = pd.date_range("1940-01-01", periods=steps, freq="MS")
    wind = xr.Dataset({"u": (("lat", "lon"), u), "v": (("lat", "lon"), v)}, grid).where(sea)
    return Planted(xr.DataArray(values, {"time": time, **grid}, ("time", "lat", "lon"), "sst"), wind, table)


def matches(found: pd.DataFrame, truth: pd.DataFrame, within: float = 12.0) -> np.ndarray:
    """By (found, true) link: both ends lie within so many degrees."""

    def near(end):
        a, b = (table[[f"{end}_lat", f"{end}_lon"]].to_numpy(float) for table in (found, truth))
        return distance(a[:, :1], a[:, 1:], b[:, 0], b[:, 1]) <= within

    return near("from") & near("to")


def flow_correlations(dataset: xr.Dataset, wind: xr.Dataset) -> list[float]:
    return [
        float(xr.corr(dataset[ours], wind[true])) for ours, true in (("flow_east", "u"), ("flow_north", "v"))
    ]
