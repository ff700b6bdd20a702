"""A comparison's Dataset as tables."""

from __future__ import annotations

import numpy as np
import pandas as pd
import xarray as xr

from causaldask.comparison.aligning import LINK, NO_LINK
from causaldask.comparison.scoring import counterparts, is_match
from causaldask.ensemble.findings import mean_of_known, ratio

FAULTS = ("missing", "extra", "opposite")


def links(dataset: xr.Dataset, reference: str, alpha: float) -> pd.DataFrame:
    """A row for each graph and each link that it or the reference has."""
    names, kept, strength = (dataset[name].values for name in ("graph", "kept", "strength"))
    known = list(names).index(reference)
    at = np.nonzero((kept | kept[known]) & (names != reference)[:, None])
    q_value = dataset["q_value"].values[at]
    return pd.DataFrame(
        {
            "graph": names[at[0]],
            **{name: dataset[name].values[at[1]] for name in LINK},
            "status": _statuses(dataset, known)[at],
            "strength": strength[at],
            "reference_strength": strength[known, at[1]],
            "p_value": dataset["p_value"].values[at],
            "q_value": q_value,
            "differs": pd.arrays.BooleanArray(q_value <= alpha, np.isnan(q_value)),
        }
    )


def _statuses(dataset: xr.Dataset, known: int) -> np.ndarray:
    """By (graph, link). A link of the reference is judged from there, and any other from its own graph."""
    kept, sign, tested = (dataset[name].values for name in ("kept", "sign", "tested"))
    in_reference = np.stack([counterparts(dataset, graph)[known] for graph in range(len(kept))])
    counterpart = np.where(kept[known], counterparts(dataset, known), in_reference)
    # A link of the other sign at a neighbouring lag is no contradiction where the two agree at this one.
    agree_here = dataset["strength"].values * dataset["strength"].values[known] > 0
    verdicts = {
        "matched": is_match(np.where(kept[known], sign[known], sign), counterpart),
        "opposite": (counterpart != NO_LINK) & ~agree_here,
        "untested": ~np.where(kept[known], tested, tested[known]),
        "missing": np.broadcast_to(kept[known], kept.shape),
    }
    return np.select(list(verdicts.values()), list(verdicts), "extra").astype(object)


def skill(dataset: xr.Dataset, reference: str, alpha: float) -> pd.DataFrame:
    """A row for each graph but the reference, in the order given."""
    scores = dataset[["precision", "recall", "f1"]].sel(reference=reference, drop=True).to_dataframe()
    scores.insert(0, "links", dataset["kept"].values.sum(axis=1))
    judged = links(dataset, reference, alpha)
    for fault in FAULTS:
        scores[fault] = (judged["status"] == fault).groupby(judged["graph"]).sum()
    scores["differing"] = judged["differs"].groupby(judged["graph"]).sum(min_count=1).astype("Int64")
    scores[list(FAULTS)] = scores[list(FAULTS)].fillna(0).astype(int)
    return scores.drop(index=reference).reset_index()


def consensus(dataset: xr.Dataset) -> pd.DataFrame:
    """A row per link: how many graphs have it, give or take the tolerance, and how strong it is in them."""
    nearest, strength = dataset["nearest_sign"].values, dataset["strength"].values
    has = nearest != NO_LINK
    table = pd.DataFrame(
        {
            **{name: dataset[name].values for name in LINK},
            "graphs": has.sum(axis=0),
            "share": ratio(has.sum(axis=0), (has | dataset["tested"].values).sum(axis=0)),
            "positive": (nearest == 1).sum(axis=0),
            "negative": (nearest == -1).sum(axis=0),
            "strength": mean_of_known(np.where(dataset["kept"].values, strength, np.nan)),
        }
    )
    order = np.lexsort((-np.nan_to_num(table["strength"].abs()), -dataset["kept"].values.sum(axis=0)))
    return table.iloc[order].sort_values("graphs", ascending=False, kind="stable", ignore_index=True)
