"""The parts of a graph in which a hidden driver, or measurement error, could be at work."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.dispatch import Dispatch, Pending, stacked
from causaldask.learners.pooled.models import causes_in
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.screens import scores
from causaldask.learners.pooled.terms import BACKGROUND, price

FEW_VARIABLES = 12  # of a part that is quick to fit whole
SWING = 2 * min(constants.BACKGROUND_STEPS)  # the steps over which errors are summed, to show slow swings
Part = tuple[np.ndarray, int]  # its variables, and the number of links among them


def looped_parts(dispatch: Dispatch, title: str, baseline: Pending) -> Pending:
    """A list of the connected sets of nearly linear, well observed variables with more links than a tree."""
    swings = dispatch.by_target(title, _swings, baseline, join=stacked)
    return dispatch.once(
        title, _parts, baseline, dispatch.by_target(title, _swinging_together, baseline, swings)
    )


def _swings(record: Record, targets: range, baseline: Baseline) -> np.ndarray:
    """By (target, block of steps), the sum of its errors."""
    blocks = len(record.sample.sampled) // SWING
    swings = np.zeros((len(targets), blocks), np.float32)
    for row, target in zip(swings, targets, strict=True):
        if model := baseline.models.get(target):
            row[:] = model.errors[: blocks * SWING].reshape(blocks, SWING).sum(axis=1)
    return swings


def _swinging_together(
    record: Record, targets: range, baseline: Baseline, swings: np.ndarray
) -> dict[int, list[int]]:
    """By target, the variables that share its slow swings."""
    terms, models, shared = record.terms, baseline.models, {}
    bar = price(min(record.assumptions.level, 0.05) * 2 / max(len(models) / 2, 1))
    together = (scores(swings[targets], swings) > bar) & (swings.shape[1] >= constants.FEWEST_ROWS / 2)
    for row, target in zip(together, targets, strict=True):
        if model := models.get(target):
            row[terms.sources[model.columns[terms.rows[model.columns, 2] == BACKGROUND], 0]] = True
            shared[target] = np.flatnonzero(row & ~baseline.neighbours[target]).tolist()
    return shared


def _parts(record: Record, baseline: Baseline, slow: dict[int, list[int]]) -> list[Part]:
    """A false link closes a triangle, or doubles another. In a large set, only such links are followed."""
    links, parts = _apparent_links(record, baseline, slow), []
    for part in _connected(links):
        among = links[part][:, part]
        linked = among + among.T
        suspects = among * ((linked @ linked > 0) + (linked > 1))
        among = suspects if len(part) > FEW_VARIABLES else among
        for core in _connected(among) if suspects.sum() else ():
            if len(core) <= (count := int(among[core][:, core].sum())):
                parts.append((part[core], count))
    return parts


def _connected(links: Any) -> Iterator[np.ndarray]:
    from scipy.sparse.csgraph import connected_components

    labels = connected_components(links, directed=False)[1]
    return (np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) > 1))


def _apparent_links(record: Record, baseline: Baseline, slow: dict[int, list[int]]) -> Any:
    """A sparse count by pair of these: a lagged link, one within the step, and slow swings in common."""
    from scipy.sparse import csr_array

    size, models, pairs = record.terms.variables, baseline.models, baseline.pairs
    known = {target: np.count_nonzero(model.errors) for target, model in models.items()}
    enough, fit = max(max(known.values()) / 2, constants.SHAPE_ROWS), np.ones(size, bool)
    fit[[v for v, own in models.items() if known[v] < enough or own.curvature > constants.NEARLY_LINEAR]] = (
        False
    )
    links = [(cause, target) for target, model in models.items() for cause in causes_in(record.terms, model)]
    links += [
        pairs[at] for at in np.flatnonzero(baseline.neighbours[pairs.at] & (pairs.cause < pairs.effect))
    ]
    links += {(min(v, target), max(v, target)) for target, own in slow.items() for v in own if v != target}
    ends = np.array(links, int).reshape(-1, 2)
    ends = ends[fit[ends].all(axis=1)]
    return csr_array((np.ones(len(ends)), tuple(ends.T)), (size, size))
