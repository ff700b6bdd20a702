"""What stands behind one edge: its lags, and each learner's ballots."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from causaldask.discovery.tables import MEASURES
from causaldask.ensemble.findings import ABSTAINS, NO, YES, share_in_favour

PERIODS, EVERY_LAG_UP_TO = 12, 6
VERDICTS = {YES: "in favour", NO: "against", ABSTAINS: "abstains"}


class Voter(NamedTuple):
    """`shades` has the share in favour for each period, from 0 to 4, or -1 where the learner abstained."""

    name: str
    verdict: str
    in_favour: int
    voting: int
    shades: list[int]


class Evidence:
    def __init__(self, dataset: xr.Dataset) -> None:
        self._arrays = {name: variable.values for name, variable in dataset.variables.items()}
        self._position = {name: at for at, name in enumerate(self._arrays["cause"])}
        partitions = dataset.sizes["partition"]
        self._periods = np.array_split(np.arange(partitions), min(partitions, PERIODS))

    def lags(self, cause: str, effect: str) -> list[dict[str, Any]]:
        """Every lag that was tested or, of many, those that were kept."""
        pair = self._position[cause], self._position[effect]
        kept = self._arrays["link"][pair]
        measures = {name: self._arrays[f"link_{name}"][pair] for name in MEASURES}
        tested = ~np.isnan(measures["strength"]) & (len(kept) <= EVERY_LAG_UP_TO + 1)
        return [
            {"lag": lag, "kept": kept[lag], **{name: values[lag] for name, values in measures.items()}}
            for lag in np.flatnonzero(kept | tested)
        ]

    def voters(self, cause: str, effect: str) -> list[Voter]:
        pair = ..., self._position[cause], self._position[effect]
        ballots = self._arrays["ballot"][pair].T
        shares = np.stack([share_in_favour(ballots[period]) for period in self._periods], axis=1)
        columns = (
            self._arrays["learner"],
            [VERDICTS[verdict] for verdict in self._arrays["verdict"][pair]],
            (ballots == YES).sum(axis=0),
            (ballots != ABSTAINS).sum(axis=0),
            np.nan_to_num(np.round(4 * shares), nan=-1).astype(int).tolist(),
        )
        return [Voter(*row) for row in zip(*columns, strict=True)]
