"""P-values that allow for what plain least squares overlooks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from causaldask.learners.whole.voters import Network, Reading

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
        # Between two random walks, a t-ratio has about 1.5 times its usual variance.
        wandering = np.clip(1.5 - spare * (1 - memory) / 30, 0, 1)
        sampling *= 1 + WANDER * np.outer(wandering, wandering) * ~np.eye(size, dtype=bool)
        slack = np.minimum(SLACK * (curvature + coupling.shared), MOST_SLACK)
        least_shared = np.minimum(
            SLACK * SAME * np.minimum.outer(coupling.shared, coupling.shared), MOST_SLACK * SAME
        )
        return cls(sampling, sampling + spare * slack, coupling.inflation + spare * least_shared)


WANDER, SAME = 0.5, 0.5


def f_test(chi_square: np.ndarray, freedom: np.ndarray | int, spare: np.ndarray) -> np.ndarray:
    return fdtrc(freedom, spare, chi_square / freedom)


def lagged_p_values(reading: Reading, doubt: Doubt) -> np.ndarray:
    return f_test(reading.explained * reading.spare / doubt.lagged, reading.size, reading.spare)


def same_step_p_values(reading: Reading, network: Network, doubt: Doubt) -> np.ndarray:
    """The weakest of three tests that must agree in sign: the plain one, and one in each variable's model."""
    correlation = network.coupling.correlation
    plain = np.abs(correlation) * np.sqrt(reading.spare / np.maximum(1 - correlation**2, 1e-12))
    z_scores = np.minimum(plain, reading.same_step * np.sign(correlation)).clip(0)
    p_values = f_test(z_scores**2 / doubt.same_step, 1, reading.spare)
    return np.maximum(p_values, p_values.T)
