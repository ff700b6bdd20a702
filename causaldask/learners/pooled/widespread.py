"""The links that are left among many variables once their hidden drivers are taken out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from causaldask.errors import InputError
from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline, fit_baseline
from causaldask.learners.pooled.dispatch import AtOnce
from causaldask.learners.pooled.factors import Factor, Whitener, correlations, find_factors, without_factors
from causaldask.learners.pooled.models import causes_in
from causaldask.learners.pooled.opinion import Opinion, Tests
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.sample import Sample
from causaldask.learners.pooled.screens import innovations_of, unit_variance
from causaldask.learners.pooled.sparse import SparseNetwork
from causaldask.learners.pooled.stretch import Stretch
from causaldask.learners.pooled.terms import NO_TERMS

LONGEST_DELAY = 6  # between two variables that follow one driver; each step costs six more terms
BLOCK_STEPS = 256
# The first means also hold what recorded causes spread, which fakes drivers and ties. The second are of the
# errors of the equations so found. A third pass changed nothing.
PASSES = 2


def opinion_without_factors(record: Record, baseline: Baseline) -> Opinion | None:
    """On the variables that the drivers reach; None unless their effects and links are fewer."""
    sample, size, reach = record.sample, record.terms.variables, min(record.terms.max_lag or 1, LONGEST_DELAY)
    errors = np.array([innovations_of(sample, variable) for variable in range(size)])
    whitener = Whitener({v: (np.array([v]), np.ones(1)) for v in range(size)})
    for _ in range(PASSES):
        if not (factors := find_factors(errors, reach)):
            return None
        stretch, spread = without_factors(sample.stretch, factors, reach, whitener)
        stretch = _no_longer_than_helps(stretch, factors, sample.gram.count)
        rest = Sample.of(stretch, replace(record.terms, extras=NO_TERMS)).for_searching()
        dispatch = AtOnce(Record.of(rest, None, record.periods, record.assumptions))
        try:
            own = fit_baseline(dispatch)
        except InputError:  # the drivers leave nothing
            return None
        errors, whitener = _errors_with_drivers(sample, own, spread)
    opinion = _beyond_bias(SparseNetwork().opine(dispatch, own), factors, rest.gram.count)
    drivers = tuple(_drivers(errors, factors, reach))
    driven = [variable for variable in own.models if any(factor.weights[variable] for factor in factors)]
    asked = [variable for variable in driven if record.assumptions.wanted[variable]]
    effects = sum(variable in driver for variable in asked for driver in drivers)
    saved = _links_into(record, baseline, asked) - _found(_on_effects(opinion, asked, size), record) - effects
    if saved <= 0:
        return None
    evidence = saved * np.log(rest.gram.count) / 2  # Schwarz's price of so many parameters
    return replace(
        _on_effects(opinion, driven, size), drivers=drivers, evidence=dict.fromkeys(driven, evidence)
    )


def _no_longer_than_helps(stretch: Stretch, factors: list[Factor], count: int) -> Stretch:
    """Blocks from all over it. On more, the search would take the ties of `_beyond_bias` for links."""
    tie = max(factor.leverage @ factor.leverage for factor in factors)
    share = min(constants.NOTABLE / tie**2 / count, 1)
    blocks = np.arange(len(stretch.time)) // BLOCK_STEPS
    return replace(stretch, partition=np.where(blocks * share % 1 < share, stretch.partition, -1))


def _beyond_bias(opinion: Opinion, factors: list[Factor], count: int) -> Opinion:
    """Two variables' noise is in the mean, so taking it out may tie them by the root of their leverages.

    That adds to the variance of each test.
    """
    roots = np.sqrt([factor.leverage / (1 - factor.leverage) for factor in factors])
    cause, effect = np.divmod(opinion.numbers, roots.shape[1])
    spread = np.sqrt(1 + count * (roots[:, cause] * roots[:, effect]).sum(axis=0) ** 2)

    def discounted(tests: Tests) -> Tests:
        z = np.where(tests.p_value > 1e-300, -ndtri(tests.p_value / 2), np.sqrt(count) * tests.size)
        return Tests(2 * ndtr(-z / spread), tests.size)

    return replace(
        opinion,
        lagged=discounted(opinion.lagged),
        same_step=opinion.same_step and discounted(opinion.same_step),
    )


def _on_effects(opinion: Opinion, effects: list[int], size: int) -> Opinion:
    chosen = np.isin(opinion.numbers % size, effects)
    return Opinion(
        opinion.numbers[chosen],
        opinion.lagged.only(chosen),
        opinion.same_step and opinion.same_step.only(chosen),
        np.intersect1d(opinion.covered, effects),
        {effect: opinion.columns[effect] for effect in effects},
    )


def _links_into(record: Record, baseline: Baseline, effects: list[int]) -> float:
    """A same-step link counts half at each end."""
    lagged = sum(len(causes_in(record.terms, baseline.models[v])) for v in effects if v in baseline.models)
    return lagged + np.count_nonzero(baseline.neighbours[effects]) / 2


def _found(opinion: Opinion, record: Record) -> float:
    """The same count, of an opinion's links."""
    assert opinion.same_step
    cause, effect = np.divmod(opinion.numbers, record.terms.variables)
    lagged, within = (
        (own.p_value <= record.assumptions.level) & (cause != effect)
        for own in (opinion.lagged, opinion.same_step)
    )
    return np.count_nonzero(lagged) + np.count_nonzero(within) / 2


def _errors_with_drivers(sample: Sample, own: Baseline, spread: np.ndarray) -> tuple[np.ndarray, Whitener]:
    """What the equations found without the drivers leave of the values with them, at variance one."""
    errors, equations = np.zeros((len(spread), len(sample.sampled)), np.float32), {}
    for target, model in own.models.items():
        slopes = model.slopes * spread[target] / spread[model.columns % len(spread)]
        raw = sample.errors(target, model.columns, slopes)
        errors[target] = unit_variance(raw)
        equations[target] = (
            model.with_target,
            np.append(1, -slopes) * (errors[target] @ raw) / max(raw @ raw, 1e-20),
        )
    return errors, Whitener(equations)


def _drivers(errors: np.ndarray, factors: list[Factor], reach: int) -> Iterator[dict[int, tuple[int, float]]]:
    """For each, by variable that it drives directly: the lag, and the correlation with its errors."""
    for factor in factors:
        by_delay = correlations(errors, factor.mean_of(errors), reach)
        delays = np.abs(by_delay).argmax(axis=1)
        strengths = by_delay[np.arange(len(errors)), delays]
        direct = np.flatnonzero(np.count_nonzero(errors, axis=1) * strengths**2 > 2 * constants.PLAINLY)
        if len(direct):
            first, sign = delays[direct].min(), np.sign(strengths[direct].sum()) or 1
            yield {v: (int(delays[v] - first), float(sign * strengths[v])) for v in direct.tolist()}
