"""A series and its true graph."""

from typing import NamedTuple

import numpy as np
import pandas as pd

Edges = set[tuple[str, str]]
BURN_IN = 300


class Case(NamedTuple):
    """`truth` has the (cause, effect) names, with lags merged and self-links left out."""

    frame: pd.DataFrame
    truth: Edges
    max_lag: int


def as_case(values: np.ndarray, links, max_lag: int) -> Case:
    """Each link begins with the column numbers of its cause and its effect."""
    names = [f"x{i + 1}" for i in range(values.shape[1])]
    truth = {(names[link[0]], names[link[1]]) for link in links if link[0] != link[1]}
    return Case(pd.DataFrame(values, columns=names), truth, max_lag)
