"""Small systems with known effects."""

import numpy as np
import pandas as pd


def simulate(equations, rows=2000, seed=0):
    """`equations` gives each variable, in same-step order, from `past(name, lag)`; noise is added."""
    values = dict(zip(equations, np.random.default_rng(seed).standard_normal((len(equations), rows + 100))))  # noqa: B905
    for now in range(60, rows + 100):
        for name, equation in equations.items():
            values[name][now] += equation(lambda cause, lag, now=now: values[cause][now - lag])
    return pd.DataFrame(values)[100:].reset_index(drop=True)


def chain(rows=2000, seed=0):
    """x moves y directly at lag 1, and through m from lag 2."""
    equations = {
        "x": lambda past: 0.5 * past("x", 1),
        "m": lambda past: 0.6 * past("x", 1),
        "y": lambda past: 0.3 * past("x", 1) - 0.5 * past("m", 1),
    }
    return simulate(equations, rows, seed)


CHAIN = [("x", "x", 1), ("x", "m", 1), ("x", "y", 1), ("m", "y", 1)]
# Of x on y at lags 0 to 4.
TOTAL = np.array([0, 0.3, -0.15, -0.075, -0.0375])
MEDIATED = np.array([0, 0, -0.3, -0.15, -0.075])


def pair(effects, cause="x", effect="y"):
    return effects.to_frame().query("cause == @cause and effect == @effect").set_index("lag")


def holds(rows, truth, slack=0.0):
    """Whether the intervals, widened by `slack`, hold the true values."""
    return bool(np.all((rows["low"] - slack <= truth) & (truth <= rows["high"] + slack)))
