"""Datasets and tables as files."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr

from causaldask.errors import InputError
from causaldask.files import PathLike, zarr_folder

HUGE = 2**22  # values


def write_dataset(dataset: xr.Dataset, path: Path) -> None:
    """Each huge variable is added by itself, since it may be made only as it is read."""
    huge = [name for name, array in dataset.data_vars.items() if array.size > HUGE]
    _write(dataset.drop_vars(huge), path, "w")
    for name in huge:
        _write(xr.Dataset({name: dataset.variables[name]}, attrs=dataset.attrs), path, "a")


def _write(dataset: xr.Dataset, path: Path, mode: Literal["w", "a"]) -> None:
    if path.suffix.lower() == ".zarr":
        # Format 2 has a stable type for text.
        dataset.to_zarr(
            zarr_folder(path), mode=mode, zarr_format=2, consolidated=True, write_empty_chunks=True
        )
    else:
        large = [name for name, array in dataset.data_vars.items() if array.size > 10_000]
        compressed = {
            name: {"zlib": True, "complevel": 1} for name in large if dataset[name].dtype.kind in "biuf"
        }
        dataset.to_netcdf(path, mode, engine="netcdf4", encoding=compressed)


def read_dataset(path: PathLike, check: Callable[[xr.Dataset], object]) -> xr.Dataset:
    """`check` may refuse the file before any values are read."""
    source = Path(path).expanduser()
    if not source.exists():
        raise InputError(f"'{path}' does not exist")
    try:
        with open_dataset(source) as opened:
            check(opened)
            dataset = opened.load().drop_encoding()
    except InputError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"'{path}' is not a readable result, which is a .nc or .zarr file: {error}"
        ) from None
    text = [name for name, array in dataset.variables.items() if array.dtype.kind in "UT"]
    return dataset.assign({name: dataset.variables[name].astype(object) for name in text})


def open_dataset(source: Path, **decoding: Any) -> xr.Dataset:
    if source.is_dir():
        return xr.open_dataset(
            zarr_folder(source, read_only=True), engine="zarr", consolidated=False, **decoding
        )
    return xr.open_dataset(source, engine="netcdf4", **decoding)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def as_text(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and re.match(r"[\t\r\n]|\s*[=+\-@]", value) else value

    safe, texts = table.rename(columns=as_text), [*table.columns]
    for at, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biufmM":
            safe.isetitem(at, column := table.iloc[:, at].astype(object).map(as_text))
            texts += list(column)
    # The byte-order mark is how a spreadsheet knows that accents are UTF-8.
    plain = all(str(text).isascii() for text in texts)
    safe.to_csv(path, index=False, encoding="utf-8" if plain else "utf-8-sig")


def write_json(table: pd.DataFrame, path: Path) -> None:
    """A list of rows. JSON has no word for a missing or infinite number, so both are null."""
    finite = table.notna() & ~table.isin([np.inf, -np.inf])
    rows = table.astype(object).where(finite, None).to_dict("records")
    path.write_text(json.dumps(rows, indent=1, allow_nan=False, default=str), encoding="utf-8")
