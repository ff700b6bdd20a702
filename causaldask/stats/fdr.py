"""Control of the false discovery rate."""

from __future__ import annotations

import numpy as np


def adjusted(p_values: np.ndarray, others: int = 0) -> np.ndarray:
    """Benjamini and Hochberg's (1995) adjusted p-values, in the same shape. NaN is no test.

    `others` is the number of further tests, whose p-values count as 1.
    """
    tested = ~np.isnan(p_values)
    given = p_values[tested]
    falling = np.argsort(-given)
    given[falling] = np.minimum.accumulate(
        given[falling] * (len(given) + others) / np.arange(len(given), 0, -1)
    )
    result = np.full(p_values.shape, np.nan)
    result[tested] = given.clip(max=1)
    return result
