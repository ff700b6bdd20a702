"""A series and its true graph."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

Edges = set[tuple[str, str]]
BURN_IN = 300


class Case(NamedTuple):
    """`truth` has the (cause, effect) names, with lags merged and self-links left out.

    `max_lag` is None where a user would not know it. Members, of equal length, lie end to end in `frame`.
    """

    frame: pd.DataFrame
    truth: Edges
    max_lag: int | None
    members: int = 1

    @property
    def data(self) -> pd.DataFrame | xr.DataArray:
        if self.members == 1:
            return self.frame
        values = self.frame.to_numpy().reshape(self.members, -1, self.frame.shape[1])
        return xr.DataArray(values, {"variable": self.frame.columns}, ("member", "time", "variable"))


def as_case(values: np.ndarray, links, max_lag: int | None) -> Case:
    """Each link begins with the column numbers of its cause and its effect."""
    names = [f"x{i + 1}" for i in range(values.shape[1])]
    truth = {(names[link[0]], names[link[1]]) for link in links if link[0] != link[1]}
    return Case(pd.DataFrame(values, columns=names), truth, max_lag)


def dated(case: Case, step: str) -> Case:
    times = pd.date_range("1981-01-01", periods=len(case.frame), freq=step, name="time")
    return case._replace(frame=case.frame.set_axis(times))
