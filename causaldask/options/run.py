"""Options of every job that reads a series and runs a task graph."""

from __future__ import annotations

from dataclasses import dataclass

from causaldask.options.base import Options, integer, option, path, switch


@dataclass(frozen=True, kw_only=True)
class RunOptions(Options):
    """Running."""

    store: str | None = option(None, path, "keep finished work here, to resume, grow or reassemble", "DIR")
    seed: int = option(0, integer(0), "seed of everything random", "N")
    progress: bool = option(False, switch, "show a progress bar on long work (the default in a terminal)")
