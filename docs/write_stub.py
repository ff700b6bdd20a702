"""Write causaldask/__init__.pyi, which shows editors and mypy the public names and their keywords.

The package loads its names lazily and its studies take `**options`, so neither shows in the source.
"""

import ast
import inspect
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import causaldask
from causaldask.options.base import Options, path
from causaldask.options.keywords import OPTIONS_OF

STUB = Path(causaldask.__file__).with_suffix(".pyi")
HEADER = '''"""Written by docs/write_stub.py, from the studies and their Options classes. Do not edit."""

from __future__ import annotations
from typing import Any, TypedDict, Unpack
from causaldask.files import PathLike
'''


def accepted(spec):
    """The type that a caller may pass. An option with a richer type also takes text, lists and more."""
    if spec.metadata["check"] is path:
        return "PathLike | None"
    plain = spec.type.removesuffix(" | None")
    return f"{plain} | None" if plain in ("bool", "int", "float") else "Any"


def keywords_class(options, written):
    """The name of a TypedDict for `options`. It and its bases are added to `written`."""
    name = "_" + options.__name__.removesuffix("Options") + "Keywords"
    if name not in written:
        bases = [keywords_class(base, written) for base in options.__bases__ if base is not Options]
        inherited = {spec.name for base in options.__bases__ for spec in fields(base)}
        own = [f"{spec.name}: {accepted(spec)}" for spec in fields(options) if spec.name not in inherited]
        body = "".join(f"    {line}\n" for line in own or ["..."])
        written[name] = f"class {name}({', '.join(bases or ['TypedDict'])}, total=False):\n{body}"
    return name


def definition(function, keywords):
    """The imports that a function's annotations need, and its signature and docstring."""
    module = ast.parse(inspect.getsource(inspect.getmodule(function)))
    node = next(node for node in module.body if getattr(node, "name", "") == function.__name__)
    node.args.kwarg.annotation = ast.Name(f"Unpack[{keywords}]")
    node.body, node.decorator_list = node.body[:1], []
    used = {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
    imports = [
        f"from {function.__module__} import {own.name}"
        for own in module.body
        if isinstance(own, ast.ClassDef) and own.name in used
    ]
    for statement in ast.walk(module):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            statement.names = [alias for alias in statement.names if (alias.asname or alias.name) in used]
            imports += [ast.unparse(statement)] if statement.names else []
    return imports, ast.unparse(node)


def current_stub():
    imports, classes, functions = [], {}, []
    for name in causaldask.__all__:
        value = getattr(causaldask, name)
        if value in OPTIONS_OF:
            needed, text = definition(value, keywords_class(OPTIONS_OF[value], classes))
            imports, functions = imports + needed, [*functions, text]
        else:
            imports.append(f"from {value.__module__} import {name}")
    names = f"__version__: str\n__all__ = {causaldask.__all__!r}"
    text = "\n".join([HEADER, *imports, names, *classes.values(), *functions])
    for step in (["check", "--fix-only", "--unsafe-fixes", "--select=I,F401,RUF022"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *step, "--quiet", "--stdin-filename", str(STUB)]
        text = subprocess.run(ruff, input=text, capture_output=True, encoding="utf-8", check=True).stdout
    return text


if __name__ == "__main__":
    STUB.write_text(current_stub(), encoding="utf-8")
