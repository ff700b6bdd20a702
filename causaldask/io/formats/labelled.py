"""Turn labelled arrays into parts: find each variable's time, members, levels and grid."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import PurePath

import numpy as np

from causaldask.errors import InputError
from causaldask.io.formats.axes import read_axis, time_axes
from causaldask.io.formats.slabs import Slab, Slabs
from causaldask.io.formats.stored import Dataset, Index, Stored
from causaldask.io.grids import Grid, find_coordinates, read_grid
from causaldask.io.naming import is_member_name
from causaldask.io.regions import Region, parse_regions
from causaldask.io.source import Part
from causaldask.options.base import suggest
from causaldask.options.inputs import InputOptions
from causaldask.wording import counted, listed

MOST_STATIONS = 1000  # more places along one dimension are a grid
MOST_COLUMNS = 100_000
_BOOKKEEPING = re.compile(
    r".*_(bnds|bounds?|written)|n?[dsm][a-z]?(cur|base)|date(sec)?|nsteph|average_(t1|t2|dt)|time|year|month|day",
    re.IGNORECASE,
)
_UNNAMED = ("", "__xarray_dataarray_variable__")


class GriddedInput(InputError):
    """Series were asked of fields, with no region to average them over."""

    fields: tuple[str, ...] = ()
    others: tuple[str, ...] = ()  # the variables that are series already


@dataclass(frozen=True, eq=False)
class Variable:
    """A stored variable over time, and the role of each of its dimensions."""

    dataset: Dataset
    stored: Stored
    time: str
    axis: Stored | None
    member: str | None
    picks: dict[str, int]  # the one index taken along some dimensions

    @property
    def name(self) -> str:
        return (
            "x"
            if self.stored.name in _UNNAMED
            else self.stored.attrs.get("causaldask_name", self.stored.name)
        )

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.stored.dims, self.stored.shape, strict=True))

    @property
    def free(self) -> list[str]:
        """The dimensions that make several columns."""
        return [d for d, n in self.sizes.items() if n != 1 and d not in (self.time, self.member, *self.picks)]

    @cached_property
    def coordinates(self) -> tuple[Stored, Stored] | None:
        return find_coordinates(self.dataset, self.stored, self.time)

    @cached_property
    def grid(self) -> Grid:
        assert self.coordinates
        return read_grid(self.dataset, self.stored, self.coordinates)

    @property
    def needs_region(self) -> bool:
        dims = {dim for coordinate in self.coordinates or () for dim in coordinate.dims}
        cells = math.prod(self.sizes[dim] for dim in self.free if dim in dims)
        return cells > (1 if len(dims) > 1 else MOST_STATIONS)

    def labels(self, dim: str) -> list[str]:
        along = [v for v in self.dataset.variables.values() if v.dims[:1] == (dim,)]
        texts = [v for v in along if v.dtype.kind in "SUOT" and len(v.dims) <= 1 + (v.dtype == "S1")]
        for source in [v for v in along if v.name == dim and len(v.dims) == 1] + texts:
            values = self.dataset.values(source.name)
            labels = [f"{value:g}" if values.dtype.kind == "f" else str(value) for value in values]
            if len(set(labels)) == self.sizes[dim]:
                return labels
        return [str(i) for i in range(self.sizes[dim])]

    def box(self, **parts: slice) -> Index:
        """The first step and member, the levels picked, and all of the rest but for `parts`."""
        chosen = {self.time: 0, self.member or "": 0} | self.picks
        return tuple(
            parts.get(dim, slice(chosen[dim], chosen[dim] + 1) if dim in chosen else slice(0, size))
            for dim, size in self.sizes.items()
        )

    def slab(self, *boxes: Index, cells: np.ndarray | None = None, weights: np.ndarray | None = None) -> Slab:
        axis = self.stored.dims.index(self.time) if self.time else None
        return Slab(self.stored, axis, boxes, bool(self.member), cells, weights)

    def check_flat(self) -> None:
        for dim in (dim for dim in self.free if dim not in self.grid.dims):
            raise InputError(
                f"{self.name} in '{self.dataset.origin}' also varies along {dim} "
                f"({listed(self.labels(dim))}): choose one, as in --select {dim}={self.labels(dim)[0]}"
            )


Piece = tuple[Variable, list[str], Slab]  # some columns of a variable, and their names


def find_variables(datasets: Sequence[Dataset], options: InputOptions, notes: list[str]) -> list[Variable]:
    found = [variable for dataset in datasets for variable in _variables_of(dataset, options, notes)]
    dims = {dim for variable in found for dim in variable.stored.dims}
    for dim in (selection.partition("=")[0] for selection in options.select):
        if dim not in dims:
            raise InputError(f"cannot select along {dim!r}: no variable has it{suggest(dim, sorted(dims))}")
    return found


def _variables_of(dataset: Dataset, options: InputOptions, notes: list[str]) -> Iterator[Variable]:
    axes, everything = time_axes(dataset, options.time), dataset.variables.values()
    dims = list(dict.fromkeys(dim for stored in everything for dim in stored.dims))
    if not axes:
        raise InputError(
            f"'{dataset.origin}' has no time axis: its dimensions are {listed(dims) or 'none'}. "
            "If one of them is time, name it with --time"
        )
    described = " ".join(
        str(v.attrs.get(k, "")) for v in everything for k in ("coordinates", "bounds", "climatology")
    )
    helpers = {
        *dataset.coordinates,
        *dims,
        *described.split(),
        *(axis.name for axis in axes.values() if axis),
    }
    asked = " ".join([*(options.variables or ()), *options.region])
    wanted = set(re.split(r"[ =:\[]", asked)) | set(options.variables or ())
    data = [v for v in everything if v.name not in helpers or v.name in (options.variables or ())]
    times = {v: next((dim for dim in axes if dim in v.dims or (not dim and v.size > 1)), None) for v in data}
    main = next((dim for dim in axes if dim in times.values()), "")
    times |= {v: "" for v in data if not main and "" in axes}
    for stored, time in times.items():
        unasked = stored.name not in wanted and "causaldask_name" not in stored.attrs
        if (
            time is None
            or stored.dtype.kind not in "iufb"
            or (unasked and _BOOKKEEPING.fullmatch(stored.name))
        ):
            notes.append(f"skipped: {stored.name}")
        elif time != main and unasked:
            notes.append(f"skipped, as on another time axis than {main}: {stored.name}")
        else:
            variable = Variable(dataset, stored, time, axes[time], None, {})
            picks = _picks(variable, options, notes)
            free = replace(variable, picks=picks).free
            member = next((dim for dim in free if is_member_name(dim, options.member)), None)
            yield replace(variable, member=member, picks=picks)


def _picks(variable: Variable, options: InputOptions, notes: list[str]) -> dict[str, int]:
    picks = {}
    for dim, _, value in (selection.partition("=") for selection in options.select):
        if dim not in variable.sizes:
            continue
        labels = variable.labels(dim)
        try:
            picks[dim] = (
                labels.index(value) if value in labels else _nearest(np.array(labels, float), float(value))
            )
        except ValueError:
            raise InputError(
                f"'{variable.dataset.origin}' has no {dim} {value}: it has {listed(labels, 20)}"
            ) from None
        notes.append(f"took {dim} = {labels[picks[dim]]}")
    if single := [dim for dim, size in variable.sizes.items() if size == 1 and dim != variable.time]:
        notes.append(f"dropped the dimensions of length one: {listed(single)}")
    return picks


def _nearest(levels: np.ndarray, value: float) -> int:
    if not levels.min() <= value <= levels.max():
        raise ValueError(value)
    return int(np.abs(levels - value).argmin())


def pieces_of(variables: Sequence[Variable], options: InputOptions, notes: list[str]) -> Iterator[Piece]:
    """Regions of the gridded variables, and the other variables as they are."""
    regions = parse_regions(options.region, dict.fromkeys(v.name for v in variables if v.coordinates))
    chosen = {name.partition("[")[0] for name in options.variables or ()}
    for variable in variables:
        if own := [region for region in regions if region.variable == variable.name]:
            yield from ((variable, [region.name], _region_slab(variable, region, notes)) for region in own)
        elif not variable.needs_region:
            yield variable, _column_names(variable, variables), variable.slab(variable.box())
        elif variable.name in chosen or not (regions or chosen):
            raise _gridded(variable, [v for v in variables if v.name in chosen or not chosen])
        elif not chosen:
            notes.append(f"skipped, as fields without a region: {variable.name}")


def _gridded(variable: Variable, variables: Sequence[Variable]) -> GriddedInput:
    grid, name = variable.grid, variable.name
    (south, north), (west, east) = np.nanquantile([grid.latitude, grid.longitude], [0.25, 0.75], axis=1).T
    box = f"{math.floor(south)}:{math.ceil(north)},{math.floor(west)}:{math.ceil(east)}"
    error = GriddedInput(
        f"{name} in '{variable.dataset.origin}' is a field of {' x '.join(map(str, grid.shape))} cells. "
        f"Average it over boxes, as in --region middle={name}:{box} (latitudes, then longitudes) or "
        f"--region {name}:nino34, or test every cell with `causaldask map`"
    )
    error.fields = tuple(dict.fromkeys(v.name for v in variables if v.needs_region))
    error.others = tuple(dict.fromkeys(v.name for v in variables if not v.needs_region))
    return error


def _column_names(variable: Variable, variables: Sequence[Variable]) -> list[str]:
    if (count := math.prod(variable.sizes[dim] for dim in variable.free)) > MOST_COLUMNS:
        raise InputError(
            f"{variable.name} has {count:,} columns along {listed(variable.free)}, and the limit is "
            f"{MOST_COLUMNS:,}: take some with --select, or give it latitudes and longitudes and use --region"
        )
    if not variable.free and variable.stored.name in _UNNAMED:
        return [PurePath(variable.dataset.origin).stem]
    labels = list(product(*(variable.labels(dim) for dim in variable.free)))
    if len(variable.free) == 1 and all(other.name == variable.name for other in variables):
        if not all(re.fullmatch(r"[-+\d.e]+", label) for (label,) in labels):
            return [label for (label,) in labels]
        if variable.stored.name in _UNNAMED:
            return [f"x{label}" for (label,) in labels]
    return [variable.name + "".join(f"[{label}]" for label in own) for own in labels]


def _region_slab(variable: Variable, region: Region, notes: list[str]) -> Slab:
    variable.check_flat()
    grid = variable.grid
    inside = region.cells(grid).reshape(grid.shape)
    ranges = []
    for axis in range(inside.ndim):
        # A box across the grid's seam is read as two.
        used = np.flatnonzero(inside.any(tuple(other for other in range(inside.ndim) if other != axis)))
        gap = int(np.diff(used, prepend=used[0]).argmax())
        split = used[gap] - used[gap - 1] > inside.shape[axis] // 4 + 1
        ranges.append([slice(int(r[0]), int(r[-1]) + 1) for r in np.split(used, [gap] * int(split))])
    boxes = list(product(*ranges))
    weights = np.concatenate([(grid.weights.reshape(grid.shape) * inside)[box].ravel() for box in boxes])
    cells = np.flatnonzero(weights)
    notes.append(
        f"{region.name}: area-weighted mean of {variable.name} over {region} ({counted(len(cells), 'cell')})"
    )
    indices = (variable.box(**dict(zip(grid.dims, box, strict=True))) for box in boxes)
    return variable.slab(*indices, cells=None if weights.all() else cells, weights=weights[cells])


def parts_of(pieces: Iterator[Piece] | Sequence[Piece], options: InputOptions) -> Iterator[Part]:
    """One part for each file, time axis and member."""
    groups: dict[tuple[Dataset, str], dict[str | None, list[Piece]]] = defaultdict(lambda: defaultdict(list))
    for piece in pieces:
        groups[piece[0].dataset, piece[0].time][piece[0].member].append(piece)
    for (dataset, time), by_member in groups.items():
        first = next(iter(by_member.values()))[0][0]
        stamps = read_axis(dataset, first.axis, first.sizes.get(time, 1))
        for dim, own in by_member.items():
            names = tuple(name for _, names, _ in own for name in names)
            labels: Sequence[str | None] = own[0][0].labels(dim) if dim else [None]
            for number, label in enumerate(labels):
                slabs = tuple(_of_member(slab, dim, number) for _, _, slab in own)
                yield Part(
                    dataset.origin,
                    names,
                    Slabs(dataset.container, slabs, len(stamps), options.missing),
                    stamps,
                    label,
                    tuple(
                        {k: v.stored.attrs[k] for k in ("units", "long_name") if k in v.stored.attrs}
                        for v, columns, _ in own
                        for _ in columns
                    ),
                )


def _of_member(slab: Slab, dim: str | None, number: int) -> Slab:
    if not dim:
        return slab
    axis = slab.variable.dims.index(dim)
    boxes = tuple((*box[:axis], slice(number, number + 1), *box[axis + 1 :]) for box in slab.boxes)
    return Slab(slab.variable, slab.axis, boxes, slab.shared, slab.cells, slab.weights)
