"""Open any input as one lazy, checked (time, variable) series."""

from causaldask.series.cleaning import Cleaning
from causaldask.series.climatology import Climatology
from causaldask.series.field import Field, open_field
from causaldask.series.formats.labelled import GriddedInput
from causaldask.series.opening import open_series
from causaldask.series.series import Series, Span, align

__all__ = [
    "Cleaning",
    "Climatology",
    "Field",
    "GriddedInput",
    "Series",
    "Span",
    "align",
    "open_field",
    "open_series",
]
