"""The options of `compare`."""

from __future__ import annotations

from dataclasses import dataclass

from causaldask.discovery.options import DiscoverOptions
from causaldask.options.base import Options, choice, integer, option, path

KINDS = ("summary", "skill", "links", "matrix")


@dataclass(frozen=True, kw_only=True)
class CompareOptions(DiscoverOptions):
    """The comparison."""

    reference: str | None = option(None, str, "the graph to judge the others by (default: the first)", "NAME")
    tolerance: int = option(1, integer(0), "links match if their lags differ by at most this many steps", "N")
    each: str | None = option(
        None,
        choice("input", "member"),
        "find a graph for each input, or for each member of each (default: input, unless there is only one)",
        "NAME",
    )
    save_graphs: str | None = option(None, path, "save each graph that is found here, as NAME.nc", "DIR")


@dataclass(frozen=True, kw_only=True)
class ComparisonFigureOptions(Options):
    """The figure of a comparison."""

    kind: str = option(KINDS[0], choice(*KINDS), f"what the figure shows: {', '.join(KINDS)}", "NAME")
