"""Open new data for models that are already trained."""

from __future__ import annotations

from typing import Any

from causaldask.errors import InputError
from causaldask.forecasting.design import Design
from causaldask.forecasting.tasks.inputs import LabelledSeries, open_for
from causaldask.io.series import Series
from causaldask.io.time.clock import Clock
from causaldask.options.base import suggest
from causaldask.options.inputs import InputOptions


def reopen(
    data: Any, design: Design, clock: Clock, reading: dict[str, Any], options: dict[str, Any]
) -> LabelledSeries:
    """`clock` and `reading` are the time axis and the input options of training. `options` override those."""
    needed = dict.fromkeys(name for name, _ in design.features)
    if "variables" in reading:
        # New data need not hold what the models do not use. A stored name may be part of a feature's.
        used = [name for name in reading["variables"] if any(name in feature for feature in needed)]
        reading = reading | {"variables": (used + [design.target] * (design.target in needed)) or None}
    opened = open_for(design.target, data, InputOptions.of(reading | options), not design.horizon)
    for name in needed:
        if name not in opened.series.names:
            raise InputError(
                f"the models need {name!r}, which the data lack{suggest(name, opened.series.names)}"
            )
    if design.horizon:
        _check_time(opened.series, design, clock)
    return opened


def _check_time(series: Series, design: Design, clock: Clock) -> None:
    rowwise = "row" in (clock.unit, series.timing.unit) and not design.normal.coefficients.any()
    if not rowwise and clock.rate != series.timing.rate:
        raise InputError(
            f"the models were trained on steps of {clock} ({clock.calendar} calendar), but the data have "
            f"steps of {series.timing} ({series.timing.calendar}): bring data with the same steps"
        )
    if max(series.lengths) < (rows := design.reach - design.horizon + 1):
        raise InputError(
            f"the models look back over {rows:,} rows, but the data have {max(series.lengths):,}"
        )
