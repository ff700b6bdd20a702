"""Write any input as a chunked, checksummed Zarr store."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Any

from causaldask.conversion.writing import write_store
from causaldask.files import PathLike, atomic, check_output
from causaldask.io import Field, GriddedInput, Series, align, open_field, open_series
from causaldask.options.inputs import InputOptions, ReadOptions

log = logging.getLogger("causaldask")


def convert(data: Any, output: PathLike, **options: Any) -> Path:
    """Write `data` to the Zarr store `output`, on a regular time axis and with flags turned into NaN.

    It takes the input options of `discover`, but for `season` and `anomalies`. A gridded variable stays a
    field unless `region` averages it.
    """
    check_output(output, [".zarr"])
    series, fields = _open(data, ReadOptions.of(options).given())
    inputs = [*series, *(field.whole for field in fields)]
    target = check_output(output, [".zarr"], [path for item in inputs for path in item.paths])
    aligned = align(*inputs)
    fields = [field.align(aligned[0])[0] for field in fields]
    series = list(aligned[: len(series)])
    with atomic(target) as draft:
        cleaned = write_store(draft, series, fields)
    described: list[Series | Field] = [*series, *fields]
    for line in dict.fromkeys([*(line for item in described for line in item.account), *cleaned]):
        log.info(line)
    return target


def _open(data: Any, options: dict[str, Any]) -> tuple[list[Series], list[Field]]:
    def only(*names: str) -> InputOptions:
        return InputOptions.of(options | {"variables": names})

    try:
        return [open_series(data, InputOptions(**options))], []
    except GriddedInput as gridded:
        series = [open_series(data, only(*gridded.others))] if gridded.others else []
        return series, [open_field(data, only(name)) for name in gridded.fields]
