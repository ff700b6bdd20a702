"""What every table provides, and its variables as rows of numbers that are read when asked for."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from causaldask.errors import InputError
from causaldask.io.source import Plain, copy_columns, interleave, stacked

# NumPy arrays of numbers or dates and Arrow arrays of text; and lines for the account, where {} counts rows.
Block = tuple[list[Any], Counter[str]]


class NoTable(InputError):
    """The input holds no numbers over time at all, as the notes in an archive do not."""


class Table(Protocol):
    """Columns, read a block of rows at a time. A nameless column has the name ""."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def index(self) -> int:
        """How many of the first columns label the rows, and so are no variables."""

    @property
    def blocks(self) -> int: ...

    def columns(self, block: int, numbers: Sequence[int]) -> Block: ...

    def identity(self) -> str | None: ...


def is_numeric(column: Any) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind in "iufb"


def codes_of(*columns: Any) -> np.ndarray:
    """Equal for rows with equal cells, and counted in the order in which they first appear."""
    import pandas as pd

    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        own = pd.factorize(np.asarray(column), use_na_sentinel=False)[0]
        codes = pd.factorize(codes * len(codes) + own)[0]
    return codes


@dataclass(frozen=True, eq=False)
class TableSource(Plain):
    table: Table
    origin: str
    numbers: tuple[int, ...]  # the column of each variable
    starts: np.ndarray  # the first row of each block, and the end
    chosen: np.ndarray | None  # the table's rows, where not all are used

    @property
    def rows(self) -> int:
        return int(self._bounds()[-1])

    @property
    def width(self) -> int:
        return len(self.numbers)

    def _bounds(self) -> np.ndarray:
        return self.starts if self.chosen is None else np.searchsorted(self.chosen, self.starts)

    def cuts(self) -> np.ndarray:
        return np.unique(self._bounds()[:-1])

    def read(self, start: int, stop: int) -> np.ndarray:
        bounds, blocks = np.clip(self._bounds(), start, stop), []
        for block in np.flatnonzero(np.diff(bounds)).tolist():
            a, b, first = bounds[block], bounds[block + 1], self.starts[block]
            rows = slice(a - first, b - first) if self.chosen is None else self.chosen[a:b] - first
            try:
                blocks.append(self._matrix(block, rows))
            except InputError as error:
                raise InputError(f"cannot read '{self.origin}': {error}") from None
        return stacked(blocks)

    def _matrix(self, block: int, rows: slice | np.ndarray) -> np.ndarray:
        if hasattr(self.table, "stored_rows") and (matrix := self.table.stored_rows(block)).ndim == 2:
            return copy_columns(matrix[rows], self.numbers)
        numbers = sorted(set(self.numbers))
        columns = dict(zip(numbers, self.table.columns(block, numbers)[0], strict=True))
        own = [columns[i][rows, None] for i in self.numbers]
        interleave(own, values := np.empty((len(own[0]), self.width)))
        return values

    def stamp(self, start: int, stop: int) -> str | None:
        rows = "" if self.chosen is None else hashlib.sha256(self.chosen[start:stop].tobytes()).hexdigest()
        return (identity := self.table.identity()) and f"{identity}{self.numbers}{start}:{stop}{rows}"

    def select(self, columns: Sequence[int]) -> TableSource:
        return replace(self, numbers=tuple(self.numbers[i] for i in columns))
