"""The Dataset of `Effects` as tables."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr

from causaldask.causal_effects.doubts import STATUSES
from causaldask.causal_effects.labelling import interval_names
from causaldask.causal_effects.model.structure import closure


def by_lag(dataset: xr.Dataset, quantities: Iterable[str], with_status: bool = False) -> pd.DataFrame:
    """A row per (cause, effect, lag), with those of the `quantities` that there are."""
    causes, effects, lags = np.nonzero(np.broadcast_to(_shown(dataset)[..., None], dataset["total"].shape))
    names = [name for quantity in quantities for name in (quantity, *interval_names(quantity))]
    columns = {name: dataset[name].values[causes, effects, lags] for name in names if name in dataset}
    if with_status:
        columns["status"] = _statuses(dataset)[causes, effects]
    return pd.DataFrame(_ends(dataset, causes, effects) | {"lag": lags} | columns)


def peaks(dataset: xr.Dataset) -> pd.DataFrame:
    """A row per pair, at the lag of its largest total effect; the strongest pair first."""
    causes, effects = np.nonzero(_shown(dataset))
    lags = np.nan_to_num(np.abs(dataset["total"].values[causes, effects])).argmax(axis=1)
    names = [name for quantity in ("total", "mediated") for name in (quantity, *interval_names(quantity))]
    columns = {name: dataset[name].values[causes, effects, lags] for name in names if name in dataset}
    table = pd.DataFrame(_ends(dataset, causes, effects) | {"lag": lags} | columns)
    table["strength"] = table["total"] * standardising(dataset)[causes, effects]
    table["status"] = _statuses(dataset)[causes, effects]
    return table.sort_values("strength", key=np.abs, ascending=False, kind="stable", ignore_index=True)


def standardising(dataset: xr.Dataset) -> np.ndarray:
    """By (cause, effect): what turns an effect into standard deviations per standard deviation."""
    spread = dataset["spread"].to_series()
    per = 1 if is_per_unit(dataset) else dataset["push_size"].values
    return (spread[dataset["cause"].values].to_numpy() / per)[:, None] / spread[
        dataset["effect"].values
    ].to_numpy()


def is_per_unit(dataset: xr.Dataset) -> bool:
    return bool(dataset["push_size"].attrs["per_unit"])


def by_push(dataset: xr.Dataset) -> pd.DataFrame:
    """A row per (cause, effect, lag, push)."""
    values, sizes = totals_by_push(dataset), push_sizes(dataset)
    at = causes, effects, lags, pushes = np.nonzero(
        np.broadcast_to(_shown(dataset)[..., None, None], values.shape[1:])
    )
    columns = {name: part[at] for name, part in zip(("total", "low", "high"), values, strict=True)}
    return pd.DataFrame(
        _ends(dataset, causes, effects) | {"lag": lags, "push": sizes[causes, pushes]} | columns
    )


def push_sizes(dataset: xr.Dataset) -> np.ndarray:
    """By (cause, push), in the cause's units."""
    return np.outer(dataset["spread"].to_series()[dataset["cause"].values], dataset["push"].values)


def totals_by_push(dataset: xr.Dataset) -> np.ndarray:
    """The estimates and the ends of their intervals, each by (cause, effect, lag, push).

    A linear system's are in proportion to the push, and are not stored.
    """
    if "by_push" in dataset:
        return np.stack([dataset[name].values for name in ("by_push", *interval_names("by_push"))])
    per = 1 if is_per_unit(dataset) else dataset["push_size"].values[:, None]
    factors = (push_sizes(dataset) / per)[:, None, None]
    total, *ends = (dataset[name].values[..., None] * factors for name in ("total", "low", "high"))
    return np.stack([total, *np.sort(ends, axis=0)])


def influence(dataset: xr.Dataset) -> pd.DataFrame:
    """A row per variable, the most influential first."""
    names = [name for kind in ("influence", "susceptibility") for name in (kind, *interval_names(kind))]
    table = pd.DataFrame({name: dataset[name].values for name in ("variable", *names)})
    return table.sort_values("influence", ascending=False, kind="stable", ignore_index=True)


def links(dataset: xr.Dataset) -> pd.DataFrame:
    """A row per link of the fitted model, the strongest first."""
    sources = {
        "cause": "link_cause",
        "effect": "link_effect",
        "lag": "link_lag",
        "coefficient": "coefficient",
    }
    sources |= dict(zip(("low", "high"), interval_names("coefficient"), strict=True))
    sources |= {name: name for name in ("strength", "probability", "nonlinear")}
    table = pd.DataFrame({name: dataset[source].values for name, source in sources.items()})
    return table.sort_values("strength", key=np.abs, ascending=False, kind="stable", ignore_index=True)


def paths(dataset: xr.Dataset) -> pd.DataFrame:
    """The links on the way from the causes to the effects, but for feedback to or from a lone one."""
    table, names = links(dataset), dataset.get_index("variable")
    causes, effects = names.get_indexer(table["cause"]), names.get_indexer(table["effect"])
    starts, ends = (names.get_indexer(dataset[role].values) for role in ("cause", "effect"))
    steps = np.zeros((len(names), len(names)), bool)
    steps[causes, effects] = True
    # A mediator may lie on a loop of feedback.
    if list(starts) != list(ends) and "mediated" not in dataset:
        steps[:, starts] &= len(starts) > 1
        steps[ends] &= len(ends) > 1
    np.fill_diagonal(steps, True)
    reach = closure(steps)
    on_the_way = steps & reach[starts].any(axis=0)[:, None] & reach[:, ends].any(axis=1)
    return table[on_the_way[causes, effects]].reset_index(drop=True)


def _shown(dataset: xr.Dataset) -> np.ndarray:
    """By (cause, effect). A variable's effect on itself is listed only if nothing else was asked."""
    different = dataset["cause"].values[:, None] != dataset["effect"].values
    return different if different.any() else ~different


def _ends(dataset: xr.Dataset, causes: np.ndarray, effects: np.ndarray) -> dict[str, np.ndarray]:
    return {"cause": dataset["cause"].values[causes], "effect": dataset["effect"].values[effects]}


def _statuses(dataset: xr.Dataset) -> np.ndarray:
    return np.array(STATUSES, object)[dataset["status"].values]
