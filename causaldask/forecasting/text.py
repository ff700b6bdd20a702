"""A forecast's tables as plain text."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from causaldask.forecasting.design import Feature
from causaldask.output.text import Formats, percent, printable, table_as_text
from causaldask.wording import counted, listed

_MOST_ROWS = 24


def models_as_text(
    target: str, horizon: int, features: Sequence[Feature], blocks: pd.DataFrame, heuristic: str
) -> str:
    named = listed((f"{name}(t-{lag})" if lag else name for name, lag in features), 12)
    kinds = ", ".join(f"{count} {kind}" for kind, count in blocks["model"].value_counts().items())
    ahead = f", {counted(horizon, 'step')} ahead," if horizon else ""
    models = f"{counted(len(blocks), 'model')} ({kinds}), heuristic {heuristic}"
    return f"{printable(f'{target}{ahead} from {named}')}\n{printable(models)}"


def skill_as_text(skill: pd.DataFrame, by_lead: pd.DataFrame) -> list[str]:
    if not len(skill):
        return []
    rows, several = counted(int(skill["rows"].iloc[0]), "held-out row"), by_lead["lead"].nunique() > 1
    table = table_as_text(skill.drop(columns="rows").reset_index())
    parts = [f"Errors on {rows}{' at the last lead' * several}:\n{table}"]
    ours = by_lead[by_lead["predictor"] == "ensemble"].set_index("lead").dropna(axis=1, how="all")
    if several:
        rmse = by_lead.pivot_table("rmse", "lead", "predictor", sort=False)
        table = rmse.join(ours.drop(columns=["predictor", "rmse", "rows"])).reset_index()
        shown = table_as_text(table[:_MOST_ROWS], {"correlation": "{:.2f}".format, "coverage": percent})
        parts.append(f"RMSE by lead, and the ensemble's other scores:\n{shown}{_more(table)}")
    elif "coverage" in ours:
        parts[0] += f"\nThe 90% intervals covered {ours['coverage'].iloc[0]:.0%}"
    return parts


def future_as_text(future: pd.DataFrame) -> list[str]:
    if not len(future):
        return []
    heading = "Beyond the record" + ", with 90% intervals" * ("low" in future)
    return [f"{heading}:\n{predictions_as_text(future[:_MOST_ROWS])}{_more(future)}"]


def predictions_as_text(table: pd.DataFrame) -> str:
    return table_as_text(*readable(table))


def readable(predictions: pd.DataFrame) -> tuple[pd.DataFrame, Formats]:
    """Dates without a needless time of day, and enough digits for a pressure in pascals."""
    formats = dict.fromkeys(predictions.select_dtypes("float"), "{:.7g}".format)
    return predictions.astype(dict.fromkeys(predictions.select_dtypes("datetime"), str)), formats


def _more(table: pd.DataFrame) -> str:
    return f"\n... and {len(table) - _MOST_ROWS:,} more" * (len(table) > _MOST_ROWS)
