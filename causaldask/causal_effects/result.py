"""The result of `effects`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from causaldask.causal_effects import tables, text
from causaldask.causal_effects.options import EffectsFigureOptions
from causaldask.output.result import DatasetResult
from causaldask.output.sections import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Effects(DatasetResult):
    """Causal effects by lag, in the data's units, with 95% intervals. `dataset` holds them all."""

    @property
    def table(self) -> pd.DataFrame:
        """A row per (cause, effect, lag): the `total` effect, and with `through` its `mediated` part."""
        return tables.by_lag(self.dataset, ["total", "mediated"])

    @property
    def cumulative(self) -> pd.DataFrame:
        """The sum of the total effects up to each lag."""
        return tables.by_lag(self.dataset, ["cumulative"])

    @property
    def sustained(self) -> pd.DataFrame:
        """The effect of keeping the cause raised from lag 0 on, whatever feeds back on it."""
        return tables.by_lag(self.dataset, ["sustained"])

    @property
    def peaks(self) -> pd.DataFrame:
        """A row per pair, strongest first: its largest total effect, and whether that is identified."""
        return tables.peaks(self.dataset)

    @property
    def by_push(self) -> pd.DataFrame:
        """The total effects of pushes from -2 to 2 standard deviations, given in the cause's units."""
        return tables.by_push(self.dataset)

    @property
    def influence(self) -> pd.DataFrame:
        """A row per variable: its mean peak effect on the others, and its susceptibility to them."""
        return tables.influence(self.dataset)

    @property
    def links(self) -> pd.DataFrame:
        """A row per link of the fitted model: its coefficient, and the probability that it exists."""
        return tables.links(self.dataset)

    @property
    def paths(self) -> pd.DataFrame:
        """Those of `links` that lie on a path from a cause to an effect."""
        return tables.paths(self.dataset)

    @property
    def title(self) -> str:
        return text.title(self.dataset)

    def text(self) -> str:
        return text.findings(self.dataset)

    def to_frame(self) -> pd.DataFrame:
        """`table`, with the cumulative and sustained effects and each pair's status."""
        return tables.by_lag(self.dataset, ["total", "mediated", "cumulative", "sustained"], with_status=True)

    def plot(self, kind: str | None = None) -> Figure:
        """Draw the effects.

        Parameters
        ----------
        kind
            "total", "cumulative" or "sustained" for response curves with their bands; "paths" for the links
            with their coefficients; "push" for the peak effect against the size of the push. By default the
            total effects, and beside a single pair its paths.
        """
        from causaldask.causal_effects.figures.plotting import plot

        return plot(
            self.dataset, EffectsFigureOptions.of({"kind": kind}).kind, self.settings["through"] or ()
        )

    def sections(self, **figure: Any) -> list[Section]:
        from causaldask.causal_effects.report import sections

        return sections(self.dataset, EffectsFigureOptions.of(figure).kind, self.settings["through"] or ())
