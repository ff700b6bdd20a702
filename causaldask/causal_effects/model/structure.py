"""What is known of the graph before its coefficients are fitted."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components


class Loading(NamedTuple):
    """A hidden driver acts on a variable after `lag` steps. Only the sign of `strength` is used."""

    driver: int
    variable: int
    lag: int
    strength: float


@dataclass(frozen=True)
class Structure:
    """A graph by lag, and the doubt about it. Arrays are by (cause, effect) and then by lag.

    links : the graph. A same-step link is marked each way that it may point.
    forward : the probability that a same-step link points this way.
    certain : links that every model has.
    possible : links that a model may have, in the graph or not.
    curved : pairs that are known to be nonlinear.
    """

    links: np.ndarray
    forward: np.ndarray
    certain: np.ndarray
    possible: np.ndarray
    curved: np.ndarray
    hidden: tuple[Loading, ...] = ()

    @property
    def size(self) -> int:
        return len(self.links)

    @property
    def max_lag(self) -> int:
        return self.links.shape[2] - 1

    def confounded(self, most_driven: float = np.inf) -> np.ndarray:
        """Pairs that share a hidden driver, which acts on at most so many variables."""
        driven = np.zeros((len(self.hidden), self.size))
        for loading in self.hidden:
            driven[loading.driver, loading.variable] = 1
        driven = driven[driven.sum(axis=1) <= most_driven]
        return (driven.T @ driven > 0) & ~np.eye(self.size, dtype=bool)

    def hidden_groups(self) -> list[list[Loading]]:
        """The loadings of each set of drivers that shared variables join, numbered anew within it."""
        labels = connected_components(csr_array(self.confounded()), directed=False)[1]
        groups = []
        for label in np.unique([labels[row.variable] for row in self.hidden]):
            rows = [row for row in self.hidden if labels[row.variable] == label]
            drivers = sorted({row.driver for row in rows})
            groups.append([row._replace(driver=drivers.index(row.driver)) for row in rows])
        return groups

    def orders(self, count: int, random: np.random.Generator) -> np.ndarray:
        """(count, variable): the variables in orders in which they may act within one step.

        Each link points either way with its probability, and unlinked variables come in any order.
        """
        first, second = np.nonzero(np.triu(self.forward + self.forward.T, 1))
        chance = self.forward[first, second]
        keeps = random.random((count, len(chance))) < chance
        causes, effects = np.where(keeps, first, second), np.where(keeps, second, first)
        # Where the arrows close a cycle, the one that is cheapest to break gives way.
        cost = np.where(keeps, chance, 1 - chance) + self.size * np.isin(chance, (0, 1))
        draws, waiting = np.arange(count), random.random((count, self.size)) * 1e-3
        if not len(chance):
            return np.argsort(waiting, axis=1)
        np.add.at(waiting, (draws[:, None], effects), cost)
        order = np.empty((count, self.size), np.int64)
        for place in range(self.size):
            order[:, place] = chosen = waiting.argmin(axis=1)
            waiting[draws, chosen] = np.inf
            draw, link = np.nonzero(causes == chosen[:, None])
            waiting[draw, effects[draw, link]] -= cost[draw, link]
        return order


def closure(steps: np.ndarray) -> np.ndarray:
    """Whether one or more `steps` lead from each variable to each other."""
    while True:
        weights = steps.astype(np.float32)
        if np.array_equal(longer := steps | (weights @ weights > 0), steps):
            return steps
        steps = longer
