"""Open a series for prediction: with its text labels, if the target has any, and cut in two."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from causaldask.errors import InputError
from causaldask.execution.limits import check_memory
from causaldask.io import Series, Span, open_series
from causaldask.io.formats.labelled import find_variables, parts_of, pieces_of
from causaldask.io.formats.memory import Held
from causaldask.io.opening import finish, open_inputs
from causaldask.io.series import Track
from causaldask.io.source import Part, rebuilt
from causaldask.options.inputs import InputOptions

MOST_CLASSES = 100
_BLANKS = ("", "na", "n/a", "#n/a", "nan", "null")
_ORDER_ROWS = 100_000


class Opened(NamedTuple):
    series: Series
    labels: dict[float, str]  # the text behind each value of the target, if it is text


def open_for(target: str | None, data: Any, options: InputOptions, timeless: bool) -> Opened:
    """With `timeless`, a table whose dates make no time axis is taken in row order."""
    try:
        return _open(target, data, options)
    except InputError as error:
        if not timeless or options.time:
            raise
        try:
            return _open(target, data, replace(options, time="none"))
        except InputError:
            raise error from None


def _open(target: str | None, data: Any, options: InputOptions) -> Opened:
    try:
        series = open_series(data, options)
    except InputError:
        if target in (options.variables or ()) and (labelled := _open_labelled(target, data, options)):
            return labelled
        raise
    return (target not in (None, *series.names) and _open_labelled(target, data, options)) or Opened(
        series, {}
    )


def _open_labelled(target: Any, data: Any, options: InputOptions) -> Opened | None:
    """None unless some table has the target as a column of text."""
    if isinstance(data, Series):
        return None
    notes, labels = list[str](), dict[float, str]()
    inputs, scanned = open_inputs(data, options, notes), dict[int, _Coded | None]()
    parts = [_with_labels(part, target, labels, scanned) for part in inputs.parts]
    if not labels:
        return None
    parts += parts_of(pieces_of(find_variables(inputs.datasets, options, notes), options, notes), options)
    notes = [note for note in notes if note != f"skipped: {target}"]
    return Opened(finish(parts, options, inputs.paths, notes), labels)


def _with_labels(
    part: Part, target: str, labels: dict[float, str], scanned: dict[int, _Coded | None]
) -> Part:
    stored: Any = part.source
    while hasattr(stored, "source"):
        stored = stored.source
    table: Any = getattr(stored, "table", None)
    if target not in getattr(table, "names", ()):
        return part
    if id(table) not in scanned:
        scanned[id(table)] = _Coded.scan(table, target, labels)
    if (coded := scanned[id(table)]) is None:
        return part
    wider = replace(stored, table=coded, numbers=(*stored.numbers, coded.number))
    return replace(part, names=(*part.names, target), source=rebuilt(part.source, lambda _: wider))


@dataclass(frozen=True, eq=False)
class _Coded:
    """A table with one column of text turned into numbers."""

    table: Any
    number: int

    @classmethod
    def scan(cls, table: Any, name: str, labels: dict[float, str]) -> _Coded | None:
        """Add the column's texts to `labels`. None if it does not hold text."""
        number = table.names.index(name)
        for block in range(table.blocks):
            if isinstance(column := table.columns(block, [number])[0], np.ndarray):
                return None
            if len(texts := column.unique().drop_null()) + len(labels) > 10 * MOST_CLASSES:
                raise too_many_classes(name)
            labels |= {code: text.strip() for text in texts.to_pylist() if (code := _code(text)) == code}
        return cls(table, number)

    def columns(self, block: int, numbers: Sequence[int]) -> list[Any]:
        pairs = zip(numbers, self.table.columns(block, numbers), strict=True)
        return [_codes(column) if number == self.number else column for number, column in pairs]

    def identity(self) -> str | None:
        return self.table.identity()


def _code(text: str) -> float:
    """A hash, so that a label's number depends on no other row, and is the same in every file."""
    if text.strip().lower() in _BLANKS:
        return np.nan
    return float(2**40 + int.from_bytes(hashlib.sha256(text.strip().encode()).digest()[:5]))


def _codes(column: Any) -> np.ndarray:
    encoded = column.fill_null("").dictionary_encode()
    return np.array([_code(text) for text in encoded.dictionary.to_pylist()])[encoded.indices.to_numpy()]


def too_many_classes(target: str) -> InputError:
    return InputError(f"{target} has over {MOST_CLASSES} different values, too many for classes: merge some")


def training_part(series: Series, holdout: float) -> Series:
    """All but the latest share of each member. Nothing that is given this series can read the rest."""
    members = (
        member._replace(stop=member.stop - min(round(rows * holdout), rows - 1))
        for member, rows in zip(series.members, series.lengths, strict=True)
    )
    return replace(series, members=tuple(members))


def is_sorted_by(training: Series, target: str) -> bool:
    """Whether a table without time is ordered by its target, so that its blocks would not be alike."""
    if training.timing.unit != "row" or len(training.members) > 1:
        return False
    rows = min(training.lengths[0], _ORDER_ROWS, 2**24 // len(training.names))
    y = training.read(Span(0, 0, rows))[:, training.names.index(target)]
    steps = np.diff(y := y[np.isfinite(y)])
    grouped = np.count_nonzero(steps) < len(np.unique(y)) < len(y) / 3
    return bool(grouped or (steps >= 0).all() or (steps <= 0).all())


def shuffled(series: Series, seed: int) -> tuple[Series, np.ndarray]:
    """The rows in a random order, and the position that each came from."""
    member, rows, width = series.members[0], series.lengths[0], len(series.names)
    check_memory(16 * rows * width, "the table is sorted by its target, so shuffle its rows first")
    order = np.random.default_rng(seed).permutation(rows)
    track = Track(Held(series.read(Span(0, 0, rows))[order]), tuple(range(width)))
    note = "shuffled the rows, because the table is sorted by its target"
    mixed = member._replace(first=0, stop=rows, tracks=(track,))
    return replace(series, members=(mixed,), notes=(*series.notes, note)), order + member.first
