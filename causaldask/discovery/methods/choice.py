"""The methods by name."""

from __future__ import annotations

from causaldask.discovery.methods.base import (
    Method,
)
from causaldask.discovery.methods.default import DefaultMethod
from causaldask.discovery.methods.paper import PaperMethod
from causaldask.discovery.options import DiscoverOptions
from causaldask.io.series import Series

METHODS = {method.name: method for method in (DefaultMethod, PaperMethod)}


def choose_method(series: Series, options: DiscoverOptions) -> Method:
    return METHODS[options.method].of(series, options)
