"""What every table provides, and its variables as rows of numbers that are read when asked for."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from causaldask.errors import InputError
from causaldask.io.time.stamps import Stamps
from causaldask.io.values.quantities import Conversion

# NumPy arrays of numbers or dates and Arrow arrays of text; and lines for the account, where {} counts rows.
Block = tuple[list[Any], Counter[str]]


_CACHED_VALUES = 1 << 15  # columns become rows three times faster in pieces that fit the cache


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
class TableSource:
    table: Table
    origin: str
    variables: tuple[tuple[int, Conversion | None], ...]  # the column of each, and what is done to it
    starts: np.ndarray  # the first row of each block, and the end
    chosen: np.ndarray | None  # the table's rows, where not all are used
    earlier: np.ndarray | None  # for running totals, the row one step before each; -1 after a gap

    @classmethod
    def of(
        cls,
        table: Table,
        origin: str,
        variables: list[tuple[int, Conversion | None]],
        starts: np.ndarray,
        chosen: np.ndarray | None,
        stamps: Stamps,
    ) -> TableSource:
        earlier = None
        if any(made and made.looks_back for _, made in variables):
            ticks, first, rank = np.unique(stamps.ticks, return_index=True, return_inverse=True)
            earlier = np.append(
                -1, np.where(np.diff(ticks) < 1.5 * np.median(np.diff(ticks)), first[:-1], -1)
            )[rank]
        return cls(table, origin, tuple(variables), starts, chosen, earlier)

    @property
    def rows(self) -> int:
        return int(self._bounds()[-1])

    @property
    def width(self) -> int:
        return len(self.variables)

    def _bounds(self) -> np.ndarray:
        return self.starts if self.chosen is None else np.searchsorted(self.chosen, self.starts)

    def cuts(self) -> np.ndarray:
        return np.unique(self._bounds()[:-1])

    def read(self, start: int, stop: int) -> np.ndarray:
        values = self._stored(start, stop)
        for i, (_, made) in enumerate(self.variables):
            if made and made.looks_back and self.earlier is not None:
                before = self.earlier[start:stop]
                first, last = before.min(initial=start, where=before >= 0), before.max(initial=start)
                stored = self.select([i])._stored(first, last + 1)[np.maximum(before - first, 0), 0]
                pairs = np.column_stack([np.where(before < 0, np.nan, stored), values[:, i]])
                values[:, i] = made.apply(pairs.ravel())[1::2]
            elif made:
                values[:, i] = made.apply(values[:, i])
        return values

    def _stored(self, start: int, stop: int) -> np.ndarray:
        values, numbers = (
            np.empty((stop - start, self.width)),
            sorted({number for number, _ in self.variables}),
        )
        bounds = np.clip(self._bounds(), start, stop)
        for block in np.flatnonzero(np.diff(bounds)).tolist():
            a, b, first = bounds[block], bounds[block + 1], self.starts[block]
            rows = slice(a - first, b - first) if self.chosen is None else self.chosen[a:b] - first
            try:
                columns = dict(zip(numbers, self.table.columns(block, numbers)[0], strict=True))
            except InputError as error:
                raise InputError(f"cannot read '{self.origin}': {error}") from None
            own, step = [columns[i][rows] for i, _ in self.variables], max(_CACHED_VALUES // self.width, 512)
            for at in range(0, b - a, step):
                np.stack(
                    [column[at : at + step] for column in own],
                    1,
                    values[a - start : b - start][at : at + step],
                )
        return values

    def stamp(self, start: int, stop: int) -> str | None:
        rows = "" if self.chosen is None else hashlib.sha256(self.chosen[start:stop].tobytes()).hexdigest()
        read = [(number, made and made[:2]) for number, made in self.variables]
        return (identity := self.table.identity()) and f"{identity}{read}{start}:{stop}{rows}"

    def select(self, columns: Sequence[int]) -> TableSource:
        return replace(self, variables=tuple(self.variables[i] for i in columns))
