"""The result of a discovery."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd
import xarray as xr

import causaldask
from causaldask.discovery import tables
from causaldask.discovery.accuracy import Accuracy
from causaldask.discovery.details import with_details
from causaldask.discovery.handoffs import networks
from causaldask.discovery.labelling import FORMAT
from causaldask.discovery.text import graph_as_text
from causaldask.discovery.truth import Truth, score
from causaldask.errors import InputError
from causaldask.files import PathLike
from causaldask.options.figures import FigureOptions
from causaldask.output.result import DatasetResult, Writers
from causaldask.output.sections import Bullets, Section
from causaldask.wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from networkx import DiGraph

GRAPH_FILES = {
    ".graphml": lambda result, path: networks.write_graphml(result.dataset, path),
    ".dot": lambda result, path: networks.write_dot(result.dataset, path),
}


class Result(DatasetResult):
    """A causal graph. `dataset` holds all evidence, votes and settings; the rest is read from it."""

    writers: ClassVar[Writers] = {**DatasetResult.writers, **GRAPH_FILES}
    format_version: ClassVar[int] = FORMAT

    @classmethod
    def migrated(cls, dataset: xr.Dataset, version: int) -> xr.Dataset:
        return with_details(dataset, None)

    @property
    def variables(self) -> list[str]:
        return list(self.dataset["cause"].values)

    @property
    def edges(self) -> pd.DataFrame:
        """A row per cause -> effect, strongest first, without self-links."""
        return tables.edges(self.dataset)

    @property
    def links(self) -> pd.DataFrame:
        """A row per (cause, effect, lag), self-links included."""
        return tables.links(self.dataset, self.dataset["link"].values)

    @property
    def undirected(self) -> pd.DataFrame:
        """Same-step links whose direction the data do not show."""
        return tables.undirected(self.dataset)

    @property
    def ranking(self) -> pd.DataFrame:
        """Every pair that was asked about, by falling `score`, with the `reason` why it was not `kept`."""
        return tables.ranking(self.dataset)

    @property
    def hidden(self) -> pd.DataFrame:
        """A row per (driver, variable): the lag and strength of each unrecorded driver's effect."""
        return tables.hidden(self.dataset)

    @property
    def weights(self) -> pd.DataFrame:
        """A row per effect: each learner's share of the vote on its causes."""
        return tables.weights(self.dataset)

    @property
    def detectable(self) -> pd.Series:
        """By effect, the strength of a link that the run would have found four times in five."""
        return self.dataset["detectable"].to_series()

    @property
    def agreement(self) -> pd.DataFrame:
        """For each two learners, the share of their edges that both keep."""
        return tables.agreement(self.dataset)

    def diverse_learners(self, count: int) -> list[str]:
        """`count` of the learners, chosen to agree with each other as little as possible."""
        return tables.diverse(self.agreement, count)

    def history(self, periods: int = 6) -> pd.DataFrame:
        """How the graph changes over time: each link's share of the ballots, in consecutive periods."""
        return tables.history(self.dataset, periods)

    def compare(self, truth: Truth) -> Accuracy:
        """SHD, precision, recall and F1, and the missing and extra edges.

        Parameters
        ----------
        truth
            (cause, effect) pairs, a table with these columns, another result, or a file of either. If it
            has a `sign`, `strength` or `coefficient`, an edge of the opposite sign is no match.
        """
        return score(self.dataset, truth)

    def plot(
        self,
        kind: str | None = None,
        ax: Axes | None = None,
        only: str | Iterable[str] | None = None,
        positions: Any = None,
    ) -> Figure:
        """Draw the result.

        Parameters
        ----------
        kind
            "graph", "lags", "matrix" or "votes". By default the graph, if it is readable.
        ax
            Where to draw. By default in a new figure.
        only
            The variables to show.
        positions
            For the graph, each variable's place: (x, y) by name, or a table or CSV file with the names and
            `lon` and `lat`, or `x` and `y`. The graph is drawn over whatever `ax` shows, such as a map.
        """
        from causaldask.discovery.figures.plotting import plot

        return plot(self.dataset, FigureOptions.of({"kind": kind, "only": only, "positions": positions}), ax)

    def cleaned(self, data: Any = None, **options: Any) -> xr.Dataset:
        """The series as the default method cleans them, read again with the run's input options.

        Parameters
        ----------
        data
            By default the files that the run read.
        **options
            Options of `causaldask.clean`, such as `standardise`, in place of the run's.
        """
        from causaldask.discovery.handoffs.observations import input_options

        return causaldask.clean(self._data(data), **input_options(self.settings, options))

    def to_networkx(self) -> DiGraph:
        """The edges with their evidence. The pairs of unknown direction are in `graph["undirected"]`."""
        return networks.to_networkx(self.dataset)

    def to_tigramite(self, undirected: str = "keep") -> dict[str, Any]:
        """`graph`, `val_matrix` and `var_names`, as tigramite's plotting takes them.

        Parameters
        ----------
        undirected
            What becomes of a link of unknown direction: "keep" it as "o-o", which `CausalEffects` refuses;
            "orient" it in one order that fits; call it "confounded" ("<->"); or "drop" it.
        """
        from causaldask.discovery.handoffs.for_tigramite import to_tigramite

        return to_tigramite(self.dataset, undirected)

    def to_pgmpy(
        self, data: Any = None, bins: int | None = None, steps: int | None = None, **options: Any
    ) -> Any:
        """A Bayesian network with the nodes "x(t)", "x(t-1)" and so on, fitted to the cleaned data.

        Parameters
        ----------
        data
            By default the files that the run read.
        bins
            The number of states of a discrete network. By default it is linear Gaussian.
        steps
            How far back the nodes reach.
        **options
            Input options, such as `start`, in place of the run's.
        """
        from causaldask.discovery.handoffs.for_pgmpy import NetworkOptions, to_pgmpy
        from causaldask.discovery.handoffs.observations import observe

        shape = NetworkOptions(bins=bins, steps=steps)
        return to_pgmpy(
            self.dataset, observe(self.variables, self.settings, self._data(data), options), shape
        )

    def to_frame(self) -> pd.DataFrame:
        """The same as `edges`."""
        return self.edges

    def save(
        self, path: PathLike, kind: str | None = None, only: str | Iterable[str] | None = None, **figure: Any
    ) -> None:
        """Write a file, whole or not at all, and never over an input.

        Parameters
        ----------
        path
            For the whole result (.nc, .zarr), its edges (.csv, .json), its graph (.graphml, .dot),
            a figure (.png, .svg, .pdf) or a report (.html).
        kind, only, **figure
            As for `plot`.
        """
        figure |= {"kind": kind, "only": only}
        FigureOptions.of(figure)
        super().save(path, **figure)

    @property
    def title(self) -> str:
        return f"Causal graph of {counted(len(self.variables), 'variable')}"

    def text(self) -> str:
        return graph_as_text(self.dataset)

    def sections(self, **figure: Any) -> list[Section]:
        from causaldask.discovery.report.sections import report

        return report(self.dataset, FigureOptions.of(figure))

    def _data(self, given: Any) -> Any:
        if given is None and not self.inputs:
            raise InputError("a result does not keep data that were in memory: pass them again")
        return self.inputs if given is None else given

    def _repr_html_(self) -> str:
        from causaldask.discovery.report.sections import findings
        from causaldask.output.report import fragment

        notes = [Section("Diagnostics", [Bullets(self.diagnostics)])] if self.diagnostics else []
        return fragment([Section("", [Bullets(self.account)]), *findings(self.dataset), *notes])
