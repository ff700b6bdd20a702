"""Find the days of the month on which a variable jumps, such as a pay day.

Months differ in length, so no set of waves follows such a day. Its values become gaps, as a holiday's do.
"""

from __future__ import annotations

import numpy as np

from causaldask.io.time.calendars import DAY, first_day
from causaldask.io.time.clock import Clock
from causaldask.preprocessing.members import member_means

CLASSES = 31  # days 1 to 30, and the last day of any month
_FEWEST_MONTHS = 8
_FALSE_DAY = 2e-3


def month_day(clock: Clock, positions: np.ndarray) -> np.ndarray:
    """The class of each position: from 0 for the first of a month, to 30 for its last day."""
    days, months = clock.dates(positions) // DAY, clock.months(positions)
    is_last = days + 1 == first_day(months + 1, clock.calendar)
    return np.where(is_last, CLASSES - 1, days - first_day(months, clock.calendar))


def find_month_days(values: np.ndarray, start: int, clock: Clock) -> np.ndarray:
    """By (class, variable): whether that day stands apart from the days on both sides, month after month."""
    positions = np.arange(start, start + len(values))
    _, firsts, counts = np.unique(clock.dates(positions) // DAY, return_index=True, return_counts=True)
    if len(firsts) < CLASSES * _FEWEST_MONTHS:
        return np.zeros((CLASSES, values.shape[1]), bool)
    daily = np.where(np.isnan(values), np.nan, member_means(values, counts))[firsts]
    jumps = daily[1:-1] - (daily[:-2] + daily[2:]) / 2
    within = np.equal.outer(np.arange(CLASSES), month_day(clock, positions[firsts[1:-1]])).astype(float)
    known, jumps = ~np.isnan(jumps), np.nan_to_num(jumps)
    sums, squares, months = within @ jumps, within @ jumps**2, np.maximum(within @ known, 1)
    # The larger of the day's own variance and the usual one, so that no single wild value counts.
    variance = np.maximum(squares / months - (sums / months) ** 2, np.median(squares / months, axis=0))
    passed = sums**2 > months * variance * 2 * np.log(CLASSES * values.shape[1] / _FALSE_DAY)
    # A jump shows at half its size on the days beside it.
    size = np.abs(sums) / months
    beside = np.maximum(np.roll(size, 1, axis=0), np.roll(size, -1, axis=0))
    return passed & (months >= _FEWEST_MONTHS) & (size > 0.75 * beside)
