"""A result's Dataset as tables."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from causaldask.discovery.times import time_key
from causaldask.ensemble.findings import ABSTAINS, YES, ratio, share_in_favour
from causaldask.options.base import checked, integer

MEASURES = ("strength", "low", "high", "p_value", "votes", "stability")


def pairs(dataset: xr.Dataset, chosen: np.ndarray) -> pd.DataFrame:
    """A row per chosen (cause, effect), with each learner's verdict: True, False or missing."""
    at = np.nonzero(chosen)
    columns = {
        "lag": _values(dataset, "edge_lag")[at],
        **{name: _values(dataset, f"edge_{name}")[at] for name in MEASURES},
        **{name: _values(dataset, name)[at] for name in ("score", "nonlinear")},
    }
    for learner, votes in zip(_values(dataset, "learner"), _values(dataset, "verdict"), strict=True):
        name = f"learner {learner}" if learner in (*columns, "cause", "effect", "kept") else learner
        columns[name] = pd.arrays.BooleanArray(votes[at] == YES, votes[at] == ABSTAINS)
    return _table(dataset, at, columns)


def edges(dataset: xr.Dataset) -> pd.DataFrame:
    return pairs(dataset, _values(dataset, "edge"))


def links(dataset: xr.Dataset, chosen: np.ndarray) -> pd.DataFrame:
    """A row per chosen (cause, effect, lag)."""
    at = np.nonzero(chosen)
    return _table(
        dataset, at, {"lag": at[2], **{name: _values(dataset, f"link_{name}")[at] for name in MEASURES}}
    )


def undirected(dataset: xr.Dataset) -> pd.DataFrame:
    names = _values(dataset, "cause")
    chosen = np.zeros(dataset["link"].shape, bool)
    chosen[..., 0] = _values(dataset, "undirected") & (names[:, None] < names)
    return links(dataset, chosen).rename(columns={"cause": "first", "effect": "second"}).drop(columns="lag")


def history(dataset: xr.Dataset, periods: int) -> pd.DataFrame:
    """By period, the share of ballots for each pair that is kept, or that carries some period."""
    ballots, names = _values(dataset, "ballot"), _values(dataset, "cause")
    starts, ends = _values(dataset, "partition_start"), _values(dataset, "partition_end")
    # Members share their times, so a period is a range of starts and not of partitions.
    distinct = sorted(set(starts), key=time_key)
    periods = checked("periods", integer(1), periods)
    ranges = np.array_split(np.array(distinct, object), min(periods, len(distinct)))
    groups = [pd.Index(starts).isin(times) for times in ranges]
    shares = np.stack(
        [share_in_favour(ballots[:, group].reshape(-1, *ballots.shape[2:])) for group in groups]
    )
    shown = (_values(dataset, "edge") | (shares > 0.5).any(axis=0)) & ~np.eye(len(names), dtype=bool)
    causes, effects = np.nonzero(shown)
    return pd.DataFrame(
        shares[:, causes, effects].T,
        index=pd.MultiIndex.from_arrays([names[causes], names[effects]], names=["cause", "effect"]),
        columns=[
            f"{min(starts[group], key=time_key)} to {max(ends[group], key=time_key)}" for group in groups
        ],
    ).sort_index()


def agreement(dataset: xr.Dataset) -> pd.DataFrame:
    """For two learners: of the edges that either keeps and both tested, the share that both keep."""
    votes = _values(dataset, "verdict")[:, ~np.eye(dataset.sizes["cause"], dtype=bool)]
    kept, tested = (votes == YES).astype(int), (votes != ABSTAINS).astype(int)
    both = kept @ kept.T
    either = kept @ tested.T + tested @ kept.T - both
    learners = _values(dataset, "learner")
    return pd.DataFrame(np.nan_to_num(ratio(both, either), nan=1), index=learners, columns=learners)


def diverse(overlap: pd.DataFrame, count: int) -> list[str]:
    """Start from the most typical learner, then add whichever is least like those already chosen."""
    overlap = overlap.sort_index().sort_index(axis=1)
    chosen, count = [overlap.sum().idxmax()], checked("count", integer(1), count)
    while len(chosen) < min(count, len(overlap)):
        chosen.append(overlap.drop(index=chosen)[chosen].max(axis=1).idxmin())
    return chosen


def _values(dataset: xr.Dataset, name: str) -> np.ndarray:
    return dataset.variables[name].values


def _table(dataset: xr.Dataset, at: tuple[np.ndarray, ...], columns: dict[str, Any]) -> pd.DataFrame:
    """Strongest first; ties go by name, so that the order of the input's columns never shows."""
    names = _values(dataset, "cause")
    rank = np.argsort(np.argsort(names))
    order = np.lexsort((rank[at[1]], rank[at[0]], -np.nan_to_num(np.abs(columns["strength"])).round(9)))
    columns = {"cause": names[at[0]], "effect": names[at[1]], **columns}
    return pd.DataFrame({name: column[order] for name, column in columns.items()})
