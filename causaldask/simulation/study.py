"""Make test data whose causal graph is known."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from causaldask.errors import InputError
from causaldask.execution.limits import check_memory
from causaldask.files import PathLike, atomic, check_output, zarr_folder
from causaldask.options.base import suggest
from causaldask.options.keywords import takes
from causaldask.simulation import systems
from causaldask.simulation.options import SYSTEMS, SimulateOptions

BURN_IN = 1000
CHUNK_VALUES = 1_250_000
FEWEST_ROWS = 4096  # in a chunk, since Zarr takes a millisecond to read even a small one
MOST_VARIABLES = 5000


class Simulation(NamedTuple):
    """`data` is a Dataset, or the path that was written. `truth` has a row per true link."""

    data: xr.Dataset | Path
    truth: pd.DataFrame


@takes(SimulateOptions)
def simulate(system: str, output: PathLike | None = None, **options: Any) -> Simulation:
    """Simulate "paper-linear", "paper-nonlinear" or a random "var".

    With `output` (.zarr, .nc or .csv) the values are written chunk by chunk, and the true graph goes
    beside them as NAME.truth.csv.
    """
    settings = SimulateOptions.of(options)
    rng = np.random.default_rng(settings.seed)
    model = _system(str(system).lower().replace("_", "-"), settings, rng)
    names = [f"x{index + 1}" for index in range(model.size)]
    links = [(names[cause], names[effect], *rest) for cause, effect, *rest in model.links if cause != effect]
    truth = pd.DataFrame(sorted(links), columns=["cause", "effect", "lag", "weight"])
    chunks = _chunks(model, names, settings.rows, rng)
    if output is None:
        check_memory(16 * settings.rows * model.size, "give an output file")
        return Simulation(xr.concat(list(chunks), "time"), truth)
    target = check_output(output, WRITERS)
    attributes = {"system": system, "seed": settings.seed, "truth": json.dumps([link[:3] for link in links])}
    with atomic(target.with_suffix(".truth.csv")) as truth_draft, atomic(target) as draft:
        truth.to_csv(truth_draft, index=False)
        for index, chunk in enumerate(chunks):
            WRITERS[target.suffix.lower()](chunk.assign_attrs(attributes), draft, index == 0)
    return Simulation(target, truth)


def _system(name: str, settings: SimulateOptions, rng: np.random.Generator) -> systems.PlantedSystem:
    if name not in SYSTEMS:
        raise InputError(f"there is no system {name!r}{suggest(name, SYSTEMS)}")
    if name != "var":
        if settings.variables != 5 or settings.links is not None:
            raise InputError(f"{name} has fixed variables and links: simulate var to choose them")
        return systems.paper_linear() if name == "paper-linear" else systems.paper_nonlinear()
    size = settings.variables
    if size > MOST_VARIABLES:
        raise InputError(f"variables must be at most {MOST_VARIABLES:,}, not {size:,}")
    most = size * (size - 1) // 2
    if (settings.links or 0) > most:
        raise InputError(f"{size} variables can have at most {most} links, not {settings.links}")
    return systems.random_var(size, min(size, most) if settings.links is None else settings.links, rng)


def _chunks(
    model: systems.PlantedSystem, names: list[str], rows: int, rng: np.random.Generator
) -> Iterator[xr.Dataset]:
    """Noise is drawn step by step, so a longer run begins with the rows of a shorter one."""
    past = np.zeros((model.size, systems.MEMORY))
    values = model.advance(past, rng.standard_normal((BURN_IN, model.size)).T)
    step = max(CHUNK_VALUES // model.size, FEWEST_ROWS)
    for start in range(0, rows, step):
        noise = rng.standard_normal((min(step, rows - start), model.size)).T
        values = model.advance(values[:, -systems.MEMORY :], noise)
        time = np.arange(start, start + values.shape[1])
        yield xr.Dataset(
            {name: ("time", row) for name, row in zip(names, values, strict=True)}, {"time": time}
        )


def _to_zarr(chunk: xr.Dataset, path: Path, first: bool) -> None:
    if first:
        encoding = {name: {"chunks": (chunk.sizes["time"],)} for name in chunk.variables}
        chunk.to_zarr(zarr_folder(path), encoding=encoding, consolidated=False)
        return
    import zarr

    group = zarr.open_group(zarr_folder(path))
    for name, variable in chunk.variables.items():
        group[str(name)].append(variable.values)  # type: ignore[union-attr]


def _to_netcdf(chunk: xr.Dataset, path: Path, first: bool) -> None:
    if first:
        encoding = {name: {"chunksizes": (chunk.sizes["time"],)} for name in chunk.variables}
        chunk.to_netcdf(path, engine="netcdf4", unlimited_dims=["time"], encoding=encoding)
        return
    import netCDF4

    with netCDF4.Dataset(path, "a") as file:
        for name, variable in chunk.variables.items():
            file[str(name)][int(chunk["time"][0]) :] = variable.values


def _to_csv(chunk: xr.Dataset, path: Path, first: bool) -> None:
    import pyarrow
    import pyarrow.csv

    table = pyarrow.table({str(name): chunk[name].values for name in ("time", *chunk.data_vars)})
    with path.open("ab") as file:
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=first))


WRITERS = {".zarr": _to_zarr, ".nc": _to_netcdf, ".csv": _to_csv}
