"""Find where on a grid an index acts."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from causaldask.errors import InputError
from causaldask.execution.layout import without_latest
from causaldask.execution.runs import Run
from causaldask.io.field import open_field
from causaldask.io.series import Series, align
from causaldask.options.keywords import takes
from causaldask.spatial.bands import BandReader
from causaldask.spatial.maps.indices import each_index, open_index
from causaldask.spatial.maps.labelling import label_cells, label_precursors
from causaldask.spatial.maps.options import MapOptions
from causaldask.spatial.maps.result import TeleconnectionMap
from causaldask.spatial.maps.tasks import build_map
from causaldask.spatial.workplace import describe_cells, describe_period, plan_bands, scratch_folder


@takes(MapOptions)
def map(field: Any, driver: Any, given: Any = None, **options: Any) -> TeleconnectionMap:
    """Test an index against every cell of a field, and control the false discovery rate over the map.

    Parameters
    ----------
    field
        A path, a glob, a list of paths, or an xarray Dataset or DataArray.
    driver
        The index: a file, "FILE:VARIABLE", a region of the field such as "nino34", or a pandas Series or
        DataArray over time.
    given
        One more such index or a list of them, whose past is taken out of every test.
    """
    settings, given = MapOptions.of(options), each_index(given)
    opened = open_field(field, settings)
    series = [open_index(index, field, (opened.name, *opened.others), settings) for index in (driver, *given)]
    _check_names(series)
    names = [name for own in series for name in own.names]
    whole, *aligned = align(replace(opened.whole, names=(opened.name,)), *series)
    bands = plan_bands(replace(opened, whole=whole), settings)
    inputs = (path for own in (whole, *series) for path in own.paths)

    run = Run("map", field, settings, inputs, driver=driver, given=given)
    with scratch_folder(run, bands.scratch_values) as scratch:
        reader = BandReader(run.graph(), bands, scratch)
        nodes = build_map(reader, aligned, len(series[0].members) == 1, settings)
        clean, tested, *regional = run.compute(reader.graph, *nodes)
    if not (used := int(np.isfinite(tested.statistics.p_value).sum())):
        raise InputError(
            f"no cell of {opened.name} can be tested: each is empty, constant or too short, or the indices "
            f"that are given leave nothing of {names[0]}"
        )

    units = [series[0].units[0], str(opened.attrs.get("units", ""))][
        :: 1 if settings.direction == "to-field" else -1
    ]
    dataset = label_cells(opened.grid, tested.statistics, settings.alpha, str(whole.timing), units)
    if regional:
        precursors, sums = regional
        columns = np.hstack([clean.indices.values.T, sums.means])
        dataset = dataset.assign(label_precursors(bands.field, tested.statistics, precursors, columns, names))
    account = [
        *_describe_inputs(opened.account, series, whole),
        *clean.account.splitlines(),
        *describe_cells(bands, used, tested.cleaning),
    ]
    record = run.record(
        account,
        {"anomalies": settings.anomalies is not False},
        field=opened.name,
        driver=names[0],
        given=names[1:],
        period=describe_period(without_latest(whole, settings.holdout)),
        step=str(whole.timing),
    )
    return TeleconnectionMap.of(dataset, record)


def _check_names(series: list[Series]) -> None:
    driver = series[0].names
    if len(driver) > 1:
        raise InputError(
            f"the driver holds {len(driver):,} series ({', '.join(driver[:8])}): choose one, as in "
            f"--driver FILE:{driver[0]}"
        )


def _describe_inputs(field: tuple[str, ...], series: list[Series], shared: Series) -> list[str]:
    lines = list(field)
    for own in series:
        lines += [f"{', '.join(own.names)}: {own.account[1]}", *own.notes]
    if any(own.account[1] != field[1] for own in series):
        lines.append(f"kept the time that they share: {shared.account[1]}")
    return list(dict.fromkeys(lines))
