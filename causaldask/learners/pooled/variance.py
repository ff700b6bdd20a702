"""Links that set the spread of their effect, and not its mean."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline, Model, regress
from causaldask.learners.pooled.opinion import Claim, Pair
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.screens import unit_variance
from causaldask.learners.pooled.stretch import against_lags
from causaldask.learners.pooled.terms import plain_curves, window_means
from causaldask.stats.least_squares import Regression, f_test, partial_correlation
from causaldask.stats.moments import Moments
from causaldask.stats.stepwise import DenseGram, stepwise

CANDIDATES = 12


def variance_links(
    record: Record, baseline: Baseline, models: Sequence[Model]
) -> dict[Pair, tuple[Claim, float]]:
    """With their p-values. The size of each target's errors is regressed on lagged values, on the sample."""
    sample, terms, found = record.sample, record.terms, {}
    if not models or not terms.max_lag or sample.gram.count < constants.FEWEST_ROWS:
        return {}
    sizes = np.array([_sizes(model.errors) for model in models])
    products = against_lags(sizes.astype(float), sample.stretch.values, range(1, terms.depth)).reshape(
        len(models), -1
    )
    columns = terms.variables + np.arange(products.shape[1])
    chi_squares = products**2 / np.maximum(sample.gram.band(0)[columns], 1e-12)
    shares, (lags, causes) = (
        terms.shares[columns] * constants.VARIANCE_SHARE,
        np.divmod(columns, terms.variables),
    )
    penalties = ndtri(record.assumptions.level * shares / 2) ** 2
    for model, size, scores in zip(models, sizes, chi_squares, strict=True):
        allowed = record.assumptions.allows(causes, model.target, lags) & (causes != model.target)
        worthy = np.flatnonzero(allowed & (scores > penalties))
        worthy = worthy[np.argsort(-scores[worthy], kind="stable")[:CANDIDATES]]
        if len(worthy) and record.assumptions.wanted[model.target]:
            found |= _tested(record, baseline, model, size, columns[worthy], penalties[worthy])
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
    penalties: np.ndarray,
) -> dict[Pair, tuple[Claim, float]]:
    """Given all else that sets a spread: its own past, the level, the season, and the causes of the mean."""
    sample, terms, known = record.sample, record.terms, model.errors != 0
    expected, time = model.slopes @ sample.columns(model.columns), sample.stretch.time[terms.depth :]
    related = [model.target, *np.flatnonzero(baseline.neighbours[model.target])]
    given = np.vstack(
        [
            *(
                window_means(size, np.zeros(len(size), int), 1, steps)
                for steps in (1, 4, *constants.BACKGROUND_STEPS)
            ),
            plain_curves(expected / max(expected.std(), 1e-12), 3)[1:],
            *(terms.wave(number, time) for number in range(len(terms.waves))),
            sample.columns(np.union1d(model.columns, np.add(related, terms.variables))),
        ]
    )
    values = np.vstack([size, sample.columns(columns), given]).compress(known, axis=1)
    scatter, count = Moments.of(values.T).scatter, values.shape[1]
    fixed = list(range(1 + len(columns), len(values)))
    prices = np.concatenate([[np.inf], penalties, np.zeros(len(fixed))])
    chosen = stepwise(DenseGram(scatter, count), 0, prices, count // constants.ROWS_PER_TERM, fixed).columns
    regression = Regression.of_first(scatter[np.ix_([0, *chosen], [0, *chosen])], count)
    found = {}
    for column, t_value in sorted(
        zip(chosen, regression.t_values[:, 0], strict=True), key=lambda item: abs(item[1])
    ):
        if column <= len(columns):
            lag, cause = divmod(int(columns[column - 1]), terms.variables)
            share = terms.shares[columns[column - 1]] * constants.VARIANCE_SHARE
            # An effect's errors can also look uneven where the target drives the variable.
            if cause in baseline.models and not _plainly_drives(record, model.target, baseline.models[cause]):
                claim = Claim(lag, float(partial_correlation(t_value, regression.df_resid)), on_variance=True)
                found[cause, model.target] = (
                    claim,
                    min(float(f_test(t_value**2, 1, regression.df_resid)) / share, 1),
                )
    return found


def _plainly_drives(record: Record, cause: int, model: Model) -> bool:
    group = np.flatnonzero((record.terms.causes[model.columns] == cause).any(axis=1))
    return bool(
        len(group) and regress(record.gram, model.with_target).wald(group)[0][0] > 2 * constants.PLAINLY
    )
