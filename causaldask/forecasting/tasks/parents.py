"""The lagged causes of a target, as features."""

from __future__ import annotations

from dataclasses import fields, replace

import numpy as np

from causaldask.discovery.study import discover
from causaldask.forecasting.design import Feature
from causaldask.forecasting.options import TrainingOptions
from causaldask.io.series import Series, Span
from causaldask.options.inputs import InputOptions

_STEADY = 0.75  # a link in this share of partitions predicts, even if the vote suspects a hidden driver
_INDICATOR_VALUES = 2**24


def discover_parents(
    training: Series, target: str, classes: tuple[float, ...], options: TrainingOptions
) -> tuple[set[Feature], int]:
    """The target's parents at every lead, and the longest lag that was searched."""
    series = _with_indicators(training, target, classes) if classes else training
    source = dict.fromkeys(series.names, target) | {name: name for name in training.names}
    shared = (*(spec.name for spec in fields(InputOptions)), "method", "learners", "max_lag", "seed")
    found = discover(
        series,
        **{name: value for name, value in options.given().items() if name in shared},
        targets=[name for name in series.names if source[name] == target] if options.horizon == 1 else None,
        same_step=False,
        store=options.store,
        progress=options.progress,
    ).dataset
    links = (found["link"].astype(bool) | (found["link_stability"] >= _STEADY)).transpose(
        "cause", "effect", "lag"
    )
    sources = [source[name] for name in links["cause"].values]
    lags = unrolled(links.values, np.array(sources) == target, options.horizon)
    return {(sources[v], options.horizon + int(k)) for v, k in np.argwhere(lags)}, links.sizes["lag"] - 1


def unrolled(links: np.ndarray, effects: np.ndarray, horizon: int) -> np.ndarray:
    """By (variable, steps before the forecast is made): the known causes of the effects, at any lead.

    `links` is by (cause, effect, lag). A parent that is still unknown gives way to its own parents.
    """
    needed, ever = np.zeros((2, len(links), links.shape[2]), bool)
    needed[:, 0] = effects
    for _ in range(min(horizon, needed.size)):
        needed = np.roll(needed | links[:, needed[:, 0]].any(axis=1), -1, 1)
        needed[:, -1] = False
        ever |= needed
    return ever


def _with_indicators(training: Series, target: str, classes: tuple[float, ...]) -> Series:
    """Classes have no order, so discovery sees a column of 0 and 1 for each class but the first."""
    names = (*training.names, *(f"{target} (class {number})" for number in range(2, len(classes))))
    rows, column = _INDICATOR_VALUES // len(names) // len(training.members), training.names.index(target)
    members = tuple(
        member._replace(first=max(member.first, member.stop - rows)) for member in training.members
    )
    latest, tables = replace(training, members=members), []
    for member, length in enumerate(latest.lengths):
        values = latest.read(Span(member, 0, length))
        labels = values[:, [column]]
        marks = np.where(np.isin(labels, classes), labels == classes[1:], np.nan)
        values[:, column] = marks[:, 0]
        tables.append(np.hstack([values, marks[:, 1:]]))
    return replace(latest.holding(names, tables), missing=training.missing)
