"""What each period of the record says of each learner's links."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from causaldask.ensemble.default.audit import Audit
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.dispatch import merged
from causaldask.learners.pooled.opinion import Opinion
from causaldask.learners.pooled.pairs import Pair
from causaldask.learners.pooled.record import Record
from causaldask.stats.lagged import SPARE_SAMPLES
from causaldask.stats.least_squares import Regression, partial_correlation

OWN = -1


@dataclass(frozen=True)
class FittedEffects:
    """Some targets, each cause's fitted effect on them, and their own terms, padded to one width.

    scatters: (period, target, column, column), the target first. counts: (period, target).
    sources: (target, column, 2), the causes behind a column, or OWN.
    """

    targets: np.ndarray
    scatters: np.ndarray
    counts: np.ndarray
    sources: np.ndarray

    @classmethod
    def of(cls, record: Record, audits: Sequence[Audit]) -> FittedEffects:
        collapsed = [_collapsed(record, audit) for audit in audits]
        width = max((len(sources) for *_, sources in collapsed), default=1)
        scatters = np.zeros((record.periods, len(audits), width, width))
        counts, sources = np.zeros(scatters.shape[:2], int), np.full((len(audits), width, 2), OWN)
        for index, (scatter, counts[:, index], own) in enumerate(collapsed):
            scatters[:, index, : len(own), : len(own)], sources[index, : len(own)] = scatter, own
        return cls(np.array([audit.target for audit in audits], int), scatters, counts, sources)

    def silent_periods(self) -> Iterator[tuple[int, int]]:
        """Each target, and the periods in which it is constant or mostly missing."""
        silent = (self.counts <= SPARE_SAMPLES + 1) | (self.scatters[:, :, 0, 0] == 0)
        return zip(self.targets.tolist(), silent.sum(axis=0).tolist(), strict=True)


@dataclass(frozen=True)
class Audited:
    """The audits by target, and the effects of each group of targets."""

    audits: dict[int, Audit]
    effects: list[FittedEffects]

    @classmethod
    def joined(cls, *parts: Audited) -> Audited:
        return cls(merged(*(part.audits for part in parts)), [own for part in parts for own in part.effects])


def _collapsed(record: Record, audit: Audit) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    causes = record.terms.causes[audit.columns]
    causes = np.sort(np.where(causes == audit.target, causes[:, ::-1], causes), axis=1)
    own = (causes[:, 0] < 0) | (causes[:, 0] == audit.target)
    keys, place = np.unique(
        np.where(own[:, None], -1 - np.arange(len(own))[:, None], causes), axis=0, return_inverse=True
    )
    mixing = np.zeros((len(keys) + 1, len(own) + 1))
    mixing[0, 0], mixing[1 + place.ravel(), 1 + np.arange(len(own))] = 1, np.where(own, 1, audit.slopes)
    scatters, counts = record.by_period(np.append(audit.target, audit.columns))
    scatters = mixing @ scatters @ mixing.T
    # A column that is constant in a period varies there by rounding alone.
    variance = scatters.diagonal(axis1=1, axis2=2)
    varies = variance > 1e-9 * variance.sum(axis=0) * (counts / max(counts.sum(), 1))[:, None]
    return scatters * varies[:, :, None] * varies[:, None, :], counts, np.vstack([[OWN, OWN], keys.clip(OWN)])


@dataclass(frozen=True)
class Ballots:
    """One learner's tests in some periods: a row per link and period, where that period can tell.

    t_value: along the effect that the whole series shows.
    errors: by period, the mean forecast error of its models, in standard deviations.
    """

    period: np.ndarray
    cause: np.ndarray
    effect: np.ndarray
    t_value: np.ndarray
    strength: np.ndarray
    errors: dict[int, float]

    def __add__(self, other: Ballots) -> Ballots:
        joined = {
            name: np.append(own, vars(other)[name]) for name, own in vars(self).items() if name != "errors"
        }
        return Ballots(**joined, errors=self.errors | other.errors)


def cast(record: Record, opinion: Opinion, audited: Audited, period: int) -> Ballots:
    """Refit in one period, for all targets at once, the links that the learner supports."""
    rows, errors = [], []
    found = np.append(opinion.numbers[opinion.lagged.p_value <= record.assumptions.alpha], np.iinfo(int).max)
    for group in audited.effects:
        numbers = group.sources * record.terms.variables + group.targets[:, None, None]
        supported = (found[np.searchsorted(found, numbers)] == numbers).any(axis=2)
        linked = supported & (group.sources[..., 0] != OWN)
        taken = linked | (group.sources[..., 0] == OWN)
        scatters, counts = (
            group.scatters[period] * taken[:, :, None] * taken[:, None, :],
            group.counts[period],
        )
        fit = Regression.of_first(scatters, counts)
        usable = (fit.df_resid >= SPARE_SAMPLES) & (scatters[:, 0, 0] > 0)
        target, column = np.nonzero(
            linked[:, 1:] & usable[:, None] & np.isfinite(fit.standard_errors[..., 0])
        )
        t_values = fit.t_values[target, column, 0]
        strengths = partial_correlation(t_values, fit.df_resid[target])
        rows += [
            (group.sources[target, column + 1, end], group.targets[target], t_values, strengths)
            for end in range(2)
        ]
        # Akaike's final prediction error: what cross-validation would find, without the folds.
        typical = group.scatters[:, :, 0, 0].sum(axis=0)[usable] / group.counts.sum(axis=0)[usable]
        errors += np.sqrt(
            fit.variance[usable, 0] * (2 - fit.df_resid[usable] / counts[usable]) / typical
        ).tolist()
    cause, effect, t_value, strength = (np.concatenate(part) for part in zip(*rows, strict=True))
    error = float(np.mean(errors)) if errors else np.nan
    return Ballots(np.full(len(cause), period), cause, effect, t_value, strength, {period: error})


def same_step_by_period(
    record: Record, baseline: Baseline, pairs: Sequence[Pair]
) -> tuple[np.ndarray, np.ndarray]:
    """(period, pair): the t-value and the correlation of two variables' errors, along the whole
    series' sign.
    """
    t_values, correlations = np.full((2, record.periods, len(pairs)), np.nan)
    for index, pair in enumerate(pairs):
        one, other = (baseline.models[variable] for variable in pair)
        scatters, counts = record.by_period(np.append(one.with_target, other.with_target))
        weights = np.zeros((2, len(scatters[0])))
        weights[0, : len(one.with_target)], weights[1, len(one.with_target) :] = one.weights, other.weights
        products = weights @ scatters @ weights.T
        variances = products.diagonal(axis1=1, axis2=2)
        usable = (counts > SPARE_SAMPLES + 2) & (variances > 1e-6 * variances.mean(axis=0)).all(axis=1)
        own = (
            products[usable, 0, 1]
            / np.sqrt(variances[usable].prod(axis=1))
            * np.sign(baseline.correlation[pair])
        )
        correlations[usable, index] = own
        t_values[usable, index] = own * np.sqrt((counts[usable] - 2) / np.maximum(1 - own**2, 1e-12))
    return t_values, correlations
