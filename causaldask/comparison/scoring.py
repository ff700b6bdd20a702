"""How well graphs match by sign and lag, after Nowack et al. (2020), and whether their strengths differ."""

from __future__ import annotations

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtr, ndtri

from causaldask.comparison.aligning import NO_LINK
from causaldask.ensemble.findings import ratio
from causaldask.stats.fdr import adjusted

Z_95 = ndtri(0.975)
LARGEST_STRENGTH = 1 - 1e-9  # Fisher's z of 1 is infinite


def counterparts(aligned: xr.Dataset, graph: int) -> np.ndarray:
    """By (other graph, link): the sign of the other's link that stands for this graph's, or NO_LINK.

    An undirected link is met by an arrow either way.
    """
    nearest, reverse = aligned["nearest_sign"].values, aligned["reverse_sign"].values
    return np.where(aligned["undirected"].values[graph] & (reverse != NO_LINK), reverse, nearest)


def is_match(sign: np.ndarray, counterpart: np.ndarray) -> np.ndarray:
    """An effect with no one sign contradicts neither."""
    return (counterpart != NO_LINK) & (sign * counterpart >= 0)


def skill(aligned: xr.Dataset) -> dict[str, np.ndarray]:
    """Precision, recall and F1 by (graph, reference), on the links that both could have had."""
    size = aligned.sizes["graph"]
    found, matched = np.zeros((2, size, size))
    for graph in range(size):
        counterpart = counterparts(aligned, graph)
        counted = aligned["kept"].values[graph] & (aligned["tested"].values | (counterpart != NO_LINK))
        found[graph] = counted.sum(axis=1)
        matched[graph] = (counted & is_match(aligned["sign"].values[graph], counterpart)).sum(axis=1)
    precision = ratio(matched, found)
    f1 = np.nan_to_num(ratio(2 * precision * precision.T, precision + precision.T))
    # Two graphs without links agree, if there was anything for them to find.
    both_empty = np.where(aligned["kept"].values.any(axis=1), np.nan, 1.0)
    f1 = np.where(found + found.T > 0, f1, np.outer(both_empty, both_empty))
    return {"precision": precision, "recall": precision.T, "f1": f1}


def differences(aligned: xr.Dataset, reference: int) -> dict[str, np.ndarray]:
    """By (graph, link), the test that a link is as strong as in the reference, where either has it.

    Strengths are partial correlations, so they are compared as Fisher's z, with the standard errors that
    their intervals imply. The records must be independent of each other.
    """
    z, low, high = (
        np.arctanh(np.clip(aligned[name].values, -LARGEST_STRENGTH, LARGEST_STRENGTH))
        for name in ("strength", "low", "high")
    )
    # An effect with no one sign has only a size.
    has_signs = aligned["signed"].values & aligned["signed"].values[reference]
    apart = np.where(has_signs, z - z[reference], np.abs(z) - np.abs(z[reference]))
    error = (high - low) / (2 * Z_95)
    p_value = 2 * ndtr(-np.abs(ratio(apart, np.hypot(error, error[reference]))))
    kept, candidates = aligned["kept"].values, aligned["candidates"].values[:, None]
    # A link that one graph alone has was picked for being strong there, so Bonferroni's correction applies.
    # Without it, about a quarter of such links differ at the 5% level between two runs of one system.
    picked_from = np.where(kept == kept[reference], 1, np.where(kept, candidates, candidates[reference]))
    p_value = np.minimum(p_value * picked_from, 1)
    p_value[~(kept | kept[reference]) | _is_diluted(aligned, reference)] = p_value[reference] = np.nan
    return {"p_value": p_value, "q_value": np.stack([adjusted(row) for row in p_value])}


def _is_diluted(aligned: xr.Dataset, reference: int) -> np.ndarray:
    """By (graph, link): both have it, and the one in which it is weaker has a further lag of the same pair.

    A strength is measured given the other links, and another lag of a persistent cause can halve it.
    """
    kept, strength = aligned["kept"].values, aligned["strength"].values
    pair = [aligned["cause"].values, aligned["effect"].values]
    here, there = (
        pd.DataFrame(only.T).groupby(pair).transform("any").to_numpy(bool).T
        for only in (kept & ~kept[reference], kept[reference] & ~kept)
    )
    weaker_has_more = np.where(np.abs(strength) < np.abs(strength[reference]), here, there)
    return kept & kept[reference] & (strength * strength[reference] > 0) & weaker_has_more
