"""The first look at a series: a bounded sample of its clean rows, and the terms that they suggest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from causaldask.ensemble.default.batches import Batch
from causaldask.ensemble.default.seasons import Calendar
from causaldask.ensemble.question import Question
from causaldask.errors import InputError
from causaldask.execution.layout import lengths_of
from causaldask.io.series import Series, Span
from causaldask.learners.pooled import constants
from causaldask.learners.pooled.lags import choose_max_lag, longest_lag
from causaldask.learners.pooled.stretch import BETWEEN, Stretch
from causaldask.learners.pooled.terms import LINEAR, NO_TERMS, Terms, fit_curves
from causaldask.preprocessing.cleaning import Cleaning, without_flags
from causaldask.preprocessing.preprocessor import Preprocessor
from causaldask.preprocessing.rows import Rows, apart, glance
from causaldask.stats.screening import DEPENDENT, Screening, screen

WINDOWS = 16  # of which the sample of a long series is made
CURVE_ROWS = 16_384  # on which the curves are made orthonormal
MOST_BLANKET_CURVES = 64


@dataclass(frozen=True)
class Survey:
    """`terms` and `stretch` hold the variables `used`, in that order. The stretch's steps are numbered by
    piece, across the batches that were sampled."""

    used: np.ndarray
    screening: Screening
    terms: Terms
    stretch: Stretch
    calendar: Calendar
    cleaning: Cleaning


@dataclass(frozen=True)
class Scope:
    """most_rows: of the sample; None to hold all. duration: the steps from the record's first to
    its last, or more.
    """

    most_rows: int | None
    max_lag: int | None
    duration: int


def screen_variables(spans: Sequence[Span], series: Series, question: Question, raw: np.ndarray) -> Screening:
    return screen(without_flags(series, glance(raw, lengths_of(spans)).copy())[0], question.precedence)


def take_survey(
    batches: Sequence[Batch],
    scope: Scope,
    series: Series,
    question: Question,
    fitted: Preprocessor,
    screening: Screening,
    raw: np.ndarray,
) -> Survey:
    batch = Batch(sum((own.spans for own in batches), ()), sum((own.pieces for own in batches), ()))
    lengths = lengths_of(batch.spans)
    # What is empty or constant in a sample may still vary elsewhere.
    usable = (screening.state != DEPENDENT) & np.isfinite(fitted.scale)
    usable &= screening.usable if scope.most_rows is None and lengths.sum() <= CURVE_ROWS else True
    if usable.sum() < 2:
        reasons = screening.reasons(question.names)
        lines = [
            f"{name} {reasons.get(name, 'is only a cycle or trend')}"
            for name in np.array(question.names)[~usable]
        ]
        raise InputError(f"a link needs two usable variables, but {', '.join(lines)}")
    used = np.argsort(question.precedence)
    used, gap = (
        used[usable[used]],
        1 + (constants.LONGEST_DENSE_LAG if scope.max_lag is None else scope.max_lag),
    )
    stretch, cleaning = clean_stretch(batch, used, min(gap, int(lengths.max())), series, fitted, raw.copy())
    stretch = _thinned(stretch, scope.most_rows, gap)
    step = len(stretch.time) // CURVE_ROWS + 1
    curves = fit_curves(x[~gaps][::step] for x, gaps in zip(stretch.values, stretch.missing, strict=True))
    waves = _waves(series, fitted.periods, scope.duration)
    terms = Terms(len(used), scope.max_lag or 0, longest_lag(stretch, scope.max_lag), curves, waves, NO_TERMS)
    if scope.max_lag is None:
        terms = replace(terms, max_lag=choose_max_lag(stretch, terms, question.assumptions.among(used)))
    return Survey(used, screening, terms, stretch, Calendar.of(series.timing, stretch.time), cleaning)


def clean_stretch(
    batch: Batch, used: np.ndarray, gap: int, series: Series, fitted: Preprocessor, raw: np.ndarray
) -> tuple[Stretch, Cleaning]:
    """The batch's members, `gap` empty rows apart, with its steps numbered by piece."""
    clean, lengths = fitted.apply_all(series, batch.spans, [raw], gap), lengths_of(batch.spans)
    inside = apart(np.ones(lengths.sum(), bool), lengths, gap)
    time, pieces = np.full(len(inside), BETWEEN), np.full(len(inside), -1, np.int32)
    time[inside] = Rows.of(series, batch.spans).positions
    pieces[inside] = np.repeat(np.arange(len(batch.pieces), dtype=np.int32), batch.pieces)
    if clean.sampled is not None:
        pieces[~clean.sampled] = -1
    return Stretch.of(
        _transposed(clean.values, used), pieces, time, fitted.autocorrelation[used]
    ), clean.cleaning


def _transposed(values: np.ndarray, used: np.ndarray) -> np.ndarray:
    """As (variable, step). A few steps at a time stay in the processor's cache."""
    transposed, steps = np.empty((len(used), len(values))), max(2**16 // len(used), 64)
    for start in range(0, len(values), steps):
        transposed[:, start : start + steps] = values[start : start + steps].T[used]
    return transposed


def _thinned(stretch: Stretch, most_rows: int | None, gap: int) -> Stretch:
    """Evenly spaced windows, whose first steps serve only as lags."""
    wanted = np.cumsum(stretch.partition >= 0)
    if most_rows is None or len(wanted) <= most_rows:
        return stretch
    width = max(most_rows // WINDOWS, 8 * gap, 2048)
    starts = np.linspace(0, max(len(wanted) - width, 0), max(most_rows // width, 1)).astype(int)
    thinned = stretch[(starts[:, None] + np.arange(min(width, len(wanted)))).ravel()]
    thinned.partition[np.arange(len(thinned.time)) % width < gap] = -1
    return replace(
        thinned, values=np.ascontiguousarray(thinned.values), missing=np.ascontiguousarray(thinned.missing)
    )


def _waves(series: Series, periods: np.ndarray, duration: int) -> np.ndarray:
    """A link may vary with the year, the day or the strongest other cycle; or turn once, twice or
    thrice in the record.
    """
    calendar = [
        p for p in (series.timing.steps_per_year, series.timing.steps_per_day) if 2 < p <= duration / 2
    ]
    others = [p for p in periods.tolist() if p > 2 and not np.isclose(p, calendar, rtol=0.01).any()][:1]
    first = min(member.first for member in series.members)
    cycles = [(period, phase) for period in (*calendar, *others) for phase in (0, np.pi / 2)]
    eras = [
        (2 * duration / k, -np.pi * (k * first / duration % 2))
        for k in (1, 2, 3)
        if duration >= k * constants.FEWEST_ROWS
    ]
    return np.array([*cycles, *eras], float).reshape(-1, 2)


@dataclass(frozen=True)
class Proposal:
    """A row (target, first, second, shape) for each term that a target's model takes on the sample."""

    rows: np.ndarray

    @classmethod
    def of(cls, models: dict[int, np.ndarray]) -> Proposal:
        rows = [np.column_stack([np.full(len(terms), target), terms]) for target, terms in models.items()]
        return cls(np.vstack([np.empty((0, 4), int), *rows]))


@dataclass(frozen=True)
class Measurement:
    """What a pass over all rows measures. `anchors` are by target: itself, and its model's columns."""

    used: np.ndarray
    terms: Terms
    anchors: list[np.ndarray]

    @classmethod
    def of(cls, is_long: bool, survey: Survey, *proposals: Proposal) -> Measurement:
        """All rows of a long series can show a curve that its sample cannot, so the likeliest ones
        are added.
        """
        terms, rows = survey.terms, np.vstack([proposal.rows for proposal in proposals])
        lagged = np.arange(terms.variables, terms.variables * terms.depth)
        lagged = lagged if is_long and len(lagged) <= MOST_BLANKET_CURVES else lagged[:0]
        extras = rows[(rows[:, 3] != LINEAR) | (rows[:, 1] >= terms.linear), 1:]
        terms = terms.extended(
            np.unique(np.vstack([extras, np.column_stack([lagged, lagged, 0 * lagged])]), axis=0)
        )
        place = {tuple(row): column for column, row in enumerate(terms.rows.tolist())}
        anchors = [[target] for target in range(terms.variables)]
        for target, *row in rows.tolist():
            anchors[target].append(place[tuple(row)])
        return cls(survey.used, terms, [np.array(own) for own in anchors])
