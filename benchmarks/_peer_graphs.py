"""The graphs that Granger's test, PCMCI and PCMCI+ find, at the settings that people use.

They get the help that a careful user would give: anomalies from the calendar's means and a trend, breaks
between members, and gaps filled where a peer refuses them. Granger's test is statsmodels' fit. PCMCI and
PCMCI+ run on the fast tests, which the parity tests hold to tigramite's p-values. Slow settings skip the
large cases.
"""

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.tsa.api import VAR

import causaldask as cd
from benchmarks.systems.case import Case, Edges

UNKNOWN_LAG = 60  # as far as a peer looks where the delay is unknown; PCMCI's cost grows with its square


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


def _anomalies(frame: pd.DataFrame) -> pd.DataFrame:
    times, step = frame.index, np.arange(len(frame))
    groups = (
        [times.month] if frame.index.freqstr == "MS" else [times.month, 24 * times.day_of_week + times.hour]
    )
    for group in groups:
        frame = frame - frame.groupby(group).transform("mean")
    return frame - np.outer(step - step.mean(), np.polyfit(step, frame.fillna(0), 1)[0])


def _prepared(case: Case, max_lag: int) -> pd.DataFrame:
    frame = _anomalies(case.frame) if isinstance(case.frame.index, pd.DatetimeIndex) else case.frame
    starts = np.arange(1, case.members) * (len(frame) // case.members)
    return pd.DataFrame(np.insert(frame.to_numpy(float), starts.repeat(max_lag), np.nan, axis=0))


def graphs(case: Case) -> dict[str, Edges]:
    names, max_lag = list(case.frame.columns), case.max_lag or UNKNOWN_LAG
    frame = _prepared(case, max_lag)
    p_values = _granger(frame.interpolate(limit_direction="both").to_numpy(), max_lag)
    found = {"Granger 5%": p_values <= 0.05, "Granger FDR": _discoveries(p_values)}
    normal_scores = stats.norm.ppf(frame.rank() / (frame.count() + 1))
    for name, values in {"PCMCI": frame.to_numpy(), "rank PCMCI": normal_scores}.items():
        p_values = np.nan_to_num(cd.PCMCI().learn(cd.Partition(values, max_lag)).p_value[..., 1:], nan=1)
        found |= {f"{name} {level:.0%}": (p_values <= level).any(2) for level in (0.05, 0.01)}
        found[f"{name} FDR"] = _discoveries(p_values).any(2)
    if len(names) * max_lag <= 100:
        links = cd.PCMCIPlus().learn(cd.Partition(frame.to_numpy(), max_lag, alpha=0.01)).links
        found["PCMCI+"] = links[..., 1:].any(2) | (links[..., 0] & ~links[..., 0].T)
    return {
        name: {(names[cause], names[effect]) for cause, effect in np.argwhere(linked) if cause != effect}
        for name, linked in found.items()
    }
