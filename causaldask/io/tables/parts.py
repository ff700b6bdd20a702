"""Turn a table into parts: find its time, its members and its variables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causaldask.errors import InputError
from causaldask.io.naming import is_member_name
from causaldask.io.source import Part
from causaldask.io.tables.daylight_saving import standard_time
from causaldask.io.tables.labels import LabelRequest
from causaldask.io.tables.roles import EMPTY, reasons_to_skip, varying_later
from causaldask.io.tables.source import NoTable, Table, TableSource, codes_of, is_numeric
from causaldask.io.tables.time_columns import FIELDS, TimeColumns, is_field_name
from causaldask.io.tables.time_search import find_time, yearless_fields
from causaldask.io.time.stamps import Stamps, join
from causaldask.options.inputs import InputOptions
from causaldask.wording import counted, listed

_SAMPLE_VALUES = 200_000  # by which the columns are judged

Group = tuple[str | None, np.ndarray | None, Stamps]  # a label, its rows (None for all) and their stamps


@dataclass(frozen=True)
class TableReader:
    """Reads the tables of one input."""

    origin: str
    options: InputOptions
    notes: list[str]

    def parts(self, table: Table, stem: str) -> Iterator[Part]:
        """`stem` names a lone variable that has no name."""
        names, head, options = self._unique(table.names), self._head(table), self.options
        if not head or not len(head[0]):
            raise InputError("it has no rows")
        sampled = min(max(_SAMPLE_VALUES // len(head), 500), 10_000)
        time, member, skipped = self._roles(table, names, head, sampled)
        numbers = [
            i for i in range(len(head)) if i not in skipped and i not in (*time.fields.values(), member)
        ]
        key = _find_key(head, time) if member is None and len(numbers) == 1 else None
        if member is None and key is None and not options.time and len(time.fields) == 1:
            _refuse_without_years(names, head, time)
        if isinstance(options, LabelRequest) and (at := options.place(names, head)) in skipped:
            table, numbers, key = options.coded(table, at), [*numbers, at], None
            head[at] = table.columns(0, [at])[0][0]
        for i in sorted(set(skipped) - {key, *numbers}):
            if names[i] or skipped[i] != EMPTY:
                self.notes.append(f"skipped, {skipped[i]}: {names[i] or f'column {i + 1}'}")
        if not numbers:
            raise NoTable(f"it has no column of numbers besides time: it has {listed(filter(None, names))}")
        variables = {i: names[i] or (stem if len(numbers) == 1 else f"x{at}") for at, i in enumerate(numbers)}
        starts, groups = self._scan(table, time, member if key is None else key)
        for label, rows, stored in groups:
            stamps = standard_time(stored, options.time_zone, self.notes)
            own = tuple(variables.values()) if key is None else (str(label),)
            source = TableSource(table, self.origin, tuple(numbers), starts, rows)
            yield Part(self.origin, own, source, stamps, label if key is None else None, doubtful=own)

    def _unique(self, names: Sequence[str]) -> list[str]:
        seen, unique = Counter[str](), []
        for name in names:
            seen[name] += bool(name)
            unique.append(f"{name}_{seen[name]}" if seen[name] > 1 else name)
            self.notes.extend([f"{name} names several columns: called one {unique[-1]}"] * (seen[name] > 1))
        return unique

    def _head(self, table: Table) -> list[Any]:
        """The first block. A column that cannot be read is empty there, if the user has not asked for it."""
        try:
            return table.columns(0, range(len(table.names)))[0]
        except InputError:
            wanted = [i for i, name in enumerate(table.names) if name in (self.options.variables or ())]
            if not wanted:
                raise
        head = [pa.nulls(len(table.columns(0, wanted)[0][0]), pa.string())] * len(table.names)
        for i in range(len(head)):
            with suppress(InputError):
                head[i] = table.columns(0, [i])[0][0]
        return head

    def _roles(
        self, table: Table, names: list[str], head: list[Any], rows: int
    ) -> tuple[TimeColumns, int | None, dict[int, str]]:
        """The time, the column of members, and the reason to skip each column that is no variable."""
        options, index, time = self.options, table.index, TimeColumns.of({}, names)
        if options.time == "none":
            found = time
            with suppress(InputError):  # time is no variable, even where it is not used
                found = find_time(names, head, index, None, options)
        else:
            time = found = find_time(names, head, index, options.time, options)
        if options.time_format and not found.texts.time_format:
            self.notes.append(f"--time-format does not fit '{self.origin}': read its time without it")
        member = _find_member(names, head, time, options.member)
        stamps, stamped = found.read([head[i][:rows] for i in found.fields.values() or [0]])
        others = {
            i: own[:rows][stamped] if is_numeric(own) else own
            for i, own in enumerate(head)
            if i not in (*found.fields.values(), member)
        }
        skipped = reasons_to_skip(names, others, stamps, index, options.missing)
        if found is not time:
            unused = [*found.fields.values(), *yearless_fields(names, head)]
            skipped |= dict.fromkeys(unused, "time, which is not used")
        asked = {*(options.variables or ()), options.column if isinstance(options, LabelRequest) else None}
        kept = {i for i in skipped if names[i] in asked and is_numeric(head[i])} | varying_later(
            table, skipped
        )
        return time, member, {i: reason for i, reason in skipped.items() if i not in kept}

    def _scan(self, table: Table, time: TimeColumns, key: int | None) -> tuple[np.ndarray, list[Group]]:
        """Where the blocks begin, and a group for each label in the column `key`."""
        starts, pieces, unstamped, labels, remarks = [0], [], [], [], Counter[str]()
        for block in range(table.blocks):
            columns, own = table.columns(
                block, [*time.fields.values(), *([] if key is None else [key])] or [0]
            )
            stamps, stamped = time.read(columns)
            remarks += own
            pieces += [stamps] if len(stamps) else []
            unstamped.append(starts[-1] + np.flatnonzero(~stamped))
            starts.append(starts[-1] + len(stamped))
            if key is not None:
                labels.append(
                    pc.utf8_trim_whitespace(pa.array(columns[-1]).cast(pa.string()))
                    .fill_null("")
                    .filter(stamped)
                )
        if not pieces:
            raise InputError("no row has a time stamp")
        stamps, lost = join(pieces), np.concatenate(unstamped)
        remarks["skipped {} without a time stamp"] += len(lost)
        for remark, count in (+remarks).items():
            self.notes.append(
                f"{remark.replace('{}', counted(count, 'row'))} in '{self.origin}'"
                if "{}" in remark
                else remark
            )
        rows = np.delete(np.arange(starts[-1]), lost) if len(lost) else None
        if key is None:
            return np.array(starts), [(None, rows, stamps)]
        encoded = pa.concat_arrays(labels).dictionary_encode()
        codes = encoded.indices.to_numpy()
        groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        pairs = zip(encoded.dictionary.to_pylist(), groups, strict=True)
        return np.array(starts), [
            (label, own if rows is None else rows[own], stamps.take(own)) for label, own in pairs
        ]


def _refuse_without_years(names: list[str], head: list[Any], time: TimeColumns) -> None:
    fields = yearless_fields(names, head) if any(is_field_name(time.name, key) for key in FIELDS) else []
    if time.fields.get("date") in fields:
        raise InputError(
            f"it has {listed(names[i] for i in fields)} but no year: add a column called year, "
            "or take the rows in stored order with --time none"
        )


def _moments(head: list[Any], time: TimeColumns) -> np.ndarray:
    """A code for the time stamp of each of the first rows."""
    return codes_of(*(head[i][:100_000] for i in time.fields.values())) if time.fields else np.arange(2)


def _find_member(names: Sequence[str], head: list[Any], time: TimeColumns, chosen: str | None) -> int | None:
    """A column that only has the name of one, such as a count called "number", is a variable."""
    for i, name in enumerate(names):
        if i not in time.fields.values() and is_member_name(name, chosen):
            codes, moments = codes_of(head[i]), _moments(head, time)
            in_blocks = (np.diff(codes) >= 0).all() and codes[-1] < len(codes) / 10
            if name == chosen or in_blocks or moments.max() < 0.9 * len(moments) - 1:
                return i
    return None


def _find_key(head: list[Any], time: TimeColumns) -> int | None:
    """In a long table of one value per row, the text column that says which variable it is."""
    texts = [
        i for i, column in enumerate(head) if isinstance(column, pa.Array) and i not in time.fields.values()
    ]
    if not texts or (moments := _moments(head, time)).max() >= 0.6 * (len(moments) - 1):
        return None
    return next(
        (i for i in texts if codes_of(moments, head[i][: len(moments)]).max() == len(moments) - 1), None
    )
