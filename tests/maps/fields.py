"""Small fields with known answers."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter


def red(noise, persistence):
    return lfilter([1], [1, -persistence], noise, axis=0)


def as_field(values, latitudes=(-55, 55), longitudes=(0, 345)):
    steps, lines, columns = values.shape
    coords = {
        "time": pd.date_range("1960-01", periods=steps, freq="MS"),
        "lat": np.linspace(*latitudes, lines),
        "lon": np.linspace(*longitudes, columns),
    }
    return xr.DataArray(values, coords, name="sst", attrs={"units": "K"})


def planted(seed=0, steps=400):
    """The index warms columns 0-3 at lag 1 and cools 4-7 at lag 3. The last line is land, then ice."""
    random = np.random.default_rng(seed)
    index, forcing = red(random.standard_normal(steps), 0.6), random.standard_normal((steps, 12, 24))
    forcing[1:, :, :4] += 0.5 * index[:-1, None, None]
    forcing[3:, :, 4:8] -= 0.5 * index[:-3, None, None]
    cycle = np.cos(np.arange(steps) * np.pi / 6)
    values = 290 + red(forcing, 0.5) + 5 * cycle[:, None, None] + np.linspace(0, 4, steps)[:, None, None]
    values[:, -1, :12], values[:, -1, 12:] = np.nan, 271.35
    field = as_field(values.astype(np.float32))
    return field, pd.Series(index + 3 * cycle, field.indexes["time"], name="index")


def assert_finds_planted(dataset):
    link, lag, strength = (dataset[name].values[:-1] for name in ("link", "lag", "strength"))
    assert link[:, :8].all()
    assert link[:, 8:].sum() <= 9
    assert (lag[:, :4] == 1).all() and (lag[:, 4:8] == 3).all()
    assert (strength[:, :4] > 0.2).all() and (strength[:, 4:8] < -0.2).all()


def with_modes(seed=0, steps=600):
    """Three blobs, the first across the date line. The first drives the second, which drives the third."""
    random = np.random.default_rng(seed)
    series = random.standard_normal((steps, 3))
    for step in range(2, steps):
        series[step] += 0.5 * series[step - 1] + [0, 0.5 * series[step - 1, 0], -0.4 * series[step - 2, 1]]
    field = as_field(0.3 * random.standard_normal((steps, 12, 24)), longitudes=(-180, 165))
    blobs = xr.concat(
        [
            np.exp(-(((field.lat - north) / 15) ** 2) - (((field.lon - east + 180) % 360 - 180) / 25) ** 2)
            for north, east in [(5, 180), (-25, 75), (35, -45)]
        ],
        "mode",
    )
    series = series / series.std(axis=0) * [3, 2.4, 1.8]
    field += np.tensordot(series, blobs.values, 1) + 4 * np.sin(np.arange(steps) * np.pi / 6)[:, None, None]
    return field, blobs.values, series
