import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

from causaldask.io.opening import open_series
from causaldask.io.series import Span
from causaldask.options.inputs import InputOptions
from causaldask.preprocessing.preprocessor import Steps, preprocess

PLAIN = Steps(logarithms=False, variance_cycles=False, spikes=False, standardise=False)


def noise(rows, width, *slopes, seed=0):
    shocks = np.random.default_rng(seed).standard_normal((rows + 500, width))
    return lfilter([1], [1, *(-slope for slope in slopes)], shocks, axis=0)[500:]


def oscillation(radius, period):
    return 2 * radius * np.cos(2 * np.pi / period), -(radius**2)


def wave(rows, period, phase=0.0):
    return np.sin(2 * np.pi * np.arange(rows)[:, None] / period + phase)


def frame(values, step=None):
    index = step and pd.date_range("1950", periods=len(values), freq=step, unit="s")
    return pd.DataFrame(values, index).add_prefix("v")


def members(values, step="D"):
    """From (member, time, variable) values."""
    variables = {f"v{v}": (("member", "time"), values[:, :, v]) for v in range(values.shape[2])}
    return xr.Dataset(variables, {"time": pd.date_range("2000", periods=values.shape[1], freq=step)})


def opened(data, **options):
    return open_series(data, InputOptions(**options))


def whole(series):
    return [Span(member, 0, length) for member, length in enumerate(series.lengths)]


def cleaned(values, step=None, steps=PLAIN):
    """The fitted preprocessor, and the clean values."""
    fitted, clean = preprocess(opened(frame(values, step)), steps)
    return fitted, clean.values


def with_gaps(values, share, seed=1):
    return np.where(np.random.default_rng(seed).random(values.shape) < share, np.nan, values)
