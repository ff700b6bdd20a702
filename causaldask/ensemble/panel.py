"""Everything that the default method's voters and partitions reported."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causaldask.ensemble.findings import mean_of_known
from causaldask.ensemble.significance import Doubt
from causaldask.ensemble.weights import weigh
from causaldask.learners.whole.sample import WHOLE
from causaldask.learners.whole.search import Prior
from causaldask.learners.whole.voters import Network, Reading

LEADERS = ("dbn", "granger", "pcmci")


@dataclass(frozen=True)
class Panel:
    """`readings` has, for each voter, the WHOLE series and every partition. `testable` is by pair."""

    network: Network
    readings: Mapping[str, Mapping[int, Reading]]
    prior: Prior
    testable: np.ndarray
    memory: np.ndarray
    alpha: float
    heuristic: str

    @property
    def lead(self) -> str:
        """The voter whose p-values are adjusted and reported."""
        return next(name for name in LEADERS if name in self.readings)

    @cached_property
    def cross(self) -> np.ndarray:
        return ~np.eye(len(self.memory), dtype=bool)

    @cached_property
    def tested(self) -> np.ndarray:
        return self.testable & self.prior.possible & ~np.isnan(self.of_fits("spare", np.nan))

    @cached_property
    def doubt(self) -> Doubt:
        return Doubt.of(self.network, self.memory)

    @cached_property
    def errors(self) -> dict[str, np.ndarray]:
        return {name: mean_of_known(self.by_partition(name, "error").T) for name in self.readings}

    @cached_property
    def weights(self) -> dict[str, np.ndarray]:
        return {name: weigh(errors, self.heuristic) for name, errors in self.errors.items()}

    def by_partition(self, voter: str, field: str) -> np.ndarray:
        readings = self.readings[voter]
        return np.stack([getattr(readings[number], field) for number in sorted(readings) if number != WHOLE])

    def of_fits(self, field: str, elsewhere: float) -> np.ndarray:
        """A field of every target's Fit, by (cause, effect, ...), or by effect if it is one number."""
        fits = self.network.fits
        blank = np.full(np.shape(getattr(next(iter(fits.values())), field)), elsewhere)
        rows = [
            getattr(fits[target], field) if target in fits else blank for target in range(len(self.memory))
        ]
        return np.stack(rows, axis=min(blank.ndim, 1))
