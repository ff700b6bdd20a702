"""Links that set the spread of their effect, and not its mean."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.models import Model, regress
from causaldask.learners.pooled.opinion import Claim
from causaldask.learners.pooled.pairs import Pair
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.screens import unit_variance
from causaldask.learners.pooled.stretch import against_lags
from causaldask.learners.pooled.terms import plain_curves, price, window_means
from causaldask.stats.least_squares import Regression, f_test, partial_correlation
from causaldask.stats.moments import Moments
from causaldask.stats.stepwise import DenseGram, stepwise

CANDIDATES = 12


def variance_links(
    record: Record, baseline: Baseline, models: Sequence[Model]
) -> dict[Pair, tuple[Claim, float]]:
    """With their p-values. The size of each target's errors is regressed on lagged values, on the sample."""
    sample, terms = record.sample, record.terms
    if not models or not terms.max_lag or sample.gram.count < constants.FEWEST_ROWS:
        return {}
    sizes = np.array([_sizes(model.errors) for model in models])
    # A spread may follow a value, or its size. The candidates are the lagged values, then their sizes.
    columns = np.tile(terms.variables + np.arange(terms.variables * terms.max_lag), 2)
    chi_squares = (
        np.hstack(
            [
                against_lags(sizes, own, range(1, terms.depth)).reshape(len(sizes), -1)
                for own in sample.levels_and_sizes
            ]
        )
        ** 2
        / sizes.shape[1]
    )
    penalties = price(record.assumptions.level * terms.shares[columns] * constants.VARIANCE_SHARE)
    lag, cause = np.divmod(columns, terms.variables)
    found: dict[Pair, tuple[Claim, float]] = {}
    for model, size, scores in zip(models, sizes, chi_squares, strict=True):
        worthy = np.flatnonzero(scores > penalties)
        worthy = worthy[record.assumptions.allows(cause[worthy], model.target, lag[worthy])]
        worthy = worthy[np.argsort(-scores[worthy], kind="stable")[:CANDIDATES]]
        if len(worthy) and record.assumptions.wanted[model.target]:
            candidates = sample.columns(columns[worthy])
            np.abs(candidates, out=candidates, where=(worthy >= len(columns) // 2)[:, None])
            found |= _tested(record, baseline, model, size, columns[worthy], candidates, penalties[worthy])
    return found


def _sizes(errors: np.ndarray) -> np.ndarray:
    """Roots of the absolute errors, which are near normal; standardised, and zero where there is none."""
    known, roots = errors != 0, np.sqrt(np.abs(errors))
    return unit_variance((roots - roots.sum() / max(known.sum(), 1)) * known)


def _tested(
    record: Record,
    baseline: Baseline,
    model: Model,
    size: np.ndarray,
    columns: np.ndarray,
    candidates: np.ndarray,
    penalties: np.ndarray,
) -> dict[Pair, tuple[Claim, float]]:
    """Given all else that sets a spread: its own past, the level, the season, and the causes of the mean."""
    sample, terms, known = record.sample, record.terms, model.errors != 0
    # An uneven spread itself lets faint terms of its cause into the model, and those would hide it.
    plain = regress(record.gram, model.with_target).t_values[:, 0] ** 2 > constants.PLAINLY
    expected = model.slopes[plain] @ sample.columns(model.columns[plain])
    time = sample.stretch.time[terms.depth :]
    related = [model.target, *np.flatnonzero(baseline.neighbours[model.target])]
    given = np.vstack(
        [
            *(
                window_means(size, np.zeros(len(size), int), 1, steps)
                for steps in (1, 4, *constants.BACKGROUND_STEPS)
            ),
            plain_curves(expected / max(expected.std(), 1e-12), 3)[1:],
            *(terms.wave(number, time) for number in range(len(terms.waves))),
            sample.columns(np.union1d(model.columns[plain], np.add(related, terms.variables))),
        ]
    )
    values = np.vstack([size, candidates, given]).compress(known, axis=1)
    scatter, count = Moments.of(values.T).scatter, values.shape[1]
    fixed = list(range(1 + len(columns), len(values)))
    prices = np.concatenate([[np.inf], penalties, np.zeros(len(fixed))])
    chosen = stepwise(DenseGram(scatter, count), 0, prices, count // constants.ROWS_PER_TERM, fixed).columns
    regression = Regression.of_first(scatter[np.ix_([0, *chosen], [0, *chosen])], count)
    # A few large values of a skewed cause can make the whole effect, which a score by its own squares shows.
    centred = values[chosen] - values[chosen].mean(axis=1, keepdims=True)
    influence = regression.inverse @ centred
    errors = values[0] - values[0].mean() - regression.coefficients[:, 0] @ centred
    without = errors + influence * (
        regression.coefficients / regression.inverse.diagonal().clip(1e-300)[:, None]
    )
    robust = regression.coefficients[:, 0] / np.sqrt(np.square(influence * without).sum(axis=1).clip(1e-300))
    t_values = np.where(np.abs(robust) < np.abs(regression.t_values[:, 0]), robust, regression.t_values[:, 0])
    found = {}
    for column, t_value in sorted(zip(chosen, t_values, strict=True), key=lambda item: abs(item[1])):
        if column <= len(columns):
            lag, cause = divmod(int(columns[column - 1]), terms.variables)
            share = terms.shares[columns[column - 1]] * constants.VARIANCE_SHARE
            if cause in baseline.models and not _either_way(
                record, model, size, baseline.models[cause], lag, t_value
            ):
                claim = Claim(lag, float(partial_correlation(t_value, regression.df_resid)), on_variance=True)
                found[cause, model.target] = (
                    claim,
                    min(float(f_test(t_value**2, 1, regression.df_resid)) / share, 1),
                )
    return found


def _either_way(
    record: Record, model: Model, size: np.ndarray, other: Model, lag: int, t_value: float
) -> bool:
    """The target drives the other variable; or their errors swell together, as much the other way round."""
    group = np.flatnonzero((record.terms.causes[other.columns] == model.target).any(axis=1))
    if len(group) and regress(record.gram, other.with_target).wald(group)[0][0] > 2 * constants.PLAINLY:
        return True
    backward = size[:-lag] @ _sizes(other.errors)[lag:] / np.sqrt(np.count_nonzero(size))
    return bool(backward > max(abs(t_value) / 3, np.sqrt(constants.NOTABLE)))
