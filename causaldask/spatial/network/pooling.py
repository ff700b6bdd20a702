"""Area-weighted means of sites, with gaps."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from causaldask.spatial.network.scratch import SeriesFile, without_gaps

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def pooled(weights: np.ndarray | csr_array, values: np.ndarray) -> np.ndarray:
    """A mean of the values that are present, for each row of weights.

    A step is a gap in the mean if it has under half of the area that the mean usually has.
    """
    weights, filled = (weights / weights.max()).astype(np.float32), without_gaps(values)
    if filled is values:
        return weights @ values / weights.sum(axis=1)[:, None]
    area = weights @ np.isfinite(values).astype(np.float32)
    usual = area.sum(axis=1, keepdims=True) / np.maximum((area > 0).sum(axis=1, keepdims=True), 1)
    return weights @ filled / np.where(2 * area > usual, area, np.float32("nan"))


def write_means(values: SeriesFile, first_row: int, weights: csr_array) -> None:
    """Add rows to the file that are means of its earlier rows."""
    used = np.unique(weights.indices)
    values.write(first_row, pooled(weights[:, used], values.read(used)))
