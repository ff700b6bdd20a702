"""Put names on the measures: the one place that defines the Dataset of `Effects`."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from causaldask.causal_effects.doubts import STATUSES, UNTESTED
from causaldask.causal_effects.model.measures import PUSH_SIZES, Measures, Query, Slopes
from causaldask.causal_effects.model.states import States
from causaldask.io.series import Series

PAIR = ("cause", "effect")
MEANINGS = {
    "total": "change in the effect, this many steps after the cause is raised for one step",
    "mediated": "the part of the total that passes through the given variables",
    "cumulative": "sum of the totals up to this lag",
    "sustained": "change in the effect while the cause is kept raised",
    "by_push": "the total, for pushes of several sizes",
    "influence": "mean peak effect on the other variables, in standard deviations",
    "susceptibility": "mean peak effect of the other variables, in standard deviations",
    "coefficient": "mean slope of a link, in units of its effect per unit of its cause",
}


def interval_names(name: str) -> tuple[str, str]:
    return ("low", "high") if name == "total" else (f"{name}_low", f"{name}_high")


def label(
    measures: Measures,
    slopes: Slopes,
    status: np.ndarray,
    query: Query,
    states: States,
    series: Series,
) -> xr.Dataset:
    """`status` is by (cause, effect), for all variables."""
    asked, labels = status[np.ix_(query.causes, query.effects)], np.array(series.names, object)
    untested = (asked == UNTESTED)[..., None]
    an_end = (
        np.isin(query.causes, query.through)[:, None, None] | np.isin(query.effects, query.through)[:, None]
    )
    variables: dict[str, Any] = {}
    for name in measures.by_lag[query.causes[0]]:
        values = np.stack([measures.by_lag[cause][name] for cause in query.causes], axis=1)
        undefined = untested | (an_end & (name == "mediated"))
        variables |= _estimate(name, (*PAIR, "lag"), np.where(undefined, np.nan, values))
    for name, drawn in (("influence", measures.influence), ("susceptibility", measures.susceptibility)):
        others = np.where(np.isnan(states.spread), np.nan, max(np.isfinite(states.spread).sum() - 1, 1))
        variables |= _estimate(name, ("variable",), drawn.summary() / others)
    in_units = states.spread[slopes.effect] / states.spread[slopes.cause]
    codes = ", ".join(f"{code} {meaning}" for code, meaning in enumerate(STATUSES))
    pushes = [query.push_of(cause, states).size for cause in query.causes]
    per_unit = {"per_unit": int(query.push is None)}
    variables |= _estimate("coefficient", ("link",), slopes.strength * in_units) | {
        "strength": ("link", slopes.strength[0], _meaning("the coefficient in standard deviations")),
        "probability": ("link", slopes.probability, _meaning("share of the models that have the link")),
        "nonlinear": ("link", slopes.curved, _meaning("the link is a curve")),
        "status": (PAIR, asked, _meaning(codes)),
        "push_size": ("cause", pushes, _meaning("how far the cause was raised, in its units") | per_unit),
        "spread": ("variable", states.spread, _meaning("standard deviation of the anomalies")),
    }
    steps = f"steps of {series.timing}" if series.timing.dated else "time steps"
    coordinates = {
        "cause": labels[list(query.causes)],
        "effect": labels[list(query.effects)],
        "lag": ("lag", np.arange(variables["total"][1].shape[2]), _meaning(f"lag ({steps})")),
        "push": ("push", PUSH_SIZES, _meaning("in standard deviations of the cause")),
        "variable": labels,
        "variable_units": ("variable", np.array(series.units, object)),
        "link_cause": ("link", labels[slopes.cause]),
        "link_effect": ("link", labels[slopes.effect]),
        "link_lag": ("link", slopes.lag),
    }
    if measures.by_push:
        values = np.stack([measures.by_push[cause] for cause in query.causes], axis=1)
        variables |= _estimate(
            "by_push", (*PAIR, "lag", "push"), np.where(untested[..., None], np.nan, values)
        )
    return xr.Dataset(variables, coordinates)


def _estimate(name: str, dims: tuple[str, ...], values: np.ndarray) -> dict[str, Any]:
    low, high = interval_names(name)
    return {
        name: (dims, values[0], _meaning(MEANINGS[name])),
        low: (dims, values[1], _meaning(f"{name}: lower end of the 95% interval")),
        high: (dims, values[2], _meaning(f"{name}: upper end of the 95% interval")),
    }


def _meaning(text: str) -> dict[str, Any]:
    return {"long_name": text}
