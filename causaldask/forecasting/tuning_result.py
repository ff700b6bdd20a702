"""The result of `tune`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from causaldask.output.result import StudyResult
from causaldask.output.text import table_as_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TOLERANCE = 0.005


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(StudyResult):
    """Time and held-out error for each block size and heuristic. Times are processor seconds."""

    target: str
    table: pd.DataFrame
    blocks: pd.DataFrame  # every model, with its cross-validated and held-out RMSE
    references: pd.DataFrame  # the two kinds of persistence, the baseline forest and the climatology
    record: dict[str, Any]

    def recorded(self, name: str) -> Any:
        return self.record[name]

    @property
    def title(self) -> str:
        return f"Block sizes for {self.target}"

    @property
    def recommended(self) -> dict[str, Any]:
        """Keywords for `forecast`: the fastest setting whose RMSE is within 0.5% of the lowest."""
        return self._choice[["block_size", "heuristic"]].to_dict()

    @property
    def _choice(self) -> pd.Series:
        good = self.table[self.table["rmse"] <= (1 + TOLERANCE) * self.table["rmse"].min()]
        return good.sort_values(["seconds", "rmse"]).iloc[0]

    @property
    def correlation(self) -> float:
        """Between the models' cross-validated and held-out errors. The heuristics rely on it."""
        errors = self.blocks[["cv_rmse", "test_rmse"]]
        return float(errors.corr().iloc[0, 1])

    def plot(self) -> Figure:
        """Time against error, and cross-validated against held-out error."""
        from causaldask.forecasting.figures.tuning import draw_tuning

        return draw_tuning(self.target, self.table, self.blocks, self.references, self._choice)

    def to_frame(self) -> pd.DataFrame:
        return self.table

    def text(self) -> str:
        beside = ", ".join(f"{name} {rmse:.4g}" for name, rmse in self.references["rmse"].items())
        flags = "--block-size {block_size} --heuristic {heuristic}".format(**self.recommended)
        return (
            f"{table_as_text(self.table)}\n\nRMSE to compare with: {beside}\n"
            f"Correlation of cross-validated with held-out RMSE: {self.correlation:.2f}\n"
            f"Recommended, as the fastest within {TOLERANCE:.1%} of the lowest RMSE: {flags}"
        )
