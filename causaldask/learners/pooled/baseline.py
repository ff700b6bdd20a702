"""The sparse model of each target, and how their errors move together. Other learners may start from it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.search import MOST_TERMS, search
from causaldask.learners.pooled.terms import PRODUCT, Terms, price
from causaldask.stats.lagged import SPARE_SAMPLES
from causaldask.stats.least_squares import Regression
from causaldask.stats.stepwise import DenseGram, Gram, stepwise


@dataclass(frozen=True)
class Model:
    """The terms that drive `target` on its `count` samples.

    t_values: of each lagged value that is not among them, were it added.
    errors: by step of the sample, zero where there is none.
    """

    target: int
    count: int
    columns: np.ndarray
    slopes: np.ndarray
    t_values: np.ndarray
    errors: np.ndarray

    @property
    def with_target(self) -> np.ndarray:
        return np.append(self.target, self.columns)

    @property
    def df_resid(self) -> int:
        return self.count - len(self.columns) - 1


def causes_in(terms: Terms, model: Model) -> list[int]:
    return sorted(set(terms.causes[model.columns].ravel().tolist()) - {-1, model.target})


def curvature(record: Record, model: Model) -> float:
    """What its curves and products explain, as a multiple of what the model leaves."""
    shapes = record.terms.rows[model.columns, 2]
    if not len(curved := np.flatnonzero((shapes >= 0) | (shapes == PRODUCT))):
        return 0.0
    return float(regress(record.gram, model.with_target).wald(curved)[0][0] / model.count)


def regress(gram: Gram, columns: np.ndarray) -> Regression:
    """The first of `columns` on the others."""
    return Regression.of_first(gram.rows(columns)[:, columns], gram.count)


def fit_models(record: Record, targets: Iterable[int]) -> dict[int, Model]:
    """Of the targets that vary, and have enough samples."""
    models, terms = {}, record.terms
    for target in targets:
        chosen, gram = search(record.gram_for, terms, record.assumptions, target)
        if gram.count - len(chosen.columns) > SPARE_SAMPLES and gram.band(0)[target] > 1e-12 * gram.count:
            errors = record.sample.errors(target, chosen.columns, chosen.slopes).astype(np.float32)
            t_values = chosen.t_values[: terms.variables * terms.depth].astype(np.float32)
            models[target] = Model(target, gram.count, chosen.columns, chosen.slopes, t_values, errors)
    return models


@dataclass(frozen=True)
class Baseline:
    """By pair: the `correlation` of the models' errors, and whether each helps to explain the other's."""

    models: dict[int, Model]
    correlation: np.ndarray
    neighbours: np.ndarray

    @classmethod
    def of(cls, record: Record, models: dict[int, Model]) -> Baseline:
        assumptions, count = record.assumptions, record.gram.count
        correlation = _error_correlation(record, models)
        # Scaled so that the count of all samples gives each pair's own chi-square.
        calibrated = correlation / np.sqrt(np.maximum(record.overlap_inflation(), 1e-6))
        np.fill_diagonal(calibrated, correlation.diagonal())
        calibrated = calibrated.clip(-1, 1)
        gram, picks = DenseGram(calibrated, count), np.zeros(correlation.shape, bool)
        # Two causes of a third are tied only once it is given, so the plain correlation must show too.
        plain = assumptions.same_step & (count * calibrated**2 > price(assumptions.level / 6))
        most = min(MOST_TERMS, count // constants.ROWS_PER_TERM)
        for target in np.flatnonzero(plain.any(axis=0)).tolist():
            penalties = np.where(assumptions.same_step[target], price(assumptions.level / 2), np.inf)
            picks[target, stepwise(gram, target, penalties, most).columns] = True
        known = assumptions.required_at[..., 0]
        linked = ((picks & picks.T & plain) | known | known.T) & (correlation != 0)
        return cls(models, calibrated, linked)


def _error_correlation(record: Record, models: dict[int, Model]) -> np.ndarray:
    size, gram = record.terms.variables, record.gram
    with_columns, scatter = np.zeros((len(record.terms.rows), size)), np.zeros((size, size))
    for target, model in models.items():
        with_columns[:, target] = np.append(1, -model.slopes) @ gram.rows(model.with_target)
    for target, model in models.items():
        scatter[target] = np.append(1, -model.slopes) @ with_columns[model.with_target]
    spread = np.sqrt(np.where(scatter.diagonal() > 1e-9 * gram.band(0)[:size], scatter.diagonal(), np.inf))
    return (scatter + scatter.T) / 2 / spread / spread[:, None]
