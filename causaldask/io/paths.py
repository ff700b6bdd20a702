"""The files that a path, a pattern or a folder stands for, and their formats."""

from __future__ import annotations

import glob
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from causaldask.errors import InputError

_ZARR_MARKS = ("zarr.json", ".zgroup", ".zarray", ".zmetadata")
_NETCDF, _GRIB = (".nc", ".nc4", ".cdf"), (".grib", ".grb", ".grib2", ".grb2")
_SUFFIXES = (*_NETCDF, *_GRIB, ".zarr", ".csv", ".tsv", ".parquet", ".xlsx")


def expand(name: str) -> Iterator[str]:
    name = name.removeprefix("file://")
    if "://" in name:
        yield name
        return
    path = Path(name).expanduser()
    matches = [str(path)] if path.exists() else sorted(glob.glob(str(path), recursive=True))
    if not matches or not name:
        raise InputError(
            f"no file matches '{name}'" if glob.has_magic(name) else f"there is no file '{name}'"
        )
    for match in map(Path, matches):
        if not match.is_dir() or any((match / mark).exists() for mark in _ZARR_MARKS):
            yield str(match)
        elif inside := [f for f in match.iterdir() if f.suffix.lower() in _SUFFIXES and f.name[0] != "."]:
            yield from sorted(map(str, inside))
        else:
            raise InputError(
                f"the folder '{match}' is no Zarr store, and holds no NetCDF, GRIB, CSV or Parquet files"
            )


def format_of(path: str, origin: str) -> Literal["zarr", "netcdf", "grib", "table"]:
    """By the first bytes, or else by the name."""
    if "://" in path or Path(path).is_dir():
        return "zarr"
    magic, name = _first_bytes(path, origin), origin.lower()
    if magic[:4] in (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF"):
        return "netcdf"
    if magic[:4] == b"GRIB" and magic[7:] in (b"\x01", b"\x02"):
        return "grib"
    return "netcdf" if name.endswith(_NETCDF) else "grib" if name.endswith(_GRIB) else "table"


def _first_bytes(path: str, origin: str) -> bytes:
    if not Path(path).is_file():
        raise InputError(
            f"'{origin}' is a pipe or device, but an input is read more than once: save it as a file"
        )
    try:
        with Path(path).open("rb", buffering=0) as file:
            magic = file.read(8)
    except OSError as error:
        raise InputError(f"cannot read '{origin}': {error.strerror}") from None
    if not magic:
        raise InputError(f"'{origin}' is empty")
    return magic
