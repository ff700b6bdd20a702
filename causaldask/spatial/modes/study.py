"""Reduce a field to its leading modes, and find which drive which."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

import numpy as np

from causaldask.discovery.methods import choose_method
from causaldask.discovery.options import DiscoverOptions
from causaldask.discovery.study import discover
from causaldask.execution.running import compute
from causaldask.execution.runs import new_graph, provenance, takes
from causaldask.io import Series, open_field
from causaldask.options.cluster import ClusterOptions
from causaldask.options.inputs import ReadOptions
from causaldask.spatial.modes.options import ModesOptions
from causaldask.spatial.modes.result import Modes, label_modes
from causaldask.spatial.modes.rotation import rotate
from causaldask.spatial.modes.tasks import build_projection, in_season
from causaldask.spatial.workplace import describe_cells, describe_period, plan_bands, record_run, workplace


@takes(ModesOptions)
def modes(field: Any, **options: Any) -> Modes:
    """Find a field's leading area-weighted, varimax-rotated EOF modes, and the causal graph among them.

    `field` is a path, a glob, a list of paths, or an xarray Dataset or DataArray. The modes are called
    mode1, mode2 and so on, by falling variance.
    """
    settings = ModesOptions.of(options)
    opened, anomalies = open_field(field, settings), settings.anomalies is not False
    wanted = _for_discovery(settings) | {"anomalies": anomalies}
    # Refuse options that discovery cannot use now, before the field is read.
    choose_method(
        _as_series(opened.whole, np.zeros((sum(opened.lengths), settings.modes))), DiscoverOptions.of(wanted)
    )
    bands, graph = plan_bands(opened, settings), new_graph(settings, opened.paths)
    with workplace(settings, graph, bands, opened.paths) as reader:
        whole = build_projection(reader, settings.modes, anomalies, settings.seed)
        last = graph.finish("result", lambda *values: values, whole)
        entries, projection = compute(graph, last, settings.progress)
        rotated = rotate(projection, settings.modes, opened.weights, in_season(opened))
        series = _as_series(opened.whole, rotated.series)
        result = discover(series, **wanted)

    attributes = provenance("modes", field, replace(settings, scratch=None))
    attributes["settings"] = result.settings | attributes["settings"] | _chosen(result.settings, anomalies)
    attributes |= {
        "field": opened.name,
        "inputs": list(opened.paths),
        "period": describe_period(opened.whole),
    }
    attributes["account"] = [
        *opened.account,
        *describe_cells(bands, len(projection.cells), projection.cleaning),
        *["removed any straight trend and annual cycle that was left in a cell"] * anomalies,
        f"{settings.modes} rotated modes hold {rotated.explained.sum():.0%} of the area-weighted variance",
        *(line for line in result.account if line not in series.account),
    ]
    record_run(graph, "modes", entries, attributes)
    return label_modes(opened, rotated, result, attributes)


def _as_series(whole: Series, values: np.ndarray) -> Series:
    """The modes on the field's own time axis and members."""
    names = [f"mode{number + 1}" for number in range(values.shape[1])]
    return whole.holding(names, np.split(values, np.cumsum(whole.lengths)[:-1]))


def _for_discovery(settings: ModesOptions) -> dict[str, Any]:
    """The series are read already, and the cluster is running.

    They are cleaned again: a cycle or trend too faint to find in any one cell adds up in a mode.
    """
    done = {spec.name for kind in (ReadOptions, ClusterOptions) for spec in fields(kind)}
    wanted = {spec.name for spec in fields(DiscoverOptions)} - done
    return {name: value for name, value in settings.given().items() if name in wanted}


def _chosen(discovery: dict[str, Any], anomalies: bool) -> dict[str, Any]:
    """The settings that were left open, as they turned out."""
    return {"max_lag": discovery["max_lag"], "learners": discovery["learners"], "anomalies": anomalies}
