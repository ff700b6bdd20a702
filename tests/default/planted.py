"""Small systems with links put in by hand."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def red(noise, memory=0.5):
    return lfilter([1], [1, -memory], noise, axis=0)


def lagged(values, steps):
    return np.concatenate([np.zeros(steps), values[: len(values) - steps]])


def noise(seed, rows, count):
    return np.random.default_rng(seed).standard_normal((count, rows))


def chain(rows=1000, seed=0):
    """a -> b at lag 1 and b -> c at lag 2, with d apart."""
    e = noise(seed, rows, 4)
    a = red(e[0])
    b = red(0.5 * lagged(a, 1) + e[1])
    return pd.DataFrame({"a": a, "b": b, "c": red(-0.4 * lagged(b, 2) + e[2]), "d": red(e[3])})


CHAIN = {("a", "b"), ("b", "c")}


def pairs(table):
    return set(map(tuple, table.iloc[:, :2].to_numpy().tolist()))
