"""Put any array that can be sliced behind xarray's lazy indexing, as its guide to backends describes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing


class _Sliceable(BackendArray):
    def __init__(self, array: Any, support: indexing.IndexingSupport) -> None:
        self.array, self.support = array, support
        self.shape, self.dtype = array.shape, np.dtype(array.dtype)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        return indexing.explicit_indexing_adapter(key, self.shape, self.support, self.array.__getitem__)


def lazy_variable(
    dims: Sequence[str], array: Any, attrs: Mapping[str, Any] | None = None, takes_lists: bool = False
) -> xr.Variable:
    """With `takes_lists`, one axis of the array can also be indexed by an array of numbers.

    Even for an array in memory this is the quick way: given a plain one, xarray imports dask.array.
    """
    support = indexing.IndexingSupport.OUTER_1VECTOR if takes_lists else indexing.IndexingSupport.BASIC
    return xr.Variable(dims, indexing.LazilyIndexedArray(_Sliceable(array, support)), attrs)
