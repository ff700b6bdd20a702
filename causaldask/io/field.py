"""One gridded variable, whose cells can be read as series."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from causaldask.errors import InputError
from causaldask.io.assembly import assemble
from causaldask.io.cf.horizontal import GridReader
from causaldask.io.cf.variables import TimeVariable
from causaldask.io.grids import Grid
from causaldask.io.inputs import Contents, open_inputs
from causaldask.io.labelled import Taken, grid_of, parts_of
from causaldask.io.reading.arrays import longest
from causaldask.io.reading.columns import Columns
from causaldask.io.reading.slabs import Slab
from causaldask.io.series import Series, Span, align
from causaldask.io.values.quantities import conversions
from causaldask.options.base import suggest
from causaldask.options.inputs import InputOptions
from causaldask.wording import listed


@dataclass(frozen=True, eq=False)
class Field:
    """Cells are numbered in C order over `grid.dims`. Send tasks `series(cells)`, which is far smaller."""

    name: str
    attrs: dict[str, Any]
    grid: Grid
    whole: Series  # its time axis and members; it reads the first cell
    chunk_lines: int  # lines of the grid's first dimension in a stored chunk
    others: tuple[str, ...] = ()  # the input's other gridded variables
    chunk_steps: int = 1  # time steps in a stored chunk

    @property
    def latitude(self) -> np.ndarray:
        return self.grid.latitude

    @property
    def longitude(self) -> np.ndarray:
        return self.grid.longitude

    @property
    def weights(self) -> np.ndarray:
        return self.grid.weights

    @property
    def lengths(self) -> tuple[int, ...]:
        return self.whole.lengths

    @property
    def paths(self) -> tuple[str, ...]:
        return self.whole.paths

    @property
    def account(self) -> tuple[str, ...]:
        return (f"{self.name} on {' x '.join(map(str, self.grid.shape))} cells", *self.whole.account[1:])

    def series(self, cells: slice) -> Series:
        """The series whose variables are these cells, named by their numbers."""
        start, stop, _ = cells.indices(len(self.latitude))
        cut = self.whole.with_sources(partial(_with_cells, self.grid, start, stop, {}))
        columns = tuple(range(stop - start))
        members = tuple(m._replace(tracks=(m.tracks[0]._replace(columns=columns),)) for m in cut.members)
        return replace(cut, names=tuple(map(str, range(start, stop))), members=members)

    def align(self, other: Series) -> tuple[Field, Series]:
        """The field and another input, on the periods and members that they share."""
        whole, other = align(self.whole, other)
        return replace(self, whole=whole), other


def _cells_of(slab: Slab, grid: Grid, start: int, stop: int) -> Slab:
    line, axis = math.prod(grid.shape[1:]), slab.array.variable.dims.index(grid.dims[0])
    lines = slice(start // line, -(-stop // line))
    cells = np.arange(start, stop) - lines.start * line if start % line or stop % line else None
    return slab.narrowed({axis: lines}, cells)


def _with_cells(grid: Grid, start: int, stop: int, made: dict[Any, Columns], source: Columns) -> Columns:
    if source.token not in made:
        made[source.token] = Columns.of(
            [_cells_of(source.slabs[0], grid, start, stop)], (source.token, start, stop)
        )
    return made[source.token].of_member(source.member)


def open_field(data: Any, options: InputOptions | None = None) -> Field:
    """Open one gridded variable: the only one, or that which `variables` names. `region` is not applied."""
    options = options or InputOptions()
    contents = open_inputs(data, options)
    if len(names := _gridded_names(contents, options.variables)) > 1:
        raise InputError(
            f"the input has the fields {listed(names)}: choose one, as in --variables {names[0]}"
        )
    return fields_of(contents, names, options, several_grids=False)[0]


def open_fields(data: Any, options: InputOptions | None = None) -> list[Field]:
    """Open every gridded variable, or those that `variables` names. A name on two grids gives sst, sst_2."""
    options = options or InputOptions()
    contents = open_inputs(data, options)
    return fields_of(contents, _gridded_names(contents, options.variables), options, several_grids=True)


def _gridded_names(contents: Contents, wanted: tuple[str, ...] | None) -> list[str]:
    names = list(dict.fromkeys(variable.name for variable in contents.variables if variable.location))
    if not names:
        raise InputError("the input has no variable with latitude, longitude and time")
    matches = [name for name in wanted or names if name in names]
    if wanted and not matches:
        raise InputError(f"the input has no gridded variable {wanted[0]!r}{suggest(wanted[0], names)}")
    return matches


def fields_of(
    contents: Contents, names: Sequence[str], options: InputOptions, several_grids: bool
) -> list[Field]:
    reader, fields = GridReader(contents.area_files), []
    for name in names:
        by_grid: dict[Grid, list[tuple[TimeVariable, Grid]]] = defaultdict(list)
        for variable in (v for v in contents.variables if v.name == name and v.location):
            variable.check_as_field(options)
            grid = grid_of(variable, reader)
            by_grid[next((known for known in by_grid if _same_places(known, grid)), grid)].append(
                (variable, grid)
            )
        if len(by_grid) > 1 and not several_grids:
            one, other, *_ = (own[0][0].opened.origin for own in by_grid.values())
            raise InputError(f"{name} is on different grids in '{one}' and '{other}'")
        for number, own in enumerate(by_grid.values(), 1):
            fields.append(_field(name if number == 1 else f"{name}_{number}", own, contents, options))
    return fields


def _same_places(one: Grid, other: Grid) -> bool:
    return one is other or (
        (one.dims, one.shape) == (other.dims, other.shape)
        and np.allclose(
            [one.latitude, one.longitude], [other.latitude, other.longitude], atol=1e-3, equal_nan=True
        )
    )


def _field(
    name: str, own: list[tuple[TimeVariable, Grid]], contents: Contents, options: InputOptions
) -> Field:
    first, grid = own[0]
    taken = (Taken(variable, [name], _cells_of(variable.slab, grid, 0, 1)) for variable, _ in own)
    parts = list(parts_of(taken, options))
    paths = tuple(dict.fromkeys(contents.paths))
    whole = assemble(parts, replace(options, variables=None), paths, list(contents.notes))
    if len(whole.names) > 1:
        raise InputError(f"several inputs hold {name} at the same times: give one, or use --member files")
    attrs = {key: value for key, value in whole.attrs[0].items() if key != "cell_methods"}
    lines = longest(first.slab.array.edges[list(first.sizes).index(grid.dims[0])])
    others = tuple(other for other in _gridded_names(contents, None) if other != first.name)
    field = Field(name, attrs, grid, whole, lines, others, longest(first.slab.time_edges))
    if first.may_need_converting(options):
        _refuse_running_totals(field)
    return field


def _refuse_running_totals(field: Field) -> None:
    """Judged by some cells in the middle of the grid."""
    middle = len(field.latitude) // 2
    sample = field.series(slice(middle, middle + 32)).read(Span(0, 0, min(field.lengths[0], 500)))
    made = [conversions(field.name, cell, field.attrs) for cell in sample.T if len(np.unique(cell)) > 2]
    if 2 * sum(own[0].looks_back for own in made if own) > len(made):
        raise InputError(
            f"{field.name} is cumulative, a running total: take its increase at each step, as with xarray's "
            f'diff("time"), or use it as it is with --as-stored {field.name}'
        )
