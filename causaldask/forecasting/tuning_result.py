"""The result of `tune`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from causaldask.files import PathLike, atomic, check_output
from causaldask.forecasting.text import table_as_text
from causaldask.output.saving import write_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".csv", ".png", ".svg", ".pdf")
TOLERANCE = 0.005


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """Time and held-out error for each block size and heuristic. Times are processor seconds."""

    target: str
    table: pd.DataFrame
    blocks: pd.DataFrame  # every model, with its cross-validated and held-out RMSE
    references: pd.DataFrame  # persistence, the baseline forest and the climatology
    account: list[str]
    inputs: list[str]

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
        from causaldask.forecasting.figure import draw_tuning

        return draw_tuning(self, self._choice)

    def save(self, path: PathLike) -> None:
        """Write the table (.csv) or the figure (.png, .svg, .pdf)."""
        suffix = check_output(path, SUFFIXES, self.inputs).suffix.lower()
        with atomic(path) as draft:
            if suffix == ".csv":
                write_csv(self.table, draft)
            else:
                from causaldask.output.style import save_figure

                save_figure(self.plot(), draft, suffix[1:])

    def __repr__(self) -> str:
        beside = ", ".join(f"{name} {rmse:.4g}" for name, rmse in self.references["rmse"].items())
        flags = "--block-size {block_size} --heuristic {heuristic}".format(**self.recommended)
        return (
            f"{table_as_text(self.table)}\n\nRMSE to compare with: {beside}\n"
            f"Correlation of cross-validated with held-out RMSE: {self.correlation:.2f}\n"
            f"Recommended, as the fastest within {TOLERANCE:.1%} of the lowest RMSE: {flags}"
        )
