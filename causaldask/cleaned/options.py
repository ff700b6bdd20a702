"""The options of `clean`."""

from __future__ import annotations

from dataclasses import dataclass

from causaldask.options.base import option, switch
from causaldask.options.cluster import ClusterOptions
from causaldask.options.inputs import InputOptions
from causaldask.options.run import RunOptions


@dataclass(frozen=True, kw_only=True)
class CleanOptions(InputOptions, RunOptions, ClusterOptions):
    """Cleaned series."""

    standardise: bool = option(
        False,
        switch,
        "give the very numbers that the learners see, in place of anomalies in the data's units",
    )
