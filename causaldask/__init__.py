"""Find which time series drive which: an ensemble of causal discovery methods on Dask."""

from importlib import import_module

__version__ = "0.1.0"

# Loaded on first use, so that `causaldask --help` starts at once.
_HOMES = {
    "discover": "studies.discovery",
    "delayed": "studies.discovery",
    "assemble": "studies.assembling",
    "plan": "studies.planning",
    "list_store": "studies.housekeeping",
    "prune_store": "studies.housekeeping",
    "map": "studies.mapping",
    "modes": "studies.eof",
    "forecast": "studies.forecasting",
    "tune": "studies.tuning",
    "simulate": "studies.simulating",
    "convert": "studies.conversion",
    "load": "result.result",
    "load_forecast": "result.forecasts.forecast",
    "Result": "result.result",
    "cluster": "clusters",
    "job_script": "clusters",
    "Granger": "learners.granger",
    "PCMCI": "learners.pcmci",
    "DBN": "learners.dbn",
    "PCMCIPlus": "learners.same_step",
    "LPCMCI": "learners.same_step",
    "Statsmodels": "learners.with_statsmodels",
    "Tigramite": "learners.with_tigramite",
    "Pgmpy": "learners.with_pgmpy",
    "Evidence": "learners.base",
    "Learner": "learners.base",
    "Partition": "learners.base",
    "Untestable": "learners.base",
    "CausalDaskWarning": "errors",
    "ClusterError": "errors",
    "InputError": "errors",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'causaldask' has no attribute {name!r}")
    return getattr(import_module(f"causaldask.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
