"""Data for a hand-off, prepared as the run prepared its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from causaldask.errors import InputError
from causaldask.execution.limits import check_memory
from causaldask.io import Span, open_series
from causaldask.options.inputs import InputOptions
from causaldask.preprocessing.preparing import end_to_end, join, prepare
from causaldask.preprocessing.scales import Logarithms, Standards
from causaldask.wording import listed

Term = tuple[int, int]  # a variable and its lag


@dataclass(frozen=True)
class Observations:
    """`values` is by (time, variable), NaN where missing. An effect is sampled only where `in_season`."""

    values: np.ndarray
    in_season: np.ndarray | None
    logarithms: dict[str, dict[str, float]]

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


def observe(names: list[str], settings: dict[str, Any], data: Any, changes: dict[str, Any]) -> Observations:
    """The columns are the variables `names`. `changes` are input options that replace the run's."""
    remembered = {spec.name: settings.get(spec.name) for spec in fields(InputOptions)}
    options = InputOptions.of({name: value for name, value in remembered.items() if value != []} | changes)
    series = open_series(data, options)
    if absent := [name for name in names if name not in series.names]:
        raise InputError(f"the data lack {listed(map(repr, absent))}; they have {listed(series.names)}")
    check_memory(32 * sum(series.lengths) * len(series.names), "fit a shorter period, with start= and end=")
    spans = [Span(member, 0, length) for member, length in enumerate(series.lengths)]
    members = [series.clean(series.read(span), span, anomalies=False)[0] for span in spans]
    rescaled, gap = settings["method"] == "auto", settings["max_lag"]
    logarithms = _take_logarithms(members, series.names, gap) if rescaled else {}
    anomalies = bool(options.anomalies)
    rows = join([prepare(series, *member, anomalies) for member in zip(spans, members, strict=True)], gap)
    values = rows.values[:, [series.names.index(name) for name in names]]
    if rescaled:
        without_spikes, _ = Standards.fit(values).apply(values)
        values[np.isnan(without_spikes.T)] = np.nan
    return Observations(values, rows.in_season, logarithms)


def _take_logarithms(
    members: list[np.ndarray], names: Sequence[str], gap: int
) -> dict[str, dict[str, float]]:
    """In place, for the variables that are skewed."""
    logarithms = Logarithms.fit(end_to_end(members, gap))
    for values in members:
        logarithms.apply(values)
    return {
        names[at]: {term: float(values[at]) for term, values in asdict(logarithms).items()}
        for at in np.flatnonzero(logarithms.side).tolist()
    }
