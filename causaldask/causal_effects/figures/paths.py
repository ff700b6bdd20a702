"""The links that carry the effects, with their coefficients."""

from __future__ import annotations

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from causaldask.causal_effects import tables
from causaldask.discovery.figures.graph import Arrow, draw_paths

FEW_ARROWS, MOST_ARROWS, MOST_LAGS = 8, 24, 2
KEY = "Each label gives a link's coefficient, in the data's units, and in brackets its lag."


def plot_paths(dataset: xr.Dataset, ax: Axes | None = None) -> Figure:
    """An arrow per pair. A same-step link that may point either way has one each way."""
    pairs = dict(
        iter(tables.paths(dataset).query("cause != effect").groupby(["cause", "effect"], sort=False))
    )
    arrows = []
    for (cause, effect), links in pairs.items():
        # Arrows that run both ways, or among many, have room for one line.
        most = 1 if (effect, cause) in pairs or len(pairs) > FEW_ARROWS else MOST_LAGS
        label = "\n".join(
            f"{link.coefficient:+.2g}{'*' * link.nonlinear} ({link.lag}){'?' * (link.probability < 0.9)}"
            for link in links.head(most).sort_values("lag").itertuples()
        )
        arrows.append(Arrow(cause, effect, links["strength"].iloc[0], label + " …" * (len(links) > most)))
    shown = arrows[:MOST_ARROWS]
    names = [name for arrow in shown for name in (arrow.cause, arrow.effect)]
    names = names or [*dataset["cause"].values[:6], *dataset["effect"].values[:6]]
    labels = "".join(arrow.label for arrow in shown)
    caption = [
        KEY if shown else "No path found.",
        "* marks a curve's mean slope over a rise of one standard deviation." * ("*" in labels),
        "? marks a link that under 90% of the models have." * ("?" in labels),
        "… stands for weaker links at other lags." * ("…" in labels),
        f"These are the strongest {len(shown)} of {len(arrows):,} arrows." * (len(shown) < len(arrows)),
    ]
    return draw_paths(list(dict.fromkeys(names)), shown, ax, " ".join(filter(None, caption)))
