"""The options of `map` and `modes`."""

from __future__ import annotations

from dataclasses import dataclass

from causaldask.discovery.options import DiscoverOptions
from causaldask.errors import InputError
from causaldask.options.base import choice, fraction, integer, option, path
from causaldask.options.cluster import ClusterOptions
from causaldask.options.inputs import InputOptions, assignments
from causaldask.options.run import RunOptions

MOST_MODES = 200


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
        "where a large field that is stored by time step is regrouped by cell (default: the temporary "
        "folder; on a cluster, the current one)",
        "DIR",
    )


@dataclass(frozen=True, kw_only=True)
class MapOptions(FieldOptions):
    """The map."""

    max_lag: int = option(3, integer(1), "the longest delay, in time steps", "N")
    direction: str = option(
        "to-field",
        choice("to-field", "from-field"),
        "whether the index drives each cell (to-field), or each cell drives the index (from-field)",
        "NAME",
    )
    alpha: float = option(0.05, fraction, "the false discovery rate over the map", "RATE")


@dataclass(frozen=True, kw_only=True)
class ModesOptions(FieldOptions, DiscoverOptions):
    """Modes."""

    modes: int = option(10, integer(2), "how many modes to keep", "N")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.modes > MOST_MODES:
            raise InputError(f"modes must be at most {MOST_MODES}, not {self.modes}")
