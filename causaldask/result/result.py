"""The result of a discovery."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from causaldask.files import PathLike, atomic, check_output
from causaldask.result import saving, tables
from causaldask.result.accuracy import Accuracy, Truth, accuracy, edge_set

SUFFIXES = (".csv", ".json", ".nc", ".zarr")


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

    def save(self, path: PathLike) -> None:
        """Write the whole result (.nc, .zarr) or its edge table (.csv, .json)."""
        suffix = check_output(path, SUFFIXES, self.inputs).suffix.lower()
        with atomic(path) as draft:
            if suffix in (".nc", ".zarr"):
                saving.write_dataset(self.dataset, draft)
            else:
                {".csv": saving.write_csv, ".json": saving.write_json}[suffix](self.edges, draft)

    def __repr__(self) -> str:
        from causaldask.result.text import graph_as_text

        return graph_as_text(self)

    def _attribute(self, name: str) -> Any:
        return json.loads(self.dataset.attrs[name])


def load(path: PathLike) -> Result:
    """Open a result that was saved as NetCDF or Zarr."""
    return Result(saving.read_dataset(path))
