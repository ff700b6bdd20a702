"""Each learner against its library, and the whole two-phase ensemble against the libraries and a read."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import causaldask
from benchmarks._peer_jobs import scaled_tests
from benchmarks.harness import Cost, Figure, command, faster, python, seconds, within
from causaldask.learners.base import Partition
from causaldask.learners.pcmci import Tester
from causaldask.learners.same_step import FastTest
from causaldask.learners.with_pgmpy import greedy_search
from causaldask.stats.binned import equal_width_bins

LAGS = 3
SHAPES = [(5, 300_000), (20, 5_000), (100, 2_000)]  # variables, rows
TARGETS = {"granger": (10, 50, 100), "pcmci": (200, 50, 100), "dbn": (15, 50, 50)}
PARTITIONS = 48


class Timing(NamedTuple):
    peer: str
    seconds: float


def sparse_var(variables: int, rows: int) -> np.ndarray:
    """A stable linear system: each variable has a memory and up to two earlier variables as causes."""
    from scipy.signal import lfilter

    random = np.random.default_rng(0)
    values = random.standard_normal((variables, rows))
    for effect in range(variables):
        for cause in random.choice(effect, min(effect, random.integers(1, 3)), replace=False):
            lag = random.integers(1, LAGS + 1)
            values[effect, lag:] += random.choice([-1, 1]) * random.uniform(0.2, 0.5) * values[cause, :-lag]
        values[effect] = lfilter([1], [1, -random.uniform(0.2, 0.8)], values[effect])
        values[effect] /= values[effect].std()
    return np.ascontiguousarray(values.T)


def lagged_table(values: np.ndarray) -> pd.DataFrame:
    """The present of each variable, then each lag of them all."""
    table = np.hstack([values[LAGS - lag : len(values) - lag] for lag in range(LAGS + 1)])
    return pd.DataFrame(table).add_prefix("c")


def ours(values: np.ndarray, learner: str, repeats: int = 3) -> float:
    """On the values as given, as the libraries take them."""
    settings = {
        "max_lag": LAGS,
        "method": "paper",
        "learners": [learner],
        "partitions": 1,
        "anomalies": False,
    }
    causaldask.discover(values[:200, :3], **settings)  # imports are timed on neither side
    return seconds(lambda: causaldask.discover(values, **settings), repeats)


def per_effect(peer: str, size: int, sampled: int, work: Callable[[int], object]) -> Timing:
    """Time the work for evenly spread effects, and scale it to them all."""
    effects = np.unique(np.linspace(0, size, sampled, endpoint=False).astype(int))
    elapsed = seconds(lambda: [work(effect) for effect in effects], 1) * size / len(effects)
    return Timing(peer if len(effects) == size else f"{peer}, scaled from {len(effects)} effects", elapsed)


def statsmodels_granger(values: np.ndarray) -> Timing:
    from statsmodels.regression.linear_model import OLS
    from statsmodels.tsa.vector_ar.var_model import VAR

    size = values.shape[1]

    def by_var() -> None:
        fit = VAR(values).fit(LAGS)
        for cause, effect in np.argwhere(~np.eye(size, dtype=bool)).tolist():
            fit.test_causality(effect, cause)

    if size <= 20:
        return Timing("statsmodels VAR", seconds(by_var, 1))
    table = lagged_table(values).to_numpy()
    design, terms = np.column_stack([table[:, size:], np.ones(len(table))]), np.eye(size * LAGS + 1)[:-1]

    def by_ols(effect: int) -> None:
        fit = OLS(table[:, effect], design).fit()
        for cause in set(range(size)) - {effect}:
            fit.f_test(terms[cause::size])

    return per_effect("statsmodels OLS", size, 10, by_ols)


def pcmci_tests(values: np.ndarray, lags: int = LAGS) -> list[tuple]:
    """The distinct (X, Y, Z) that tigramite's PCMCI asks about, found by answering them the fast way."""
    from tigramite.data_processing import DataFrame
    from tigramite.pcmci import PCMCI

    tests = {}

    class Recorder(FastTest):
        def run_test(self, X: list, Y: list, Z: list, **settings: float) -> tuple:
            tests.setdefault((*X, *Y, frozenset(Z)), (X, Y, Z))
            return super().run_test(X, Y, Z, **settings)

    recorder = Recorder(Tester(Partition(values, lags), "pcmci", "parcorr"))
    PCMCI(DataFrame(values), recorder).run_pcmci(tau_min=1, tau_max=lags, pc_alpha=0.05)
    return list(tests.values())


def tigramite_pcmci(values: np.ndarray, lags: int = LAGS) -> Timing:
    from tigramite.independence_tests.parcorr import ParCorr

    elapsed, how = scaled_tests(ParCorr(), values, pcmci_tests(values, lags), lags)
    return Timing(f"tigramite ParCorr, {how}", elapsed)


def pgmpy_dbn(values: np.ndarray) -> Timing:
    from pgmpy.structure_score import BIC

    size, table = values.shape[1], lagged_table(equal_width_bins(values, 5).T)
    score, names = BIC(table), list(table)

    def search(effect: int) -> None:
        list(greedy_search(score, [(cause, names[effect]) for cause in names[size:]]))

    return per_effect("greedy search on pgmpy's BIC", size, 3, search)


LIBRARIES = {"granger": statsmodels_granger, "pcmci": tigramite_pcmci, "dbn": pgmpy_dbn}


def against_library(learner: str, variables: int, rows: int, target: int) -> Figure:
    values = sparse_var(variables, rows)
    with threadpool_limits(1):
        timing = LIBRARIES[learner](values)
    return faster(f"{learner}, {variables} x {rows:,}", ours(values, learner), *timing, f"{target}x")


def _ensemble(store: Path, partitions: int, learners: str, repeats: int = 1) -> Cost:
    settings = ["--method", "paper", "--max-lag", LAGS, "--partitions", partitions, "--learners", learners]
    return command("discover", store, *settings, repeats=repeats)


def _simulated(folder: str, rows: int) -> Path:
    store = Path(folder, f"{rows}.zarr")
    command("simulate", "paper-linear", "--rows", rows, "-o", store)
    return store


def whole_command(rows: int) -> list[Figure]:
    """The libraries run on two of the partitions. Their start-up, timed on a tiny store, is counted once."""
    libraries = "statsmodels,tigramite,pgmpy"
    with tempfile.TemporaryDirectory() as folder:
        store = _simulated(folder, rows)
        fast = _ensemble(store, PARTITIONS, "granger,pcmci,dbn", repeats=2)
        read = python("-c", f"import xarray; xarray.open_zarr({str(store)!r}).mean().compute()", repeats=2)
        start_up = _ensemble(_simulated(folder, 200), 2, libraries).seconds
        part = _ensemble(_simulated(folder, 2 * rows // PARTITIONS), 2, libraries).seconds
    slow = start_up + max(part - start_up, 0) * PARTITIONS / 2
    job = f"whole command, 5 x {rows:,} from Zarr, {PARTITIONS} partitions"
    return [
        faster(job, fast.seconds, "the library learners, scaled from 2 partitions", slow, "100x"),
        within(job, fast.seconds, "xarray's mean", read.seconds, "at most 4x"),
        Figure(f"{job}: peak memory", f"{fast.megabytes:,.0f} MB", target="under 1,000 MB"),
    ]


def measure(quick: bool = False) -> list[Figure]:
    figures = [
        against_library(learner, *shape, target)
        for learner, targets in TARGETS.items()
        for shape, target in zip([(3, 500)] if quick else SHAPES, targets, strict=False)
    ]
    return figures if quick else figures + whole_command(10_000_000)
