"""How rows of a series become samples for a model.

A sample is one forecast. It stands at the time of its last lead, `horizon` steps after it is made.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from causaldask.execution.store import as_arrays, digest
from causaldask.forecasting.models.examples import ColumnRoles
from causaldask.forecasting.models.scoring import as_prediction
from causaldask.io.series import Series, Span
from causaldask.preprocessing.baseline import FittedBaseline

Feature = tuple[str, int]  # a variable, and the steps by which it precedes the last lead


class Samples(NamedTuple):
    """A row per forecast. The middle four are by (row, lead)."""

    positions: np.ndarray
    x: np.ndarray
    y: np.ndarray  # the target's anomalies or class numbers; NaN where it is missing or not selected
    observed: np.ndarray
    normal: np.ndarray  # what was taken from the target
    selected: np.ndarray  # whether that time is in the season
    latest: np.ndarray  # the target's last value when the forecast is made, on the scale of `y`

    @property
    def complete(self) -> np.ndarray:
        return ~np.isnan(self.x).any(axis=1)


@dataclass(frozen=True, eq=False)
class Design:
    """What the models see and what they predict."""

    target: str
    features: tuple[Feature, ...]
    leads: range  # up to the horizon, which is 0 for a table's plain columns
    classes: tuple[float, ...]  # the target's values, if it has classes
    normal: FittedBaseline  # of `variables`
    windows: tuple[int, ...] = ()  # the lengths of the target's running means, which follow the features
    minor: tuple[Feature, ...] = ()  # features that are no parents: only linear models see them

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return variables_of(self.target, self.features)

    @property
    def horizon(self) -> int:
        return self.leads[-1]

    @property
    def outputs(self) -> int:
        return max(len(self.classes), 1)

    @cached_property
    def columns(self) -> list[Feature | None]:
        """The feature behind each column of `x`. A past class takes one column for each class."""
        widths = (self.outputs if name == self.target else 1 for name, _ in self.features)
        lagged = [feature for feature, width in zip(self.features, widths, strict=True) for _ in range(width)]
        return [*lagged, *[None] * len(self.windows)]

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def roles(self) -> ColumnRoles:
        """A minor feature is expected to matter less the older it is, as in the Minnesota prior."""
        minor, latest = set(self.minor), None if self.classes else (self.target, self.horizon)
        return ColumnRoles(
            np.flatnonzero([column is not None and column == latest for column in self.columns]),
            np.flatnonzero([column is None or column[0] == self.target for column in self.columns]),
            np.flatnonzero([column not in minor for column in self.columns]),
            np.array([1 / (1 + c[1] - self.horizon) if c and c in minor else 1.0 for c in self.columns]),
        )

    @cached_property
    def reach(self) -> int:
        """How far back a sample needs values. Its running means take what there is."""
        return max(self.horizon, *(lag for _, lag in self.features))

    @property
    def lookback(self) -> int:
        return max(self.reach, self.horizon + max(self.windows, default=0))

    @property
    def key(self) -> str:
        described = self.target, self.features, self.leads, self.classes, self.windows, self.minor
        return digest(*described, *as_arrays(self.normal).values())

    def reads(self, series: Series, span: Span) -> Span:
        """The rows behind the samples of `span`, which may run past the end of the record."""
        stop = min(span.stop, series.lengths[span.member])
        return Span(span.member, min(max(span.start - self.lookback, 0), stop), stop)

    def samples(self, series: Series, span: Span, read: Span, clean: np.ndarray) -> Samples:
        """From the values of `read`, without their flags. It covers `reads(series, span)`."""
        back, first = self.lookback, series.members[span.member].first
        padded = Span(span.member, span.start - back, span.stop)
        values = self._placed(series, padded, read, clean)
        observed, normal = values[:, 0].copy(), self.normal.at(first + padded.start, first + padded.stop)
        if self.classes:
            values[:, 0] = self.class_numbers(observed)
        values -= normal
        selected = series.in_season(padded)
        selected = np.ones(len(values), bool) if selected is None else selected
        y, observed, taken, selected = (
            sliding_window_view(column[back + 1 - len(self.leads) :], len(self.leads))
            for column in (np.where(selected, values[:, 0], np.nan), observed, normal[:, 0], selected)
        )
        positions = np.arange(first + span.start, first + span.stop)
        latest = self._lagged(values[:, 0], self.horizon) if self.horizon else np.full(len(positions), np.nan)
        return Samples(positions, self._x(values), y, observed, taken, selected, latest)

    def class_numbers(self, values: np.ndarray) -> np.ndarray:
        """-1 stands for a class that training never met."""
        numbers = np.where(np.isnan(values), np.nan, -1)
        for number, value in enumerate(self.classes):
            numbers[values == value] = number
        return numbers

    def _placed(self, series: Series, span: Span, read: Span, clean: np.ndarray) -> np.ndarray:
        """The variables on `span`, with NaN beyond the record."""
        values = np.full((span.stop - span.start, len(self.variables)), np.nan)
        clean = clean[max(span.start - read.start, 0) : span.stop - read.start]
        at, sources = max(read.start - span.start, 0), {name: i for i, name in enumerate(series.names)}
        for number, name in enumerate(self.variables):
            if name in sources:
                values[at : at + len(clean), number] = clean[:, sources[name]]
        return values

    def _lagged(self, values: np.ndarray, lag: int) -> np.ndarray:
        return values[self.lookback - lag : len(values) - lag]

    def _x(self, values: np.ndarray) -> np.ndarray:
        columns = dict(zip(self.variables, values.T[..., None], strict=True))
        columns[self.target] = as_prediction(values[:, 0], self.outputs)
        means = [self._lagged(_running_mean(values[:, 0], window), self.horizon) for window in self.windows]
        return np.column_stack([*(self._lagged(columns[name], lag) for name, lag in self.features), *means])


def variables_of(target: str, features: Sequence[Feature]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([target, *(name for name, _ in features)]))


def _running_mean(values: np.ndarray, window: int) -> np.ndarray:
    return pd.Series(values).rolling(window, min_periods=1).mean().to_numpy()
