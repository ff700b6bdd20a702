"""Data for a hand-off, prepared as the run prepared its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from causaldask.errors import InputError
from causaldask.execution.limits import check_memory
from causaldask.io.opening import open_series
from causaldask.options.inputs import InputOptions
from causaldask.preprocessing.preprocessor import Steps, preprocess
from causaldask.wording import listed

Term = tuple[int, int]  # a variable and its lag


@dataclass(frozen=True)
class Observations:
    """`values` is by (time, variable), NaN where missing. An effect counts only where `sampled`."""

    values: np.ndarray
    sampled: np.ndarray | None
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
        return table[wanted if self.sampled is None else wanted & self.sampled[reach:]]


def input_options(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """The keywords that read and cleaned a run's data, with `changes` in their place."""
    remembered = {spec.name: settings.get(spec.name) for spec in fields(InputOptions)}
    return {name: value for name, value in remembered.items() if value != []} | changes


def observe(names: list[str], settings: dict[str, Any], data: Any, changes: dict[str, Any]) -> Observations:
    """The columns are the variables `names`, cleaned as by the run with these `settings`, but not scaled."""
    options = InputOptions.of(input_options(settings, changes))
    series = open_series(data, options)
    if absent := [name for name in names if name not in series.names]:
        raise InputError(f"the data lack {listed(map(repr, absent))}; they have {listed(series.names)}")
    check_memory(32 * sum(series.lengths) * len(series.names), "fit a shorter period, with start= and end=")
    is_default = settings["method"] == "auto"
    steps = Steps.of(
        options,
        logarithms=is_default,
        spikes=is_default,
        running_means=is_default,
        standardise=False,
        variance_cycles=False,
    )
    fitted, clean = preprocess(series, steps, settings["max_lag"])
    logarithms = {
        series.names[at]: {term: float(values[at]) for term, values in asdict(fitted.logarithms).items()}
        for at in np.flatnonzero(fitted.logarithms.side).tolist()
    }
    return Observations(
        clean.values[:, [series.names.index(name) for name in names]], clean.sampled, logarithms
    )
