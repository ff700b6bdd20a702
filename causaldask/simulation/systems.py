"""Each system turns standard normal noise into values, a chunk at a time, and knows its own links."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

ROOT2 = np.sqrt(2)
MEMORY = 3  # the longest lag of any system


class PlantedLink(NamedTuple):
    cause: int
    effect: int
    lag: int
    weight: float


class PlantedSystem(NamedTuple):
    """x[t, effect] = noise + the sum over its links of weight * shape(x[t - lag, cause])."""

    size: int
    links: list[PlantedLink]
    shape: Callable[[np.ndarray], np.ndarray] | None = None

    def advance(self, past: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """The (variable, time) values that follow `past`, the last MEMORY steps."""
        values = np.hstack([past, noise])
        for effect in self._causes_first():
            inputs = [link for link in self.links if link.effect == effect]
            for link in inputs:
                if link.cause != effect:
                    values[effect, MEMORY:] += self._push(link, values[link.cause])
            self._feed_back(values[effect], [link for link in inputs if link.cause == effect])
        return values[:, MEMORY:]

    def _push(self, link: PlantedLink, cause: np.ndarray) -> np.ndarray:
        lagged = cause[MEMORY - link.lag : -link.lag]
        return link.weight * (self.shape(lagged) if self.shape else lagged)

    def _feed_back(self, series: np.ndarray, links: list[PlantedLink]) -> None:
        from scipy.signal import lfilter, lfiltic

        drive = series[MEMORY:].copy()
        if links and self.shape:
            # A contraction: each sweep cuts the error by over five.
            for _ in range(22):
                series[MEMORY:] = drive + sum(self._push(link, series) for link in links)
        elif links:
            poles = np.eye(MEMORY + 1)[0]
            poles[[link.lag for link in links]] = [-link.weight for link in links]
            series[MEMORY:] = lfilter([1], poles, drive, zi=lfiltic([1], poles, series[MEMORY - 1 :: -1]))[0]

    def _causes_first(self) -> list[int]:
        from graphlib import TopologicalSorter

        causes: dict[int, set[int]] = {effect: set() for effect in range(self.size)}
        for link in self.links:
            causes[link.effect] |= {link.cause} - {link.effect}
        return list(TopologicalSorter(causes).static_order())


def paper_linear() -> PlantedSystem:
    """Equation 9 of Guo, Ofonedu and Wang (2020)."""
    own = [(0, 0, 1, 0.95 * ROOT2), (0, 0, 2, -0.9), (1, 1, 1, 0.5), (2, 2, 1, 0.25 * ROOT2)]
    own += [(3, 3, 1, -0.95), (4, 4, 1, 0.5)]
    cross = [(0, 2, 1, -0.5), (1, 2, 1, 0.25 * ROOT2), (2, 3, 1, -0.25 * ROOT2)]
    cross += [(0, 4, 1, 0.5), (1, 4, 2, 0.95), (2, 4, 1, -0.25 * ROOT2)]
    return PlantedSystem(5, [PlantedLink(*link) for link in own + cross])


def paper_nonlinear() -> PlantedSystem:
    """Equation 10 of Guo, Ofonedu and Wang (2020)."""
    own = [(0, 0, 1, 0.125 * ROOT2), (3, 3, 1, 0.2 * ROOT2)]
    cross = [(0, 1, 1, 1.2), (0, 2, 1, -1.05), (0, 3, 2, -1.15), (2, 3, 1, 1.35), (1, 4, 1, -1.15)]
    return PlantedSystem(5, [PlantedLink(*link) for link in own + cross], lambda x: np.exp(-x * x / 2))


def random_var(size: int, count: int, rng: np.random.Generator) -> PlantedSystem:
    """`count` links that follow a hidden order of the variables, so that the system is stable."""
    order, (first, second) = rng.permutation(size), np.triu_indices(size, 1)
    picked = rng.choice(len(first), count, replace=False)
    links = [PlantedLink(v, v, 1, rng.uniform(0.2, 0.7)) for v in range(size)]
    for cause, effect in zip(order[first[picked]], order[second[picked]], strict=True):
        weight = rng.choice([-1, 1]) * rng.uniform(0.15, 0.4)
        links.append(PlantedLink(int(cause), int(effect), int(rng.integers(1, MEMORY + 1)), weight))
    return PlantedSystem(size, links)
