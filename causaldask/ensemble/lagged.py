"""The default method's evidence on links with a delay."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.ensemble.findings import at_lag
from causaldask.ensemble.panel import Panel
from causaldask.ensemble.significance import f_test
from causaldask.ensemble.stability import Stability
from causaldask.learners.whole.sample import WHOLE
from causaldask.stats.fdr import adjusted


@dataclass(frozen=True)
class LaggedTests:
    """`by_voter` has each voter's plain p-value for the pairs that the search chose.

    `by_pair` is the lead voter's, for every pair, and pays for the search. `by_link` is by lag.
    """

    by_voter: dict[str, np.ndarray]
    by_pair: np.ndarray
    by_link: np.ndarray

    @classmethod
    def of(cls, panel: Panel) -> LaggedTests:
        doubt, by_voter = panel.doubt.lagged, {}
        for name, readings in panel.readings.items():
            whole = readings[WHOLE]
            p_values = f_test(whole.explained * whole.spare / doubt, whole.size, whole.spare)
            by_voter[name] = np.where(panel.tested, p_values, np.nan)
        chi_square, freedom, spare = (
            panel.of_fits(name, np.nan) for name in ("chi_square", "freedom", "spare")
        )
        by_link = f_test(chi_square / doubt[..., None], freedom, spare[:, None])
        by_link[..., 0], by_link[~panel.tested] = np.nan, np.nan
        chosen = by_voter[panel.lead] / panel.of_fits("weight", 1.0)
        passed_over = np.fmin.reduce(by_link, axis=2) * 2 * (by_link.shape[2] - 1)
        by_pair = np.minimum(np.where(np.isnan(chosen), passed_over, chosen), 1)
        return cls(by_voter, np.where(panel.cross, by_pair, np.nan), by_link)


@dataclass(frozen=True)
class Lagged:
    """`significant` pairs pass at the false discovery rate; `kept` ones also survive every veto.

    `links`, `strength` and `link_p_value` are by lag too. `leading` is a pair's strongest chosen lag.
    """

    significant: np.ndarray
    kept: np.ndarray
    agrees: dict[str, np.ndarray]
    stability: dict[str, Stability]
    leading: np.ndarray
    links: np.ndarray
    strength: np.ndarray
    link_p_value: np.ndarray

    @classmethod
    def of(cls, panel: Panel, tests: LaggedTests, adjusted_p: np.ndarray) -> Lagged:
        alpha, lead = panel.alpha, panel.lead
        significant = (adjusted_p <= alpha) & ~np.isnan(tests.by_voter[lead])
        agrees = {name: p_values <= alpha for name, p_values in tests.by_voter.items()}
        agrees[lead] = np.where(panel.cross, significant, agrees[lead])
        unopposed = significant & ~np.any([p_values > alpha for p_values in tests.by_voter.values()], axis=0)
        established = unopposed | (agrees[lead] & ~panel.cross)
        stability = {
            name: Stability.of(panel.by_partition(name, "z_score"), panel.weights[name], established)
            for name in panel.readings
        }
        kept = unopposed & ~stability[lead].vetoes(alpha)
        kept |= panel.prior.required & panel.tested

        chosen, link_p_value = panel.of_fits("chosen", False), adjusted(tests.by_link)
        strength = np.where(panel.tested[..., None], panel.of_fits("strength", np.nan), np.nan)
        leading = 1 + np.argmax((np.nan_to_num(np.abs(strength)) + 2 * chosen)[..., 1:], axis=2)
        links = chosen & (link_p_value <= alpha) & (kept | ~panel.cross)[..., None]
        links |= kept[..., None] & (np.arange(links.shape[2]) == leading[..., None])
        return cls(significant, kept, agrees, stability, leading, links, strength, link_p_value)

    @property
    def leading_strength(self) -> np.ndarray:
        return at_lag(self.strength, self.leading)
