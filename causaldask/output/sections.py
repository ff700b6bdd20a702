"""What a report is made of. All text is escaped when the page is written."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from causaldask.output.text import Formats

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Picture:
    """A figure, and what it shows in words, for those who cannot see it."""

    figure: Figure
    description: str


@dataclass(frozen=True)
class Listing:
    """A table, without its index. In a report it sorts by any column, and filters by its text columns.

    formats: by column, what turns a value into text.
    sort_keys: by column, the numbers to sort by, where they are not the values.
    evidence: from a row's position, the HTML (as `markupsafe.Markup`) that unfolds beneath it.
    anchor: the table's id in the page.
    """

    table: pd.DataFrame
    formats: Formats = field(default_factory=dict)
    sort_keys: dict[str, Any] = field(default_factory=dict)
    evidence: Callable[[int], str] | None = None
    anchor: str = ""


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]
    anchor: str = ""


@dataclass(frozen=True)
class Preformatted:
    text: str


@dataclass(frozen=True)
class Section:
    """Parts under a heading, which may be empty. A `str` is a paragraph, and `note` says how to read them."""

    heading: str
    parts: Sequence[str | Picture | Listing | Bullets | Preformatted]
    note: str = ""
