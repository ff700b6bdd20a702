"""The graph as a fitted pgmpy network, unrolled in time."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import xarray as xr

from causaldask.discovery.handoffs.acyclic import acyclic_links
from causaldask.discovery.handoffs.observations import Observations, Term
from causaldask.errors import CausalDaskWarning, InputError
from causaldask.options.base import Options, integer, option
from causaldask.stats.least_squares import Regression

EXTRA_STEPS, COMFORTABLE_NODES, MOST_NODES, MOST_CELLS = 12, 600, 50_000, 10**7
# From an effect and its parents, as the columns of a table: a maker of that effect's distribution.
Fit = Callable[[np.ndarray], Callable[[str, list[str]], Any]]


@dataclass(frozen=True, kw_only=True)
class NetworkOptions(Options):
    """The network."""

    bins: int | None = option(None, integer(2), "states of equal frequency (default: linear Gaussian)")
    steps: int | None = option(None, integer(0), "how far back the nodes reach")


def to_pgmpy(dataset: xr.Dataset, observations: Observations, shape: NetworkOptions) -> Any:
    from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork

    links, names = acyclic_links(dataset, orient=True), list(dataset["cause"].values)
    steps = _steps(links, shape)
    if shape.bins is None:
        if ((dataset["nonlinear"] | ~dataset["signed"]) & dataset["edge"]).any():
            message = "a linear network misses the shape of the nonlinear edges: pass bins=3 or more"
            warnings.warn(message, CausalDaskWarning, stacklevel=3)
        return _unroll(LinearGaussianBayesianNetwork(), names, links, steps, observations, _gaussian)
    _check_cells(names, links, shape.bins)
    cuts = np.nanquantile(observations.values, np.arange(1, shape.bins) / shape.bins, axis=0)
    states = sum(observations.values > cut for cut in cuts) + 0 * observations.values  # keeps the gaps
    network = DiscreteBayesianNetwork()
    network.graph["cuts"] = dict(zip(names, cuts.T.tolist(), strict=True))
    fit = partial(_discrete, shape.bins)
    return _unroll(network, names, links, steps, replace(observations, values=states), fit)


def _steps(links: np.ndarray, shape: NetworkOptions) -> int:
    """The oldest nodes have no parents, so if it is cheap, the network starts well before the longest lag."""
    longest = int(np.nonzero(links)[2].max(initial=0))
    extra = (
        0 if shape.bins or not longest else np.clip(COMFORTABLE_NODES // len(links) - longest, 0, EXTRA_STEPS)
    )
    steps = longest + int(extra) if shape.steps is None else shape.steps
    most = max(MOST_NODES // len(links), longest)
    if not longest <= steps <= most:
        raise InputError(f"steps must be from the longest lag, {longest}, to {most:,}, not {steps:,}")
    return steps


def _check_cells(names: list[str], links: np.ndarray, bins: int) -> None:
    parents = links.sum(axis=(0, 2))
    if bins ** (int(parents.max()) + 1) > MOST_CELLS:
        raise InputError(
            f"{names[parents.argmax()]!r} has {parents.max()} parents, which is too many for a table of "
            f"{bins} bins each: use fewer bins, or none for a linear Gaussian network"
        )


def _unroll(
    network: Any, names: list[str], links: np.ndarray, steps: int, observations: Observations, fit: Fit
) -> Any:
    def node(variable: int, lag: int) -> str:
        return f"{names[variable]}(t-{lag})" if lag else f"{names[variable]}(t)"

    @cache
    def fitted(effect: int, parents: tuple[Term, ...]) -> Callable[[str, list[str]], Any]:
        table = observations.table([(effect, 0), *parents])
        if len(table) < len(parents) + 3:
            raise InputError(
                f"the data have {len(table)} steps with {names[effect]!r} and all its causes: too few to fit"
            )
        return fit(table)

    network.graph["logarithms"] = observations.logarithms
    for back in range(steps, -1, -1):
        for effect in range(len(names)):
            parents = tuple(map(tuple, np.argwhere(links[:, effect, : steps - back + 1]).tolist()))
            child, causes = node(effect, back), [node(cause, back + lag) for cause, lag in parents]
            network.add_nodes_from([*causes, child])
            network.add_edges_from([(cause, child) for cause in causes])
            # add_cpds would search all earlier ones each time.
            network.cpds.append(fitted(effect, parents)(child, causes))
    return network


def _gaussian(table: np.ndarray) -> Callable[[str, list[str]], Any]:
    from pgmpy.factors.continuous import LinearGaussianCPD

    means = table.mean(axis=0)
    centred = table - means
    slopes = (
        Regression.of_rows(centred[:, 1:], centred[:, :1]).coefficients[:, 0] if means[1:].size else means[1:]
    )
    noise = np.std(centred[:, 0] - centred[:, 1:] @ slopes, ddof=table.shape[1])
    beta = [means[0] - means[1:] @ slopes, *slopes]
    return lambda child, causes: LinearGaussianCPD(child, beta, noise, causes)


def _discrete(bins: int, table: np.ndarray) -> Callable[[str, list[str]], Any]:
    """One imagined sample, spread over the states, covers the cases that the data never show."""
    from pgmpy.factors.discrete import TabularCPD

    cells = np.ravel_multi_index(tuple(table.T.astype(int)), (bins,) * table.shape[1])
    counts = np.bincount(cells, minlength=bins ** table.shape[1]).reshape(bins, -1) + 1 / bins
    chances = counts / counts.sum(axis=0)
    return lambda child, causes: TabularCPD(child, bins, chances, causes, [bins] * len(causes))
