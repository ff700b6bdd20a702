"""The local flow: the first moment of each cell's stencil, smoothed as far as the record supports."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.spatial.neighbours import degrees_of
from causaldask.spatial.network.stencils import Stencils

_PASSES = (1, 2, 4, 8, 16, 32, 64)  # of averaging with the neighbours: the last spreads over 6 cells


@dataclass(frozen=True)
class CellFlow:
    """A row for each cell."""

    cells: np.ndarray
    estimates: np.ndarray  # (cell, all steps and each half, east and north), in degrees per step
    weight: np.ndarray
    persistence: np.ndarray


def cell_flow(points: np.ndarray, cells: np.ndarray, stencils: Stencils) -> CellFlow:
    """The share that comes from each neighbour, times the way from there to the cell."""
    here, there = (np.stack(degrees_of(points[own]), -1) for own in (cells[:, None], stencils.neighbours))
    ways = (here - there + 180) % 360 - 180
    # A cell counts for little if its neighbours lie to one side, as on a coast: it cannot show what comes
    # from the other. So does one whose neighbours are many degrees away, as they are across a pole.
    lengths = np.hypot(*ways.T).T
    directions = ways / np.maximum(lengths, 1e-9)[..., None]
    balance = 1 - np.hypot(*directions.sum(axis=1).T) / np.maximum(np.count_nonzero(lengths, axis=1), 1)
    spread = np.square(lengths).max(axis=1)
    weight = stencils.samples * (balance**4 + 1e-6) / np.where(spread > 0, spread, 1)
    return CellFlow(cells, np.einsum("hcn,cnd->chd", stencils.shares, ways), weight, stencils.persistence)


def no_flow() -> CellFlow:
    return CellFlow(np.empty(0, int), np.empty((0, 3, 2)), np.empty(0), np.empty(0))


def smoothed(neighbours: np.ndarray, *parts: CellFlow) -> CellFlow:
    """One field's flow, averaged with the neighbours while each half then predicts the other better."""
    from scipy.sparse import csr_array

    cells, estimates, weight, persistence = (
        np.concatenate([getattr(part, name) for part in parts]) for name in CellFlow.__annotations__
    )
    around = np.searchsorted(cells, np.column_stack([cells, neighbours[cells]]))
    weights = weight[around] + 1e-30
    weights[:, 1:] *= around[:, 1:] != around[:, :1]
    weights /= weights.sum(axis=1, keepdims=True)
    average = csr_array((weights.ravel(), around.ravel(), np.arange(len(cells) + 1) * around.shape[1]))

    def error(values: np.ndarray) -> float:
        return float(weight @ ((values[:, 1:] - estimates[:, :0:-1]) ** 2).sum(axis=(1, 2)))

    best = estimates
    for passes in np.diff(_PASSES, prepend=0):
        values = best.reshape(len(cells), -1)
        for _ in range(passes):
            values = average @ values
        if error(values.reshape(best.shape)) >= error(best):
            break
        best = values.reshape(best.shape)
    # The part of one half's flow that the other half bears out gives that of the whole (Spearman and Brown).
    borne_out, size = (
        weight @ (best[:, 1:] * own).sum(axis=(1, 2)) for own in (estimates[:, :0:-1], best[:, 1:])
    )
    half = np.clip(borne_out / max(size, 1e-300), 0, 1)
    return CellFlow(cells, best * 2 * half / (1 + half), weight, persistence)
