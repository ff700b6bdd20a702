"""Tasks that read a field as bands of cells over all time, with each stored chunk read once.

Most files hold all of space for a few steps in each chunk, so every band would need every chunk.
A large field of that kind is read along time, and regrouped by band in scratch files.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from causaldask.execution.graph import Graph, Node
from causaldask.execution.reading import Reader
from causaldask.execution.store import digest
from causaldask.io.field import Field
from causaldask.io.series import Series, Span
from causaldask.preprocessing.cells import CellCleaner
from causaldask.preprocessing.cleaning import Cleaning
from causaldask.stats.moments import column_means

# Twice this where a band is read straight from the input. That is under the 32 MB that malloc will reuse.
BAND_VALUES = 1_900_000
MOST_VALUES = 1 << 24  # in a band that follows stored chunks
_MOST_BANDS = 512  # beyond this they grow instead, since each takes a piece of every scratch file
_CACHE_VALUES = 1 << 19


class Band(NamedTuple):
    start: int
    stop: int


class _Tile(NamedTuple):
    """A scratch file: some steps of a strip of cells, band after band."""

    path: Path
    span: Span
    first_cell: int
    dtype: type


class Bands:
    """A plan for reading the chosen cells."""

    def __init__(self, field: Field, chosen: np.ndarray) -> None:
        self.field, self.chosen = field, chosen
        steps, cells = sum(field.lengths), len(chosen)
        self.values = min(max(steps * cells // _MOST_BANDS, BAND_VALUES), MOST_VALUES)
        by_step = len(field.paths) > 4 * len(field.lengths)
        strip = cells if by_step else min(cells // field.grid.shape[0] * field.chunk_lines, cells)
        # A lazy field's blocks are computed once, and would otherwise be held from one pass to the next.
        self.regrouped = (cells if field.whole.lazy else strip) * steps > MOST_VALUES
        cuts = [*range(0, cells, strip * max(2 * self.values // (strip * steps), 1)), cells]
        used = [start + np.flatnonzero(chosen[start:stop]) for start, stop in pairwise(cuts)]
        self.strips = [Band(int(own[0]), int(own[-1]) + 1) for own in used if len(own)]

    @property
    def scratch_values(self) -> int:
        return self.regrouped * sum(self.field.lengths) * sum(stop - start for start, stop in self.strips)

    def split(self, strip: Band) -> list[Band]:
        if not self.regrouped:
            return [strip]
        count = math.ceil((strip.stop - strip.start) * sum(self.field.lengths) / self.values)
        cuts = np.unique(np.linspace(*strip, count + 1).astype(int)).tolist()
        return [Band(*ends) for ends in pairwise(cuts)]

    def stamp(self) -> str | None:
        series = self.field.series(slice(None))
        stamps = [series.stamp(span) for span in whole_members(self.field)]
        return digest(stamps) if all(stamps) else None


class BandReader:
    """The tasks that follow a plan. However often the bands are read, a field is regrouped once."""

    def __init__(self, graph: Graph, bands: Bands, scratch: Path | None) -> None:
        self.graph, self.bands = graph, bands
        self.field = graph.constant(replace(bands.field, whole=bands.field.whole.detached()), key="field")
        self._stamp = bands.stamp() if graph.store and scratch else None
        self._tiles: dict[Band, Node] = {}
        for strip in bands.strips if scratch else ():
            assert scratch is not None
            own, reader = bands.split(strip), Reader(graph, bands.field.series(slice(*strip)))
            stowed = (
                graph.task("regroup", partial(_stow, scratch, own, span), reader.rows(span))
                for span in _spans(reader.series, bands.values)
            )
            self._tiles |= dict.fromkeys(own, graph.task("regrouped", _gather, *stowed))

    def each(self, after: Node | None = None) -> Iterator[tuple[Band, Node]]:
        """Each band and its raw values, with the members one after another. None is read before `after`."""
        graph, field = self.graph, self.bands.field
        for band, tiles in self._tiles.items():
            stamp, gate = self._stamp and f"{self._stamp}{tuple(band)}", [after] if after else []
            yield band, graph.source("band", partial(_read_tiles, band), tiles, *gate, stamp=stamp)
        for band in () if self._tiles else self.bands.strips:
            members = list(map(Reader(graph, field.series(slice(*band)), after).rows, whole_members(field)))
            yield (
                band,
                members[0] if len(members) == 1 else graph.task("band", _joined, *members, settings=()),
            )


def whole_members(field: Field) -> list[Span]:
    return [Span(member, 0, length) for member, length in enumerate(field.lengths)]


def cleaning_settings(field: Field) -> object:
    """All that shapes the clean values, beyond the raw ones."""
    whole = field.whole
    return [(whole.clock(span), span.stop) for span in whole_members(field)], whole.season, whole.missing


def cleaned(
    raw: np.ndarray, chosen: np.ndarray, cleaner: CellCleaner
) -> Iterator[tuple[np.ndarray, np.ndarray, Cleaning]]:
    """The chosen columns of a band that vary, and their clean values, in blocks that fit the cache."""
    size, usable = max(_CACHE_VALUES // len(raw), 8), np.flatnonzero(chosen & _varying(raw))
    for columns in (usable[at : at + size] for at in range(0, len(usable), size)):
        yield columns, *cleaner.apply(_copy_of(raw, columns))


def _varying(raw: np.ndarray) -> np.ndarray:
    """By column. A few rows settle it for most; the others are copied out only if they are few."""

    def differ(rows: np.ndarray) -> np.ndarray:
        return np.fmax.reduce(rows) > np.fmin.reduce(rows)

    varies = differ(raw[:8])
    if varies.mean() < 0.8:
        return differ(raw)
    varies[~varies] = differ(raw[:, ~varies])
    return varies


def _copy_of(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    run = rows[:, columns[0] : columns[-1] + 1]
    return run.copy() if run.shape[1] == len(columns) else rows.take(columns, axis=1)


def centred(values: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Each column less its mean over some rows."""
    return values - column_means(values[rows])


def nothing_cleaned() -> Cleaning:
    zero = np.zeros(1, np.int64)
    return Cleaning(zero, zero, np.zeros(0), np.zeros((0, 1), np.int64), np.zeros((3, 1), np.int64))


def _spans(strip: Series, values: int) -> Iterator[Span]:
    """Runs of whole reads, each with about so many values."""
    rows = values // len(strip.names)
    for member, length in enumerate(strip.lengths):
        start = 0
        for cut in strip.read_bounds(member)[1:]:
            if cut - start >= rows or cut == length:
                yield Span(member, start, cut)
                start = cut


def _stow(folder: Path, bands: list[Band], span: Span, values: np.ndarray) -> _Tile:
    first = bands[0].start
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32)
    if (same := narrow == values).all() or (same | np.isnan(narrow)).all():
        values = narrow
    path = folder / f"{first}-{span.member}-{span.start}"
    with path.open("wb") as file:
        for band in bands:
            file.write(np.ascontiguousarray(values[:, band.start - first : band.stop - first]).data)
    return _Tile(path, span, first, values.dtype.type)


def _gather(*tiles: _Tile) -> tuple[_Tile, ...]:
    return tiles


def _joined(*members: np.ndarray) -> np.ndarray:
    return np.concatenate(members)


def _read_tiles(band: Band, tiles: tuple[_Tile, ...], *after: object) -> np.ndarray:
    return np.concatenate([_piece(tile, band) for tile in tiles])


def _piece(tile: _Tile, band: Band) -> np.ndarray:
    rows, width = tile.span.stop - tile.span.start, band.stop - band.start
    offset = rows * (band.start - tile.first_cell) * np.dtype(tile.dtype).itemsize
    return np.fromfile(tile.path, tile.dtype, rows * width, offset=offset).reshape(rows, width)
