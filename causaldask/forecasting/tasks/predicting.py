"""Tasks that predict: each runs the models on one piece of the rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from time import thread_time

import numpy as np

from causaldask.ensemble.weights import weigh
from causaldask.execution import layout
from causaldask.execution.graph import Node
from causaldask.execution.reading import Reader
from causaldask.forecasting.models.model import Model
from causaldask.forecasting.models.scoring import as_prediction, squared_errors
from causaldask.forecasting.tasks.design import Design, Samples
from causaldask.io import Series, Span

REFERENCES = ("persistence", "forest", "climatology")
_PIECE_ROWS = 2**16
_CONTEXT_ROWS = 1024  # enough to tell a missing-value flag from a reading


@dataclass(frozen=True, eq=False)
class Ensemble:
    design: Design
    models: tuple[Model, ...]

    def weights(self, heuristic: str) -> np.ndarray:
        return weigh(np.array([model.error for model in self.models]), heuristic)

    @property
    def mean(self) -> np.ndarray:
        return np.average([m.mean for m in self.models], axis=0, weights=[m.rows for m in self.models])


@dataclass(frozen=True, eq=False)
class Baseline:
    design: Design
    model: Model


@dataclass(frozen=True, eq=False)
class Predictions:
    """`values` is by (row, predictor, output): the heuristics that were asked for, then any REFERENCES."""

    members: np.ndarray
    positions: np.ndarray
    observed: np.ndarray
    values: np.ndarray

    @classmethod
    def joined(cls, pieces: Sequence[Predictions]) -> Predictions:
        return cls(*(np.concatenate([getattr(p, spec.name) for p in pieces]) for spec in fields(cls)))

    def take(self, rows: np.ndarray) -> Predictions:
        return Predictions(*(getattr(self, spec.name)[rows] for spec in fields(self)))


@dataclass(frozen=True, eq=False)
class Scored:
    """Predictions, with each model's squared error over `rows` of them, and its processor time."""

    predictions: Predictions
    rows: int
    squares: np.ndarray
    seconds: np.ndarray

    @classmethod
    def joined(cls, *pieces: Scored) -> Scored:
        return cls(
            Predictions.joined([piece.predictions for piece in pieces]),
            sum(piece.rows for piece in pieces),
            np.sum([piece.squares for piece in pieces], axis=0),
            np.sum([piece.seconds for piece in pieces], axis=0),
        )


class Predictor:
    """Adds prediction tasks to a graph. With a baseline, which may have no model, it adds the REFERENCES."""

    def __init__(
        self, reader: Reader, ensemble: Ensemble, heuristics: Sequence[str], baseline: Baseline | None = None
    ) -> None:
        self.reader, self.horizon = reader, ensemble.design.horizon
        designs = [ensemble.design, *([baseline.design] if baseline else [])]
        self.farthest = max(designs, key=lambda design: design.reach)
        widest = max(len(reader.series.names), *(design.width for design in designs))
        self.piece_rows = int(np.clip(2**22 // widest, _CONTEXT_ROWS, _PIECE_ROWS))
        weights = np.array([ensemble.weights(heuristic) for heuristic in heuristics])
        self.models = reader.graph.constant((ensemble, weights, baseline))

    def from_rows(self, starts: Sequence[int]) -> Node:
        """A Scored for each member's rows from its start on, and for the `horizon` steps after its end."""
        graph, series, pieces = self.reader.graph, self.reader.series, []
        for member, (start, length) in enumerate(zip(starts, series.lengths, strict=True)):
            for _, a, b in layout.blocks([length + self.horizon - start], self.piece_rows):
                span = Span(
                    member, max(min(start + a, start + b - self.horizon - _CONTEXT_ROWS), 0), start + b
                )
                raw = self.reader.rows(self.farthest.reads(series, span))
                work = partial(_predict, span, start + a)
                pieces.append(graph.task("predict", work, self.models, self.reader.series_node, raw))
        graph.stage(pieces)
        return graph.task("gather", Scored.joined, *pieces)


def _predict(
    span: Span, start: int, job: tuple[Ensemble, np.ndarray, Baseline | None], series: Series, raw: np.ndarray
) -> Scored:
    """Predict the rows of `span` from `start` on."""

    def samples_of(design: Design) -> Samples:
        read = design.reads(series, span)
        samples = design.samples(series, span, raw[len(raw) - (read.stop - read.start) :])
        return samples.take(samples.positions >= series.members[span.member].first + start)

    ensemble, weights, baseline = job
    samples = samples_of(ensemble.design)
    values, rows, squares, seconds = _run_models(ensemble, weights, samples)
    if baseline:
        references = np.full((len(values), len(REFERENCES), ensemble.design.outputs), np.nan)
        references[:, 0], references[:, 2] = as_prediction(samples.previous, values.shape[2]), ensemble.mean
        if baseline.model.kind:
            own = samples_of(baseline.design)
            references[:, 1] = baseline.model.predict(own.x) + (own.normal - samples.normal)[:, None]
        values = np.concatenate([values, references], axis=1)
    values += samples.normal[:, None, None]
    members = np.full(len(values), span.member)
    return Scored(Predictions(members, samples.positions, samples.observed, values), rows, squares, seconds)


def _run_models(
    ensemble: Ensemble, weights: np.ndarray, samples: Samples
) -> tuple[np.ndarray, int, np.ndarray, np.ndarray]:
    complete = samples.complete
    x, y = samples.x[complete], samples.y[complete]
    known = ~np.isnan(y)
    sums = np.zeros((len(weights), len(x), ensemble.design.outputs))
    squares, seconds = np.zeros((2, len(ensemble.models)))
    for number in np.flatnonzero(weights.any(axis=0)):
        started = thread_time()
        predicted = ensemble.models[number].predict(x)
        seconds[number] = thread_time() - started
        squares[number] = squared_errors(predicted[known], y[known]).sum()
        sums += weights[:, number, None, None] * predicted
    values = np.full((len(complete), len(weights), ensemble.design.outputs), np.nan)
    values[complete] = sums.transpose(1, 0, 2)
    return values, int(known.sum()), squares, seconds
