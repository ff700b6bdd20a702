"""A fitted linear system, as an opinion on links and drivers."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.models import Model, causes_in
from causaldask.learners.pooled.opinion import Opinion, Tests
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.state_space import reach
from causaldask.learners.pooled.terms import PRODUCT
from causaldask.stats.least_squares import f_test, invert, partial_correlation
from causaldask.stats.whittle import COEFFICIENT, NOISE, System


def links_of(system: System, size: int) -> set[tuple[int, int, bool]]:
    """The (cause, effect, is lagged) of its links between observed variables."""
    rows = system.parameters.tolist()
    return {(cause, effect, lag > 0) for _, effect, cause, lag in rows if effect != cause < size}


def opinion_of(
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
    for cause, effect, lagged in links_of(system, size):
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
    columns = {}
    for effect, variable in enumerate(variables.tolist()):
        own = linked & (effects == effect) & (lags > 0)
        columns[variable] = lags[own] * terms.variables + variables[causes[own]]
        directed.p_value[_plainly_nonlinear(record, baseline.models[variable]), effect] = np.nan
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
