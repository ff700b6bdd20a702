"""Find how much, and by which path, each variable moves the others."""

from __future__ import annotations

import os
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from causaldask.causal_effects import doubts, tasks
from causaldask.causal_effects.given_graph import read_graph
from causaldask.causal_effects.labelling import label
from causaldask.causal_effects.model.measures import Query
from causaldask.causal_effects.model.structure import Structure
from causaldask.causal_effects.options import EffectsOptions
from causaldask.causal_effects.result import Effects
from causaldask.causal_effects.structures import discovered_structure, given_structure
from causaldask.discovery.knowledge import position
from causaldask.discovery.options import DiscoverOptions
from causaldask.discovery.result import Result
from causaldask.discovery.study import discover
from causaldask.errors import InputError
from causaldask.execution import limits
from causaldask.execution.runs import Run
from causaldask.io.opening import open_series
from causaldask.io.series import Series
from causaldask.options.cluster import ClusterOptions
from causaldask.options.keywords import takes
from causaldask.output.loading import load
from causaldask.wording import counted, listed

USUAL_HORIZON = 12
ASSUMPTIONS = ("forbidden", "required", "min_lag", "same_step")
MOST_EFFECTS = 20_000_000  # causes x effects x lags
MOST_DRAWN = 100_000_000  # draws x variables x lags, which the push of one cause fills


@takes(EffectsOptions)
def effects(data: Any, *, graph: Any = None, **options: Any) -> Effects:
    """Find how much each variable moves, step by step, after another is raised by one unit.

    Parameters
    ----------
    data
        Time series, in any form that `discover` takes.
    graph
        The causal graph, in place of discovery: (cause, effect, lag) links, a table or CSV file of them, a
        result of `discover` or its file, or tigramite's graph array or dictionary of parents.
    """
    settings = EffectsOptions.of(options)
    series = open_series(data, settings)
    query = _query(series.names, settings)
    _check_size(query, len(series.names), settings.horizon or 0, settings.draws)
    files = [os.fspath(Path(graph).expanduser())] if isinstance(graph, str | os.PathLike) else []
    run = Run("effects", data, settings, [*series.paths, *files], graph=graph)
    # A given graph is checked before any cluster starts.
    known = None if graph is None else _given(graph, series, settings)
    with run.connected():
        structure, warnings = known or _discovered(_discover(data, settings), series, settings)
        horizon = settings.horizon
        if horizon is None:
            horizon = max(USUAL_HORIZON, 2 * int(np.nonzero(structure.links)[2].max(initial=0)))
            _check_size(query, structure.size, horizon, settings.draws)
        work = run.graph()
        fit, measures = run.compute(work, *tasks.build(work, series, structure, query, horizon, settings))
    status = doubts.statuses(structure, fit.slopes, fit.overlap, np.isfinite(fit.states.spread))
    dataset = label(measures, fit.slopes, status, query, fit.states, series)
    warnings += doubts.describe(dataset["status"].values, dataset["cause"].values, dataset["effect"].values)
    account = [
        *series.account,
        *fit.account,
        *_account(structure, fit, query, series, settings, graph is None),
    ]
    return Effects.of(dataset, run.record(account, {"horizon": horizon}, diagnostics=warnings))


def _query(names: tuple[str, ...], settings: EffectsOptions) -> Query:
    def positions(named: tuple[str, ...]) -> tuple[int, ...]:
        found = (np.atleast_1d(np.arange(len(names))[position(names, name)]).tolist() for name in named)
        return tuple(dict.fromkeys(place for places in found for place in places))

    causes, watched = (positions(named or ("*",)) for named in (settings.cause, settings.effect))
    return Query(causes, watched, positions(settings.through or ()), settings.push)


def _check_size(query: Query, variables: int, horizon: int, draws: int) -> None:
    if (count := len(query.causes) * len(query.effects) * (horizon + 1)) > MOST_EFFECTS:
        raise InputError(
            f"that makes {count:,} effects, and the limit is {MOST_EFFECTS:,}: name a cause or an effect, or "
            "lower horizon"
        )
    if (count := draws * variables * (horizon + 1)) > MOST_DRAWN:
        raise InputError(
            f"{draws:,} draws of {variables:,} variables over {horizon:,} steps take "
            f"{limits.size(8 * count)} for each cause, and the limit is {limits.size(8 * MOST_DRAWN)}: "
            "lower horizon or draws"
        )


def _discover(data: Any, settings: EffectsOptions) -> Result:
    own = {spec.name for spec in fields(DiscoverOptions)} - {spec.name for spec in fields(ClusterOptions)}
    return discover(data, **{name: value for name, value in settings.given().items() if name in own})


def _given(graph: Any, series: Series, settings: EffectsOptions) -> tuple[Structure, list[str]]:
    """The structure, and the reasons to doubt it."""
    if isinstance(graph, str | os.PathLike) and Path(graph).suffix.lower() in (".nc", ".zarr"):
        path, graph = graph, load(graph)
        if not isinstance(graph, Result):
            raise InputError(f"'{path}' holds no graph: it is not a result of discover")
    if isinstance(graph, Result):
        return _discovered(graph, series, settings)
    return given_structure(read_graph(graph, series.names), series, settings), []


def _discovered(result: Result, series: Series, settings: EffectsOptions) -> tuple[Structure, list[str]]:
    """What the result's own run assumed of the links still holds, unless these settings say otherwise."""
    assumed: dict[str, Any] = {
        name: result.settings.get(name) for name in ASSUMPTIONS if name not in settings.given()
    }
    structure = discovered_structure(result, series, replace(settings, **assumed))
    return structure, [*result.diagnostics, *doubts.beyond_the_model(result.edges)]


def _account(
    structure: Structure,
    fit: tasks.Fit,
    query: Query,
    series: Series,
    settings: EffectsOptions,
    discovered: bool,
) -> list[str]:
    names, doubtful = np.array(series.names), structure.possible & ~structure.certain
    between = ~np.eye(structure.size, dtype=bool)
    count = int(structure.links[between, 1:].sum() + round(structure.forward.sum()))
    line = (
        f"the {'discovered' if discovered else 'given'} graph has {counted(count, 'link')} between variables"
    )
    if doubtful[between].any():
        line += f"; the intervals allow for false ones, and for missed ones at lags up to {structure.max_lag}"
    elif doubtful.any():
        line += ", taken as certain; it lists no variable's own past, so that was fitted"
    else:
        line += ", taken as certain"
    lines, slopes = [line], fit.slopes
    if slopes.curved.any():
        pairs = zip(names[slopes.cause[slopes.curved]], names[slopes.effect[slopes.curved]], strict=True)
        lines.append(f"fitted curves for {listed(dict.fromkeys(map(' -> '.join, pairs)))}")
    if slopes.curved.any() or fit.states.logarithmic.any():
        lines.append("responses depend on the size of the push, and are averaged over the observed states")
        if small := [
            f"{names[c]} ({p.size:.3g})" for c in query.causes if (p := query.push_of(c, fit.states)).per < 1
        ]:
            lines.append(
                f"one unit is beyond the data, so one standard deviation was pushed: {listed(small)}"
            )
    if settings.season or settings.where:
        lines.append("the responses are those that would follow if the chosen conditions held at every step")
    return lines
