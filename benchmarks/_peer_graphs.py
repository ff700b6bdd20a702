"""The graphs that statsmodels and tigramite find, at the settings that people use.

They get the help that a careful user would give: anomalies of monthly data, and gaps filled where a peer
refuses them. Slow settings skip the large cases.
"""

import numpy as np
import pandas as pd
from scipy import signal, stats
from statsmodels.stats.multitest import multipletests
from statsmodels.tsa.api import VAR
from tigramite.data_processing import DataFrame
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.independence_tests.robust_parcorr import RobustParCorr
from tigramite.pcmci import PCMCI

FLAG = 999.123


def _discoveries(p_values: np.ndarray) -> np.ndarray:
    cross, kept = ~np.eye(len(p_values), dtype=bool), np.zeros(p_values.shape, bool)
    kept[cross] = multipletests(p_values[cross].ravel(), 0.05, "fdr_bh")[0].reshape(p_values[cross].shape)
    return kept


def _granger(values: np.ndarray, max_lag: int) -> np.ndarray:
    """The p-values of `test_causality` for all pairs, without its cost per pair."""
    fit, size = VAR(values).fit(max_lag), values.shape[1]
    inverse, p_values = np.linalg.inv(fit.endog_lagged.T @ fit.endog_lagged), np.ones((size, size))
    for cause in range(size):
        rows = 1 + cause + size * np.arange(max_lag)
        slopes = fit.params[rows]
        wald = (slopes * np.linalg.solve(inverse[np.ix_(rows, rows)], slopes)).sum(0) / np.diag(fit.sigma_u)
        p_values[cause] = stats.f.sf(wald / max_lag, max_lag, size * fit.df_resid)
    return p_values


def graphs(frame: pd.DataFrame, max_lag: int) -> dict[str, set[tuple[str, str]]]:
    names, (rows, size) = list(frame.columns), frame.shape
    if isinstance(frame.index, pd.DatetimeIndex):
        anomalies = frame - frame.groupby(frame.index.month).transform("mean")
        frame = pd.DataFrame(signal.detrend(anomalies, axis=0))
    flag = FLAG if frame.isna().any(axis=None) else None
    data = DataFrame(frame.fillna(FLAG).to_numpy(), missing_flag=flag)

    p_values = _granger(frame.interpolate(limit_direction="both").to_numpy(), max_lag)
    found = {"Granger 5%": p_values <= 0.05, "Granger FDR": _discoveries(p_values)}
    tests = {"PCMCI": ParCorr} | ({"robust PCMCI": RobustParCorr} if size <= 30 and rows < 20_000 else {})
    for name, test in tests.items():
        p_values = PCMCI(data, test()).run_pcmci(tau_min=1, tau_max=max_lag, pc_alpha=0.05)["p_matrix"][
            :, :, 1:
        ]
        found |= {f"{name} {level:.0%}": (p_values <= level).any(2) for level in (0.05, 0.01)}
        found[f"{name} FDR"] = _discoveries(p_values).any(2)
    if size <= 30 and rows < 50_000:
        graph = PCMCI(data, ParCorr()).run_pcmciplus(tau_max=max_lag, pc_alpha=0.01)["graph"]
        found["PCMCI+"] = (graph == "-->").any(2)
    return {
        name: {(names[cause], names[effect]) for cause, effect in np.argwhere(linked) if cause != effect}
        for name, linked in found.items()
    }
