"""What a task costs, on partitions too small to matter; and how well a job's work spreads over cores.

The longest chain is the CPU time of the tasks that must run one after another, as a share of all the job's.
"""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import dask

import causaldask as cd
from benchmarks.harness import Figure, chain_share, faster, seconds, within

PARTITION_ROWS = 100


def measure(quick: bool = False) -> list[Figure]:
    with cd.cluster(workers=2), tempfile.TemporaryDirectory() as folder:
        shape = {"variables": 4, "rows": 500} if quick else {"variables": 1000, "rows": 20_000}
        path = cd.simulate("var", Path(folder, "data.zarr"), **shape).data
        job = "`discover`, {variables} x {rows:,}".format(**shape)
        warm_up = partial(cd.discover, path, max_lag=3, variables=["x1", "x2", "x3", "x4"])
        return [
            *by_partitions(2 if quick else 400),
            *by_cores(job, warm_up, partial(cd.discover, path, max_lag=3)),
        ]


def by_partitions(count: int) -> Iterator[Figure]:
    data = cd.simulate("var", rows=10 * count * PARTITION_ROWS, variables=3).data
    options = {"method": "paper", "learners": "granger", "max_lag": 1, "block_size": PARTITION_ROWS}
    tenth = data.isel(time=slice(count * PARTITION_ROWS))
    tasks = len(cd.delayed(data, **options).dask)

    def compared(job: str, call: Callable[..., object], tries: int = 3) -> Figure:
        call(tenth.isel(time=slice(20 * PARTITION_ROWS)), **options)  # imports
        # The mean of a few small runs, since any one may miss a pass of the garbage collector.
        small = seconds(lambda: [call(tenth, **options) for _ in range(tries)], 1) / tries
        large = seconds(partial(call, data, **options), 1)
        figure = within(
            f"{job}, {10 * count:,} partitions, {tasks:,} tasks", large, f"{count:,}", small, "10x"
        )
        return figure._replace(ours=f"{figure.ours}, {large / tasks * 1e3:.2g} ms a task")

    with dask.config.set(scheduler="threads"):
        yield compared("Build the graph", cd.delayed, 10)
        yield compared("Build and run it on threads", cd.discover)
    yield compared("Build and run it on a cluster", cd.discover)


def by_cores(job: str, warm_up: Callable[[], object], study: Callable[[], object]) -> Iterator[Figure]:
    warm_up()
    processes = seconds(study, 1)
    with dask.config.set(scheduler="threads", num_workers=2):
        warm_up()
        threads = seconds(study, 1)
    figure, alone = chain_share(job, study)
    yield figure
    yield faster(f"{job}, on two threads", threads, "one", alone, "1.7x")
    yield faster(f"{job}, on a running cluster of two processes", processes, "one thread", alone, "1.7x")
