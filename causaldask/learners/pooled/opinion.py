"""What a learner of the default method takes and returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.record import Record

Pair = tuple[int, int]


class Claim(NamedTuple):
    """A link that no regression on the terms would show, as the learner itself measured it."""

    lag: int
    strength: float
    on_variance: bool


@dataclass(frozen=True)
class Opinion:
    """One learner's findings on the causes of some `targets`. Arrays are by (cause, target), NaN if it
    abstains.

    p_value: of a directed link, allowing for the learner's own search. size: of that effect, from 0 to 1.
    same_step_p_value, same_step_size: of a link within the step, in either direction; None if it seeks none.
    direction: the log-odds that such a link runs from the cause to the target.
    columns: by target, the terms of the links that it puts forward.
    beyond_linear: the pairs whose link no linear test of the near lags could show.
    evidence: by target, the log Bayes factor of what only this learner's model allows for.
    drivers: by hidden driver, the lag and strength of its effect on each variable that it reaches.
    noisy: the variables in which it finds measurement error.
    """

    targets: range
    p_value: np.ndarray
    size: np.ndarray
    columns: dict[int, np.ndarray]
    same_step_p_value: np.ndarray | None = None
    same_step_size: np.ndarray | None = None
    direction: np.ndarray | None = None
    beyond_linear: frozenset[Pair] = frozenset()
    claims: dict[Pair, Claim] = field(default_factory=dict)
    evidence: dict[int, float] = field(default_factory=dict)
    drivers: tuple[dict[int, tuple[int, float]], ...] = ()
    noisy: frozenset[int] = frozenset()


def side_by_side(*parts: Opinion) -> Opinion:
    """From opinions on consecutive targets."""

    def joined(name: str) -> np.ndarray | None:
        return None if getattr(parts[0], name) is None else np.hstack([getattr(part, name) for part in parts])

    def merged(name: str) -> dict:
        return {key: value for part in parts for key, value in getattr(part, name).items()}

    return Opinion(
        range(parts[0].targets.start, parts[-1].targets.stop),
        np.hstack([part.p_value for part in parts]),
        np.hstack([part.size for part in parts]),
        merged("columns"),
        joined("same_step_p_value"),
        joined("same_step_size"),
        joined("direction"),
        beyond_linear=frozenset().union(*(part.beyond_linear for part in parts)),
        claims=merged("claims"),
        evidence=merged("evidence"),
    )


def blank(variables: int, targets: Sequence[int], kind: type = float) -> np.ndarray:
    return np.full((variables, len(targets)), np.nan, kind)


@runtime_checkable
class PooledLearner(Protocol):
    """`by_target` says that it can be asked about a few targets at a time; `nonlinear`, that it
    sees curves.
    """

    @property
    def name(self) -> str: ...

    @property
    def by_target(self) -> bool: ...

    @property
    def nonlinear(self) -> bool: ...

    def judge(self, record: Record, baseline: Baseline, targets: range) -> Opinion: ...
