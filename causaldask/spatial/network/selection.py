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
    return [links[number] for number in np.flatnonzero(near).tolist()]


def conditions_among(
    atlas: Atlas, link: PatchLink, others: Sequence[PatchLink]
) -> tuple[list[PatchLink], list[PatchLink]]:
    """The links into its target, and those into its source from elsewhere: one within it is its own past."""
    into_source = ending_at(atlas, link.source, others)
    within = atlas.same_place(np.array([link.source]), link_table(into_source)[SOURCE])[0]
    return ending_at(atlas, link.target, others), [into_source[number] for number in np.flatnonzero(~within)]


def surest_first(evidence: dict[PatchLink, LinkEvidence]) -> dict[PatchLink, LinkEvidence]:
    return dict(sorted(evidence.items(), key=lambda item: (item[1].p_value, -abs(item[1].strength))))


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
            conditions = conditions_among(atlas, link, [other for other in links if other != link])
            evidence[link], given[link] = link_evidence(atlas, link, *conditions), set().union(*conditions)
        evidence = surest_first(evidence)
        if not links or evidence[weakest := next(reversed(evidence))].p_value <= atlas.alpha:
            return evidence
        links = [link for link in links if link != weakest]
        evidence = {link: evidence[link] for link in links if weakest not in given[link]}
