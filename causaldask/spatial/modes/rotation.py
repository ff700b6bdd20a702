"""From a field's projection to its varimax modes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from causaldask.errors import InputError
from causaldask.spatial.modes.tasks import Projection

_MOST_TURNS = 500
_ROUNDING = 1e-6  # of the largest singular value: single precision leaves less than this


class Rotated(NamedTuple):
    """Modes by falling variance. The field's anomalies are close to `series @ patterns`."""

    patterns: np.ndarray  # (mode, cell), in the field's units, NaN where a cell is left out
    series: np.ndarray  # (time, mode), with variance one in season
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


def rotate(projection: Projection, modes: int, weights: np.ndarray, in_season: np.ndarray) -> Rotated:
    """Rotate the EOFs, each scaled by the share of its variance that lies above the noise.

    Scaled by their singular values, they would give uncorrelated series, which mixes modes that drive each
    other. Left unscaled, those that are noise would mix with the true ones. Both make false links.
    """
    eofs, sizes, turn = np.linalg.svd(projection.loadings, full_matrices=False)
    if (found := int((sizes > _ROUNDING * sizes.max(initial=0)).sum())) < modes:
        raise InputError(
            f"the field's {len(eofs):,} usable cells and {in_season.sum():,} steps hold only {found} "
            f"independent patterns, not {modes}: ask for fewer modes"
        )
    noise = sizes[min(2 * modes, len(sizes) - 1)] if len(sizes) > modes else 0.0
    signal = np.maximum(1 - (noise / sizes[:modes]) ** 2, 0.01)
    eofs, series = eofs[:, :modes] * signal, projection.series @ turn[:modes].T / (sizes[:modes] * signal)
    held = ((series[in_season] * signal) ** 2).sum() / projection.squares
    rotation = varimax(eofs)
    eofs, series = eofs @ rotation, series @ rotation
    shares = (series[in_season] ** 2).sum(axis=0) * (eofs**2).sum(axis=0)
    shares *= held / shares.sum()
    series[2 * projection.area < projection.area.max()] = np.nan

    scale = np.nanstd(series[in_season], axis=0) * np.sign((eofs**3).sum(axis=0))
    patterns = np.full((modes, len(weights)), np.nan)
    patterns[:, projection.cells] = (eofs * scale).T / np.sqrt(weights[projection.cells])
    order = np.argsort(-shares, kind="stable")
    return Rotated(patterns[order], (series / scale)[:, order], shares[order])
