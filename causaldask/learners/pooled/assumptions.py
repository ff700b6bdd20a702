"""Which links may exist and which must, and what each term has to earn."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.terms import BACKGROUND, LINEAR, Terms, price


@dataclass(frozen=True)
class LinkAssumptions:
    """`allowed` and `required_at` are by (cause, effect, lag); their last lag stands for all longer ones.

    required: by pair, at some lag. wanted: by effect, whether its causes are sought.
    """

    allowed: np.ndarray
    required_at: np.ndarray
    required: np.ndarray
    wanted: np.ndarray
    alpha: float = 0.05
    search_level: float | None = None

    def among(self, used: np.ndarray, alpha: float = 0.05) -> LinkAssumptions:
        """Lags and terms are proposed at the usual rate, so that what a store keeps serves any `alpha`."""
        pairs = np.ix_(used, used)
        return LinkAssumptions(
            self.allowed[pairs], self.required_at[pairs], self.required[pairs], self.wanted[used], alpha
        )

    def allows(
        self, causes: np.ndarray | int, effects: np.ndarray | int, lags: np.ndarray | int
    ) -> np.ndarray:
        return self.allowed[causes, effects, np.minimum(lags, self.allowed.shape[2] - 1)]

    @cached_property
    def possible(self) -> np.ndarray:
        """By pair of different variables: it may be an edge."""
        return self.allowed.any(axis=2) & self.wanted & ~np.eye(len(self.wanted), dtype=bool)

    @cached_property
    def same_step(self) -> np.ndarray:
        """By pair, the same both ways: it may be linked within a step."""
        either = self.allowed[..., 0] | self.allowed[..., 0].T
        return either & (self.wanted | self.wanted[:, None]) & ~np.eye(len(self.wanted), dtype=bool)

    @cached_property
    def level(self) -> float:
        """The p-value at which a search takes a link."""
        causes = self.possible.sum() / max(self.possible.any(axis=0).sum(), 1)
        return self.search_level or min(max(self.alpha, 0.05) * constants.SEARCH_REACH / (causes + 1), 0.5)

    def penalties(self, terms: Terms, target: int, rows: np.ndarray | None = None) -> np.ndarray:
        """What each term must add to twice the log-likelihood. Infinite for those that are ruled out."""
        prices, rows = (
            (terms.prices(self.level), terms.rows)
            if rows is None
            else (price(self.level * terms.share(rows)), rows)
        )
        (lags, sources), shape = np.divmod(np.ascontiguousarray(rows[:, :2].T), terms.variables), rows[:, 2]
        own, plain, background = sources == target, shape == LINEAR, shape == BACKGROUND
        allowed = np.where(own, lags > 0, self.allows(sources, target, lags) & self.wanted[target]).all(
            axis=0
        )
        own = own.all(axis=0)
        allowed &= (
            own | ~plain | ((lags[0] > 0) & ((lags[0] != terms.depth) | (terms.longest_lag > terms.max_lag)))
        )
        # A background term makes no link, so it may be taken lightly.
        penalties = np.where(background, price(self.level / 2) / 2, prices)
        penalties[own & (background | (plain & (lags[0] <= terms.depth)))] = constants.OWN_PENALTY
        return np.where(allowed, penalties, np.inf)
