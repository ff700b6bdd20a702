"""The learner that allows for hidden drivers, measurement error and averaging over time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import chdtrc

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.dispatch import Dispatch, Pending
from causaldask.learners.pooled.loops import Part, looped_parts
from causaldask.learners.pooled.models import Model, causes_in
from causaldask.learners.pooled.opinion import Opinion, Tests
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.sample import centred
from causaldask.learners.pooled.screens import unit_variance
from causaldask.learners.pooled.state_space import SystemSearch, leaves_no_link, reach
from causaldask.learners.pooled.terms import BACKGROUND, PRODUCT, price
from causaldask.learners.pooled.widespread import opinion_without_factors
from causaldask.stats.least_squares import f_test, invert, partial_correlation
from causaldask.stats.whittle import COEFFICIENT, INNOVATION, NOISE, Spectrum, System

# Of one system, whose cost grows with the cube of its parameters.
MOST_VARIABLES, MOST_PARAMETERS, MOST_LAGS = 36, 270, 12
MANY_VARIABLES = 20  # in a part, from which their mean may measure a driver
PLAIN_LEARNERS = 3  # they hold one hypothesis between them, so together they get its weight
BANDS = 32  # of frequency, and four more for each lag beyond the usual


@dataclass(frozen=True)
class HiddenDrivers:
    """Fits a sparse linear system, with and without hidden drivers and measurement error, by Whittle's
    likelihood.

    Either closes loops in the graph that a search finds, so only parts of the graph with a loop are fitted.
    It speaks only where they improve the fit decisively, and leave fewer links.
    """

    name: ClassVar[str] = "hidden"
    nonlinear: ClassVar[bool] = False

    def opine(self, dispatch: Dispatch, baseline: Pending) -> Pending:
        title = f"learn-{self.name}"
        parts = looped_parts(dispatch, title, baseline)
        widespread = dispatch.once(title, _of_many, baseline, parts)
        return dispatch.by_target(title, _judge, baseline, parts, widespread, join=Opinion.joined)


def _of_many(record: Record, baseline: Baseline, parts: list[Part]) -> Opinion:
    # With only some targets, the graph cannot show how far a driver reaches.
    sizes = (
        [len(variables) for variables, _ in parts]
        if record.assumptions.wanted.all()
        else [len(baseline.models)]
    )
    return (max(sizes, default=0) > MANY_VARIABLES and opinion_without_factors(record, baseline)) or _silent(
        record, baseline
    )


def _silent(record: Record, baseline: Baseline) -> Opinion:
    nothing = Tests.blank(record.terms.variables, 0)
    return Opinion.of(record, baseline, [], nothing, nothing)


def _judge(
    record: Record, targets: range, baseline: Baseline, parts: list[Part], widespread: Opinion
) -> Opinion:
    """Of the other parts whose first variable is among the targets."""
    opinions = [widespread if 0 in targets else _silent(record, baseline)]
    for variables, links in (part for part in parts if part[0][0] in targets):
        if len(variables) > MOST_VARIABLES or not widespread.evidence.keys().isdisjoint(variables.tolist()):
            continue
        search = _search(record, baseline, variables)
        if len((start := _plain_system(record, baseline, variables, search)).values) > MOST_PARAMETERS:
            continue
        system, plain = search.best(start)
        if (evidence := _evidence(search, system, plain, links)) > 0:
            opinions.append(_opinion(record, baseline, variables, system, evidence))
    return Opinion.joined(*opinions)


def _evidence(search: SystemSearch, system: System, plain: System, links: int) -> float:
    """The log Bayes factor of a system that is decisively better and has fewer links; else zero."""
    size, evidence = search.size, (search.cost(plain) - search.cost(system)) / 2
    if system.states == size:
        links = min(links, len(_pairs(plain, size))) * (system.parameters[:, 0] == NOISE).any()
    if not len(_pairs(system, size)) < links:
        return 0
    if leaves_no_link(system, size) and evidence > constants.DRIVER_LEAD:
        return evidence + np.log(PLAIN_LEARNERS)
    return evidence if evidence > -np.log(constants.OCCAMS_WINDOW) else 0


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


def _search(record: Record, baseline: Baseline, variables: np.ndarray) -> SystemSearch:
    """Any link may enter, also one that was not asked about: a driver would take its place."""
    terms, lags, asked = record.terms, min(record.terms.max_lag, MOST_LAGS), record.assumptions
    size, near = len(variables), np.arange(1, lags + 1)
    prices = np.full((size, size, max(lags, constants.USUAL_LAG) + 1), np.inf)
    prices[..., near] = price(asked.level * terms.shares[near * terms.variables])
    prices[range(size), range(size), 1:] = constants.NOTABLE
    prices[..., 0] = np.where(np.eye(len(variables)), np.inf, price(asked.level / 4))
    return SystemSearch(_spectrum(record, baseline, variables, lags), prices)


def _plain_system(record: Record, baseline: Baseline, variables: np.ndarray, search: SystemSearch) -> System:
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


def _pairs(system: System, size: int) -> set[tuple[int, int, bool]]:
    """The (cause, effect, is lagged) of its links between observed variables."""
    rows = system.parameters.tolist()
    return {(cause, effect, lag > 0) for _, effect, cause, lag in rows if effect != cause < size}


def _opinion(
    record: Record, baseline: Baseline, variables: np.ndarray, system: System, evidence: float
) -> Opinion:
    """It votes on the pairs that the system relates: only those can be its drivers' or its errors' work."""
    terms, size, count = record.terms, len(variables), 2 * system.spectrum.counts.sum()
    directed, same_step = Tests.blank(terms.variables, size), Tests.blank(terms.variables, size)
    related = np.where(np.abs(system.covariance).max(axis=0) > 1e-9, 1, np.nan)
    for tests in (directed, same_step):
        tests.p_value[variables], tests.size[variables] = related, 0 * related
    covariance = invert(system.information(system.parameters))
    kind, effects, causes, lags = system.parameters.T
    linked = (kind == COEFFICIENT) & (effects != causes) & (causes < size)
    for cause, effect, lagged in _pairs(system, size):
        group = np.flatnonzero(linked & (causes == cause) & (effects == effect) & ((lags > 0) == lagged))
        chi_square = system.values[group] @ invert(covariance[np.ix_(group, group)]) @ system.values[group]
        strength = partial_correlation(np.sqrt(chi_square), count)
        if lagged:
            at, share = (variables[cause], effect), terms.shares[lags[group] * terms.variables].prod()
            directed.p_value[at], directed.size[at] = min(chdtrc(len(group), chi_square) / share, 1), strength
        else:
            both = variables[[cause, effect]], [effect, cause]
            same_step.p_value[both] = np.minimum(same_step.p_value[both], min(2 * chdtrc(1, chi_square), 1))
            same_step.size[both] = np.maximum(same_step.size[both], strength)
    for effect, variable in enumerate(variables.tolist()):
        directed.p_value[_plainly_nonlinear(record, baseline.models[variable]), effect] = np.nan
    columns = {
        variable: (lags * terms.variables + variables[causes.clip(max=size - 1)])[
            linked & (effects == effect) & (lags > 0)
        ]
        for effect, variable in enumerate(variables.tolist())
    }
    return Opinion.of(
        record,
        baseline,
        variables.tolist(),
        directed,
        same_step,
        columns=columns,
        evidence=dict.fromkeys(columns, evidence),
        drivers=tuple(_drivers(system, variables)),
        noisy=frozenset(variables[effects[kind == NOISE]].tolist()),
    )


def _plainly_nonlinear(record: Record, model: Model) -> list[int]:
    """The causes whose curves, products or changes are beyond doubt. The system takes those as given."""
    terms = record.terms
    shaped = (terms.rows[model.columns, 2] >= 0) | (terms.rows[model.columns, 2] == PRODUCT)
    fit, found = record.regress(model.with_target), []
    for cause in causes_in(terms, model) if shaped.any() else ():
        group = np.flatnonzero(shaped & (terms.causes[model.columns] == cause).any(axis=1))
        if len(group) and f_test(*fit.wald(group), fit.df_resid)[0] < constants.BEYOND_DOUBT:
            found.append(cause)
    return found


def _drivers(system: System, variables: np.ndarray) -> Iterator[dict[int, tuple[int, float]]]:
    """Each driver's strongest lag at each variable, and its partial correlation there. Most are positive."""
    _, effects, causes, lags = system.parameters.T
    size = len(variables)
    for driver, reached in enumerate(reach(system, size), size):
        found = {}
        for effect in reached:
            own = np.flatnonzero((causes == driver) & (effects == effect))
            best = own[np.argmax(np.abs(system.values[own]))]
            noise = system.values[(system.parameters[:, 0] != COEFFICIENT) & (effects == effect)].sum()
            found[int(variables[effect])] = (
                int(lags[best]),
                system.values[best] / np.sqrt(system.values[best] ** 2 + max(noise, 0)),
            )
        first, sign = min(lag for lag, _ in found.values()), np.sign(sum(s for _, s in found.values())) or 1
        yield {variable: (lag - first, float(sign * strength)) for variable, (lag, strength) in found.items()}
