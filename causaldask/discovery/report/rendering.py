"""The templates, which escape all that is put into them, and the way that they write numbers."""

from __future__ import annotations

from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from causaldask.discovery.result import Result
from causaldask.discovery.text import printable

NOTEBOOK_ROWS = 50


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("causaldask.discovery.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        printable=lambda text: printable(str(text)),
        count="{:,}".format,
        signed=lambda value: _written(value, "{:+.3f}").replace("-", "\N{MINUS SIGN}"),
        share=lambda value: _written(value, "{:.0%}"),
        p_value=lambda value: "<1e-300" if value < 1e-300 else _written(value, "{:.2g}"),
        sortable=lambda value: _written(value, "{:.6g}"),
    )
    environment.tests["known"] = pd.notna
    return environment


def _written(value: Any, layout: str) -> str:
    return "" if pd.isna(value) else layout.format(value)


def summary(result: Result, most_rows: int) -> dict[str, Any]:
    """What both templates show."""
    edges, undirected = result.edges, result.undirected
    return {
        "result": result,
        "edges": edges.head(most_rows).to_dict("records"),
        "edge_count": len(edges),
        "undirected": undirected.head(most_rows).to_dict("records"),
        "undirected_count": len(undirected),
        "learners": list(result.dataset["learner"].values),
        "shapes": bool(edges["nonlinear"].any()),
        "intervals": result.settings["method"] == "auto",
    }


def notebook_html(result: Result) -> str:
    return templates().get_template("notebook.html").render(summary(result, NOTEBOOK_ROWS))
