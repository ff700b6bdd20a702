"""PCMCI+ and LPCMCI, which also find same-step links: tigramite's searches over the fast tests."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from causaldask.learners.base import Evidence, Partition
from causaldask.learners.common import allowed_links, check_choice, in_content_order, testable_links
from causaldask.learners.pcmci import PCMCI, SAMPLES_NEEDED, Tester
from causaldask.learners.with_tigramite import search

Nodes = Sequence[tuple[int, int]]  # (variable, -lag)


@dataclass(frozen=True)
class PCMCIPlus:
    """PCMCI+ (Runge 2020): lagged and same-step links, assuming no hidden common driver.

    test: "parcorr" (partial correlation) or "rcot" (nonlinear).
    """

    test: str = "parcorr"
    name: ClassVar[str] = "pcmci-plus"

    def __post_init__(self) -> None:
        check_choice("test", self.test, SAMPLES_NEEDED)

    def learn(self, partition: Partition) -> Evidence:
        return in_content_order(partial(_learn, self.name, "pcmciplus", self.test, False), partition)

    def cost(self, rows: int, variables: int, max_lag: int) -> float:
        return PCMCI(self.test).cost(rows, variables, max_lag) + 2e-4 * variables**2 * max_lag


@dataclass(frozen=True)
class LPCMCI:
    """LPCMCI (Gerhardus and Runge 2020): allows for hidden common drivers.

    test: "parcorr" (partial correlation) or "rcot" (nonlinear).
    possible: also keep a lagged link that is either a cause or a hidden driver's work.
    """

    test: str = "parcorr"
    possible: bool = False
    name: ClassVar[str] = "lpcmci"

    def __post_init__(self) -> None:
        check_choice("test", self.test, SAMPLES_NEEDED)
        check_choice("value for possible", repr(self.possible), ("True", "False"))

    def learn(self, partition: Partition) -> Evidence:
        return in_content_order(partial(_learn, self.name, "lpcmci", self.test, self.possible), partition)

    def cost(self, rows: int, variables: int, max_lag: int) -> float:
        return 10 * PCMCIPlus(self.test).cost(rows, variables, max_lag)


def _learn(name: str, method: str, test: str, possible: bool, partition: Partition) -> Evidence:
    tester = Tester(partition, name, test)
    allowed = testable_links(tester.series, allowed_links(partition, True), name, SAMPLES_NEEDED[test])
    shape_only = np.zeros((tester.series.variables + tester.series.depth + 1, tester.series.variables))
    return search(method, {"data": shape_only}, FastTest(tester), allowed, partition.alpha, possible=possible)


class FastTest:
    """What tigramite's searches ask of a conditional independence test."""

    confidence = None
    significance = "analytic"
    two_sided = True

    def __init__(self, tester: Tester) -> None:
        self._tester = tester
        self._answers: dict[tuple[int, int, frozenset[int]], tuple[float, float]] = {}

    def __deepcopy__(self, memo: object) -> FastTest:
        return self

    def set_dataframe(self, dataframe: object) -> None:
        """The tester already has the data."""

    def get_confidence(self, *nodes: object, **settings: object) -> None:
        """No intervals are asked for."""

    def run_test(
        self, X: Nodes, Y: Nodes, Z: Nodes, tau_max: int, alpha_or_thres: float
    ) -> tuple[float, float, bool]:
        size = self._tester.series.variables
        x, y, *given = (variable - lag * size for variable, lag in [*X, *Y, *Z])
        given = [column for column in dict.fromkeys(given) if column not in (x, y)]
        key = min(x, y), max(x, y), frozenset(given)
        if key not in self._answers:
            earlier, later = np.array([[key[1]], [key[0]]])
            (strength,), (p_value,) = self._tester(earlier, later, np.array([given], int))
            self._answers[key] = (0.0, 1.0) if np.isnan(p_value) else (strength, p_value)
        strength, p_value = self._answers[key]
        return strength, p_value, p_value <= alpha_or_thres
