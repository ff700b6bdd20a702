"""Put the parts of any number of inputs together as one series."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from operator import methodcaller
from typing import Any

from causaldask.errors import InputError
from causaldask.io.lanes import LaneBuilder, on_weekdays
from causaldask.io.naming import name_columns
from causaldask.io.series import Member, Series, Track, check_rates
from causaldask.io.source import Part, rebuilt
from causaldask.options.inputs import InputOptions
from causaldask.options.preprocessing import MONTHS
from causaldask.wording import listed


def assemble(
    parts: Sequence[Part], options: InputOptions, paths: tuple[str, ...], notes: list[str]
) -> Series:
    if options.member not in (None, "none", "files") and not any(part.member for part in parts):
        raise InputError(f"no dimension or column called {options.member!r} holds several members")
    ensembles = {part.ensemble for part in parts if part.member is not None}
    if len(ensembles) == 1 and (labels := ensembles.pop()) and options.member != "files":
        builder = LaneBuilder(options, list(notes))
        first = _series(parts, builder, paths)
        # Members on one time axis are arranged alike. Only repeated rows must be compared in each.
        if first.members[0].label == labels[0] and not any(
            p.repeats.size for _, p in builder.placed.values()
        ):
            return replace(
                first, members=tuple(_like(first, number, label) for number, label in enumerate(labels))
            )
    each = [own for part in parts for own in _by_member(part)]
    return _series(each, LaneBuilder(options, notes), paths)


def _by_member(part: Part) -> list[Part]:
    source: Any = part.source
    members = enumerate(part.ensemble)
    return [replace(part, source=source.of_member(number), member=label) for number, label in members] or [
        part
    ]


def _like(first: Series, number: int, label: str) -> Member:
    _, start, stop, tracks = first.members[0]
    change = methodcaller("of_member", number)
    return Member(
        label, start, stop, tuple(Track(rebuilt(source, change), columns) for source, columns in tracks)
    )


def _series(parts: Sequence[Part], builder: LaneBuilder, paths: tuple[str, ...]) -> Series:
    options, notes = builder.options, builder.notes
    names, members = name_columns(parts, options, notes)
    lanes = {label: builder.lanes(columns, names) for label, columns in members.items()}
    if {"weekday", "date"} == {lane.clock.unit for own in lanes.values() for lane in own}:
        lanes = {label: [on_weekdays(lane, notes) for lane in own] for label, own in lanes.items()}
    clocks = [(lane.title, lane.clock) for own in lanes.values() for lane in own]
    check_rates(clocks)
    clock = clocks[0][1]
    if len({other.phase for _, other in clocks}) > 1:
        notes.append(f"the inputs are stamped at different times: aligned by periods of {clock}")
    if options.season:
        if clock.steps_per_year <= 1:
            raise InputError("a season needs dates with a step shorter than a year")
        notes.append(f"effects only in {', '.join(MONTHS[month - 1].title() for month in options.season)}")
    built = tuple(builder.member(label, own) for label, own in lanes.items())
    lazy = any(getattr(part.source, "lazy", False) for part in parts)
    return Series(
        names, built, clock, paths, _merged(notes), options.season, options.missing, builder.attrs, lazy
    )


def _merged(notes: list[str]) -> tuple[str, ...]:
    """One line for all that was skipped for one reason."""
    lines: dict[str, list[str]] = defaultdict(list)
    for note in dict.fromkeys(notes):
        reason, _, name = (
            note.partition(": ") if note.startswith(("skipped:", "skipped,")) else (note, "", "")
        )
        lines[reason] += [name] * bool(name)
    return tuple(f"{reason}: {listed(names)}" if names else reason for reason, names in lines.items())
