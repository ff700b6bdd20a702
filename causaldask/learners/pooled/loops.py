"""The parts of a graph in which a hidden driver, or measurement error, could be at work."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline, causes_in, curvature
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.screens import scores
from causaldask.learners.pooled.terms import BACKGROUND, price

MOST_VARIABLES = 36  # of one part


def looped_parts(record: Record, baseline: Baseline) -> Iterator[tuple[np.ndarray, int]]:
    """Connected sets of nearly linear, well observed variables with more links than a tree; and how many.

    Of a set that is too large to fit, only the links in triangles are followed.
    """
    links = _apparent_links(record, baseline)
    for part in _connected(links):
        among = links[np.ix_(part, part)]
        if len(part) > MOST_VARIABLES:
            linked = ((among + among.T) > 0).astype(np.float32)
            among = among * (linked @ linked > 0)
        for core in _connected(among):
            if len(core) <= min(count := int(among[np.ix_(core, core)].sum()), MOST_VARIABLES):
                yield part[core], count


def _connected(links: np.ndarray) -> list[np.ndarray]:
    from scipy.sparse.csgraph import connected_components

    labels = connected_components(links, directed=False)[1]
    return [np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) > 1)]


def _apparent_links(record: Record, baseline: Baseline) -> np.ndarray:
    """By pair, how many of these it has: a lagged link, one within the step, and slow swings in common."""
    terms, models, block = record.terms, baseline.models, 2 * min(constants.BACKGROUND_STEPS)
    links, targets = np.triu(baseline.neighbours).astype(np.float32), list(models)
    errors = np.array([model.errors for model in models.values()])
    slow = np.zeros(links.shape, bool)
    if (blocks := errors.shape[1] // block) >= constants.FEWEST_ROWS / 2:
        means = errors[:, : blocks * block].reshape(len(errors), blocks, block).sum(axis=2)
        slow[np.ix_(targets, targets)] = scores(means, means) > price(
            min(record.assumptions.level, 0.05) * 2 / max(len(targets) / 2, 1)
        )
    for target, model in models.items():
        links[causes_in(terms, model), target] += 1
        slow[terms.sources[model.columns[terms.rows[model.columns, 2] == BACKGROUND], 0], target] = True
    links += np.triu((slow | slow.T) & ~baseline.neighbours, 1)
    known = np.count_nonzero(errors, axis=1)
    unfit = np.array(targets)[known < max(known.max() / 2, constants.SHAPE_ROWS)].tolist()
    unfit += [
        target for target, model in models.items() if curvature(record, model) > constants.NEARLY_LINEAR
    ]
    links[unfit], links[:, unfit] = 0, 0
    return links
