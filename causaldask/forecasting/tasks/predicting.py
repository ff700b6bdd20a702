"""Tasks that predict: each runs the models on one piece of the rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from causaldask.execution import layout
from causaldask.execution.graph import Node
from causaldask.execution.reading import Reader
from causaldask.forecasting.ensemble import Predictions
from causaldask.forecasting.forecaster import Forecaster, Issued
from causaldask.forecasting.models.intervals import adapt
from causaldask.forecasting.skill import lead_sums
from causaldask.io.series import Series, Span
from causaldask.preprocessing.cleaning import without_flags

_PIECE_ROWS = 2**16
_PIECE_VALUES = 2**22
_CONTEXT_ROWS = 1024  # enough to tell a missing-value flag from a reading
_RECENT_ROWS = 48
PADDING_ROWS = 400  # an index file is often filled with flags to the end of its last year


@dataclass(frozen=True, eq=False)
class Hindcast:
    """Predictions at the last lead, and sums over all leads."""

    predictions: Predictions
    sums: np.ndarray  # see `lead_sums`
    count: int  # of the forecasts behind `squares`
    squares: np.ndarray  # by model
    seconds: np.ndarray  # by model
    log_widening: np.ndarray  # by (heuristic, lead): summed over the `recent` rows
    recent: int

    @classmethod
    def joined(cls, *pieces: Hindcast) -> Hindcast:
        added = (spec.name for spec in fields(cls)[1:])
        totals: dict[str, Any] = {name: sum(getattr(piece, name) for piece in pieces) for name in added}
        return cls(Predictions.joined([piece.predictions for piece in pieces]), **totals)

    @property
    def widening(self) -> np.ndarray:
        return np.exp(self.log_widening / max(self.recent, 1))


@dataclass(frozen=True, eq=False)
class Outlook:
    """The steps after each member's last value of the target, each from the latest forecast of it."""

    predictions: Predictions
    ends: np.ndarray  # by member, the first such position
    recent: Predictions  # the first member's last steps before it, at the last lead

    @classmethod
    def joined(cls, *members: Outlook) -> Outlook:
        ends = np.concatenate([member.ends for member in members])
        return cls(Predictions.joined([member.predictions for member in members]), ends, members[0].recent)


class PredictionTasks:
    def __init__(self, reader: Reader, forecaster: Forecaster) -> None:
        self.reader, self.design = reader, forecaster.ensemble.design
        self.lookback = max(design.lookback for design in forecaster.designs)
        predicted = len(self.design.leads) * self.design.outputs * len(forecaster.predictors)
        widest = max(len(reader.series.names), predicted, *(design.width for design in forecaster.designs))
        self.piece_rows = int(np.clip(_PIECE_VALUES // widest, 64, _PIECE_ROWS))
        self.forecaster = reader.graph.constant(forecaster)

    def hindcast(self, starts: Sequence[int], adaptive: bool) -> Node:
        """Of each member's rows from its start on. If `adaptive`, the intervals learn from their misses."""
        pieces = []
        for member, (start, length) in enumerate(zip(starts, self.reader.series.lengths, strict=True)):
            for _, a, b in layout.blocks([length + self.design.horizon - start], self.piece_rows):
                span = Span(member, start + a, start + b)
                work = partial(_hindcast, span, start, adaptive)
                pieces.append(self._task("predict", work, member, span.start, span.stop))
        return self._gathered(Hindcast.joined, pieces)

    def outlook(self) -> Node:
        """An earlier forecast stands in where the latest one lacks a feature."""
        horizon = self.design.horizon
        earlier = min(horizon + max(3 * horizon, _RECENT_ROWS), self.piece_rows)
        pieces = [
            self._task("outlook", partial(_outlook, earlier), member, length - PADDING_ROWS - earlier, length)
            for member, length in enumerate(self.reader.series.lengths)
        ]
        return self._gathered(Outlook.joined, pieces)

    def _task(self, title: str, work: Callable[..., Any], member: int, start: int, stop: int) -> Node:
        stop = min(stop, self.reader.series.lengths[member])
        read = Span(member, max(min(start - self.lookback, stop - _CONTEXT_ROWS), 0), stop)
        inputs = self.forecaster, self.reader.series_node, self.reader.rows(read)
        return self.reader.graph.task(title, partial(work, read), *inputs)

    def _gathered(self, join: Callable[..., Any], pieces: list[Node]) -> Node:
        self.reader.graph.stage(pieces)
        return self.reader.graph.task("gather", join, *pieces)


def _hindcast(
    span: Span,
    since: int,
    adaptive: bool,
    read: Span,
    forecaster: Forecaster,
    series: Series,
    raw: np.ndarray,
) -> Hindcast:
    issued = forecaster.issue(series, span, read, without_flags(series, raw)[0], since)
    factors = _adapted(issued) if adaptive else np.ones(issued.offsets.shape[:3])
    issued = replace(issued, offsets=issued.offsets * factors[..., None])
    # The widths wander from miss to miss, so the future gets their mean over the last half of the last piece.
    recent = factors[len(factors) // 2 :] if span.stop >= series.lengths[span.member] else factors[:0]
    return Hindcast(
        issued.predictions(issued.samples.selected & (issued.leads == issued.leads[-1])),
        lead_sums(issued, forecaster.predictors, forecaster.ensemble.mean),
        int((~np.isnan(issued.samples.y[issued.samples.complete])).sum()),
        issued.squares,
        issued.seconds,
        np.log(recent).sum(axis=0).T,
        len(recent),
    )


def _adapted(issued: Issued) -> np.ndarray:
    """The factors on the intervals, by (row, lead, heuristic)."""
    rows, leads, heuristics, _ = issued.offsets.shape
    errors = (issued.samples.y[..., None] - issued.values[:, :, :heuristics, 0]).reshape(rows, -1)
    offsets = issued.offsets.reshape(rows, leads * heuristics, 2)
    return adapt(errors, offsets, issued.leads.repeat(heuristics)).reshape(rows, leads, heuristics)


def _outlook(earlier: int, read: Span, forecaster: Forecaster, series: Series, raw: np.ndarray) -> Outlook:
    design, clean = forecaster.ensemble.design, without_flags(series, raw)[0]
    end = read.stop
    if design.horizon and design.target in series.names:
        missing = np.isnan(clean[::-1, series.names.index(design.target)][:PADDING_ROWS])
        end -= int(missing.argmin())
    span = Span(read.member, max(end + design.horizon - earlier, 0), read.stop + design.horizon)
    issued = forecaster.issue(series, span, read, clean)
    end += series.members[read.member].first
    recent = issued.predictions((issued.times < end) & (issued.leads == design.horizon))
    return Outlook(
        issued.predictions(issued.samples.selected & (issued.times >= end)).shortest_leads(),
        np.array([end]),
        recent,
    )
