"""How well each predictor did on the held-out rows."""

from __future__ import annotations

import numpy as np

from causaldask.forecasting.models.scoring import squared_errors
from causaldask.forecasting.tasks.design import Design
from causaldask.forecasting.tasks.predicting import REFERENCES, Predictions
from causaldask.options.blocks import HEURISTICS

Skill = dict[str, dict[str, float]]


def measure_skill(held_out: Predictions, design: Design) -> Skill:
    """By heuristic and reference. All are scored on the same rows: those that each of them predicts."""
    given = ~np.isnan(held_out.values[..., 0]) & ~np.isnan(held_out.observed)[:, None]
    predictors = np.flatnonzero(given[given[:, 0]].any(axis=0))
    rows = given[:, predictors].all(axis=1)
    if not len(predictors) or not rows.any():
        return {}
    observed = held_out.observed[rows]
    y = design.class_numbers(observed) if design.classes else observed
    names = (*HEURISTICS, *REFERENCES)
    return {names[i]: _measures(held_out.values[rows, i], y, bool(design.classes)) for i in predictors}


def _measures(predicted: np.ndarray, y: np.ndarray, classes: bool) -> dict[str, float]:
    rmse = float(squared_errors(predicted, y).mean()) ** 0.5
    if classes:
        return {"accuracy": float(np.mean(predicted.argmax(axis=1) == y)), "rmse": rmse, "rows": len(y)}
    # Oliveira et al. (2023) divide by the distance between the fences, each 1.5 IQR beyond a quartile.
    fenced = 4 * float(np.ptp(np.percentile(y, [25, 75])))
    mae = float(np.abs(predicted[:, 0] - y).mean())
    return {"rmse": rmse, "mae": mae, "relative_rmse": rmse / fenced if fenced else np.nan, "rows": len(y)}
