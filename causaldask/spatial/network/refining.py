"""From a hit of the screen to the patches that show its link best."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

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
from causaldask.spatial.network.selection import conditions_among, ending_at
from causaldask.spatial.network.significance import LinkEvidence, link_evidence

_MOST_MOVES = 6
# A link is given up if its p-value, with the search allowed for, is this many times alpha after one move.
_HOPELESS = 1000
_SAFELY = 1000  # how far below alpha a rough p-value must lie for the exact test to pass as well


@dataclass(frozen=True)
class RefinedLinks:
    links: np.ndarray  # as `link_table` has them
    p_values: np.ndarray


class _Fits(NamedTuple):
    """Patches that might take the place of one end of a link."""

    patches: np.ndarray
    log_p: np.ndarray  # rough, with the search allowed for
    effect: np.ndarray  # area times the sum of squares that the link explains

    @property
    def surest(self) -> Patch:
        return Patch(*self.patches[self.log_p.argmin()].tolist())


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


def widened(links: np.ndarray, number: int, atlas: Atlas) -> tuple[PatchLink, LinkEvidence] | None:
    """One of the links, with the significant target that holds the most of its effect. None if it has that.

    Where the noise is smooth, any cell of a true target shows the link about as well as the whole does. The
    p-values hold for all patches at once, so any significant one may be reported.
    """
    others = list(map(PatchLink.of, links))
    link = first = others.pop(number)
    given = conditions_of(atlas, link, atlas.series(link.target), ending_at(atlas, link.target, others))
    for _ in range(_MOST_MOVES):
        fits = _fit_targets(atlas, link, given)
        held = np.where(fits.log_p <= np.log(atlas.alpha / _SAFELY), fits.effect, 0)
        best = Patch(*fits.patches[held.argmax()].tolist())
        if not held.any() or best == link.target:
            break
        link = link._replace(target=best)
    if link == first:
        return None
    evidence = link_evidence(atlas, link, *conditions_among(atlas, link, others))
    return (link, evidence) if evidence.p_value <= atlas.alpha else None


def _climb(atlas: Atlas, link: PatchLink, known: Sequence[PatchLink]) -> PatchLink | None:
    """Move, resize and reshape each end in turn, for as long as that lowers the p-value."""
    for move in range(_MOST_MOVES):
        before, target, others = link, atlas.series(link.target), ending_at(atlas, link.target, known)
        # Most hits are chance, and end after a first move that is spared the choice of local conditions.
        given = conditions_of(atlas, link, target, others) if move else own_conditions(atlas, target, others)
        if len(given.steps) < FEWEST_SAMPLES:
            return None
        link = _move_source(atlas, link, given, given.residuals(target))
        fits = _fit_targets(atlas, link, given)
        if fits.log_p.min() > np.log(_HOPELESS * atlas.alpha):
            return None
        link = link._replace(target=fits.surest)
        if move and link == before:
            break
    return link


def _move_source(atlas: Atlas, link: PatchLink, given: Conditioning, target: np.ndarray) -> PatchLink:
    def fit(series: np.ndarray, lag: int = link.lag) -> tuple[np.ndarray, np.ndarray]:
        residuals = given.residuals(np.roll(series, lag, axis=1))
        return _correlations(residuals, target), _dots(residuals, residuals)

    source = _fit_around(atlas, link.source, link.target, given, fit).surest
    series = atlas.series(source)[None]
    lag = max(range(1, atlas.timeline.max_lag + 1), key=lambda lag: abs(fit(series, lag)[0][0]))
    return PatchLink(source, link.target, lag)


def _fit_targets(atlas: Atlas, link: PatchLink, given: Conditioning) -> _Fits:
    source = given.residuals(atlas.timeline.lagged(atlas.series(link.source), link.lag))

    def fit(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each patch is given its own last value as well."""
        now, last = given.residuals(series), given.residuals(np.roll(series, 1, axis=1))
        # Where the conditions hold that value already, only rounding is left of it.
        last[_dots(last, last) < 1e-6 * _dots(now, now)] = 0
        direct, past, shared = (
            _correlations(now, source),
            _correlations(now, last),
            _correlations(last, source),
        )
        left = np.maximum(1 - past**2, 1e-6)
        return (direct - past * shared) / np.sqrt(left * np.maximum(1 - shared**2, 1e-6)), left * _dots(
            now, now
        )

    return _fit_around(atlas, link.target, link.source, given, fit)


def _fit_around(
    atlas: Atlas,
    patch: Patch,
    other_end: Patch,
    given: Conditioning,
    fit: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
) -> _Fits:
    """`fit` gives each of some series' partial correlation with the other end, and its sum of squares."""
    from scipy.special import log_ndtr

    patches, parts = atlas.patches, [_Fits(np.array([patch]), np.array([np.inf]), np.zeros(1))]
    for options in patches.around(patch):
        options = options[~atlas.local(patches.outlines(options), patches.outlines(other_end))]
        if len(options):
            sites, weights = patches.members(options)
            series = without_gaps(pooled(weights, atlas.values.read(sites)))
            scale = max(float(np.abs(series).max()), 1e-30)
            correlations, squares = fit(series / scale)
            z = np.sqrt(
                -(len(given.steps) - len(given.design)) * np.log(np.maximum(1 - correlations**2, 1e-9))
            )
            log_p = np.log(2) + log_ndtr(-z) + atlas.cost(options, other_end)
            parts.append(_Fits(options, log_p, weights.sum(axis=1) * correlations**2 * squares * scale**2))
    return _Fits(*map(np.concatenate, zip(*parts, strict=True)))


def _dots(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.einsum("...t,...t", one, other).astype(float)


def _correlations(series: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of each row with one series, or with its own row of `other`."""
    other = (other / max(np.abs(other).max(), 1e-300)).astype(series.dtype) if other.ndim == 1 else other
    return _dots(series, other) / np.sqrt(np.maximum(_dots(series, series) * _dots(other, other), 1e-300))
