"""Data with a planted graph, scripted learners, and ways to compare results and to count work."""

from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from unittest.mock import patch

import numpy as np
import pandas as pd
import xarray as xr
from dask.callbacks import Callback

import causaldask as cd
from causaldask.execution.graph import kind_of
from causaldask.execution.store import RunStore
from causaldask.io.series import Series

METHODS = ("auto", "paper")
PLANTED = {("a", "b"), ("b", "c")}
LONG = 70_000  # rows: past the default method's sample


def chain(rows, seed=0):
    """a raises b one step later, b lowers c two steps later, and z is noise. More rows extend fewer."""
    a, b, c, z = np.random.default_rng(seed).normal(size=(rows, 4)).T.copy()
    b[1:] += 0.8 * a[:-1]
    c[2:] -= 0.8 * b[:-2]
    return pd.DataFrame({"a": a, "b": b, "c": c, "z": z}).rename_axis("time")


def monthly(frame):
    return frame.set_index(pd.date_range("1901-01", periods=len(frame), freq="MS", name="time"))


def members(count, rows):
    runs = [chain(rows, seed).to_xarray() for seed in range(count)]
    return xr.concat(runs, pd.Index(range(count), name="member"))


def write(frame, path, chunk=None):
    """The format follows the suffix."""
    if path.suffix == ".csv":
        frame.to_csv(path)
    elif path.suffix == ".zarr":
        encoding = {name: {"chunks": (chunk or len(frame),)} for name in frame}
        frame.to_xarray().to_zarr(path, mode="w", encoding=encoding, consolidated=False)
    else:
        frame.to_xarray().to_netcdf(path)
    return path


def pairs(result):
    return set(zip(result.edges["cause"], result.edges["effect"], strict=True))


def assert_same(first, second):
    """All evidence and votes, whatever the order of the variables. Only some runs measure forecast errors."""
    one, other = (r.dataset.drop_vars("forecast_error").sortby(["cause", "effect"]) for r in (first, second))
    xr.testing.assert_allclose(one, other, rtol=1e-6, atol=1e-9)


@dataclass
class Work:
    tasks: Counter = field(default_factory=Counter)
    reads: list = field(default_factory=list)
    stored: list = field(default_factory=list)

    @property
    def rows_read(self):
        return sum(span.stop - span.start for span in self.reads)


@contextmanager
def counting():
    """The tasks that run in this process, the spans that they read, and the entries that they store."""
    work, read, put = Work(), Series.read, RunStore.put
    with (
        Callback(pretask=lambda name, *_: work.tasks.update([kind_of(name)])),
        patch.object(Series, "read", lambda self, span: work.reads.append(span) or read(self, span)),
        patch.object(RunStore, "put", lambda self, *entry: work.stored.append(entry[0]) or put(self, *entry)),
    ):
        yield work


@contextmanager
def reading_by(rows):
    """Read `chain` in pieces this small. Otherwise neighbouring chunks are read as one."""
    with (
        patch("causaldask.io.series.BLOCK_VALUES", 4 * rows),
        patch("causaldask.io.source.BLOCK_VALUES", 4 * rows),
    ):
        yield


SCRIPT_ROWS = 50
AS_GIVEN = {"method": "paper", "anomalies": False}  # the paper's vote, on values that keep their level


@dataclass(frozen=True)
class Scripted:
    """Votes on x -> y at lag 2 in the partitions of `numbered`: y for yes, n for no, - abstains, ! fails."""

    script: str
    name: str = "scripted"

    def learn(self, partition):
        vote = self.script[round(partition.values[:, 0].mean())]
        if vote == "-":
            raise cd.Untestable("the script says so")
        if vote == "!":
            raise ZeroDivisionError("the script fails")
        links = np.zeros((2, 2, partition.max_lag + 1), bool)
        links[0, 1, 2] = vote == "y"
        return cd.Evidence(links)


def numbered(partitions):
    """The mean of x in each block of SCRIPT_ROWS is that block's number."""
    x, y = np.random.default_rng(0).normal(scale=0.1, size=(2, partitions * SCRIPT_ROWS))
    return pd.DataFrame({"x": x + np.arange(len(x)) // SCRIPT_ROWS, "y": y})


def vote(*scripts, **options):
    """The paper's vote among scripted learners."""
    learners = [Scripted(script, f"voter{number}") for number, script in enumerate(scripts)]
    return cd.discover(
        numbered(len(scripts[0])), learners=learners, partitions=len(scripts[0]), **AS_GIVEN | options
    )
