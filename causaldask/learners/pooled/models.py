"""The sparse model of each target."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.learners.pooled.prices import PriceList
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.search import search
from causaldask.learners.pooled.terms import PRODUCT, Terms
from causaldask.stats.lagged import SPARE_SAMPLES
from causaldask.stats.least_squares import Regression
from causaldask.stats.stepwise import Gram


@dataclass(frozen=True)
class Model:
    """The terms that drive `target` on its `count` samples.

    t_values: of each lagged value that is not among them, were it added.
    errors: by step of the sample, zero where there is none.
    spread: the root of the errors' sum of squares on every sample; infinite if the terms leave nothing.
    curvature: what its curves and products explain, as a multiple of what it leaves.
    """

    target: int
    count: int
    columns: np.ndarray
    slopes: np.ndarray
    t_values: np.ndarray
    errors: np.ndarray
    spread: float
    curvature: float

    @property
    def with_target(self) -> np.ndarray:
        return np.append(self.target, self.columns)

    @property
    def weights(self) -> np.ndarray:
        """Of the columns `with_target`, in its errors."""
        return np.append(1, -self.slopes)

    @property
    def df_resid(self) -> int:
        return self.count - len(self.columns) - 1


def causes_in(terms: Terms, model: Model) -> list[int]:
    return sorted(set(terms.causes[model.columns].ravel().tolist()) - {-1, model.target})


def regress(gram: Gram, columns: np.ndarray) -> Regression:
    """The first of `columns` on the others."""
    return Regression.of_first(gram.block(columns), gram.count)


def fit_models(record: Record, targets: range) -> dict[int, Model]:
    """Of the targets that vary, and have enough samples."""
    models, terms, prices = {}, record.terms, PriceList(record.assumptions, record.terms)
    for target in targets:
        known = record.proposed[target][1:].tolist() if record.proposed else []
        (columns, slopes, t_values, _), gram = search(record.gram_for, prices, target, known=known)
        if gram.count - len(columns) <= SPARE_SAMPLES or not gram.band(0)[target] > 1e-12 * gram.count:
            continue
        scatter, weights = record.gram.block(np.append(target, columns)), np.append(1, -slopes)
        left, shapes = weights @ scatter @ weights, terms.rows[columns, 2]
        curved = np.flatnonzero((shapes >= 0) | (shapes == PRODUCT))
        explained = Regression.of_first(scatter, record.gram.count).wald(curved)[0][0] if len(curved) else 0
        models[target] = Model(
            target,
            gram.count,
            columns,
            slopes.copy(),
            t_values[: terms.variables * terms.depth].astype(np.float32),
            record.sample.errors(target, columns, slopes).astype(np.float32),
            spread=np.sqrt(left) if left > 1e-9 * scatter[0, 0] else np.inf,
            curvature=float(explained / gram.count),
        )
    return models
