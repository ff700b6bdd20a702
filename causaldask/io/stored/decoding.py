"""From stored numbers to values: packing, fill values and valid ranges (CF 2.5.1 and 8.1)."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import xarray as xr

from causaldask.io.xarray_shim import lazy_variable

# What the NetCDF library leaves where nothing was written. Its guide exempts bytes, and the default of a
# float is an ordinary flag unless it is scaled.
_DEFAULT_FILLS = {"i2": -32767, "u2": 65535, "i4": -2147483647, "u4": 4294967295}
_DEFAULT_FILLS |= {"i8": -9223372036854775806, "u8": 18446744073709551614}
_FLOAT_FILL = 9.969209968386869e36
_EVERYTHING = (-np.inf, np.inf)


@dataclass(frozen=True)
class Decoding:
    """xarray unpacks and applies one fill value. It knows nothing of the rest."""

    attrs: dict[str, Any] = field(default_factory=dict)  # for xarray
    other_fills: tuple[Any, ...] = ()
    valid: tuple[float, float] = _EVERYTHING  # in decoded units

    @classmethod
    def of_coordinate(cls, variable: xr.Variable) -> Decoding:
        """Only what is declared. An integer without gaps stays one, as nanoseconds must."""
        attrs, dtype = variable.attrs, variable.dtype
        fills = _fills([*_numbers(attrs, "_FillValue"), *_numbers(attrs, "missing_value")], dtype)
        return cls(_packing(attrs, dtype), fills)

    @classmethod
    def of(cls, variable: xr.Variable) -> Decoding:
        attrs, dtype = variable.attrs, variable.dtype
        if not isinstance(dtype, np.dtype) or dtype.kind not in "iuf":
            return cls()
        packing = _packing(attrs, dtype)
        declared = [*_numbers(attrs, "_FillValue"), *_numbers(attrs, "missing_value")]
        if "_FillValue" not in attrs and variable.encoding.get("_FillValue") is None:
            declared += _default_fill(variable, scaled="scale_factor" in packing)
        if "flag_values" in attrs and measures_something(attrs):
            declared += _numbers(attrs, "flag_values")  # such as land and coast among ice concentrations
        fills = _fills(declared, dtype)
        if fills and "_Unsigned" not in packing:
            packing, fills = packing | {"_FillValue": fills[0]}, fills[1:]
        return cls(packing, fills, _valid_range(variable))

    @property
    def limited(self) -> bool:
        return self.valid != _EVERYTHING

    def unlimited(self) -> Decoding:
        return replace(self, valid=_EVERYTHING)

    def apply(self, stored: np.ndarray) -> np.ndarray:
        """`stored` itself where there is nothing to do."""
        values = stored
        if self.attrs:
            variable = lazy_variable([f"axis{axis}" for axis in range(stored.ndim)], stored, self.attrs)
            decoded = xr.decode_cf(xr.Dataset({"values": variable}), decode_times=False, decode_coords=False)
            values = decoded.variables["values"].values
        gaps = [stored == fill for fill in self.other_fills]
        if self.limited:
            gaps += [values < self.valid[0], values > self.valid[1]]
        for gap in gaps:
            values = np.where(gap, np.nan, values) if gap.any() else values
        return values


def measures_something(attrs: Mapping[str, Any]) -> bool:
    """A variable with flag attributes may still be a quantity, of which some values are set aside."""
    return "scale_factor" in attrs or str(attrs.get("units", "")).strip().lower() not in ("", "1", "none")


def _numbers(attrs: Mapping[str, Any], key: str) -> list[Any]:
    numbers = []
    for value in np.ravel(attrs[key]) if key in attrs else ():
        with suppress(TypeError, ValueError):
            numbers.append(value if isinstance(value, np.integer) else float(value))
    return numbers


def _fills(numbers: list[Any], dtype: np.dtype) -> tuple[Any, ...]:
    """In the variable's own type: 1e20 in double precision is not 1e20 in single."""
    with np.errstate(over="ignore"):
        typed = (dtype.type(number) if dtype.kind == "f" else number for number in numbers)
        return tuple(dict.fromkeys(number for number in typed if np.isfinite(number)))


def _packing(attrs: Mapping[str, Any], dtype: np.dtype) -> dict[str, Any]:
    """In double precision, which xarray then uses for the values."""
    scale, offset = [*_numbers(attrs, "scale_factor"), 1][0], [*_numbers(attrs, "add_offset"), 0][0]
    packing: dict[str, Any] = {}
    if (scale, offset) != (1, 0):
        packing = {"scale_factor": np.float64(scale), "add_offset": np.float64(offset)}
    return packing | ({"_Unsigned": "true"} if dtype.kind == "i" and _is_unsigned(attrs) else {})


def _is_unsigned(attrs: Mapping[str, Any]) -> bool:
    return str(attrs.get("_Unsigned")).lower() == "true"


def _default_fill(variable: xr.Variable, scaled: bool) -> list[Any]:
    encoding, dtype = variable.encoding, variable.dtype
    stored = np.dtype(encoding.get("dtype", dtype))
    fill = _FLOAT_FILL if stored.kind == "f" and scaled else _DEFAULT_FILLS.get(stored.str[1:])
    if fill is None or _is_unsigned(variable.attrs) or not (scaled or "source" in encoding):
        return []
    return [fill] if stored == dtype else []


def _valid_range(variable: xr.Variable) -> tuple[float, float]:
    """The range is in stored units, unless it is a float beside packed integers, as in NOAA's files."""
    attrs, described = variable.attrs, {**variable.encoding, **variable.attrs}
    given = [attrs[key] for key in ("valid_range", "valid_min", "valid_max") if key in attrs]
    ends = _numbers(attrs, "valid_range")
    if len(ends) != 2:
        ends = [[*_numbers(attrs, "valid_min"), -np.inf][0], [*_numbers(attrs, "valid_max"), np.inf][0]]
    stored = np.dtype(variable.encoding.get("dtype", variable.dtype))
    # Arithmetic on a Dataset keeps the attribute but drops the encoding, and the range then means nothing.
    if not given or (stored.kind == "f" and "dtype" not in variable.encoding):
        return _EVERYTHING
    low, high = (float(end) for end in ends)
    if stored.kind == "i" and _is_unsigned(described):
        low, high = (end % 256**stored.itemsize if np.isfinite(end) else end for end in (low, high))
    packing = _packing(described, stored)
    scale, offset = packing.get("scale_factor", 1.0), packing.get("add_offset", 0.0)
    slack = abs(scale) / 2 if stored.kind in "iu" else 0
    if low >= high:
        return _EVERYTHING
    if not (
        stored.kind in "iu"
        and np.asarray(given[0]).dtype.kind == "f"
        and _fits_unpacked(ends, stored, scale, offset)
    ):
        low, high = sorted((low * scale + offset, high * scale + offset))
    return float(low - slack - 1e-7 * abs(low)), float(high + slack + 1e-7 * abs(high))


def _fits_unpacked(ends: list[Any], stored: np.dtype, scale: float, offset: float) -> bool:
    """Whether a range in floats can be meant in unpacked units: packing can nearly reach it."""
    limits = np.iinfo(stored)
    reach = 2 * (float(limits.max) - limits.min)
    return all(abs((end - offset) / scale) <= reach for end in ends if np.isfinite(end))
