"""The one use of a name that xarray does not export: the lazy indexing of its guide to backends.

There is no other way to wrap an array without reading it, short of Dask. It is also the quick way for an
array in memory: given a plain one, xarray imports dask.array, which a small job would wait for.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing


class _Sliceable(BackendArray):
    def __init__(self, array: Any) -> None:
        self.array, self.shape, self.dtype = array, array.shape, np.dtype(array.dtype)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, support, self.array.__getitem__)


def lazy_variable(dims: Sequence[str], array: Any, attrs: Mapping[str, Any] | None = None) -> xr.Variable:
    """A variable that slices `array` only when its values are asked for."""
    return xr.Variable(dims, indexing.LazilyIndexedArray(_Sliceable(array)), attrs)
