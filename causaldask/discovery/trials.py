"""Predict a discovery's CPU time: the method's rough costs, corrected by trials on parts of the data."""

from __future__ import annotations

import math
import sys
from contextlib import suppress
from dataclasses import replace

import numpy as np

from causaldask.discovery.methods.base import OTHER_TASKS, Method, Shape
from causaldask.discovery.methods.choice import choose_method
from causaldask.discovery.options import DiscoverOptions
from causaldask.discovery.study import build
from causaldask.errors import InputError
from causaldask.execution.graph import Graph
from causaldask.execution.profiling import measured
from causaldask.execution.read_sample import READING, ReadSample
from causaldask.execution.running import compute
from causaldask.io.series import Series, Span

Seconds = dict[str, float]
SHARE, LEAST_SECONDS, MOST_SECONDS = 0.03, 0.15, 20  # of the predicted time, for the second trial
MOST_VALUES = 2**24  # that a trial holds
START_UP = "start-up"
KEPT_OPTIONS = ("learners", "heuristic", "anomalies", "alpha", "same_step")
# Leaving out variables makes hidden drivers of them, so a narrow series keeps them all.
SMALL = Shape(variables=16, max_lag=4, rows=1000, members=1, partitions=1)


def predict(series: Series, method: Method, reads: ReadSample) -> Seconds:
    """By the keys of the method's costs: all but the time that reading takes."""
    real, start_up = method.shape, 0.0
    shape, speeds = Shape(*map(min, real, SMALL)), Seconds()
    for _ in range(2):
        spans = [Span(m, 0, min(shape.rows, rows)) for m, rows in enumerate(series.lengths[: shape.members])]
        trial = _trial(
            series, method, shape, spans, reads.within(spans, LEAST_SECONDS + reads.seconds * SHARE)
        )
        start_up += trial.pop(START_UP, 0)
        costs = method.costs(shape)
        own = {kind: trial.pop(kind, 0.0) for kind in costs if kind != OTHER_TASKS} | {
            OTHER_TASKS: sum(trial.values())
        }
        speeds = {kind: own[kind] / costs[kind] for kind in costs}
        if (larger := _affordable(method, shape, speeds)) == shape:
            break
        shape = larger
    return _seconds(method, real, speeds) | {START_UP: start_up}


def _seconds(method: Method, shape: Shape, speeds: Seconds) -> Seconds:
    return {kind: speeds[kind] * cost for kind, cost in method.costs(shape, method.options.bootstrap).items()}


def _affordable(method: Method, small: Shape, speeds: Seconds) -> Shape:
    """The largest shape on the way to the real one that a trial has time for."""
    real = method.shape
    budget = np.clip(SHARE * sum(_seconds(method, real, speeds).values()), LEAST_SECONDS, MOST_SECONDS)
    for share in np.linspace(1, 0.1, 19):
        shape = Shape(
            *(round(start * (end / start) ** share) for start, end in zip(small, real, strict=True))
        )
        shape = shape._replace(rows=min(_rounded(shape.rows), real.rows))
        if (
            shape.variables * shape.rows * shape.members <= MOST_VALUES
            and sum(_seconds(method, shape, speeds).values()) <= budget
        ):
            return shape
    return small


def _rounded(rows: int) -> int:
    """To four binary digits: a Fourier transform is slow on a length with a large prime factor."""
    unit = 1 << max(rows.bit_length() - 4, 0)
    return round(rows / unit) * unit


def _trial(
    series: Series, method: Method, shape: Shape, spans: list[Span], values: list[np.ndarray] | None
) -> Seconds:
    """Noise stands in for rows that are slow to read or cannot be tested, as where a record starts late."""
    columns = np.linspace(0, len(series.names) - 1, shape.variables).astype(int)
    members = (series.members[m]._replace(stop=series.members[m].first + stop) for m, _, stop in spans)
    part, names = (
        replace(series, members=tuple(members), season=None),
        tuple(series.names[i] for i in columns),
    )
    asked = method.options
    options = DiscoverOptions(
        **{name: getattr(asked, name) for name in KEPT_OPTIONS},
        method=method.name,
        max_lag=asked.max_lag and shape.max_lag,
        targets=asked.targets and names[: math.ceil(len(names) * len(asked.targets) / len(series.names))],
        partitions=shape.partitions,
    )
    if values is not None:
        with suppress(InputError):
            return _timed(part.holding(names, [own[:, columns] for own in values]), options)
    noise = np.random.default_rng(0)
    return _timed(
        part.holding(names, [noise.normal(size=(span.stop, len(names))) for span in spans]), options
    )


def _timed(series: Series, options: DiscoverOptions) -> Seconds:
    """Again if it had to import anything. A run does that once, so that time is `START_UP`."""
    modules = len(sys.modules)
    with measured() as work:
        compute(*build(None, series, choose_method(series, options), Graph()))
    if len(sys.modules) > modules:
        again = _timed(series, options)
        return again | {START_UP: max(sum(work.by_kind.values()) - sum(again.values()), 0)}
    return {kind: seconds for kind, seconds in work.by_kind.items() if kind not in READING}
