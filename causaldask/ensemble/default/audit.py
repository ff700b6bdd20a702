"""One regression per target on all that the learners put forward: it measures the links, and checks them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causaldask.ensemble.default.inflation import sandwich
from causaldask.ensemble.default.leaks import leak_inflation
from causaldask.ensemble.findings import Kind
from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.models import Model, regress
from causaldask.learners.pooled.opinion import Opinion
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.search import MOST_TERMS
from causaldask.learners.pooled.terms import CURVES, LINEAR, PRODUCT, WINDOW
from causaldask.stats.least_squares import Regression, partial_correlation


class LagEffect(NamedTuple):
    """A cause at one lag."""

    strength: float
    chi_square: float
    terms: int


@dataclass(frozen=True)
class Cause:
    """share: of the pair's error rate, for its terms. chi_square: of all of them.
    inflation: by which that overstates the evidence.

    signed: the sign of its strength says which way the effect goes.
    """

    links: dict[int, LagEffect]
    kind: Kind
    signed: bool
    chi_square: float
    terms: int
    share: float
    inflation: float


@dataclass(frozen=True)
class Audit:
    """skill: by learner, the share of the best gain in penalised likelihood that its links achieve."""

    target: int
    columns: np.ndarray
    slopes: np.ndarray
    df_resid: int
    causes: dict[int, Cause]
    skill: np.ndarray


def audit(record: Record, baseline: Baseline, opinions: Sequence[Opinion], target: int) -> Audit:
    model, terms = baseline.models[target], record.terms
    proposed = [opinion.columns.get(target, model.columns[:0]) for opinion in opinions]
    columns = _pooled(record, model, proposed)
    everything = np.array(
        list(dict.fromkeys([target, *columns, *np.concatenate(proposed)[: 2 * MOST_TERMS]]))
    )
    # A term that is no plain value is also set against the values that it is made of.
    shaped = columns[columns >= terms.linear]
    values = (
        np.setdiff1d(terms.lags[shaped] * terms.variables + terms.sources[shaped], everything)
        if len(shaped)
        else shaped
    )
    beside = np.append(everything, values[values < terms.linear])
    gram, with_target = record.among(beside), everything[: len(columns) + 1]
    fit = regress(gram, np.arange(len(with_target)))
    sources = terms.causes[columns]
    groups = {c: np.flatnonzero((sources == c).any(axis=1)) for c in set(sources.ravel().tolist()) - {-1}}
    others = {cause: group for cause, group in groups.items() if cause != target}
    inflation = sandwich(record.sample, with_target, others) if others else {}
    leaks = leak_inflation(record, with_target, fit, others)
    with_terms = dict(
        zip(beside.tolist(), (fit.coefficients * gram.matrix[1 : len(with_target)]).T, strict=True)
    )
    causes = {
        cause: Cause(
            *_described(record, columns, fit, with_terms, cause, group),
            chi_square=float(fit.wald(group)[0][0]),
            terms=len(group),
            share=float(terms.shares[columns[group]].prod()),
            inflation=inflation.get(cause, 1.0) * leaks.get(cause, 1.0),
        )
        for cause, group in groups.items()
    }
    skill = _skill(record, everything, gram.block(np.arange(len(everything))), gram.count, model, proposed)
    return Audit(target, columns, fit.coefficients[:, 0], int(fit.df_resid), causes, skill)


def own_terms(record: Record, target: int, columns: np.ndarray) -> np.ndarray:
    """Which columns hold no variable but the target."""
    sources = record.terms.causes[columns]
    return ((sources == target) | (sources < 0)).all(axis=1)


def _pooled(record: Record, model: Model, proposed: Sequence[np.ndarray]) -> np.ndarray:
    """The baseline's terms, and the others' for the causes that it lacks."""
    columns, sources = model.columns.tolist(), record.terms.causes
    for own in proposed:
        known = set(sources[columns].ravel().tolist())
        columns += [column for column in own.tolist() if sources[column, 0] not in known]
    return np.array(
        columns[: max(len(model.columns), min(MOST_TERMS, model.count // constants.ROWS_PER_TERM))], int
    )


def _skill(
    record: Record,
    everything: np.ndarray,
    scatter: np.ndarray,
    count: int,
    model: Model,
    proposed: Sequence[np.ndarray],
) -> np.ndarray:
    own = own_terms(record, model.target, everything)
    sets = np.array(
        [own | (everything[:, None] == columns).any(axis=1) for columns in [everything[:0], *proposed]]
    )
    fits = Regression.of_first(scatter * sets[:, :, None] * sets[:, None, :], count)
    prices = np.where(own, 0, constants.NOTABLE)
    deviance = count * np.log(fits.residual[:, 0].clip(1e-300)) + sets @ prices
    gains = np.maximum(deviance[0] - deviance[1:] + constants.NOTABLE, 1)
    return gains / gains.max()


def _described(
    record: Record,
    columns: np.ndarray,
    fit: Regression,
    with_terms: dict[int, np.ndarray],
    cause: int,
    group: np.ndarray,
) -> tuple[dict[int, LagEffect], Kind, bool]:
    """`with_terms` has, by column, its product with each term's part of the fit."""
    terms, links = record.terms, {}
    shapes, (sources, lags) = (
        terms.rows[columns[group], 2],
        (a[columns[group]] for a in (terms.causes, terms.lags)),
    )
    t_values, slope_sizes = fit.t_values[group, 0], 0.0
    for lag in sorted(set(lags[sources == cause].tolist())):
        here = ((sources == cause) & (lags == lag)).any(axis=1)
        plain = (shapes[here] == LINEAR) | (shapes[here] == WINDOW)
        chi_square, count = fit.wald(group[here])
        slope = t_values[here][plain].sum()
        if not plain.all() and lag <= terms.depth:
            # Which way the terms' joint effect leans, in the rows that are analysed.
            value = lag * terms.variables + cause
            slope = with_terms[value][group[here]].sum() / np.sqrt(
                record.gram.band(0)[value] * fit.variance[0] + 1e-300
            )
        slope_sizes += slope**2
        strength = np.copysign(partial_correlation(np.sqrt(chi_square[0]), fit.df_resid), slope)
        links[lag] = LagEffect(float(strength), float(chi_square[0]), int(count))
    kinds = {
        Kind.VARYING: shapes >= CURVES,
        Kind.INTERACTION: shapes == PRODUCT,
        Kind.CURVE: (shapes >= 0) & (shapes < CURVES),
        Kind.SPREAD: shapes == WINDOW,
    }
    sizes = {kind: float(fit.wald(group[own])[0][0]) for kind, own in kinds.items() if own.any()}
    kind = max(sizes, key=sizes.__getitem__, default=Kind.LINEAR)
    if sizes and (shapes == LINEAR).any() and sizes[kind] < constants.PLAINLY:
        kind = Kind.LINEAR
    return links, kind, kind in (Kind.LINEAR, Kind.SPREAD) or bool(slope_sizes > sizes[kind])
