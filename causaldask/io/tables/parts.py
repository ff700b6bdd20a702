"""Turn a table into parts: find its time, its members and its variables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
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
from causaldask.io.tables.time_columns import TimeColumns
from causaldask.io.tables.time_search import find_time
from causaldask.io.time.stamps import Stamps, join
from causaldask.io.values.flags import mask_flags
from causaldask.io.values.quantities import Conversion, conversions
from causaldask.options.inputs import InputOptions
from causaldask.wording import counted, listed

_SAMPLE_VALUES = 200_000  # by which the columns are judged

Group = tuple[str | None, np.ndarray | None, Stamps]  # a label, its rows (None for all) and their stamps


@dataclass(frozen=True)
class TableReader:
    """Reads the tables of one input. The first table of a run to hold a variable decides its conversion."""

    origin: str
    options: InputOptions
    notes: list[str]
    decided: dict[str, list[Conversion]]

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
        if isinstance(options, LabelRequest) and (at := options.place(names, head)) in skipped:
            table, numbers, key = options.coded(table, at), [*numbers, at], None
            head[at] = table.columns(0, [at])[0][0]
        for i in sorted(set(skipped) - {key, *numbers}):
            if names[i] or skipped[i] != EMPTY:
                self.notes.append(f"skipped, {skipped[i]}: {names[i] or f'column {i + 1}'}")
        if not numbers:
            raise NoTable(f"it has no column of numbers besides time: it has {listed(filter(None, names))}")
        variables = {i: names[i] or (stem if len(numbers) == 1 else f"x{at}") for at, i in enumerate(numbers)}
        # Nameless columns of different files have nothing in common.
        reader = self if key is not None or all(names[i] for i in numbers) else replace(self, decided={})
        starts, groups = self._scan(table, time, member if key is None else key)
        for label, rows, stored in groups:
            stamps = standard_time(stored, options.time_zone, self.notes)
            own = variables if key is None else {numbers[0]: str(label)}
            if not set(own.values()) <= reader.decided.keys():
                first = slice(sampled) if rows is None else rows[rows < len(head[0])][:sampled]
                reader._decide(list(own.values()), np.column_stack([head[i][first] for i in own]), stamps)
            made = reader._converted(own)
            source = TableSource.of(table, self.origin, list(made.values()), starts, rows, stamps)
            yield Part(self.origin, tuple(made), source, stamps, label if key is None else None)

    def _converted(self, variables: dict[int, str]) -> dict[str, tuple[int, Conversion | None]]:
        """By the name that it gets, the column of each variable and what is done to it."""
        made: dict[str, tuple[int, Conversion | None]] = {}
        for i, name in variables.items():
            if not self.decided[name]:
                made[name] = i, None
            made.update({each.name: (i, each) for each in self.decided[name]})
            self.notes.extend(each.note for each in self.decided[name])
        return made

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
        skipped |= {i: "time, which is not used" for i in found.fields.values() if found is not time}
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

    def _decide(self, names: list[str], sample: np.ndarray, stamps: Stamps) -> None:
        ordered = sample[np.argsort(stamps.take(np.arange(len(sample))).ticks, kind="stable")].astype(float)
        flags = tuple(mask_flags(ordered, self.options.missing).flags)
        for name, column in zip(names, ordered.T, strict=True):
            made = (
                []
                if name in (self.options.as_stored or ())
                else conversions(name, column, flags=(*self.options.missing, *flags))
            )
            self.decided.setdefault(name, made)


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
