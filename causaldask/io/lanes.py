"""Join a variable's parts end to end, and put them on a regular time grid."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from causaldask.errors import InputError
from causaldask.io.cf.units import conversion
from causaldask.io.converting import Converted, Rescaled, Unflagged
from causaldask.io.naming import PartColumn
from causaldask.io.resampling import Averaged
from causaldask.io.series import Member, Track
from causaldask.io.source import Chain, Part, Placed, Source, take
from causaldask.io.time import calendars
from causaldask.io.time.clock import NUMBER, Clock, weekdays
from causaldask.io.time.placing import Placement, Runs, place
from causaldask.io.time.stamps import Stamps, join
from causaldask.io.values.quantities import Conversion
from causaldask.options.inputs import InputOptions
from causaldask.wording import counted, listed

MOST_EMPTY_STEPS = 20_000_000  # beyond this and 100 per row, a stamp is wrong


class Lane(NamedTuple):
    """Variables that come from the same parts, on their time grid."""

    title: str
    track: Track
    clock: Clock
    first: int
    stop: int


def on_weekdays(lane: Lane, notes: list[str]) -> Lane:
    """A daily series, beside one that has no weekends."""
    if lane.clock.rate != Clock("date", calendars.DAY).rate:
        return lane
    notes.append(f"left out the weekends of {lane.title}, to match variables that have only weekdays")
    clock, (first, stop) = Clock("weekday"), weekdays(np.array([lane.first, lane.stop])).tolist()
    positions = np.arange(first, max(stop, first + 1))
    source = Placed(lane.track.source, Runs.of(positions, clock.dates(positions) // calendars.DAY))
    return Lane(lane.title, lane.track._replace(source=source), clock, first, stop)


class LaneBuilder:
    def __init__(self, options: InputOptions, notes: list[str]) -> None:
        self.options, self.notes = options, notes
        self.placed: dict[tuple[Stamps, ...], tuple[Stamps, Placement]] = {}  # members share their stamps
        self.attrs: dict[str, dict[str, Any]] = {}  # from each variable's earliest input with units

    def lanes(self, columns: dict[str, list[PartColumn]], names: tuple[str, ...]) -> list[Lane]:
        groups: dict[tuple[Part, ...], list[int]] = defaultdict(list)
        for number, name in enumerate(names):
            if name in columns:
                groups[tuple(column.part for column in columns[name])].append(number)
        lanes = []
        for parts, numbers in groups.items():
            own = [names[number] for number in numbers]
            links = [
                self._link(part, own, [columns[name][i].number for name in own])
                for i, part in enumerate(parts)
            ]
            stored = (parts[0].names[columns[name][0].number] for name in own)
            conversions = tuple(map(parts[0].conversions.get, stored))
            lanes.append(self._lane(parts, Chain.of(links), tuple(numbers), own, conversions))
        return lanes

    def _link(self, part: Part, names: list[str], numbers: list[int]) -> Source:
        """Some columns of a part, in the units that their variables have elsewhere."""
        source, factors = part.source.select(numbers), {}
        for column, (name, number) in enumerate(zip(names, numbers, strict=True)) if part.attrs else ():
            units = part.attrs[number].get("units")
            if not (wanted := self.attrs.get(name, {}).get("units")):
                self.attrs[name] = part.attrs[number]
            elif units and units != wanted and (found := conversion(str(units), str(wanted))) != (1, 0):
                if found is None:
                    raise InputError(
                        f"{name} is in {units} in '{part.origin}' but in {wanted} elsewhere, and one "
                        "cannot be converted to the other: give all its inputs the same units"
                    )
                factors[column] = found
                self.notes.append(f"converted {name} from {units} to {wanted} where its inputs differ")
        if not factors:
            return source
        scales, offsets = np.array([factors.get(column, (1, 0)) for column in range(len(names))]).T
        return Rescaled(Unflagged(source, tuple(names), self.options.missing), scales, offsets)

    def _lane(
        self,
        parts: tuple[Part, ...],
        stored: Source,
        numbers: tuple[int, ...],
        names: list[str],
        conversions: tuple[Conversion | None, ...],
    ) -> Lane:
        options, key = self.options, tuple(part.stamps for part in parts)
        title, origins = listed(names, 3), listed(dict.fromkeys(f"'{part.origin}'" for part in parts), 2)
        if key not in self.placed:
            stamps = join(key)
            self.placed[key] = stamps, place(stamps, patchy_is_uneven=bool(options.resample))
        stamps, placement = self.placed[key]
        clock, (first, stop) = placement.clock, placement.runs.extent
        if placement.reordered:
            self.notes.append(f"sorted {origins} by time")
        self._check_repeats(stored, stamps, placement, names, origins)
        source: Source = Placed(stored, placement.runs)
        if any(conversions):
            source = Converted(source, conversions)
        if clock and (absent := stop - first - int(placement.runs.counts.sum())):
            if absent > max(MOST_EMPTY_STEPS, 100 * stored.rows):
                raise InputError(
                    f"{origins} has {counted(stored.rows, 'row')} but runs from {clock.label(first)} to "
                    f"{clock.label(stop - 1)} in steps of {clock}: check its first and last time stamps"
                )
            self.notes.append(f"{counted(absent, 'time step')} absent from {origins}: no lag crosses a gap")
        if options.resample:
            if stamps.unit in ("number", "row"):
                raise InputError(f"cannot resample {origins}: it has no dates")
            target = Clock.every(options.resample, stamps.calendar)
            if not clock or clock.rate != target.rate:
                source = Unflagged(source, tuple(names), options.missing)
                source = averaged = Averaged.of(source, placement, target, stamps.calendar)
                self.notes.append(f"averaged {title} from {clock or 'uneven steps'} to {target}")
                clock, first, stop = target, averaged.first, averaged.rows
        if not clock:
            at = int(np.argmin(np.diff(placement.ticks)))
            raise InputError(
                f"the time steps of {origins} are uneven, as from {_text(placement.ticks[at], stamps)} to "
                f"{_text(placement.ticks[at + 1], stamps)}: average them to one step, such as --resample "
                f"{_nearest_step(placement.ticks)}, "
                "or take a table in row order with --time none"
            )
        return Lane(title, Track(source, numbers), clock, first, stop)

    def _window(self, clock: Clock, first: int, stop: int) -> tuple[int, int]:
        start, end = self.options.start, self.options.end
        return (
            max(first, clock.bound(start, after=False)) if start else first,
            min(stop, clock.bound(end, after=True)) if end else stop,
        )

    def _check_repeats(
        self, stored: Source, stamps: Stamps, placement: Placement, names: list[str], origins: str
    ) -> None:
        repeats, clock = placement.repeats, placement.clock
        if clock:
            first, stop = self._window(clock, *placement.runs.extent)
            repeats = repeats[:, (repeats[0] >= first) & (repeats[0] < stop)]
        for at in range(0, repeats.shape[1], 1 << 18):
            positions, rows, kept = repeats[:, at : at + (1 << 18)]
            again, original = take(stored, rows), take(stored, kept)
            differs = (again != original) & ~(np.isnan(again) & np.isnan(original))
            if differs.any():
                row, column = np.argwhere(differs)[0]
                position = int(positions[row])
                when = clock.label(position) if clock else _text(placement.ticks[position], stamps)
                raise InputError(
                    f"{when} appears more than once in {origins} with different values of {names[column]} "
                    f"({original[row, column]:.9g} and {again[row, column]:.9g}): remove one, or if they are "
                    "separate runs, name the column that tells them apart with --member"
                    + "; if they are local times, give --time-zone" * bool(clock and clock.steps_per_day > 1)
                    + ". --time none takes a table in row order"
                )
        if repeats.size:
            self.notes.append(f"dropped {counted(repeats.shape[1], 'identical repeated row')} of {origins}")

    def member(self, label: str, lanes: list[Lane]) -> Member:
        clock = lanes[0].clock
        first, stop = max(lane.first for lane in lanes), min(lane.stop for lane in lanes)
        if len({(lane.first, lane.stop) for lane in lanes}) > 1:
            if clock.unit == "row":
                lengths = listed(f"{lane.title} has {lane.stop:,}" for lane in lanes)
                raise InputError(f"inputs without a time axis need the same number of rows, but {lengths}")
            spans = listed(f"{x.title} {clock.label(x.first)} to {clock.label(x.stop - 1)}" for x in lanes)
            if first >= stop:
                raise InputError(f"the variables share no time: {spans}")
            self.notes.append(f"kept the time that the variables share, of {spans}")
        start, end = self._window(clock, first, stop)
        if start >= end:
            raise InputError(
                f"no rows lie between start and end: the input runs from {clock.label(first)} to "
                f"{clock.label(stop - 1)}"
            )
        return Member(label, start, end, tuple(lane.track for lane in lanes))


def _nearest_step(ticks: np.ndarray) -> str:
    """The shortest usual step in which most periods would have a stamp."""
    usual = np.quantile(np.diff(ticks), 0.75)
    days = {"1s": 1 / 86400, "1min": 1 / 1440, "10min": 1 / 144, "1h": 1 / 24, "1D": 1, "1W": 7, "1M": 31}
    return next((step for step, length in days.items() if usual <= length * calendars.DAY), "1Y")


def _text(tick: int, stamps: Stamps) -> str:
    if stamps.unit == "date":
        return calendars.iso(int(tick), stamps.calendar).removesuffix(".000000").removesuffix("T00:00:00")
    return Clock(stamps.unit).label(int(tick)) if stamps.unit == "month" else f"{tick / NUMBER:.12g}"
