"""A lazy (time, variable) series on a regular time grid."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from causaldask.errors import InputError
from causaldask.io.pieces import Piece
from causaldask.io.source import BLOCK_VALUES, Held, Placed, Source, joined, rebuilt
from causaldask.io.time.clock import Clock
from causaldask.io.time.placing import Runs
from causaldask.wording import counted, listed


class Span(NamedTuple):
    """Rows of one member's regular, ascending time grid, absent steps included."""

    member: int
    start: int
    stop: int


class Track(NamedTuple):
    """A source whose rows are positions of the clock, and the variables that it fills."""

    source: Source
    columns: tuple[int, ...]


class Member(NamedTuple):
    """One realisation: the positions from `first` up to `stop`."""

    label: str
    first: int
    stop: int
    tracks: tuple[Track, ...]


@dataclass(frozen=True, eq=False)
class Series:
    """Variables over time, for one or more members. It reads values only when asked, on any thread."""

    names: tuple[str, ...]
    members: tuple[Member, ...]
    timing: Clock
    paths: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    season: tuple[int, ...] | None = None
    missing: tuple[float, ...] = ()
    described: Mapping[str, dict[str, Any]] = field(default_factory=dict)  # attributes, by variable
    lazy: bool = False  # some values come from Dask arrays

    @property
    def attrs(self) -> tuple[dict[str, Any], ...]:
        """Each variable's `units`, `long_name` and `standard_name`, as far as the input gives them."""
        return tuple(self.described.get(name, {}) for name in self.names)

    @property
    def units(self) -> tuple[str, ...]:
        return tuple(str(attrs.get("units", "")) for attrs in self.attrs)

    @cached_property
    def lengths(self) -> tuple[int, ...]:
        return tuple(member.stop - member.first for member in self.members)

    @property
    def account(self) -> tuple[str, ...]:
        """What was taken from the input, for the user."""
        first, stop = min(m.first for m in self.members), max(m.stop for m in self.members)
        when = f"{counted(stop - first, 'row')} in stored order"
        if self.timing.unit != "row":
            ends = f"{self.timing.label(first)} to {self.timing.label(stop - 1)}"
            when = f"{ends}, {counted(stop - first, 'step')} of {self.timing}"
        if len(self.members) > 1:
            when += f", in {len(self.members):,} separate members"
        return (f"{counted(len(self.names), 'variable')}: {listed(self.names, 12)}", when, *self.notes)

    def read_bounds(self, member: int) -> list[int]:
        """Cuts from 0 to the member's length, along stored chunks where their size allows."""
        _, first, stop, tracks = self.members[member]
        size = max(BLOCK_VALUES // sum(track.source.cost for track in tracks), 1)
        if stop - first <= size // 2:
            return [0, stop - first]
        stored = max(tracks, key=lambda track: track.source.cost).source.cuts() - first
        cuts = np.append(stored[(stored > 0) & (stored < stop - first)], stop - first)
        bounds = [0]
        while bounds[-1] < cuts[-1]:
            cut = int(cuts[min(int(np.searchsorted(cuts, bounds[-1] + size // 2 + 1)), len(cuts) - 1)])
            bounds += (
                [*range(bounds[-1] + size, cut - size, size), cut] if cut - bounds[-1] > 4 * size else [cut]
            )
        return bounds

    def _positions(self, span: Span) -> tuple[int, int]:
        first = self.members[span.member].first
        return first + int(span.start), first + int(span.stop)

    @cached_property
    def _in_one_source(self) -> tuple[bool, ...]:
        """By member: its first source has all variables, in order."""
        everyone = tuple(range(len(self.names)))
        return tuple(member.tracks[0].columns == everyone for member in self.members)

    def read(self, span: Span) -> np.ndarray:
        """A new C-ordered float64 array, with NaN for absent steps."""
        tracks, (start, stop) = self.members[span.member].tracks, self._positions(span)
        if start >= stop:
            return np.empty((0, len(self.names)))
        if self._in_one_source[span.member]:
            return tracks[0].source.read(start, stop)
        values = np.full((stop - start, len(self.names)), np.nan)
        for source, columns in tracks:
            values[:, columns] = source.read(start, stop)
        return values

    def pieces(self, span: Span) -> Iterator[Piece]:
        """What a task graph can compute ahead of `read`."""
        for track in self.members[span.member].tracks if span.start < span.stop else ():
            yield from track.source.pieces(*self._positions(span))

    def with_sources(self, change: Callable[[Any], Source]) -> Series:
        """The same arrangement in time, with a change to each stored source within it."""
        members = (
            member._replace(tracks=tuple(Track(rebuilt(t.source, change), t.columns) for t in member.tracks))
            for member in self.members
        )
        return replace(self, members=tuple(members))

    def detached(self) -> Series:
        """Without the graphs of lazy inputs, to be sent to tasks that are supplied with their blocks."""
        return self.with_sources(lambda source: source.detached()) if self.lazy else self

    def in_season(self, span: Span) -> np.ndarray | None:
        """Which rows lie in the season. None if there is no season."""
        return self.in_season_at(np.arange(*self._positions(span))) if self.season else None

    def in_season_at(self, positions: np.ndarray) -> np.ndarray:
        if not self.season or not len(positions):
            return np.ones(len(positions), bool)
        return np.isin(self.timing.months(positions) % 12 + 1, self.season)

    def stamp(self, span: Span) -> str | None:
        """An identity of what `read` returns, found without reading it. None where unknown."""
        tracks, (start, stop) = self.members[span.member].tracks, self._positions(span)
        shape = f"{stop - start}{[track.columns for track in tracks]}{self.missing}"
        text = joined([shape, *(track.source.stamp(start, stop) for track in tracks)])
        return text and hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]

    def clock(self, span: Span) -> str:
        """An identity of the span's time stamps."""
        timing = self.timing
        return f"{timing.unit}:{self._positions(span)[0]}*{timing.step}+{timing.phase}:{timing.calendar}"

    def times(self, span: Span) -> xr.DataArray:
        """The span's time coordinate. The span may reach beyond the series."""
        return xr.DataArray(self.timing.times(np.arange(*self._positions(span))), dims="time", name="time")

    def holding(self, names: Sequence[str], values: Sequence[np.ndarray]) -> Series:
        """Other variables on the same steps, from a (time, variable) array for each member."""
        members = []
        for member, own in zip(self.members, values, strict=True):
            runs = Runs(np.array([member.first]), np.array([0]), np.array([len(own)]))
            track = Track(Placed(Held.of(own), runs), tuple(range(len(names))))
            members.append(member._replace(tracks=(track,)))
        return replace(self, names=tuple(names), members=tuple(members), notes=(), missing=(), lazy=False)

    def label(self, member: int, row: int) -> str:
        return self.timing.label(self.members[member].first + int(row))

    def rows_in(self, duration: str) -> int:
        """The steps in a duration such as 10Y, 6M, 30D or 12h."""
        if not self.timing.dated:
            raise InputError(f"the input has no dates, so give a number of rows in place of {duration!r}")
        rows = round(self.timing.steps_per_year / Clock.every(duration, self.timing.calendar).steps_per_year)
        if rows < 1:
            raise InputError(f"{duration} is shorter than the input's step of {self.timing}")
        return rows


def check_rates(clocks: Sequence[tuple[str, Clock]]) -> None:
    """Refuse variables whose steps are not the same periods."""
    for (one, a), (other, b) in pairwise(clocks):
        if a.rate == b.rate:
            continue
        if not (a.dated and b.dated) and a.unit != b.unit:
            kinds = [{"row": "no time axis", "number": "undated times"}.get(c.unit, "dates") for c in (a, b)]
            raise InputError(f"{one} has {kinds[0]} but {other} has {kinds[1]}, so they cannot be aligned")
        if a.rate[:2] == b.rate[:2]:
            raise InputError(
                f"{one} has the {a.calendar} calendar but {other} has {b.calendar}: "
                "align them by month with --resample 1M"
            )
        slower = str(min(a, b, key=lambda clock: clock.steps_per_year)).replace(" ", "")
        slower = slower.replace("weekday", "week")
        fix = f": average them to one step with --resample {slower}" if a.dated else ""
        raise InputError(f"{one} has a step of {a} but {other} has a step of {b}{fix}")


def align(*inputs: Series) -> tuple[Series, ...]:
    """Cut series to the periods and members that they share. One without members serves every member."""
    check_rates([(series.names[0], series.timing) for series in inputs])
    ensembles = [{m.label: m for m in series.members} for series in inputs if len(series.members) > 1]
    labels = (
        [label for label in ensembles[0] if all(label in e for e in ensembles)]
        if ensembles
        else [inputs[0].members[0].label]
    )
    if not labels:
        raise InputError("the inputs have no member in common")
    by_label = [{m.label: m for m in series.members} for series in inputs]
    columns = []
    for label in labels:
        members = [own.get(label, s.members[0]) for own, s in zip(by_label, inputs, strict=True)]
        first, stop = max(m.first for m in members), min(m.stop for m in members)
        if first >= stop:
            raise InputError("the inputs share no time: " + "; ".join(s.account[1] for s in inputs))
        columns.append([Member(label, first, stop, member.tracks) for member in members])
    return tuple(replace(s, members=m) for s, m in zip(inputs, zip(*columns, strict=True), strict=True))
