"""What every study does alike: build a graph on a store, run it where asked, and say how to repeat it."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager
from dataclasses import Field, fields
from functools import cache
from importlib.metadata import version
from inspect import Parameter, signature
from itertools import chain
from typing import Any, TypeVar

from causaldask import __version__
from causaldask.errors import InputError
from causaldask.execution.clusters import connect
from causaldask.execution.graph import Graph
from causaldask.execution.store import RunStore
from causaldask.options.base import Options
from causaldask.options.cluster import ClusterOptions
from causaldask.options.run import RunOptions

Function = TypeVar("Function", bound=Callable[..., Any])
# These say where and how a job runs. They change no result.
INCIDENTAL = frozenset({"store", "progress", *(spec.name for spec in fields(ClusterOptions))})


def takes(options: type[Options]) -> Callable[[Function], Function]:
    """Show a function's `**options` one by one, in its signature and its docstring."""

    def describe(function: Function) -> Function:
        plain = signature(function)
        fixed = [p for p in plain.parameters.values() if p.kind is not Parameter.VAR_KEYWORD]
        specs = fields(options)[::-1]
        keywords = [Parameter(spec.name, Parameter.KEYWORD_ONLY, default=spec.default) for spec in specs]
        function.__signature__ = plain.replace(parameters=[*fixed, *keywords])  # type: ignore[attr-defined]
        lines = "".join(f"\n    {spec.name}: {spec.metadata['help']}" for spec in specs)
        function.__doc__ = f"{(function.__doc__ or '').rstrip()}\n{lines}\n"
        return function

    return describe


def new_graph(options: RunOptions, inputs: Iterable[str]) -> Graph:
    if options.store is None:
        return Graph()
    root = os.path.realpath(os.path.expanduser(options.store))
    for source in map(os.path.realpath, inputs):
        if os.path.commonpath([root, source]) == source:
            raise InputError(
                f"the store '{options.store}' lies inside the input '{source}': put it elsewhere"
            )
    return Graph(RunStore.create(root))


def place(options: ClusterOptions, graph: Graph, inputs: Iterable[str]) -> AbstractContextManager[Any]:
    """Inside, `workflow.running.compute` runs where the options say."""
    if options.dry_run:
        raise InputError("a dry run has no result: in Python, call causaldask.job_script(profile)")
    return connect(options, [*inputs, *([str(graph.store.root)] if graph.store else [])])


def provenance(command: str, data: object, options: Options, stated: Collection[str] = ()) -> dict[str, Any]:
    """The attributes that let a reader repeat a run. The `stated` options are spelt out even at default."""
    specs = [spec for spec in fields(options) if spec.name not in INCIDENTAL]
    settings = {spec.name: _literal(getattr(options, spec.name)) for spec in specs}
    shown = {*options.given(), *stated}
    flags = {spec.name: _flags(spec, getattr(options, spec.name)) for spec in specs if spec.name in shown}
    paths = _paths(data)
    if paths and all(flags.values()):
        repeat = shlex.join(["causaldask", command, *paths, *chain.from_iterable(flags.values())])
    else:
        source = repr(paths[0] if len(paths) == 1 else paths) if paths else "data"
        repeat = f"causaldask.{command}({source}{''.join(f', {name}={settings[name]!r}' for name in flags)})"
    return {"settings": settings, "command": repeat, "versions": _versions()}


def _paths(data: object) -> list[str]:
    """Empty unless all of the data are files."""
    sources: list[Any] = list(data) if isinstance(data, list | tuple) else [data]
    if not all(isinstance(source, str | os.PathLike) for source in sources):
        return []
    paths = (without_credentials(os.fspath(source)) for source in sources)
    return [f"./{path}" if path.startswith("-") else path for path in paths]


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
    return [
        w for text in texts for w in ([f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text])
    ]


def without_credentials(source: str) -> str:
    """A URL's password and query may be secrets, and results are made to be shared."""
    scheme, separator, rest = source.rpartition("://")
    if not separator:
        return source
    host, slash, path = rest.partition("?")[0].partition("/")
    return f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"


@cache
def _versions() -> dict[str, str]:
    libraries = ("dask", "numpy", "xarray", "statsmodels", "tigramite", "pgmpy")
    return {"causaldask": __version__, **{name: version(name) for name in libraries}}
