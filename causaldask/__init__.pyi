"""Written by docs/write_stub.py, from the studies and their Options classes. Do not edit."""

from __future__ import annotations

from pathlib import Path
from typing import Any, TypedDict, Unpack

import xarray as xr
from dask.delayed import Delayed

from causaldask.causal_effects.result import Effects
from causaldask.comparison.result import Comparison
from causaldask.discovery.planning import Plan
from causaldask.discovery.result import Result
from causaldask.errors import CausalDaskWarning, ClusterError, InputError
from causaldask.execution.clusters.entry import cluster, job_script
from causaldask.files import PathLike
from causaldask.forecasting.result import Forecast, load_forecast
from causaldask.forecasting.tuning_result import Tuning
from causaldask.housekeeping.study import list_store, prune_store
from causaldask.learners.base import Evidence, Learner, Partition, Untestable
from causaldask.learners.dbn import DBN
from causaldask.learners.granger import Granger
from causaldask.learners.pcmci import PCMCI
from causaldask.learners.same_step import LPCMCI, PCMCIPlus
from causaldask.learners.with_pgmpy import Pgmpy
from causaldask.learners.with_statsmodels import Statsmodels
from causaldask.learners.with_tigramite import Tigramite
from causaldask.output.loading import load
from causaldask.simulation.study import Simulation
from causaldask.spatial.maps.result import TeleconnectionMap
from causaldask.spatial.modes.result import Modes
from causaldask.spatial.network.result import Network

__version__: str
__all__ = [
    "DBN",
    "LPCMCI",
    "PCMCI",
    "CausalDaskWarning",
    "ClusterError",
    "Comparison",
    "Effects",
    "Evidence",
    "Forecast",
    "Granger",
    "InputError",
    "Learner",
    "Modes",
    "Network",
    "PCMCIPlus",
    "Partition",
    "Pgmpy",
    "Result",
    "Statsmodels",
    "TeleconnectionMap",
    "Tigramite",
    "Tuning",
    "Untestable",
    "assemble",
    "clean",
    "cluster",
    "compare",
    "convert",
    "delayed",
    "discover",
    "effects",
    "forecast",
    "job_script",
    "list_store",
    "load",
    "load_forecast",
    "map",
    "modes",
    "network",
    "plan",
    "prune_store",
    "simulate",
    "tune",
]

class _VoteKeywords(TypedDict, total=False):
    learners: Any
    heuristic: Any
    threshold: float | None
    order: Any
    alpha: float | None
    bootstrap: int | None

class _PreprocessKeywords(TypedDict, total=False):
    season: Any
    where: Any
    anomalies: bool | None

class _TableKeywords(TypedDict, total=False):
    time_format: Any
    time_zone: Any
    date_order: Any
    decimal: Any
    table: Any
    as_stored: Any

class _ReadKeywords(_TableKeywords, total=False):
    variables: Any
    time: Any
    member: Any
    start: Any
    end: Any
    resample: Any
    region: Any
    select: Any
    missing: Any

class _InputKeywords(_PreprocessKeywords, _ReadKeywords, total=False): ...

class _RunKeywords(TypedDict, total=False):
    store: PathLike | None
    seed: int | None
    progress: bool | None

class _ClusterKeywords(TypedDict, total=False):
    cluster: PathLike | None
    scheduler: PathLike | None
    workers: int | None
    dry_run: bool | None
    tls_ca_file: PathLike | None
    tls_cert: PathLike | None
    tls_key: PathLike | None

class _DiscoverKeywords(_VoteKeywords, _InputKeywords, _RunKeywords, _ClusterKeywords, total=False):
    max_lag: int | None
    min_lag: int | None
    method: Any
    partitions: int | None
    block_size: Any
    window: Any
    targets: Any
    forbidden: Any
    required: Any
    same_step: bool | None

class _AssembleKeywords(_VoteKeywords, total=False):
    run: Any
    start: Any
    end: Any

class _EffectsKeywords(_DiscoverKeywords, total=False):
    cause: Any
    effect: Any
    horizon: int | None
    through: Any
    push: float | None
    doubt: bool | None
    linear: bool | None
    draws: int | None

class _FieldKeywords(_InputKeywords, _RunKeywords, _ClusterKeywords, total=False):
    scratch: PathLike | None

class _MapKeywords(_FieldKeywords, total=False):
    max_lag: int | None
    direction: Any
    alpha: float | None
    precursors: int | None
    holdout: float | None

class _ModesKeywords(_FieldKeywords, _DiscoverKeywords, total=False):
    modes: int | None

class _NetworkKeywords(_FieldKeywords, total=False):
    max_lag: int | None
    alpha: float | None
    reach: float | None

class _CompareKeywords(_DiscoverKeywords, total=False):
    reference: Any
    tolerance: int | None
    each: Any
    save_graphs: PathLike | None

class _EnsembleKeywords(TypedDict, total=False):
    block_size: Any
    heuristic: Any

class _TrainingKeywords(_InputKeywords, _RunKeywords, _ClusterKeywords, total=False):
    target: Any
    horizon: int | None
    features: Any
    max_lag: int | None
    method: Any
    learners: Any
    classes: bool | None
    models: Any
    window: Any
    holdout: float | None
    baseline_rows: int | None
    baseline_features: Any

class _ForecastKeywords(_EnsembleKeywords, _TrainingKeywords, total=False): ...

class _TuneKeywords(_TrainingKeywords, total=False):
    block_sizes: Any
    heuristics: Any

class _SimulateKeywords(TypedDict, total=False):
    rows: int | None
    seed: int | None
    variables: int | None
    links: int | None

class _CleanKeywords(_InputKeywords, _RunKeywords, _ClusterKeywords, total=False):
    standardise: bool | None

def discover(data: Any, **options: Unpack[_DiscoverKeywords]) -> Result:
    """Find the causal graph of a set of time series.

    The work runs on the current Dask client if there is one, else on local threads.

    Parameters
    ----------
    data : a path, a glob, a list of paths, an xarray Dataset or DataArray, a DataFrame, or a 2-D array with
        time first.
    """

def delayed(data: Any, **options: Unpack[_DiscoverKeywords]) -> Delayed:
    """The task graph of `discover`, to visualize, or to compute later for the Result.

    Parameters
    ----------
    data : as for `discover`.
    """

def assemble(store: PathLike, **options: Unpack[_AssembleKeywords]) -> Result:
    """Vote again on what `discover(..., store=store)` kept, with other voters, weights, limits or times.

    An option that is not given stays as it was in that run.

    Parameters
    ----------
    store : the folder of a run store.
    """

def plan(data: Any, **options: Unpack[_DiscoverKeywords]) -> Plan:
    """The partitions, tasks, memory and time that `discover` would take with these arguments.

    It times trials on small parts of the data, and writes nothing. Work that a store already holds is not
    taken off.

    Parameters
    ----------
    data
        Anything that `discover` takes.
    """

def effects(data: Any, *, graph: Any = None, **options: Unpack[_EffectsKeywords]) -> Effects:
    """Find how much each variable moves, step by step, after another is raised by one unit.

    Parameters
    ----------
    data
        Time series, in any form that `discover` takes.
    graph
        The causal graph, in place of discovery: (cause, effect, lag) links, a table or CSV file of them, a
        result of `discover` or its file, or tigramite's graph array or dictionary of parents.
    """

def map(field: Any, driver: Any, given: Any = None, **options: Unpack[_MapKeywords]) -> TeleconnectionMap:
    """Test an index against every cell of a field, and control the false discovery rate over the map.

    Parameters
    ----------
    field
        A path, a glob, a list of paths, or an xarray Dataset or DataArray.
    driver
        The index: a file, "FILE:VARIABLE", a region of the field such as "nino34", or a pandas Series or
        DataArray over time.
    given
        One more such index or a list of them, whose past is taken out of every test.
    """

def modes(field: Any, patterns: Any = None, **options: Unpack[_ModesKeywords]) -> Modes:
    """Find a field's leading area-weighted, varimax-rotated EOF modes, and the causal graph among them.

    Parameters
    ----------
    field
        A path, a glob, a list of paths, or an xarray Dataset or DataArray. Its modes are called mode1, mode2
        and so on, by falling variance.
    patterns
        Modes to use in place of the field's own, on any grid: an earlier result, its file, or a DataArray
        over the modes and a grid. The graphs of fields that share their patterns can be compared.
    """

def network(field: Any, **options: Unpack[_NetworkKeywords]) -> Network:
    """Find the local flow and the teleconnections of one field or several, with no index or region named.

    Parameters
    ----------
    field
        A path, a glob, an xarray Dataset or DataArray, a list of these, or a dict of them by name. Every
        gridded variable is used, each on its own grid, unless `variables` names some.
    """

def compare(graphs: Any, **options: Unpack[_CompareKeywords]) -> Comparison:
    """Compare graphs by the sign, lag and strength of their links.

    Parameters
    ----------
    graphs
        A mapping from names, or a list, of results, their files, or data. Data are anything that `discover`
        takes, and get their graphs in one Dask computation, with the options of `discover`. In a list, a
        pattern stands for each of its files, and "NAME=PATTERN" for all of them as one input.
    """

def forecast(data: Any, **options: Unpack[_ForecastKeywords]) -> Forecast:
    """Train a block ensemble to predict `target`, measure its skill, and forecast beyond the record.

    The work runs on the current Dask client if there is one, else on local threads.

    Parameters
    ----------
    data
        Anything that `discover` takes.
    """

def tune(data: Any, **options: Unpack[_TuneKeywords]) -> Tuning:
    """Train a block ensemble at several block sizes, weigh each by every heuristic, and recommend one.

    The features are chosen once, and the baseline forest is trained once.

    Parameters
    ----------
    data
        Anything that `discover` takes.
    """

def simulate(system: str, output: PathLike | None = None, **options: Unpack[_SimulateKeywords]) -> Simulation:
    """Simulate "paper-linear", "paper-nonlinear" or a random "var".

    With `output` (.zarr, .nc or .csv) the values are written chunk by chunk, and the true graph goes
    beside them as NAME.truth.csv.
    """

def clean(data: Any, **options: Unpack[_CleanKeywords]) -> xr.Dataset:
    """Clean series as `discover` does, and return them.

    Parameters
    ----------
    data
        A path, a glob, a list of paths, an xarray Dataset or DataArray, a DataFrame, or a 2-D array with
        time first.

    Returns
    -------
    xarray.Dataset
        A variable for each series, by time and by member if there are several. It holds anomalies in the
        data's units, with NaN for gaps, flags and spikes. With `season` or `where`, the coordinate
        `selected` marks the times of the effects. The attribute `account` says what was done, a line each.
    """

def convert(data: Any, output: PathLike, **options: Unpack[_ReadKeywords]) -> Path:
    """Write an input as a Zarr store, on a regular time axis and with flags turned into NaN.

    A gridded variable stays a field unless `region` averages it.

    Parameters
    ----------
    data
        A path, a pattern, a folder or a list of them; an xarray object, a DataFrame or an array.
    output
        The store to write. Its name ends in .zarr.
    """
