"""What stands behind one edge: its lags, and each learner's ballots."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from markupsafe import Markup

from causaldask.discovery import text
from causaldask.discovery.details import PAIR
from causaldask.discovery.tables import MEASURES, signs
from causaldask.ensemble.findings import ABSTAINS, NO, YES, share_in_favour
from causaldask.output.report import escaping_templates
from causaldask.output.text import formatted

PERIODS, EVERY_LAG_UP_TO = 12, 6
VERDICTS = {YES: "in favour", NO: "against", ABSTAINS: "abstains"}


class Voter(NamedTuple):
    """`shades` has the share in favour for each period, from 0 to 4, or -1 where the learner abstained."""

    name: str
    verdict: str
    in_favour: int
    voting: int
    shades: list[int]


class EdgeEvidence:
    def __init__(self, dataset: xr.Dataset, edges: pd.DataFrame) -> None:
        names = pd.Index(dataset["cause"].values)
        at = tuple(names.get_indexer(edges[end]) for end in PAIR)
        wanted = ["link", "signed", "ballot", "verdict", *(f"link_{name}" for name in MEASURES)]
        # Each with a row for each edge.
        self._arrays = {
            name: np.moveaxis(dataset[name].values, dataset[name].get_axis_num(PAIR), (0, 1))[at]
            for name in wanted
        }
        self._learners = dataset["learner"].values
        partitions = dataset.sizes["partition"]
        self._periods = np.array_split(np.arange(partitions), min(partitions, PERIODS))
        self._template = escaping_templates("causaldask.discovery.report").get_template("evidence.html")

    def __call__(self, row: int) -> Markup:
        """The HTML for a row of the edges."""
        return Markup(self._template.render(lags=self._lags(row), voters=self._voters(row)))

    def _lags(self, row: int) -> dict[str, list[str]]:
        """Every lag that was tested or, of many, those that were kept."""
        kept = self._arrays["link"][row]
        tested = ~np.isnan(self._arrays["link_strength"][row]) & (len(kept) <= EVERY_LAG_UP_TO + 1)
        lags = np.flatnonzero(kept | tested)
        measures = {name: self._arrays[f"link_{name}"][row][lags] for name in MEASURES}
        measures["sign"] = signs(measures["strength"], self._arrays["signed"][row])
        table = pd.DataFrame(
            {"lag": lags, "kept": np.where(kept[lags], "yes", "no"), **text.measures(measures)}
        )
        return formatted(table, text.FORMATS)

    def _voters(self, row: int) -> list[Voter]:
        ballots = self._arrays["ballot"][row].T
        shares = np.stack([share_in_favour(ballots[period]) for period in self._periods], axis=1)
        columns = (
            self._learners,
            [VERDICTS[verdict] for verdict in self._arrays["verdict"][row]],
            (ballots == YES).sum(axis=0),
            (ballots != ABSTAINS).sum(axis=0),
            np.nan_to_num(np.round(4 * shares), nan=-1).astype(int).tolist(),
        )
        return [Voter(*voter) for voter in zip(*columns, strict=True)]
