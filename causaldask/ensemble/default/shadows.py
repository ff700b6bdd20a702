"""Links that are too faint to tell from the misfit of a stronger path between the same two variables.

Whatever a model gets wrong about a path shows as a direct link beside it. Pairs with no such path are
never touched.
"""

from __future__ import annotations

import numpy as np

from causaldask.ensemble.default.vote import Electorate
from causaldask.learners.pooled import constants


def shadowed(
    electorate: Electorate, p_values: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """From the adjusted p-values of the directed and of the same-step pairs, the shadows among each.

    Beside a stronger path, a link must pass at a stricter rate. Where a model needs curves it is only an
    approximation, however long the record, so there the link must also be large beside that path.
    """
    pairs, alpha = electorate.pairs, electorate.record.assumptions.alpha
    approximate, reverse = np.zeros(pairs.size, bool), pairs.reverse
    for target, model in electorate.baseline.models.items():
        approximate[target] = model.curvature * model.count > constants.PLAINLY * constants.NOTABLE
    approximate = approximate[pairs.cause] | approximate[pairs.effect]
    directed, same_step = (own <= alpha for own in p_values)
    # Each as a share of variance.
    direct = np.square(_sizes(electorate), dtype=np.float32).clip(1e-12) * directed
    together = (
        np.square(electorate.correlation, dtype=np.float32)
        * (same_step | approximate)
        * (pairs.cause != pairs.effect)
    )
    coupling = np.maximum(np.maximum(direct, direct[reverse]), together)

    def is_shadow(at: int, own: float, p_value: float, beside: float) -> bool:
        legs = np.zeros((2, pairs.size), np.float32)
        for leg, places in zip(legs, map(pairs.out_of, pairs[at]), strict=True):
            leg[pairs.effect[places]] = coupling[places]
        stronger = max(np.minimum(*legs).max(), beside) > constants.NOTABLE * own
        path = min(max((legs[0] * legs[1]).max(), beside), 0.5)
        faint = approximate[at] and own < constants.SHADOW * path / (1 - path)
        return bool(faint or (stronger and p_value > alpha * constants.BESIDE_A_PATH))

    # The others pass whatever lies beside them.
    doubtful = [
        own & (approximate | (p > alpha * constants.BESIDE_A_PATH))
        for own, p in zip((directed, same_step), p_values, strict=True)
    ]
    lagged, within = np.zeros((2, len(pairs)), bool)
    for at in np.flatnonzero(doubtful[1]).tolist():
        own, beside = electorate.same_step_strength[at] ** 2, max(direct[at], direct[reverse[at]])
        within[at] = is_shadow(at, own, p_values[1][at], beside)
    # Two variables that are linked within the step are no mere ends of a path, and the leader is the
    # likelier cause.
    leads = same_step & ~within & (direct > direct[reverse])
    for at in np.flatnonzero(doubtful[0] & ~leads).tolist():
        lagged[at] = is_shadow(at, direct[at], p_values[0][at], max(direct[reverse[at]], together[at]))
    return lagged, within


def _sizes(electorate: Electorate) -> np.ndarray:
    """As the learners that see curves measure them, if there are any."""
    sizes = np.array([opinion.lagged.size for opinion in electorate.opinions])
    seeing = np.array(electorate.sees_curves)
    return np.nan_to_num(np.fmax.reduce(sizes[seeing] if seeing.any() else sizes), nan=1)
