"""Run by the peers' own Python: time one peer on the files in a folder, and print [seconds, how]."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

SAMPLE_SECONDS, FEWEST_TESTS = 1.5, 6


def timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def scaled_tests(test: object, values: np.ndarray, tests: list, lags: int) -> tuple[float, str]:
    """What PCMCI's distinct tests take with a tigramite test, from as many as fit in a few seconds."""
    from tigramite.data_processing import DataFrame

    test.set_dataframe(DataFrame(values))
    times = []
    for index in np.random.default_rng(0).permutation(len(tests)):
        nodes = [[tuple(node) for node in group] for group in tests[index]]
        times.append(timed(lambda nodes=nodes: test.run_test(*nodes, tau_max=lags)))
        if len(times) > FEWEST_TESTS and sum(times[1:]) > SAMPLE_SECONDS:
            break
    warm = times[1:]
    return float(np.mean(warm)) * len(tests), f"scaled from {len(warm):,} of PCMCI's {len(tests):,} tests"


def tigramite_fast(values: np.ndarray, folder: Path, lags: int) -> tuple[float, str]:
    from tigramite.independence_tests.parcorr import ParCorr

    return scaled_tests(ParCorr(), values, json.loads((folder / "tests.json").read_text()), lags)


def causalts_parcorr(values: np.ndarray, folder: Path, lags: int) -> tuple[float, str]:
    from causalts.ci_tests.parcorr_gpu import ParCorrGPU
    from causalts.tigramite_discovery import CITestAdapter

    test = CITestAdapter(ParCorrGPU(values, device="cpu"))
    return scaled_tests(test, values, json.loads((folder / "tests.json").read_text()), lags)


def causalts_rcot(values: np.ndarray, folder: Path, lags: int) -> tuple[float, str]:
    from causalts.ci_tests.pyRcot_gpu import RCOTGPU
    from causalts.tigramite_discovery import CITestAdapter
    from tigramite.data_processing import DataFrame
    from tigramite.pcmci import PCMCI

    test = CITestAdapter(RCOTGPU(values, num_f=100, num_f2=5, n_avg=1, seed=0, device="cpu"))
    search = PCMCI(DataFrame(values), test)
    return timed(lambda: search.run_pcmci(tau_min=1, tau_max=lags, pc_alpha=0.05)), "one draw of 100 features"


def pymvgc(values: np.ndarray, folder: Path, lags: int) -> tuple[float, str]:
    from pyMVGC import ts_to_pMVGC, ts_to_var, var_to_autocov

    size = values.shape[1]
    ts_to_pMVGC(values[:200, :3], lags)
    if size <= 20:
        return timed(lambda: ts_to_pMVGC(values, lags)), "all pairs"
    return timed(lambda: var_to_autocov(*ts_to_var(values, lags))), "only its fit, before any pair"


def pyagrum(values: np.ndarray, folder: Path, lags: int) -> tuple[float, str]:
    import pyagrum

    learner, size = pyagrum.BNLearner(str(folder / "bins.csv")), values.shape[1]
    names = list(learner.names())
    learner.setNumberOfThreads(1)
    learner.useGreedyHillClimbing()
    learner.useScoreBIC()
    learner.useNoPrior()
    for name in names[:size]:
        learner.addNoChildrenNode(name)
    for name in names[size:]:
        learner.addNoParentNode(name)
    return timed(learner.learnDAG), "BIC hill climb on bins already loaded"


def xeofs(values: np.ndarray, folder: Path, lags: int) -> tuple[float, str]:
    import xarray
    from xeofs.single import EOF, EOFRotator

    def modes() -> None:
        months = xarray.load_dataarray(folder / "field.zarr").groupby("time.month")
        fitted = EOF(n_modes=10, use_coslat=True).fit((months - months.mean()).drop_vars("month"), "time")
        EOFRotator(n_modes=10, max_iter=5000).fit(fitted).scores()

    return timed(modes), "the rotated EOFs of monthly anomalies alone"


if __name__ == "__main__":
    peer, folder, lags = sys.argv[1:]
    job = globals()[peer.lower().replace("-", "_").replace(" ", "_")]
    print(json.dumps(job(np.load(Path(folder, "values.npy")), Path(folder), int(lags))))
