"""How rows of a series become samples for a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from causaldask.execution.store import digest
from causaldask.forecasting.models.scoring import as_prediction
from causaldask.io import Climatology, Series, Span
from causaldask.preprocessing.fitting import harmonics

Feature = tuple[str, int]  # a variable, and the steps by which it precedes the target


@dataclass(frozen=True, eq=False)
class Normal:
    """What is taken from each variable before training: its cycles, and a straight trend that runs on."""

    origin: int  # a position of the clock
    periods: np.ndarray  # steps in a year and in a day
    annual: np.ndarray  # by (cosine or sine of each harmonic, variable)
    daily: np.ndarray
    slopes: np.ndarray

    @classmethod
    def none(cls, width: int) -> Normal:
        return cls(0, np.zeros(2), np.zeros((0, width)), np.zeros((0, width)), np.zeros(width))

    @classmethod
    def of(cls, fitted: Climatology, columns: Sequence[int]) -> Normal:
        """Levels are left to the models. A curved trend is straightened, since its ends predict badly."""
        if not fitted.found[:, columns].any():
            return cls.none(len(columns))
        time, (origin, rows) = np.linspace(-1, 1, 101), fitted.fitted.tolist()
        bends = np.vander(time, len(fitted.trend), increasing=True)[:, 1:] @ fitted.trend[1:, columns]
        slopes = time @ bends / (time @ time) * 2 / max(rows - 1, 1)
        return cls(origin, fitted.periods, fitted.annual[:, columns], fitted.daily[:, columns], slopes)

    @property
    def found(self) -> np.ndarray:
        """Which variables have an annual cycle, a daily cycle and a trend."""
        return np.stack([self.annual.any(axis=0), self.daily.any(axis=0), self.slopes != 0])

    def at(self, start: int, stop: int) -> np.ndarray:
        steps = np.arange(start, stop) - self.origin
        values = np.outer(steps, self.slopes)
        for period, cycle in zip(self.periods, (self.annual, self.daily), strict=True):
            if cycle.any():
                values += harmonics(steps, period, len(cycle) // 2) @ cycle
        return values


class Samples(NamedTuple):
    """A row per time step of the target. `y` holds its anomalies, or class numbers."""

    positions: np.ndarray
    x: np.ndarray
    y: np.ndarray
    observed: np.ndarray
    normal: np.ndarray  # what was taken from the target
    previous: np.ndarray  # the latest value known when the forecast is made, on the scale of `y`

    @property
    def complete(self) -> np.ndarray:
        return ~np.isnan(self.x).any(axis=1)

    def take(self, rows: np.ndarray) -> Samples:
        return Samples(*(array[rows] for array in self))


@dataclass(frozen=True, eq=False)
class Design:
    """`classes` are the target's values, if it has classes. `horizon` is 0 for a table's plain columns."""

    target: str
    features: tuple[Feature, ...]
    horizon: int
    classes: tuple[float, ...]
    normal: Normal  # of `variables`
    drifts: bool = False  # the target has a curved trend, which `normal` cannot follow

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return variables_of(self.target, self.features)

    @property
    def width(self) -> int:
        """The columns that a model sees: a past class takes one for each class."""
        return sum(self.outputs if name == self.target else 1 for name, _ in self.features)

    @property
    def outputs(self) -> int:
        return max(len(self.classes), 1)

    @cached_property
    def reach(self) -> int:
        return max(self.horizon, *(lag for _, lag in self.features))

    @property
    def key(self) -> str:
        return digest(
            self.target, self.features, self.horizon, self.classes, self.drifts, *astuple(self.normal)
        )

    def reads(self, series: Series, span: Span) -> Span:
        """The rows behind the samples of `span`, which may run past the end of the record."""
        return Span(span.member, max(span.start - self.reach, 0), min(span.stop, series.lengths[span.member]))

    def samples(self, series: Series, span: Span, raw: np.ndarray) -> Samples:
        """From the raw values of `reads(series, span)`."""
        read, rows, reach = self.reads(series, span), span.stop - span.start, self.reach
        clean = series.clean(np.array(raw), read, anomalies=False)[0]
        values, at = np.full((reach + rows, len(self.variables)), np.nan), read.start - span.start + reach
        sources = {name: number for number, name in enumerate(series.names)}
        for number, name in enumerate(self.variables):
            if name in sources:
                values[at : at + len(clean), number] = clean[:, sources[name]]
        first = series.members[span.member].first + span.start
        observed, normal = values[reach:, 0].copy(), self.normal.at(first - reach, first + rows)
        if self.classes:
            values[:, 0] = self.class_numbers(values[:, 0])
        past = values[reach - self.horizon :][:rows, 0] - normal[reach:, 0]
        values -= normal
        previous = past if self.horizon else np.full(rows, np.nan)
        positions = np.arange(first, first + rows)
        samples = Samples(
            positions, self._x(values), values[reach:, 0], observed, normal[reach:, 0], previous
        )
        in_season = series.in_season(span)
        return samples if in_season is None else samples.take(in_season)

    def class_numbers(self, values: np.ndarray) -> np.ndarray:
        """-1 stands for a class that training never met."""
        numbers = np.where(np.isnan(values), np.nan, -1)
        for number, value in enumerate(self.classes):
            numbers[values == value] = number
        return numbers

    def _x(self, values: np.ndarray) -> np.ndarray:
        columns = dict(zip(self.variables, values.T[..., None], strict=True))
        columns[self.target] = as_prediction(values[:, 0], self.outputs)
        return np.hstack([columns[name][self.reach - lag : len(values) - lag] for name, lag in self.features])


def variables_of(target: str, features: Sequence[Feature]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([target, *(name for name, _ in features)]))
