"""Put names on a map's statistics: the one place that defines its Dataset."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from causaldask.io.field import Field
from causaldask.io.grids import Grid
from causaldask.spatial.maps.cell_test import CellStatistics
from causaldask.spatial.maps.precursors import Precursors, describe_precursors
from causaldask.spatial.result import grid_dataset, over_time
from causaldask.stats.fdr import adjusted

LAGS = "lags"  # a dimension, since `lag` is a variable
_FLAGS = {"flag_values": np.array([0, 1], np.int8), "flag_meanings": "no_link link"}
_REGION_COLUMNS = {
    "lat": "latitude of the region's most central cell",
    "lon": "longitude of the region's most central cell",
    "cells": "cells in the region",
    "lag": "the strongest lag over most of its area",
    "strength": "mean partial correlation at that lag",
}


def label_cells(
    grid: Grid, found: CellStatistics, alpha: float, step: str, units: Sequence[str]
) -> xr.Dataset:
    """`units` are those of the cause and of the effect, or empty where unknown."""

    def variable(values: np.ndarray, text: str, dtype: type = np.float32, **more: Any) -> tuple[Any, ...]:
        dims, shape = (LAGS,) * (values.ndim - 1) + grid.dims, values.shape[:-1] + grid.shape
        return dims, values.astype(dtype).reshape(shape), {"long_name": text, **more}

    ratio = {"units": _ratio(*units)} if all(units) else {}
    by_lag = {
        "strength": (found.strength, "partial correlation", {"units": "1"}),
        "coefficient": (found.coefficient, "effect per unit of the cause, given the effect's past", ratio),
        "regression": (found.regression, "effect per unit of the cause, given nothing", ratio),
    }
    lag = np.where(np.isnan(found.p_value), np.nan, found.strongest_lag)
    q_value, lag_q_value = found.q_value, adjusted(found.lag_p_value)
    variables = {
        "link": variable(q_value <= alpha, "the cell is linked", np.int8, **_FLAGS),
        "lag": variable(lag, f"strongest lag, in steps of {step}", units="1"),
        "p_value": variable(
            found.p_value, "p-value of the lags from 1 together, in this cell", float, units="1"
        ),
        "q_value": variable(q_value, "p-value adjusted for the false discovery rate", float, units="1"),
        "samples": variable(np.nan_to_num(found.samples), "time steps in the test", np.int32, units="1"),
        "link_by_lag": variable(lag_q_value <= alpha, "the cell is linked at this lag", np.int8, **_FLAGS),
        "p_value_by_lag": variable(found.lag_p_value, "p-value of this lag, in this cell", float, units="1"),
        "q_value_by_lag": variable(lag_q_value, "p-value adjusted over all cells and lags", float, units="1"),
    }
    for name, (values, text, more) in by_lag.items():
        variables[name] = variable(
            found.at_strongest(values), f"{text}, at the strongest lag", np.float32, **more
        )
        variables[f"{name}_by_lag"] = variable(values, text, np.float32, **more)
    lags = LAGS, np.arange(len(found.strength), dtype=np.int32), {"long_name": f"lag, in steps of {step}"}
    return grid_dataset(grid, variables).assign_coords({LAGS: lags})


def label_precursors(
    field: Field, found: CellStatistics, precursors: Precursors, series: np.ndarray, names: Sequence[str]
) -> dict[str, Any]:
    """`series` is by (time, variable): the indices, which have `names`, and then the regions."""
    grid, regions = field.grid, [f"{field.name}_{number + 1}" for number in range(precursors.count)]
    names = [*unique_names(names, regions), *regions]
    columns = describe_precursors(grid, precursors, found)
    described = {"long_name": "number of the cell's region; 0 for none", "units": "1"}
    labelled = over_time(field.whole, series, "name").assign_coords(name=np.array(names, object))
    return {
        "precursor": (grid.dims, precursors.of_cell.reshape(grid.shape), described),
        "series": labelled.assign_attrs(long_name="anomalies of the indices, and the regions' area means"),
        **{
            f"region_{name}": ("regions", columns[name], {"long_name": text})
            for name, text in _REGION_COLUMNS.items()
        },
    }


def unique_names(names: Sequence[str], taken: Sequence[str]) -> list[str]:
    """Two indices may have one name, or that of a region."""
    unique: list[str] = []
    for name in names:
        while name in (*unique, *taken, "time", "member"):
            name += "_"
        unique.append(name)
    return unique


def _ratio(cause: str, effect: str) -> str:
    """As UDUNITS reads it."""
    return "/".join(unit if unit.replace("_", "").isalpha() else f"({unit})" for unit in (effect, cause))
