"""Time stamps from dates as people write them."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causaldask.errors import InputError
from causaldask.io.time.calendars import HOUR, MINUTE, SECOND
from causaldask.io.time.numbers import from_fields
from causaldask.io.time.stamps import Stamps

FORMAT_ADVICE = "say how the stamps are written, as in --time-format '%d.%m.%Y %H:%M'"
_MONTH_NAMES = (  # and the three-month season that each is the middle of
    "jan|jän|ene|gen|djf", "f[eé][bv]|jfm", "m[aä]r|mrz|mrt|fma", "a[pbv]r|mam", "ma[yig]|mei|amj",
    "jun|juin|giu|mjj", "jul|juil|lug|jja", "aug|ago|aoû|jas", "se[pt]|aso", "o[ckut]t|son", "nov|ond",
    "d[eéi][cz]|ndj",
)  # fmt: skip
_NAMED_MONTH = "|".join(_MONTH_NAMES)
_INITIALS = "djfmamjjasond"
_SEASONS = {"winter": 1, "spring": 4, "summer": 7, "autumn": 10, "fall": 10}
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +"
_DATE = (
    r"^(?P<a>\d{1,4}|@\d\d)[-/. ,m]*(?P<b>\d{1,4}|@\d\d)(?:[-/. ,]+(?P<c>\d{1,4}|@\d\d))?\.?"
    r"(?:[t_ ,]+(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))?(?:[:.](?P<second>\d\d(?:\.\d+)?))?)?"
    r" *(?P<half>[ap]m)? *(?:z|utc|[a-z]{2,3}t)? *(?:(?P<sign>[-+])(?P<zone>\d\d):?(?P<zone_minute>\d\d)?)?$"
)
_ZONED = re.compile(r"\d{4}-\d\d-\d\d.*:\d\d[.\d]* ?[-+]\d\d")
_CLOCK = r"^(?P<hour>\d+):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?$"
_LOOKS_LIKE_DATE = re.compile(
    rf"\d{{1,4}}([-/.]) ?\d\d?\1 ?\d{{1,4}}(?![.,]?\d)|\d{{4}}([-/m]\d\d?|[- ]?q[1-4])$"
    r"|\d\d?[-/]\d{4}$|\d+:\d\d"
    rf"|([a-z]+,? )?(\d+(st|nd|rd|th)?[-/. ]*)?({_NAMED_MONTH})[^\W\d]{{0,7}}[-/. ,]*\d\d?"
    rf"|\d{{4}}[-/ ]({_NAMED_MONTH})|\d{{8}}[t _]\d\d|\d{{4}}(-?w\d\d|[-/]\d{{4}})$",
    re.IGNORECASE,
)


def looks_like_date(text: str) -> bool:
    return bool(_LOOKS_LIKE_DATE.match(text.strip()))


def fits_format(text: str, time_format: str) -> bool:
    with suppress(ValueError, re.error):
        return bool(datetime.strptime(text.strip(), time_format))
    return False


def month_number(name: str) -> int:
    """The month that a word names, or the middle one of a season such as DJF or DECJAN. Zero for none."""
    word = name.strip().lower().rstrip(".")
    if len(word) == 2 and word in _INITIALS:
        return _INITIALS.index(word) + 1
    named = [
        i for part in (word[3:], word) for i, names in enumerate(_MONTH_NAMES, 1) if re.match(names, part)
    ]
    return _SEASONS.get(word) or (named[0] if named and word.replace("-", "").isalpha() else 0)


class DateReader:
    """Reads the blocks of one column. The first block settles the order of day and month."""

    def __init__(self, order: str | None, time_format: str | None = None) -> None:
        self.order, self.time_format = order, time_format

    def __call__(self, texts: pa.Array) -> Stamps:
        if self.time_format:
            return _formatted(texts, self.time_format)
        if re.fullmatch(r"\d{4}-?W\d\d", texts[0].as_py()):
            return _formatted(pc.replace_substring_regex(texts, r"-?W(..)", r" \1 1"), "%G %V %u")
        if re.search(r"\d (-|to) \d{1,4}[-/.]", texts[0].as_py()):
            texts = pc.replace_substring_regex(texts, " (-|to) .*", "")  # an interval goes by its start
        if len(texts) > 1 and all(map(_spans_two_years, texts[:20].to_pylist())):
            return _formatted(pc.utf8_slice_codeunits(texts, 0, 4), "%Y")
        if _ZONED.match(texts[0].as_py()) and _days_differ(texts):
            texts = pc.utf8_slice_codeunits(texts, 0, 10)  # days keep their local dates
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                texts[:1].cast(pa.timestamp("us", zone))  # fails at once where the whole would be slow to
                return Stamps.of(texts.cast(pa.timestamp("us", zone)).cast(pa.int64()).to_numpy(), "date")
        plain = _normalise(texts)
        if (clock := pc.extract_regex(plain, _CLOCK)).null_count == 0:
            return Stamps.of(_time_of_day(clock) * 1000, "number")
        parts = pc.extract_regex(plain, _DATE)
        if parts.null_count:
            wrong = texts.filter(parts.is_null())[0].as_py()
            raise InputError(f"cannot read {wrong!r} as a date: correct it, or {FORMAT_ADVICE}")
        return self._settle(parts, texts[0].as_py())

    def _settle(self, parts: pa.StructArray, example: str) -> Stamps:
        numbers = np.stack([_numbers(parts, key) for key in "abc"])
        named = np.stack([pc.starts_with(parts.field(k), "@").to_numpy(zero_copy_only=False) for k in "abc"])
        long = np.stack([pc.utf8_length(parts.field(key)).to_numpy() == 4 for key in "abc"])
        has_day = pc.utf8_length(parts.field("c")).to_numpy() > 0
        if has_day.any() != has_day.all():
            raise InputError(f"some dates have a day and some have none, among those like {example!r}")
        time, readings, failure = _time_of_day(parts), {}, None
        for order in [self.order] if self.order else ["dmy", "mdy", "ymd"] if has_day[0] else ["mdy", "ymd"]:
            try:
                readings[order] = _read(numbers, named, long, order, bool(has_day[0]), time)
            except InputError as error:
                failure = failure or error
        if not readings:
            raise InputError(f"cannot read the dates like {example!r}: {failure}")
        evenness = {order: _evenness(stamps) for order, stamps in readings.items()}
        best = [order for order in readings if evenness[order] == max(evenness.values())]
        if any(not np.array_equal(readings[order].ticks, readings[best[0]].ticks) for order in best[1:]):
            raise InputError(
                f"dates like {example!r} are ambiguous: say which of day and month comes first, with "
                f"--date-order {' or '.join(best)}"
            )
        self.order = best[0] if len(best) == 1 else None
        return readings[best[0]]


def _formatted(texts: pa.Array, time_format: str) -> Stamps:
    import pandas as pd

    try:
        texts = pc.utf8_trim_whitespace(texts)
        if (example := datetime(2000, 11, 11).strftime(time_format)).isdecimal():
            texts = pc.utf8_lpad(texts, len(example), "0")  # a number has lost its leading zeros
        dates = pd.to_datetime(texts.to_pandas(), format=time_format, utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"--time-format does not fit: {str(error).partition('. You might')[0]}") from None
    return Stamps.of(dates.to_numpy("M8[us]").view(np.int64), "date")


def _spans_two_years(text: str) -> bool:
    """As a winter such as 1979/80 does."""
    years = re.fullmatch(r"(\d{4})[-/](\d\d|\d{4})", text)
    return bool(years and str(int(years[1]) + 1).endswith(years[2]))


def _days_differ(texts: pa.Array) -> bool:
    days = pc.utf8_slice_codeunits(texts[:1000], 0, 10)
    return bool(pc.count_distinct(days).as_py() > 0.9 * len(days))


def _normalise(texts: pa.Array) -> pa.Array:
    """Lower case, with a month's name or a quarter turned into @ and a month's number."""
    plain = pc.utf8_lower(pc.utf8_trim_whitespace(texts))
    if pc.any(pc.match_substring_regex(plain, r"^\d{8}")).as_py():
        plain = pc.replace_substring_regex(
            plain, r"^(\d{4})(\d\d)(\d\d)[t _]?(\d\d)?:?(\d\d)?:?", r"\1-\2-\3 \4:\5:"
        )
        plain = pc.replace_substring_regex(plain, r":+(\D|$)", r"\1")
    if pc.any(pc.match_substring_regex(plain, r"\pL{3}|q")).as_py():
        plain = pc.replace_substring_regex(plain, _WEEKDAY, "")
        plain = pc.replace_substring_regex(plain, r"(\d)(?:st|nd|rd|th)\b", r"\1")
        for month, names in enumerate(_MONTH_NAMES, 1):
            quarter = f"|q{month // 3 + 1}" if month % 3 == 1 else ""
            plain = pc.replace_substring_regex(plain, rf"(?:{names}{quarter})\pL*", f" @{month:02} ")
    return pc.utf8_trim_whitespace(plain)


def _numbers(parts: pa.StructArray, key: str) -> np.ndarray:
    if parts.type.get_field_index(key) < 0:
        return np.zeros(len(parts))
    return pc.utf8_lpad(pc.utf8_ltrim(parts.field(key), "@"), 1, "0").cast(pa.float64()).to_numpy()


def _time_of_day(parts: pa.StructArray) -> np.ndarray:
    hour, zone = (
        _numbers(parts, "hour"),
        _numbers(parts, "zone") * HOUR + _numbers(parts, "zone_minute") * MINUTE,
    )
    if parts.type.get_field_index("half") >= 0:
        am, pm, west = (
            pc.equal(parts.field(key), text).to_numpy(zero_copy_only=False)
            for key, text in (("half", "am"), ("half", "pm"), ("sign", "-"))
        )
        hour, zone = np.where(am | pm, hour % 12 + 12 * pm, hour), np.where(west, -zone, zone)
    return np.rint(
        hour * HOUR + _numbers(parts, "minute") * MINUTE + _numbers(parts, "second") * SECOND - zone
    )


def _read(
    numbers: np.ndarray, named: np.ndarray, long: np.ndarray, order: str, has_day: bool, time: np.ndarray
) -> Stamps:
    """The stamps if dates are in `order`. A full year or a month's name shows its own place."""
    rows, letters = np.arange(numbers.shape[1]), order if has_day else order.replace("d", "")
    year_at = np.where(long.any(0), long.argmax(0), letters.index("y"))
    month_at = np.where(year_at == 0, 1, letters.index("m") if letters[0] != "y" else 0)
    month_at = np.where(named.any(0), named.argmax(0), month_at)
    if (year_at == month_at).any() or (has_day and letters[0] == "y" and (year_at != 0).any()):
        raise InputError(f"they are not in the order {order}")
    year = numbers[year_at, rows]
    if not long.any():
        year = np.unwrap(year, period=100)
        year += (date.today().year + 10 - year.max()) // 100 * 100
    fields = [year, numbers[month_at, rows]]
    return from_fields([*fields, numbers[3 - year_at - month_at, rows], time / HOUR] if has_day else fields)


def _evenness(stamps: Stamps) -> int:
    """How many steps are of the usual size. Read in the wrong order, dates jump about."""
    steps = np.diff(stamps.ticks)
    steps = steps[steps != 0]
    usual = np.median(steps) if len(steps) else 0
    return int((np.abs(steps - usual) <= np.abs(usual) * 0.12).sum())
