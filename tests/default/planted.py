"""Small systems with links put in by hand."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import causaldask as cd

LONG = 90_000  # rows: more than the survey holds, so the evidence comes from merged cross-products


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


def edge(result, cause, effect):
    return result.edges.set_index(["cause", "effect"]).loc[cause, effect]


def reason(result, cause, effect):
    return result.ranking.set_index(["cause", "effect"]).loc[(cause, effect), "reason"]


def discover(data, **options):
    """At a rate low enough that an exact graph can be asked of one sample."""
    return cd.discover(data, **{"alpha": 0.005} | options)
