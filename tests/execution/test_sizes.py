"""What a cluster is told of the size of a task's value."""

from dataclasses import dataclass

import numpy as np
from dask.sizeof import sizeof

from causaldask.execution.graph import Outcome
from causaldask.io.xarray_shim import lazy_variable


@dataclass
class Holder:
    held: object


class Unreadable:
    shape, dtype = (10**6,), float

    def __getitem__(self, key):
        raise AssertionError("it was read")


def test_arrays_count_however_deep_they_lie():
    value = Holder({"a": [Holder(np.zeros(10_000)), (np.zeros(5000, np.float32), 3)]})
    assert 100_000 <= sizeof(Outcome(value, None, {})) < 101_000


def test_a_lazy_variable_is_not_read_to_be_measured():
    assert sizeof(Outcome(Holder(lazy_variable(["time"], Unreadable())), None, {})) < 1000


def test_what_is_shared_counts_once():
    shared = Holder({"metadata": np.zeros(10_000)})
    assert 80_000 <= sizeof(Outcome([Holder(shared) for _ in range(1000)], None, {})) < 81_000
