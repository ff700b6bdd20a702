"""What the user knows of the links, as masks."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from causaldask.discovery.options import DiscoverOptions
from causaldask.errors import InputError
from causaldask.learners.pooled.assumptions import LinkAssumptions
from causaldask.options.base import suggest

Place = tuple[int | slice, int | slice, slice | None]  # cause, effect, and lags if any were named


def link_assumptions(names: tuple[str, ...], options: DiscoverOptions) -> LinkAssumptions:
    """From `required`, `forbidden`, `targets`, `min_lag`, `max_lag` and `same_step`."""
    forbidden, required = (
        [_place(names, *link) for link in links] for links in (options.forbidden, options.required)
    )
    named = [
        end for *_, lags in (*forbidden, *required) if lags for end in (lags.start, (lags.stop or 1) - 1)
    ]
    shape = len(names), len(names), max([options.min_lag, *named]) + 2
    allowed, required_at, by_pair = (
        np.ones(shape, bool, "F"),
        np.zeros(shape, bool, "F"),
        np.zeros(shape[:2], bool, "F"),
    )
    allowed[..., : max(options.min_lag, not options.same_step)] = False
    allowed[..., 1:] &= options.max_lag != 0
    for cause, effect, lags in forbidden:
        allowed[cause, effect, lags or slice(None)] = False
    for cause, effect, lags in required:
        by_pair[cause, effect] = True
        if lags and (
            lags.stop is None or lags.stop - 1 > (np.inf if options.max_lag is None else options.max_lag)
        ):
            raise InputError("a required lag must be a number or a range within max_lag, such as 'a->b@2'")
        required_at[cause, effect, lags or slice(0)] = True
    own = np.diag_indices(len(names))
    allowed[own] = required_at[own] = by_pair[own] = False
    if (
        required
        and (
            clash := np.argwhere((required_at & ~allowed).any(axis=2) | (by_pair & ~allowed.any(axis=2)))
        ).size
    ):
        raise InputError(f"{names[clash[0, 0]]}->{names[clash[0, 1]]} is both forbidden and required")
    wanted = np.full(len(names), options.targets is None)
    for target in options.targets or ():
        wanted[position(names, target)] = True
    # The effect of a required link is sought only for that link.
    allowed[:, ~wanted & by_pair.any(axis=0), 1:] &= by_pair[:, ~wanted & by_pair.any(axis=0), None]
    return LinkAssumptions(allowed, required_at, by_pair, wanted | by_pair.any(axis=0), options.alpha)


def _place(names: tuple[str, ...], cause: str, effect: str) -> Place:
    lags, at = None, re.fullmatch(r"(.+?)\s*@\s*(\d{1,4})\s*(-\s*(\d{1,4})?)?", effect)
    if at and effect not in names:
        effect, first = at[1], int(at[2])
        lags = slice(first, first + 1 if at[3] is None else int(at[4]) + 1 if at[4] else None)
        if lags.stop is not None and lags.stop <= first:
            raise InputError(f"the lags in {cause}->{at[0]} must rise, as in @1-3")
    place = position(names, cause), position(names, effect), lags
    if isinstance(place[0], int) and place[0] == place[1]:
        raise InputError(
            f"cannot forbid or require {cause}->{effect}: a variable's own past is always tested"
        )
    return place


def position(names: tuple[str, ...], name: str) -> int | slice:
    """A variable by its name in any letter case; or all of them, for "*"."""
    return slice(None) if name == "*" and name not in names else index_of(names, name)


def index_of(names: Sequence[str], name: str) -> int:
    """As spelt or, failing that, in any letter case."""
    if name in names:
        return names.index(name)
    alike = [index for index, known in enumerate(names) if known.lower() == name.lower()]
    if len(alike) != 1:
        raise InputError(f"there is no variable {name!r}{suggest(name, names)}")
    return alike[0]
