"""Sections as HTML: a page that needs no other file and no network, or a fragment for a notebook."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from io import BytesIO
from typing import Any, NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from causaldask.output.sections import Listing, Picture, Section
from causaldask.output.text import formatted, printable

REPORT_ROWS, NOTEBOOK_ROWS = 500, 50
PIXELS_PER_INCH = 120


class Column(NamedTuple):
    """`keys` are what a column of numbers sorts by. A column of names has none."""

    title: str
    cells: list[str]
    keys: list[str] | None


def page(title: str, sections: Sequence[Section], command: str, settings: dict[str, Any]) -> str:
    script = (files("causaldask.output") / "templates" / "report.js").read_text(encoding="utf-8")
    template = _templates().get_template("report.html")
    return template.render(
        title=title,
        sections=sections,
        command=command,
        settings=settings,
        most_rows=REPORT_ROWS,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def fragment(sections: Sequence[Section]) -> str:
    return _templates().get_template("notebook.html").render(sections=sections, most_rows=NOTEBOOK_ROWS)


def escaping_templates(package: str) -> Environment:
    """The templates in a package's `templates` folder. They escape all that is put into them."""
    environment = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(printable=printable, count="{:,}".format)
    return environment


@cache
def _templates() -> Environment:
    environment = escaping_templates("causaldask.output")
    environment.filters.update(columns=_columns, image=_image, kind=lambda part: type(part).__name__)
    return environment


def _columns(listing: Listing, most_rows: int) -> list[Column]:
    shown, columns = listing.table.head(most_rows).rename(columns=str), []
    for title, cells in formatted(shown, listing.formats).items():
        values = pd.Series(listing.sort_keys.get(title, shown[title])).head(most_rows)
        if pd.api.types.is_any_real_numeric_dtype(values):
            keys = ["" if pd.isna(value) else f"{value:.6g}" for value in values]
            columns.append(Column(title, cells, keys))
        else:
            columns.append(Column(title, cells, None))
    return columns


def _image(picture: Picture) -> dict[str, object]:
    from causaldask.output.style import save_figure

    drawing = BytesIO()
    save_figure(picture.figure, drawing, "svg", dpi=PIXELS_PER_INCH)
    return {
        "src": "data:image/svg+xml;base64," + b64encode(drawing.getvalue()).decode(),
        "width": round(PIXELS_PER_INCH * picture.figure.get_figwidth()),
        "alt": picture.description,
    }
