"""Ten times the rows, as whole commands on the linear paper system in Zarr; and ten times the partitions."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import causaldask as cd
from benchmarks.harness import Figure, command, seconds, within

METHODS = {"auto": (), "paper": ("--method", "paper", "--block-size", 208_333)}
PARTITION_ROWS = 100


def measure(quick: bool = False) -> list[Figure]:
    return [*by_partitions(2)] if quick else [*by_rows(10_000_000), *by_partitions(1000)]


def by_rows(rows: int) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        stores = [
            cd.simulate("paper-linear", Path(folder, f"{n}.zarr"), rows=n).data for n in (rows, 10 * rows)
        ]
        for method, flags in METHODS.items():
            small, large = (command("discover", store, "--max-lag", 3, *flags, repeats=2) for store in stores)
            job, beside = f"{method}, 5 x {10 * rows:,}", f"{rows:,} rows"
            yield within(job, large.seconds, beside, small.seconds, "11x")
            yield Figure(
                f"{job}: peak memory",
                f"{large.megabytes:,.0f} MB",
                f"{beside}: {small.megabytes:,.0f} MB",
                f"{large.megabytes / small.megabytes:.2f}x",
                "1.5x, under 1,000 MB",
            )


def by_partitions(count: int) -> Iterator[Figure]:
    """The partitions are so small that the time goes to the tasks themselves."""
    data = cd.simulate("var", rows=10 * count * PARTITION_ROWS, variables=3).data
    options = {"method": "paper", "learners": "granger", "max_lag": 1, "block_size": PARTITION_ROWS}
    tenth = data.isel(time=slice(count * PARTITION_ROWS))
    tasks = len(cd.delayed(data, **options).dask)

    def compared(job: str, call: object, tries: int = 3) -> Figure:
        # The mean of a few small runs, since any one may miss a pass of the garbage collector.
        small = seconds(lambda: [call(tenth, **options) for _ in range(tries)], 1) / tries
        large = seconds(partial(call, data, **options), 1)
        figure = within(
            f"{job}, {10 * count:,} partitions, {tasks:,} tasks", large, f"{count:,}", small, "10x"
        )
        return figure._replace(ours=f"{figure.ours}, {large / tasks * 1e3:.2g} ms a task")

    yield compared("Build the graph", cd.delayed, 10)
    yield compared("Build and run it on threads", cd.discover)
    with cd.cluster(workers=2):
        cd.discover(tenth.isel(time=slice(20 * PARTITION_ROWS)), **options)  # the workers' imports
        yield compared("Build and run it on a cluster", cd.discover)
