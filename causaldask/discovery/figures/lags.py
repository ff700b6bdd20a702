"""The lag-by-lag graph: a row for each variable, a column for each step, and the links into the present."""

from __future__ import annotations

import numpy as np
import xarray as xr

from causaldask.discovery.figures.arrows import arrow_key, draw_link, top_strength
from causaldask.discovery.figures.key import add_key
from causaldask.discovery.figures.lettering import fitted
from causaldask.discovery.figures.links import by_lag, strongest
from causaldask.discovery.figures.routing import Boxes, route
from causaldask.discovery.figures.sheet import SQUARE, Sheet, rounded
from causaldask.output.style import MUTED, NAME_SIZE, PANEL

MOST_COLUMNS = 9
DOT = 3.5


def lags_sheet(dataset: xr.Dataset) -> Sheet:
    links, drawn, caption = strongest(by_lag(dataset), dataset.sizes["cause"])
    links.sort(key=lambda link: link.cause != link.effect)
    lags = list(range(dataset.sizes["lag"]))
    if len(lags) > MOST_COLUMNS:
        lags = sorted({0, 1, *(link.lags[0] for link in links)})
        caption += " Lags without a link are left out." * (len(lags) < dataset.sizes["lag"])
    pitch = float(np.clip(360 / len(drawn), 20, 56))
    stride = float(np.clip(max(300, 0.5 * pitch * len(drawn)) / max(len(lags) - 1, 1), 36, 200))
    xs, ys = -stride * np.arange(len(lags)), -pitch * np.arange(len(drawn))
    centres = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)

    def node(variable: int, lag: int) -> int:
        return drawn.index(variable) * len(lags) + lags.index(lag)

    pairs = [(node(link.cause, link.lags[0]), node(link.effect, 0)) for link in links]
    liked = [_to_the_right(*centres[list(pair)]) for pair in pairs]
    sheet, top = Sheet(), top_strength(links)
    curves = route(Boxes(centres, np.full_like(centres, DOT)), pairs, liked, _beyond_the_present)
    for link, curve in zip(links, curves, strict=True):
        draw_link(sheet, curve, link, top)
    sheet.fill([rounded(centre, DOT) for centre in centres], "white", MUTED)
    left, right, above = sheet.low[0] - 6, sheet.high[0] + 6, max(sheet.high[1], pitch / 2) + 9
    bands = [SQUARE * ((right - left) / 2, pitch / 2) + ((left + right) / 2, y) for y in ys[::2]]
    sheet.fill(bands, PANEL, behind=True)
    names = fitted(dataset["cause"].values[drawn], *((24, 2) if pitch > 26 else (32, 1)))
    for y, name in zip(ys, names, strict=True):
        sheet.text((left - 5, y), name, NAME_SIZE, "right")
        if len(names) > 12:
            sheet.text((right + 5, y), name, NAME_SIZE, "left")
    for x, lag in zip(xs, lags, strict=True):
        sheet.text((x, above), f"t\N{MINUS SIGN}{lag}" if lag else "t", NAME_SIZE)
    add_key(sheet, arrow_key(links, top), caption)
    return sheet


def _beyond_the_present(curves: np.ndarray) -> np.ndarray:
    """Only same-step links may pass to the right of the last column."""
    return curves[..., 0] * (curves[0, 0, 0] < 0)


def _to_the_right(start: np.ndarray, end: np.ndarray) -> float:
    """Same-step links bow out of the grid."""
    drop = start[1] - end[1]
    return 0.0 if start[0] != end[0] else float(np.sign(drop) * 2 * (6 + 3 * abs(drop) ** 0.5) / abs(drop))
