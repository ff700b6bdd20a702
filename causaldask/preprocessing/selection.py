"""The rows at which effects are sampled, for studies that clean their values without a Preprocessor."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from causaldask.errors import InputError
from causaldask.io.series import Series, Span
from causaldask.preprocessing.preprocessor import Preprocessor, Steps
from causaldask.preprocessing.times import by_time, describe_count, is_condition


def sampled_rows(
    series: Series, spans: Sequence[Span], where: str | None, raws: Sequence[np.ndarray] | None = None
) -> np.ndarray | None:
    """By row of the spans, end to end; None for all. A condition may name the series if `raws` are given."""
    if not is_condition(where):
        return by_time(series, spans, where)
    if raws is None:
        raise InputError(
            f"where={where!r} names a variable, but a field has no series: give a boolean series"
        )
    steps = Steps(where=str(where), logarithms=False, variance_cycles=False, spikes=False)
    fitted = Preprocessor.fit(series, spans, raws, steps)
    clean = fitted.apply_all(series, spans, [raw.copy() for raw in raws], 0)
    fitted.account(series, clean.cleaning)  # refuses a condition that is never true
    return clean.sampled


def describe_selection(series: Series, where: str | None, sampled: np.ndarray | None) -> list[str]:
    """The account's line. Raises InputError if no row is selected."""
    return (
        []
        if sampled is None
        else describe_count(where, int(sampled.sum()), len(sampled), series.season is not None)
    )
