"""A drawing in points that knows its own extent, so that nothing is cut off in any Axes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Transform
from numpy.typing import ArrayLike

from causaldask.discovery.figures.lettering import LINE_SPACING, extent, families
from causaldask.output.style import INK, LITERAL, NOTE_SIZE, POINTS_PER_INCH, NotebookFigure

MARGIN = 6
MOST_VECTORS = 5000
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], float)
ANCHORS = {"left": 0.0, "center": 0.5, "right": 1.0}


class Stroke(NamedTuple):
    points: np.ndarray
    colour: Any
    width: float
    dashes: tuple[float, ...] | None


class Shapes(NamedTuple):
    """`outlines` is by (shape, corner, x or y)."""

    outlines: np.ndarray
    fill: Any
    edge: Any


@dataclass
class Sheet:
    """From the back: backdrop, strokes, shapes, texts. Each is drawn in the order it was added."""

    backdrop: list[Shapes] = field(default_factory=list)
    strokes: list[Stroke] = field(default_factory=list)
    shapes: list[Shapes] = field(default_factory=list)
    texts: list[dict[str, Any]] = field(default_factory=list)
    low: np.ndarray = field(default_factory=lambda: np.full(2, np.inf))
    high: np.ndarray = field(default_factory=lambda: np.full(2, -np.inf))

    def line(
        self, points: ArrayLike, colour: Any, width: float = 0.6, dashes: tuple[float, ...] | None = None
    ) -> None:
        self.strokes.append(Stroke(self.cover(points), colour, width, dashes))

    def fill(self, outlines: ArrayLike, colour: Any, edge: Any = "none", behind: bool = False) -> None:
        """One polygon, or many with as many corners each."""
        corners = self.cover(outlines)
        shapes = Shapes(corners.reshape(-1, *corners.shape[-2:]), colour, edge)
        (self.backdrop if behind else self.shapes).append(shapes)

    def text(
        self,
        at: Sequence[float] | np.ndarray,
        text: str,
        size: float = NOTE_SIZE,
        align: str = "center",
        colour: str = INK,
        angle: float = 0,
    ) -> None:
        """`at` is halfway up the text, on the side that `align` names."""
        box = (SQUARE / 2 + (0.5 - ANCHORS[align], 0)) * extent(text, size)
        self.cover(Affine2D().rotate_deg(angle).transform(box) + at)
        self.texts.append(
            {"x": at[0], "y": at[1], "text": text, "size": size, "ha": align, "color": colour}
            | {"rotation": angle}
        )

    def cover(self, points: ArrayLike) -> np.ndarray:
        """Widen the sheet to hold these points."""
        array = np.asarray(points, float)
        flat = array.reshape(-1, 2)
        self.low = np.minimum(self.low, flat.min(axis=0, initial=np.inf))
        self.high = np.maximum(self.high, flat.max(axis=0, initial=-np.inf))
        return array

    def figure(self, ax: Axes | None = None) -> Figure:
        """A new figure of the sheet's own size, or the figure of `ax`, with the sheet scaled to fit it."""
        low, high = self.low - MARGIN, self.high + MARGIN
        if ax is None:
            figure = NotebookFigure(tuple((high - low) / POINTS_PER_INCH), facecolor="white")
            figure.set_layout_engine("none")
            ax = figure.add_axes((0, 0, 1, 1))
        ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
        ax.set_axis_off()
        self.draw(ax, ax.transData, overhangs=False)
        return ax.figure.figure

    def draw(self, ax: Axes, transform: Transform, overhangs: bool) -> None:
        """`transform` leads from the sheet to the display. A layout makes room for text that `overhangs`."""
        placed: dict[str, Any] = {"transform": transform, "clip_on": False, "in_layout": False}
        lines = LineCollection(
            [stroke.points for stroke in self.strokes],
            colors=[stroke.colour for stroke in self.strokes],
            linewidths=[stroke.width for stroke in self.strokes],
            linestyles=[(0, stroke.dashes) for stroke in self.strokes] or "solid",
            joinstyle="round",
            **placed,
        )
        below, above = (
            [_polygons(shapes, placed) for shapes in layer] for layer in (self.backdrop, self.shapes)
        )
        lettering: dict[str, Any] = {
            "va": "center",
            "rotation_mode": "anchor",
            "linespacing": LINE_SPACING - 0.1,
        }
        texts = [
            Text(**text, **lettering, family=list(families()), **LITERAL, **placed) for text in self.texts
        ]
        for text in texts:
            text.set_in_layout(overhangs)
        for artist in (_Scaler(transform, lines, texts), *below, lines, *above, *texts):
            artist.set_zorder(10)
            ax.add_artist(artist)


def _polygons(shapes: Shapes, placed: dict[str, Any]) -> PolyCollection:
    return PolyCollection(
        shapes.outlines,  # type: ignore[arg-type]
        facecolors=shapes.fill,
        edgecolors=shapes.edge,
        linewidths=0.5,
        rasterized=len(shapes.outlines) > MOST_VECTORS,
        snap=False,
        **placed,
    )


class _Scaler(Artist):
    """Drawn first. It keeps text and lines in proportion, whatever size a layout gives the Axes."""

    def __init__(self, transform: Transform, lines: LineCollection, texts: list[Text]) -> None:
        super().__init__()
        self.set_in_layout(False)
        self.sheet_to_display, self.lines, self.texts, self.scale = transform, lines, texts, 1.0
        self.widths = np.array(lines.get_linewidth())
        self.sizes = np.array([text.get_fontsize() for text in texts])

    def draw(self, renderer: Any) -> None:
        origin, corner = self.sheet_to_display.transform([(0, 0), (1, 1)])
        scale = np.abs(corner - origin).min() / renderer.points_to_pixels(1)
        if not np.isclose(scale, self.scale):
            self.scale = scale
            self.lines.set_linewidth(self.widths * scale)
            for text, size in zip(self.texts, self.sizes * scale, strict=True):
                text.set_fontsize(max(size, 1))


def rounded(centre: ArrayLike, half: ArrayLike, radius: float = np.inf) -> np.ndarray:
    """The outline of a box with round corners: by default as round as can be."""
    radius = min(radius, *np.broadcast_to(half, 2))
    angles = (np.linspace(0, np.pi / 2, 7) + np.pi / 2 * np.arange(2, 6)[:, None])[..., None]
    arcs = radius * np.concatenate([np.cos(angles), np.sin(angles)], axis=-1)
    return ((SQUARE * (np.asarray(half) - radius))[:, None] + arcs).reshape(-1, 2) + centre
