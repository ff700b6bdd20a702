"""What a search found, as plain arrays that a run store can keep."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from causaldask.spatial.neighbours import degrees_of, separation
from causaldask.spatial.network.atlas import Atlas, PatchLink
from causaldask.spatial.network.flow import CellFlow
from causaldask.spatial.network.patches import Patch
from causaldask.spatial.network.significance import LinkEvidence

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class NetworkFindings:
    """Cells are numbered through all fields. The ends are each link's source and then its target."""

    flow: np.ndarray  # (east, north and persistence, cell)
    lags: np.ndarray
    evidence: np.ndarray  # (link, the fields of LinkEvidence)
    centres: np.ndarray  # (end, longitude and latitude)
    cells: np.ndarray  # of each end in turn
    cell_counts: np.ndarray
    series: np.ndarray  # (series, step)
    series_of_end: np.ndarray
    reach: float
    account: str  # a line for each thing that was done

    @classmethod
    def of(
        cls,
        atlas: Atlas,
        block_weights: Sequence[csr_array],
        flows: Sequence[CellFlow],
        links: Mapping[PatchLink, LinkEvidence],
        account: Sequence[str],
    ) -> NetworkFindings:
        from scipy.sparse import eye_array, vstack

        sites, count = atlas.patches.sites, len(atlas.lattice.cell_neighbours)
        flow = np.full((3, count), np.nan, np.float32)
        for own in flows:
            flow[:, own.cells] = np.where(own.weight > 0, [*own.estimates[:, 0].T, own.persistence], np.nan)
        ends = [patch for link in links for patch in (link.source, link.target)]
        cells_of_site = vstack([eye_array(count, format="csr"), *block_weights], "csr")
        cells = [cells_of_site[atlas.patches.members(np.array([patch]))[0]].indices for patch in ends]
        with_series, series_of_end = _shared_series(atlas, ends)
        return cls(
            flow,
            np.array([link.lag for link in links], int),
            np.reshape(list(links.values()), (-1, len(LinkEvidence._fields))),
            np.reshape([degrees_of(sites.area[own] @ sites.points[own]) for own in cells], (-1, 2)).round(6),
            np.concatenate([np.empty(0, int), *cells]),
            np.array([len(own) for own in cells], int),
            np.reshape([atlas.series(patch) for patch in with_series], (-1, atlas.timeline.steps)),
            np.array(series_of_end, int),
            atlas.reach,
            "\n".join(account),
        )


def _shared_series(atlas: Atlas, ends: list[Patch]) -> tuple[list[Patch], list[int]]:
    """Patches that each hold the other's centre, such as the two in the middle of a chain, share a series."""
    patches, numbers = atlas.patches, []
    firsts: list[Patch] = []
    for patch in ends:
        own, theirs = patches.outlines(patch), patches.outlines(np.array([*firsts, patch]))
        within = np.minimum(own.towards(theirs.centre), theirs.towards(own.centre))
        same_field = np.array([patches.field(other) for other in (*firsts, patch)]) == patches.field(patch)
        numbers.append(int(np.argmax(same_field & (separation(own.centre, theirs.centre) <= within))))
        firsts += [patch] * (numbers[-1] == len(firsts))
    return firsts, numbers
