"""Systems whose responses to a push are known, because the push can be simulated."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

HORIZON, LAGS, WARM_UP = 10, 3, 100
CURVES = (lambda x: 2 * np.tanh(x), lambda x: 1.5 * np.abs(x), lambda x: 2 * np.maximum(x, 0))


class Link(NamedTuple):
    cause: int
    effect: int
    lag: int
    weight: float
    shape: Callable[[np.ndarray], np.ndarray] = np.positive


@dataclass(frozen=True)
class Family:
    """How to draw a system. `links` are lagged; `curves` of them bend."""

    size: int = 6
    rows: int = 800
    links: int = 7
    weights: tuple[float, float] = (0.15, 0.5)
    memory: tuple[float, float] = (0.1, 0.75)
    same_step: int = 0
    curves: int = 0
    hidden: bool = False
    gaps: float = 0
    members: int = 1
    decades: float = 0
    wild: bool = False


@dataclass
class System:
    """The hidden driver, if there is one, is the last variable. Same-step links follow `order`."""

    family: Family
    links: list[Link] = field(default_factory=list)
    order: list[int] = field(default_factory=list)

    @classmethod
    def draw(cls, family: Family, random: np.random.Generator) -> "System":
        size = family.size

        def weight(low: float, high: float) -> float:
            return random.choice([-1, 1]) * random.uniform(low, high)

        while True:
            order = random.permutation(size).tolist()
            pairs = [(i, j) for i in order for j in order if i != j]
            links = [Link(v, v, 1, random.uniform(*family.memory)) for v in range(size)]
            for number, pair in enumerate(random.permutation(pairs)[: family.links].tolist()):
                shape = CURVES[number % len(CURVES)] if number < family.curves else np.positive
                links.append(Link(*pair, int(random.integers(1, LAGS + 1)), weight(*family.weights), shape))
            forward = [(i, j) for i, j in pairs if order.index(i) < order.index(j)]
            for pair in random.permutation(forward)[: family.same_step].tolist():
                links.append(Link(*pair, 0, weight(0.25, 0.6)))
            if family.hidden:
                order = [size, *order]
                links.append(Link(size, size, 1, random.uniform(0.6, 0.9)))
                for v in random.permutation(size)[:4].tolist():
                    links.append(Link(size, v, int(random.integers(3)), weight(0.4, 0.7)))
            system = cls(family, links, order)
            if system.run(random.standard_normal((300, len(order), 1)))[WARM_UP:].std(axis=0).max() < 6:
                return system

    def run(self, noise: np.ndarray) -> np.ndarray:
        """From noise by (time, variable, realisation)."""
        values = noise.copy()
        ordered = sorted(self.links, key=lambda link: self.order.index(link.effect))
        for now in range(LAGS, len(values)):
            for cause, effect, lag, weight, shape in ordered:
                values[now, effect] += weight * shape(values[now - lag, cause])
        return values

    def responses(self, random: np.random.Generator) -> np.ndarray:
        """By (lag, effect, cause): the mean change after one unit is added, with the same noise."""
        size, start = self.family.size, 30 if self.family.curves else LAGS
        noise = random.standard_normal(
            (start + HORIZON + 1, len(self.order), 4000 if self.family.curves else 1)
        )
        plain, responses = self.run(noise), []
        for cause in range(size):
            pushed = noise.copy()
            pushed[start, cause] += 1
            responses.append((self.run(pushed) - plain)[start:, :size].mean(axis=2))
        return np.stack(responses, axis=2)


def case(family: Family, seed: int) -> tuple[xr.Dataset, np.ndarray]:
    """Data as a user would have them, and the true responses by (lag, effect, cause), in their units."""
    random = np.random.default_rng([seed, 1729])
    system = System.draw(family, random)
    noise = random.standard_normal((WARM_UP + family.rows, len(system.order), family.members))
    if family.wild:
        # Heavy tails, and a loudness that all variables share and that wanders slowly.
        loudness = pd.Series(random.standard_normal(len(noise))).ewm(alpha=0.05).mean().to_numpy()
        noise = random.standard_t(5, noise.shape) * np.exp(2.5 * np.roll(loudness, 20))[:, None, None]
    values = system.run(noise)[WARM_UP:, : family.size]
    values += random.normal(0, 3, values.shape[1:])
    values[random.random(values.shape) < family.gaps] = np.nan
    units = 10 ** random.uniform(-family.decades, family.decades, family.size)
    data = xr.Dataset({f"x{v}": (("time", "member"), values[:, v] * units[v]) for v in range(family.size)})
    return data.squeeze(), system.responses(random) * units[:, None] / units


TUNED = Family(size=8, rows=600, links=12, weights=(0.08, 0.45), decades=1)
FAMILIES = {
    "same-step links": Family(same_step=3),
    "many weak links": Family(links=14, weights=(0.04, 0.2)),
    "a hidden driver": Family(hidden=True, rows=1500),
    "curves": Family(curves=3, rows=1500),
    "15% gaps": Family(gaps=0.15, rows=1500),
    "30 members of 40 steps": Family(members=30, rows=40),
    "units from 1e-9 to 1e9": Family(decades=9),
    "heavy tails and changing variance": Family(wild=True),
    "slow variables": Family(memory=(0.8, 0.96), weights=(0.05, 0.2), links=5, rows=400),
    "100 members of 15 steps": Family(members=100, rows=15),
    "120 rows": Family(rows=120),
    "20 variables": Family(size=20, links=25),
}
