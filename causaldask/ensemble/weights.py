"""Weights from forecast errors: the three heuristics of Oliveira et al. (2023)."""

from __future__ import annotations

import numpy as np


def weigh(errors: np.ndarray, heuristic: str) -> np.ndarray:
    """A weight per voter, summing to one. Where errors count, a voter without one (NaN) gets none."""
    scored = np.isfinite(errors)
    if heuristic == "equal" or not scored.any():
        return np.full(len(errors), 1 / len(errors))
    known = errors[scored]
    if heuristic == "top-half":
        # With an odd count the middle voter is in, and so is any that ties with the last one in.
        share = (known <= np.sort(known)[(len(known) - 1) // 2]).astype(float)
    else:
        share = known.sum() - known if len(known) > 1 and known.any() else np.ones(len(known))
    weights = np.zeros(len(errors))
    weights[scored] = share / share.sum()
    return weights
