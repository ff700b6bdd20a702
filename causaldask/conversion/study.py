"""Write any input as a chunked, checksummed Zarr store."""

from __future__ import annotations

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import dask
from dask.system import CPU_COUNT

from causaldask.conversion.tasks import copy_field, copy_series
from causaldask.conversion.writing import ConvertedStore
from causaldask.execution.graph import Graph, remarks_among
from causaldask.execution.running import compute
from causaldask.files import PathLike, atomic, check_output
from causaldask.io.field import Field, fields_of
from causaldask.io.inputs import open_inputs
from causaldask.io.labelled import GriddedInput
from causaldask.io.opening import series_of
from causaldask.io.series import Series, align
from causaldask.options.inputs import InputOptions, ReadOptions
from causaldask.options.keywords import takes

log = logging.getLogger("causaldask")
_MOST_THREADS = 8  # each holds a block, and more only wait for the disk


@takes(ReadOptions)
def convert(data: Any, output: PathLike, **options: Any) -> Path:
    """Write an input as a Zarr store, on a regular time axis and with flags turned into NaN.

    A gridded variable stays a field unless `region` averages it.

    Parameters
    ----------
    data
        A path, a pattern, a folder or a list of them; an xarray object, a DataFrame or an array.
    output
        The store to write. Its name ends in .zarr.
    """
    check_output(output, [".zarr"])
    series, fields = _open(data, InputOptions(**ReadOptions.of(options).given()))
    inputs = [*series, *(field.whole for field in fields)]
    target = check_output(output, [".zarr"], inputs[0].paths)
    aligned = align(*inputs)
    series, fields = list(aligned[: len(series)]), [field.align(aligned[0])[0] for field in fields]
    with atomic(target) as draft:
        cleaned = _write(draft, series, fields)
    described: list[Series | Field] = [*series, *fields]
    for line in dict.fromkeys([*(line for item in described for line in item.account), *cleaned]):
        log.info(line)
    return target


def _open(data: Any, options: InputOptions) -> tuple[list[Series], list[Field]]:
    contents = open_inputs(data, options)
    try:
        return [series_of(contents, options)], []
    except GriddedInput as gridded:
        fields = fields_of(contents, gridded.fields, options, several_grids=False)
        tabled = [name for part in contents.tables for name in part.names if not options.variables]
        others = tuple(dict.fromkeys([*gridded.others, *tabled]))
        return [series_of(contents, replace(options, variables=others))] if others else [], fields


def _write(path: Path, series: list[Series], fields: list[Field]) -> list[str]:
    """Return what cleaning did. Only the pool writes, so that after a signal nothing outlives the draft."""
    graph = Graph()

    def lay_out() -> tuple[ConvertedStore, list[Any]]:
        store = ConvertedStore(path, series[0] if series else fields[0].whole)
        nodes = [copy_series(graph, store, own) for own in series]
        return store, nodes + [copy_field(graph, store, field) for field in fields]

    with ThreadPoolExecutor(min(CPU_COUNT, _MOST_THREADS)) as pool, dask.config.set(pool=pool):
        store, nodes = pool.submit(lay_out).result()
        entries, *cleanings = compute(graph, graph.finish("convert", lambda *values: values, *nodes))
        pool.submit(store.consolidate).result()
    names = [own.names for own in series] + [(field.name,) for field in fields]
    lines = [line for cleaning, own in zip(cleanings, names, strict=True) for line in cleaning.describe(own)]
    return [*remarks_among(entries), *lines]
