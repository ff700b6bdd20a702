"""Show a function's `**options` one by one, to `help` and to notebooks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import Field, fields
from inspect import Parameter, cleandoc, signature
from textwrap import fill
from typing import Any, TypeVar

from causaldask.options.base import Options, switch

Function = TypeVar("Function", bound=Callable[..., Any])
# For each decorated function, its options. The package's type stub is written from it.
OPTIONS_OF: dict[Callable[..., Any], type[Options]] = {}


def takes(options: type[Options]) -> Callable[[Function], Function]:
    """Put the options in the signature, and in the docstring as numpydoc's "Other Parameters"."""

    def describe(function: Function) -> Function:
        plain = signature(function)
        fixed = [p for p in plain.parameters.values() if p.kind is not Parameter.VAR_KEYWORD]
        specs = [spec for spec in fields(options)[::-1] if spec.name not in plain.parameters]
        keywords = [Parameter(spec.name, Parameter.KEYWORD_ONLY, default=spec.default) for spec in specs]
        function.__signature__ = plain.replace(parameters=[*fixed, *keywords])  # type: ignore[attr-defined]
        entries = "".join(f"{spec.name}\n{_indented(meaning(spec))}\n" for spec in specs)
        function.__doc__ = (
            f"{cleandoc(function.__doc__ or '')}\n\nOther Parameters\n----------------\n{entries}"
        )
        OPTIONS_OF[function] = options
        return function

    return describe


def meaning(spec: Field[Any]) -> str:
    """An option's help, with its default unless that is empty or a switch's."""
    silent = spec.default in (None, ()) or spec.metadata["check"] is switch
    return spec.metadata["help"] + ("" if silent else f" (default: {spec.default})")


def _indented(text: str) -> str:
    return fill(text, 100, initial_indent="    ", subsequent_indent="    ")
