"""Tasks that train: a model per block, and one forest on all blocks to compare them with."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from importlib.metadata import version

import numpy as np

from causaldask.errors import InputError
from causaldask.execution import layout, limits
from causaldask.execution.graph import Keep, Node
from causaldask.execution.layout import Spans
from causaldask.execution.reading import Reader
from causaldask.execution.store import digest
from causaldask.forecasting.design import Design
from causaldask.forecasting.models.examples import FEWEST_ROWS, ColumnRoles, Examples
from causaldask.forecasting.models.model import BlockModel
from causaldask.forecasting.models.training import train
from causaldask.io.series import Series, Span
from causaldask.options.blocks import BlockSize
from causaldask.preprocessing.cleaning import without_flags

MOST_BLOCKS = 10_000
_BASELINE_VALUES = 300_000


def usual_rows(series: Series, design: Design) -> int:
    """Every model predicts every row, so blocks grow with the record, as far as memory allows."""
    most = layout.power_of_two(max(2**23 / max(len(series.names), design.width, len(design.leads)), 4096))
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
    return reader.graph.task(
        f"train-{kind}",
        partial(_train, kind, design.roles, len(design.classes), own_seed, True),
        *(examples_task(reader, design, span) for span in spans),
        settings=(own_seed, version("scikit-learn")),
        keep=Keep(BlockModel, f"model/{kind}/{spans[0].member}/{spans[0].start}+{layout.length(spans)}"),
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
        partial(_train, "forest", ColumnRoles.plain(design.width), len(design.classes), seed % 2**32, False),
        *(examples_task(reader, design, span, share, seed, gaps=True) for span in spans),
        settings=(seed, version("scikit-learn")),
        keep=Keep(BlockModel, "baseline"),
    )


def _check_memory(rows: int, design: Design, advice: str) -> None:
    limits.check_task_memory(32 * rows * (design.width + 2 * len(design.leads) * design.outputs), advice)


def _seed(seed: int, span: Span) -> int:
    return int(digest(seed, span[:2]), 16) % 2**32


def examples_task(
    reader: Reader, design: Design, span: Span, share: float = 1, seed: int = 0, gaps: bool = False
) -> Node:
    """A random `share` of the samples that have a target. With `gaps`, those that lack a feature too."""
    series = reader.series
    reading = series.names, series.missing, series.season, series.clock(span)
    return reader.graph.task(
        "samples",
        partial(_examples, design, span, share, _seed(seed, span), gaps),
        reader.series_node,
        reader.rows(design.reads(series, span)),
        settings=reader.graph.store and (design.key, span, share, seed, gaps, reading),
    )


def joined(pieces: Sequence[Examples]) -> Examples:
    """In time order, so that members that share a forcing do not tell each other's future."""
    order = np.argsort(np.concatenate([piece.positions for piece in pieces]), kind="stable")
    return Examples(*(np.concatenate(arrays).take(order, axis=0) for arrays in zip(*pieces, strict=True)))


def _examples(
    design: Design, span: Span, share: float, seed: int, gaps: bool, series: Series, raw: np.ndarray
) -> Examples:
    read = design.reads(series, span)
    samples = design.samples(series, span, read, without_flags(series, raw)[0])
    # A flag that one piece of the record shows and another hides is no class.
    y = np.where(samples.y >= 0, samples.y, np.nan) if design.classes else samples.y
    chosen = ~np.isnan(y).all(axis=1)
    if share < 1:
        chosen &= np.random.default_rng(seed).random(len(y)) < share
    if not gaps:
        chosen &= samples.complete
    return Examples(
        samples.x[chosen],
        y[chosen],
        samples.normal[chosen],
        samples.latest[chosen],
        samples.positions[chosen],
    )


def _train(
    kind: str, roles: ColumnRoles, classes: int, seed: int, validate: bool, *pieces: Examples
) -> BlockModel:
    return train(kind, joined(pieces), roles, classes, seed, validate)
