"""Open any input as one lazy, checked (time, variable) series."""

from causaldask.io.field import Field, open_field, open_fields
from causaldask.io.labelled import GriddedInput
from causaldask.io.opening import open_series
from causaldask.io.series import Series, Span, align

__all__ = [
    "Field",
    "GriddedInput",
    "Series",
    "Span",
    "align",
    "open_field",
    "open_fields",
    "open_series",
]
