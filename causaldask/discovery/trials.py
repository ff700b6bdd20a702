"""Predict a discovery's CPU time, by kind of task, from trials on ever larger parts of it.

The trials climb from a tiny job towards the real one. Variables, lags, rows, members and partitions all grow
by a fixed factor from one to the next, so any cost that is a product of their powers does too. Nothing here
knows how a method works.
"""

from __future__ import annotations

import math
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from causaldask.discovery.methods import Method, choose_method
from causaldask.discovery.options import DiscoverOptions
from causaldask.discovery.study import build
from causaldask.errors import InputError
from causaldask.execution import layout
from causaldask.execution.graph import Graph
from causaldask.execution.profiling import measured
from causaldask.execution.read_sample import READING, ReadSample
from causaldask.execution.running import compute
from causaldask.io.series import Series, Span

Seconds = dict[str, float]
GROWTH = 4  # at most, of the lagged columns' product, from one trial to the next
NEAR_STEPS = 3  # the most that should be left from the last trial to the real job
SHARE, MOST_SHARE = 0.12, 0.35  # of the predicted time that the trials may take, once near and before
LEAST_SECONDS, MOST_SECONDS = 1, 60  # that they may take
MOST_VALUES = 2**25  # that a trial holds
LONG_VALUES = 2**19  # past which a series is read in batches
JUMP = 1.5  # times the job's own growth
CLEAR_RISE = 1.25  # a smaller one may be noise
MINOR = 0.1  # of a trial's time
FEW = 4  # tasks of a kind
START_UP = "start-up"
KEPT_OPTIONS = ("learners", "heuristic", "anomalies", "alpha", "same_step", "bootstrap")


class Shape(NamedTuple):
    """`rows` are each member's. `max_lag` is 1 where the method chooses it."""

    variables: float
    max_lag: float
    rows: float
    members: float
    partitions: float

    @property
    def values(self) -> float:
        return self.variables * self.rows * self.members

    @property
    def size(self) -> float:
        return (self.variables * (self.max_lag + 1)) ** 2 * self.rows * self.members


# Leaving out variables makes hidden drivers of them, so a narrow series keeps them all.
SMALL = Shape(variables=64, max_lag=4, rows=1000, members=1, partitions=1)


def predict(series: Series, method: Method, tasks: Counter[str], reads: ReadSample) -> Seconds:
    """All but the time that reading takes. `tasks` are the real job's, by kind."""
    shapes, trials = _ladder(series, method), list[Seconds]()
    growth = (shapes[-1].size / shapes[0].size) ** (1 / max(len(shapes) - 1, 1))
    predicted, start_up, spent = Seconds(), 0.0, 0.0
    repeated = {kind for kind, count in tasks.items() if count > FEW and kind not in READING}
    for left, shape in zip(reversed(range(len(shapes))), shapes, strict=True):
        # A method may treat a long series in another way, which the trials should reach.
        is_near = len(trials) > 1 and repeated <= trials[-2].keys() and left < NEAR_STEPS
        share = SHARE if is_near else MOST_SHARE
        budget = min(max(share * (sum(predicted.values()) + reads.seconds), LEAST_SECONDS), MOST_SECONDS)
        if len(trials) >= 3 and (
            spent + sum(_extrapolated(trials, growth, 1).values()) > budget or shape.values > MOST_VALUES
        ):
            break
        lengths = series.lengths[: round(shape.members)]
        spans = [Span(member, 0, min(_rounded(shape.rows), rows)) for member, rows in enumerate(lengths)]
        trials.append(_trial(series, method, shape, spans, reads.within(spans, budget)))
        start_up += trials[-1].pop(START_UP, 0)
        spent += sum(trials[-1].values())
        predicted = _extrapolated(trials, growth, left)
        if shape[:2] == shapes[-1][:2] and shape.values > LONG_VALUES and repeated <= trials[-1].keys():
            # Only rows are left to add. No task holds them all, so they go to the kinds with many tasks.
            predicted |= {kind: seconds for kind, seconds in trials[-1].items() if kind not in repeated}
    return predicted | {START_UP: start_up}


def _ladder(series: Series, method: Method) -> list[Shape]:
    """The last is the real job."""
    members = len(series.members)
    rows = sum(map(layout.length, method.parts)) / members
    real = Shape(len(series.names), method.options.max_lag or 1, rows, members, len(method.parts))
    first = Shape(*map(min, real, SMALL))
    steps = math.ceil(math.log(real.size / first.size, GROWTH))
    shapes = [
        Shape(*(start * (end / start) ** (step / steps) for start, end in zip(first, real, strict=True)))
        for step in range(steps)
    ]
    # Far from the real job, the smallest trials would show only its fixed costs.
    far = len(shapes) - NEAR_STEPS - 2
    return [*(shape for step, shape in enumerate(shapes) if step >= far or shape.size >= SMALL.size), real]


def _rounded(rows: float) -> int:
    """To four binary digits: a Fourier transform is slow on a length with a large prime factor."""
    unit = 1 << max(int(rows).bit_length() - 4, 0)
    return round(rows / unit) * unit


def _extrapolated(trials: list[Seconds], growth: float, steps: int) -> Seconds:
    """Minor kinds go together, as the noise in each one's few milliseconds would be multiplied."""
    latest = [{}, {}, *trials][-3:]
    last, predicted = latest[-1], Seconds()
    minor = [kind for kind in last if last[kind] < MINOR * sum(last.values()) and kind in latest[0]]
    for kinds in (minor, *([kind] for kind in last if kind not in minor)):
        first, second, third = (sum(trial.get(kind, 0.0) for kind in kinds) for trial in latest)
        rise, factor = _trend(first, second, third, growth)
        more = rise * sum(min(factor, growth) ** step for step in range(1, steps + 1))
        predicted |= {kind: last[kind] * (1 + more / third if more else 1) for kind in kinds}
    return predicted


def _trend(first: float, second: float, third: float, growth: float) -> tuple[float, float]:
    """The latest rise of a time with a fixed part, and the factor by which each rise exceeds the last."""
    if third <= second:
        return 0.0, 1.0
    rise, factor = min(third - second, third * (1 - 1 / growth)), third / second if second else growth
    if first and second and factor > JUMP * growth:
        # Some new work set in, which says nothing of how the time grows.
        factor = min(max(second / first, 1), growth)
        return second * (factor - 1), factor
    if second > CLEAR_RISE * first > 0:
        factor = max(factor, (third - second) / (second - first))
    return rise, factor


def _trial(
    series: Series, method: Method, shape: Shape, spans: list[Span], values: list[np.ndarray] | None
) -> Seconds:
    """Noise stands in for rows that are slow to read or cannot be tested, as where a record starts late."""
    columns = np.linspace(0, len(series.names) - 1, round(shape.variables)).astype(int)
    members = (series.members[m]._replace(stop=series.members[m].first + stop) for m, _, stop in spans)
    part, names = (
        replace(series, members=tuple(members), season=None),
        tuple(series.names[i] for i in columns),
    )
    asked = method.options
    options = DiscoverOptions(
        **{name: getattr(asked, name) for name in KEPT_OPTIONS},
        method=method.name,
        max_lag=asked.max_lag and round(shape.max_lag),
        targets=asked.targets and names[: math.ceil(len(names) * len(asked.targets) / len(series.names))],
        partitions=round(shape.partitions),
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
