"""Give the series as they are analysed."""

from __future__ import annotations

import json
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from causaldask.cleaned.options import CleanOptions
from causaldask.errors import InputError
from causaldask.execution.cleaning import batches, fit_preprocessor
from causaldask.execution.layout import Spans
from causaldask.execution.limits import check_memory
from causaldask.execution.reading import Reader
from causaldask.execution.runs import Run
from causaldask.io.opening import open_series
from causaldask.io.series import Series, Span
from causaldask.options.keywords import takes
from causaldask.preprocessing.cleaning import merge, without_flags
from causaldask.preprocessing.preprocessor import Clean, Preprocessor, Steps
from causaldask.preprocessing.rows import Rows


@takes(CleanOptions)
def clean(data: Any, **options: Any) -> xr.Dataset:
    """Clean series as `discover` does, and return them.

    Parameters
    ----------
    data
        A path, a glob, a list of paths, an xarray Dataset or DataArray, a DataFrame, or a 2-D array with
        time first.

    Returns
    -------
    xarray.Dataset
        A variable for each series, by time and by member if there are several. It holds anomalies in the
        data's units, with NaN for gaps, flags and spikes. With `season` or `where`, the coordinate
        `selected` marks the times of the effects. The attribute `account` says what was done, a line each.
    """
    settings = CleanOptions.of(options)
    series = open_series(data, settings)
    check_memory(24 * sum(series.lengths) * len(series.names), "clean a shorter period, with start= and end=")
    run = Run("clean", data, settings, series.paths)
    reader, groups = Reader(run.graph(), series), batches(series)
    node = fit_preprocessor(reader, Steps.of(settings, running_means=True))
    work = (
        reader.graph.task(
            "clean",
            partial(_clean, spans, settings.standardise),
            reader.series_node,
            node,
            reader.rows(*spans),
        )
        for spans in groups
    )
    fitted, *parts = run.compute(reader.graph, node, *work)
    account = [*series.account, *fitted.account(series, merge(*(part.cleaning for part in parts)))]
    record = run.record(account=account)
    dataset = _label(
        series, groups, parts, [_attributes(series, fitted, v, settings) for v in range(len(series.names))]
    )
    return dataset.assign_attrs(
        account="\n".join(record["account"]),
        causaldask_kind="cleaned",
        history=record["command"],
        settings=json.dumps(record["settings"], default=str),
    )


def _clean(spans: Spans, standardise: bool, series: Series, fitted: Preprocessor, raw: np.ndarray) -> Clean:
    analysed = fitted.apply_all(series, spans, [raw.copy()], 0)
    if standardise:
        return analysed
    if fitted.steps.anomalies:
        values = fitted.anomalies(series, spans, [raw])
    else:
        values = without_flags(series, raw)[0]
    return Clean(np.where(np.isnan(analysed.values), np.nan, values), analysed.sampled, analysed.cleaning)


def _attributes(
    series: Series, fitted: Preprocessor, variable: int, settings: CleanOptions
) -> dict[str, Any]:
    given = series.attrs[variable]
    name = given.get("long_name", series.names[variable]) + " anomaly" * fitted.steps.anomalies
    if not settings.standardise:
        return {"long_name": name} | ({"units": given["units"]} if "units" in given else {})
    scale = "logarithmic" if fitted.logarithms.side[variable] else "linear"
    return {
        "long_name": f"standardised {name}",
        "units": "1",
        "scale": scale,
        "spread": fitted.scale[variable],
    }


def _label(
    series: Series, groups: list[Spans], parts: list[Clean], attributes: list[dict[str, Any]]
) -> xr.Dataset:
    """Members share one time axis, with NaN where one has no rows."""
    first, stop = min(m.first for m in series.members), max(m.stop for m in series.members)
    shape = len(series.members), stop - first
    check_memory(
        8 * shape[0] * shape[1] * len(series.names), "clean the members that lie far apart in time one by one"
    )
    values, selected = np.full((len(series.names), *shape), np.nan), np.zeros(shape, bool)
    for spans, part in zip(groups, parts, strict=True):
        members = np.repeat([span.member for span in spans], [span.stop - span.start for span in spans])
        steps = Rows.of(series, spans).positions - first
        values[:, members, steps], selected[members, steps] = (
            part.values.T,
            part.sampled is None or part.sampled,
        )
    offset, dims = first - series.members[0].first, ("member", "time")
    coordinates = {"time": ("time", series.times(Span(0, offset, offset + shape[1])).values)}
    coordinates["member"] = ("member", np.array([member.label for member in series.members], object))
    if parts[0].sampled is not None:
        coordinates["selected"] = (dims, selected)  # type: ignore[assignment]
    if taken := {*coordinates} & {*series.names}:
        raise InputError(f"the result has a coordinate {taken.pop()!r}: rename the variable of that name")
    variables = {name: (dims, *own) for name, *own in zip(series.names, values, attributes, strict=True)}
    dataset = xr.Dataset(variables, coordinates)
    return dataset if len(series.members) > 1 else dataset.isel(member=0, drop=True)
