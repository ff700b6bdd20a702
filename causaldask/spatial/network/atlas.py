"""All that a task of the search needs: the patches, their series, and the time steps."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causaldask.spatial.network.lattice import Lattice
from causaldask.spatial.network.patches import Outlines, Patch, Patches
from causaldask.spatial.network.pooling import pooled
from causaldask.spatial.network.scratch import SeriesFile
from causaldask.spatial.network.timeline import Timeline


class PatchLink(NamedTuple):
    source: Patch
    target: Patch
    lag: int

    @classmethod
    def of(cls, row: np.ndarray) -> PatchLink:
        numbers = row.tolist()
        return cls(Patch(*numbers[:3]), Patch(*numbers[3:6]), numbers[6])


def link_table(links: list[PatchLink]) -> np.ndarray:
    """A row for each link, with its source in columns `SOURCE`, its target in `TARGET`, and then its lag."""
    return np.array([(*link.source, *link.target, link.lag) for link in links], np.int64).reshape(-1, 7)


SOURCE, TARGET = np.s_[:, :3], np.s_[:, 3:6]


@dataclass(frozen=True, eq=False)
class Atlas:
    patches: Patches
    lattice: Lattice
    values: SeriesFile
    timeline: Timeline
    alpha: float
    reach: float = 0.0  # degrees

    def series(self, patch: Patch) -> np.ndarray:
        sites, weights = self.patches.members(np.array([patch]))
        return pooled(weights, self.values.read(sites))[0].astype(float)

    def local(self, one: Outlines, other: Outlines) -> np.ndarray:
        """Whether patches are neighbours, between which a link is no teleconnection."""
        return one.gap(other) < self.reach

    def same_place(self, patches: np.ndarray, others: np.ndarray) -> np.ndarray:
        """By (patch, other): whether they are neighbours in one field."""
        field = np.array([size.level.field for size in self.patches.sizes])
        near = self.local(self.patches.outlines(patches).column(), self.patches.outlines(others))
        return near & (field[patches[:, :1]] == field[others[:, 0]])

    def cost(self, sources: Patch | np.ndarray, targets: Patch | np.ndarray) -> np.ndarray:
        """The logarithm of the factor by which the search multiplies a link's p-value."""
        return self.patches.cost(sources) + self.patches.cost(targets) + np.log(self.timeline.max_lag)

    def z_needed(self, cost: np.ndarray) -> np.ndarray:
        """The normal score at which a link of this cost is significant."""
        from scipy.special import ndtri

        return -ndtri(self.alpha * np.exp(-cost) / 2)
