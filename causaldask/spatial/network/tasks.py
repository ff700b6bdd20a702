"""The search, as rounds of tasks on tiles. Each is a graph, whose tasks depend on the last one's results."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from causaldask.execution.graph import Keep
from causaldask.execution.runs import Run
from causaldask.execution.store import digest
from causaldask.spatial.network import reach, screen
from causaldask.spatial.network.atlas import Atlas, PatchLink, link_table
from causaldask.spatial.network.flow import CellFlow, smoothed
from causaldask.spatial.network.lattice import PatchLevel, circle_weights
from causaldask.spatial.network.pooling import write_means
from causaldask.spatial.network.refining import RefinedLinks, refine, widened
from causaldask.spatial.network.scratch import SeriesFile
from causaldask.spatial.network.selection import admitted, distinct, pruned, surest_first
from causaldask.spatial.network.significance import LinkEvidence

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_TILES = 128  # so that none is over 1% of the screen
_LEAST_TILE, _MOST_TILE_ROWS = 256, 6144  # targets, and targets times lags: products then run at full speed
_VALUES_IN_A_TASK = 1 << 22
_HITS_IN_A_TASK = 8
_MOST_ROUNDS = 8  # each may give every target one more source


class AtlasJob(NamedTuple):
    """A function of the atlas. With a `kind` of result and `settings`, it is kept in the run's store."""

    title: str
    work: Callable[..., Any]
    kind: type | None = None
    settings: tuple[object, ...] = ()


class Searcher:
    """Runs the rounds. `key` covers all that is in the atlas."""

    def __init__(self, run: Run, atlas: Atlas, key: str) -> None:
        self.run, self.atlas, self.key = run, atlas, key

    def pool(self, block_weights: Sequence[csr_array], given_reach: float | None) -> None:
        """Write the series of the blocks and of the lattice's circles, and settle the reach."""
        atlas, jobs, row = self.atlas, [], len(self.atlas.lattice.cell_neighbours)
        for weights in block_weights:
            size = max(self._rows_in_a_task * weights.shape[0] // weights.nnz, 1)
            for at in range(0, weights.shape[0], size):
                jobs.append(AtlasJob("blocks", partial(_write_blocks, row + at, weights[at : at + size])))
            row += weights.shape[0]
        cells = [levels[0] for levels in atlas.patches.sites.levels if given_reach is None]
        samples = [(own.field, part) for own in cells for part in _pieces(reach.sample_cells(own), 16)]
        surveys = self._compute(
            [*(AtlasJob("survey", partial(reach.survey, *sample)) for sample in samples), *jobs]
        )
        reaches = [
            reach.local_reach(
                own.spacing,
                *(s for (field, _), s in zip(samples, surveys, strict=False) if field == own.field),
            )
            for own in cells
        ]
        self.atlas = replace(atlas, reach=given_reach or max(reaches))
        tiles = self._tiles(self._rows_in_a_task // 4)
        circles = (tile for layer, tile in tiles if atlas.patches.sizes[layer.size].rank)
        self._compute(AtlasJob("circles", partial(_write_circles, tile)) for tile in circles)

    def sources(self) -> screen.Sources:
        tiles, values = self._tiles(self._rows_in_a_task // 2), self.atlas.values
        alike = self._compute(AtlasJob("compare", partial(screen.stand_ins, *tile)) for tile in tiles)
        numbers = screen.choose_sources(self.atlas.lattice, np.concatenate(alike))
        series = SeriesFile.create(values.path.with_name("sources"), screen.lagged_products(self.atlas).width)
        parts = _pieces(np.arange(len(numbers)), self._rows_in_a_task // 2)
        self._compute(
            AtlasJob("sources", partial(screen.write_sources, series, part[0], numbers[part]))
            for part in parts
        )
        return screen.Sources(numbers, series)

    def search(self, sources: screen.Sources) -> tuple[list[CellFlow], dict[PatchLink, LinkEvidence]]:
        """Each field's flow, and the teleconnections from the surest down."""
        lattice = self.atlas.lattice
        targets = np.arange(len(lattice.rows))
        size = min(
            max(len(targets) // _TILES, _LEAST_TILE), _MOST_TILE_ROWS // self.atlas.timeline.max_lag + 1
        )
        flows: list[CellFlow] = []
        links: list[PatchLink] = []
        for _ in range(_MOST_ROUNDS):
            known, tiles = link_table(links), list(self._tiles(size, targets))
            screened = self._compute(
                AtlasJob(
                    "screen",
                    partial(screen.screen_tile, layer, tile, known, sources),
                    screen.ScreenedTile,
                    (tile, known),
                )
                for layer, tile in tiles
            )
            smoothing = [] if flows else list(self._smoothing(tiles, screened))
            results = self._compute([*smoothing, *self._refining([tile.hits for tile in screened], known)])
            flows += results[: len(smoothing)]
            new = admitted(self.atlas, links, _strongest_first(results[len(smoothing) :]))
            links += new
            # A target's best source may have hidden a second one.
            targets = np.concatenate([tile.hits.targets for tile in screened])
            again = np.zeros(len(targets), bool)
            for link in new:
                again |= self.atlas.same_place(np.array([link.target]), lattice.patches[targets])[0]
            if not len(targets := targets[again]):
                break
        kept = pruned(self.atlas, links)
        table = link_table(list(kept))
        wider = self._compute(
            AtlasJob("widen", partial(widened, table, number)) for number in range(len(table))
        )
        return flows, surest_first(dict(new or old for new, old in zip(wider, kept.items(), strict=True)))

    def _smoothing(
        self, tiles: list[tuple[PatchLevel, np.ndarray]], screened: list[screen.ScreenedTile]
    ) -> Iterator[AtlasJob]:
        for field in range(len(self.atlas.patches.sites.levels)):
            parts = [
                own.flow for (layer, _), own in zip(tiles, screened, strict=True) if layer.field == field
            ]
            yield AtlasJob("flow", partial(_smooth, parts))

    def _refining(self, hits: list[screen.Hits], known: np.ndarray) -> Iterator[AtlasJob]:
        order = np.argsort(-np.concatenate([own.promise for own in hits]), kind="stable")
        links = np.concatenate([own.links for own in hits])[order]
        links = links[distinct(self.atlas, links)]
        # Strong hits take longest, so each task gets a share of them.
        tasks = -(-len(links) // _HITS_IN_A_TASK)
        for part in (links[first::tasks] for first in range(tasks)):
            yield AtlasJob("refine", partial(refine, part, known), RefinedLinks, (part, known))

    @property
    def _rows_in_a_task(self) -> int:
        return max(_VALUES_IN_A_TASK // self.atlas.timeline.steps, 4)

    def _tiles(self, size: int, chosen: np.ndarray | None = None) -> Iterator[tuple[PatchLevel, np.ndarray]]:
        for layer in self.atlas.lattice.layers:
            numbers = layer.numbers if chosen is None else np.intersect1d(layer.numbers, chosen)
            yield from ((layer, tile) for tile in _pieces(numbers, size))

    def _compute(self, jobs: Iterable[AtlasJob]) -> list[Any]:
        graph, nodes = self.run.graph(), []
        atlas = graph.constant(self.atlas, key=self.key)
        for title, work, kind, settings in jobs:
            identity = digest(*settings) if kind and graph.store else None
            keep = Keep(kind, f"{title}/{identity}") if kind else None
            nodes.append(graph.task(title, work, atlas, settings=identity, keep=keep))
        return self.run.compute(graph, *nodes) if nodes else []


def _pieces(numbers: np.ndarray, size: int) -> list[np.ndarray]:
    return np.array_split(numbers, -(-len(numbers) // size)) if len(numbers) else []


def _write_blocks(first_row: int, weights: csr_array, atlas: Atlas) -> None:
    write_means(atlas.values, first_row, weights)


def _write_circles(tile: np.ndarray, atlas: Atlas) -> None:
    weights = circle_weights(atlas.patches, atlas.lattice.patches[tile])
    write_means(atlas.values, int(atlas.lattice.rows[tile[0]]), weights)


def _smooth(parts: list[CellFlow], atlas: Atlas) -> CellFlow:
    return smoothed(atlas.lattice.cell_neighbours, *parts)


def _strongest_first(refined: list[RefinedLinks]) -> list[PatchLink]:
    pairs = [
        (p, PatchLink.of(row)) for own in refined for p, row in zip(own.p_values, own.links, strict=True)
    ]
    return [link for _, link in sorted(pairs)]
