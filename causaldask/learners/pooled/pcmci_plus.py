"""PCMCI+ (Runge 2020) on the pooled cross-products, with a target's tests answered together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np

from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.dispatch import Dispatch, Pending
from causaldask.learners.pooled.lagged_conditions import Conditions, select_conditions, t_needed
from causaldask.learners.pooled.momentary import MomentaryTests, Test
from causaldask.learners.pooled.opinion import Opinion, Tests
from causaldask.learners.pooled.pairs import Pair
from causaldask.learners.pooled.record import Record
from causaldask.stats.least_squares import partial_correlation, t_test
from causaldask.stats.order import largest
from causaldask.stats.orientation import Triple, oriented_by_rules
from causaldask.stats.stepwise import DenseGram, Partialled

STRONGEST = 3  # same-step neighbours, whose subsets are the conditions
# Same-step links that are tested for one target, beside the baseline's. A driver of all makes every pair one.
MOST_RIVALS = 16
Skeleton = dict[int, dict[int, float]]  # by target and column, the smallest size that its tests have given


@dataclass(frozen=True)
class PooledPCMCIPlus:
    """Selects each variable's lagged conditions, tests each link given those of both its ends and given
    same-step neighbours, and orients same-step links by the collider and Meek rules."""

    name: ClassVar[str] = "pcmci"
    nonlinear: ClassVar[bool] = False

    def opine(self, dispatch: Dispatch, baseline: Pending) -> Pending:
        title = f"learn-{self.name}"
        conditions = dispatch.by_target(title, select_conditions, baseline)
        skeleton = dispatch.once(title, _agreed, dispatch.by_target(title, _test_links, baseline, conditions))
        triples = dispatch.by_target(title, _open_triples, conditions, skeleton)
        arrows = dispatch.once(title, _orient, skeleton, triples)
        return dispatch.by_target(title, _judge, baseline, conditions, skeleton, arrows, join=Opinion.joined)


def _linked(t_values: dict[int, float], needed: float) -> list[int]:
    """The strongest first."""
    return sorted((column for column, t in t_values.items() if t > needed), key=lambda c: -t_values[c])


def _strongest(links: Sequence[int], size: int, column: int) -> list[int]:
    return [c for c in links if c < size and c != column][:STRONGEST]


def _screened(record: Record, baseline: Baseline, target: int) -> tuple[list[int], np.ndarray]:
    """The variables worth a same-step test; and for each other one, a t-value from the baseline's errors.

    They are those whose errors correlate with the target's at all; of many, those that do most given its
    neighbours.
    """
    count, needed = record.gram.count, t_needed(record)
    rough = np.abs(baseline.correlation[target]) * np.sqrt(count) * record.assumptions.same_step[target]
    worthy = rough > needed - 1
    if len(rivals := np.flatnonzero(worthy & ~baseline.neighbours[target])) > MOST_RIVALS:
        neighbours = np.flatnonzero(baseline.neighbours[target])
        beyond = np.abs(Partialled.of(DenseGram(baseline.correlation, count), target, neighbours).t_values)
        passed_over = np.delete(rivals, largest(beyond[rivals], MOST_RIVALS))
        worthy[passed_over], rough[passed_over] = False, beyond[passed_over].clip(max=needed - 1)
    return np.flatnonzero(worthy).tolist(), rough


def _test_links(
    record: Record, targets: range, baseline: Baseline, conditions: dict[int, Conditions]
) -> Skeleton:
    size, needed, skeleton = record.terms.variables, t_needed(record), Skeleton()
    lagged = {target: own.columns for target, own in conditions.items()}
    for target in filter(conditions.__contains__, targets):
        neighbours = _screened(record, baseline, target)[0]
        links = [*neighbours, *lagged[target]]
        momentary = MomentaryTests(record, target, lagged, links, neighbours)
        skeleton[target] = weakest = dict.fromkeys(links, np.inf)
        for given in range(STRONGEST + 1):
            tests = [(c, subset) for c in links for subset in combinations(_strongest(links, size, c), given)]
            for (column, _), t_value in zip(tests, momentary.t_values(tests).tolist(), strict=True):
                weakest[column] = min(weakest[column], t_value)
            links = _linked(weakest, needed)
    return skeleton


def _agreed(record: Record, skeleton: Skeleton) -> Skeleton:
    """A same-step link is as strong as its weaker end makes it. One that an end passed over is out."""
    size, needed = record.terms.variables, t_needed(record)
    return {
        target: {c: min(t, skeleton[c].get(target, needed - 1)) if c < size else t for c, t in own.items()}
        for target, own in skeleton.items()
    }


def _open_triples(
    record: Record, targets: range, conditions: dict[int, Conditions], skeleton: Skeleton
) -> dict[int, list[Triple]]:
    """Those that end at each target, if the majority rule settles whether they are colliders."""
    size, needed, settled = record.terms.variables, t_needed(record), dict[int, list[Triple]]()
    lagged = {target: own.columns for target, own in conditions.items()}
    for target in filter(conditions.__contains__, targets):
        links, triples, tests = _linked(skeleton[target], needed), [], dict[Test, None]()
        neighbours = [column for column in links if column < size]
        for middle in neighbours:
            pool = list(dict.fromkeys([middle, *neighbours]))[:STRONGEST]
            subsets = [
                tuple(sorted(own)) for count in range(len(pool) + 1) for own in combinations(pool, count)
            ]
            for column in (c for c in _linked(skeleton[middle], needed) if c != target and c not in links):
                triples.append((column, middle, subsets))
                tests |= dict.fromkeys((column, subset) for subset in subsets)
        if not triples:
            continue
        momentary = MomentaryTests(
            record, target, lagged, sorted({column for column, _ in tests}), neighbours
        )
        separated = dict(zip(tests, (momentary.t_values(list(tests)) <= needed).tolist(), strict=True))
        for column, middle, subsets in triples:
            lead = sum(-1 if middle in subset else 1 for subset in subsets if separated[column, subset])
            if lead:
                settled.setdefault(target, []).append((column, middle, target, lead > 0))
    return settled


def _orient(record: Record, skeleton: Skeleton, triples: dict[int, list[Triple]]) -> frozenset[Pair]:
    needed = t_needed(record)
    adjacent = {target: _linked(own, needed) for target, own in skeleton.items()}
    return oriented_by_rules(
        adjacent, (one for own in triples.values() for one in own), record.terms.variables
    )


def _judge(
    record: Record,
    targets: range,
    baseline: Baseline,
    conditions: dict[int, Conditions],
    skeleton: Skeleton,
    arrows: frozenset[Pair],
) -> Opinion:
    size, needed, columns = record.terms.variables, t_needed(record), {}
    lagged, same_step = Tests.blank(size, len(targets)), Tests.blank(size, len(targets))
    for target in filter(conditions.__contains__, targets):
        t_values, own = np.zeros((2, size)), conditions[target]
        partners = baseline.pairs.partners(target)
        t_values[0], t_values[1, partners] = _screened(record, baseline, target)[1], own.passed_over
        for column, t_value in skeleton[target].items():
            at = int(column >= size), column % size
            t_values[at] = max(t_values[at], t_value) if column >= size else t_value
        known = np.union1d(partners, np.array(list(skeleton[target]), int) % size)
        for tests, own_t, lags in ((same_step, t_values[0], 1), (lagged, t_values[1], record.terms.max_lag)):
            p_value, strength = (array[:, target - targets.start] for array in tests)
            p_value[:], strength[:] = 1, 0
            p_value[known] = np.minimum(t_test(own_t[known], own.df_resid) * max(lags, 1), 1)
            strength[known] = partial_correlation(own_t[known], own.df_resid)
        columns[target] = np.array([c for c in _linked(skeleton[target], needed) if c >= size], int)
    own_arrows = frozenset(pair for pair in arrows if pair[1] in targets)
    return Opinion.of(record, baseline, targets, lagged, same_step, columns=columns, arrows=own_arrows)
