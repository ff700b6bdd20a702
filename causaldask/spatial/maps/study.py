"""Find where on a grid an index acts."""

from __future__ import annotations

import os
import shlex
from dataclasses import replace
from typing import Any

import numpy as np

from causaldask.errors import InputError
from causaldask.execution.running import compute
from causaldask.execution.runs import new_graph, provenance, takes, without_credentials
from causaldask.io import Series, align, open_field
from causaldask.preprocessing.preparing import merge
from causaldask.spatial.maps.cell_test import CellTest
from causaldask.spatial.maps.indices import each_index, open_index
from causaldask.spatial.maps.options import MapOptions
from causaldask.spatial.maps.result import TeleconnectionMap, label_map
from causaldask.spatial.maps.tasks import build_map
from causaldask.spatial.workplace import describe_cells, describe_period, plan_bands, record_run, workplace


@takes(MapOptions)
def map(field: Any, driver: Any, given: Any = None, **options: Any) -> TeleconnectionMap:
    """Test an index against every cell of a field, and control the false discovery rate over the map.

    `field` is a path, a glob, a list of paths, or an xarray Dataset or DataArray. `driver` is a file,
    "FILE:VARIABLE", a region of the field such as "nino34", or a pandas Series or DataArray over time.
    `given` is one such index or a list of them, whose past is taken out of every test.
    """
    settings, given = MapOptions.of(options), each_index(given)
    opened = open_field(field, settings)
    series = [open_index(index, field, (opened.name, *opened.others), settings) for index in (driver, *given)]
    _check_names(series)
    whole, *aligned = align(replace(opened.whole, names=(opened.name,)), *series)
    bands = plan_bands(replace(opened, whole=whole), settings)
    inputs = list(dict.fromkeys(path for own in (whole, *series) for path in own.paths))

    graph, test = new_graph(settings, inputs), CellTest(settings.max_lag, settings.direction == "to-field")
    shared_driver, anomalies = len(series[0].members) == 1, settings.anomalies is not False
    with workplace(settings, graph, bands, inputs) as reader:
        nodes = build_map(reader, aligned, shared_driver, test, anomalies)
        last = graph.finish("result", lambda *values: values, *nodes)
        entries, indices, *tested = compute(graph, last, settings.progress)

    results = np.full((4, len(bands.chosen)), np.nan)
    for part in tested:
        results[:, part.cells] = part.results
    names = [name for own in series for name in own.names]
    if not (used := int(np.isfinite(results[0]).sum())):
        raise InputError(
            f"no cell of {opened.name} can be tested: each is empty, constant or too short, or the indices "
            f"that are given leave nothing of {names[0]}"
        )
    attributes = _provenance(field, driver, given, settings)
    attributes["settings"]["anomalies"] = anomalies
    attributes |= {"field": opened.name, "driver": names[0], "given": names[1:], "inputs": inputs}
    attributes["period"] = describe_period(whole)
    attributes["account"] = [
        *_describe_inputs(opened.account, series, whole),
        *indices.account.splitlines(),
        *describe_cells(bands, used, merge(*(part.cleaning for part in tested))),
    ]
    record_run(graph, "map", entries, attributes)
    return label_map(opened.grid, results, str(whole.timing), attributes)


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


def _provenance(field: Any, driver: Any, given: list[Any], settings: MapOptions) -> dict[str, Any]:
    indices = [("driver", driver), *(("given", index) for index in given)]
    typed = all(isinstance(index, str | os.PathLike) for _, index in indices)
    settings = replace(settings, scratch=None)
    attributes = provenance("map", field, settings)
    if typed and attributes["command"].startswith("causaldask map"):
        for flag, index in indices:
            text = without_credentials(os.fspath(index))
            words = [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]
            attributes["command"] += " " + shlex.join(words)
    else:
        call = provenance("map", None, settings)["command"]
        attributes["command"] = call.replace("(data", "(field, driver" + ", given" * bool(given), 1)
    return attributes
