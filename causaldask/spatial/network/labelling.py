"""Put the flow and the teleconnections on the fields' own grids."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from causaldask.io import Field
from causaldask.spatial.neighbours import degrees_of, separation
from causaldask.spatial.network.atlas import Atlas, PatchLink
from causaldask.spatial.network.columns import COLUMNS, DIM, ENDS, suffixes
from causaldask.spatial.network.flow import CellFlow
from causaldask.spatial.network.patches import Patch
from causaldask.spatial.network.significance import LinkEvidence
from causaldask.spatial.result import grid_dataset, over_time

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def label_network(
    fields: Sequence[Field],
    atlas: Atlas,
    block_weights: Sequence[csr_array],
    flows: Sequence[CellFlow],
    links: Mapping[PatchLink, LinkEvidence],
) -> xr.Dataset:
    ends = {"from": [link.source for link in links], "to": [link.target for link in links]}
    in_order = [patch for link in links for patch in (link.source, link.target)]
    cells, names = _cells_of(atlas, block_weights, in_order), _series_names(atlas, in_order)
    firsts = np.cumsum([0, *(len(field.latitude) for field in fields)])

    columns: dict[str, Any] = {"lag": [link.lag for link in links]}
    columns |= {name: [getattr(own, name) for own in links.values()] for name in LinkEvidence._fields}
    for end, patches in ends.items():
        of_field = [fields[atlas.patches.field(patch)] for patch in patches]
        centres = [
            _centre(atlas, cells[patch], field) for patch, field in zip(patches, of_field, strict=True)
        ]
        columns[f"{end}_lon"], columns[f"{end}_lat"] = np.reshape(centres, (-1, 2)).T
        columns[f"{end}_patch"] = [names[patch] for patch in patches]
        columns[f"{end}_field"] = [field.name for field in of_field]
    dataset = xr.Dataset(
        {
            name: (DIM, np.array(columns[name], kind), {"long_name": text})
            for name, (kind, text) in COLUMNS.items()
        }
    )

    first_of_name = {name: patch for patch, name in reversed(names.items())}
    listed = list(dict.fromkeys(names.values()))
    series = np.reshape([atlas.series(first_of_name[name]) for name in listed], (-1, atlas.timeline.steps))
    dataset["series"] = over_time(fields[0].whole, series.T, "patch").assign_attrs(
        long_name="mean anomaly of the patch"
    )
    dataset = dataset.assign_coords(patch=np.array(listed, str))

    for field, first, flow, suffix in zip(
        fields, firsts, flows, suffixes([f.name for f in fields]), strict=False
    ):
        masks = {end: [cells[patch] - first for patch in patches] for end, patches in ends.items()}
        dataset = _joined(dataset, _on_grid(field, flow, flow.cells - first, masks), suffix)
    return dataset


def _cells_of(
    atlas: Atlas, block_weights: Sequence[csr_array], patches: list[Patch]
) -> dict[Patch, np.ndarray]:
    from scipy.sparse import eye_array, vstack

    cells_of_site = vstack(
        [eye_array(len(atlas.lattice.cell_neighbours), format="csr"), *block_weights], "csr"
    )
    return {patch: cells_of_site[atlas.patches.members(np.array([patch]))[0]].indices for patch in patches}


def _series_names(atlas: Atlas, patches: list[Patch]) -> dict[Patch, str]:
    """Patches that each hold the other's centre, such as the two in the middle of a chain, share a series."""
    names: dict[Patch, str] = {}
    firsts: list[Patch] = []
    for patch in dict.fromkeys(patches):
        others = [first for first in firsts if atlas.patches.field(first) == atlas.patches.field(patch)]
        own, theirs = (
            atlas.patches.outlines(patch),
            atlas.patches.outlines(np.array(others, int).reshape(-1, 3)),
        )
        within = np.minimum(own.towards(theirs.centre), theirs.towards(own.centre))
        if len(same := np.flatnonzero(separation(own.centre, theirs.centre) <= within)):
            names[patch] = names[others[same[0]]]
        else:
            firsts.append(patch)
            names[patch] = f"patch{len(firsts)}"
    return names


def _centre(atlas: Atlas, cells: np.ndarray, field: Field) -> tuple[float, float]:
    """Longitude and latitude. The longitude runs to 360 if the field's does."""
    sites = atlas.patches.sites
    east, north = degrees_of(sites.area[cells] @ sites.points[cells])
    east = round(float(east), 6)
    return east % 360 if np.nanmax(field.longitude) > 180 else east, round(float(north), 6)


def _on_grid(
    field: Field, flow: CellFlow, used: np.ndarray, masks: dict[str, list[np.ndarray]]
) -> xr.Dataset:
    """`masks` has each end's cells, which are out of range if they are another field's."""
    grid, count = field.grid, len(field.latitude)
    per_step = f"degrees per step of {field.whole.timing}"
    described = {
        "flow_east": (flow.estimates[:, 0, 0], f"eastward flow of anomalies, in {per_step}", "degree"),
        "flow_north": (flow.estimates[:, 0, 1], f"northward flow of anomalies, in {per_step}", "degree"),
        "persistence": (flow.persistence, "share of the last step's anomaly in and around the cell", "1"),
    }
    variables: dict[str, Any] = {}
    for name, (values, text, units) in described.items():
        spread = np.full(count, np.nan, np.float32)
        spread[used] = np.where(flow.weight > 0, values, np.nan)
        variables[name] = grid.dims, spread.reshape(grid.shape), {"long_name": text, "units": units}
    for end, patches in masks.items():
        inside = np.zeros((len(patches), count), np.int8)
        for row, cells in zip(inside, patches, strict=True):
            row[cells[(cells >= 0) & (cells < count)]] = 1
        flags = {"flag_values": np.array([0, 1], np.int8), "flag_meanings": "outside inside"}
        attributes = {"long_name": f"cells of the teleconnection's {ENDS[end]}", **flags}
        variables[ENDS[end]] = (DIM, *grid.dims), inside.reshape(-1, *grid.shape), attributes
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
