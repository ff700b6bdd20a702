"""Turn raw rows into clean values, with a record of what that took."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, TypeVar

import numpy as np

from causaldask.io import Cleaning, Series, Span
from causaldask.stats.moments import column_means

Mergeable = TypeVar("Mergeable", bound=Any)


def merge(*parts: Mergeable) -> Mergeable:
    return reduce(add, parts)


@dataclass(frozen=True)
class Rows:
    """Clean values, and the steps at which an effect may be sampled (None for all)."""

    values: np.ndarray
    in_season: np.ndarray | None
    cleaning: Cleaning


def prepare(series: Series, span: Span, raw: np.ndarray, anomalies: bool) -> Rows:
    """May change `raw`."""
    values, cleaning = series.clean(raw, span, anomalies, jointly=True)
    if len(series.lengths) > 1:
        values -= column_means(values)
    return Rows(values, series.in_season(span), cleaning)


def end_to_end(arrays: Sequence[np.ndarray], gap: int, filler: float = np.nan) -> np.ndarray:
    """Separate realisations as one array, `gap` empty rows apart so that no lag spans two."""
    if len(arrays) == 1:
        return arrays[0]
    between = np.full((gap, *arrays[0].shape[1:]), filler, arrays[0].dtype)
    return np.concatenate([piece for array in arrays for piece in (between, array)][1:])


def join(pieces: Sequence[Rows], gap: int) -> Rows:
    seasons = [piece.in_season for piece in pieces if piece.in_season is not None]
    return Rows(
        end_to_end([piece.values for piece in pieces], gap),
        end_to_end(seasons, gap, False) if seasons else None,
        merge(*(piece.cleaning for piece in pieces)),
    )
