"""The result of `compare`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from causaldask.comparison import tables
from causaldask.comparison.options import ComparisonFigureOptions
from causaldask.discovery.result import Result
from causaldask.output.result import DatasetResult
from causaldask.output.sections import Listing, Picture, Section
from causaldask.output.text import p_value, percent, printable, signed, table_as_text
from causaldask.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PRINTED = 20
FORMATS = {
    **dict.fromkeys(["precision", "recall", "f1"], "{:.2f}".format),
    **dict.fromkeys(["strength", "reference_strength"], signed),
    **dict.fromkeys(["p_value", "q_value"], p_value),
    "share": percent,
    "differs": lambda differs: "yes" if differs else "no",
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(DatasetResult):
    """Graphs, judged against a reference and against each other.

    `results` has each graph by name. A saved comparison holds their links, and not the results themselves.
    """

    results: Mapping[str, Result] = field(default_factory=dict)

    @property
    def reference(self) -> str:
        return self.settings["reference"]

    @property
    def table(self) -> pd.DataFrame:
        """A row per graph: its precision, recall and F1 against the reference, and its faults counted."""
        return tables.skill(self.dataset, self.reference, self.settings["alpha"])

    @property
    def links(self) -> pd.DataFrame:
        """A row per graph and link: its `status`, and whether its strength `differs` from the reference's."""
        return tables.links(self.dataset, self.reference, self.settings["alpha"])

    @property
    def f1(self) -> pd.DataFrame:
        """The F1 score of every two graphs."""
        return self.dataset["f1"].to_pandas()

    @property
    def consensus(self) -> pd.DataFrame:
        """A row per link: how many of the graphs have it, and with which sign."""
        return tables.consensus(self.dataset)

    @property
    def title(self) -> str:
        return f"{counted(self.dataset.sizes['graph'] - 1, 'graph')} against {self.reference}"

    def to_frame(self) -> pd.DataFrame:
        """The same as `table`."""
        return self.table

    def plot(self, kind: str | None = None) -> Figure:
        """Draw the comparison.

        Parameters
        ----------
        kind
            "skill" for each graph's scores, "links" for each link's strength in every graph, "summary" (the
            default) for both, or "matrix" for the F1 score of every two graphs.
        """
        from causaldask.comparison.figure import draw

        return draw(
            self.dataset, self.reference, self.settings, ComparisonFigureOptions.of({"kind": kind}).kind
        )

    def text(self) -> str:
        parts = [f"{printable(self.title)}. {self._rule}\n{table_as_text(self.table, FORMATS)}"]
        links = self.links
        if len(differing := links[links["differs"].fillna(False)].sort_values("q_value", kind="stable")):
            shown = differing.drop(columns=["p_value", "differs"]).head(MOST_PRINTED)
            which = (
                f", the clearest {len(shown)} of {len(differing):,}" if len(differing) > len(shown) else ""
            )
            parts.append(f"Links whose strength differs{which}:\n{table_as_text(shown, FORMATS)}")
        return "\n\n".join(parts)

    def sections(self, **figure: Any) -> list[Section]:
        test = f"A strength differs at a false discovery rate of {self.settings['alpha']:g} within its graph."
        sections = [
            Section(
                "", [Picture(self.plot(**figure), "The skill and the links that the tables below hold.")]
            ),
            Section("Skill", [Listing(self.table, FORMATS, anchor="skill")], self._rule),
            Section("Link by link", [Listing(self.links, FORMATS, anchor="links")], test),
            Section("What the graphs share", [Listing(self.consensus, FORMATS, anchor="consensus")]),
        ]
        if self.dataset.sizes["graph"] > 2 and figure.get("kind") != "matrix":
            sections.append(Section("Every two graphs", [Picture(self.plot("matrix"), "Their F1 scores.")]))
        return sections

    @property
    def _rule(self) -> str:
        tolerance = self.settings["tolerance"]
        return "Links match by sign and lag" + (
            f", give or take {counted(tolerance, 'step')}." if tolerance else "."
        )
