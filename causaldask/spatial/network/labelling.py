"""Put the flow and the teleconnections on the fields' own grids."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from causaldask.io.field import Field
from causaldask.spatial.network.columns import COLUMNS, DIM, ENDS, suffixes
from causaldask.spatial.network.findings import NetworkFindings
from causaldask.spatial.network.significance import LinkEvidence
from causaldask.spatial.result import grid_dataset, over_time


def label_network(fields: Sequence[Field], found: NetworkFindings) -> xr.Dataset:
    firsts = np.cumsum([0, *(len(field.latitude) for field in fields)])
    inside = np.zeros((len(found.centres), firsts[-1]), np.int8)
    inside[np.repeat(np.arange(len(inside)), found.cell_counts), found.cells] = 1
    field_of_end = np.searchsorted(firsts, inside.argmax(axis=1), side="right") - 1
    names = np.array([f"patch{number + 1}" for number in range(len(found.series))], str)

    east, north = found.centres.T
    runs_to_360 = np.array([np.nanmax(field.longitude) > 180 for field in fields])
    of_ends = {
        "lon": np.where(runs_to_360[field_of_end], east % 360, east),
        "lat": north,
        "patch": names[found.series_of_end],
        "field": np.array([field.name for field in fields])[field_of_end],
    }
    columns = {
        f"{end}_{name}": values[at::2] for at, end in enumerate(ENDS) for name, values in of_ends.items()
    }
    columns |= {"lag": found.lags, **dict(zip(LinkEvidence._fields, found.evidence.T, strict=True))}
    variables: dict[str, Any] = {
        name: (DIM, columns[name].astype(kind), {"long_name": text}) for name, (kind, text) in COLUMNS.items()
    }
    variables["series"] = over_time(fields[0].whole, found.series.T, "patch")
    dataset = xr.Dataset(variables, {"patch": names})
    dataset["series"].attrs["long_name"] = "area-weighted mean anomaly of the patch"
    for number, (field, suffix) in enumerate(
        zip(fields, suffixes([own.name for own in fields]), strict=True)
    ):
        cells = np.s_[:, firsts[number] : firsts[number + 1]]
        dataset = _joined(dataset, _on_grid(field, found.flow[cells], inside[cells]), suffix)
    return dataset


def _on_grid(field: Field, flow: np.ndarray, inside: np.ndarray) -> xr.Dataset:
    grid, per_step = field.grid, f"per step of {field.whole.timing}"
    described = {
        "flow_east": (f"eastward flow of anomalies, in degrees of longitude {per_step}", "degree"),
        "flow_north": (f"northward flow of anomalies, in degrees of latitude {per_step}", "degree"),
        "persistence": ("share that is kept of the last anomaly in and around the cell", "1"),
    }
    variables: dict[str, Any] = {
        name: (grid.dims, values.reshape(grid.shape), {"long_name": text, "units": units})
        for values, (name, (text, units)) in zip(flow, described.items(), strict=True)
    }
    flags = {"flag_values": np.array([0, 1], np.int8), "flag_meanings": "outside inside"}
    for at, end in enumerate(ENDS.values()):
        attributes = {"long_name": f"cells of the teleconnection's {end}", **flags}
        variables[end] = (DIM, *grid.dims), inside[at::2].reshape(-1, *grid.shape), attributes
    return grid_dataset(grid, variables)


def _joined(dataset: xr.Dataset, own: xr.Dataset, suffix: str) -> xr.Dataset:
    """With one more field's variables. Its coordinates get its suffix too, if another grid has them."""
    own = own.rename({name: f"{name}{suffix}" for name in own.data_vars})
    names = {*own.coords, *own.dims} - {DIM}
    taken = names & {*dataset.variables, *dataset.dims}
    if taken and not (
        taken == names and all(own[name].variable.equals(dataset[name].variable) for name in names)
    ):
        own = own.rename({name: f"{name}{suffix or '_grid'}" for name in names})
    return dataset.merge(own, join="exact", compat="override")
