"""What a learner of the default method takes and returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.dispatch import Dispatch, Pending, merged
from causaldask.learners.pooled.pairs import Pair, Pairs
from causaldask.learners.pooled.record import Record


class Claim(NamedTuple):
    """A link that no regression on the terms would show, as the learner itself measured it."""

    lag: int
    strength: float
    on_variance: bool


class Tests(NamedTuple):
    """The p-values of links, and the sizes of their effects, from 0 to 1. NaN where a learner abstains."""

    p_value: np.ndarray
    size: np.ndarray

    @classmethod
    def blank(cls, variables: int, effects: int) -> Tests:
        """By (cause, effect)."""
        return cls(*(np.full((variables, effects), np.nan, kind, "F") for kind in (float, np.float32)))

    def only(self, chosen: np.ndarray) -> Tests:
        return Tests(self.p_value[chosen], self.size[chosen])


@dataclass(frozen=True)
class Opinion:
    """One learner's findings on the pairs with these rising `numbers`, as in Pairs.

    lagged: of directed links, allowing for the learner's own search.
    same_step: of links within the step, in either direction; None if it seeks none.
    covered: the effects for which it has tested the other pairs too, and found nothing.
    columns: by target, the terms of the links that it puts forward.
    arrows: the same-step links that it orients.
    beyond_linear: the pairs whose link no linear test of the near lags could show.
    evidence: by target, the log Bayes factor of what only this learner's model allows for.
    drivers: by hidden driver, the lag and strength of its effect on each variable that it reaches.
    noisy: the variables in which it finds measurement error.
    """

    numbers: np.ndarray
    lagged: Tests
    same_step: Tests | None
    covered: np.ndarray
    columns: dict[int, np.ndarray] = field(default_factory=dict)
    arrows: frozenset[Pair] = frozenset()
    beyond_linear: frozenset[Pair] = frozenset()
    claims: dict[Pair, Claim] = field(default_factory=dict)
    evidence: dict[int, float] = field(default_factory=dict)
    drivers: tuple[dict[int, tuple[int, float]], ...] = ()
    noisy: frozenset[int] = frozenset()

    @classmethod
    def of(
        cls,
        record: Record,
        baseline: Baseline,
        effects: Sequence[int],
        lagged: Tests,
        same_step: Tests | None = None,
        **findings: Any,
    ) -> Opinion:
        """From tests by (cause, one of `effects`). It keeps what it finds, and the baseline's pairs."""
        size, targets = record.terms.variables, np.array(effects, int)
        smallest = lagged.p_value if same_step is None else np.fmin(lagged.p_value, same_step.p_value)
        tested = ~np.isnan(smallest)
        covered = (2 * np.count_nonzero(tested, axis=0) > size) & (len(baseline.pairs) < size**2)
        kept = (smallest <= record.assumptions.level) | (tested & ~covered)
        for column in np.flatnonzero(covered):
            kept[baseline.pairs.partners(targets[column]), column] = True
        causes, at = np.nonzero(kept)
        within = same_step and same_step.only(kept)
        return cls(causes * size + targets[at], lagged.only(kept), within, targets[covered], **findings)

    @classmethod
    def joined(cls, *parts: Opinion) -> Opinion:
        """From opinions on different effects."""
        numbers = np.concatenate([part.numbers for part in parts])
        rising = np.argsort(numbers, kind="stable")

        def each(name: str) -> list:
            return [getattr(part, name) for part in parts]

        def tests(name: str) -> Any:
            own = each(name)
            return own[0] and Tests(*(np.concatenate(values)[rising] for values in zip(*own, strict=True)))

        return cls(
            numbers[rising],
            tests("lagged"),
            tests("same_step"),
            np.concatenate(each("covered")),
            drivers=sum(each("drivers"), ()),
            **{name: merged(*each(name)) for name in ("columns", "claims", "evidence")},  # type: ignore[arg-type]
            **{name: frozenset().union(*each(name)) for name in ("arrows", "beyond_linear", "noisy")},  # type: ignore[arg-type]
        )

    def on(self, pairs: Pairs) -> Opinion:
        """The same for these pairs, which include its own."""
        own, found_nothing = np.searchsorted(pairs.numbers, self.numbers), np.full(pairs.size, np.nan)
        found_nothing[self.covered] = 1

        def widened(tests: Tests) -> Tests:
            wide = Tests(found_nothing[pairs.effect], (1 - found_nothing).astype(np.float32)[pairs.effect])
            wide.p_value[own], wide.size[own] = tests
            return wide

        same_step = self.same_step and widened(self.same_step)
        return replace(self, numbers=pairs.numbers, lagged=widened(self.lagged), same_step=same_step)


@runtime_checkable
class PooledLearner(Protocol):
    """`nonlinear` says that it sees curves."""

    @property
    def name(self) -> str: ...

    @property
    def nonlinear(self) -> bool: ...

    def opine(self, dispatch: Dispatch, baseline: Pending) -> Pending:
        """Its Opinion of the Record that is the subject of `dispatch`."""
