"""From a hit of the screen to the patches that show its link best."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from causaldask.spatial.network.atlas import Atlas, PatchLink, link_table
from causaldask.spatial.network.conditioning import (
    FEWEST_SAMPLES,
    Conditioning,
    conditions_of,
    own_conditions,
)
from causaldask.spatial.network.patches import Patch
from causaldask.spatial.network.pooling import pooled
from causaldask.spatial.network.scratch import without_gaps
from causaldask.spatial.network.selection import ending_at
from causaldask.spatial.network.significance import link_evidence

_MOST_MOVES = 6
# A link is given up if its p-value, with the search allowed for, is this many times alpha after one move.
_HOPELESS = 1000


@dataclass(frozen=True)
class RefinedLinks:
    links: np.ndarray  # as `link_table` has them
    p_values: np.ndarray


def refine(hits: np.ndarray, known: np.ndarray, atlas: Atlas) -> RefinedLinks:
    """The hits that are significant once their patches are fitted, given the `known` links."""
    links, p_values, accepted = [], [], list(map(PatchLink.of, known))
    for hit in map(PatchLink.of, hits):
        if link := _climb(atlas, hit, accepted):
            p_value = link_evidence(atlas, link, ending_at(atlas, link.target, accepted)).p_value
            if p_value <= atlas.alpha:
                links.append(link)
                p_values.append(p_value)
    return RefinedLinks(link_table(links), np.array(p_values))


def _climb(atlas: Atlas, link: PatchLink, known: Sequence[PatchLink]) -> PatchLink | None:
    """Move, resize and reshape each end in turn, for as long as that lowers the p-value."""
    for move in range(_MOST_MOVES):
        before, target, others = link, atlas.series(link.target), ending_at(atlas, link.target, known)
        # Most hits are chance, and end after a first move that is spared the choice of local conditions.
        given = conditions_of(atlas, link, target, others) if move else own_conditions(atlas, target, others)
        if len(given.steps) < FEWEST_SAMPLES:
            return None
        link, _ = _move_source(atlas, link, given, given.residuals(target))
        link, log_p = _move_target(atlas, link, given)
        if log_p > np.log(_HOPELESS * atlas.alpha):
            return None
        if move and link == before:
            break
    return link


def _move_source(
    atlas: Atlas, link: PatchLink, given: Conditioning, target: np.ndarray
) -> tuple[PatchLink, float]:
    def correlations(series: np.ndarray, lag: int) -> np.ndarray:
        return _correlations(given.residuals(np.roll(series, lag, axis=1)), target)

    source, log_p = _best_around(
        atlas, link.source, link.target, given, lambda own: correlations(own, link.lag)
    )
    series = atlas.series(source)[None]
    lag = max(range(1, atlas.timeline.max_lag + 1), key=lambda lag: abs(correlations(series, lag)[0]))
    return PatchLink(source, link.target, lag), log_p


def _move_target(atlas: Atlas, link: PatchLink, given: Conditioning) -> tuple[PatchLink, float]:
    source = given.residuals(atlas.timeline.lagged(atlas.series(link.source), link.lag))

    def correlations(series: np.ndarray) -> np.ndarray:
        """Each patch is given its own last value as well."""
        now, last = given.residuals(series), given.residuals(np.roll(series, 1, axis=1))
        # Where the conditions hold that value already, only rounding is left of it.
        last[_dots(last, last) < 1e-6 * _dots(now, now)] = 0
        direct, past, shared = (
            _correlations(now, source),
            _correlations(now, last),
            _correlations(last, source),
        )
        return (direct - past * shared) / np.sqrt(np.maximum((1 - past**2) * (1 - shared**2), 1e-6))

    target, log_p = _best_around(atlas, link.target, link.source, given, correlations)
    return link._replace(target=target), log_p


def _best_around(
    atlas: Atlas,
    patch: Patch,
    other_end: Patch,
    given: Conditioning,
    correlations: Callable[[np.ndarray], np.ndarray],
) -> tuple[Patch, float]:
    """The best patch that is still far from the other end, and the logarithm of its rough p-value."""
    from scipy.special import log_ndtr

    patches, best = atlas.patches, (patch, np.inf)
    for options in patches.around(patch):
        options = options[~atlas.local(patches.outlines(options), patches.outlines(other_end))]
        if len(options):
            sites, weights = patches.members(options)
            series = without_gaps(pooled(weights, atlas.values.read(sites)))
            series /= max(np.abs(series).max(), 1e-30)
            unexplained = np.maximum(1 - correlations(series) ** 2, 1e-9)
            z = np.sqrt(-(len(given.steps) - len(given.design)) * np.log(unexplained))
            log_p = np.log(2) + log_ndtr(-z) + atlas.cost(options, other_end)
            if log_p.min() < best[1]:
                best = Patch(*options[log_p.argmin()].tolist()), float(log_p.min())
    return best


def _dots(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.einsum("...t,...t", one, other).astype(float)


def _correlations(series: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of each row with one series, or with its own row of `other`."""
    other = (other / max(np.abs(other).max(), 1e-300)).astype(series.dtype) if other.ndim == 1 else other
    return _dots(series, other) / np.sqrt(np.maximum(_dots(series, series) * _dots(other, other), 1e-300))
