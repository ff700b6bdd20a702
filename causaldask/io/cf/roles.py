"""Which variables of a Dataset are coordinates, and of what."""

from __future__ import annotations

import re
import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import xarray as xr

from causaldask.io.cache import cached

_REFERENCES = ("coordinates", "bounds", "climatology", "cell_measures", "formula_terms", "grid_mapping")
_TELLING = ("units", "standard_name", "axis", "_CoordinateAxisType")
_POSITION = re.compile(r"degrees?_?[ne]|.* since ", re.IGNORECASE)
_STANDARD_NAMES = {"latitude", "longitude", "grid_latitude", "grid_longitude"}
_STANDARD_NAMES |= {"time", "forecast_reference_time", "forecast_period"}
# Where a file has no CF attributes, and in the models that leave them out.
_LATITUDE = re.compile(r"(nav_|geo|[cxtug])?lat(itude)?s?(_\w+|\d|cell|edge|vertex)?", re.IGNORECASE)
_LONGITUDE = re.compile(r"(nav_|geo|[cxtug])?lon(g|gitude)?s?(_\w+|\d|cell|edge|vertex)?", re.IGNORECASE)


@dataclass(frozen=True)
class Roles:
    """Names of variables."""

    times: tuple[str, ...]
    latitudes: tuple[str, ...]
    longitudes: tuple[str, ...]
    standard_names: dict[str, list[str]]
    helpers: frozenset[str]  # all that only describe others


def reference(variable: xr.Variable, key: str) -> list[str]:
    """The words of an attribute that names other variables. xarray moves some of those to the encoding."""
    text = variable.attrs.get(key, variable.encoding.get(key))
    return text.split() if isinstance(text, str) else []


def roles_of(dataset: xr.Dataset) -> Roles:
    """Files of one series have the same header but for the epoch, so cf_xarray is asked once for all."""
    candidates = [name for name, v in dataset.variables.items() if name in dataset.coords or _may_locate(v)]
    header = tuple(_telling(name, variable) for name, variable in dataset.variables.items())
    return cached((header, tuple(candidates)), 1000 * len(header), lambda: _find(dataset, candidates))


def _may_locate(variable: xr.Variable) -> bool:
    attrs = variable.attrs
    return bool(attrs) and (
        str(attrs.get("standard_name")) in _STANDARD_NAMES or bool(_POSITION.match(str(attrs.get("units"))))
    )


def _telling(name: Hashable, variable: xr.Variable) -> tuple[Any, ...]:
    attrs = (str(variable.attrs.get(key)).partition(" since ")[:2] for key in _TELLING if variable.attrs)
    return (
        name,
        variable.dims,
        variable.dtype.kind,
        *attrs,
        *(tuple(reference(variable, k)) for k in _REFERENCES),
    )


def _find(dataset: xr.Dataset, candidates: list[Hashable]) -> Roles:
    import cf_xarray  # noqa: F401  (gives Datasets the accessor `cf`)

    only = dataset.drop_vars(dataset.variables.keys() - candidates).set_coords(candidates)
    with warnings.catch_warnings(action="ignore"):  # about the variables that were just dropped
        coordinates, axes, standard = only.cf.coordinates, only.cf.axes, only.cf.standard_names
    rotated = {*standard.get("grid_latitude", ()), *standard.get("grid_longitude", ())}

    def places(kind: str, habit: re.Pattern[str]) -> tuple[str, ...]:
        named = (str(name) for name in dataset.variables if habit.fullmatch(str(name)))
        return tuple(
            name for name in dict.fromkeys([*coordinates.get(kind, ()), *named]) if name not in rotated
        )

    named = {word for v in dataset.variables.values() for key in _REFERENCES for word in reference(v, key)}
    return Roles(
        tuple(dict.fromkeys([*coordinates.get("time", ()), *axes.get("T", ())])),
        places("latitude", _LATITUDE),
        places("longitude", _LONGITUDE),
        standard,
        frozenset(map(str, {*dataset.coords, *dataset.dims, *named})),
    )
