"""What each term must add to twice the log-likelihood, to enter a target's model."""

from __future__ import annotations

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.assumptions import LinkAssumptions
from causaldask.learners.pooled.terms import BACKGROUND, LINEAR, Terms, price


class PriceList:
    """Of all the `terms`, or of some other `rows`."""

    def __init__(self, assumptions: LinkAssumptions, terms: Terms, rows: np.ndarray | None = None) -> None:
        self.assumptions, self.terms = assumptions, terms
        rows, shares = (terms.rows, terms.shares) if rows is None else (rows, terms.share(rows))
        (lags, sources), shape = np.divmod(np.ascontiguousarray(rows[:, :2].T), terms.variables), rows[:, 2]
        plain, background = shape == LINEAR, shape == BACKGROUND
        # A background term makes no link, so it may be taken lightly.
        prices = np.where(background, price(assumptions.level / 2) / 2, price(assumptions.level * shares))
        only_a_condition = (lags[0] == 0) | ((lags[0] == terms.depth) & (terms.longest_lag <= terms.max_lag))
        self._as_cause = np.where(plain & only_a_condition, np.inf, prices)
        self._as_own = np.where(
            background | (plain & (lags[0] <= terms.depth)), constants.OWN_PENALTY, prices
        )
        self._owner = np.where(sources[0] == sources[1], sources[0], -1)
        self._places = np.minimum(lags, assumptions.allowed.shape[2] - 1) * terms.variables + sources

    def into(self, target: int) -> np.ndarray:
        """Infinite for the terms that are ruled out."""
        usable = self.assumptions.usable(target, self.assumptions.allowed.shape[2]).take(self._places)
        prices = np.where(self._owner == target, self._as_own, self._as_cause)
        prices[~(usable[0] & usable[1])] = np.inf
        return prices
