"""Predictions as tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from causaldask.forecasting.ensemble import Predictions
from causaldask.io.time.clock import Clock


def prediction_table(
    predictions: Predictions,
    shown: Mapping[str, int],
    clock: Clock,
    members: Sequence[str],
    labels: Mapping[float, Any],
    classes: Sequence[float],
) -> pd.DataFrame:
    """`shown` names the predictors to show. The first also gives its interval, or the classes' chances."""
    columns: dict[str, Any] = {"member": np.array(members)[predictions.members]} if len(members) > 1 else {}
    columns["row" if clock.unit == "row" else "time"] = _times(clock, predictions.positions)
    columns["observed"] = _labelled(predictions.observed, labels) if classes else predictions.observed
    for name, predictor in shown.items():
        values = predictions.values[:, predictor]
        columns[name] = values[:, 0]
        if classes:
            likeliest = np.where(np.isnan(values[:, 0]), np.nan, np.array(classes)[values.argmax(axis=1)])
            columns[name] = _labelled(likeliest, labels)
        if predictor < predictions.bounds.shape[1]:
            columns["low"], columns["high"] = predictions.bounds[:, predictor].T
    if classes:
        chances = predictions.values[:, next(iter(shown.values()))].T
        columns |= {f"p({label})": p for label, p in zip(_labelled(classes, labels), chances, strict=True)}
    return pd.DataFrame(columns)


def _labelled(values: Any, labels: Mapping[float, Any]) -> np.ndarray:
    distinct, at = np.unique(values, return_inverse=True)
    shown = [None if v != v else labels.get(v, int(v) if v.is_integer() else v) for v in distinct.tolist()]
    return np.array(shown, np.object_)[at]


def _times(clock: Clock, positions: np.ndarray) -> np.ndarray:
    """Dates that pandas cannot hold, as in a 360-day calendar, are text."""
    times = clock.times(positions)
    if times.dtype == object:
        return np.array([clock.label(position) for position in positions.tolist()], object)
    return times.astype("M8[us]") if clock.dated else times
