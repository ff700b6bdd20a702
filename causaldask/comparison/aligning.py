"""Put what several graphs say of each other's links side by side, in one Dataset by (graph, link)."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from causaldask.discovery.result import Result
from causaldask.discovery.tables import signs

LINK = ["cause", "effect", "lag"]
NEEDED = (
    "cause",
    "lag",
    "edge",
    "link",
    "undirected",
    "signed",
    "score",
    "link_strength",
    "link_low",
    "link_high",
)
NO_LINK = 9  # in place of a sign
MEANINGS = {
    "kept": "the graph has the link",
    "undirected": "the graph links the two within one step, in an unknown direction",
    "tested": "the graph could have had the link",
    "sign": "1 or -1, or 0 for an effect with no one sign",
    "nearest_sign": f"sign of the graph's nearest link within the tolerance; {NO_LINK} if it has none",
    "reverse_sign": f"sign of the graph's same-step link the other way; {NO_LINK} if it has none",
    "strength": "effect size, from -1 to 1",
    "low": "lower end of the strength's 95% confidence interval",
    "high": "upper end of the strength's 95% confidence interval",
    "signed": "the sign of the strength says which way the effect goes",
}


def align(results: Mapping[str, Result], tolerance: int) -> xr.Dataset:
    """The links are those of any of the graphs, without self-links."""
    links = _all_links([result.dataset for result in results.values()])
    rows = [_evidence(result, links, tolerance) for result in results.values()]
    variables: dict[str, Any] = {
        name: (("graph", "link"), np.stack([row[name] for row in rows]), {"long_name": meaning})
        for name, meaning in MEANINGS.items()
    }
    candidates = [
        np.isfinite(result.dataset["score"].values).sum() * result.dataset.sizes["lag"]
        for result in results.values()
    ]
    variables["candidates"] = ("graph", candidates, {"long_name": "links that the graph was chosen from"})
    coordinates = {name: ("link", links[name].to_numpy(int if name == "lag" else object)) for name in LINK}
    return xr.Dataset(variables, {"graph": np.array(list(results), object), **coordinates})


def _all_links(datasets: list[xr.Dataset]) -> pd.DataFrame:
    """An undirected link takes the row of an arrow between its ends, if some graph has one."""
    arrows, lines = set(), set()
    for dataset in datasets:
        names = dataset["cause"].values
        arrows |= {(names[c], names[e], lag) for c, e, lag in np.argwhere(dataset["link"].values) if c != e}
        lines |= {tuple(sorted(names[ends])) for ends in np.argwhere(dataset["undirected"].values)}
    arrows |= {(first, second, 0) for first, second in lines if (second, first, 0) not in arrows}
    # Where arrows of other graphs run both ways, an undirected link counts only in the first of the two rows.
    rows = [
        (cause, effect, lag, cause > effect and (effect, cause, lag) in arrows)
        for cause, effect, lag in sorted(arrows)
    ]
    return pd.DataFrame(rows, columns=[*LINK, "mirrors"]).astype({"lag": int, "mirrors": bool})


def _evidence(result: Result, links: pd.DataFrame, tolerance: int) -> dict[str, np.ndarray]:
    arrays = {name: result.dataset.variables[name].values for name in NEEDED}
    position = {name: at for at, name in enumerate(arrays["cause"])}
    cause, effect = (
        np.array([position.get(name, -1) for name in links[end].tolist()], int) for end in ("cause", "effect")
    )
    lag, lags = links["lag"].to_numpy(), np.arange(len(arrays["lag"]))
    present, within = (cause >= 0) & (effect >= 0), lag < len(lags)
    own_lag = (np.arange(len(links)), np.where(within, lag, 0))

    def signs_by_lag(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """By (link, lag); NO_LINK where the graph has none."""
        arrows = arrays["link"][first, second]
        line = arrays["undirected"][first, second][:, None] & (lags == 0)
        signed = arrays["signed"][first, second][:, None] | (line & arrays["edge"][first, second][:, None])
        sign = signs(arrays["link_strength"][first, second], signed)
        return np.where((arrows | line) & present[:, None], sign, NO_LINK).astype(np.int8)

    by_lag = signs_by_lag(cause, effect)
    kept = within & (by_lag[own_lag] != NO_LINK)
    undirected = kept & (lag == 0) & arrays["undirected"][cause, effect]
    kept &= ~(undirected & links["mirrors"].to_numpy())
    asked = ~np.isnan(arrays["score"][cause, effect]) | (by_lag != NO_LINK).any(axis=1)
    in_reach = (lag < len(lags) + tolerance) | _chose_its_lags(result)
    estimates = {
        name: np.where(present & within, arrays[f"link_{name}"][cause, effect][own_lag], np.nan).astype(float)
        for name in ("strength", "low", "high")
    }
    return {
        "kept": kept,
        "undirected": undirected,
        "tested": present & asked & in_reach & ((lag > 0) | result.settings.get("same_step", True)),
        "sign": np.where(kept, by_lag[own_lag], 0).astype(np.int8),
        "nearest_sign": _nearest_sign(by_lag, np.abs(lags - lag[:, None]), tolerance),
        "reverse_sign": signs_by_lag(effect, cause)[:, 0],
        "signed": arrays["signed"][cause, effect] | undirected,
        **estimates,
    }


def _nearest_sign(by_lag: np.ndarray, distance: np.ndarray, tolerance: int) -> np.ndarray:
    """0 if links of both signs are equally near."""
    distance = np.where((by_lag != NO_LINK) & (distance <= tolerance), distance, np.inf)
    nearest = np.isfinite(distance) & (distance == distance.min(axis=1, keepdims=True))
    lowest = by_lag.min(axis=1, where=nearest, initial=NO_LINK)
    highest = by_lag.max(axis=1, where=nearest, initial=-NO_LINK)
    return np.where(lowest < highest, 0, lowest).astype(np.int8)


def _chose_its_lags(result: Result) -> bool:
    """Then it looked at longer delays too, and found nothing there."""
    return result.settings["method"] == "auto" and not re.search(r"--max-lag\b|\bmax_lag=", result.command)
