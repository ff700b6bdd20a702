"""The options of `simulate`."""

from __future__ import annotations

from dataclasses import dataclass

from causaldask.options.base import Options, integer, option

SYSTEMS = ("paper-linear", "paper-nonlinear", "var")


@dataclass(frozen=True, kw_only=True)
class SimulateOptions(Options):
    """The simulation."""

    rows: int = option(100_000, integer(1), "time steps", "N")
    seed: int = option(0, integer(0), "seed of the noise and of a random graph", "N")
    variables: int = option(5, integer(2), "var: the number of variables", "N")
    links: int | None = option(None, integer(0), "var: the number of links (default: one per variable)", "N")
