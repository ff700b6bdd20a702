"""From a field's projection to its varimax modes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from causaldask.errors import InputError
from causaldask.spatial.modes.tasks import Projection

_MOST_TURNS = 500
_ROUNDING = 1e-6  # of the largest singular value: single precision leaves less than this


class ModeSet(NamedTuple):
    """The field's anomalies are close to `series @ patterns`."""

    patterns: np.ndarray  # (mode, cell), in the field's units, NaN where a cell is left out
    series: np.ndarray  # (time, mode), with variance one over the sampled steps
    explained: np.ndarray  # each mode's share of the area-weighted variance


def varimax(loadings: np.ndarray) -> np.ndarray:
    """Kaiser's (1958) rotation. That of statsmodels builds a cells-by-cells matrix, which is too large."""
    rotation, rows = np.eye(loadings.shape[1]), np.ascontiguousarray(loadings.T)
    turned, squares = np.empty_like(rows), np.empty_like(rows)
    for _ in range(_MOST_TURNS):
        np.square(np.matmul(rotation.T, rows, out=turned), out=squares)
        squares -= squares.mean(axis=1, keepdims=True)
        left, _, right = np.linalg.svd(rows @ np.multiply(turned, squares, out=turned).T)
        rotation, before = left @ right, rotation
        if np.abs(rotation - before).max() < 1e-6:
            break
    return rotation


def rotate(projection: Projection, modes: int, weights: np.ndarray, sampled: np.ndarray) -> ModeSet:
    """Modes by falling variance: the EOFs, scaled by the share of their variance above the noise, rotated.

    Scaled by their singular values, they would give uncorrelated series, which mixes modes that drive each
    other. Left unscaled, those that are noise would mix with the true ones. Both make false links.
    """
    eofs, sizes, turn = np.linalg.svd(projection.loadings, full_matrices=False)
    if (found := int((sizes > _ROUNDING * sizes.max(initial=0)).sum())) < modes:
        raise InputError(
            f"the field's {len(eofs):,} usable cells and {sampled.sum():,} steps hold only {found} "
            f"independent patterns, not {modes}: ask for fewer modes"
        )
    noise = sizes[min(2 * modes, len(sizes) - 1)] if len(sizes) > modes else 0.0
    signal = np.maximum(1 - (noise / sizes[:modes]) ** 2, 0.01)
    eofs, series = eofs[:, :modes] * signal, projection.series @ turn[:modes].T / (sizes[:modes] * signal)
    held = ((series[sampled] * signal) ** 2).sum() / projection.squares
    rotation = varimax(eofs)
    rotation *= np.sign(((eofs @ rotation) ** 3).sum(axis=0))
    unsorted = standardised(projection, eofs @ rotation, series @ rotation, held, weights, sampled)
    order = np.argsort(-unsorted.explained, kind="stable")
    return ModeSet(unsorted.patterns[order], unsorted.series[:, order], unsorted.explained[order])


def standardised(
    projection: Projection,
    loadings: np.ndarray,
    series: np.ndarray,
    held: float,
    weights: np.ndarray,
    sampled: np.ndarray,
) -> ModeSet:
    """Modes from their area-weighted loadings and series, which together hold this share of the variance."""
    shares = (series[sampled] ** 2).sum(axis=0) * (loadings**2).sum(axis=0)
    series = np.where(2 * projection.area[:, None] < projection.area.max(), np.nan, series)
    scale, patterns = np.nanstd(series[sampled], axis=0), np.full((series.shape[1], len(weights)), np.nan)
    patterns[:, projection.cells] = (loadings * scale).T / np.sqrt(weights[projection.cells])
    return ModeSet(patterns, series / scale, shares * held / shares.sum())
