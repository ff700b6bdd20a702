"""The result of a discovery."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from causaldask.discovery import tables
from causaldask.discovery.accuracy import Accuracy, Truth, accuracy, edge_set
from causaldask.discovery.handoffs import networks
from causaldask.discovery.text import graph_as_text, printable
from causaldask.files import PathLike, atomic, check_output
from causaldask.options.figures import FIGURES, FigureOptions
from causaldask.output import saving

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from networkx import DiGraph

DRAWN = (*FIGURES, ".html")
SUFFIXES = (".csv", ".json", ".nc", ".zarr", ".graphml", ".dot", *DRAWN)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A causal graph. `dataset` holds all evidence, votes and settings; the rest is read from it."""

    dataset: xr.Dataset

    @property
    def variables(self) -> list[str]:
        return list(self.dataset["cause"].values)

    @property
    def edges(self) -> pd.DataFrame:
        """A row per cause -> effect, strongest first, without self-links."""
        return tables.pairs(self.dataset, self.dataset["edge"].values)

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
        """Every pair that was tested, kept or not, by falling `score`."""
        table = tables.pairs(self.dataset, ~np.isnan(self.dataset["score"].values))
        kept = pd.MultiIndex.from_frame(self.edges[["cause", "effect"]])
        table.insert(2, "kept", pd.MultiIndex.from_frame(table[["cause", "effect"]]).isin(kept))
        return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)

    @property
    def agreement(self) -> pd.DataFrame:
        """For each two learners, the share of their edges that both keep."""
        return tables.agreement(self.dataset)

    @property
    def account(self) -> list[str]:
        """What the input was, and all that was dropped, aligned, masked or removed."""
        return self._attribute("account")

    @property
    def diagnostics(self) -> list[str]:
        """Reasons to doubt the graph, each with its cause."""
        return self._attribute("diagnostics")

    @property
    def settings(self) -> dict[str, Any]:
        return self._attribute("settings")

    @property
    def versions(self) -> dict[str, str]:
        return self._attribute("versions")

    @property
    def command(self) -> str:
        """The command, or for data in memory the call, that repeats the run."""
        return self._attribute("command")

    @property
    def inputs(self) -> list[str]:
        return self._attribute("inputs")

    def diverse_learners(self, count: int) -> list[str]:
        """`count` of the learners, chosen to agree with each other as little as possible."""
        return tables.diverse(self.agreement, count)

    def history(self, periods: int = 6) -> pd.DataFrame:
        """How the graph changes over time: each link's share of the ballots, in consecutive periods."""
        return tables.history(self.dataset, periods)

    def compare(self, truth: Truth) -> Accuracy:
        """SHD, precision and recall against (cause, effect) pairs, or a table or CSV file of them."""
        return accuracy(edge_set(self.edges, self.variables), edge_set(truth, self.variables))

    def plot(
        self, kind: str | None = None, ax: Axes | None = None, only: str | Iterable[str] | None = None
    ) -> Figure:
        """Draw the "graph", its "lags", a "matrix" or the "votes"; by default the graph, if it is readable.

        The figure is new, unless `ax` says where to draw. `only` names the variables to show.
        """
        from causaldask.discovery.figures.plotting import plot

        return plot(self.dataset, FigureOptions.of({"kind": kind, "only": only}), ax)

    def to_networkx(self) -> DiGraph:
        """The edges with their evidence. The pairs of unknown direction are in `graph["undirected"]`."""
        return networks.to_networkx(self)

    def to_tigramite(self, undirected: str = "keep") -> dict[str, Any]:
        """`graph`, `val_matrix` and `var_names`, as tigramite's plotting takes them.

        `CausalEffects` refuses a link of unknown direction, "o-o". For it, let `undirected` be "orient"
        (one order that fits), "confounded" ("<->") or "drop".
        """
        from causaldask.discovery.handoffs.for_tigramite import to_tigramite

        return to_tigramite(self.dataset, undirected)

    def to_pgmpy(self, data: Any, bins: int | None = None, steps: int | None = None, **options: Any) -> Any:
        """A Bayesian network fitted to `data`, with nodes "x(t)", "x(t-1)" and so on, `steps` back.

        It is linear Gaussian or, with `bins`, discrete. The data are read and cleaned as the run's were;
        input `options`, such as `start`, take the place of the run's.
        """
        from causaldask.discovery.handoffs.for_pgmpy import Shape, to_pgmpy
        from causaldask.discovery.handoffs.observations import observe

        shape = Shape(bins=bins, steps=steps)
        return to_pgmpy(self.dataset, observe(self, data, options), shape)

    def save(self, path: PathLike, kind: str | None = None, only: str | Iterable[str] | None = None) -> None:
        """Write the whole result (.nc, .zarr), its edges (.csv, .json), its graph (.graphml, .dot),
        a figure (.png, .svg, .pdf) or a report (.html). `kind` and `only` are as for `plot`.
        """
        suffix = check_output(path, SUFFIXES, self.inputs).suffix.lower()
        figure = FigureOptions.of({"kind": kind, "only": only})
        with atomic(path) as draft:
            match suffix:
                case ".nc" | ".zarr":
                    saving.write_dataset(self.dataset, draft)
                case ".csv":
                    saving.write_csv(self.edges, draft)
                case ".json":
                    saving.write_json(self.edges, draft)
                case ".graphml":
                    networks.write_graphml(self, draft)
                case ".dot":
                    networks.write_dot(self, draft)
                case ".html":
                    from causaldask.discovery.report.page import write_report

                    write_report(self, draft, figure)
                case _:
                    from causaldask.output.style import save_figure

                    save_figure(self.plot(figure.kind, only=figure.only), draft, suffix[1:])

    def __repr__(self) -> str:
        account = "\n".join(map(printable, self.account))
        notes = (f"Note: {printable(line)}" for line in self.diagnostics)
        return "\n\n".join(filter(None, [account, graph_as_text(self), *notes]))

    def _repr_html_(self) -> str:
        from causaldask.discovery.report.rendering import notebook_html

        return notebook_html(self)

    def _attribute(self, name: str) -> Any:
        return json.loads(self.dataset.attrs[name])


def load(path: PathLike) -> Result:
    """Open a result that was saved as NetCDF or Zarr."""
    return Result(saving.read_dataset(path))
