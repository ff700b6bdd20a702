"""Causal effects: their error and coverage beside statsmodels' VAR, and their speed beside tigramite.

Errors are in standard deviations, over all pairs and lags 1 to 10. Coverage is the share of the true
responses of 0.03 or more that the 95% intervals hold, since zeros are easy to cover. The VAR is of the true
order; it gets each member's mean removed, and the last value in place of a gap.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from statsmodels.tsa.api import VAR
from tigramite.data_processing import DataFrame
from tigramite.models import LinearMediation

import causaldask as cd
from benchmarks._effect_systems import FAMILIES, HORIZON, LAGS, TUNED, Family, case
from benchmarks.harness import Figure, faster, seconds, within

MATERIAL = 0.03
DRAWS, TIMED_DRAWS = 1000, 50


def stacked(data: xr.Dataset) -> np.ndarray:
    """The members end to end, each about its own mean."""
    centred = (data - data.mean("time")).to_dataarray().transpose(..., "time", "variable")
    return pd.DataFrame(centred.values.reshape(-1, len(data))).ffill().fillna(0).to_numpy()


def score(family: Family, seeds: Iterable[int]) -> tuple[float, float]:
    """Our RMSE as a share of the VAR's, and our coverage."""
    ours, peers, covered = [], [], []
    for seed in seeds:
        data, truth = case(family, seed)
        found = cd.effects(data, horizon=HORIZON, max_lag=LAGS).dataset.transpose(
            "lag", "effect", "cause", ...
        )
        values = stacked(data)
        spread = values.std(axis=0)
        standard = spread / spread[:, None]
        wanted = (np.arange(HORIZON + 1) > 0)[:, None, None] & ~np.eye(family.size, dtype=bool)
        ours.append(((found["total"].values - truth) * standard)[wanted])
        peers.append((VAR(values / spread).fit(LAGS).ma_rep(HORIZON) - truth * standard)[wanted])
        inside = (found["low"].values <= truth) & (truth <= found["high"].values)
        covered.extend(inside[wanted & (np.abs(truth * standard) >= MATERIAL)])
    return float(np.linalg.norm(ours) / np.linalg.norm(peers)), float(np.mean(covered))


def measure(quick: bool = False) -> list[Figure]:
    figures = []
    for name, family in ({"linear systems": TUNED} | ({} if quick else FAMILIES)).items():
        count = 1 if quick else 30 if family is TUNED else 2 if family.size > 10 else 6
        share, coverage = score(family, range(count))
        target = "0.5x; 92% to 98%" if family is TUNED else ""
        ratio = f"{share:.2f}x the error"
        figures.append(Figure(f"Effects, {name} ({count})", f"{coverage:.1%} covered", "VAR", ratio, target))
    shapes = [(5, 20_000, None)] if quick else [(5, 5_000_000, None), (100, 3000, None), (600, 3000, "0")]
    return [*figures, *_beside_tigramite(2 if quick else TIMED_DRAWS), *(_large(*shape) for shape in shapes)]


def _beside_tigramite(timed: int) -> list[Figure]:
    frame = pd.DataFrame(stacked(case(TUNED, 0)[0])).add_prefix("x")
    links = cd.discover(frame, max_lag=LAGS).links.query("lag > 0")
    parents: dict[int, list[tuple[int, int]]] = {effect: [] for effect in range(TUNED.size)}
    for link in links.itertuples():
        parents[frame.columns.get_loc(link.effect)].append((frame.columns.get_loc(link.cause), -link.lag))
    ours = partial(
        cd.effects, frame, graph=parents, horizon=HORIZON, max_lag=HORIZON, anomalies=False, draws=DRAWS
    )
    peer = LinearMediation(DataFrame(frame.to_numpy()), data_transform=None)
    peer.fit_model(parents, tau_max=HORIZON)
    table, position = ours().table, frame.columns.get_loc
    theirs = [peer.get_ce(position(row.cause), -row.lag, position(row.effect)) for row in table.itertuples()]
    bootstrap = seconds(partial(peer.fit_model_bootstrap, boot_samples=timed, seed=0), 1) * DRAWS / timed
    job = f"Effects on a fixed graph, {TUNED.size} variables x {TUNED.rows} rows"
    return [
        Figure(
            f"{job}: largest difference",
            f"{np.abs(table['total'] - theirs).max():.0e}",
            "LinearMediation",
            "",
            "1e-8",
        ),
        faster(
            f"{job}, {DRAWS:,} draws",
            seconds(ours, 5),
            f"its bootstrap, scaled from {timed}",
            bootstrap,
            "50x",
        ),
    ]


def _large(size: int, rows: int, cause: str | None) -> Figure:
    values = np.random.default_rng(0).standard_normal((rows, size))
    values[1:, 1:] += 0.4 * values[:-1, :-1]
    frame = pd.DataFrame(values).rename(columns=str)
    graph = cd.discover(frame, max_lag=LAGS)
    ours = seconds(partial(cd.effects, frame, graph=graph, cause=cause, max_lag=LAGS), 1)
    discovery = seconds(partial(cd.discover, frame, max_lag=LAGS), 1)
    job = f"Effects of {'one cause' if cause else 'all causes'} in a discovered graph, {size} x {rows:,}"
    return within(job, ours, "its discovery", discovery)
