"""The links that a figure shows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from causaldask.discovery.tables import driver_names
from causaldask.ensemble.findings import Kind

MOST_LINKS, MOST_VARIABLES, MOST_LAGS = 400, 100, 3
STEADINESS = ("75% or more", "50% to 75%", "under 50%")
# What follows the lags in the label of such a link, and what that means.
MARKS = {
    Kind.INTERACTION: ("\N{MULTIPLICATION SIGN}", "acts with another cause"),
    Kind.VARYING: ("t", "varies over time"),
    Kind.VARIANCE: ("\N{GREEK SMALL LETTER SIGMA}", "acts on the variance"),
}


class Link(NamedTuple):
    """`cause` and `effect` are positions among the nodes. `lags` has the strongest first."""

    cause: int
    effect: int
    lags: tuple[int, ...]
    strength: float
    stability: float = np.nan
    nonlinear: bool = False
    signed: bool = True
    kind: Kind = Kind.LINEAR
    directed: bool = True

    @property
    def size(self) -> float:
        return 0.0 if np.isnan(self.strength) else abs(self.strength)

    @property
    def steadiness(self) -> int:
        """0 if at least three quarters of the partitions are in favour, 1 if half are, else 2."""
        return int(self.stability < 0.75) + int(self.stability < 0.5)

    @property
    def label(self) -> str:
        if self.kind == Kind.SPREAD and len(self.lags) > 1:
            return f"{min(self.lags)}\N{EN DASH}{max(self.lags)}"
        lags = ", ".join(map(str, self.lags[:MOST_LAGS])) + "…" * (len(self.lags) > MOST_LAGS)
        return f"{lags} {MARKS[self.kind][0]}" if self.kind in MARKS else lags


def by_pair(dataset: xr.Dataset) -> list[Link]:
    """The edges and the undirected links, strongest first."""
    at = np.nonzero(dataset["edge"].values)
    kept, sizes = dataset["link"].values[at], np.nan_to_num(np.abs(dataset["link_strength"].values[at]))
    lags = [
        tuple(dict.fromkeys([int(first), *order[marked[order]].tolist()]))
        for first, marked, order in zip(
            dataset["edge_lag"].values[at], kept, np.argsort(-sizes, kind="stable"), strict=True
        )
    ]
    return _with_undirected(dataset, _links(dataset, "edge", at, lags, True))


def by_lag(dataset: xr.Dataset) -> list[Link]:
    """A link per lag, self-links and undirected links included, strongest first."""
    at = np.nonzero(dataset["link"].values)
    return _with_undirected(dataset, _links(dataset, "link", at, [(int(lag),) for lag in at[2]], True))


def with_hidden(dataset: xr.Dataset) -> tuple[list[Link], list[str]]:
    """The links of `by_pair` and of the hidden drivers, and the nodes' names: the drivers come last."""
    strength, lag = dataset["hidden_strength"].values, dataset["hidden_lag"].values
    acting = np.flatnonzero((~np.isnan(strength)).any(axis=1))
    hidden = [
        Link(node, effect, (int(lag[driver, effect]),), float(strength[driver, effect]))
        for node, driver in enumerate(acting, dataset.sizes["cause"])
        for effect in np.flatnonzero(~np.isnan(strength[driver])).tolist()
    ]
    return [*by_pair(dataset), *hidden], [*dataset["cause"].values, *driver_names(dataset)[acting]]


def _with_undirected(dataset: xr.Dataset, directed: list[Link]) -> list[Link]:
    first, second = np.nonzero(np.triu(dataset["undirected"].values))
    undirected = _links(dataset, "link", (first, second, np.zeros_like(first)), [(0,)] * len(first), False)
    return sorted([*directed, *undirected], key=lambda link: -link.size)


def _links(
    dataset: xr.Dataset, level: str, at: tuple[np.ndarray, ...], lags: list[tuple[int, ...]], directed: bool
) -> list[Link]:
    strength, stability = (dataset[f"{level}_{name}"].values[at] for name in ("strength", "stability"))
    nonlinear, signed, kind = (dataset[name].values[at[:2]] for name in ("nonlinear", "signed", "edge_kind"))
    # Where a pair has an edge too, its shape is the edge's and not the undirected link's.
    own = directed | ~dataset["edge"].values[at[:2]]
    curved = nonlinear & own & (kind != Kind.VARYING)
    columns = strength, stability, curved, (signed | ~own) & ~np.isnan(strength), kind * own
    rows = zip(at[0].tolist(), at[1].tolist(), lags, *(column.tolist() for column in columns), strict=True)
    return [Link._make((*row, directed)) for row in rows]


def strongest(links: Sequence[Link], variables: int) -> tuple[list[Link], list[int], str]:
    """As many links as arrows can show, the variables to draw, and a caption for what is left out."""
    shown: list[Link] = []
    used: set[int] = set()
    for link in sorted(links, key=lambda link: link.cause == link.effect):
        ends = {link.cause, link.effect}
        if len(shown) < MOST_LINKS and len(used) + len(ends - used) <= MOST_VARIABLES:
            shown.append(link)
            used |= ends
    drawn = sorted(used) if used and variables > MOST_VARIABLES else [*range(min(variables, MOST_VARIABLES))]
    if len(shown) == len(links) and len(drawn) == variables:
        return shown, drawn, "" if links else "No link found."
    caption = (
        f"Showing {len(drawn)} of {variables:,} variables and {len(shown)} of {len(links):,} links, "
        "the strongest."
    )
    return shown, drawn, caption
