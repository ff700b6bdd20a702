"""Put local times on a clock that is never set back."""

from __future__ import annotations

import numpy as np

from causaldask.errors import InputError
from causaldask.io.time.calendars import DAY, HOUR, SECOND
from causaldask.io.time.stamps import Stamps

# One zone for each rule of changing the clocks. Others with the same rule differ by a constant.
_ZONES = (
    "Europe/Berlin",
    "Europe/London",
    "Europe/Helsinki",
    "America/New_York",
    "Australia/Sydney",
    "Pacific/Auckland",
)


def standard_time(stamps: Stamps, zone: str | None, notes: list[str]) -> Stamps:
    """Stamps in UTC if their zone is given, or in standard time if they repeat an hour as some zone does."""
    few_jumps = 1 < len(stamps.firsts) < len(stamps) / 20
    if stamps.unit != "date" or abs(stamps.pace) >= DAY - HOUR or not (zone or few_jumps):
        return stamps
    import pandas as pd

    ends = stamps.firsts + (stamps.counts - 1) * stamps.pace
    back = (ends[:-1] - stamps.firsts[1:]) * np.sign(stamps.pace)
    again = pd.DatetimeIndex(stamps.firsts[1:][(back >= 0) & (back < HOUR)].astype("M8[us]"))
    zones = [zone] if zone else [z for z in _ZONES if again.tz_localize(z, "NaT", "shift_forward").hasnans]
    for candidate in zones:
        local = pd.DatetimeIndex(stamps.ticks.astype("M8[us]"))
        summer = ~local.duplicated("first" if stamps.pace > 0 else "last")
        zoned = local.tz_localize(candidate, summer, "NaT")
        if not zoned.hasnans:
            winter = min(pd.Timestamp(f"2020-{month}-01", tz=candidate).utcoffset() for month in (1, 7))
            notes.append(
                f"turned the times of {zone} into UTC" if zone else "took daylight saving out of the times"
            )
            return Stamps.of(zoned.asi8 + (0 if zone else int(winter.total_seconds()) * SECOND), "date")
        if zone:
            raise InputError(f"{local[zoned.isna()][0]} does not exist in {zone}: leave out --time-zone")
    return stamps
