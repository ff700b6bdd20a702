"""The search for a sparse linear system with measurement error and hidden drivers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.drivers import with_a_driver
from causaldask.stats.stepwise import DenseGram, stepwise
from causaldask.stats.whittle import COEFFICIENT, INNOVATION, NOISE, Spectrum, System

ROUNDS = 8
DAMPINGS = (0, 0.1, 1)  # of new parameters, as a share of their own information
MOST_DRIVERS = 4
OFFERED = 5  # coefficients for each variable that one round may add
_LARGE = 1e7  # a count at which a regression's deviance is the quadratic one


@dataclass(frozen=True)
class SystemSearch:
    """prices: by (cause, effect, lag), what a coefficient must earn; infinite if it is ruled out."""

    spectrum: Spectrum
    prices: np.ndarray

    @property
    def size(self) -> int:
        return len(self.prices)

    @property
    def _schwarz(self) -> float:
        """The least that a link or a driver's effect must earn, so that the two compete on equal terms."""
        return float(np.log(2 * self.spectrum.counts.sum()))

    def best(self, start: System) -> tuple[System, System]:
        """The best system, and the best without measurement error or drivers."""
        plain = self._improved(start.fitted(), noisy=False)
        bare = self._unlinked()
        # Series that hardly overlap have no joint spectrum.
        if not np.isfinite(plain.deviance + bare.deviance):
            return plain, plain
        best = min([plain, self._improved(plain, True), self._improved(bare, True)], key=self.cost)
        # A driver's work looks like links, so it is fitted before any, and same-step links come last.
        lagged = replace(self, prices=np.where(np.arange(self.prices.shape[2]) > 0, self.prices, np.inf))
        last = self.cost(plain) + constants.PLAINLY * self.size
        for _ in range(min(MOST_DRIVERS, self.size // 3)):
            if not (starts := [start.fitted() for start in with_a_driver(bare, self.prices.shape[2])]):
                break
            bare = min(starts, key=self.cost)
            trial = self._improved(lagged._improved(bare, False), True)
            if self.cost(trial) >= last:
                break
            best, last = min(best, trial, key=self.cost), self.cost(trial)
        return best, plain

    def cost(self, system: System) -> float:
        reached = [len(variables) for variables in reach(system, self.size)]
        if min(reached, default=3) < 3:
            return np.inf  # a driver of two cannot be told from a link between them
        # A driver pays for its memory, unless it has passed a test that the links were not put to: four
        # variables' correlations fit one driver alone only if their tetrads vanish (Spearman 1904).
        paying = reached.count(3) if leaves_no_link(system, self.size) else len(reached)
        noise = constants.NOISE_HYPOTHESIS * (system.parameters[:, 0] == NOISE).any()
        return system.deviance + self._penalties(system.parameters).sum() + noise + self._schwarz * paying

    def _unlinked(self) -> System:
        own = np.arange(self.size)
        parameters = np.vstack([_rows(INNOVATION, own, own, 0), _rows(COEFFICIENT, own, own, 1)])
        power = (
            self.spectrum.matrices.diagonal(axis1=1, axis2=2).real.T
            * self.spectrum.counts
            / self.spectrum.counts.sum()
        )
        memory = power @ np.cos(self.spectrum.frequencies) / power.sum(axis=1)
        values = np.concatenate([power.sum(axis=1) * (1 - memory**2), memory])
        return System(self.spectrum, self.size, parameters, values).fitted()

    def _penalties(self, parameters: np.ndarray) -> np.ndarray:
        kind, effect, cause, lag = parameters.T
        inside = np.minimum([cause, effect], self.size - 1)
        price = np.where(cause < self.size, self.prices[(*inside, lag)], 0)
        price = np.where(cause == effect, price, np.maximum(price, self._schwarz))
        return np.where(_is_fixed(parameters), 0, np.where(kind == NOISE, constants.NOISE_PENALTY, price))

    def _offers(self, system: System, noisy: bool) -> np.ndarray:
        """Its parameters, then noise, own lags, and the other coefficients with the steepest gradient."""
        cause, effect, lag = np.indices((system.states, self.size, self.prices.shape[2])).reshape(3, -1)
        others = _rows(COEFFICIENT, effect, cause, lag)
        merit = system.score(others) ** 2 / system.rough_information(others) / self._penalties(others).clip(1)
        merit[(cause == effect) & (lag > 0) & (lag <= constants.USUAL_LAG)] = np.inf
        best = np.argsort(-merit, kind="stable")[: (OFFERED + constants.USUAL_LAG) * self.size]
        own, taken = np.arange(self.size * noisy), system.parameters
        within = taken[(taken[:, 0] == COEFFICIENT) & (taken[:, 3] == 0) & (taken[:, 2] < self.size)]
        offers = np.vstack([taken, _rows(NOISE, own, own, 0), others[best], within[:, [0, 2, 1, 3]]])
        offers = offers[np.sort(np.unique(offers, axis=0, return_index=True)[1])]
        return offers[np.isfinite(self._penalties(offers))]

    def _improved(self, system: System, noisy: bool) -> System:
        """Choose among parameters on the quadratic approximation, and refit, for as long as the
        cost falls.
        """
        for _ in range(ROUNDS):
            better = (trial for trial in self._moves(system, noisy) if self.cost(trial) < self.cost(system))
            if (trial := next(better, None)) is None:
                break
            system = trial
        return system

    def _moves(self, system: System, noisy: bool) -> Iterator[System]:
        """The best choice on the quadratic approximation; then ever smaller steps, in case that misleads."""
        offers, taken = self._offers(system, noisy), len(system.parameters)
        information, values = system.information(offers), np.pad(system.values, (0, len(offers) - taken))
        score, fixed = system.score(offers), _is_fixed(offers)
        tried = [set(range(taken))]
        for damping in DAMPINGS:
            curvature = information + np.diag(
                damping * information.diagonal() * (np.arange(len(offers)) >= taken)
            )
            cross = curvature @ values + score
            matrix = np.block([[curvature, cross[:, None]], [cross, _LARGE + values @ (cross + score)]])
            chosen = stepwise(
                DenseGram(matrix, int(_LARGE)),
                len(offers),
                np.append(self._penalties(offers), np.inf),
                len(offers),
                np.flatnonzero(fixed).tolist(),
                np.flatnonzero(~fixed[:taken]).tolist(),
            )
            if set(chosen.columns) == tried[0]:
                return
            if set(chosen.columns) not in tried:
                tried.append(set(chosen.columns))
                kept = replace(system, parameters=offers[chosen.columns], values=values[chosen.columns])
                yield min(kept, kept.with_values(chosen.slopes), key=lambda start: start.deviance).fitted()


def reach(system: System, size: int) -> Iterator[np.ndarray]:
    """For each hidden driver, the variables that it acts on."""
    _, effect, cause, _ = system.parameters.T
    return (np.unique(effect[(cause == driver) & (effect < size)]) for driver in range(size, system.states))


def leaves_no_link(system: System, size: int) -> bool:
    """Whether it has drivers, and no link among the variables of any."""
    _, effect, cause, _ = system.parameters.T
    among = (np.isin(effect, own) & np.isin(cause, own) & (effect != cause) for own in reach(system, size))
    return system.states > size and not any(links.any() for links in among)


def _rows(kind: int, effect: np.ndarray, cause: np.ndarray | int, lag: np.ndarray | int) -> np.ndarray:
    return np.column_stack(np.broadcast_arrays(kind, effect, cause, lag))


def _is_fixed(parameters: np.ndarray) -> np.ndarray:
    kind, effect, cause, lag = parameters.T
    return (kind == INNOVATION) | ((effect == cause) & (lag == 1))
