"""Turn a table into parts: find its time, its members and its variables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causaldask.errors import InputError
from causaldask.io.naming import is_member_name
from causaldask.io.source import Part
from causaldask.io.tables.daylight_saving import standard_time
from causaldask.io.tables.labels import LabelRequest
from causaldask.io.tables.roles import calendar_of, unique_names, why_no_variable
from causaldask.io.tables.source import Table, TableSource
from causaldask.io.tables.time_columns import TimeColumns, codes_of, find_time, is_numeric
from causaldask.io.time.stamps import Stamps, join
from causaldask.io.values.companions import companions
from causaldask.io.values.flags import Flags, mask_flags
from causaldask.io.values.quantities import Conversion, conversions
from causaldask.options.inputs import InputOptions
from causaldask.wording import counted, listed

Decided = dict[str, list[Conversion]]
_SAMPLE_VALUES = 200_000  # by which the columns are judged


def table_parts(
    table: Table, origin: str, stem: str, options: InputOptions, notes: list[str], decided: Decided
) -> Iterator[Part]:
    names, head = unique_names(table.names), _head(table, options)
    if not head or not len(head[0]):
        raise InputError("it has no rows")
    notes += [
        f"renamed, as its name comes twice: {new}"
        for old, new in zip(table.names, names, strict=True)
        if new != old
    ]
    time = found = TimeColumns({}, names, options)
    with suppress(*[InputError] * (options.time == "none")):
        found = find_time(names, head, table.index, options)
    time = time if options.time == "none" else found
    moments = codes_of(*(head[i][:100_000] for i in time.fields.values())) if time.fields else None
    member = _find_member(names, head, time, moments, options)
    first = [column[: min(max(_SAMPLE_VALUES // len(head), 500), 10_000)] for column in head]
    skipped = _skipped(names, first, table.index, found, member, options)
    skipped |= {i: "the time, which is not used" for i in found.fields.values() if found is not time}
    numbers = [i for i in range(len(head)) if i not in {*skipped, *time.fields.values(), member}]
    key = _find_key(head, moments) if member is None and len(numbers) == 1 else None
    if isinstance(options, LabelRequest) and options.column in names:
        if isinstance(head[at := names.index(options.column)], pa.Array) and skipped.pop(at, None):
            table, numbers, key = options.coded(table, at), [*numbers, at], None
            head[at] = table.columns(0, [at])[0][0]
    notes += [
        f"skipped, {why}: {names[i] or f'column {i + 1}'}"
        for i, why in skipped.items()
        if i != key and (names[i] or why != "empty")
    ]
    if not numbers:
        raise InputError(f"it has no column of numbers besides time: it has {listed(filter(None, names))}")
    labels = [names[i] or (stem if len(numbers) == 1 else f"x{at}") for at, i in enumerate(numbers)]
    starts, groups = _scan(table, time, member if key is None else key, origin, notes)
    for label, rows, stamps in groups:
        stamps, note = standard_time(stamps, options.time_zone)
        notes += [note] if note else []
        own = labels if key is None else [str(label)]
        sample = np.column_stack(
            [
                head[i][slice(len(first[0])) if rows is None else rows[rows < len(head[0])][: len(first[0])]]
                for i in numbers
            ]
        )
        part = Part(
            origin,
            tuple(own),
            TableSource(table, origin, tuple((i, None, None) for i in numbers), starts, rows),
            stamps,
            label if key is None else None,
        )
        yield _converted(part, sample.astype(float), options, notes, decided)


def _head(table: Table, options: InputOptions) -> list[Any]:
    """The first block. A column that cannot be read is empty there, if the user has not asked for it."""
    try:
        return table.columns(0, range(len(table.names)))[0]
    except InputError:
        if not options.variables:
            raise
    wanted = [i for i, name in enumerate(table.names) if name in options.variables] or range(len(table.names))
    head = [pa.nulls(len(table.columns(0, wanted)[0][0]), pa.string())] * len(table.names)
    for i in range(len(head)):
        with suppress(InputError):
            head[i] = table.columns(0, [i])[0][0]
    return head


def _skipped(
    names: list[str],
    first: list[Any],
    index: int,
    time: TimeColumns,
    member: int | None,
    options: InputOptions,
) -> dict[int, str]:
    """The reason to leave out each column that is no variable, unless the user has asked for it."""
    stamps, stamped = time.read([first[i] for i in time.fields.values()] or first)
    calendar, asked = calendar_of(stamps), options.variables or ()
    columns = {
        i: column[stamped] if is_numeric(column) else column
        for i, column in enumerate(first)
        if i not in (*time.fields.values(), member)
    }
    reasons = {
        i: why_no_variable(names[i], column, calendar, i < index or (not i and not names[i] and any(names)))
        for i, column in columns.items()
    }
    if named := [i for i, reason in reasons.items() if not reason and names[i]]:
        sample = np.column_stack([columns[i] for i in named]).astype(float)
        mask_flags(sample, options.missing)
        found = companions([names[i] for i in named], sample, months=calendar.get("month"))
        reasons |= {i: found.get(names[i]) for i in named}
    return {i: why for i, why in reasons.items() if why and not (names[i] in asked and is_numeric(first[i]))}


def _find_member(
    names: Sequence[str],
    head: list[Any],
    time: TimeColumns,
    moments: np.ndarray | None,
    options: InputOptions,
) -> int | None:
    """A column that only has the name of one, such as a count called "number", is a variable."""
    for i, name in enumerate(names):
        if i not in time.fields.values() and is_member_name(name, options.member):
            codes = codes_of(head[i])
            in_blocks = (np.diff(codes) >= 0).all() and codes[-1] < len(codes) / 10
            if (
                name == options.member
                or in_blocks
                or (moments is not None and moments.max() < 0.9 * len(moments) - 1)
            ):
                return i
    return None


def _find_key(head: list[Any], moments: np.ndarray | None) -> int | None:
    """In a long table of one value per row, the text column that says which variable it is."""
    if moments is None or moments.max() > 0.6 * len(moments):
        return None
    texts = [i for i, column in enumerate(head) if isinstance(column, pa.Array)]
    return next(
        (i for i in texts if codes_of(moments, head[i][: len(moments)]).max() == len(moments) - 1), None
    )


def _scan(
    table: Table, time: TimeColumns, key: int | None, origin: str, notes: list[str]
) -> tuple[np.ndarray, list[tuple[str | None, np.ndarray | None, Stamps]]]:
    """Where blocks begin, and for each label in the column `key` its rows (None for all) and their stamps."""
    starts, pieces, unstamped, labels, remarks = [0], [], [], [], Counter[str]()
    for block in range(table.blocks):
        columns, own = table.columns(block, [*time.fields.values(), *([] if key is None else [key])] or [0])
        stamps, stamped = time.read(columns)
        remarks += own
        pieces += [stamps] if len(stamps) else []
        unstamped.append(starts[-1] + np.flatnonzero(~stamped))
        starts.append(starts[-1] + len(stamped))
        if key is not None:
            labels.append(
                pc.utf8_trim_whitespace(pa.array(columns[-1]).cast(pa.string())).fill_null("").filter(stamped)
            )
    if not pieces:
        raise InputError("no row has a time stamp")
    notes += [
        remark.replace("{}", f"{count:,}") + f" of '{origin}'" * ("{}" in remark)
        for remark, count in remarks.items()
    ]
    stamps, rows = join(pieces), None
    if len(lost := np.concatenate(unstamped)):
        notes.append(f"skipped {counted(len(lost), 'row')} without a time stamp in '{origin}'")
        rows = np.delete(np.arange(starts[-1]), lost)
    if key is None:
        return np.array(starts), [(None, rows, stamps)]
    encoded = pa.concat_arrays(labels).dictionary_encode()
    codes = encoded.indices.to_numpy()
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    pairs = zip(encoded.dictionary.to_pylist(), groups, strict=True)
    return np.array(starts), [
        (label, own if rows is None else rows[own], stamps.take(own)) for label, own in pairs
    ]


def _converted(
    part: Part, sample: np.ndarray, options: InputOptions, notes: list[str], decided: Decided
) -> Part:
    """Put angles and running totals in a form that a regression can take. The first table with a name decides."""
    source, variables = part.source, {}
    assert isinstance(source, TableSource)
    if set(part.names) - set(decided):
        ordered = sample[np.argsort(part.stamps.take(np.arange(len(sample))).ticks, kind="stable")]
        mask_flags(ordered, options.missing)
        for name, column in zip(part.names, ordered.T, strict=True):
            decided.setdefault(name, [] if name in (options.as_stored or ()) else conversions(name, column))
    for name, (number, *_), column in zip(part.names, source.variables, sample.T, strict=True):
        variables |= {
            made.name: (number, made, Flags.of(column, options.missing)) for made in decided[name]
        } or {name: (number, None, None)}
        notes += [made.note for made in decided[name]]
    earlier = (
        _earlier_rows(part.stamps)
        if any(made and made.looks_back for _, made, _ in variables.values())
        else None
    )
    return replace(
        part,
        names=tuple(variables),
        source=replace(source, variables=tuple(variables.values()), earlier=earlier),
    )


def _earlier_rows(stamps: Stamps) -> np.ndarray:
    ticks, first, rank = np.unique(stamps.ticks, return_index=True, return_inverse=True)
    steps = np.diff(ticks)
    return np.append(-1, np.where(steps < 1.5 * np.median(steps), first[:-1], -1))[rank]
