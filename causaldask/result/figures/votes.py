"""Each learner's ballots over the partitions: when did a link hold?"""

from __future__ import annotations

import numpy as np
import xarray as xr
from matplotlib.colors import LinearSegmentedColormap

from causaldask.result import tables
from causaldask.result.figures.key import Group, add_key, ramp, swatch
from causaldask.result.figures.lettering import extent, fitted
from causaldask.result.figures.links import by_pair
from causaldask.result.figures.sheet import SQUARE, Sheet
from causaldask.result.figures.style import INK, MUTED, NAME_SIZE, NOTE_SIZE
from causaldask.voting.findings import share_in_favour

WIDTH, ROW, GAP = 300, 8.5, 6
MOST_ROWS, MOST_COLUMNS, PERIODS = 75, 100, 6
SHADES = LinearSegmentedColormap.from_list("votes", ["#DDDDDD", "#00614A"]).with_extremes(bad="white")


def votes_sheet(dataset: xr.Dataset) -> Sheet:
    learners, ballots = fitted(dataset["learner"].values, 24), dataset["ballot"].values
    pairs, total = _pairs(dataset, max(MOST_ROWS // max(len(learners), 2), 1))
    sheet = Sheet()
    if not pairs:
        sheet.text((0, 0), "No directed link won the vote, overall or in any period.", NAME_SIZE)
        return sheet
    groups = np.array_split(np.arange(ballots.shape[1]), min(ballots.shape[1], MOST_COLUMNS))
    bounds = (
        np.append(0, np.cumsum(dataset["partition_rows"].values)) / dataset["partition_rows"].values.sum()
    )
    bounds *= WIDTH
    lefts, rights = bounds[[group[0] for group in groups]], bounds[[group[-1] + 1 for group in groups]]
    middles, halves = (lefts + rights) / 2, (rights - lefts) / 2 - 0.3 * (len(groups) <= 60)
    names, block, unvoted = fitted(dataset["cause"].values, 32), ROW * len(learners), False
    titles = [f"{names[cause]} → {names[effect]}" for cause, effect in pairs]
    if max(map(len, titles)) > 34:
        titles = [f"{names[cause]}\n→ {names[effect]}" for cause, effect in pairs]
    pitch = max(block, extent(titles[0], NOTE_SIZE + 0.5)[1]) + GAP
    for number, (cause, effect) in enumerate(pairs):
        middle, kept = -number * pitch, bool(dataset["edge"].values[cause, effect])
        title = titles[number] if kept else f"({titles[number]})"
        sheet.text((-6, middle), title, NOTE_SIZE + 0.5, "right", INK if kept else MUTED)
        cast = ballots[:, :, cause, effect].T
        shares = np.stack([share_in_favour(cast[group]) for group in groups], axis=1)
        unvoted |= bool(np.isnan(shares).any())
        for row, (learner, share) in enumerate(zip(learners, shares, strict=True)):
            y = middle + block / 2 - ROW * (row + 0.5)
            xs = middles[:, None] + halves[:, None] * SQUARE[:, 0]
            cells = np.stack(np.broadcast_arrays(xs, y + (ROW / 2 - 0.6) * SQUARE[:, 1]), axis=-1)
            sheet.fill(cells, SHADES(share), "face" if len(groups) > 60 else "none")
            sheet.text((WIDTH + 5, y), learner, 6.5, "left", MUTED)
    _draw_times(sheet, dataset, bounds, -(len(pairs) - 0.5) * pitch)
    merged = len(groups) < ballots.shape[1]
    notes = {
        f"Each cell pools up to {len(groups[0])} of {ballots.shape[1]:,} partitions.": merged,
        "A link in brackets is not in the graph, but held for a time.": not all(
            dataset["edge"].values[pair] for pair in pairs
        ),
        f"Showing {len(pairs)} of {total:,} links.": len(pairs) < total,
    }
    add_key(sheet, [_key(merged, unvoted)], " ".join(note for note, holds in notes.items() if holds))
    return sheet


def _pairs(dataset: xr.Dataset, most: int) -> tuple[list[tuple[int, int]], int]:
    """The strongest edges, then the pairs that carried only some period; and how many there are in all."""
    edges = [link[:2] for link in by_pair(dataset) if link.directed]
    position = {name: at for at, name in enumerate(dataset["cause"].values)}
    held = tables.history(dataset, PERIODS).mean(axis=1).sort_values(ascending=False, kind="stable")
    kept = dataset["edge"].values
    passing = [pair for c, e in held.index if not kept[pair := (position[c], position[e])]]
    shown = edges[: max(most - len(passing), most - most // 4)]
    return [*shown, *passing][:most], len(edges) + len(passing)


def _draw_times(sheet: Sheet, dataset: xr.Dataset, bounds: np.ndarray, y: float) -> None:
    """As many starts of partitions as fit, and the end of the last."""
    times = [*map(str, dataset["partition_start"].values), str(dataset["partition_end"].values[-1])]
    room = max(extent(time, NOTE_SIZE)[0] for time in (times[0], times[-1])) + 14
    sheet.line([(0, y), (WIDTH, y)], MUTED)
    last = -np.inf
    for time, x in zip(times, bounds, strict=True):
        if x in (bounds[0], bounds[-1]) or min(x - last, WIDTH - x) >= room:
            sheet.line([(x, y), (x, y - 3)], MUTED)
            sheet.text((x, y - 10), time)
            last = x


def _key(merged: bool, unvoted: bool) -> Group:
    entries = [swatch("in favour", SQUARE, SHADES(1.0)), swatch("against", SQUARE, SHADES(0.0))]
    if merged:
        entries = [ramp("all against", "all in favour", SHADES(np.linspace(0, 1, 33)))]
    return Group("Ballots", entries + [swatch("abstains", SQUARE, "white")] * unvoted)
