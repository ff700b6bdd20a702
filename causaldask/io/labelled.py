"""Turn the variables of Datasets into parts of a series: as they are, or as means over regions."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, groupby, product
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from causaldask.errors import InputError
from causaldask.io.cf.horizontal import GridReader
from causaldask.io.cf.variables import UNNAMED, TimeVariable
from causaldask.io.grids import Grid
from causaldask.io.reading.columns import Columns
from causaldask.io.reading.means import RegionMeans
from causaldask.io.reading.slabs import Slab
from causaldask.io.reading.tiles import Tile, tiles_of
from causaldask.io.regions import Region, parse_regions
from causaldask.io.source import Part
from causaldask.options.inputs import ReadOptions
from causaldask.wording import counted, listed

MOST_COLUMNS = 100_000


class GriddedInput(InputError):
    """Series were asked of fields, with no region to average them over."""

    fields: tuple[str, ...] = ()
    others: tuple[str, ...] = ()  # the variables that are series already


class Taken(NamedTuple):
    """Columns of one variable, and their names."""

    variable: TimeVariable
    names: list[str]
    values: Slab | RegionMeans


def grid_of(variable: TimeVariable, grids: GridReader) -> Grid:
    assert variable.location
    return grids.read(variable.opened, variable.key, variable.location, variable.time)


def take_columns(
    variables: Sequence[TimeVariable], grids: GridReader, options: ReadOptions, notes: list[str]
) -> Iterator[Taken]:
    """Regions of the gridded variables, and the other variables as they are."""
    regions = parse_regions(options.region, dict.fromkeys(v.name for v in variables if v.location))
    chosen = {name.partition("[")[0] for name in options.variables or ()}
    alone, averager = len({variable.name for variable in variables}) == 1, _Averager(options, notes)
    for variable in variables:
        if own := tuple(region for region in regions if region.variable == variable.name):
            variable.check_as_field(options)
            means = averager.means(variable, grid_of(variable, grids), own)
            yield Taken(variable, [region.name for region in own], means)
        elif not variable.needs_region:
            yield Taken(variable, _column_names(variable, alone), variable.slab)
        elif variable.name in chosen or not (regions or chosen):
            offered = [v for v in variables if v.name in chosen or not chosen]
            raise _gridded(variable, grid_of(variable, grids), offered)
        elif not chosen:
            notes.append(f"skipped, as fields without a region: {variable.name}")


def parts_of(taken: Iterable[Taken], options: ReadOptions) -> Iterator[Part]:
    """Neighbouring variables of one file, time axis and ensemble are read together."""

    def kind(own: Taken) -> tuple[Any, ...]:
        variable = own.variable
        return variable.opened, variable.time, variable.member, isinstance(own.values, Slab) or variable

    for _, together in groupby(taken, kind):
        variables, names, values = zip(*together, strict=True)
        first, source = variables[0], Columns.of(values) if isinstance(values[0], Slab) else values[0]
        columns = [(name, variable) for variable, own in zip(variables, names, strict=True) for name in own]
        ensemble = tuple(first.labels(first.member)) if first.member else ()
        yield Part(
            first.opened.origin,
            tuple(name for name, _ in columns),
            source,
            first.stamps,
            member=next(iter(ensemble), None),
            attrs=tuple(variable.attrs for _, variable in columns),
            ensemble=ensemble,
            doubtful=tuple(name for name, variable in columns if variable.may_need_converting(options)),
        )


def _gridded(variable: TimeVariable, grid: Grid, variables: Sequence[TimeVariable]) -> GriddedInput:
    name = variable.name
    (south, north), (west, east) = np.nanquantile([grid.latitude, grid.longitude], [0.25, 0.75], axis=1).T
    box = f"{math.floor(south)}:{math.ceil(north)},{math.floor(west)}:{math.ceil(east)}"
    error = GriddedInput(
        f"{name} in '{variable.opened.origin}' is a field of {' x '.join(map(str, grid.shape))} cells. "
        f"Average it over boxes, as in --region middle={name}:{box} (latitudes, then longitudes) or "
        f"--region {name}:nino34, or test every cell with `causaldask map`"
    )
    error.fields = tuple(dict.fromkeys(v.name for v in variables if v.needs_region))
    error.others = tuple(dict.fromkeys(v.name for v in variables if not v.needs_region))
    return error


def _column_names(variable: TimeVariable, alone: bool) -> list[str]:
    if (count := math.prod(variable.sizes[dim] for dim in variable.free)) > MOST_COLUMNS:
        raise InputError(
            f"{variable.name} has {count:,} columns along {listed(variable.free)}, and the limit is "
            f"{MOST_COLUMNS:,}: take some with --select, or give it latitudes and longitudes and use --region"
        )
    if not variable.free and variable.key in UNNAMED:
        return [PurePath(variable.opened.origin).stem]
    labels = list(product(*(variable.labels(dim) for dim in variable.free)))
    if len(variable.free) == 1 and alone:
        if not all(re.fullmatch(r"[-+\d.e]+", label) for (label,) in labels):
            return [label for (label,) in labels]
        if variable.key in UNNAMED:
            return [f"x{label}" for (label,) in labels]
    return [variable.name + "".join(f"[{label}]" for label in own) for own in labels]


class _Averager:
    """Files with the same grid and chunks share their tiles."""

    def __init__(self, options: ReadOptions, notes: list[str]) -> None:
        self.options, self.notes = options, notes
        self._tiles: dict[tuple[Any, ...], tuple[Tile, ...]] = {}

    def means(self, variable: TimeVariable, grid: Grid, regions: tuple[Region, ...]) -> RegionMeans:
        slab, boxes = variable.slab, list(dict.fromkeys(box for region in regions for box in region.boxes))
        axes = [list(variable.sizes).index(dim) for dim in grid.dims]
        layout = [edges.step if isinstance(edges, range) else edges for edges in slab.array.edges]
        if (key := (grid, regions, *axes, str(layout))) not in self._tiles:
            inside = {box: box.cells(grid) for box in boxes}
            weights = np.stack([grid.weights * cells for cells in inside.values()], axis=-1)
            self._tiles[key] = tiles_of(slab, axes, weights.reshape(*grid.shape, -1))
            self._describe(regions, grid)
        terms = tuple(tuple(map(boxes.index, region.boxes)) for region in regions)
        return RegionMeans.of(variable.name, slab, self._tiles[key], terms, self.options.missing)

    def _describe(self, regions: tuple[Region, ...], grid: Grid) -> None:
        cells = {region: region.cells(grid) for region in regions}
        mean = "area-weighted mean" if grid.has_areas else "unweighted mean, for want of cell areas,"
        for region, own in cells.items():
            count = counted(int(own.sum()), "cell")
            self.notes.append(f"{region.name}: {mean} of {region.variable} over {region} ({count})")
        for one, other in combinations(regions, 2):
            if shared := int((cells[one] & cells[other]).sum()):
                self.notes.append(
                    f"{one.name} and {other.name} overlap in {counted(shared, 'cell')}, which alone links "
                    "them within a step"
                )
