"""Turn a table into parts: find its time, its members and its variables."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causaldask.errors import InputError
from causaldask.io.naming import is_member_name
from causaldask.io.source import Part, Placed, Source, joined, overlaps
from causaldask.io.tables.dates import looks_like_date
from causaldask.io.tables.time_columns import TimeColumns, find_time, is_calendar_name
from causaldask.io.time.placing import Runs
from causaldask.io.time.stamps import Stamps, join
from causaldask.options.inputs import InputOptions
from causaldask.wording import counted, listed

_ROW_NUMBER = re.compile(r"|unnamed: \d+|index|idx|row|id|no?\.?|nr\.?|#", re.IGNORECASE)


class Table(Protocol):
    """Columns, read a block of rows at a time. A nameless column has the name ""."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def index(self) -> int:
        """How many of the first columns label the rows, and so are no variables."""

    @property
    def blocks(self) -> int: ...

    def columns(self, block: int, numbers: Sequence[int]) -> list[Any]:
        """NumPy arrays of numbers or dates, and Arrow arrays of text."""

    def identity(self) -> str | None: ...


def is_numeric(column: Any) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind in "iufb"


@dataclass(frozen=True, eq=False)
class TableSource:
    table: Table
    numbers: tuple[int, ...]
    starts: np.ndarray  # the first row of each block, and the end

    @property
    def rows(self) -> int:
        return int(self.starts[-1])

    @property
    def width(self) -> int:
        return len(self.numbers)

    @property
    def cost(self) -> int:
        return self.width

    def cuts(self) -> np.ndarray:
        return self.starts[:-1]

    def read(self, start: int, stop: int) -> np.ndarray:
        values = np.empty((stop - start, self.width))
        for block, a, b in overlaps(self.starts, start, stop):
            at = self.starts[block] + a - start
            columns = [column[a:b] for column in self.table.columns(block, self.numbers)]
            np.stack(columns, axis=1, out=values[at : at + b - a])
        return values

    def stamp(self, start: int, stop: int) -> str | None:
        return joined([self.table.identity(), f"{self.numbers}{start}:{stop}"])

    def select(self, columns: Sequence[int]) -> TableSource:
        return replace(self, numbers=tuple(self.numbers[i] for i in columns))


def table_parts(
    table: Table, origin: str, stem: str, options: InputOptions, notes: list[str]
) -> Iterator[Part]:
    head = _head(table, options)
    if not head or not len(head[0]):
        raise InputError(f"'{origin}' has no rows")
    try:
        time = find_time(table.names, head, table.index, options)
        member = _find_member(table.names, head, time, options)
        others = [i for i in range(len(head)) if i not in time.numbers and i != member]
        numbers = [i for i in others if _is_variable(table, i, head[i], time, options)]
        key = _find_key(head, others, time) if member is None and len(numbers) == 1 else None
        starts, stamps, stamped, labels = _scan(table, time, member if key is None else key)
    except InputError as error:
        raise InputError(f"'{origin}': {error}") from None
    notes += [f"skipped: {table.names[i]}" for i in others if i not in (*numbers, key) and table.names[i]]
    if not numbers:
        raise InputError(f"'{origin}' has no column of numbers besides time: it has {listed(table.names)}")
    names = _variable_names([table.names[i] for i in numbers], stem, origin)
    source: Source = TableSource(table, tuple(numbers), starts)
    if stamped is not None:
        notes.append(
            f"skipped {counted(source.rows - len(stamped), 'row')} without a time stamp in '{origin}'"
        )
        source = _rows_of(source, stamped)
    if labels is None:
        yield Part(origin, names, source, stamps)
        return
    codes = labels.indices.to_numpy()
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    for label, rows in zip(labels.dictionary.to_pylist(), groups, strict=True):
        part = Part(origin, names, _rows_of(source, rows), stamps.take(rows))
        yield replace(part, member=label) if key is None else replace(part, names=(label,))


def _head(table: Table, options: InputOptions) -> list[Any]:
    """The first block. A column that cannot be read is empty there, if the user has not asked for it."""
    try:
        return table.columns(0, range(len(table.names)))
    except InputError:
        if not options.variables:
            raise
    wanted = [i for i, name in enumerate(table.names) if name in options.variables] or range(len(table.names))
    head = [np.full(len(table.columns(0, wanted)[0]), np.nan)] * len(table.names)
    for i in range(len(head)):
        with suppress(InputError):
            head[i] = table.columns(0, [i])[0]
    return head


def _rows_of(source: Source, rows: np.ndarray) -> Source:
    return Placed(source, Runs.of(np.arange(len(rows)), rows))


def _is_variable(table: Table, number: int, column: Any, time: TimeColumns, options: InputOptions) -> bool:
    """Numbers that are not row labels, the date again, or the nothing after a trailing separator."""
    name = table.names[number]
    if not is_numeric(column) or name in (options.variables or ()):
        return is_numeric(column)
    if number < table.index or (time.numbers and is_calendar_name(name)):
        return False
    if not name and ((number == 0 and any(table.names)) or np.isnan(column).all()):
        return False
    return not (_ROW_NUMBER.fullmatch(name) and len(column) > 2 and (np.diff(column) == 1).all())


def _codes(column: Any) -> np.ndarray:
    """Equal for equal cells, and counted in the order in which they first appear."""
    return np.asarray(pc.dictionary_encode(pa.array(column), null_encoding="encode").indices)


def _moments(head: list[Any], time: TimeColumns) -> np.ndarray:
    """A code for each row's time stamp."""
    return reduce(
        lambda a, b: _codes(a.astype(np.int64) * len(a) + b), (_codes(_plain(head[i])) for i in time.numbers)
    )


def _plain(column: Any) -> Any:
    return column.astype(str) if isinstance(column, np.ndarray) and column.dtype.kind == "O" else column


def _find_member(
    names: Sequence[str], head: list[Any], time: TimeColumns, options: InputOptions
) -> int | None:
    """A column that only has the name of one, such as a count called "number", is a variable."""
    for i, name in enumerate(names):
        if i in time.numbers or not is_member_name(name, options.member):
            continue
        codes = _codes(head[i])
        in_blocks = (np.diff(codes) >= 0).all() and codes[-1] < len(codes) / 10
        repeats = time.numbers and _moments(head, time).max() < 0.9 * len(codes) - 1
        if name == options.member or in_blocks or repeats:
            return i
    return None


def _find_key(head: list[Any], others: list[int], time: TimeColumns) -> int | None:
    """In a long table of one value per row, the text column that says which variable it is."""
    texts = [i for i in others if isinstance(head[i], pa.Array)]
    if not texts or not time.numbers:
        return None
    moments = _moments(head, time).astype(np.int64)
    if moments.max() > 0.6 * len(moments):
        return None
    return next(
        (i for i in texts if _codes(moments * len(moments) + _codes(head[i])).max() == len(moments) - 1), None
    )


def _scan(
    table: Table, time: TimeColumns, member: int | None
) -> tuple[np.ndarray, Stamps, np.ndarray | None, pa.DictionaryArray | None]:
    """Where blocks begin, the stamps, the rows that have one (None for all), and those rows' members."""
    sizes, pieces, kept, labels = [0], [], [], []
    numbers = [*time.numbers, *([] if member is None else [member])] or [0]
    for block in range(table.blocks):
        columns = table.columns(block, numbers)
        stamps, stamped = time.read(columns)
        sizes.append(len(columns[0]))
        pieces.append(stamps)
        kept.append(stamped)
        if member is not None:
            own = pc.utf8_trim_whitespace(pa.array(columns[-1]).cast(pa.string())).fill_null("")
            labels.append(own if stamped is None else own.filter(stamped))
    if not any(len(stamps) for stamps in pieces):
        raise InputError("no row has a time stamp")
    rows = None
    if any(stamped is not None for stamped in kept):
        masks = [
            np.ones(n, bool) if stamped is None else stamped
            for stamped, n in zip(kept, sizes[1:], strict=True)
        ]
        rows = np.flatnonzero(np.concatenate(masks))
    members = pc.dictionary_encode(pa.concat_arrays(labels)) if labels else None
    return np.cumsum(sizes), join(stamps for stamps in pieces if len(stamps)), rows, members


def _variable_names(given: list[str], stem: str, origin: str) -> tuple[str, ...]:
    if len(given) > 10 and all(map(looks_like_date, given)):
        raise InputError(
            f"'{origin}' has a column for each date, but time must run down the rows: transpose it"
        )
    names = [name or (stem if len(given) == 1 else f"x{i}") for i, name in enumerate(given)]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"'{origin}' has more than one column called {twice!r}: give each its own name")
    return tuple(names)
