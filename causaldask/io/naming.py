"""Decide which columns of which inputs are the same variable, and what to call it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

from causaldask.errors import InputError
from causaldask.io.source import Part
from causaldask.io.time.calendars import GREGORIAN
from causaldask.io.time.stamps import Stamps
from causaldask.options.base import suggest
from causaldask.options.inputs import InputOptions

_DATES_IN_NAME = re.compile(r"\d{4,}(?:[-_/.]\d+)*")
_MEMBER = re.compile(
    r"(ens(emble)?|(ensemble_)?member|reali[sz]ation|trial|run|replicate)s?(_?id)?|number", re.I
)


class PartColumn(NamedTuple):
    part: Part
    number: int


Columns = dict[str, list[PartColumn]]


def name_columns(
    parts: Sequence[Part], options: InputOptions, notes: list[str]
) -> tuple[tuple[str, ...], dict[str, Columns]]:
    """The variables' names, and for each member the columns that make up each variable, in time order."""
    extent = cache(_extent)
    found: dict[str | None, Columns] = defaultdict(lambda: defaultdict(list))
    for part in parts:
        for number, name in enumerate(part.names):
            found[part.member][name].append(PartColumn(part, number))
    members: dict[str | None, Columns] = defaultdict(dict)
    sources: dict[str, str] = {}  # the stored name of each variable
    for member, variables in found.items():
        for name, columns in variables.items():
            apart = _keep_apart(sorted(columns, key=lambda c: extent(c.part.stamps)), extent)
            for place, (tag, own) in enumerate(apart.items()):
                if options.member == "files":
                    members[f"{member}/{place}" if member else str(place)][name] = own
                    sources[name] = name
                else:
                    members[member][f"{tag}_{name}" if tag else name] = own
                    sources[f"{tag}_{name}" if tag else name] = name
            if len(apart) > 1 and options.member != "files":
                notes.append(f"{name} is in several inputs at the same times: kept apart, named by input")
    shared = members.pop(None, {})
    labelled = {str(label): shared | own for label, own in members.items()} or {"": shared}
    names = _choose(sources, options.variables)
    return names, {label: own for label, own in labelled.items() if any(name in own for name in names)}


def _extent(stamps: Stamps) -> tuple[int, int]:
    return (0, 1) if stamps.unit == "row" else stamps.as_dates(GREGORIAN).extent


def _keep_apart(columns: list[PartColumn], extent: Callable[[Stamps], tuple[int, int]]) -> Columns:
    """Columns that follow one another are one variable. Those that cover the same time are several."""

    def coincide(group: list[PartColumn]) -> bool:
        spans = [extent(column.part.stamps) for column in group]
        return any(
            2 * (min(b, d) - c) > max(b - a, d - c)
            or (a, b) == (c, d)
            or 2 * (min(b, d) - c) > 1.8 * (d - c) > 0
            for (a, b), (c, d) in pairwise(spans)
        )

    if len(columns) == 1 or not coincide(columns):
        return {"": columns}
    families: Columns = defaultdict(list)
    for column in columns:
        families[_DATES_IN_NAME.sub("", column.part.origin)].append(column)
    groups: Columns = {}
    for family, group in families.items():
        if coincide(group):
            for column in group:
                groups.setdefault(column.part.origin, []).append(column)
        else:
            groups[family if len(group) > 1 else group[0].part.origin] = group
    ordered = sorted(groups)
    return {tag: groups[origin] for tag, origin in zip(_tags(ordered), ordered, strict=True)}


def _tags(origins: list[str]) -> list[str]:
    """The words of each path that the others lack."""
    words = [re.findall(r"[^\W_]+", str(PurePath(origin).with_suffix(""))) for origin in origins]
    common = set(words[0]).intersection(*words)
    tags = ["_".join(word for word in own if word not in common) or "_".join(own[-1:]) for own in words]
    return tags if len(set(tags)) == len(tags) else [f"input{i + 1}" for i in range(len(tags))]


def _choose(sources: dict[str, str], wanted: tuple[str, ...] | None) -> tuple[str, ...]:
    chosen: list[str] = []
    for name in wanted or sources:
        made = (f"{name}[", f"{name}_sin", f"{name}_cos")  # its levels, or the components of a direction
        matches = (
            [name]
            if name in sources
            else [n for n, stored in sources.items() if stored == name or stored.startswith(made)]
        )
        if not matches:
            hint = suggest(name, sources) if sources else ""
            raise InputError(f"the input has no numeric variable {name!r} over time{hint}")
        chosen += matches
    if not chosen:
        raise InputError("the input has no numeric variable over time")
    return tuple(dict.fromkeys(chosen))


def is_member_name(name: str, chosen: str | None) -> bool:
    """Whether a dimension or column tells realisations apart."""
    return name == chosen if chosen and chosen != "files" else bool(_MEMBER.fullmatch(name))
