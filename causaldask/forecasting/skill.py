"""How well each predictor did on the held-out rows. All are scored on the rows that each of them predicts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from causaldask.forecasting.design import Design
from causaldask.forecasting.ensemble import Predictions
from causaldask.forecasting.forecaster import Issued
from causaldask.forecasting.models.scoring import squared_errors

Skill = dict[str, dict[str, float]]


def measure_skill(held_out: Predictions, predictors: Sequence[str], design: Design) -> Skill:
    """At the last lead, by predictor."""
    rows = ~np.isnan(held_out.values[..., 0]).any(axis=1) & ~np.isnan(held_out.observed)
    if not rows.any():
        return {}
    y = design.class_numbers(held_out.observed[rows]) if design.classes else held_out.observed[rows]
    return {name: _measures(held_out.values[rows, i], y) for i, name in enumerate(predictors)}


def _measures(predicted: np.ndarray, y: np.ndarray) -> dict[str, float]:
    rmse = float(squared_errors(predicted, y).mean()) ** 0.5
    if predicted.shape[1] > 1:
        return {"accuracy": float(np.mean(predicted.argmax(axis=1) == y)), "rmse": rmse, "rows": len(y)}
    # Oliveira et al. (2023) divide by the distance between the fences, each 1.5 IQR beyond a quartile.
    fenced = 4 * float(np.ptp(np.percentile(y, [25, 75])))
    mae = float(np.abs(predicted[:, 0] - y).mean())
    return {"rmse": rmse, "mae": mae, "relative_rmse": rmse / fenced if fenced else np.nan, "rows": len(y)}


def lead_sums(issued: Issued, predictors: Sequence[str], mean: np.ndarray) -> np.ndarray:
    """By (lead, predictor, sum): what `skill_by_lead` needs. They add up over pieces of the record.

    The sums are of 1, squared errors, hits, and the anomalies' first and second powers and products.
    """
    y, values = issued.samples.y, issued.values
    at_every_lead = [name != "forest" for name in predictors]
    scored = ~np.isnan(y) & ~np.isnan(values[:, :, at_every_lead, 0]).any(axis=2)
    sums = np.zeros((*values.shape[1:3], 8))
    for lead, rows in enumerate(scored.T):
        predicted, actual = values[rows, lead], y[rows, lead, None]
        if len(mean) > 1:
            hits = (predicted.argmax(axis=2) == actual).sum(axis=0)
        else:
            low, high = np.moveaxis(issued.offsets[rows, lead], -1, 0)
            errors = actual - predicted[:, : low.shape[1], 0]
            hits = ((errors >= low) & (errors <= high)).sum(axis=0, dtype=float)
            hits = np.append(hits, np.full(values.shape[2] - len(hits), np.nan))
        a, p = actual - mean[0], predicted[..., 0] - mean[0]
        squares = squared_errors(predicted, actual).sum(axis=0)
        products = a.sum(), p.sum(axis=0), (a * a).sum(), (p * p).sum(axis=0), (a * p).sum(axis=0)
        sums[lead] = np.column_stack(np.broadcast_arrays(len(a), squares, hits, *products))
    return sums


def skill_by_lead(sums: np.ndarray, predictors: Sequence[str], design: Design) -> dict[str, dict[str, Any]]:
    """By predictor and measure, a list with a number for each lead."""
    rows = sums[..., 0].T
    if not rows.any():
        return {}
    _, squares, hits, a, p, aa, pp, ap = sums.T / np.where(rows, rows, np.nan)
    variances = (aa - a * a) * (pp - p * p)
    correlation = (ap - a * p) / np.sqrt(np.where(variances > 1e-12 * aa * aa, variances, np.nan))
    measures = {"accuracy": hits} if design.classes else {"correlation": correlation, "coverage": hits}
    measures = {"rmse": np.sqrt(squares), **measures, "rows": rows.astype(int)}
    return {
        name: {measure: values[number].tolist() for measure, values in measures.items()}
        for number, name in enumerate(predictors)
        if name != "forest"
    }
