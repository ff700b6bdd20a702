"""The time and memory that the default method needs. benchmarks/plans.py checks both."""

from __future__ import annotations

from collections.abc import Sequence

from causaldask.ensemble.default import batches
from causaldask.execution import layout
from causaldask.execution.cleaning import batch_rows
from causaldask.execution.layout import Spans
from causaldask.learners.pooled.baseline import ALL_PAIRS, RUNNERS_UP
from causaldask.learners.pooled.members import MOST_RIDGE_COLUMNS
from causaldask.stats.toeplitz import MANY_ENDS, NARROW


def rough_seconds(size: int, lags: int, rows: int, replicates: int) -> float:
    """Of CPU time, without `hidden`. Fitted on 23 shapes of a sparse system, all but one within 25%."""
    is_long, width = rows > batches.sample_rows(size), size * (lags + 2)
    sampled = batches.surveyed_rows(size) if is_long else rows
    on_the_sample = sampled * (2.2e-7 * size + 1.5e-8 * width + 1.3e-10 * size * width)
    on_all_rows = is_long * rows * (2.7e-8 * size + 1.2e-11 * size * width)
    ridge = 1.9e-10 * (size * lags) ** 3 * (size * lags <= MOST_RIDGE_COLUMNS)
    learning = 0.026 + 3.5e-3 * size + on_the_sample + ridge + 7.9e-7 * _listed(size) * (lags + 2)
    # A replicate needs no preprocessing and no proposals, which are half of the work.
    return on_all_rows + learning * (1 + replicates / 2)


def _listed(size: int) -> int:
    """The pairs whose evidence is kept."""
    return size**2 if size <= ALL_PAIRS else 4 * RUNNERS_UP * size


def footprint(
    size: int, lags: int, parts: Sequence[Spans], learners: int, all_rows: bool, cores: int
) -> tuple[float, float]:
    """Bytes: at the peak of a run on that many threads, and of its largest task, counted from its arrays.

    `all_rows` says that no season or condition picks among the rows.
    """
    rows, width = sum(map(layout.length, parts)), size * (lags + 2)
    is_long, members = rows > batches.sample_rows(size), len({span.member for part in parts for span in part})
    runs = (members + is_long * (len(parts) + rows // batch_rows(size))) if all_rows else rows
    ends = 2 * (lags + 2) * runs
    layer = 8 * width * min(size + ends // len(parts), width)
    gram = 8 * width**2 if width <= NARROW or ends > MANY_ENDS else layer
    sample = 8 * size * (batches.surveyed_rows(size) if is_long else rows)
    batch = 8 * size * min(rows, batch_rows(size))
    survey = 5 * min(8 * size * rows, batches.SURVEYED * batch, max(batch, 2**26))
    by_pair = size**2 * (40 + 4 * lags) + _listed(size) * (
        250 + 100 * (lags + 1) + 10 * learners * len(parts)
    )
    learning = gram + (3 + cores) * sample + by_pair
    if not is_long:
        return max(survey, learning, gram + layer + 2 * sample), max(survey, learning - (cores - 1) * sample)
    pool = layer * len(parts)
    pooling = gram + 2 * sample + pool + cores * (3 * batch + 2 * layer)
    return max(survey, pooling, learning + gram + pool), max(
        survey, learning + gram + pool - (cores - 1) * sample
    )
