"""Tasks that train: a model per block, and one forest on all blocks to compare them with."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np

from causaldask.errors import InputError
from causaldask.execution import layout, limits
from causaldask.execution.graph import Keep, Node
from causaldask.execution.layout import Spans
from causaldask.execution.reading import Reader
from causaldask.execution.store import digest
from causaldask.forecasting.models.model import Model
from causaldask.forecasting.models.training import FEWEST_ROWS, train
from causaldask.forecasting.tasks.design import Design
from causaldask.io import Series, Span
from causaldask.options.blocks import BlockSize

MOST_BLOCKS = 10_000
_BASELINE_VALUES = 300_000


def usual_rows(series: Series, design: Design) -> int:
    """Every model predicts every row, so blocks grow with the record, as far as memory allows."""
    most = layout.power_of_two(max(2**23 / max(len(series.names), design.width), 4096))
    return min(layout.power_of_two(max(sum(series.lengths) / 16, 2**17)), most)


def cut(series: Series, design: Design, size: BlockSize | None) -> list[Spans]:
    """Blocks of consecutive rows. Members shorter than a block share one."""
    rows = layout.rows_in(size, series) if size else usual_rows(series, design)
    if rows < FEWEST_ROWS + design.reach and size:
        raise InputError(
            f"a block of {size} holds {rows:,} rows, and a model needs {FEWEST_ROWS + design.reach:,}: "
            "give a larger block size"
        )
    if (count := sum(series.lengths) // rows) > MOST_BLOCKS:
        raise InputError(f"that makes {count:,} blocks, and the limit is {MOST_BLOCKS:,}: use larger ones")
    _check_memory(min(rows, sum(series.lengths)), design, "give a smaller block size")
    blocks, held = list[list[Span]](), 0
    for span in layout.blocks(series.lengths, rows):
        if not blocks or held + span.stop - span.start > rows:
            blocks, held = [*blocks, []], 0
        blocks[-1].append(span)
        held += span.stop - span.start
    return [tuple(block) for block in blocks]


def train_block(reader: Reader, design: Design, spans: Spans, kind: str, seed: int) -> Node:
    own_seed = _seed(seed, spans[0])
    drifting = [i for i, (name, _) in enumerate(design.features) if design.drifts and name == design.target]
    return reader.graph.task(
        f"train-{kind}",
        partial(_train, kind, len(design.classes), own_seed, drifting=drifting),
        *(_examples(reader, design, span, 1, seed) for span in spans),
        settings=(own_seed, version("scikit-learn")),
        keep=Keep(Model, f"model/{kind}/{spans[0].member}/{spans[0].start}+{layout.length(spans)}"),
    )


def baseline_share(series: Series, design: Design, rows: int | None) -> float:
    """The share of the training rows that the baseline forest gets."""
    total = sum(series.lengths)
    rows = min(max(_BASELINE_VALUES // design.width, 2000) if rows is None else rows, total)
    _check_memory(rows, design, "give the baseline fewer rows")
    return rows / total


def train_baseline(reader: Reader, design: Design, share: float, seed: int) -> Node:
    """It takes rows with gaps too, so that it predicts wherever the ensemble does."""
    spans = layout.blocks(reader.series.lengths, usual_rows(reader.series, design))
    return reader.graph.task(
        "train-baseline",
        partial(_train, "forest", len(design.classes), seed % 2**32, validate=False),
        *(_examples(reader, design, span, share, seed, gaps=True) for span in spans),
        settings=(seed, version("scikit-learn")),
        keep=Keep(Model, "baseline"),
    )


def _check_memory(rows: int, design: Design, advice: str) -> None:
    limits.check_memory(32 * rows * design.width, advice)


def _seed(seed: int, span: Span) -> int:
    return int(digest(seed, span[:2]), 16) % 2**32


def _examples(
    reader: Reader, design: Design, span: Span, share: float, seed: int, gaps: bool = False
) -> Node:
    series = reader.series
    reading = series.names, series.missing, series.season, series.clock(span)
    return reader.graph.task(
        "samples",
        partial(_choose, design, span, share, _seed(seed, span), gaps),
        reader.series_node,
        reader.rows(design.reads(series, span)),
        settings=reader.graph.store and (design.key, span, share, seed, gaps, reading),
    )


def _choose(
    design: Design, span: Span, share: float, seed: int, gaps: bool, series: Series, raw: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    samples = design.samples(series, span, raw)
    # A flag that one piece of the record shows and another hides is no class.
    chosen = samples.y >= 0 if design.classes else ~np.isnan(samples.y)
    if share < 1:
        chosen &= np.random.default_rng(seed).random(len(chosen)) < share
    if not gaps:
        chosen &= samples.complete
    return samples.x[chosen], samples.y[chosen]


def _train(kind: str, classes: int, seed: int, *pieces: Sequence[np.ndarray], **settings: Any) -> Model:
    x, y = (np.concatenate(arrays) for arrays in zip(*pieces, strict=True))
    return train(kind, x, y, classes, seed, **settings)
