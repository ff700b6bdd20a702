"""What `map` and `modes` do alike: choose a field's cells, find room to regroup it, and record the run."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

import numpy as np
from dask.base import get_scheduler

from causaldask import files
from causaldask.errors import InputError
from causaldask.execution.graph import Graph
from causaldask.execution.runs import Run, place
from causaldask.execution.store import digest
from causaldask.io import Field, Series
from causaldask.io.regions import parse_regions
from causaldask.options.preprocessing import MONTHS
from causaldask.preprocessing.cleaning import Cleaning
from causaldask.spatial.bands import BandReader, Bands
from causaldask.spatial.options import FieldOptions


def plan_bands(field: Field, options: FieldOptions) -> Bands:
    boxes = [parse_regions((text,), [field.name])[0].cells(field.grid) for text in options.region]
    chosen = np.any(boxes, axis=0) if boxes else np.ones(len(field.latitude), bool)
    return Bands(field, chosen)


@contextmanager
def workplace(
    options: FieldOptions, graph: Graph, bands: Bands, inputs: Sequence[str]
) -> Iterator[BandReader]:
    """As `common.place`, with a scratch folder that every worker sees, if the field needs one."""
    with ExitStack() as stack:
        folders = [stack.enter_context(_scratch(options, bands.scratch_values))] if bands.regrouped else []
        stack.enter_context(place(options, graph, [*inputs, *map(str, folders)]))
        yield BandReader(graph, bands, Path(folders[0]) if folders else None)


@contextmanager
def scratch_folder(run: Run, values: int) -> Iterator[Path | None]:
    """Keep the run's cluster up, with a folder that every worker sees, if there are values to put in it."""
    with ExitStack() as stack:
        folders = [stack.enter_context(_scratch(cast(FieldOptions, run.options), values))] if values else []
        stack.enter_context(run.connected(*folders))
        yield folders[0] if folders else None


def _scratch(options: FieldOptions, values: int) -> AbstractContextManager[Path]:
    remote = options.cluster or options.scheduler or hasattr(get_scheduler(), "__self__")
    parent = Path(options.scratch or ("." if remote else tempfile.gettempdir())).expanduser().resolve()
    try:
        free = shutil.disk_usage(parent).free
        if free >= 4 * values and os.access(parent, os.W_OK) and parent.is_dir():
            return files.scratch_folder(parent)
        reason = f"it has {free / 1e9:.3g} GB free" if free < 4 * values else "it is no writable folder"
    except OSError as error:
        reason = str(error.strerror).lower()
    raise InputError(
        f"regrouping the field by cell takes at least {4 * values / 1e9:.3g} GB, and cannot use '{parent}' "
        f"({reason}): name another folder with --scratch"
    )


def describe_cells(bands: Bands, used: int, cleaning: Cleaning) -> list[str]:
    lines = [line.replace("of its rows", "of its cells") for line in cleaning.describe([bands.field.name])]
    chosen = int(bands.chosen.sum())
    if chosen < len(bands.chosen):
        lines.insert(0, f"kept the {chosen:,} cells in the region")
    if used < chosen:
        lines.append(f"skipped {chosen - used:,} of {chosen:,} cells: empty, constant or with too few values")
    return lines


def describe_period(series: Series) -> str:
    """The season and the years of a study, such as "DJF, 1950-01 to 2020-12"."""
    first, stop = min(m.first for m in series.members), max(m.stop for m in series.members)
    period = f"{series.timing.label(first)} to {series.timing.label(stop - 1)}"
    if series.season is None:
        return period if series.timing.dated else f"steps {period}"
    start = next((month for month in series.season if (month - 2) % 12 + 1 not in series.season), 1)
    months = sorted(series.season, key=lambda month: (month - start) % 12)
    if len(months) > 1 and (months[-1] - start) % 12 == len(months) - 1:
        return f"{''.join(MONTHS[month - 1][0].upper() for month in months)}, {period}"
    return f"{'+'.join(MONTHS[month - 1].title() for month in months)}, {period}"


def record_run(graph: Graph, kind: str, entries: dict[str, str], attributes: dict[str, Any]) -> None:
    """List a finished run in its store, which keeps its entries from being pruned."""
    if graph.store:
        run = {"kind": kind, "finished": datetime.now(UTC).isoformat(), "entries": entries}
        typed = attributes["command"].startswith(f"causaldask {kind}")
        name = digest(attributes["inputs"], attributes["command"], typed or sorted(entries.values()))[:8]
        graph.store.record_run(name, run | {"attributes": attributes})
