"""The options of `discover`, `plan` and `assemble`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from causaldask.errors import InputError
from causaldask.options import blocks
from causaldask.options.base import Options, choice, fraction, integer, items, names, option, switch
from causaldask.options.blocks import BlockSize
from causaldask.options.cluster import ClusterOptions
from causaldask.options.inputs import InputOptions
from causaldask.options.run import RunOptions


def links(value: Any) -> tuple[tuple[str, str], ...]:
    """From "a->b, c->*, d->e@2", or a list of such text or of (cause, effect) or (cause, effect, lag)."""
    pairs = []
    for item in items(value):
        for link in [text.split("->") for text in items(item)] if isinstance(item, str) else [items(item)]:
            if len(link) not in (2, 2 + (not isinstance(item, str))):
                raise ValueError("links such as 'sst->wind', 'sst->wind@2' or ('sst', 'wind')")
            pairs.append((str(link[0]).strip(), "@".join(str(part).strip() for part in link[1:])))
    return tuple(pairs)


@dataclass(frozen=True, kw_only=True)
class VoteOptions(Options):
    """The vote."""

    learners: tuple[Any, ...] | None = option(
        None,
        items,
        "who votes (default: granger,pcmci,dbn, and with auto also hidden,trees); see docs/learners.md",
        "NAMES",
    )
    heuristic: str = option(
        "equal", blocks.heuristic, "weigh partitions by forecast error: equal, weighted or top-half", "NAME"
    )
    threshold: float = option(
        0.5, fraction, "paper: an edge needs more than this share of partitions", "SHARE"
    )
    order: str = option(
        "data-first",
        choice("data-first", "algorithm-first"),
        "paper: partitions vote first (data-first), or learners do (algorithm-first)",
        "NAME",
    )
    alpha: float = option(
        0.05, fraction, "auto: the false discovery rate; paper: the level of each test", "RATE"
    )
    bootstrap: int = option(
        0, integer(0), "auto: resample the record this often, for each link's frequency", "N"
    )


@dataclass(frozen=True, kw_only=True)
class DiscoverOptions(VoteOptions, InputOptions, RunOptions, ClusterOptions):
    """The question."""

    max_lag: int | None = option(
        None,
        integer(0),
        "the longest delay, in time steps; 0 for same-step links alone (default: from the data; paper: 3)",
        "N",
    )
    min_lag: int = option(0, integer(0), "the shortest delay, in time steps", "N")
    method: str = option("auto", choice("auto", "paper"), "auto, or the two-phase vote: paper", "NAME")
    partitions: int | None = option(None, integer(1), "voting partitions (default: from the length)", "N")
    block_size: BlockSize | None = option(
        None, blocks.block_size, "partitions of a fixed size: rows, bytes (32MB) or time (10Y)", "SIZE"
    )
    window: BlockSize | None = option(
        None, blocks.block_size, "use only the latest SIZE, or the blocks that reach into it", "SIZE"
    )
    targets: tuple[str, ...] | None = option(None, names, "look only for the causes of these", "NAMES")
    forbidden: tuple[tuple[str, str], ...] = option(
        (),
        links,
        "links that cannot exist, such as 'rain->sun', '*->sun' or, at some lags, 'a->b@1-3'",
        "LINKS",
        repeat=True,
    )
    required: tuple[tuple[str, str], ...] = option(
        (), links, "links known to exist, such as 'a->b' or 'a->b@2'", "LINKS", repeat=True
    )
    same_step: bool = option(True, switch, "look for links within one time step too (on by default)")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.partitions and self.block_size:
            raise InputError("give partitions or block_size, not both")
        if self.max_lag is not None and self.min_lag > self.max_lag:
            raise InputError(f"min_lag must be at most max_lag, which is {self.max_lag}")
        if self.max_lag == 0 and not self.same_step:
            raise InputError("max_lag 0 leaves only same-step links, so same_step must stay on")


@dataclass(frozen=True, kw_only=True)
class AssembleOptions(VoteOptions):
    """What to assemble."""

    run: str | None = option(
        None, str, "a run's name, as `causaldask store` lists it (default: the latest)", "NAME"
    )
    start: str | None = option(None, str, "use the partitions that begin at or after this time", "TIME")
    end: str | None = option(None, str, "use the partitions that finish by this time", "TIME")
