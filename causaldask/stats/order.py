"""The largest of many values."""

from __future__ import annotations

import numpy as np


def largest(values: np.ndarray, count: int, above: float = -np.inf) -> np.ndarray:
    """The places of the `count` largest, falling, without sorting the rest. Ties go to the earlier."""
    least = np.partition(values, -count)[-count] if count < len(values) else -np.inf
    near = np.flatnonzero((values >= least) & (values > above))
    return near[np.argsort(-values[near], kind="stable")[:count]]
