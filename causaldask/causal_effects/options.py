"""The options of `effects`."""

from __future__ import annotations

from dataclasses import dataclass
from math import isfinite
from typing import Any

from causaldask.discovery.options import DiscoverOptions
from causaldask.errors import InputError
from causaldask.options.base import Options, choice, integer, names, option, switch

KINDS = ("total", "cumulative", "sustained", "paths", "push")
FEWEST_DRAWS, MOST_DRAWS = 100, 100_000


def nonzero(value: Any) -> float:
    try:
        if isfinite(number := float(value)) and number:
            return number
    except (TypeError, ValueError):
        pass
    raise ValueError("a number other than 0")


@dataclass(frozen=True, kw_only=True)
class EffectsOptions(DiscoverOptions):
    """The effects."""

    cause: tuple[str, ...] | None = option(None, names, "the variables to raise (default: each)", "NAMES")
    effect: tuple[str, ...] | None = option(None, names, "the variables to watch (default: all)", "NAMES")
    horizon: int | None = option(
        None,
        integer(0),
        "follow the response for this many steps (default: 12, or twice the longest lag)",
        "N",
    )
    through: tuple[str, ...] | None = option(
        None, names, "also give the part of each effect that passes through any of these", "NAMES"
    )
    push: float | None = option(
        None,
        nonzero,
        "raise the cause by this much, in its own units (default: effects are per unit)",
        "SIZE",
    )
    doubt: bool | None = option(
        None, switch, "allow that the graph has missed or false links (default: only if it was discovered)"
    )
    linear: bool = option(False, switch, "fit straight lines only: no curves and no logarithmic scales")
    draws: int = option(1000, integer(FEWEST_DRAWS), "models drawn for the intervals", "N")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.draws > MOST_DRAWS:
            raise InputError(f"draws must be at most {MOST_DRAWS:,}, not {self.draws:,}")
        if self.targets:
            raise InputError("an effect runs through the causes of every variable: give effect, not targets")
        if self.window:
            raise InputError("effects takes its period from start and end, not from window")
        for role, named in (("cause", self.cause), ("effect", self.effect)):
            if named and set(named) <= set(self.through or ()):
                raise InputError(f"through names what lies between cause and effect, not the {role} itself")


@dataclass(frozen=True, kw_only=True)
class EffectsFigureOptions(Options):
    """Figures."""

    kind: str | None = option(
        None,
        choice(*KINDS),
        f"what a figure shows: {', '.join(KINDS)} (default: total, with its paths)",
        "NAME",
    )
