"""Series with no link at all, by (time, variable)."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def _red(rng, shape, memory=0.95):
    return lfilter([1], [1, -memory], rng.standard_normal(shape), axis=0)


def _seasonal(rng, shape):
    months = np.arange(shape[0])[:, None]
    cycle = 3 * np.sin(months * np.pi / 6 + rng.uniform(0, 6.3, shape[1]))
    values = _red(rng, shape, 0.5) + cycle + rng.uniform(-3, 3, shape[1]) * months / shape[0]
    return pd.DataFrame(values, pd.date_range("1940-01", periods=shape[0], freq="MS"))


def _weekly(rng, shape):
    profile = rng.standard_normal((7, shape[1])) + rng.uniform(0, 3, shape[1]) * (np.arange(7)[:, None] > 4)
    values = _red(rng, shape, 0.5) + profile[np.arange(shape[0]) % 7]
    return pd.DataFrame(values, pd.date_range("2018-01-01", periods=shape[0], freq="D"))


def _with_waves(rng, shape, periods):
    turns = 2 * np.pi * np.arange(shape[0])[:, None]
    waves = (
        rng.uniform(0.5, 3, shape[1]) * np.sin(turns / p + rng.uniform(0, 6.3, shape[1])) for p in periods
    )
    return _red(rng, shape, 0.5) + sum(waves)


def _tidal(rng, shape):
    values = _with_waves(rng, shape, (12.4206, 12, 25.8193))
    return pd.DataFrame(values, pd.date_range("2018-01-01", periods=shape[0], freq="h"))


def _hidden_driver(rng, shape):
    """It reaches every variable, each at its own delay of up to two steps."""
    driver = _red(rng, shape[0] + 2, rng.uniform(0, 0.9))
    reached = np.column_stack([driver[start:][: shape[0]] for start in rng.integers(3, size=shape[1])])
    shocks = rng.standard_normal(shape) + rng.uniform(0.4, 1, shape[1]) * reached / driver.std()
    return lfilter([1], [1, -0.5], shocks, axis=0)


def _gappy(rng, shape):
    """One value in twenty is missing, and a fifth of each variable in one stretch."""
    since = np.arange(shape[0])[:, None] - rng.integers(shape[0], size=shape[1])
    lost = (rng.random(shape) < 0.05) | ((since >= 0) & (since < shape[0] / 5))
    return np.where(lost, np.nan, _red(rng, shape, 0.8))


KINDS = {
    "white": lambda rng, shape: rng.standard_normal(shape),
    "autocorrelated": _red,
    "random walks": lambda rng, shape: _red(rng, shape, 1),
    "seasonal, with trends": _seasonal,
    "heavy-tailed": lambda rng, shape: lfilter([1], [1, -0.5], rng.standard_t(2, shape), axis=0),
    "shared changes of variance": lambda rng, shape: (
        rng.standard_normal(shape) * np.exp(0.2 * _red(rng, (shape[0], 1)))
    ),
    "mostly zero": lambda rng, shape: np.maximum(_red(rng, shape, 0.5) - 0.5, 0) ** 2,
    "binary": lambda rng, shape: 1.0 * (_red(rng, shape, 0.7) > 0),
    "a working week": _weekly,
    "tides": _tidal,
    "an undated cycle": lambda rng, shape: _with_waves(rng, shape, rng.uniform(5, 40) / np.array([1, 2])),
    "a hidden driver": _hidden_driver,
    "gaps": _gappy,
}


def make(kind: str, seed: int):
    """3 to 12 variables and 200 to 1,500 rows."""
    rng = np.random.default_rng([seed, list(KINDS).index(kind)])
    return KINDS[kind](rng, (rng.integers(200, 1500), rng.integers(3, 13)))
