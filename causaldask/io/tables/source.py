"""The variables of a table as rows of numbers, read when they are asked for."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from causaldask.errors import InputError
from causaldask.io.values.flags import Flags
from causaldask.io.values.quantities import Conversion


class Table(Protocol):
    """Columns, read a block of rows at a time. A nameless column has the name ""."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def index(self) -> int:
        """How many of the first columns label the rows, and so are no variables."""

    @property
    def blocks(self) -> int: ...

    def columns(self, block: int, numbers: Sequence[int]) -> tuple[list[Any], Counter[str]]:
        """NumPy arrays of numbers or dates and Arrow arrays of text, and remarks on what was passed over."""

    def identity(self) -> str | None: ...


@dataclass(frozen=True, eq=False)
class TableSource:
    table: Table
    origin: str
    variables: tuple[
        tuple[int, Conversion | None, Flags | None], ...
    ]  # the column of each, and what is done to it
    starts: np.ndarray  # the first row of each block, and the end
    chosen: np.ndarray | None = None  # the table's rows, where not all are used
    earlier: np.ndarray | None = None  # for running totals, the row one step before each; -1 after a gap

    @property
    def rows(self) -> int:
        return int(self.starts[-1]) if self.chosen is None else len(self.chosen)

    @property
    def width(self) -> int:
        return len(self.variables)

    cost = width

    def cuts(self) -> np.ndarray:
        return (
            self.starts[:-1]
            if self.chosen is None
            else np.unique(np.searchsorted(self.chosen, self.starts[:-1]))
        )

    def read(self, start: int, stop: int) -> np.ndarray:
        values = self._stored(start, stop)
        for i, (_, conversion, flags) in enumerate(self.variables):
            if conversion and flags:
                column = values[:, i]
                if conversion.looks_back and self.earlier is not None:
                    before = self.earlier[start:stop]
                    first, last = before.min(initial=start, where=before >= 0), before.max(initial=start)
                    stored = self.select([i])._stored(first, last + 1)[np.maximum(before - first, 0), 0]
                    column = np.column_stack([np.where(before < 0, np.nan, stored), column]).ravel()
                flags.mask(column)
                values[:, i] = conversion.apply(column)[conversion.looks_back :: 1 + conversion.looks_back]
        return values

    def _stored(self, start: int, stop: int) -> np.ndarray:
        values, numbers = (
            np.empty((stop - start, self.width)),
            sorted({number for number, *_ in self.variables}),
        )
        bounds = np.clip(
            self.starts if self.chosen is None else np.searchsorted(self.chosen, self.starts), start, stop
        )
        for block in np.flatnonzero(np.diff(bounds)):
            a, b, first = bounds[block], bounds[block + 1], self.starts[block]
            rows = slice(a - first, b - first) if self.chosen is None else self.chosen[a:b] - first
            try:
                columns = dict(zip(numbers, self.table.columns(int(block), numbers)[0], strict=True))
            except InputError as error:
                raise InputError(f"cannot read '{self.origin}': {error}") from None
            np.stack(
                [columns[number][rows] for number, *_ in self.variables],
                axis=1,
                out=values[a - start : b - start],
            )
        return values

    def stamp(self, start: int, stop: int) -> str | None:
        rows = "" if self.chosen is None else hashlib.sha256(self.chosen[start:stop]).hexdigest()
        read = [(number, conversion and conversion.note) for number, conversion, _ in self.variables]
        return (identity := self.table.identity()) and f"{identity}{read}{start}:{stop}{rows}"

    def select(self, columns: Sequence[int]) -> TableSource:
        return replace(self, variables=tuple(self.variables[i] for i in columns))
