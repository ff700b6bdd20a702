"""Find which time series drive which: an ensemble of causal discovery methods on Dask."""

from importlib import import_module

__version__ = "0.2.0"

# Loaded on first use, so that `causaldask --help` starts at once.
_HOMES = {
    "discover": "discovery.study",
    "delayed": "discovery.study",
    "assemble": "discovery.assembling",
    "plan": "discovery.planning",
    "list_store": "housekeeping.study",
    "prune_store": "housekeeping.study",
    "effects": "causal_effects.study",
    "map": "spatial.maps.study",
    "modes": "spatial.modes.study",
    "network": "spatial.network.study",
    "compare": "comparison.study",
    "forecast": "forecasting.study",
    "tune": "forecasting.tuning",
    "simulate": "simulation.study",
    "clean": "cleaned.study",
    "convert": "conversion.study",
    "load": "output.loading",
    "load_forecast": "forecasting.result",
    "Result": "discovery.result",
    "Effects": "causal_effects.result",
    "TeleconnectionMap": "spatial.maps.result",
    "Modes": "spatial.modes.result",
    "Network": "spatial.network.result",
    "Comparison": "comparison.result",
    "Forecast": "forecasting.result",
    "Tuning": "forecasting.tuning_result",
    "cluster": "execution.clusters.entry",
    "job_script": "execution.clusters.entry",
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
