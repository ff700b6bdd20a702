"""Where the search for a linear system starts: a spectrum, the prices, and the baseline's terms."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.sample import centred
from causaldask.learners.pooled.screens import unit_variance
from causaldask.learners.pooled.state_space import SystemSearch
from causaldask.learners.pooled.terms import BACKGROUND, price
from causaldask.stats.whittle import COEFFICIENT, INNOVATION, Spectrum, System

MOST_LAGS = 12
BANDS = 32  # of frequency, and four more for each lag beyond the usual


def _spectrum(record: Record, baseline: Baseline, variables: np.ndarray, lags: int) -> Spectrum:
    """Whitened by the baseline's own models, so that averaging over a band costs nothing where
    those are right.
    """
    sample, terms = record.sample, record.terms
    filters, whitened = np.zeros((terms.depth + 1, len(variables), terms.variables)), []
    for index, variable in enumerate(variables.tolist()):
        model = baseline.models[variable]
        columns, weights = model.with_target, model.weights
        weights[terms.rows[columns, 2] == BACKGROUND] = 0
        lag, source = np.divmod(columns[columns < terms.linear], terms.variables)
        filters[lag, index, source] = weights[columns < terms.linear]
        whitened.append(centred((weights @ sample.columns(columns))[None], sample.affordable(columns))[0])
    spectrum = Spectrum.of(
        np.array(whitened), filters[:, :, variables], BANDS + 4 * max(lags - constants.USUAL_LAG, 0)
    )
    # Errors that are large together leave fewer independent values than there are rows.
    unit, pairs = np.array([unit_variance(errors) for errors in whitened]), np.triu_indices(len(variables), 1)
    known = (unit != 0).astype(np.float32)
    overlap = (known @ known.T).clip(1)
    clustering = (np.square(unit) @ np.square(unit).T / overlap) / (
        1 + 2 * np.square(unit @ unit.T / overlap)
    )
    return replace(spectrum, counts=spectrum.counts / max(float(np.median(clustering[pairs])), 1.0))


def search_among(record: Record, baseline: Baseline, variables: np.ndarray) -> SystemSearch:
    """Any link may enter, also one that was not asked about: a driver would take its place."""
    terms, lags, asked = record.terms, min(record.terms.max_lag, MOST_LAGS), record.assumptions
    size, near = len(variables), np.arange(1, lags + 1)
    prices = np.full((size, size, max(lags, constants.USUAL_LAG) + 1), np.inf)
    prices[..., near] = price(asked.level * terms.shares[near * terms.variables])
    prices[range(size), range(size), 1:] = constants.NOTABLE
    prices[..., 0] = np.where(np.eye(len(variables)), np.inf, price(asked.level / 4))
    return SystemSearch(_spectrum(record, baseline, variables, lags), prices)


def plain_system(record: Record, baseline: Baseline, variables: np.ndarray, search: SystemSearch) -> System:
    """The baseline's linear terms, with their coefficients."""
    place, size = (
        {variable: index for index, variable in enumerate(variables.tolist())},
        record.terms.variables,
    )
    lags, values = min(search.prices.shape[2], record.terms.depth + 1), {}
    for variable, effect in place.items():
        model = baseline.models[variable]
        values[INNOVATION, effect, effect, 0] = float(model.errors @ model.errors) / max(
            int(np.count_nonzero(model.errors)), 1
        )
        values[COEFFICIENT, effect, effect, 1] = 0.0
        for column, slope in zip(model.columns.tolist(), model.slopes.tolist(), strict=True):
            lag, cause = divmod(column, size)
            if cause in place and lag < lags and np.isfinite(search.prices[place[cause], effect, lag]):
                values[COEFFICIENT, effect, place[cause], lag] = slope
    return System(search.spectrum, len(place), np.array(list(values)), np.array(list(values.values())))
