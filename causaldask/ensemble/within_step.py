"""The default method's evidence on links within one time step. PCMCI is the voter that tests them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.ensemble.findings import ratio
from causaldask.ensemble.panel import Panel
from causaldask.ensemble.significance import f_test
from causaldask.ensemble.stability import Stability
from causaldask.learners.whole.regression import signed_correlation
from causaldask.learners.whole.sample import WHOLE

VOTER = "pcmci"
SURE_DIRECTION, LIKELY_DIRECTION = 4.0, 0.25  # log-odds
FAINT = 0.14  # a correlation


def same_step_p_values(panel: Panel) -> np.ndarray:
    """The weakest of three tests that must agree in sign: the plain one, and one in each variable's model."""
    if not panel.network.same_step:
        return np.full(panel.cross.shape, np.nan)
    whole, correlation = panel.readings[VOTER][WHOLE], panel.network.coupling.correlation
    plain = np.abs(correlation) * np.sqrt(whole.spare / np.maximum(1 - correlation**2, 1e-12))
    z_scores = np.minimum(plain, whole.same_step * np.sign(correlation)).clip(0)
    p_values = np.nan_to_num(f_test(z_scores**2 / panel.doubt.same_step, 1, whole.spare), nan=1)
    return np.where((panel.tested | panel.tested.T) & panel.cross, np.maximum(p_values, p_values.T), np.nan)


@dataclass(frozen=True)
class WithinStep:
    """`coupled` pairs are linked, and `oriented` ones have a direction. `by_partition` holds strengths."""

    coupled: np.ndarray
    oriented: np.ndarray
    strength: np.ndarray
    by_partition: np.ndarray
    stability: Stability
    weights: np.ndarray

    @classmethod
    def of(cls, panel: Panel, adjusted_p: np.ndarray, leads: np.ndarray) -> WithinStep:
        """`leads` marks the pairs with a significant lagged effect, vetoed or not."""
        voter, coupling = VOTER if VOTER in panel.readings else panel.lead, panel.network.coupling
        whole, significant = panel.readings[voter][WHOLE], adjusted_p <= panel.alpha
        z_scores = np.where(np.isnan(adjusted_p), np.nan, panel.by_partition(voter, "same_step"))
        z_scores = (z_scores + z_scores.swapaxes(1, 2)) / 2
        stability = Stability.of(z_scores * np.sign(coupling.correlation), panel.weights[voter], significant)
        coupled = significant & ~stability.vetoes(panel.alpha)
        partial = signed_correlation(whole.same_step, whole.spare)
        strength = np.where(coupling.neighbours, (partial + partial.T) / 2, coupling.correlation)
        return cls(
            coupled=coupled,
            oriented=_oriented(coupled, leads, panel),
            strength=np.where(np.isnan(adjusted_p), np.nan, strength),
            by_partition=signed_correlation(z_scores, panel.by_partition(voter, "spare")[:, None]),
            stability=stability,
            weights=panel.weights[voter],
        )

    @property
    def undirected(self) -> np.ndarray:
        return self.coupled & ~self.oriented & ~self.oriented.T


def _oriented(coupled: np.ndarray, leads: np.ndarray, panel: Panel) -> np.ndarray:
    """Less is asked of one pair's evidence when the record's same-step links as a whole look direct.

    More is asked of a faint link, for which a hidden driver is the likelier story. Little is asked where
    one variable also leads the other, and nothing where the other direction is forbidden.
    """
    coupling, prior = panel.network.coupling, panel.prior
    directness = coupling.directness[np.triu(coupled)].clip(max=10)
    credit = directness.sum() / (len(directness) + 2)
    needed = np.clip(SURE_DIRECTION - 3 * credit, LIKELY_DIRECTION, SURE_DIRECTION)
    needed = needed + ratio(np.array(FAINT), coupling.correlation) ** 2
    needed = np.where(leads & ~leads.T, LIKELY_DIRECTION, needed)
    direct = coupled & (coupling.directness + max(credit, 0) > -1)
    shown = direct & ((coupling.direction > needed) | prior.forbidden.T)
    known = coupled & prior.required & ~prior.required.T
    return (known | (shown & ~known.T)) & prior.possible
