"""Fields that were written after the network's search was tuned, and are built in another way.

Each draws its own grid, smoothness, persistence, wind, measurement noise and patches. Anomalies are carried
by a jet and vortices, with interpolation, for up to a cell and a half in a step. The noise is a sum of plane
waves through the sphere, whose variance changes from place to place and with the season. Patches are boxes or
bells. The links are a chain, a common source and two single ones.
"""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.ndimage import map_coordinates

from benchmarks._network_fields import Planted, distance
from causaldask.spatial.neighbours import unit_vectors

LINKS = [(0, 1), (1, 2), (3, 4), (3, 5), (6, 7), (8, 9)]
GRIDS = [(5, 5), (4, 6), (3.75, 5), (6, 6)]  # degrees of latitude and longitude
WAVES = 600


def fresh(seed: int, steps: int = 800, linked: bool = True) -> Planted:
    random = np.random.default_rng([seed, 7])
    tall, wide = GRIDS[seed % len(GRIDS)]
    lat, lon = np.arange(-66, 67, tall), np.arange(-180, 180, wide)
    y, x = np.meshgrid(lat, lon, indexing="ij")
    points = unit_vectors(x, y).reshape(-1, 3)

    def waves(degrees, count):
        phases = points @ random.normal(0, 1 / np.radians(degrees), (3, WAVES)) + random.uniform(0, 7, WAVES)
        return (random.normal(0, np.sqrt(2 / WAVES), (count, WAVES)) @ np.cos(phases).T).reshape(
            count, *y.shape
        )

    height, kept, spread, stream = waves(35, 4)
    sea, kept = height < np.quantile(height, 0.8), random.uniform(0.5, 0.75) + 0.1 * np.tanh(kept)
    u, v = -np.gradient(stream, axis=0), (np.roll(stream, -1, 1) - np.roll(stream, 1, 1)) / 2
    u += u.std() * np.cos(np.radians(4 * y))
    u, v = np.array([u, v]) * random.uniform(0.4, 1.5) / np.hypot(u, v).max()

    centres, patches = [], []
    for cell in random.permutation(np.flatnonzero(sea & (abs(y) < 50))):
        at, radius = (y.flat[cell], x.flat[cell]), random.uniform(6, 13)
        far = distance(y, x, *at) / radius
        if len(centres) < 10 and sea[far < 1].all() and all(distance(*at, *other) > 40 for other in centres):
            box = (abs(y - at[0]) < 0.7 * radius) & (abs((x - at[1] + 180) % 360 - 180) < 1.5 * radius)
            centres.append(at)
            patches.append(sea * (box if random.random() < 0.5 else np.exp(-(far**2) / 1.5)))
    links = [
        (a, b, random.integers(1, 4), random.choice([-1, 1]) * random.uniform(0.4, 0.7)) for a, b in LINKS
    ]
    links = [link for link in links if linked and link[1] < len(centres)]

    values = waves(random.uniform(4, 12), steps + 50)
    values += random.uniform(0.2, 0.8) * random.standard_normal(values.shape)
    values *= np.exp(0.2 * spread) * (1 + 0.3 * np.cos(np.arange(len(values)) * np.pi / 6))[:, None, None]
    lines, columns = np.indices(y.shape)
    origins = [np.clip(lines - v, 0, len(lat) - 1), columns - u]
    for step in range(3, len(values)):
        values[step] += kept * map_coordinates(values[step - 1], origins, order=1, mode="grid-wrap")
        for a, b, lag, weight in links:
            values[step] += weight * patches[b] * np.average(values[step - lag], weights=patches[a])
        values[step] *= sea
    values = values[50:] + random.uniform(0, 0.5) * random.standard_normal((steps, *y.shape))
    values += 288 + np.linspace(0, 1, steps)[:, None, None] ** 2

    grid, time = {"lat": lat, "lon": lon}, pd.date_range("1950-01", periods=steps, freq="MS")
    wind = xr.Dataset({"u": (("lat", "lon"), kept * u), "v": (("lat", "lon"), kept * v)}, grid).where(sea)
    table = pd.DataFrame(
        [(*centres[a], *centres[b], *rest) for a, b, *rest in links],
        columns=["from_lat", "from_lon", "to_lat", "to_lon", "lag", "weight"],
    )
    return Planted(
        xr.DataArray(np.where(sea, values, np.nan), {"time": time, **grid}, name="sst"), wind, table
    )
