"""A stand-in does not screen off what its variable would, so a gappy mediator lets its causes through."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.record import Record
from causaldask.stats.least_squares import Regression, invert


def leak_inflation(
    record: Record, columns: np.ndarray, fit: Regression, groups: Mapping[int, np.ndarray]
) -> dict[int, float]:
    """By cause: its chi-square on all rows over that where the other parents are known, if it is smaller
    there by more than the lost rows can explain (Hausman 1978). The first column is the target."""
    inflation = dict.fromkeys(groups, 1.0)
    if not groups or not (record.sample.patchy.any() or record.whole.complete):
        return inflation
    order = np.argsort(-np.abs(fit.t_values[:, 0]), kind="stable")
    back = np.append(0, 1 + np.argsort(order))
    everywhere = {cause: max(float(fit.wald(group)[0][0]), 1e-9) for cause, group in groups.items()}
    for scatter, count in record.where_known(np.append(columns[0], columns[1:][order])):
        there = Regression.of_first(scatter[np.ix_(back, back)], count)
        for cause, group in groups.items():
            toward = fit.coefficients[group, 0]
            weighted = invert(there.inverse[np.ix_(group, group)]) @ toward / there.variance[0]
            expected, seen = weighted @ toward, weighted @ there.coefficients[group, 0]
            spread = np.sqrt(max(expected, 0) * max(1 - expected / everywhere[cause], 0.01))
            if expected > 0 and expected - seen > constants.LEAKS * spread:
                left = max(seen, 0) ** 2 / expected
                inflation[cause] = max(inflation[cause], everywhere[cause] / max(left, 1))
    return inflation
