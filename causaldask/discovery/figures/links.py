"""The links that a figure shows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

MOST_LINKS, MOST_VARIABLES = 400, 100


class Link(NamedTuple):
    """`cause` and `effect` are positions among the variables. `lags` has the strongest first."""

    cause: int
    effect: int
    lags: tuple[int, ...]
    strength: float
    stability: float
    nonlinear: bool
    directed: bool
    signed: bool

    @property
    def size(self) -> float:
        return 0.0 if np.isnan(self.strength) else abs(self.strength)

    @property
    def steadiness(self) -> int:
        """0 if at least three quarters of the partitions are in favour, 1 if half are, else 2."""
        return int(self.stability < 0.75) + int(self.stability < 0.5)


STEADINESS = ("75% or more", "50% to 75%", "under 50%")


def by_pair(dataset: xr.Dataset) -> list[Link]:
    """The edges and the undirected links, strongest first."""
    at = np.nonzero(dataset["edge"].values)
    kept, sizes = dataset["link"].values[at], np.nan_to_num(np.abs(dataset["link_strength"].values[at]))
    lags = [
        tuple(dict.fromkeys([int(first), *(int(lag) for lag in order if marked[lag])]))
        for first, marked, order in zip(
            dataset["edge_lag"].values[at], kept, np.argsort(-sizes, kind="stable"), strict=True
        )
    ]
    return _with_undirected(dataset, _links(dataset, "edge", at, lags, True))


def by_lag(dataset: xr.Dataset) -> list[Link]:
    """A link per lag, self-links and undirected links included, strongest first."""
    at = np.nonzero(dataset["link"].values)
    return _with_undirected(dataset, _links(dataset, "link", at, [(int(lag),) for lag in at[2]], True))


def _with_undirected(dataset: xr.Dataset, directed: list[Link]) -> list[Link]:
    first, second = np.nonzero(np.triu(dataset["undirected"].values))
    undirected = _links(dataset, "link", (first, second, np.zeros_like(first)), [(0,)] * len(first), False)
    return sorted([*directed, *undirected], key=lambda link: -link.size)


def _links(
    dataset: xr.Dataset, kind: str, at: tuple[np.ndarray, ...], lags: list[tuple[int, ...]], directed: bool
) -> list[Link]:
    strength, stability = (dataset[f"{kind}_{name}"].values[at] for name in ("strength", "stability"))
    nonlinear = dataset["nonlinear"].values[at[:2]]
    if not directed:
        nonlinear = nonlinear & ~dataset["edge"].values[at[:2]]
    signed = (strength < 0) | ((strength >= 0) & ~nonlinear)
    columns = (
        at[0].tolist(),
        at[1].tolist(),
        lags,
        strength.tolist(),
        stability.tolist(),
        nonlinear.tolist(),
    )
    return [Link(*row, directed, has_sign) for *row, has_sign in zip(*columns, signed.tolist(), strict=True)]  # type: ignore[call-arg]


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
