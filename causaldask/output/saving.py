"""Results as files. The suffix picks the format."""

from __future__ import annotations

import json
import re
from pathlib import Path

import pandas as pd
import xarray as xr

from causaldask.discovery.labelling import FORMAT
from causaldask.errors import InputError
from causaldask.files import PathLike, zarr_folder


def write_dataset(dataset: xr.Dataset, path: Path) -> None:
    if path.suffix.lower() == ".zarr":
        # Format 2 has a stable type for text.
        dataset.to_zarr(zarr_folder(path), zarr_format=2, consolidated=True, write_empty_chunks=True)
    else:
        numeric = {name: {"zlib": True} for name, array in dataset.data_vars.items() if array.size > 10_000}
        dataset.to_netcdf(path, engine="netcdf4", encoding=numeric)


def read_dataset(path: PathLike) -> xr.Dataset:
    source = Path(path).expanduser()
    if not source.exists():
        raise InputError(f"'{path}' does not exist")
    try:
        with _open(source) as opened:
            _check_is_result(opened, path)
            dataset = opened.load().drop_encoding()
    except InputError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"'{path}' is not a readable result, which is a .nc or .zarr file: {error}"
        ) from None
    text = [name for name, array in dataset.coords.items() if array.dtype.kind in "UT"]
    return dataset.assign_coords({name: dataset[name].astype(object) for name in text})


def _open(source: Path) -> xr.Dataset:
    if source.is_dir():
        return xr.open_dataset(zarr_folder(source, read_only=True), engine="zarr", consolidated=False)
    return xr.open_dataset(source, engine="netcdf4")


def _check_is_result(dataset: xr.Dataset, path: PathLike) -> None:
    version = dataset.attrs.get("causaldask_format")
    if version is not None and version > FORMAT:
        raise InputError(f"'{path}' has format {version}: upgrade causaldask to open it")
    if version is None or not {"cause", "effect", "ballot"} <= set(dataset.variables):
        raise InputError(f"'{path}' is not a saved result: to analyse it, use discover")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def as_text(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and re.match(r"[\t\r\n]|\s*[=+\-@]", value) else value

    safe = table.astype(object).map(as_text).rename(columns=as_text)
    # The byte-order mark is how a spreadsheet knows that accents are UTF-8.
    plain = all(text.isascii() for text in map(str, [*safe.columns, *safe.to_numpy().ravel()]))
    safe.to_csv(path, index=False, encoding="utf-8" if plain else "utf-8-sig")


def write_json(table: pd.DataFrame, path: Path) -> None:
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    path.write_text(json.dumps(rows, indent=1, allow_nan=False), encoding="utf-8")
