"""Errors of predictions, which have one column for numbers and a probability per class for classes."""

from __future__ import annotations

import numpy as np


def as_prediction(y: np.ndarray, outputs: int) -> np.ndarray:
    """The perfect prediction of numbers, or of class numbers. A class that is unknown (-1) has no column."""
    if outputs == 1:
        return y[:, None]
    return np.where(np.isnan(y)[:, None], np.nan, y[:, None] == np.arange(outputs))


def squared_errors(predicted: np.ndarray, y: np.ndarray) -> np.ndarray:
    """By row. For classes, their mean is the Brier score."""
    return np.square(predicted - as_prediction(y, predicted.shape[1]), dtype=float).sum(axis=1)
