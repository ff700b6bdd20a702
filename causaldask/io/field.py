"""One gridded variable, whose cells can be read as series."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from causaldask.errors import InputError
from causaldask.io.formats.labelled import Variable, find_variables, parts_of
from causaldask.io.formats.slabs import Slab, Slabs
from causaldask.io.grids import Grid
from causaldask.io.opening import finish, open_inputs
from causaldask.io.series import Series, Track, align
from causaldask.io.source import BLOCK_VALUES, Source, rebuilt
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

    def cell_bounds(self, values: int = 4 * BLOCK_VALUES) -> list[int]:
        """Cuts of the cells, with about `values` values between them over all time.

        They follow stored chunks where a chunk's cells hold at most four times that.
        """
        cells, line = len(self.latitude), len(self.latitude) // self.grid.shape[0]
        size = max(values // sum(self.lengths), 1)
        unit = next(unit for unit in (line * self.chunk_lines, line, 1) if unit <= 4 * size)
        return [*range(0, cells, unit * max(size // unit, 1)), cells]

    def series(self, cells: slice) -> Series:
        """The series whose variables are these cells, named by their numbers."""
        start, stop, _ = cells.indices(len(self.latitude))
        columns = tuple(range(stop - start))
        members = tuple(
            member._replace(tracks=(Track(self._cut(member.tracks[0].source, start, stop), columns),))
            for member in self.whole.members
        )
        return replace(self.whole, names=tuple(map(str, range(start, stop))), members=members)

    def _cut(self, source: Source, start: int, stop: int) -> Source:
        def cut(stored: Source) -> Source:
            assert isinstance(stored, Slabs)
            return replace(stored, slabs=(self._cut_slab(stored.slabs[0], start, stop),))

        return rebuilt(source, cut)

    def _cut_slab(self, slab: Slab, start: int, stop: int) -> Slab:
        line, axis = len(self.latitude) // self.grid.shape[0], slab.variable.dims.index(self.grid.dims[0])
        lines = slice(start // line, -(-stop // line))
        cells = np.arange(start, stop) - lines.start * line if start % line or stop % line else None
        box = slab.boxes[0]
        return replace(slab, boxes=((*box[:axis], lines, *box[axis + 1 :]),), cells=cells)

    def align(self, other: Series) -> tuple[Field, Series]:
        """The field and another input, on the periods and members that they share."""
        whole, other = align(self.whole, other)
        return replace(self, whole=whole), other


def open_field(data: Any, options: InputOptions | None = None) -> Field:
    """Open one gridded variable: the only one, or that which `variables` names. `region` is not applied."""
    options, notes = options or InputOptions(), list[str]()
    inputs = open_inputs(data, options, notes)
    gridded = [
        variable for variable in find_variables(inputs.datasets, options, notes) if variable.coordinates
    ]
    name = _choose(gridded, options.variables)
    chosen = [variable for variable in gridded if variable.name == name]
    first = chosen[0]
    for variable in chosen:
        variable.check_flat()
        places = zip(
            (variable.grid.latitude, variable.grid.longitude),
            (first.grid.latitude, first.grid.longitude),
            strict=True,
        )
        if variable.grid.shape != first.grid.shape or not all(
            np.allclose(*p, atol=1e-3, equal_nan=True) for p in places
        ):
            raise InputError(
                f"{name} is on different grids in '{first.dataset.origin}' and '{variable.dataset.origin}'"
            )
    pieces = [(v, [name], v.slab(v.box(), cells=np.zeros(1, np.int64))) for v in chosen]
    whole = finish(list(parts_of(pieces, options)), replace(options, variables=None), inputs.paths, notes)
    if len(whole.names) > 1:
        raise InputError(f"several inputs hold {name} at the same times: give one, or use --member files")
    kept = {
        key: first.stored.attrs[key]
        for key in ("units", "long_name", "standard_name")
        if key in first.stored.attrs
    }
    chunks = first.stored.chunks
    lines = chunks[first.stored.dims.index(first.grid.dims[0])] if chunks else 1
    others = tuple(dict.fromkeys(variable.name for variable in gridded if variable.name != name))
    return Field(name, kept, first.grid, whole, lines, others)


def _choose(gridded: list[Variable], wanted: tuple[str, ...] | None) -> str:
    names = list(dict.fromkeys(variable.name for variable in gridded))
    if not names:
        raise InputError("the input has no variable with latitude, longitude and time")
    matches = [name for name in wanted or names if name in names]
    if wanted and not matches:
        raise InputError(f"the input has no gridded variable {wanted[0]!r}{suggest(wanted[0], names)}")
    if len(matches) > 1:
        raise InputError(
            f"the input has the fields {listed(matches)}: choose one, as in --variables {matches[0]}"
        )
    return matches[0]
