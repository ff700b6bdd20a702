"""Forecasts: skill on real records, speed against one random forest, and the block size experiment.

The records ship with statsmodels, and none was used to tune the method. The latest quarter of each is held
out. The references are computed apart from causaldask, on anomalies from the training part's monthly means.
The experiment is that of Oliveira et al. (2023).
"""

import time

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

import causaldask as cd
from benchmarks._forecast_references import real_records, reference_errors
from benchmarks.harness import Figure, faster
from causaldask.forecasting.models.trees import FOREST_DEPTH, FOREST_SIZE, LEAF_ROWS
from workflows import block_experiment

LEADS = 6
BLOCK_SIZES = ["4MB", "16MB", "32MB", "64MB"]
TARGET, LAGS = "x4", 3  # the variable with the most parents


def measure(quick: bool = False) -> list[Figure]:
    records = list(real_records().items())[: 1 if quick else None]
    skill = [against_references(name, *record) for name, record in records]
    return [*skill, *against_one_forest(5_000 if quick else 400_000), *block_sizes(quick)]


def against_references(name: str, frame: pd.DataFrame, target: str) -> Figure:
    skill = cd.forecast(frame, target=target, horizon=LEADS, baseline_rows=0).skill_by_lead
    ours = skill[skill["predictor"] == "ensemble"]
    coverage = ours["coverage"]
    ratios = {peer: ours["rmse"] / rmse for peer, rmse in reference_errors(frame, target, LEADS).items()}
    return Figure(
        f"{name}, leads 1 to {LEADS}",
        f"90% intervals cover {coverage.min():.0%} to {coverage.max():.0%} of {ours['rows'].max()} rows",
        "RMSE over that of " + " and of ".join(ratios),
        "; ".join(f"{ratio.min():.2f} to {ratio.max():.2f}" for ratio in ratios.values()),
        "86 to 94%; at most 1, but for chance",
    )


def against_one_forest(rows: int) -> list[Figure]:
    """Both sides use every core. Ours includes discovering the parents and cross-validating each block."""
    data = cd.simulate("paper-nonlinear", rows=rows).data
    cd.forecast(data.isel(time=slice(1000)), target=TARGET, baseline_rows=0)  # imports and compiled code
    result = cd.forecast(data, target=TARGET, baseline_rows=0)
    ours = result.record.seconds["features"] + result.record.seconds["training"]
    rmse = result.skill.loc["ensemble", "rmse"]

    frame, cut = data.to_dataframe(), rows - len(result.held_out)
    x, y = np.hstack([frame.shift(lag) for lag in range(1, LAGS + 1)]), frame[TARGET].to_numpy()
    forest = RandomForestRegressor(
        FOREST_SIZE, max_depth=FOREST_DEPTH, min_samples_leaf=LEAF_ROWS, n_jobs=-1, random_state=0
    )
    started = time.perf_counter()
    forest.fit(x[LAGS:cut], y[LAGS:cut])
    theirs = time.perf_counter() - started
    their_rmse = np.sqrt(np.mean((forest.predict(x[cut:]) - y[cut:]) ** 2))

    peer = f"scikit-learn forest ({FOREST_SIZE} trees, depth {FOREST_DEPTH}) on all lags"
    job = f"Discover parents and train for {TARGET}, nonlinear system, {rows:,} rows"
    change = f"{rmse / their_rmse - 1:+.1%}"
    return [
        faster(job, ours, peer, theirs, "5x faster"),
        Figure("Its held-out RMSE", f"{rmse:.4f}", f"that forest: {their_rmse:.4f}", change, "at most +1%"),
    ]


def block_sizes(quick: bool) -> list[Figure]:
    sweep = block_experiment.experiment(quick=quick, block_sizes=["80kB", "160kB"] if quick else BLOCK_SIZES)
    forest = sweep.references.loc["forest"]
    figures = [
        Figure(
            f"Blocks of {size} (models: {rows['models'].max()}; trees, forests and networks in turn)",
            "RMSE " + ", ".join(f"{row.heuristic} {row.rmse:.4f}" for row in rows.itertuples()),
            f"one forest, same features: {forest['rmse']:.4f}",
            f"{rows['seconds'].max():.3g} processor s with cross-validation; forest {forest['seconds']:.3g}",
        )
        for size, rows in sweep.table.groupby("block_size", sort=False)
    ]
    return figures + [Figure(*finding) for finding in block_experiment.findings(sweep).items()]
