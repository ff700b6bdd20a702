"""Errors of predictions, whose last axis has one output for numbers and a probability per class."""

from __future__ import annotations

import numpy as np


def as_prediction(y: np.ndarray, outputs: int) -> np.ndarray:
    """The perfect prediction of numbers, or of class numbers. A class that is unknown (-1) has no output."""
    if outputs == 1:
        return y[..., None]
    return np.where(np.isnan(y)[..., None], np.nan, y[..., None] == np.arange(outputs))


def squared_errors(predicted: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Shaped as `y`. For classes, their mean is the Brier score."""
    return np.square(predicted - as_prediction(y, predicted.shape[-1]), dtype=float).sum(axis=-1)


def as_probabilities(scores: np.ndarray) -> np.ndarray:
    """Least squares on class indicators can stray below zero. Equal shares stand in if all do."""
    positive = np.maximum(scores, 1e-12)
    return positive / positive.sum(axis=-1, keepdims=True)
