"""Tables and numbers as plain text."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# By column, what turns a value that is not missing into text.
Formats = Mapping[str, Callable[[Any], str]]

signed = "{:+.3f}".format
percent = "{:.0%}".format


def p_value(value: float) -> str:
    return "<1e-300" if value < 1e-300 else f"{value:.2g}"


def printable(text: object) -> str:
    """Control characters are spelt out, so that a name cannot steer a terminal."""
    text = str(text)
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def aligned(columns: Mapping[str, Iterable[Any]]) -> str:
    """Left-aligned columns under their names."""
    cells = [[printable(cell) for cell in (name, *column)] for name, column in columns.items()]
    widths = [max(map(len, column)) for column in cells]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*cells, strict=True))


def formatted(table: pd.DataFrame, formats: Formats | None = None) -> dict[str, list[str]]:
    """Each column as text. A missing value is blank, and a float without a format gets four digits."""
    columns = {}
    for name, column in table.items():
        write = (formats or {}).get(str(name), _plain)
        cells = zip(column, column.notna(), strict=True)
        columns[str(name)] = [write(value) if known else "" for value, known in cells]
    return columns


def table_as_text(table: pd.DataFrame, formats: Formats | None = None) -> str:
    """Without its index."""
    return aligned(formatted(table, formats))


def _plain(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
