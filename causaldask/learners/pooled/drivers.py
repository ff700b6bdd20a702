"""Starting values for one more hidden driver, from what a system leaves unexplained."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.stats.whittle import COEFFICIENT, System

FAST_MEMORY, SLOW_MEMORY = 0.3, 0.95  # where the fits start
SLOW = np.pi / min(constants.BACKGROUND_STEPS) / 2  # the frequencies at which a slow driver shows


def with_a_driver(system: System, lags: int) -> Iterator[System]:
    """With a fast driver at unequal delays, and with a slow one, where three variables share such a
    pattern.
    """
    spectrum, after = system.spectrum, system.residual_correlation(lags)
    both_ways = np.concatenate([after.transpose(1, 0, 2)[..., :0:-1], after], axis=2)
    if pattern := shared_pattern(both_ways, 2 * spectrum.counts.sum(), constants.PLAINLY):
        variables, delays, loadings = pattern
        yield _added(system, variables, delays, loadings, 1 - loadings**2, FAST_MEMORY)
    slow_count = 2 * spectrum.counts[spectrum.frequencies < SLOW].sum()
    if slow_count and (
        pattern := shared_pattern(system.residual_correlation(1, SLOW), slow_count, constants.NOTABLE)
    ):
        variables, delays, loadings = pattern
        yield _added(
            system, variables, delays, loadings / np.sqrt(1 - loadings**2) * SLOW / 2, 1, SLOW_MEMORY
        )


def _added(
    system: System,
    variables: np.ndarray,
    lags: np.ndarray,
    loadings: np.ndarray,
    left: np.ndarray | int,
    memory: float,
) -> System:
    """`loadings` are in standard deviations of the variables' innovations, which keep the share `left`."""
    driver, values = system.states, system.values.copy()
    effects = np.column_stack(np.broadcast_arrays(COEFFICIENT, variables, driver, lags))
    slopes = loadings * np.sqrt(values[variables])
    values[variables] *= left
    parameters = np.vstack([system.parameters, effects, [COEFFICIENT, driver, driver, 1]])
    return System(system.spectrum, driver + 1, parameters, np.r_[values, slopes, memory])


def shared_pattern(
    correlation: np.ndarray, count: float, needed: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """The variables that all correlate best once each is shifted; their lags and loadings.

    None if under three.
    """
    size, longest = len(correlation), correlation.shape[2] // 2
    one, other = np.ogrid[:size, :size]
    best, found = 0.0, None
    for pivot in range(size):
        lags = np.abs(correlation[pivot]).argmax(axis=1) - longest
        lags[pivot] = 0
        apart = lags[other] - lags[one]
        matrix = (
            correlation[one, other, apart.clip(-longest, longest) + longest]
            * (abs(apart) <= longest)
            * (one != other)
        )
        signs = np.where(matrix[pivot] < 0, -1, 1)
        matrix *= np.outer(signs, signs)
        clique = [pivot, int(np.argmax((np.minimum(matrix, matrix[pivot]).max(axis=1)) * matrix[pivot]))]
        while (weakest := matrix[clique].min(axis=0)).max() > max(
            np.sqrt(needed / count), matrix[clique[0], clique[1]] / 4
        ):
            clique.append(int(np.argmax(weakest)))
        among = matrix[np.ix_(clique, clique)]
        if len(clique) > 2 and (triangles := np.trace(among @ among @ among)) > best:
            loadings = (among.sum(axis=1) / np.sqrt(among.sum() * (1 - 1 / len(clique)))).clip(max=0.85)
            best, found = (
                triangles,
                (np.array(clique), lags[clique] - lags[clique].min(), loadings * signs[clique]),
            )
    return found
