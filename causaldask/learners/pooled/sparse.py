"""The sparse learner: a continuous dynamic Bayesian network with curves, products, delays and variances."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline, Model, causes_in, regress
from causaldask.learners.pooled.opinion import Claim, Opinion, blank
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.terms import LINEAR
from causaldask.learners.pooled.variance import variance_links
from causaldask.stats.least_squares import f_test, partial_correlation, t_test


@dataclass(frozen=True)
class SparseNetwork:
    """Tests each cause that the stepwise search chose, alone and given the effect's same-step neighbours."""

    name: ClassVar[str] = "dbn"
    by_target: ClassVar[bool] = True
    nonlinear: ClassVar[bool] = True

    def judge(self, record: Record, baseline: Baseline, targets: range) -> Opinion:
        terms, models = record.terms, [baseline.models[t] for t in targets if t in baseline.models]
        p_value, same_step_p = blank(terms.variables, targets), blank(terms.variables, targets)
        size, same_step_size = (blank(terms.variables, targets, np.float32) for _ in range(2))
        beyond, claims = set(), dict[tuple[int, int], Claim]()
        for model in models:
            at, tests = model.target - targets.start, _Tests(record, baseline, model)
            p_value[:, at], size[:, at] = tests.passed_over()
            same_step_p[:, at], same_step_size[:, at] = tests.same_step()
            for cause in causes_in(terms, model):
                p_value[cause, at], size[cause, at], linear = tests.chosen(cause)
                beyond |= set() if linear else {(cause, model.target)}
        for pair, (claim, chance) in variance_links(record, baseline, models).items():
            at = pair[1] - targets.start
            # A cause that plainly moves the mean is named for that.
            if max(chance, constants.BEYOND_DOUBT) < p_value[pair[0], at]:
                p_value[pair[0], at], size[pair[0], at], claims[pair] = chance, abs(claim.strength), claim
        columns = {model.target: model.columns for model in models}
        beyond_linear = frozenset(beyond | set(claims))
        return Opinion(
            targets, p_value, size, columns, same_step_p, same_step_size, None, beyond_linear, claims
        )


class _Tests:
    def __init__(self, record: Record, baseline: Baseline, model: Model) -> None:
        self.record, self.baseline, self.model = record, baseline, model
        self.neighbours = np.flatnonzero(baseline.neighbours[model.target]).tolist()
        self.gram = record.gram_for(model.target, self._columns(self.neighbours)[1:])
        self.alone = regress(self.gram, model.with_target)
        self.given_all = regress(self.gram, self._columns(self.neighbours)) if self.neighbours else self.alone

    def _columns(self, neighbours: list[int]) -> np.ndarray:
        theirs = (column for v in neighbours for column in self.baseline.models[v].columns.tolist())
        return np.array(list(dict.fromkeys([*self.model.with_target.tolist(), *neighbours, *theirs])))

    def passed_over(self) -> tuple[np.ndarray, np.ndarray]:
        """By cause, from its best lag."""
        terms, df_resid = self.record.terms, self.model.df_resid
        causes, lags = np.arange(terms.variables), np.arange(1, terms.depth)[:, None]
        t_values = self.model.t_values.reshape(terms.depth, -1)[1:] * self.record.assumptions.allows(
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
        given = self.given_all if others == self.neighbours else regress(self.gram, self._columns(others))
        (alone, size), (after, _) = self.alone.wald(group), given.wald(group)
        chance = f_test(alone[0], size, self.alone.df_resid) / terms.shares[columns[group]].prod()
        chance = max(chance, f_test(after[0], size, given.df_resid.clip(1)))
        near = group[
            (terms.rows[columns[group], 2] == LINEAR) & (terms.lags[columns[group], 0] < terms.depth)
        ]
        linear = len(near) == len(group) or self.alone.wald(near)[0][0] > constants.PLAINLY
        strength = partial_correlation(np.sqrt(min(alone[0], after[0])), self.alone.df_resid)
        return min(float(chance), 1), float(strength), linear

    def same_step(self) -> tuple[np.ndarray, np.ndarray]:
        """By variable: the weaker of two tests that must agree in sign, alone and given the other
        neighbours.
        """
        model, correlation = self.model, self.baseline.correlation[self.model.target]
        count = self.record.gram.count - len(model.columns) - 2
        t_values = np.abs(correlation) * np.sqrt(max(count, 0) / np.maximum(1 - correlation**2, 1e-12))
        given = self.given_all.t_values[len(model.columns) :][: len(self.neighbours), 0]
        t_values[self.neighbours] = np.minimum(
            t_values[self.neighbours], given * np.sign(correlation[self.neighbours])
        ).clip(0)
        chance = t_test(t_values, model.df_resid)
        # Whoever is no neighbour was explained by those who are.
        passed_over = ~self.baseline.neighbours[model.target]
        chance[passed_over] = np.maximum(chance[passed_over], min(2 * self.record.assumptions.level, 1))
        size = partial_correlation(t_values, model.df_resid)
        return chance, size
