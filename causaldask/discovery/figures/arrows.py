"""How a link is drawn: colour for its sign, width for its strength, dashes for its stability."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np
from matplotlib.ticker import MaxNLocator

from causaldask.discovery.figures.key import Entry, Group
from causaldask.discovery.figures.links import STEADINESS, Link
from causaldask.discovery.figures.sheet import Sheet, rounded
from causaldask.output.style import FAINT, MUTED, NEGATIVE, POSITIVE, UNSIGNED

DASHES = (None, (5.0, 2.2), (1.4, 2.0))
WAVELENGTH = 9
_PLAIN = Link(0, 1, (1,), np.nan, signed=False)


def colour(link: Link) -> str:
    if link.cause == link.effect:
        return FAINT
    return UNSIGNED if not link.signed else NEGATIVE if link.strength < 0 else POSITIVE


def top_strength(links: Sequence[Link]) -> float:
    """The strength that gets the widest line or the darkest colour: a round number."""
    most = max((link.size for link in links if link.cause != link.effect), default=0)
    return float(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, most)[-1]) if most else 1.0


def line_width(link: Link, top: float) -> float:
    return 0.6 + (1.2 * link.size if link.cause == link.effect else 2.8 * link.size / top)


def draw_link(sheet: Sheet, curve: np.ndarray, link: Link, top: float, ink: str | None = None) -> None:
    """`curve` has a point for about each point of length."""
    width, ink = line_width(link, top), ink or colour(link)
    left = np.append(np.cumsum(np.hypot(*np.diff(curve, axis=0).T)[::-1])[::-1], 0)
    if link.directed:
        head = min(4.5 + 1.4 * width, 0.6 * left[0])
        base = curve[np.argmin(np.abs(left - head))]
        across = (curve[-1] - base)[::-1] * (-0.45, 0.45)
        sheet.fill([curve[-1], base + across, base - across], ink)
        shaft = left >= head - 1.5
        curve, left = curve[shaft], left[shaft] - left[shaft][-1]
    else:
        inset = [np.argmin(np.abs(left - mark)) for mark in (left[0] - 2, 2)]
        sheet.fill([rounded(curve[at], 1.6 + 0.4 * width) for at in inset], "white", ink)
    points = _wavy(curve, left) if link.nonlinear else np.vstack([curve[:-1:5], curve[-1:]])
    dashes = DASHES[link.steadiness]
    # Matplotlib stretches dashes with the width of the line.
    sheet.line(points, ink, width, dashes and tuple(length / width**0.7 for length in dashes))


def _wavy(curve: np.ndarray, left: np.ndarray) -> np.ndarray:
    tangent = np.gradient(curve, axis=0)
    normal = tangent[:, ::-1] * (-1, 1) / np.hypot(*tangent.T)[:, None]
    fading = np.clip(np.minimum(left, left[0] - left) / 4, 0, 1)
    return curve + normal * (1.7 * fading * np.sin(2 * np.pi * left / WAVELENGTH))[:, None]


def arrow_key(links: Sequence[Link], top: float) -> list[Group]:
    """Explains only what the figure uses."""

    def entry(text: str, ink: str = MUTED, **changes: object) -> Entry:
        link = _PLAIN._replace(**{"strength": top / 4, **changes})  # type: ignore[arg-type]
        return Entry(text, 28, partial(_sample, link, top, ink))

    cross = [link for link in links if link.cause != link.effect]
    inks, steadiness = {colour(link) for link in links}, {link.steadiness for link in links}
    unsigned = [link for link in cross if not link.signed]
    kinds = {
        entry("positive", POSITIVE): POSITIVE in inks,
        entry("negative", NEGATIVE): NEGATIVE in inks,
        entry("no sign", UNSIGNED): bool(unsigned),
        entry("nonlinear", nonlinear=True): any(link.nonlinear for link in cross),
        entry("same step, direction unknown", directed=False): not all(link.directed for link in cross),
        entry("own past", FAINT): FAINT in inks,
    }
    sizes = (top / 4, top / 2, top) if any(link.size for link in cross) else ()
    shares = zip(STEADINESS, (1, 0.6, 0), strict=True) if steadiness - {0} else ()
    stable = [entry(f"all {STEADINESS[0]}")] * (steadiness == {0} and any(k.stability > 0 for k in links))
    return [
        Group("Link", [kind for kind, used in kinds.items() if used]),
        Group("Strength", [entry(f"{size:g}", strength=size) for size in sizes]),
        Group("Stability", [*chain(stable, (entry(text, stability=share) for text, share in shares))]),
    ]


def _sample(link: Link, top: float, ink: str, sheet: Sheet, at: np.ndarray) -> None:
    draw_link(sheet, at + np.arange(29)[:, None] * (1, 0), link, top, ink)
