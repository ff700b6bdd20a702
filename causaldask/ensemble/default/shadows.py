"""Links that are too faint to tell from the misfit of a stronger path between the same two variables.

Whatever a model gets wrong about a path shows as a direct link beside it. Pairs with no such path are
never touched.
"""

from __future__ import annotations

import numpy as np

from causaldask.ensemble.default.vote import Electorate
from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import curvature


def shadowed(
    electorate: Electorate, p_values: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """From the adjusted p-values of the directed and of the same-step pairs, the shadows among each.

    Beside a stronger path, a link must pass at a stricter rate. Where a model needs curves it is only an
    approximation, however long the record, so there the link must also be large beside that path.
    """
    record, alpha, size = electorate.record, electorate.record.assumptions.alpha, len(p_values[0])
    approximate = np.zeros(size, bool)
    for target, model in electorate.baseline.models.items():
        approximate[target] = curvature(record, model) * model.count > constants.PLAINLY * constants.NOTABLE
    directed, same_step = (own <= alpha for own in p_values)
    # Each as a share of variance.
    direct = np.square(_sizes(electorate), dtype=np.float32).clip(1e-12) * directed
    together = np.square(electorate.baseline.correlation, dtype=np.float32) * (
        same_step | approximate | approximate[:, None]
    )
    np.fill_diagonal(together, 0)
    coupling = np.maximum(np.maximum(direct, direct.T), together)

    def is_shadow(pair: tuple[int, ...], own: float, p_value: float, beside: float) -> bool:
        cause, effect = pair
        stronger = max(np.minimum(coupling[cause], coupling[effect]).max(), beside) > constants.NOTABLE * own
        path = min(max((coupling[cause] * coupling[effect]).max(), beside), 0.5)
        faint = approximate[[cause, effect]].any() and own < constants.SHADOW * path / (1 - path)
        return bool(faint or (stronger and p_value > alpha * constants.BESIDE_A_PATH))

    lagged, within = np.zeros((2, size, size), bool)
    for pair in map(tuple, np.argwhere(same_step).tolist()):
        own, beside = electorate.same_step_strength[pair] ** 2, max(direct[pair], direct.T[pair])
        within[pair] = is_shadow(pair, own, p_values[1][pair], beside)
    for pair in map(tuple, np.argwhere(directed).tolist()):
        # Two variables that are linked within the step are no mere ends of a path, and the leader is the
        # likelier cause.
        leads = same_step[pair] and not within[pair] and direct[pair] > direct.T[pair]
        lagged[pair] = not leads and is_shadow(
            pair, direct[pair], p_values[0][pair], max(direct.T[pair], together[pair])
        )
    return lagged, within


def _sizes(electorate: Electorate) -> np.ndarray:
    """As the learners that see curves measure them, if there are any."""
    seeing = [
        opinion.size
        for opinion, sees in zip(electorate.opinions, electorate.sees_curves, strict=True)
        if sees
    ]
    return np.nan_to_num(np.fmax.reduce(seeing or [opinion.size for opinion in electorate.opinions]), nan=1)
