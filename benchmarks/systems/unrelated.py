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
}


def make(kind: str, seed: int):
    """3 to 12 variables and 200 to 1,500 rows."""
    rng = np.random.default_rng([seed, list(KINDS).index(kind)])
    return KINDS[kind](rng, (rng.integers(200, 1500), rng.integers(3, 13)))
