"""Each learner's ballots over the partitions: when did a link hold?"""

from __future__ import annotations

import json
from typing import NamedTuple

import numpy as np
import xarray as xr
from matplotlib.colors import LinearSegmentedColormap

from causaldask.discovery import tables
from causaldask.discovery.figures.key import Group, add_key, ramp, swatch
from causaldask.discovery.figures.lettering import extent, fitted
from causaldask.discovery.figures.links import by_pair
from causaldask.discovery.figures.sheet import SQUARE, Sheet
from causaldask.ensemble.findings import ABSTAINS, share_in_favour
from causaldask.output.style import FAINT, INK, MUTED, NAME_SIZE, NOTE_SIZE

WIDTH, ROW, GAP, TITLE_SIZE = 300, 8.5, 6, 8
MOST_ROWS, MOST_COLUMNS, PERIODS = 75, 100, 6
SHADES = LinearSegmentedColormap.from_list("votes", ["#DDDDDD", "#00614A"])


class Subject(NamedTuple):
    """What was voted on. Its ballots are those of (cause, effect)."""

    cause: int
    effect: int
    mark: str = "→"
    kept: bool = True


def votes_sheet(dataset: xr.Dataset) -> Sheet:
    voted = (dataset["ballot"].values != ABSTAINS).any(axis=(1, 2, 3))
    dataset = dataset.isel(learner=voted) if voted.any() else dataset
    learners, ballots = fitted(dataset["learner"].values, 24), dataset["ballot"].values
    everything = [*_in_graph(dataset), *_passing(dataset)]
    subjects = everything[: max(MOST_ROWS // max(len(learners), 2), 1)]
    sheet, partitions = Sheet(), ballots.shape[1]
    if not subjects:
        sheet.text((0, 0), "No directed link found.", NAME_SIZE)
        return sheet
    groups = np.array_split(np.arange(partitions), min(partitions, MOST_COLUMNS))
    rows = dataset["partition_rows"].values
    bounds = WIDTH * (np.append(0, np.cumsum(rows)) / rows.sum())
    cuts = bounds[[*(group[0] for group in groups), -1]]
    titles = _titles(subjects, fitted(dataset["cause"].values, 32))
    pitch, abstentions = max(ROW * len(learners), extent(titles[0], TITLE_SIZE)[1]) + GAP, False
    for number, (subject, title) in enumerate(zip(subjects, titles, strict=True)):
        sheet.text((-6, -number * pitch), title, TITLE_SIZE, "right", INK if subject.kept else MUTED)
        cast = ballots[:, :, subject.cause, subject.effect].T
        shares = np.stack([share_in_favour(cast[group]) for group in groups], axis=1)
        abstentions |= bool(np.isnan(shares).any())
        for row, (learner, share) in enumerate(zip(learners, shares, strict=True)):
            _draw_row(sheet, ROW * ((len(learners) - 1) / 2 - row) - number * pitch, cuts, share, learner)
    _draw_times(sheet, dataset, bounds, -(len(subjects) - 0.5) * pitch)
    merged = len(groups) < partitions
    notes = {
        f"Each cell pools up to {len(groups[0])} of {partitions:,} partitions.": merged,
        "A link in brackets is not in the graph, but won some period.": not subjects[-1].kept,
        f"Showing {len(subjects)} of {len(everything):,} links.": len(subjects) < len(everything),
    }
    add_key(sheet, [_key(merged, abstentions)], " ".join(note for note, holds in notes.items() if holds))
    return sheet


def _in_graph(dataset: xr.Dataset) -> list[Subject]:
    """The graph's links, strongest first."""
    edge, links = dataset["edge"].values, []
    same_step_votes = json.loads(dataset.attrs["settings"])["method"] == "auto"
    for link in by_pair(dataset):
        # The ballots on an undirected link are in whichever of its two cells holds no edge.
        free = [pair for pair in (link[:2], link[1::-1]) if not edge[pair]]
        if link.directed:
            links.append(Subject(link.cause, link.effect))
        elif same_step_votes and free:
            links.append(Subject(*free[0], mark="○\N{EN DASH}○"))
    return links


def _passing(dataset: xr.Dataset) -> list[Subject]:
    """Links that won some period but are not in the graph, the longest held first."""
    position = {name: at for at, name in enumerate(dataset["cause"].values)}
    held = tables.history(dataset, PERIODS).mean(axis=1).sort_values(ascending=False, kind="stable")
    linked = dataset["edge"].values | dataset["undirected"].values
    pairs = [(position[cause], position[effect]) for cause, effect in held.index]
    return [Subject(*pair, kept=False) for pair in pairs if not linked[pair]]


def _titles(subjects: list[Subject], names: list[str]) -> list[str]:
    gap = "\n" if max(len(names[each.cause] + names[each.effect]) for each in subjects) > 31 else " "
    titles = (f"{names[each.cause]}{gap}{each.mark} {names[each.effect]}" for each in subjects)
    return [title if each.kept else f"({title})" for each, title in zip(subjects, titles, strict=True)]


def _draw_row(sheet: Sheet, y: float, cuts: np.ndarray, shares: np.ndarray, learner: str) -> None:
    """Cells lie between `cuts`: apart where they are wide enough, else without a seam."""
    apart, half = len(shares) <= 60, ROW / 2 - 0.6
    xs = (cuts[:-1] + np.diff(cuts) / 2)[:, None] + (np.diff(cuts) / 2 - 0.3 * apart)[:, None] * SQUARE[:, 0]
    cells, voted = np.stack(np.broadcast_arrays(xs, y + half * SQUARE[:, 1]), axis=-1), ~np.isnan(shares)
    if not voted.all():
        sheet.fill(SQUARE * (WIDTH / 2 - 0.6, half - 0.3) + (WIDTH / 2, y), "white", FAINT, behind=True)
    if voted.any():
        sheet.fill(cells[voted], SHADES(shares[voted]), "none" if apart else "face")
    sheet.text((WIDTH + 5, y), learner, 6.5, "left", MUTED)


def _draw_times(sheet: Sheet, dataset: xr.Dataset, bounds: np.ndarray, y: float) -> None:
    """As many starts of partitions as fit, and the end of the last. Where times repeat, a count."""
    times = [*map(str, dataset["partition_start"].values), str(dataset["partition_end"].values[-1])]
    if len(set(times[:-1])) < len(times) - 1:
        times = list(map(str, range(len(times))))
        sheet.text((WIDTH / 2, y - 22), "Partitions, member after member", colour=MUTED)
    room = max(extent(time, NOTE_SIZE)[0] for time in (times[0], times[-1])) + 14
    sheet.line([(0, y), (WIDTH, y)], MUTED)
    last = -np.inf
    for time, x in zip(times, bounds, strict=True):
        if x in (bounds[0], bounds[-1]) or min(x - last, WIDTH - x) >= room:
            sheet.line([(x, y), (x, y - 3)], MUTED)
            sheet.text((x, y - 10), time)
            last = x


def _key(merged: bool, abstentions: bool) -> Group:
    entries = [swatch("in favour", SQUARE, SHADES(1.0)), swatch("against", SQUARE, SHADES(0.0))]
    if merged:
        entries = [ramp("all against", "all in favour", SHADES(np.linspace(0, 1, 33)))]
    return Group("Ballots", entries + [swatch("abstains", SQUARE, "white")] * abstentions)
