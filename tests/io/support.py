"""A small monthly system, and ways to open it and compare."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from causaldask.errors import InputError
from causaldask.execution.graph import Graph
from causaldask.execution.reading import Reader
from causaldask.execution.running import compute
from causaldask.io.opening import open_series
from causaldask.io.series import Span
from causaldask.io.values.flags import mask_flags
from causaldask.options.inputs import InputOptions


def noise(rows, width, memory=0.0, seed=0):
    shocks = np.random.default_rng(seed).standard_normal((rows + 200, width))
    return lfilter([1], [1, -memory], shocks, axis=0)[200:]


def frame(rows=120, freq="MS", start="1970-01-01"):
    time = pd.date_range(start, periods=rows, freq=freq, name="time")
    return pd.DataFrame(noise(rows, 3, 0.5).round(4), time, ["sst", "wind", "rain"])


def opened(data, **options):
    """As a worker would have it."""
    return pickle.loads(pickle.dumps(open_series(data, InputOptions(**options))))


def whole(series, member=0):
    return Span(member, 0, series.lengths[member])


def values(series, member=0):
    span = whole(series, member)
    mask_flags(read := series.read(span), series.missing)
    return read


def assert_reads(data, expected, **options):
    """The names, values and first stamp are those of the DataFrame `expected`."""
    series = opened(data, **options)
    assert series.names == tuple(expected.columns)
    np.testing.assert_allclose(values(series), expected.to_numpy(float), rtol=1e-6)
    if isinstance(expected.index, pd.DatetimeIndex):
        assert expected.index[0].isoformat(timespec="microseconds").startswith(series.label(0, 0))
        assert (
            expected.index[-1]
            .isoformat(timespec="microseconds")
            .startswith(series.label(0, len(expected) - 1))
        )
    return series


def assert_refused(data, *words, **options):
    with pytest.raises(InputError) as refusal:
        values(opened(data, **options))
    for word in words:
        assert word in str(refusal.value)


def says(series, words):
    return any(words in line for line in series.account)


def through_graph(series, member=0):
    """A member's values, as a study's tasks get them."""
    graph = Graph()
    rows = Reader(graph, series).rows(whole(series, member))
    return compute(graph, graph.finish("values", lambda _, read: read, rows))
