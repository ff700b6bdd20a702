"""Block ensembles: against one random forest, and the block size experiment of Oliveira et al. (2023)."""

import time

import numpy as np
from sklearn.ensemble import RandomForestRegressor

import causaldask as cd
from benchmarks.harness import Figure, faster
from causaldask.forecasting.models.trees import FOREST_DEPTH, FOREST_SIZE, LEAF_ROWS
from workflows import block_experiment

TARGET, LAGS = "x4", 3  # the variable with the most parents


def measure(quick: bool = False) -> list[Figure]:
    return [*against_one_forest(10_000 if quick else 1_000_000), *block_sizes(quick)]


def against_one_forest(rows: int) -> list[Figure]:
    """Both sides use every core. Ours includes discovering the parents and cross-validating each block."""
    data = cd.simulate("paper-nonlinear", rows=rows).data
    cd.forecast(data.isel(time=slice(5000)), target=TARGET, baseline_rows=0)  # imports and compiled code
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
    sweep = block_experiment.experiment(quick=quick)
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
