"""PCMCI+ (Runge 2020) on the pooled cross-products, with all of a target's tests of one round
answered together.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np
from scipy.special import ndtri

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.opinion import Opinion, blank
from causaldask.learners.pooled.record import Record
from causaldask.stats.least_squares import Regression, partial_correlation, t_test
from causaldask.stats.orientation import oriented_by_rules
from causaldask.stats.stepwise import Gram, Partialled

STRONGEST = 3  # same-step neighbours, whose subsets are the conditions
Test = tuple[int, tuple[int, ...]]  # a column, and the same-step neighbours that are given


@dataclass(frozen=True)
class PooledPCMCIPlus:
    """Selects each variable's lagged conditions, tests each link given those of both its ends and given
    same-step neighbours, and orients same-step links by the collider and Meek rules."""

    name: ClassVar[str] = "pcmci"
    by_target: ClassVar[bool] = False
    nonlinear: ClassVar[bool] = False

    def judge(self, record: Record, baseline: Baseline, targets: range) -> Opinion:
        size, search = record.terms.variables, _Search(record, list(baseline.models))
        search.find_skeleton(baseline.correlation)
        p_value, same_step_p = blank(size, targets), blank(size, targets)
        sizes, same_step_size = blank(size, targets, np.float32), blank(size, targets, np.float32)
        for target, t_values in search.t_values.items():
            by_lag, df_resid = t_values.reshape(-1, size), search.df_resid[target]
            best = by_lag[1:].max(axis=0, initial=0).astype(float)
            p_value[:, target] = np.minimum(t_test(best, df_resid) * max(len(by_lag) - 1, 1), 1)
            same_step_p[:, target] = t_test(by_lag[0], df_resid)
            sizes[:, target], same_step_size[:, target] = partial_correlation(
                np.array([best, by_lag[0]]), df_resid
            )
        columns = {
            target: np.array([c for c in links if c >= size], int)
            for target, links in search.adjacent.items()
        }
        arrows = oriented_by_rules(search.adjacent, search.colliders(), size)
        direction = constants.RULE_LOG_ODDS * (arrows.astype(np.float32) - arrows.T)
        return Opinion(targets, p_value, sizes, columns, same_step_p, same_step_size, direction)


class _Search:
    """`t_values` holds, by target and column, the smallest size that any test of that link has given."""

    def __init__(self, record: Record, targets: list[int]) -> None:
        self.record, self.size = record, record.terms.variables
        self.needed = -ndtri(min(record.assumptions.level, 0.05) / 2)
        self.conditions: dict[int, list[int]] = {}
        self.t_values: dict[int, np.ndarray] = {}
        self.df_resid: dict[int, int] = {}
        self.adjacent: dict[int, list[int]] = {}
        self.grams: dict[int, Gram] = {}
        for target in targets:
            self._select_conditions(target)

    def _select_conditions(self, target: int) -> None:
        """PC1: drop each lagged value that the strongest p others make independent, for p = 0, 1, ..."""
        record, width = self.record, self.size * self.record.terms.depth
        lags, causes = np.divmod(np.arange(width), self.size)
        allowed = (record.assumptions.allows(causes, target, lags) & record.assumptions.wanted[target]) | (
            causes == target
        )
        left, weakest = np.flatnonzero(allowed & (lags > 0)), np.where(allowed & (lags > 0), np.inf, 0)
        gram = record.gram_for(target, target + self.size * np.arange(1, 2))
        for given in range(min(width, gram.count // constants.ROWS_PER_TERM)):
            if given >= len(left):
                break
            t_values = Partialled.of(gram, target, left[:given], gram.band(0)).t_values[left]
            top = np.append(target, left[: given + 1])
            t_values[: given + 1] = Regression.of_first(gram.rows(top)[:, top], gram.count).t_values[:, 0]
            weakest[left] = np.minimum(weakest[left], np.abs(t_values))
            left = left[weakest[left] > self.needed]
            left = left[np.argsort(-weakest[left], kind="stable")]
        self.conditions[target], self.t_values[target] = (
            left.tolist(),
            np.nan_to_num(weakest, posinf=0).astype(np.float32),
        )
        self.t_values[target][left] = np.inf
        self.df_resid[target] = max(gram.count - len(left) - 2, 1)
        self.grams[target] = record.gram_for(target, left)

    def find_skeleton(self, error_correlation: np.ndarray) -> None:
        """Only same-step pairs whose errors correlate at all are worth the momentary test."""
        rough = (
            np.abs(error_correlation) * np.sqrt(self.record.gram.count) * self.record.assumptions.same_step
        )
        for target, t_values in self.t_values.items():
            worthy = rough[target] > self.needed - 1
            t_values[: self.size] = np.where(worthy, np.inf, rough[target])
            self.adjacent[target] = [*np.flatnonzero(worthy).tolist(), *self.conditions[target]]
        for given in range(STRONGEST + 1):
            for target, links in self.adjacent.items():
                tests = [
                    (c, subset) for c in links for subset in combinations(self._strongest(target, c), given)
                ]
                np.minimum.at(
                    self.t_values[target], [column for column, _ in tests], self._momentary(target, tests)
                )
            for target, links in self.adjacent.items():
                strength = self.t_values[target]
                for other in (c for c in links if c < self.size):
                    strength[other] = min(strength[other], self.t_values[other][target])
            for target, links in self.adjacent.items():
                strength = self.t_values[target]
                self.adjacent[target] = sorted(
                    (c for c in links if strength[c] > self.needed), key=lambda c: -strength[c]
                )

    def _strongest(self, target: int, column: int) -> list[int]:
        return [c for c in self.adjacent[target] if c < self.size and c != column][:STRONGEST]

    def _momentary(self, target: int, tests: Sequence[Test]) -> np.ndarray:
        """The size of each test's t-value, given also the lagged conditions of both ends."""
        gram, by_length, t_values = self.grams[target], defaultdict(list), np.zeros(len(tests))
        for index, (column, neighbours) in enumerate(tests):
            lag, cause = divmod(column, self.size)
            shifted = (c + lag * self.size for c in self.conditions.get(cause, ()))
            given = [
                *self.conditions[target],
                *(c for c in shifted if c < self.record.terms.linear),
                *neighbours,
            ]
            columns = [target, *(c for c in dict.fromkeys(given) if c != column), column]
            by_length[len(columns)].append((index, columns))
        for group in by_length.values():
            indices, listed = zip(*group, strict=True)
            used, places = np.unique(listed, return_inverse=True)
            scatters = gram.rows(used)[:, used][places[:, :, None], places[:, None, :]]
            t_values[list(indices)] = np.abs(Regression.of_first(scatters, gram.count).t_values[:, -1, 0])
        return t_values

    def colliders(self) -> Iterator[tuple[int, int, int, bool]]:
        """Each open triple (column, middle, target) that the majority rule settles, and whether it
        is a collider.
        """
        for target, links in self.adjacent.items():
            triples, tests = [], list[Test]()
            for middle in (c for c in links if c < self.size):
                for column in (c for c in self.adjacent[middle] if c != target and c not in links):
                    pool = list(dict.fromkeys([middle, *self._strongest(target, column)]))[:STRONGEST]
                    subsets = [
                        subset for count in range(len(pool) + 1) for subset in combinations(pool, count)
                    ]
                    triples.append((column, middle, slice(len(tests), len(tests) + len(subsets))))
                    tests += [(column, subset) for subset in subsets]
            separated = self._momentary(target, tests) <= self.needed
            for column, middle, own in triples:
                has_middle = [
                    middle in subset
                    for (_, subset), apart in zip(tests[own], separated[own], strict=True)
                    if apart
                ]
                if has_middle and 2 * sum(has_middle) != len(has_middle):
                    yield column, middle, target, 2 * sum(has_middle) < len(has_middle)
