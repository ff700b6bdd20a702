"""The sparse learner: a continuous dynamic Bayesian network with curves, products, delays and variances."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.dispatch import Dispatch, Pending
from causaldask.learners.pooled.models import Model, causes_in, regress
from causaldask.learners.pooled.opinion import Claim, Opinion, Tests
from causaldask.learners.pooled.pairs import Pair
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.terms import LINEAR
from causaldask.learners.pooled.variance import variance_links
from causaldask.stats.least_squares import Regression, f_test, partial_correlation, t_test


@dataclass(frozen=True)
class SparseNetwork:
    """Tests each cause that the stepwise search chose, alone and given the effect's same-step neighbours."""

    name: ClassVar[str] = "dbn"
    nonlinear: ClassVar[bool] = True

    def opine(self, dispatch: Dispatch, baseline: Pending) -> Pending:
        return dispatch.by_target(f"learn-{self.name}", _judge, baseline, join=Opinion.joined)


def _judge(record: Record, targets: range, baseline: Baseline) -> Opinion:
    terms, models = record.terms, [baseline.models[t] for t in targets if t in baseline.models]
    lagged, same_step = Tests.blank(terms.variables, len(targets)), Tests.blank(terms.variables, len(targets))
    (p_value, size), beyond, claims = lagged, set(), dict[Pair, Claim]()
    for model in models:
        at, tests = model.target - targets.start, _ModelTests(record, baseline, model)
        for (chances, sizes), found in ((lagged, tests.passed_over()), (same_step, tests.same_step())):
            chances[:, at], sizes[:, at] = 1, 0
            chances[tests.partners, at], sizes[tests.partners, at] = found
        for cause in causes_in(terms, model):
            p_value[cause, at], size[cause, at], linear = tests.chosen(cause)
            beyond |= set() if linear else {(cause, model.target)}
    for pair, (claim, chance) in variance_links(record, baseline, models).items():
        at = pair[1] - targets.start
        # A cause that plainly moves the mean is named for that.
        if max(chance, constants.BEYOND_DOUBT) < p_value[pair[0], at]:
            p_value[pair[0], at], size[pair[0], at], claims[pair] = chance, abs(claim.strength), claim
    columns, beyond_linear = (
        {model.target: model.columns for model in models},
        frozenset(beyond | set(claims)),
    )
    return Opinion.of(
        record,
        baseline,
        targets,
        lagged,
        same_step,
        columns=columns,
        beyond_linear=beyond_linear,
        claims=claims,
    )


class _ModelTests:
    def __init__(self, record: Record, baseline: Baseline, model: Model) -> None:
        self.record, self.baseline, self.model = record, baseline, model
        self.partners = baseline.pairs.partners(model.target)
        self.neighbours = np.flatnonzero(baseline.neighbours[model.target]).tolist()
        self.places = {column: place for place, column in enumerate(self._columns(self.neighbours))}
        self.gram = record.among(np.array(list(self.places)))
        self.alone = self._given([])
        self.given_all = self._given(self.neighbours) if self.neighbours else self.alone

    def _columns(self, neighbours: list[int]) -> list[int]:
        theirs = (column for v in neighbours for column in self.baseline.models[v].columns.tolist())
        return list(dict.fromkeys([*self.model.with_target.tolist(), *neighbours, *theirs]))

    def _given(self, neighbours: list[int]) -> Regression:
        return regress(self.gram, np.array([self.places[column] for column in self._columns(neighbours)]))

    def passed_over(self) -> tuple[np.ndarray, np.ndarray]:
        """By partner, from its best lag."""
        terms, df_resid = self.record.terms, self.model.df_resid
        causes, lags = self.partners, np.arange(1, terms.depth)[:, None]
        t_values = self.model.t_values.reshape(terms.depth, -1)[1:, causes] * self.record.assumptions.allows(
            causes, self.model.target, lags
        )
        best = np.abs(t_values).max(axis=0, initial=0).astype(float)
        chance = t_test(best, df_resid) * max(terms.max_lag, 1) / constants.LINEAR_SHARE
        return np.minimum(chance, 1), partial_correlation(best, df_resid)

    def chosen(self, cause: int) -> tuple[float, float, bool]:
        """Its p-value and size, and whether the near lags show it plainly.

        A lagged link that a same-step neighbour passes on is not direct. The cause itself is no such
        neighbour: whichever way their same-step link points, only a cause's past can predict the effect.
        """
        terms, columns = self.record.terms, self.model.columns
        group = np.flatnonzero((terms.causes[columns] == cause).any(axis=1))
        others = [v for v in self.neighbours if v != cause]
        given = self.given_all if others == self.neighbours else self._given(others)
        alone, size = self.alone.wald(group)
        after = alone if given is self.alone else given.wald(group)[0]
        chance = f_test(alone[0], size, self.alone.df_resid) / terms.shares[columns[group]].prod()
        chance = max(chance, f_test(after[0], size, given.df_resid.clip(1)))
        near = group[
            (terms.rows[columns[group], 2] == LINEAR) & (terms.lags[columns[group], 0] < terms.depth)
        ]
        linear = len(near) == len(group) or self.alone.wald(near)[0][0] > constants.PLAINLY
        strength = partial_correlation(np.sqrt(min(alone[0], after[0])), self.alone.df_resid)
        return min(float(chance), 1), float(strength), linear

    def same_step(self) -> tuple[np.ndarray, np.ndarray]:
        """By partner, the weaker of two tests that must agree in sign: alone, and given the neighbours."""
        model, correlation = self.model, self.baseline.correlation[self.model.target, self.partners]
        linked = self.baseline.neighbours[model.target, self.partners]
        count, assumptions = self.record.gram.count - len(model.columns) - 2, self.record.assumptions
        t_values = np.abs(correlation) * np.sqrt(max(count, 0) / np.maximum(1 - correlation**2, 1e-12))
        given = self.given_all.t_values[len(model.columns) :][: len(self.neighbours), 0]
        t_values[linked] = np.minimum(t_values[linked], given * np.sign(correlation[linked])).clip(0)
        chance = t_test(t_values, model.df_resid)
        # Whoever is no neighbour was explained by those who are, so it gets no vote in favour.
        chance[~linked] = np.maximum(chance[~linked], min(2 * max(assumptions.level, assumptions.alpha), 1))
        size = partial_correlation(t_values, model.df_resid)
        return chance, size
