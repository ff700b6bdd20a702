"""What is to be compared, by name: results, or data that still need their graph."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping
from glob import glob
from pathlib import PurePath
from typing import Any, NamedTuple

from causaldask.discovery.result import Result
from causaldask.errors import InputError
from causaldask.execution.provenance import without_credentials
from causaldask.output.loading import is_saved_result, load
from causaldask.output.result import StudyResult


class Entrant(NamedTuple):
    """`given` is a Result, or data. `files` are those that it was loaded from."""

    name: str
    given: Any
    files: tuple[str, ...] = ()


def entrants(graphs: Any) -> list[Entrant]:
    if isinstance(graphs, Mapping) and not hasattr(graphs, "data_vars"):
        named: list[tuple[str | None, Any]] = [(str(name), given) for name, given in graphs.items()]
    else:
        named = [entry for given in _listed(graphs) for entry in _expanded(given)]
    return [_opened(name, given) for name, (_, given) in zip(_names(named), named, strict=True)]


def as_typed(graphs: Any) -> Any:
    """As the command would take them, if it can."""
    if isinstance(graphs, Mapping) and all(map(_is_path, graphs.values())):
        return [f"{name}={os.fspath(path)}" for name, path in graphs.items()]
    return graphs


def split_name(text: str) -> tuple[str | None, str]:
    """NAME=PATTERN, unless the whole text names files."""
    name, equals, pattern = text.partition("=")
    if equals and name and "/" not in name and not os.path.exists(text) and not glob(text):
        return name, pattern
    return None, text


def _is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def _listed(graphs: Any) -> list[Any]:
    return list(graphs) if isinstance(graphs, list | tuple) else [graphs]


def _expanded(given: Any) -> list[tuple[str | None, Any]]:
    """A pattern without a name stands for each of its files."""
    if not _is_path(given):
        return [(None, given)]
    name, pattern = split_name(os.fspath(given))
    if name or os.path.exists(pattern):
        return [(name, pattern)]
    return [(None, path) for path in sorted(glob(os.path.expanduser(pattern), recursive=True)) or [pattern]]


def _names(named: list[tuple[str | None, Any]]) -> list[str]:
    """A file goes by its name, with as many of its folders as tell it from the others."""
    paths = {
        at: PurePath(without_credentials(given))
        for at, (name, given) in enumerate(named)
        if name is None and _is_path(given)
    }
    names = [f"graph {at + 1}" if name is None else name for at, (name, _) in enumerate(named)]
    for depth in range(1, max((len(path.parts) for path in paths.values()), default=0) + 1):
        short = {at: "/".join([*path.parts[-depth:-1], path.stem]) for at, path in paths.items()}
        if len(set(short.values())) == len({path.parent / path.stem for path in paths.values()}):
            names = [short.get(at, name) for at, name in enumerate(names)]
            break
    return distinct(names)


def distinct(names: list[str]) -> list[str]:
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} #{at}" for at, name in enumerate(names, 1)]


def _opened(name: str, given: Any) -> Entrant:
    files: tuple[str, ...] = ()
    if _is_path(given) and is_saved_result(given):
        given, files = load(given), (os.path.realpath(os.path.expanduser(given)),)
    if isinstance(given, StudyResult) and not isinstance(given, Result):
        raise InputError(f"{name!r} holds no graph to compare: it is a {type(given).__name__}")
    return Entrant(name, given, files)
