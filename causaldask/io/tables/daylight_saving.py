"""Put local times on a clock that is never set back."""

from __future__ import annotations

import numpy as np

from causaldask.io.time.calendars import DAY, HOUR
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


def standard_time(stamps: Stamps, zone: str | None) -> tuple[Stamps, str | None]:
    """Stamps in UTC if their zone is given, or in standard time if they repeat the hour that some zone does."""
    if (
        stamps.unit != "date"
        or abs(stamps.pace) >= DAY
        or not (zone or 1 < len(stamps.firsts) < len(stamps) / 20)
    ):
        return stamps, None
    import pandas as pd

    ends = stamps.firsts + (stamps.counts - 1) * stamps.pace
    back = (ends[:-1] - stamps.firsts[1:]) * np.sign(stamps.pace)
    again = pd.DatetimeIndex(stamps.firsts[1:][(back >= 0) & (back < HOUR)].astype("M8[us]"))
    zones = [zone] if zone else [z for z in _ZONES if again.tz_localize(z, "NaT", "shift_forward").hasnans]
    for candidate in zones:
        local = pd.DatetimeIndex(stamps.ticks.astype("M8[us]"))
        summer = ~local.duplicated("first" if stamps.pace > 0 else "last")
        if zone or not local.tz_localize(candidate, summer, "NaT").hasnans:
            utc = local.tz_localize(candidate, summer, "shift_forward").tz_convert(None)
            if zone:
                return Stamps.of(utc.asi8, "date"), f"turned the times of {zone} into UTC"
            winter = min(pd.Timestamp(f"2020-{month}-01", tz=candidate).utcoffset() for month in (1, 7))
            return Stamps.of((utc + winter).asi8, "date"), "took daylight saving out of the local times"
    return stamps, None
