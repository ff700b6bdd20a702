"""How a series is cut in time. No cut depends on how the series is stored."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from causaldask.errors import InputError
from causaldask.io.series import Series, Span
from causaldask.options.blocks import BlockSize

Spans = tuple[Span, ...]


def equal_parts(lengths: Sequence[int], count: int) -> list[Spans]:
    """`count` partitions, each a group of whole members or a part of one."""
    members = len(lengths)
    if count > sum(lengths):
        raise InputError(f"{count:,} partitions are too many for {sum(lengths):,} rows")
    if count <= members:
        groups = pairwise(_cuts(members, count))
        return [tuple(Span(member, 0, lengths[member]) for member in range(*group)) for group in groups]
    shares = [stop - start for start, stop in pairwise(_cuts(count, members))]
    return [
        (Span(member, start, stop),)
        for member, (length, share) in enumerate(zip(lengths, shares, strict=True))
        for start, stop in pairwise(_cuts(length, min(share, length)))
    ]


def blocks(lengths: Sequence[int], rows: int) -> list[Span]:
    """Blocks of `rows` from the start of each member, so that appended rows move no earlier cut.

    A remainder of under half a block joins the block before it.
    """
    return [
        Span(member, start, stop)
        for member, length in enumerate(lengths)
        for start, stop in pairwise([0, *range(rows, length - rows // 2 + 1 - (rows == 1), rows), length])
    ]


def rows_in(size: BlockSize, series: Series) -> int:
    if size.unit == "rows":
        return int(size.amount)
    if size.unit == "bytes":
        return max(int(size.amount) // (8 * len(series.names)), 1)
    return series.rows_in(str(size))


def latest(parts: list[Spans], lengths: Sequence[int], rows: int) -> list[Spans]:
    """The partitions that reach into the last `rows` of their member."""
    return [part for part in parts if any(span.stop > lengths[span.member] - rows for span in part)]


def from_the_end(parts: list[Spans], lengths: Sequence[int], rows: int) -> list[Spans]:
    """Move partitions of the first `rows` of each member to its last `rows`."""
    skipped = [max(length - rows, 0) for length in lengths]
    return [
        tuple(Span(m, start + skipped[m], stop + skipped[m]) for m, start, stop in part) for part in parts
    ]


def without_latest(series: Series, share: float) -> Series:
    """All but the latest share of each member. Nothing that is given this series can read the rest."""
    members = (
        member._replace(stop=member.stop - min(round(rows * share), rows - 1))
        for member, rows in zip(series.members, series.lengths, strict=True)
    )
    return replace(series, members=tuple(members))


def length(spans: Sequence[Span]) -> int:
    return sum(span.stop - span.start for span in spans)


def lengths_of(spans: Sequence[Span]) -> np.ndarray:
    return np.array([span.stop - span.start for span in spans])


def power_of_two(at_least: float) -> int:
    """Sizes that follow the length of a series are rounded so, and change only when it doubles."""
    return 1 << max(int(at_least) - 1, 0).bit_length()


def _cuts(total: int, count: int) -> list[int]:
    return [total * index // count for index in range(count + 1)]
