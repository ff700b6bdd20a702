"""Choose among the links that were found, so that each holds given the others."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from causaldask.spatial.network.atlas import SOURCE, TARGET, Atlas, PatchLink, link_table
from causaldask.spatial.network.patches import Patch
from causaldask.spatial.network.significance import LinkEvidence, link_evidence


def ending_at(atlas: Atlas, patch: Patch, links: Sequence[PatchLink]) -> list[PatchLink]:
    """The links whose target is at the patch or beside it."""
    if not links:
        return []
    near = atlas.same_place(np.array([patch]), link_table(list(links))[TARGET])[0]
    return [links[number] for number in np.flatnonzero(near)]


def _driving(atlas: Atlas, patch: Patch, links: Sequence[PatchLink]) -> list[PatchLink]:
    """The links that end at a patch and start elsewhere. One within a large patch is only its own past."""
    ending = ending_at(atlas, patch, links)
    within = atlas.same_place(np.array([patch]), link_table(ending)[SOURCE])[0]
    return [ending[number] for number in np.flatnonzero(~within)]


def distinct(atlas: Atlas, links: np.ndarray) -> np.ndarray:
    """The numbers of the links in a table that join other places than any earlier one that is kept."""
    left, kept = np.arange(len(links)), []
    while len(left):
        kept.append(left[0])
        first, left = links[left[:1]], left[1:]
        same = atlas.same_place(first[TARGET], links[left][TARGET])[0]
        same[same] = atlas.same_place(first[SOURCE], links[left[same]][SOURCE])[0]
        left = left[~same]
    return np.array(kept, int)


def admitted(atlas: Atlas, known: list[PatchLink], found: list[PatchLink]) -> list[PatchLink]:
    """Those of `found`, the strongest first, that are new and hold given the known and the stronger ones."""
    links = list(known)
    for link in found:
        others = ending_at(atlas, link.target, links)
        if atlas.same_place(np.array([link.source]), link_table(others)[SOURCE]).any():
            continue
        # It was tested given the known links when it was refined.
        if set(others) <= set(known) or link_evidence(atlas, link, others).p_value <= atlas.alpha:
            links.append(link)
    return links[len(known) :]


def pruned(atlas: Atlas, links: list[PatchLink]) -> dict[PatchLink, LinkEvidence]:
    """Test each link given all the others, and drop the weakest until all hold."""
    evidence: dict[PatchLink, LinkEvidence] = {}
    given: dict[PatchLink, set[PatchLink]] = {}
    while True:
        for link in (link for link in links if link not in evidence):
            others = [other for other in links if other != link]
            conditions = ending_at(atlas, link.target, others), _driving(atlas, link.source, others)
            evidence[link], given[link] = link_evidence(atlas, link, *conditions), set().union(*conditions)
        ranked = sorted(links, key=lambda link: (evidence[link].p_value, -abs(evidence[link].strength)))
        if not links or evidence[ranked[-1]].p_value <= atlas.alpha:
            return {link: evidence[link] for link in ranked}
        links = [link for link in links if link != ranked[-1]]
        evidence = {link: evidence[link] for link in links if ranked[-1] not in given[link]}
