"""The default method's first look at a series: a bounded sample of it, and how to scale all of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from causaldask.ensemble.batches import Batch
from causaldask.ensemble.question import Question
from causaldask.errors import InputError
from causaldask.io import Cleaning, Series, Span
from causaldask.learners.whole.lags import LONGEST, choose_max_lag
from causaldask.learners.whole.pool import Pool
from causaldask.learners.whole.sample import Stretch
from causaldask.learners.whole.search import Prior
from causaldask.learners.whole.terms import Terms, fit_curves
from causaldask.preprocessing.preparing import Rows, end_to_end, join, prepare
from causaldask.preprocessing.scales import Logarithms, Standards
from causaldask.stats.screening import DEPENDENT, Screening, screen

WINDOWS = 8
ROUNDING = 1e-9  # of a variable's range: all that is left of a pure cycle or trend


@dataclass(frozen=True)
class Recipe:
    """How raw values become terms. All but `logarithms` is for the variables `used`, in that order."""

    used: np.ndarray
    logarithms: Logarithms
    standards: Standards
    terms: Terms


@dataclass(frozen=True)
class Treatment:
    """What was done to some rows. `spikes` is by used variable."""

    cleaning: Cleaning
    spikes: np.ndarray

    def __add__(self, other: Treatment) -> Treatment:
        return Treatment(self.cleaning + other.cleaning, self.spikes + other.spikes)


@dataclass(frozen=True)
class Survey:
    """The `partition` of `stretch` numbers atoms, across the batches that were sampled."""

    recipe: Recipe
    screening: Screening
    stretch: Stretch
    treatment: Treatment


@dataclass(frozen=True)
class Pooled:
    """The `partition` of `pool` numbers the atoms of one batch, until it is relabelled."""

    pool: Pool
    treatment: Treatment

    def __add__(self, other: Pooled) -> Pooled:
        return Pooled(self.pool + other.pool, self.treatment + other.treatment)


def take_survey(
    batches: Sequence[Batch],
    most_rows: int | None,
    max_lag: int | None,
    series: Series,
    question: Question,
    *raw: np.ndarray,
) -> Survey:
    """`most_rows` is None if the batches are the whole series, and are to be held whole."""
    batch = Batch(*(tuple(span for batch in batches for span in batch[part]) for part in range(2)))
    gap = (max_lag or LONGEST) + 1
    given = join(
        [prepare(series, span, rows.copy(), False) for span, rows in zip(batch.spans, raw, strict=True)], gap
    )
    windows = _windows(len(given.values), most_rows)

    def sampled(array: np.ndarray, filler: float = np.nan) -> np.ndarray:
        return end_to_end([array[window] for window in windows], gap, filler)

    screening = screen(sampled(given.values), question.precedence)
    # What is empty or constant in a sample may still vary elsewhere.
    usable = screening.usable if most_rows is None else screening.state != DEPENDENT
    if usable.sum() < 2:
        reasons = [f"{name} {why}" for name, why in screening.reasons(question.names).items()]
        raise InputError(f"a link needs two usable variables, but {', '.join(reasons)}")
    used = np.argsort(question.precedence)
    used = used[usable[used]]
    logarithms = (
        Logarithms.fit(sampled(given.values))
        if len(series.lengths) == 1
        else _by_member(series, batch, raw, gap)
    )
    rows, atoms = _clean(series, batch, raw, logarithms, question.anomalies, gap)
    values = sampled(rows.values)[:, used]
    before = sampled(given.values)[:, used]
    reach = np.where(logarithms.side[used], 1, np.fmax.reduce(before) - np.fmin.reduce(before))
    standards = Standards.fit(values, ROUNDING * reach)
    stretch, spikes = _standardise(values, sampled(atoms, -1), standards)
    curves = np.stack(
        [
            fit_curves(v[~holes][:: len(v) // 16_384 + 1])
            for v, holes in zip(stretch.values, stretch.missing, strict=True)
        ]
    )
    max_lag = max_lag or choose_max_lag(stretch, curves, prior_of(question, used))
    recipe = Recipe(used, logarithms, standards, Terms(len(used), max_lag, curves, np.empty((0, 3), int)))
    return Survey(recipe, screening, stretch, Treatment(rows.cleaning, spikes))


def prior_of(question: Question, used: np.ndarray, alpha: float = 0.05) -> Prior:
    """Lags and terms are proposed at the usual rate, so that what a store keeps serves any `alpha`."""
    among = np.ix_(used, used)
    return Prior.of(question.possible[among], question.forbidden[among], question.required[among], alpha)


def pool_batch(batch: Batch, anomalies: bool, series: Series, recipe: Recipe, *raw: np.ndarray) -> Pooled:
    rows, atoms = _clean(series, batch, raw, recipe.logarithms, anomalies, recipe.terms.depth)
    stretch, spikes = _standardise(rows.values[:, recipe.used], atoms, recipe.standards)
    return Pooled(Pool.of(stretch, recipe.terms), Treatment(rows.cleaning, spikes))


def _by_member(series: Series, batch: Batch, raw: Sequence[np.ndarray], gap: int) -> Logarithms:
    """From values that are not yet centred on their member's mean."""
    flagless = [
        series.clean(rows.copy(), span, False)[0] for span, rows in zip(batch.spans, raw, strict=True)
    ]
    return Logarithms.fit(end_to_end(flagless, gap))


def _windows(length: int, most_rows: int | None) -> list[slice]:
    if most_rows is None or length <= most_rows:
        return [slice(None)]
    width = most_rows // WINDOWS
    return [slice(start, start + width) for start in np.linspace(0, length - width, WINDOWS).astype(int)]


def _clean(
    series: Series, batch: Batch, raw: Sequence[np.ndarray], logarithms: Logarithms, anomalies: bool, gap: int
) -> tuple[Rows, np.ndarray]:
    """The rows end to end, and the number of each row's atom: negative where no effect is sampled."""
    pieces, numbers, atoms = [], [], iter(enumerate(batch.atoms))
    for span, values in zip(batch.spans, raw, strict=True):
        pieces.append(_on_scale(series, span, values, logarithms, anomalies))
        numbers.append(np.empty(len(values), np.int32))
        for number, atom in atoms:
            numbers[-1][atom.start - span.start : atom.stop - span.start] = number
            if atom.stop == span.stop:
                break
    rows, number_by_row = join(pieces, gap), end_to_end(numbers, gap, -1)
    return rows, number_by_row if rows.in_season is None else np.where(rows.in_season, number_by_row, -1)


def _on_scale(series: Series, span: Span, raw: np.ndarray, logarithms: Logarithms, anomalies: bool) -> Rows:
    """Logarithms come first: the cycle of rain or runoff multiplies, and does not add."""
    if not logarithms.side.any():
        return prepare(series, span, raw, anomalies)
    values, masked = series.clean(raw, span, False)
    logarithms.apply(values)
    rows = prepare(series, span, values, anomalies)
    return replace(rows, cleaning=replace(masked, removed=rows.cleaning.removed))


def _standardise(values: np.ndarray, atoms: np.ndarray, standards: Standards) -> tuple[Stretch, np.ndarray]:
    standard, spikes = standards.apply(values)
    missing = np.isnan(standard)
    standards.fill(standard, missing)
    return Stretch(standard, missing, atoms), spikes
