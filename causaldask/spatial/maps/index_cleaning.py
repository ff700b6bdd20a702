"""Clean the indices of a map, and choose the steps at which it is tested."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from causaldask.errors import InputError
from causaldask.execution.layout import without_latest
from causaldask.io.field import Field
from causaldask.preprocessing.cells import CellCleaner
from causaldask.preprocessing.selection import describe_selection, sampled_rows
from causaldask.preprocessing.terms import TimeTerms
from causaldask.spatial.bands import whole_members
from causaldask.spatial.maps.cell_test import CellTest, Indices, echo_lags
from causaldask.spatial.maps.options import MapOptions


@dataclass(frozen=True)
class CleanIndices:
    indices: Indices
    terms: TimeTerms  # the trend and cycles that they lost, and that every cell is to lose
    account: str  # a line for each thing that cleaning did

    def cleaner(self, field: Field, anomalies: bool) -> CellCleaner:
        return replace(CellCleaner.of(field.whole, False), terms=self.terms if anomalies else None)


def clean_indices(
    test: CellTest,
    options: MapOptions,
    shared_driver: bool,
    names: list[str],
    field: Field,
    *raws: np.ndarray,
) -> CleanIndices:
    """`raws` has each input's values for the first member, then for the next."""
    spans = whole_members(field)
    inputs = len(raws) // len(spans)
    tables = [np.hstack(raws[at : at + inputs]) for at in range(0, len(raws), inputs)]
    series = replace(field.whole, names=tuple(names))
    selected = sampled_rows(series, spans, options.where, tables)
    cleaner = CellCleaner.of(field.whole, options.anomalies is not False, values := np.concatenate(tables))
    values, cleaning = cleaner.apply(values, summed=False)
    account = [*cleaning.describe(names), *describe_selection(series, options.where, selected)]
    age = np.concatenate([np.arange(span.stop) for span in spans])
    # Members that share a driver may share a forced signal too, and then are not separate samples.
    times = age + np.repeat([member.first for member in field.whole.members], field.lengths)
    groups = np.unique(times, return_inverse=True)[1] if shared_driver else np.arange(len(age))
    is_early = age < np.repeat(without_latest(field.whole, options.holdout).lengths, field.lengths)
    if options.holdout:
        account.append(f"held the last {(~is_early).sum():,} steps out of the tests")
    _check_varies(values, names)
    selected = is_early if selected is None else is_early & selected
    terms = cleaner.terms or TimeTerms()
    indices = Indices(values.T, selected, age, groups, echo_lags(values[:, 0]), terms.degree)
    _check_samples(test, indices, names)
    return CleanIndices(indices, terms, "\n".join(account))


def _check_varies(values: np.ndarray, names: list[str]) -> None:
    for name, column in zip(names, values.T, strict=True):
        if not np.fmax.reduce(column) > np.fmin.reduce(column):
            raise InputError(
                f"{name} is constant or missing throughout the time that it shares with the field: "
                "choose another index or region"
            )


def _check_samples(test: CellTest, indices: Indices, names: list[str]) -> None:
    samples, needed = int(test.sampled(indices, test.depth).sum()), test.samples_needed(len(names))
    if samples < needed:
        raise InputError(
            f"the field and {', '.join(names)} share {samples:,} usable steps, but a max_lag of {test.lags} "
            f"needs at least {needed:,}: lower it, or give a longer record"
        )
