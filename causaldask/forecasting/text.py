"""A forecast as plain text."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from causaldask.discovery.text import aligned, printable
from causaldask.wording import counted, listed

if TYPE_CHECKING:
    from causaldask.forecasting.result import Forecast

_FUTURE_ROWS = 24


def forecast_as_text(forecast: Forecast) -> str:
    horizon, skill, future = forecast.ensemble.design.horizon, forecast.skill, forecast.future
    features = listed((f"{name}(t-{lag})" if lag else name for name, lag in forecast.features), 12)
    kinds = ", ".join(f"{count} {kind}" for kind, count in forecast.blocks["model"].value_counts().items())
    ahead = f", {counted(horizon, 'step')} ahead," if horizon else ""
    parts = [
        printable(f"{forecast.target}{ahead} from {features}")
        + f"\n{counted(len(forecast.blocks), 'model')} ({printable(kinds)}), heuristic {forecast.heuristic}"
    ]
    if len(skill):
        rows = counted(int(skill["rows"].iloc[0]), "held-out row")
        parts.append(f"Errors on {rows}:\n" + table_as_text(skill.drop(columns="rows").reset_index()))
    if len(future):
        more = f"\n... and {len(future) - _FUTURE_ROWS:,} more" * (len(future) > _FUTURE_ROWS)
        parts.append("Beyond the record:\n" + table_as_text(future[:_FUTURE_ROWS], 7) + more)
    return "\n\n".join(parts)


def table_as_text(table: pd.DataFrame, digits: int = 4) -> str:
    def cells(column: pd.Series) -> Any:
        if column.dtype.kind == "f":
            return ["" if pd.isna(value) else f"{value:.{digits}g}" for value in column]
        return column.astype(str).where(column.notna(), "")

    return aligned({str(name): cells(column) for name, column in table.items()})
