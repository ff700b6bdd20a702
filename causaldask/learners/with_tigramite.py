"""tigramite's searches, with its own tests or with any object that answers like one."""

from __future__ import annotations

import pkgutil
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any, ClassVar, NamedTuple

import numpy as np

from causaldask.errors import InputError
from causaldask.learners.base import Evidence, Partition, Untestable
from causaldask.learners.common import (
    allowed_links,
    check_bins,
    check_choice,
    check_level,
    in_content_order,
    lagged_series,
    testable_links,
)
from causaldask.stats.binned import equal_width_bins

SAMPLES_NEEDED = 20
MISSING = 1e30  # tigramite wants a number for NaN, and no standardised value reaches this one
LAGGED_METHODS = ("pcmci", "fullci", "bivci")
SAME_STEP_METHODS = ("pcmciplus", "lpcmci", "pcalg")


class LibraryTest(NamedTuple):
    path: str
    is_correlation: bool = False
    is_discrete: bool = False
    packages: tuple[str, ...] = ()


TESTS = {
    "parcorr": LibraryTest("parcorr:ParCorr", is_correlation=True),
    "robust_parcorr": LibraryTest("robust_parcorr:RobustParCorr", is_correlation=True),
    "parcorr_wls": LibraryTest("parcorr_wls:ParCorrWLS", is_correlation=True),
    "parcorr_mult": LibraryTest("parcorr_mult:ParCorrMult", is_correlation=True),
    "pairwise_ci": LibraryTest("pairwise_CI:PairwiseMultCI"),
    "regression_ci": LibraryTest("regressionCI:RegressionCI"),
    "gpdc": LibraryTest("gpdc:GPDC", is_correlation=True, packages=("dcor",)),
    "gpdc_torch": LibraryTest("gpdc_torch:GPDCtorch", is_correlation=True, packages=("dcor", "gpytorch")),
    "cmiknn": LibraryTest("cmiknn:CMIknn"),
    "cmiknn_mixed": LibraryTest("cmiknn_mixed:CMIknnMixed"),
    "cmisymb": LibraryTest("cmisymb:CMIsymb", is_discrete=True),
    "gsquared": LibraryTest("gsquared:Gsquared", is_discrete=True),
}


@dataclass(frozen=True)
class Tigramite:
    """One of tigramite's methods with one of its tests.

    pc_alpha: the level at which "pcmci" selects parents. The other methods use only `alpha`.
    bins: how many equal-width bins the tests for discrete data get.
    """

    method: str = "pcmci"
    test: str = "parcorr"
    pc_alpha: float = 0.05
    bins: int = 5
    name: ClassVar[str] = "tigramite"

    def __post_init__(self) -> None:
        check_choice("tigramite method", self.method, LAGGED_METHODS + SAME_STEP_METHODS)
        check_choice("tigramite test", self.test, TESTS)
        check_level("pc_alpha", self.pc_alpha)
        check_bins(self.bins)
        if lacking := " ".join(package for package in TESTS[self.test].packages if not find_spec(package)):
            raise InputError(f"The tigramite test {self.test} needs more packages: pip install {lacking}")

    def learn(self, partition: Partition) -> Evidence:
        return in_content_order(self._learn, partition)

    def cost(self, rows: int, variables: int, max_lag: int) -> float:
        slowness = 1000 if self.test.startswith(("gp", "cmi")) else 1
        return slowness * variables**2 * max_lag * (2e-3 + 1e-6 * rows)

    def _learn(self, partition: Partition) -> Evidence:
        series = lagged_series(partition, self.name, 2 * partition.max_lag, SAMPLES_NEEDED)
        allowed = allowed_links(partition, self.method in SAME_STEP_METHODS)
        allowed = testable_links(series, allowed, self.name, SAMPLES_NEEDED)
        chosen = TESTS[self.test]
        values = (
            equal_width_bins(series.values, self.bins).T if chosen.is_discrete else series.all_standardised()
        )
        values = np.where(np.isnan(series.values), MISSING, values)
        mask = None if partition.in_season is None else np.tile(~partition.in_season, (series.variables, 1)).T
        make = pkgutil.resolve_name(f"tigramite.independence_tests.{chosen.path}")
        block = round(series.length ** (1 / 3))  # for shuffles: tigramite's own estimate fails on NumPy 2.4
        test = make(seed=partition.seed, mask_type=None if mask is None else "y", sig_blocklength=block)
        kinds = np.zeros(values.shape, int) if self.test in ("regression_ci", "cmiknn_mixed") else None
        frame = {"data": values, "mask": mask, "missing_flag": MISSING, "data_type": kinds}
        try:
            evidence = search(self.method, frame, test, allowed, partition.alpha, self.pc_alpha)
        except ValueError as error:
            if "No valid samples" not in str(error):
                raise
            raise Untestable('the gaps leave one of tigramite\'s tests no samples; "pcmci" copes') from error
        return evidence if chosen.is_correlation else replace(evidence, strength=None)


def search(
    method: str,
    frame: dict[str, Any],
    test: object,
    allowed: np.ndarray,
    alpha: float,
    pc_alpha: float | None = None,
    possible: bool = False,
) -> Evidence:
    """Run a method on the `DataFrame` arguments in `frame`. `possible` also keeps lagged "o->" links."""
    from tigramite.data_processing import DataFrame
    from tigramite.lpcmci import LPCMCI
    from tigramite.pcmci import PCMCI

    levels = {"alpha_level": alpha} if method in LAGGED_METHODS else {"pc_alpha": alpha}
    if method == "pcmci":
        levels["pc_alpha"] = pc_alpha or alpha
    runner = (LPCMCI if method == "lpcmci" else PCMCI)(DataFrame(**frame), test)
    found = getattr(runner, f"run_{method}")(
        link_assumptions=_assumptions(allowed, "o?>" if method == "lpcmci" else "-?>"),
        tau_min=int(method in LAGGED_METHODS),
        tau_max=allowed.shape[2] - 1,
        **levels,
    )
    strength = np.where(allowed & np.isfinite(found["val_matrix"]), found["val_matrix"], np.nan)
    p_value = np.where(allowed, found["p_matrix"], np.nan)
    links = marked_links(found["graph"], possible) & allowed
    return Evidence(links, strength.clip(-1, 1), p_value, tested=np.any(allowed, axis=2))


def marked_links(graph: np.ndarray, possible: bool = False) -> np.ndarray:
    """Only "-->" is a cause. "<->" is a hidden common driver, and "o->" may be one."""
    links = (graph == "-->") | ((graph == "o->") & possible)
    links[:, :, 0] = ~np.isin(graph[:, :, 0], ["", "<--", "<->"])
    return links


def _assumptions(allowed: np.ndarray, lagged_mark: str) -> dict[int, dict[tuple[int, int], str]]:
    either = allowed.copy()
    either[:, :, 0] |= allowed[:, :, 0].T
    return {
        effect: {(cause, -lag): lagged_mark if lag else "o?o" for cause, lag in np.argwhere(links).tolist()}
        for effect, links in enumerate(either.swapaxes(0, 1))
    }
