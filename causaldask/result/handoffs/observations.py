"""Data for a hand-off, prepared as the run prepared its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from causaldask.errors import InputError
from causaldask.options.inputs import InputOptions
from causaldask.series import Span, open_series
from causaldask.series.wording import listed
from causaldask.workflow.limits import check_memory
from causaldask.workflow.preparing import join, prepare

Term = tuple[int, int]  # a variable and its lag


@dataclass(frozen=True)
class Observations:
    """`values` is by (time, variable), NaN where missing. An effect is sampled only where `in_season`."""

    values: np.ndarray
    in_season: np.ndarray | None

    def table(self, terms: Sequence[Term]) -> np.ndarray:
        """A column for each term, on the steps where all are known."""
        reach, rows = max(lag for _, lag in terms), len(self.values)
        table = np.column_stack(
            [self.values[reach - lag : max(rows - lag, 0), variable] for variable, lag in terms]
            if rows > reach
            else [np.empty(0)] * len(terms)
        )
        wanted = ~np.isnan(table).any(axis=1)
        return table[wanted if self.in_season is None else wanted & self.in_season[reach:]]


def observe(
    data: Any, names: Sequence[str], settings: Mapping[str, Any], changes: dict[str, Any]
) -> Observations:
    """The columns are `names`. `changes` are input options that take the place of the run's `settings`."""
    remembered = {spec.name: settings.get(spec.name) for spec in fields(InputOptions)}
    options = InputOptions.of({name: value for name, value in remembered.items() if value != []} | changes)
    series = open_series(data, options)
    if absent := [name for name in names if name not in series.names]:
        raise InputError(f"the data lack {listed(map(repr, absent))}; they have {listed(series.names)}")
    check_memory(24 * sum(series.lengths) * len(series.names), "fit a shorter period, with start= and end=")
    spans = [Span(member, 0, length) for member, length in enumerate(series.lengths)]
    members = [prepare(series, span, series.read(span), bool(options.anomalies)) for span in spans]
    rows = join(members, settings["max_lag"])
    return Observations(rows.values[:, [series.names.index(name) for name in names]], rows.in_season)
