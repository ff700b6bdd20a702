"""The options of every study of a field."""

from __future__ import annotations

from dataclasses import dataclass

from causaldask.options.base import option, path
from causaldask.options.cluster import ClusterOptions
from causaldask.options.inputs import InputOptions, assignments
from causaldask.options.run import RunOptions


@dataclass(frozen=True, kw_only=True)
class FieldOptions(InputOptions, RunOptions, ClusterOptions):
    """The field."""

    region: tuple[str, ...] = option(
        (),
        assignments,
        "use only the cells in a box, such as tropics or 20N-80N,90W-40E; repeatable",
        "BOX",
        repeat=True,
    )
    scratch: str | None = option(
        None,
        path,
        "where a field is regrouped by cell, if it has to be (default: the temporary "
        "folder; on a cluster, the current one)",
        "DIR",
    )
