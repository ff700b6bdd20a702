"""Judge variables by their first values: totals beside their anomalies, angles and running totals."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from causaldask.io.source import Chain, Part
from causaldask.io.time import calendars
from causaldask.io.time.stamps import join
from causaldask.io.values.companions import TOTAL, is_anomaly, totals
from causaldask.io.values.flags import mask_flags
from causaldask.io.values.quantities import Conversion, conversions
from causaldask.options.inputs import ReadOptions

_SAMPLE_ROWS = 10_000
_SAMPLE_VALUES = 200_000
_SAMPLE_FILES = 100


def without_totals(
    parts: list[Part], unasked: set[str], options: ReadOptions, notes: list[str]
) -> list[Part]:
    """Leave out those of the `unasked` variables that are totals beside a named anomaly in the same file."""
    changes: dict[Part, dict[str, list[Conversion]]] = {}
    for group in _alike(parts):
        names, attrs = group[0].names, group[0].attrs
        words = [
            f"{name} {own.get('long_name')} {own.get('standard_name')}"
            for name, own in zip(names, attrs, strict=True)
        ]
        if unasked & set(names) and len({*map(is_anomaly, words)}) == 2:
            sample, months = _sample(group, names)
            mask_flags(sample, options.missing)
            found = sorted(unasked & {names[i] for i in totals(words, sample, months)})
            notes += [f"skipped, {TOTAL}: {name}" for name in found]
            changes |= {part: {name: [] for name in found} for part in group}
    return [_changed(part, changes.get(part, {})) for part in parts]


def with_conversions(parts: list[Part], options: ReadOptions, notes: list[str]) -> list[Part]:
    """The first input to hold a variable decides for all. A direction may become two columns."""
    decided: dict[tuple[str, str], list[Conversion]] = {}
    changes: dict[Part, dict[str, list[Conversion]]] = {}
    for group in _alike(parts):
        first = group[0]
        keys = {name: _key(first, name) for name in first.doubtful if name not in (options.as_stored or ())}
        if names := [name for name, key in keys.items() if key not in decided]:
            sample, attrs = _sample(group, names)[0], dict(zip(first.names, first.attrs, strict=False))
            flags = (*options.missing, *mask_flags(sample, options.missing).flags)
            for name, column in zip(names, sample.T, strict=True):
                decided[keys[name]] = conversions(name, column, attrs.get(name), flags)
        made = {name: decided[key] for name, key in keys.items() if decided[key]}
        changes |= dict.fromkeys(group, made)
    notes += [conversion.note for own in decided.values() for conversion in own]
    return [_changed(part, changes[part]) for part in parts]


def _key(part: Part, name: str) -> tuple[str, str]:
    """The nameless columns of different files have nothing in common."""
    return name, part.origin if re.fullmatch(r"x\d+", name) and not part.attrs else ""


def _alike(parts: list[Part]) -> Iterable[list[Part]]:
    groups = defaultdict(list)
    for part in parts:
        keys = tuple(_key(part, name) for name in part.doubtful)
        groups[part.names, keys, part.stamps.unit, part.stamps.calendar].append(part)
    return groups.values()


def _changed(part: Part, changes: dict[str, list[Conversion]]) -> Part:
    """With a column for each conversion of a variable that changes: none, one or several."""
    if not changes:
        return part
    made = {each.name: each for own in changes.values() for each in own}
    renamed = {name: [each.name for each in own] for name, own in changes.items()}
    columns = [(i, new) for i, name in enumerate(part.names) for new in renamed.get(name, [name])]
    numbers, names = zip(*columns, strict=True)
    attrs = tuple(part.attrs[i] if part.names[i] == name else {} for i, name in columns if part.attrs)
    doubtful = tuple(name for name in part.doubtful if name not in changes)
    source = part.source.select(numbers)
    return replace(part, names=names, source=source, attrs=attrs, doubtful=doubtful, conversions=made)


def _sample(group: list[Part], names: Sequence[str]) -> tuple[np.ndarray, np.ndarray | None]:
    """The first member's first values in time order, from parts that follow one another, and their months."""
    rows, own = min(max(_SAMPLE_VALUES // len(names), 500), _SAMPLE_ROWS), list[Part]()
    for part in sorted((p for p in group if p.member == group[0].member), key=lambda p: p.stamps.extent):
        if not own or (len(own) < _SAMPLE_FILES and part.stamps.extent[0] > own[-1].stamps.extent[1]):
            own.append(part)
    numbers = {name: number for number, name in enumerate(group[0].names)}
    chain = Chain.of([part.source.select([numbers[name] for name in names]) for part in own])
    values = chain.read(0, min(chain.rows, rows))
    stamps = join(part.stamps for part in own).take(np.arange(len(values))).as_dates(calendars.GREGORIAN)
    order = np.argsort(stamps.ticks, kind="stable")
    months = calendars.month_of(stamps.ticks[order], stamps.calendar) % 12 if stamps.unit == "date" else None
    return values[order], months
