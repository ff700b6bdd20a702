"""A dynamic Bayesian network from pgmpy's searches and scores."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from causaldask.learners.base import Evidence, Partition
from causaldask.learners.common import allowed_links, check_bins, check_choice, in_content_order
from causaldask.learners.dbn import SAMPLES_NEEDED
from causaldask.learners.windows import Window, windows
from causaldask.stats.binned import equal_width_bins
from causaldask.stats.lagged import TIE, LaggedSeries

if TYPE_CHECKING:
    import pandas as pd

Edge = tuple[str, str]

NUDGE = 1e-7  # above rounding, and below the least gain that the searches act on
SEARCHES = ("greedy", "hill-climb", "ges", "pc")
DISCRETE_SCORES = {
    "bic": "BIC",
    "aic": "AIC",
    "k2": "K2",
    "bdeu": "BDeu",
    "bds": "BDs",
    "ll": "LogLikelihood",
}
GAUSSIAN_SCORES = {"bic-g": "BICGauss", "aic-g": "AICGauss", "ll-g": "LogLikelihoodGauss"}
SCORES = (
    DISCRETE_SCORES | GAUSSIAN_SCORES | {f"{name}-d": DISCRETE_SCORES[name] for name in ("bic", "aic", "ll")}
)


@dataclass(frozen=True)
class Pgmpy:
    """One of pgmpy's searches on a table of lagged columns; links from past to present are kept.

    search: "greedy" is the K2 search, as in `DBN`. "pc" tests at `alpha`, and needs no score: it uses
        partial correlation in place of a Gaussian one, and chi-square in place of the others.
    score: those that end in "-g" are Gaussian. The others get `bins` equal-width bins.
    """

    search: str = "greedy"
    score: str = "bic"
    bins: int = 5
    name: ClassVar[str] = "pgmpy"

    def __post_init__(self) -> None:
        check_choice("pgmpy search", self.search, SEARCHES)
        check_choice("pgmpy score", self.score, SCORES)
        check_bins(self.bins)

    def learn(self, partition: Partition) -> Evidence:
        return in_content_order(self._learn, partition)

    def cost(self, rows: int, variables: int, max_lag: int) -> float:
        return variables**2 * max_lag * (3e-3 + 2e-7 * rows) * (1 if self.search == "greedy" else 10)

    def _learn(self, partition: Partition) -> Evidence:
        series = LaggedSeries(partition.values, partition.max_lag, partition.in_season)
        allowed, gaussian = allowed_links(partition), self.score in GAUSSIAN_SCORES
        fits = windows(series, allowed, self.name, lambda terms: SAMPLES_NEEDED + gaussian * terms)
        values = series.all_standardised() if gaussian else equal_width_bins(series.values, self.bins).T
        links, tested = np.zeros_like(allowed), np.zeros(allowed.shape[:2], bool)
        for window in fits:
            tested[np.ix_(*window)] = True
            for link in self._links(series, values, window, allowed, partition.alpha):
                links[link] = True
        return Evidence(links, tested=tested & allowed.any(axis=2))

    def _links(
        self, series: LaggedSeries, values: np.ndarray, window: Window, allowed: np.ndarray, alpha: float
    ) -> list[tuple[int, int, int]]:
        import pandas as pd

        columns = window.columns(series).tolist()
        table = pd.DataFrame(window.table(series, values), columns=[f"v{column}" for column in columns])
        candidates = {
            (f"v{column}", f"v{effect}"): link
            for effect in window.effects.tolist()
            for column in sorted(columns)
            if allowed[link := (column % series.variables, effect, column // series.variables)]
        }
        found = {frozenset(edge) for edge in self._edges(table, list(candidates), alpha)}
        return [link for edge, link in candidates.items() if frozenset(edge) in found]

    def _edges(self, table: pd.DataFrame, candidates: list[Edge], alpha: float) -> Iterable[Edge]:
        from pgmpy import structure_score

        score = getattr(structure_score, SCORES[self.score])(table)
        if self.search == "greedy":
            return greedy_search(score, candidates)

        from pgmpy.causal_discovery import GES, PC, ExpertKnowledge, HillClimbSearch

        _settle_ties(score)
        if self.search == "ges":
            return GES(score).fit(table).causal_graph_.edges()
        if self.search == "pc":
            test = "pearsonr" if self.score in GAUSSIAN_SCORES else "chi_square"
            pc = PC("stable", test, significance_level=alpha, n_jobs=1, show_progress=False)
            return pc.fit(table).skeleton_.edges()
        knowledge = ExpertKnowledge(forbidden_edges=set(permutations(table, 2)) - set(candidates))
        climb = HillClimbSearch(score, expert_knowledge=knowledge, return_type="dag", show_progress=False)
        return climb.fit(table).causal_graph_.edges()


def _settle_ties(score: Any) -> None:
    """pgmpy takes the first of equal moves in a set, whose order follows the hash seed. Make none equal."""
    exact = score.local_score

    def nudged(variable: str, parents: Iterable[str]) -> float:
        places = np.array([int(parent[1:]) for parent in parents])
        return (
            exact(variable, tuple(sorted(parents))) - NUDGE * np.log(places + 2 + int(variable[1:]) / 7).sum()
        )

    score.local_score = nudged


def greedy_search(score: Any, candidates: list[Edge]) -> Iterator[Edge]:
    """Add the best parent while the score rises; of equals, the first."""
    for effect in dict.fromkeys(effect for _, effect in candidates):
        others = [cause for cause, target in candidates if target == effect]
        parents: tuple[str, ...] = ()
        while others:
            before = score.local_score(effect, parents)
            gains = np.array([score.local_score(effect, (*parents, other)) - before for other in others])
            if not gains.max() > TIE:
                break
            parents += (others.pop(np.argmax(gains >= gains.max() * (1 - TIE))),)
            yield parents[-1], effect
