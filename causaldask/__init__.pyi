"""Written by docs/write_stub.py, from the studies and their Options classes. Do not edit."""

from __future__ import annotations

from causaldask.conversion.study import convert
from causaldask.discovery.assembling import assemble
from causaldask.discovery.planning import plan
from causaldask.discovery.result import Result
from causaldask.discovery.study import delayed, discover
from causaldask.errors import CausalDaskWarning, ClusterError, InputError
from causaldask.execution.clusters.entry import cluster, job_script
from causaldask.forecasting.result import Forecast, load_forecast
from causaldask.forecasting.study import forecast
from causaldask.forecasting.tuning import tune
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
from causaldask.simulation.study import simulate
from causaldask.spatial.maps.result import TeleconnectionMap
from causaldask.spatial.maps.study import map
from causaldask.spatial.modes.result import Modes
from causaldask.spatial.modes.study import modes

__version__: str
__all__ = [
    "DBN",
    "LPCMCI",
    "PCMCI",
    "CausalDaskWarning",
    "ClusterError",
    "Evidence",
    "Forecast",
    "Granger",
    "InputError",
    "Learner",
    "Modes",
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
    "cluster",
    "convert",
    "delayed",
    "discover",
    "forecast",
    "job_script",
    "list_store",
    "load",
    "load_forecast",
    "map",
    "modes",
    "plan",
    "prune_store",
    "simulate",
    "tune",
]
