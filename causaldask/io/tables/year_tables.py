"""Tables with a row per year and a column per month, as NOAA PSL and the KNMI Climate Explorer write."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from causaldask.io.formats.memory import Held
from causaldask.io.source import Part
from causaldask.io.tables.tables import is_numeric
from causaldask.io.tables.text import TextTable
from causaldask.io.time.stamps import Stamps
from causaldask.options.inputs import MONTHS


def year_table(table: TextTable, origin: str, stem: str) -> Part | None:
    """The table as one monthly variable, if it is of this kind."""
    names = [name.lower() for name in table.names]
    by_name = [name[:3] for name in names[1:13]] == list(MONTHS) or names[1:13] == [
        str(m) for m in range(1, 13)
    ]
    if table.blocks > 1 or not (by_name or (len(names) in (13, 14) and not any(names))):
        return None
    years, *months = table.columns(0, range(13))
    if not all(map(is_numeric, [years, *months])):
        return None
    values, years = np.column_stack(months)[~np.isnan(years)], years[~np.isnan(years)]
    if (years % 1).any() or years.max() > 3000 or len(set(years)) < len(years):
        return None
    if not by_name and (years.min() < 500 or np.median(np.abs(np.diff(years, append=years[-1] + 1))) != 1):
        return None
    above, below = table.notes
    if flag := re.match(r"\s*(-?\d+\.?\d*)\s*$", below.lstrip().partition("\n")[0]):
        values[values == float(flag[1])] = np.nan
    named = re.findall(r"^# *(\w+) \[.*\]", above, re.MULTILINE)
    stamps = Stamps.of((years[:, None] * 12 + np.arange(12)).ravel(), "month")
    return Part(
        origin, (named[-1] if named else stem,), _Unfolded(values.reshape(-1, 1), table=table), stamps
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class _Unfolded(Held):
    table: TextTable

    def stamp(self, start: int, stop: int) -> str | None:
        return f"{self.table.identity()}{start}:{stop}"
