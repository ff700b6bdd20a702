"""What studies of a field do alike: choose its cells, find room to regroup it, and describe it."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import cast

import numpy as np

from causaldask import files
from causaldask.errors import InputError
from causaldask.execution.clusters.entry import may_run_elsewhere
from causaldask.execution.runs import Run
from causaldask.io.field import Field
from causaldask.io.regions import parse_regions
from causaldask.io.series import Series
from causaldask.options.preprocessing import MONTHS
from causaldask.preprocessing.cleaning import Cleaning
from causaldask.spatial.bands import Bands
from causaldask.spatial.options import FieldOptions


def plan_bands(field: Field, options: FieldOptions) -> Bands:
    boxes = [parse_regions((text,), [field.name])[0].cells(field.grid) for text in options.region]
    chosen = np.any(boxes, axis=0) if boxes else np.ones(len(field.latitude), bool)
    return Bands(field, chosen)


@contextmanager
def scratch_folder(run: Run, values: int) -> Iterator[Path | None]:
    """Keep the run's cluster up, with a folder that every worker sees, if there are values to put in it."""
    with ExitStack() as stack:
        folders = [stack.enter_context(_scratch(cast(FieldOptions, run.options), values))] if values else []
        stack.enter_context(run.connected(*folders))
        yield folders[0] if folders else None


def _scratch(options: FieldOptions, values: int) -> AbstractContextManager[Path]:
    remote = may_run_elsewhere(options)
    parent = Path(options.scratch or ("." if remote else tempfile.gettempdir())).expanduser().resolve()
    try:
        free = shutil.disk_usage(parent).free
        if free >= 4 * values and os.access(parent, os.W_OK) and parent.is_dir():
            return files.scratch_folder(parent)
        reason = f"it has {free / 1e9:.3g} GB free" if free < 4 * values else "it is no writable folder"
    except OSError as error:
        reason = str(error.strerror).lower()
    raise InputError(
        f"regrouping the field by cell needs room for {4 * values / 1e9:.3g} GB, and cannot use '{parent}' "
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
