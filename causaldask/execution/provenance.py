"""Say how to repeat a run: its settings, the command or call that gives it, and the versions in use."""

from __future__ import annotations

import os
import shlex
from collections.abc import Collection, Mapping
from dataclasses import Field, fields
from functools import cache
from importlib.metadata import version
from itertools import chain
from typing import Any

from causaldask import __version__
from causaldask.options.base import Options
from causaldask.options.cluster import ClusterOptions

# These say where and how a job runs. They change no result.
INCIDENTAL = frozenset({"store", "progress", "scratch", *(spec.name for spec in fields(ClusterOptions))})


def provenance(
    command: str,
    data: object,
    options: Options,
    stated: Collection[str] = (),
    other_data: Mapping[str, object] | None = None,
) -> dict[str, Any]:
    """The attributes `settings`, `command` and `versions` of a result.

    The `stated` options are spelt out even at their default. `other_data` are the study's further inputs
    by keyword, such as a map's driver.
    """
    specs = [spec for spec in fields(options) if spec.name not in INCIDENTAL]
    settings = {spec.name: _literal(getattr(options, spec.name)) for spec in specs}
    shown = {*options.given(), *stated}
    flags = {spec.name: _flags(spec, getattr(options, spec.name)) for spec in specs if spec.name in shown}
    paths, others = paths_of(data), {name: paths_of(value) for name, value in (other_data or {}).items()}
    if paths and all(flags.values()) and all(others.values()):
        other_flags = (_flag(name, text) for name, texts in others.items() for text in texts)
        repeat = shlex.join(["causaldask", command, *paths, *chain(*flags.values(), *other_flags)])
    else:
        keywords = [f"{name}={_argument(texts, name)}" for name, texts in others.items()]
        keywords += [f"{name}={settings[name]!r}" for name in flags]
        repeat = f"causaldask.{command}({', '.join([_argument(paths, 'data'), *keywords])})"
    return {"settings": settings, "command": repeat, "versions": dict(_versions())}


def paths_of(data: object) -> list[str]:
    """The data as they would be typed. Empty if any of them is an object in memory."""
    sources: list[Any] = list(data) if isinstance(data, list | tuple) else [data]
    if not all(isinstance(source, str | os.PathLike) for source in sources):
        return []
    paths = (without_credentials(os.fspath(source)) for source in sources)
    return [f"./{path}" if path.startswith("-") else path for path in paths]


def without_credentials(source: str) -> str:
    """A URL's password and query may be secrets, and results are made to be shared."""
    scheme, separator, rest = source.rpartition("://")
    if not separator:
        return source
    host, slash, path = rest.partition("?")[0].partition("/")
    return f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"


def _argument(paths: list[str], placeholder: str) -> str:
    return repr(paths[0] if len(paths) == 1 else paths) if paths else placeholder


def _literal(value: Any) -> Any:
    """Tuples with their own spelling, such as a block size, become that text."""
    return str(value) if isinstance(value, tuple) and type(value) is not tuple else value


def _flags(spec: Field[Any], value: Any) -> list[str]:
    """Empty for a value that cannot be typed, such as a learner object or a name with a comma."""
    flag, repeats = spec.name.replace("_", "-"), spec.metadata["repeat"]
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    items = value if type(value) is tuple else (value,)
    words = ["->".join(item) if type(item) is tuple else str(item) for item in items]
    texts = words if repeats else [",".join(words)]
    try:
        if spec.metadata["check"](texts if repeats else texts[0]) != value:
            return []
    except ValueError:
        return []
    return [word for text in texts for word in _flag(flag, text)]


def _flag(name: str, text: str) -> list[str]:
    return [f"--{name}={text}"] if text.startswith("-") else [f"--{name}", text]


@cache
def _versions() -> dict[str, str]:
    libraries = ("dask", "numpy", "xarray", "scikit-learn", "statsmodels", "tigramite", "pgmpy")
    return {"causaldask": __version__, **{name: version(name) for name in libraries}}
