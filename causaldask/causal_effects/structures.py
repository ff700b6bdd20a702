"""From a discovered or a given graph, and the options, to the structure that is fitted."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from causaldask.causal_effects.given_graph import GivenGraph
from causaldask.causal_effects.model.structure import Loading, Structure, closure
from causaldask.causal_effects.options import EffectsOptions
from causaldask.discovery.knowledge import link_assumptions
from causaldask.discovery.result import Result
from causaldask.errors import InputError
from causaldask.execution import limits
from causaldask.io.series import Series
from causaldask.wording import listed

FURTHER_LAGS = 2  # beyond a longest lag that the user did not set, at which a link may have been missed
ROWS_PER_LAG = 20  # in a member, for it to spare the rows that those lags cost


def discovered_structure(result: Result, series: Series, options: EffectsOptions) -> Structure:
    names = pd.Index(series.names)
    if absent := [name for name in result.variables if name not in names]:
        raise InputError(f"the graph has variables that the data lack: {listed(absent)}")
    table, edges, undirected = result.links, result.edges, result.undirected
    doubt = options.doubt is not False
    longest = max(result.dataset.sizes["lag"] - 1, options.max_lag or 0)
    links = _no_links(series, _reach(longest, series, options) if doubt else longest)
    links[names.get_indexer(table["cause"]), names.get_indexer(table["effect"]), table["lag"]] = True
    first, second = names.get_indexer(undirected["first"]), names.get_indexer(undirected["second"])
    links[first, second, 0] = links[second, first, 0] = True
    _check_lags(links, options)
    at = names.get_indexer(edges["cause"]), names.get_indexer(edges["effect"])
    curved, forward = np.zeros(links.shape[:2], bool), _directions(links)
    curved[at] = edges["kind"] == "curve"
    if doubt:
        sure = np.ones(forward.shape)
        sure[at] = edges["direction"].fillna(1)
        one_way = forward == 1
        forward[one_way], forward.T[one_way] = sure[one_way], 1 - sure[one_way]
    hidden = _loadings(result.hidden, names)
    return _with_assumptions(links, forward, curved, hidden, np.full(links.shape, doubt), series, options)


def given_structure(graph: GivenGraph, series: Series, options: EffectsOptions) -> Structure:
    own_past = graph.own_past_open and options.doubt is None
    longest = max(graph.max_lag, options.max_lag or 0)
    links = _no_links(series, _reach(longest, series, options) if options.doubt or own_past else longest)
    for link in graph.links:
        links[link] = True
    _check_lags(links, options)
    forward = _directions(links)
    if (circular := closure(forward == 1).diagonal() | links[..., 0].diagonal()).any():
        names = listed(np.array(series.names)[circular])
        raise InputError(f"the graph's links at lag 0 lead from {names} back to the start: give one a lag")
    doubtful = np.full(links.shape, bool(options.doubt))
    if own_past:
        own = np.arange(len(links))
        doubtful[own, own] = True
        links[own, own, 1:2] = True
    hidden = [
        Loading(driver, variable, lag, 1.0)
        for driver, pair in enumerate(graph.confounded)
        for variable, lag in {pair.effect: pair.lag, pair.cause: 0}.items()
    ]
    return _with_assumptions(links, forward, np.zeros(forward.shape, bool), hidden, doubtful, series, options)


def _reach(longest: int, series: Series, options: EffectsOptions) -> int:
    room = options.max_lag is None and max(series.lengths) >= ROWS_PER_LAG * (longest + FURTHER_LAGS)
    return longest + FURTHER_LAGS * room


def _no_links(series: Series, max_lag: int) -> np.ndarray:
    size = len(series.names)
    limits.check_shape(size, series.lengths, max_lag)
    return np.zeros((size, size, max_lag + 1), bool)


def _check_lags(links: np.ndarray, options: EffectsOptions) -> None:
    longest = np.nonzero(links[~np.eye(len(links), dtype=bool)])[1].max(initial=0)
    if options.max_lag is not None and longest > options.max_lag:
        raise InputError(f"the graph has a link at lag {longest}, but max_lag is {options.max_lag}")


def _directions(links: np.ndarray) -> np.ndarray:
    same_step = links[..., 0]
    return same_step / np.where(same_step.T, 2, 1)


def _loadings(hidden: pd.DataFrame, names: pd.Index) -> list[Loading]:
    drivers, variables = pd.factorize(hidden["driver"])[0], names.get_indexer(hidden["variable"])
    rows = zip(drivers.tolist(), variables.tolist(), hidden["lag"], hidden["strength"], strict=True)
    return [Loading(*row) for row in rows]


def _with_assumptions(
    links: np.ndarray,
    forward: np.ndarray,
    curved: np.ndarray,
    hidden: Sequence[Loading],
    doubtful: np.ndarray,
    series: Series,
    options: EffectsOptions,
) -> Structure:
    """A link that the options rule out is in no model, and one that they require is in all."""
    assumptions, lags = link_assumptions(series.names, options), np.arange(links.shape[2])
    allowed, required = (
        by_lag.take(lags, axis=2, mode="clip") for by_lag in (assumptions.allowed, assumptions.required_at)
    )
    allowed |= np.eye(len(links), dtype=bool)[..., None] & (lags > 0)
    # A same-step link that may point only one way does so.
    allowed[..., 0] &= required[..., 0] | ~required[..., 0].T
    forward = np.where(required[..., 0], 1, forward) * allowed[..., 0]
    forward = np.divide(forward, forward + forward.T, where=forward > 0, out=np.zeros(forward.shape))
    links = (links & allowed) | required
    links[..., 0] = forward > 0
    # Of a pair that is required at no stated lag, the links that were found stay.
    unstated = assumptions.required & ~required.any(axis=2)
    certain = required | (links & (~doubtful | unstated[..., None]))
    return Structure(links, forward, certain, links | (doubtful & allowed), curved, tuple(hidden))
