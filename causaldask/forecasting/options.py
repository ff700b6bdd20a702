"""The options of `forecast` and `tune`."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite
from typing import Any

from causaldask.errors import InputError
from causaldask.options import blocks
from causaldask.options.base import Options, choice, fraction_or_zero, integer, items, option, switch
from causaldask.options.blocks import BlockSize
from causaldask.options.cluster import ClusterOptions
from causaldask.options.inputs import InputOptions
from causaldask.options.run import RunOptions

KINDS = ("best", "linear", "network", "forest", "tree")
ALL_ROWS = sys.maxsize
MOST_HORIZON = 100_000


def shares(mix: str) -> dict[str, float]:
    """The share of each kind of model in a checked mix."""
    pairs = [item.partition("=") for item in mix.split(",")]
    total = sum(float(amount or 1) for _, _, amount in pairs)
    return {kind: float(amount or 1) / total for kind, _, amount in pairs}


def model_mix(value: Any) -> str:
    """From "forest=2,network", a list of such items, or a mapping."""
    listed = [f"{k}={v}" for k, v in value.items()] if isinstance(value, Mapping) else items(value)
    amounts = dict.fromkeys(KINDS, 0.0)
    for item in listed:
        match = re.fullmatch(r"([a-z]+?)s?(?: *[=:] *(\d*\.?\d+(?:e-?\d+)?)%?)?", str(item).strip().lower())
        if not match or match[1] not in KINDS:
            raise ValueError(
                f"some of {', '.join(KINDS)}, with shares if unequal, such as forest=2,network=1"
            )
        amounts[match[1]] += float(match[2] or 1)
    if not (total := sum(amounts.values())) or not isfinite(total):
        raise ValueError("a mix whose shares are finite and not all zero")
    return ",".join(kind + f"={amount:g}" * (amount != 1) for kind, amount in amounts.items() if amount)


def row_limit(value: Any) -> int:
    try:
        return ALL_ROWS if value in ("all", ALL_ROWS) else integer(0)(value)
    except ValueError:
        raise ValueError("a number of rows, or 'all'") from None


def block_sizes(value: Any) -> tuple[str, ...]:
    """Each size once, as the user wrote it."""
    sizes = {blocks.block_size(item): str(item).replace(" ", "") for item in items(value)}
    return tuple(str(size) if size.unit == "rows" else text for size, text in sizes.items())


def heuristics(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(blocks.heuristic, items(value))))


@dataclass(frozen=True, kw_only=True)
class TrainingOptions(InputOptions, RunOptions, ClusterOptions):
    """What to predict, and from what."""

    target: str | None = option(None, str, "the variable to predict", "NAME")
    horizon: int = option(1, integer(1), "forecast every lead up to this many time steps", "N")
    features: str = option(
        "parents",
        choice("parents", "lags", "columns"),
        "the target's discovered parents, all lags, or the other columns of the same row",
        "parents|lags|columns",
    )
    max_lag: int | None = option(
        None, integer(1), "the longest delay, in time steps (default: from the data; lags: 3)", "N"
    )
    method: str = option("auto", choice("auto", "paper"), "how parents are discovered: auto or paper", "NAME")
    learners: tuple[Any, ...] | None = option(None, items, "who votes on them, as in discover", "NAMES")
    classes: bool | None = option(
        None, switch, "take the target's values as classes (default: if they are text, or only 0 and 1)"
    )
    models: str = option(
        "best",
        model_mix,
        "shares of tree, forest, network and linear, such as forest=2,network=1; best picks for each block",
        "MIX",
    )
    window: BlockSize | None = option(
        None, blocks.block_size, "use only the blocks that reach into the latest SIZE of training", "SIZE"
    )
    holdout: float = option(
        0.25, fraction_or_zero, "the latest share of rows, kept to measure skill", "SHARE"
    )
    baseline_rows: int | None = option(
        None, row_limit, "rows for the baseline forest: a number, all, or 0 (default: a quick sample)", "N"
    )
    baseline_features: str = option(
        "lags", choice("lags", "same"), "the baseline forest gets all lags, or the same features", "lags|same"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.where:
            raise InputError(
                "where picks steps by what a forecast cannot know in advance: give a season instead"
            )
        if self.features == "columns" and (self.horizon != 1 or self.max_lag):
            raise InputError("features 'columns' come from the target's own row: give no horizon or max_lag")


@dataclass(frozen=True, kw_only=True)
class EnsembleOptions(Options):
    """The ensemble."""

    block_size: BlockSize | None = option(
        None,
        blocks.block_size,
        "rows, bytes (32MB) or time (10Y) per model (default: from the length)",
        "SIZE",
    )
    heuristic: str = option(
        "top-half", blocks.heuristic, "weigh models by their error: equal, weighted or top-half", "NAME"
    )


@dataclass(frozen=True, kw_only=True)
class ForecastOptions(EnsembleOptions, TrainingOptions):
    """Forecasting."""


@dataclass(frozen=True, kw_only=True)
class TuneOptions(TrainingOptions):
    """The sweep."""

    block_sizes: tuple[str, ...] | None = option(
        None, block_sizes, "rows, bytes or time, such as 4MB,8MB,16MB (default: from the length)", "SIZES"
    )
    heuristics: tuple[str, ...] | None = option(
        None, heuristics, "those to try (default: all three)", "NAMES"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.holdout:
            raise InputError("tune compares errors on held-out rows, so holdout must be above 0")
