"""Three tests of the links that the search found. Each guards against other mistakes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields

import numpy as np

from causaldask.learners.whole.fits import Fit
from causaldask.learners.whole.regression import signed_correlation
from causaldask.learners.whole.same_step import Coupling
from causaldask.learners.whole.sample import WHOLE
from causaldask.learners.whole.table import Table
from causaldask.learners.whole.terms import Terms

MOST_GRANGER_COLUMNS = 256


@dataclass(frozen=True)
class Network:
    fits: Mapping[int, Fit]
    coupling: Coupling
    same_step: bool


def dbn(terms: Terms, network: Network, fit: Fit, samples: int) -> Iterable[int]:
    """Given the target's other parents alone: the most power."""
    return ()


def granger(terms: Terms, network: Network, fit: Fit, samples: int) -> Iterable[int]:
    """Given every lag of every variable, in case the search missed one; if too many, of the parents."""
    affordable = terms.variables * terms.max_lag <= min(samples / 8, MOST_GRANGER_COLUMNS)
    given = np.arange(terms.variables) if affordable else np.unique(terms.sources[fit.columns])
    every_lag = given[:, None] + terms.variables * np.arange(1, terms.depth)
    return [*every_lag.flat, fit.target + terms.variables * terms.depth]


def pcmci(terms: Terms, network: Network, fit: Fit, samples: int) -> Iterable[int]:
    """Given both ends' parents, and the target's same-step neighbours as stand-ins for hidden drivers."""
    columns = []
    for neighbour in np.flatnonzero(network.coupling.neighbours[fit.target]).tolist():
        columns += list(network.fits[neighbour].needed)
    for parent in fit.columns[fit.columns < terms.linear]:
        lag, cause = divmod(parent, terms.variables)
        if cause != fit.target and cause in network.fits:
            shifted = network.fits[cause].columns + lag * terms.variables
            columns += list(shifted[shifted < terms.linear])
    return columns


VOTERS: dict[str, Callable[[Terms, Network, Fit, int], Iterable[int]]] = {
    "granger": granger,
    "pcmci": pcmci,
    "dbn": dbn,
}


@dataclass(frozen=True)
class Reading:
    """One voter's tests, by (cause, effect). NaN where it made none.

    explained, size, z_score: the Effect of the cause's lagged terms, on `spare` degrees of freedom.
    same_step: the z-score of a same-step neighbour.
    error: by effect, the forecast RMSE in standard deviations.
    """

    explained: np.ndarray
    size: np.ndarray
    z_score: np.ndarray
    same_step: np.ndarray
    spare: np.ndarray
    error: np.ndarray

    def __add__(self, other: Reading) -> Reading:
        """Readings of different targets."""
        return Reading(
            *(np.fmax(getattr(self, spec.name), getattr(other, spec.name)) for spec in fields(self))
        )

    @property
    def strength(self) -> np.ndarray:
        """Positive where the effect has the sign that it has in the whole series."""
        return signed_correlation(self.z_score, self.spare)


def read(voter: str, partition: int, targets: Iterable[int], table: Table, network: Network) -> Reading:
    terms, size = table.terms, table.terms.variables
    kind = np.float64 if partition == WHOLE else np.float32
    reading = Reading(*np.full((4, size, size), np.nan, kind), *np.full((2, size), np.nan))
    nothing = np.array([0])
    samples = table.scatter(nothing, nothing[:0], partition).count
    for fit in (network.fits[target] for target in targets if target in network.fits):
        target, model = fit.target, len(fit.needed)
        given = VOTERS[voter](terms, network, fit, samples)
        columns = np.array(list(dict.fromkeys([*fit.needed, *given])))
        neighbours = np.flatnonzero(columns[1:] < size)
        needed = np.concatenate([fit.needed, columns[1:][neighbours]])
        if (regression := table.regress(columns, needed, partition)) is None:
            continue
        direction = np.zeros(len(columns) - 1)
        direction[: model - 1] = fit.slopes
        sources = terms.causes[columns[1:]]
        for cause in np.flatnonzero(fit.chosen.any(axis=1)):
            if effect := regression.effect(np.flatnonzero((sources == cause).any(axis=1)), direction):
                at = cause, target
                reading.explained[at], reading.size[at], reading.z_score[at] = effect
        reading.same_step[columns[1:][neighbours], target] = regression.z_scores[neighbours]
        reading.spare[target] = regression.spare
        mean_square = regression.unexplained * regression.spread[0] ** 2 / regression.spare
        # Akaike's final prediction error: what cross-validation would find, without the folds.
        reading.error[target] = np.sqrt(mean_square * (1 + len(columns) / samples) / table.variances[target])
    return reading
