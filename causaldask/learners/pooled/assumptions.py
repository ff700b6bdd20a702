"""Which links may exist and which must."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causaldask.learners.pooled import constants


@dataclass(frozen=True)
class LinkAssumptions:
    """`allowed` and `required_at` are by (cause, effect, lag); their last lag stands for all longer ones.

    required: by pair, at some lag. wanted: by effect, whether its causes are sought.
    Fortran's order keeps an effect's causes together, and is much the quicker.
    """

    allowed: np.ndarray
    required_at: np.ndarray
    required: np.ndarray
    wanted: np.ndarray
    alpha: float = 0.05
    search_level: float | None = None

    def among(self, used: np.ndarray, alpha: float = 0.05) -> LinkAssumptions:
        """Lags and terms are proposed at the usual rate, so that what a store keeps serves any `alpha`."""
        by_pair = self.allowed, self.required_at, self.required
        allowed, required_at, required = (own.T.take(used, -2).take(used, -1).T for own in by_pair)
        return LinkAssumptions(allowed, required_at, required, self.wanted[used], alpha)

    def usable(self, target: int, lags: int) -> np.ndarray:
        """By (lag from 0, variable): it may be in the target's model, as its own past always may."""
        allowed = self.allowed[:, target].T & self.wanted[target]
        allowed[0, target], allowed[1:, target] = False, True
        return allowed.take(range(lags), axis=0, mode="clip")

    def allows(
        self, causes: np.ndarray | int, effects: np.ndarray | int, lags: np.ndarray | int
    ) -> np.ndarray:
        return self.allowed[causes, effects, np.minimum(lags, self.allowed.shape[2] - 1)]

    @cached_property
    def possible(self) -> np.ndarray:
        """By pair of different variables: it may be an edge."""
        return self.allowed.any(axis=2) & self.wanted & ~np.eye(len(self.wanted), dtype=bool).T

    @cached_property
    def same_step(self) -> np.ndarray:
        """By pair, the same both ways: it may be linked within a step."""
        either = self.allowed[..., 0] | self.allowed[..., 0].T
        return either & (self.wanted | self.wanted[:, None]) & ~np.eye(len(self.wanted), dtype=bool)

    @cached_property
    def level(self) -> float:
        """The p-value at which a search takes a link."""
        causes = np.count_nonzero(self.possible) / max(self.possible.any(axis=0).sum(), 1)
        return self.search_level or min(max(self.alpha, 0.05) * constants.SEARCH_REACH / (causes + 1), 0.5)
