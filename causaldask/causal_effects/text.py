"""Effects in words and in plain tables."""

from __future__ import annotations

import numpy as np
import pandas as pd
import xarray as xr

from causaldask.causal_effects import tables
from causaldask.output.text import Formats, percent, printable, table_as_text
from causaldask.wording import counted, listed

MOST_ROWS = 25
_SIGNED = "total low high mediated mediated_low mediated_high cumulative sustained coefficient"
_SIZES = "influence influence_low influence_high susceptibility susceptibility_low susceptibility_high"
FORMATS: Formats = {
    **dict.fromkeys(_SIGNED.split(), "{:+.3g}".format),
    **dict.fromkeys(_SIZES.split(), "{:.3f}".format),
    "strength": "{:+.3f}".format,
    "probability": percent,
}


def title(dataset: xr.Dataset) -> str:
    causes, effects, count = dataset["cause"].values, dataset["effect"].values, dataset.sizes["variable"]
    if len(causes) == len(effects) == count:
        return f"Causal effects among {counted(count, 'variable')}"
    of, on = (
        f" of {listed(causes, 3)}" * (len(causes) < count),
        f" on {listed(effects, 3)}" * (len(effects) < count),
    )
    return f"Causal effects{of}{on}"


def unit_of(dataset: xr.Dataset, variable: str) -> str:
    """Empty if the input did not state it."""
    return str(dataset["variable_units"].sel(variable=variable).item())


def push_in_words(dataset: xr.Dataset, cause: str) -> str:
    """Such as "per K of sst", or "for +2 K of sst"."""
    unit = unit_of(dataset, cause)
    if tables.is_per_unit(dataset):
        return f"per {unit or 'unit'} of {cause}"
    return f"for {dataset['push_size'].sel(cause=cause).item():+g} {unit}".rstrip() + f" of {cause}"


def one_pair(dataset: xr.Dataset) -> pd.DataFrame:
    """By lag, with the intervals of the total and the mediated effects only."""
    table = tables.by_lag(dataset, ["total", "mediated", "cumulative", "sustained"])
    return table[[name for name in table.columns[2:] if not name.startswith(("cumulative_", "sustained_"))]]


def headline(dataset: xr.Dataset) -> str:
    """The strongest pair's peak."""
    peak = next(tables.peaks(dataset).itertuples())
    if np.isnan(peak.total):
        return f"The effect of {peak.cause} on {peak.effect} is untested."
    size = f"{peak.total:+.3g} {unit_of(dataset, peak.effect)}".rstrip()
    doubt = f" It is not identified: {peak.status}." * (peak.status != "identified")
    if peak.low <= 0 <= peak.high:
        doubt += " The data allow no effect at all."
    return (
        f"{peak.effect} moves most at lag {peak.lag}: by {size} {push_in_words(dataset, peak.cause)} "
        f"(95% interval {peak.low:+.3g} to {peak.high:+.3g}).{doubt}"
    )


def findings(dataset: xr.Dataset) -> str:
    peaks = tables.peaks(dataset)
    if len(peaks) == 1:
        return f"{printable(headline(dataset))}\n\n{table_as_text(one_pair(dataset), FORMATS)}"
    push = "per unit of the cause" if tables.is_per_unit(dataset) else "of the push"
    influence = tables.influence(dataset)[["variable", "influence", "susceptibility"]]
    return (
        f"The largest effect of each pair, {push}, with its 95% interval:\n{_first_rows(peaks)}\n\n"
        f"Mean peak effects, in standard deviations:\n{_first_rows(influence)}"
    )


def _first_rows(table: pd.DataFrame) -> str:
    rest = len(table) - MOST_ROWS
    return table_as_text(table.head(MOST_ROWS), FORMATS) + f"\n... and {rest:,} weaker" * (rest > 0)
