"""A result's Dataset as tables."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from causaldask.discovery.details import in_words
from causaldask.discovery.times import time_key
from causaldask.ensemble.findings import ABSTAINS, YES, Kind, Reason, ratio, share_in_favour
from causaldask.options.base import checked, integer
from causaldask.stats.order import largest

MEASURES = ("strength", "low", "high", "p_value", "votes", "stability")


def edges(dataset: xr.Dataset) -> pd.DataFrame:
    return _pairs(dataset, _values(dataset, "edge"))


def ranking(dataset: xr.Dataset, most: int | None = None) -> pd.DataFrame:
    """A pair that was asked about but could not be tested comes last, with the lowest score.

    With `most`, only that many of the highest scores are wanted.
    """
    score, reason = _values(dataset, "score"), _values(dataset, "reason")
    asked = ~np.isnan(score) | ((reason == Reason.UNTESTED) & ~np.eye(len(score), dtype=bool))
    if most and most < np.count_nonzero(asked):
        best = largest(np.where(asked, np.fmax(score, -1), -2).ravel(), most)
        asked = np.zeros_like(asked)
        asked.flat[best] = True
    table = _pairs(dataset, asked, kept=_values(dataset, "edge"), reason=in_words(reason, Reason))
    table = table.sort_values("score", ascending=False, kind="stable", ignore_index=True)
    return table.fillna({"score": np.nanmin(score, initial=0)})


def _pairs(dataset: xr.Dataset, chosen: np.ndarray, **leading: np.ndarray) -> pd.DataFrame:
    """A row per chosen (cause, effect). The last columns are the verdicts: True, False or missing."""
    at = np.nonzero(chosen)
    columns = {
        **{name: values[at] for name, values in leading.items()},
        **{name: _values(dataset, f"edge_{name}")[at] for name in ("lag", *MEASURES)},
        **{name: _values(dataset, name)[at] for name in ("score", "nonlinear")},
        "kind": in_words(_values(dataset, "edge_kind")[at], Kind),
        "sign": signs(_values(dataset, "edge_strength")[at], _values(dataset, "signed")[at]),
        "direction": _values(dataset, "edge_direction")[at],
        "when": _when(dataset, at),
    }
    if not np.isnan(frequency := _values(dataset, "frequency")).all():
        columns["frequency"] = frequency[at]
    taken = {*columns, "cause", "effect", "kept", "reason", "frequency"}
    for learner, votes in zip(_values(dataset, "learner"), _values(dataset, "verdict"), strict=True):
        name = f"learner {learner}" if learner in taken else learner
        columns[name] = pd.arrays.BooleanArray(votes[at] == YES, votes[at] == ABSTAINS)
    return _table(dataset, at, columns)


def _when(dataset: xr.Dataset, at: tuple[np.ndarray, ...]) -> np.ndarray:
    position = {name: place for place, name in enumerate(_values(dataset, "cause"))}
    numbers, when = at[0] * len(position) + at[1], np.full(len(at[0]), "", object)
    for cause, effect, text in json.loads(dataset.attrs["when"]):
        if cause in position and effect in position:
            number = position[cause] * len(position) + position[effect]
            when[slice(*np.searchsorted(numbers, [number, number + 1]))] = text
    return when


def signs(strength: np.ndarray, signed: np.ndarray) -> np.ndarray:
    """1 or -1, or 0 where the effect has no one sign."""
    return (np.sign(np.nan_to_num(strength)) * signed).astype(int)


def links(dataset: xr.Dataset, chosen: np.ndarray) -> pd.DataFrame:
    """A row per chosen (cause, effect, lag)."""
    at = np.nonzero(chosen)
    columns = {"lag": at[2], **{name: _values(dataset, f"link_{name}")[at] for name in MEASURES}}
    # Where a pair has an edge too, its shape is the edge's and not the undirected link's.
    plain = _values(dataset, "edge")[at[:2]] & ~_values(dataset, "link")[at]
    sign = signs(columns["strength"], _values(dataset, "signed")[at[:2]] | plain)
    return _table(dataset, at, columns | {"sign": sign})


def driver_names(dataset: xr.Dataset) -> np.ndarray:
    return np.array([f"hidden {number + 1}" for number in range(dataset.sizes["driver"])], object)


def hidden(dataset: xr.Dataset) -> pd.DataFrame:
    at = np.nonzero(~np.isnan(_values(dataset, "hidden_strength")))
    columns = {"driver": driver_names(dataset)[at[0]], "variable": _values(dataset, "effect")[at[1]]}
    return pd.DataFrame(
        columns | {name: _values(dataset, f"hidden_{name}")[at] for name in ("lag", "strength")}
    )


def undirected(dataset: xr.Dataset) -> pd.DataFrame:
    names = _values(dataset, "cause")
    chosen, (first, second) = (
        np.zeros(dataset["link"].shape, bool),
        np.nonzero(_values(dataset, "undirected")),
    )
    chosen[first, second, 0] = names[first] < names[second]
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
    edge = _values(dataset, "edge")
    at = np.nonzero((edge | (ballots == YES).any(axis=(0, 1))) & ~np.eye(len(names), dtype=bool))
    shares = np.stack(
        [share_in_favour(np.concatenate(ballots[:, :, at[0], at[1]][:, group])) for group in groups]
    )
    # The ballots on a same-step link are cast for both of its directions.
    carried = (shares > 0.5).any(axis=0) & (_values(dataset, "reason")[at] != Reason.POINTS_THE_OTHER_WAY)
    shown = edge[at] | carried
    causes, effects = (end[shown] for end in at)
    return pd.DataFrame(
        shares[:, shown].T,
        index=pd.MultiIndex.from_arrays([names[causes], names[effects]], names=["cause", "effect"]),
        columns=[
            f"{min(starts[group], key=time_key)} to {max(ends[group], key=time_key)}" for group in groups
        ],
    ).sort_index()


def agreement(dataset: xr.Dataset) -> pd.DataFrame:
    """For two learners: of the edges that either keeps and both tested, the share that both keep."""
    verdicts, cross = _values(dataset, "verdict"), ~np.eye(dataset.sizes["cause"], dtype=bool)
    voting, votes = (verdicts != ABSTAINS) & cross, verdicts[:, (verdicts == YES).any(axis=0) & cross]
    kept, tested = (votes == YES).astype(int), (votes != ABSTAINS).astype(int)
    both = kept @ kept.T
    either = kept @ tested.T + tested @ kept.T - both
    learners = _values(dataset, "learner")
    # Two learners that never tested the same pair neither agree nor disagree.
    have_met = [[(one & other).any() for other in voting] for one in voting]
    shares = np.where(have_met, np.nan_to_num(ratio(both, either), nan=1), np.nan)
    return pd.DataFrame(shares, index=learners, columns=learners)


def weights(dataset: xr.Dataset) -> pd.DataFrame:
    """By effect, each learner's share of the vote."""
    say = _values(dataset, "learner_weight")
    return pd.DataFrame(
        ratio(say, say.sum(axis=0)).T, _values(dataset, "effect"), _values(dataset, "learner")
    )


def diverse(overlap: pd.DataFrame, count: int) -> list[str]:
    """Start from the most typical learner, then add whichever is least like those already chosen."""
    overlap = overlap.sort_index().sort_index(axis=1)
    chosen, count = [overlap.sum().idxmax()], checked("count", integer(1), count)
    while len(chosen) < min(count, len(overlap)):
        chosen.append(overlap.drop(index=chosen)[chosen].max(axis=1).fillna(np.inf).idxmin())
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
