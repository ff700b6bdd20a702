"""The report: one page that needs no other file and no network."""

from __future__ import annotations

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from io import BytesIO
from pathlib import Path

from matplotlib.figure import Figure

from causaldask.discovery.figures.plotting import arrows_are_readable, plot
from causaldask.discovery.report.evidence import Evidence
from causaldask.discovery.report.rendering import summary, templates
from causaldask.discovery.result import Result
from causaldask.options.figures import FigureOptions
from causaldask.output.style import save_figure

MOST_ROWS = 500
PIXELS_PER_INCH = 120


def write_report(result: Result, path: Path, options: FigureOptions) -> None:
    """`options` choose the leading figure."""
    dataset, contents = result.dataset, summary(result, MOST_ROWS)
    further = {
        "lags": arrows_are_readable(dataset) and dataset["link"].values.any(),
        "votes": dataset.sizes["partition"] > 1 and (contents["edge_count"] or contents["undirected_count"]),
    }
    figures = {"leading": plot(dataset, options)} | {
        kind: plot(dataset, FigureOptions(kind=kind, only=options.only))
        for kind, helps in further.items()
        if helps and kind != options.kind
    }
    script = (files("causaldask.discovery.report") / "templates" / "report.js").read_text(encoding="utf-8")
    page = templates().get_template("report.html")
    text = page.render(
        contents,
        figures={name: _image(figure) for name, figure in figures.items()},
        evidence=Evidence(dataset),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    path.write_text(text, encoding="utf-8")


def _image(figure: Figure) -> dict[str, object]:
    drawing = BytesIO()
    save_figure(figure, drawing, "svg", dpi=PIXELS_PER_INCH)
    return {
        "source": "data:image/svg+xml;base64," + b64encode(drawing.getvalue()).decode(),
        "width": round(PIXELS_PER_INCH * figure.get_figwidth()),
    }
