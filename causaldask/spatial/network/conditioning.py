"""What a link's target is given: its own past, the past around it, and the other links that end there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causaldask.spatial.network.atlas import Atlas, PatchLink
from causaldask.spatial.network.lattice import PatchLevel
from causaldask.spatial.network.patches import Patch, nearest
from causaldask.spatial.network.scratch import without_gaps
from causaldask.stats.least_squares import invert

FEWEST_SAMPLES = 30
_RUNNING_MEANS = (12, 48)  # steps: they stand for the memory beyond the last few values
_NEAREST_OF_A_SIZE = 48
_SMALLEST = 0.15  # of a patch's radius: the smallest patches that are looked at in its middle
_SURROUNDED_SOURCES = 2  # of the other links, the strongest first
_MOST_CHOSEN = 32


@dataclass(frozen=True, eq=False)
class Conditioning:
    steps: np.ndarray  # those that are used
    design: np.ndarray  # (condition, used step)
    chosen: int = 0  # how many of the conditions were picked by their fit

    @cached_property
    def _inverse(self) -> np.ndarray:
        return invert(self.design @ self.design.T)

    def residuals(self, series: np.ndarray) -> np.ndarray:
        """What the conditions leave of whole series, at the used steps. A gap counts as no anomaly."""
        values = without_gaps(series.take(self.steps, axis=-1))
        design = self.design.astype(values.dtype)
        values -= (values @ design.T @ self._inverse).astype(values.dtype) @ design
        return values

    def also(self, series: np.ndarray) -> Conditioning:
        """With more conditions, at the steps where these have values."""
        more = series[:, self.steps]
        kept = np.isfinite(more).all(axis=0)
        return Conditioning(self.steps[kept], np.vstack([self.design, more])[:, kept], self.chosen)


def own_conditions(
    atlas: Atlas, target: np.ndarray, others: Sequence[PatchLink], present: np.ndarray | bool = True
) -> Conditioning:
    """The target's past, and every lag of the other links' sources. A step needs the target's last value."""
    timeline, filled = atlas.timeline, without_gaps(target)
    steps = np.flatnonzero(timeline.effects & present & np.isfinite(target + timeline.lagged(target, 1)))
    columns = [np.ones(len(steps)), *(filled[steps - lag] for lag in range(1, timeline.depth + 1))]
    columns += [timeline.recent_mean(filled, length)[steps] for length in _RUNNING_MEANS]
    for other in others:
        source = without_gaps(atlas.series(other.source))
        columns += [
            source[steps - lag]
            for lag in range(max(other.lag - 1, 1), min(other.lag + 1, timeline.max_lag) + 1)
        ]
    return Conditioning(steps, np.array(columns))


def conditions_of(
    atlas: Atlas,
    link: PatchLink,
    target: np.ndarray,
    others: Sequence[PatchLink],
    present: np.ndarray | bool = True,
) -> Conditioning:
    """The target's own conditions, and the lagged patches near it or the other sources that predict it.

    The patches near the target carry the transport, however fast, and the other fields at that place. Those
    near the other sources make up for what their ellipses miss, which would leak along a chain.
    """
    given = own_conditions(atlas, target, others, present)
    places = [link.target, *(other.source for other in others[:_SURROUNDED_SOURCES])]
    near = np.unique(np.concatenate([_screened_around(atlas, place, link.source) for place in places]))
    if len(given.steps) < FEWEST_SAMPLES or not len(near):
        return given
    values = without_gaps(atlas.values.read(atlas.lattice.rows[near]))
    values /= np.maximum(np.abs(values).max(axis=1, keepdims=True), 1e-30)
    lagged = np.concatenate([np.roll(values, lag, axis=1) for lag in range(1, atlas.timeline.max_lag + 1)])
    # They are chosen with the source in the model, or any that the source also drives would take its place.
    with_source = given.also(without_gaps(atlas.timeline.lagged(atlas.series(link.source), link.lag))[None])
    chosen = _forward_selection(with_source.residuals(lagged), with_source.residuals(target))
    return replace(given.also(lagged[chosen]), chosen=len(chosen))


def _screened_around(atlas: Atlas, patch: Patch, source: Patch) -> np.ndarray:
    """The lattice's patches, of any field, at a patch's middle, and where it faces the source.

    Those that lie nearer to the source are left out, since they would stand for it.
    """
    outlines, found = atlas.patches.outlines, [np.empty(0, int)]
    here, there = outlines(patch), outlines(source)
    edge = here.edge_facing(there.centre)
    for layer in atlas.lattice.layers:
        size = atlas.patches.sizes[layer.size]
        # A coarser field's cell may be wider than the reach, and still be at this place.
        room = atlas.reach + (-size.radius if size.rank else size.radius)
        if size.radius >= _SMALLEST * here.radius:
            found.append(_nearest_within(layer, here.centre, here.radius + room))
        found.append(_nearest_within(layer, edge, room))
    numbers = np.concatenate(found)
    around = outlines(atlas.lattice.patches[numbers])
    return numbers[around.gap(there) >= np.minimum(around.gap(here), atlas.reach)]


def _nearest_within(layer: PatchLevel, place: np.ndarray, degrees: float) -> np.ndarray:
    near = np.flatnonzero(layer.points @ place > np.cos(np.radians(np.clip(degrees, 0, 180))))
    return layer.first + near[nearest(layer.points[near], place, _NEAREST_OF_A_SIZE)]


def _forward_selection(candidates: np.ndarray, target: np.ndarray) -> list[int]:
    """Add the best predictor while its t squared exceeds twice the logarithm of their number.

    That is about the largest that noise gives (Foster and George 1994).
    """
    target = (target / max(np.linalg.norm(target), 1e-300)).astype(np.float32)
    squares, cross, left = np.einsum("ij,ij->i", candidates, candidates), candidates @ target, 1.0
    rounding, least = 1e-4 * squares + 1e-8, 2 * np.log(max(len(candidates), 20)) / len(target)
    chosen, basis = list[int](), np.empty((0, len(target)), np.float32)
    while len(chosen) < min(_MOST_CHOSEN, len(target) // 10):
        gains = cross**2 / np.where(squares > rounding, squares, np.inf)
        if gains[best := int(gains.argmax())] <= least * max(left, 1e-6):
            break
        direction = candidates[best] - (basis @ candidates[best]) @ basis
        direction /= np.linalg.norm(direction)
        along, explained = candidates @ direction, direction @ target
        squares, cross, left = squares - along**2, cross - along * explained, left - explained**2
        chosen.append(best)
        basis = np.vstack([basis, direction])
    return chosen
