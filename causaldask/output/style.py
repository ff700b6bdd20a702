"""What all figures share: a colour-blind safe palette, a Figure that needs no screen, and saving."""

from __future__ import annotations

from io import BytesIO
from pathlib import Path
from typing import IO, Any

from matplotlib import rc_context
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

# After Okabe and Ito. The three differ for every common kind of colour blindness.
POSITIVE, NEGATIVE, UNSIGNED = "#D55E00", "#0072B2", "#4D4D4D"
INK, MUTED, FAINT, PANEL = "#1A1A1A", "#666666", "#C8C8C8", "#F3F3F3"
DIVERGING = LinearSegmentedColormap.from_list(
    "strength", ["#003B61", NEGATIVE, "#8EC4E6", "#F7F7F7", "#F5B98A", POSITIVE, "#732B00"]
)
NAME_SIZE, NOTE_SIZE = 9.0, 7.5
POINTS_PER_INCH = 72
PRINT_DPI, MOST_PIXELS = 300, 4000
# Names are shown as they are spelled, never as mathematics.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


class NotebookFigure(Figure):
    """Unknown to pyplot, so a notebook shows it only as a cell's value, and only once."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        image = BytesIO()
        save_figure(self, image, "png", dpi=192)
        return image.getvalue(), {"width": round(96 * self.get_figwidth())}


def save_figure(figure: Figure, target: Path | IO[bytes], form: str, dpi: float = PRINT_DPI) -> None:
    """As "png", "svg" or "pdf". Text stays editable, and the same figure gives the same bytes."""
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(form)
    dpi = min(dpi, MOST_PIXELS / max(figure.get_size_inches()))
    fonts: Any = {"svg.fonttype": "none", "pdf.fonttype": 42, "text.hinting": "no_hinting"}
    with rc_context(fonts | {"svg.hashsalt": "causaldask"}):
        figure.savefig(target, format=form, dpi=dpi, metadata=undated)
