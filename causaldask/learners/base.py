"""What every learner takes and returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np


@dataclass(frozen=True)
class Partition:
    """Consecutive, evenly spaced time steps, and the question asked of them.

    values: read-only float64 (time, variable). NaN is missing; no lag may be taken across it.
    allowed: bool (cause, effect, lag), lag 0 to max_lag. The other links need no test.
    in_season: bool (time,), the steps at which an effect may be sampled. None is all of them.
    """

    values: np.ndarray
    max_lag: int
    alpha: float = 0.05
    seed: int = 0
    allowed: np.ndarray | None = None
    in_season: np.ndarray | None = None


@dataclass(frozen=True)
class Evidence:
    """One learner's findings in one partition. Only `links` is required.

    links: bool (cause, effect, lag), lag 0 to max_lag, self-links included. A same-step link of
        unknown direction is marked both ways.
    strength, p_value: float, shaped as `links`; NaN where the learner has none. Strength lies in
        -1..1, like a partial correlation, and is signed where a sign exists.
    pair_p_value: float (cause, effect), for all lags together; by default the smallest of `p_value`.
    tested: bool (cause, effect). The learner abstains on the other pairs; by default on none.
    """

    links: np.ndarray
    strength: np.ndarray | None = None
    p_value: np.ndarray | None = None
    pair_p_value: np.ndarray | None = None
    tested: np.ndarray | None = None


class Untestable(Exception):
    """Raised by a learner to abstain on a whole partition. The message gives the reason."""


@runtime_checkable
class Learner(Protocol):
    """A picklable object with one method. A `name` attribute, if present, labels its votes."""

    def learn(self, partition: Partition) -> Evidence: ...
