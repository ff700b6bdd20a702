"""Effects as the sections of a report."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd
import xarray as xr

from causaldask.causal_effects import tables, text
from causaldask.causal_effects.figures.plotting import plot
from causaldask.output.sections import Listing, Picture, Section

MOST_ROWS = 1000
FIGURES = {
    "total": ("Total effects", "The change in the effect after the cause is raised for one step."),
    "paths": ("Paths", "The links that carry the effects, each with its coefficient and its lag."),
    "cumulative": ("Cumulative effects", "The sum of the total effects up to each lag."),
    "sustained": ("Sustained effects", "The change in the effect while the cause is kept raised."),
    "push": ("By the size of the push", "The peak effect, for pushes of either sign and of several sizes."),
}
NOTES = {
    "Peak effects": "Each pair at its largest effect. Strength is that effect in standard deviations.",
    "Links": "A coefficient is in units of the effect per unit of the cause; a curve's is its mean slope "
    "over a rise of one standard deviation. Probability is the share of the models that have the link.",
    "Influence and susceptibility": "A variable's mean peak effect on the others, and theirs on it, in "
    "standard deviations.",
}


def sections(dataset: xr.Dataset, leading: str | None, through: Sequence[str]) -> list[Section]:
    """`leading` is the kind of the first figure."""

    def figure(kind: str) -> Section:
        heading, description = FIGURES[kind]
        return Section(heading, [Picture(plot(dataset, kind, through), description)], description)

    def listing(heading: str, table: pd.DataFrame) -> Section:
        cut = f" These are the strongest {MOST_ROWS:,} of {len(table):,}." * (len(table) > MOST_ROWS)
        return Section(heading, [Listing(table.head(MOST_ROWS), text.FORMATS)], NOTES.get(heading, "") + cut)

    kinds = [kind for kind in FIGURES if kind != "push" or "by_push" in dataset]
    first, second, *rest = map(figure, dict.fromkeys([leading or "total", *kinds]))
    peaks = tables.peaks(dataset)
    effects = listing("By lag", text.one_pair(dataset)) if len(peaks) == 1 else listing("Peak effects", peaks)
    return [
        Section("", [text.headline(dataset)]),
        first,
        second,
        effects,
        *rest,
        listing("Links", tables.paths(dataset)),
        listing("Influence and susceptibility", tables.influence(dataset)),
    ]
