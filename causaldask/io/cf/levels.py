"""The labels along a dimension, and the one that `--select` means."""

from __future__ import annotations

import re

import numpy as np

from causaldask.errors import InputError
from causaldask.io.cf.roles import Roles
from causaldask.io.cf.units import conversion
from causaldask.io.stored.opened import OpenedDataset
from causaldask.wording import listed

_QUANTITY = re.compile(r"\s*([-+]?[\d.]+(?:e[-+]?\d+)?)\s*([a-z].*)?", re.IGNORECASE)


def labels_along(opened: OpenedDataset, dim: str) -> list[str]:
    """From the dimension's coordinate, or else from text along it, or else numbers from 0."""
    along = {str(name): v for name, v in opened.dataset.variables.items() if v.dims == (dim,)}
    size = opened.dataset.sizes[dim]
    for name in [dim] * (dim in along) + [name for name, v in along.items() if v.dtype.kind in "SUOT"]:
        values = opened.values(name)
        values = values / np.timedelta64(1, "h") if values.dtype.kind == "m" else values
        labels = [f"{value:g}" if values.dtype.kind == "f" else str(value) for value in values]
        if len(set(labels)) == size:
            return labels
    return [str(i) for i in range(size)]


def pick(opened: OpenedDataset, roles: Roles, dim: str, text: str, notes: list[str]) -> int:
    """The index of the label `text`, or of the nearest number. That may have units of its own."""
    labels, coordinate = labels_along(opened, dim), opened.dataset.variables.get(dim)
    units = (
        ""
        if coordinate is None
        else "h"
        if coordinate.dtype.kind == "m"
        else coordinate.attrs.get("units", "")
    )
    try:
        index = labels.index(text) if text in labels else None
        if index is None:
            index = _nearest(np.array(labels, float), text, str(units), circular=dim in roles.longitudes)
    except ValueError:
        has = f"{listed(labels, 20)} {units}".strip()
        raise InputError(f"'{opened.origin}' has no {dim} {text}: it has {has}") from None
    notes.append(f"took {dim} = {labels[index]} {units}".strip())
    return index


def _nearest(levels: np.ndarray, text: str, units: str, circular: bool) -> int:
    if not (match := _QUANTITY.fullmatch(text)):
        raise ValueError(text)
    value, given = float(match[1]), match[2]
    if units == "Pa" and not given and np.isclose(levels, 100 * value, rtol=1e-4).any():
        given = "hPa"  # as everyone names pressure levels
    if given:
        if not (factors := conversion(given, units)):
            raise ValueError(text)
        value = value * factors[0] + factors[1]
    distances = np.abs((levels - value + 180) % 360 - 180 if circular else levels - value)
    index = int(distances.argmin())
    if circular:
        near = distances[index] <= np.median(np.abs(np.diff(levels))) if len(levels) > 1 else not distances[0]
    else:
        near = levels.min() <= value <= levels.max() or np.isclose(levels[index], value)
    if not near or (units == "Pa" and not given and value <= 1100):  # perhaps meant in hPa
        raise ValueError(text)
    return index
