"""Reduce a field to its leading modes, or to given ones, and find which drive which."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

import numpy as np

from causaldask.discovery.options import DiscoverOptions
from causaldask.discovery.study import delayed, discover
from causaldask.execution.provenance import paths_of
from causaldask.execution.runs import Run
from causaldask.io.field import open_field
from causaldask.io.series import Series
from causaldask.options.cluster import ClusterOptions
from causaldask.options.inputs import ReadOptions
from causaldask.options.keywords import takes
from causaldask.preprocessing.selection import by_time
from causaldask.spatial.bands import BandReader, whole_members
from causaldask.spatial.modes.options import USUAL_MODES, ModesOptions
from causaldask.spatial.modes.patterns import check_covered, fit_patterns, open_patterns, regridded
from causaldask.spatial.modes.result import Modes, modes_dataset
from causaldask.spatial.modes.rotation import rotate
from causaldask.spatial.modes.tasks import Weighting, project_on_eofs, project_on_patterns
from causaldask.spatial.workplace import describe_cells, describe_period, plan_bands, scratch_folder


@takes(ModesOptions)
def modes(field: Any, patterns: Any = None, **options: Any) -> Modes:
    """Find a field's leading area-weighted, varimax-rotated EOF modes, and the causal graph among them.

    Parameters
    ----------
    field
        A path, a glob, a list of paths, or an xarray Dataset or DataArray. Its modes are called mode1, mode2
        and so on, by falling variance.
    patterns
        Modes to use in place of the field's own, on any grid: an earlier result, its file, or a DataArray
        over the modes and a grid. The graphs of fields that share their patterns can be compared.
    """
    settings = ModesOptions.of(options)
    opened, anomalies = open_field(field, settings), settings.anomalies is not False
    given = None if patterns is None else open_patterns(patterns, settings.modes)
    names = given.names if given else [f"mode{number + 1}" for number in range(settings.modes or USUAL_MODES)]
    whole, steps = opened.whole, sum(opened.lengths)
    wanted = {name: value for name, value in settings.given().items() if name in _DISCOVERY}
    wanted["anomalies"] = anomalies
    # Refuse options that discovery cannot use now, before the field is read.
    delayed(_as_series(whole, names, np.zeros((steps, len(names)))), **wanted | {"store": None})

    sampled = by_time(whole, whole_members(opened), settings.where)
    weighting = Weighting(anomalies, np.ones(steps, bool) if sampled is None else sampled)
    bands = plan_bands(opened, settings)
    run = Run("modes", field, settings, [*opened.paths, *paths_of(patterns)], patterns=patterns)
    with scratch_folder(run, bands.scratch_values) as scratch:
        reader = BandReader(run.graph(), bands, scratch)
        if given:
            on_grid = regridded(given, opened.grid)
            [projection] = run.compute(reader.graph, project_on_patterns(reader, weighting, on_grid))
            check_covered(given, opened.grid, projection.cells)
            found = fit_patterns(projection, opened.weights, weighting.sampled)
        else:
            [projection] = run.compute(
                reader.graph, project_on_eofs(reader, weighting, len(names), settings.seed)
            )
            found = rotate(projection, len(names), opened.weights, weighting.sampled)
        series = _as_series(whole, names, found.series)
        result = discover(series, **wanted)

    kind = "given patterns" if given else "rotated modes"
    account = [
        *opened.account,
        *describe_cells(bands, len(projection.cells), projection.cleaning),
        f"{len(names)} {kind} hold {found.explained.sum():.0%} of the area-weighted variance",
        *(line for line in result.account if line not in series.account),
    ]
    chosen = {name: value for name, value in result.settings.items() if name in _DISCOVERY}
    record = run.record(
        account, chosen | {"modes": len(names)}, field=opened.name, period=describe_period(whole)
    )
    return Modes.of(modes_dataset(opened, found, result), record)


# The series are read already, and the cluster is running.
_DISCOVERY = {spec.name for spec in fields(DiscoverOptions)} - {
    spec.name for kind in (ReadOptions, ClusterOptions) for spec in fields(kind)
}


def _as_series(whole: Series, names: list[str], values: np.ndarray) -> Series:
    """The modes on the field's own time axis and members."""
    return whole.holding(names, np.split(values, np.cumsum(whole.lengths)[:-1]))
