"""Links that are too faint to tell from the misfit of a stronger path between the same two variables."""

from __future__ import annotations

import numpy as np

from causaldask.ensemble.default.vote import Electorate
from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import curvature


def shadowed(
    electorate: Electorate, directed: np.ndarray, same_step: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Among the significant directed and same-step pairs.

    A model that needs curves is only an approximation, so it does not screen off all that another path
    carries, however long the record. Pairs with no such path, and linear systems, are never touched.
    """
    record, models = electorate.record, electorate.baseline.models
    approximate = np.zeros(len(directed), bool)
    for target, model in models.items():
        approximate[target] = curvature(record, model) * model.count > constants.PLAINLY * constants.NOTABLE
    if not approximate.any():
        return np.zeros_like(directed), np.zeros_like(directed)
    sizes = [
        o.size
        for o, sees in zip(electorate.opinions, electorate.sees_curves, strict=True)
        if sees or not any(electorate.sees_curves)
    ]
    direct = np.square(np.nan_to_num(np.fmax.reduce(sizes), nan=1), dtype=np.float32).clip(1e-12) * directed
    within = np.square(electorate.same_step_strength, dtype=np.float32) * same_step
    together = np.square(electorate.baseline.correlation, dtype=np.float32) * ~np.eye(len(direct), dtype=bool)
    coupling = np.maximum(np.maximum(direct, direct.T), together)
    found = np.zeros((2, *directed.shape), bool)
    for out, own, other in zip(
        found, (direct, within), (np.maximum(direct.T, together), 0 * within), strict=True
    ):
        for cause, effect in np.argwhere((own > 0) & (approximate | approximate[:, None])).tolist():
            path = min(max((coupling[cause] * coupling[:, effect]).max(), other[cause, effect]), 0.5)
            out[cause, effect] = own[cause, effect] < constants.SHADOW * path / (1 - path)
    return found[0], found[1]
