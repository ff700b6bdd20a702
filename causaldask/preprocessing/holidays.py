"""Find holidays: working days on which the variables look as they do on the week's day of rest.

No country's calendar is assumed. A day is a holiday on its own evidence, or on that of all the days that
share its date, its place in the month (such as the last Monday of May) or its distance from Easter.
"""

from __future__ import annotations

import numpy as np

from causaldask.preprocessing.members import member_means
from causaldask.stats.least_squares import solve
from causaldask.stats.moments import column_means

_FALSE_HOLIDAY = 0.02  # a bound on the chance that normal noise shows any
_FEWEST_DAYS = 56
_MOST_VARIABLES = 24  # of those with the strongest weekly cycle, so that their covariance is well known
_MOST_SHARE = 0.1  # of the days; more are a regime and no holidays


def find_holidays(days: np.ndarray, anomalies: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Which of the `days` (since 1970, one for each row) are holidays. `normal` is the rows' baseline."""
    days, firsts, counts = np.unique(days, return_index=True, return_counts=True)
    if len(days) < _FEWEST_DAYS:
        return days[:0]
    anomalies, normal = (member_means(values, counts)[firsts] for values in (anomalies, normal))
    profile = np.array([normal[days % 7 == weekday].mean(0) for weekday in range(7)])
    profile /= (spread := anomalies.std(0) + 1e-6 * np.ptp(profile, axis=0) + np.finfo(float).tiny)
    chosen = np.argsort(-np.ptp(profile, axis=0))[:_MOST_VARIABLES]
    profile, anomalies = profile[:, chosen], (anomalies / spread)[:, chosen]
    departures = profile - np.median(profile, axis=0)
    shifts = (profile[(departures**2).sum(1).argmax()] - profile)[days % 7]
    # A holiday stands out from the day before, unless that is one too.
    before = np.vstack([np.zeros(len(chosen)), anomalies[:-1]])
    news = anomalies - before * (before * anomalies).mean(0)
    evidence = np.array([_log_odds(values, shifts) for values in (anomalies, news)])
    found = evidence.max(0) > np.log(2 * len(days) / _FALSE_HOLIDAY)
    rules = [np.unique(rule, return_inverse=True)[1] for rule in _rules(days)]
    bar = np.log(2 * sum(rule.max() + 1 for rule in rules) / _FALSE_HOLIDAY)
    for rule in rules:
        # One day, however striking, makes no rule.
        sums = [np.bincount(rule, odds.clip(max=bar / 2)) for odds in evidence]
        found |= (np.max(sums, axis=0) > bar)[rule]
    return days[found] if found.mean() < _MOST_SHARE else days[:0]


def _log_odds(values: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """By day, the log-likelihood ratio of its shift to rest against none, on Fisher's discriminant."""
    values = values - column_means(values)
    weights = solve(values.T @ values, np.median(shifts, axis=0)[:, None])[:, 0]
    scores, expected = values @ weights, shifts @ weights
    scores -= np.median(scores)
    spread = 1.4826 * np.median(np.abs(scores))
    scores = np.minimum(scores, expected + spread)  # a wild value is no better evidence than a fitting one
    return expected * (scores - expected / 2) / spread**2 if spread > 0 else np.zeros(len(scores))


def _rules(days: np.ndarray) -> list[np.ndarray]:
    """For each kind of rule, a number that the days which fall under one rule share."""
    from dateutil.easter import easter

    dates = days.astype("M8[D]")
    months = dates.astype("M8[M]")
    month, day, left = months.astype(int) % 12, (dates - months).astype(int), (months + 1 - dates).astype(int)
    years, year = np.unique(dates.astype("M8[Y]").astype(int) + 1970, return_inverse=True)
    easters = np.array([easter(number) for number in years.clip(1583, 4099).tolist()], "M8[D]")
    weekday = month * 7 + days % 7
    return [
        month * 31 + day,
        weekday * 5 + day // 7,
        weekday * 5 + (left - 1) // 7,
        (dates - easters[year]).astype(int),
    ]
