"""P-values that allow for what plain least squares overlooks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from causaldask.learners.whole.voters import Network

# A model that leans on curves, or whose errors move with others', is only an approximation. A false link
# can then explain a small share of what those explain, however long the record.
SLACK = 0.002
MOST_SLACK = 0.01


@dataclass(frozen=True)
class Doubt:
    """The factors by which a chi-square overstates the evidence, by (cause, effect).

    sampling: changing variance, heavy tails and unit roots. lagged, same_step: these and the slack.
    """

    sampling: np.ndarray
    lagged: np.ndarray
    same_step: np.ndarray

    @classmethod
    def of(cls, network: Network, memory: np.ndarray) -> Doubt:
        size, coupling = len(memory), network.coupling
        sampling, (spare, curvature) = np.ones((size, size)), np.zeros((2, size))
        for target, fit in network.fits.items():
            sampling[:, target], spare[target], curvature[target] = fit.inflation, fit.spare, fit.curvature
        # Between two random walks, a t-ratio has tails as if its variance were 1.75 times the usual.
        wandering = np.clip(1.5 - spare * (1 - memory) / 30, 0, 1)
        sampling *= 1 + 0.75 * np.outer(wandering, wandering) * ~np.eye(size, dtype=bool)
        slack = np.minimum(SLACK * (curvature + coupling.shared), MOST_SLACK)
        shared_slack = np.minimum(SLACK * np.minimum.outer(coupling.shared, coupling.shared), MOST_SLACK) / 2
        return cls(sampling, sampling + spare * slack, coupling.inflation + spare * shared_slack)


def f_test(chi_square: np.ndarray, freedom: np.ndarray | int, spare: np.ndarray) -> np.ndarray:
    """The p-value of an F-test."""
    return fdtrc(freedom, spare, chi_square / freedom)
