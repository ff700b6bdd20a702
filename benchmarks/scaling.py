"""Ten times the rows, as whole commands on the linear paper system in Zarr."""

import tempfile
from pathlib import Path

import causaldask as cd
from benchmarks.harness import Figure, command, within

METHODS = {"auto": (), "paper": ("--method", "paper", "--block-size", 208_333)}


def measure(quick: bool = False) -> list[Figure]:
    rows, figures = 200 if quick else 10_000_000, []
    with tempfile.TemporaryDirectory() as folder:
        stores = [
            cd.simulate("paper-linear", Path(folder, f"{n}.zarr"), rows=n).data for n in (rows, 10 * rows)
        ]
        for method in ["paper"] if quick else METHODS:
            small, large = (command("discover", store, "--max-lag", 3, *METHODS[method]) for store in stores)
            job, beside = f"{method}, 5 x {10 * rows:,}", f"{rows:,} rows"
            memory = Figure(
                f"{job}: peak memory",
                f"{large.megabytes:,.0f} MB",
                f"{beside}: {small.megabytes:,.0f} MB",
                f"{large.megabytes / small.megabytes:.2f}x",
                "1.5x, under 1,000 MB",
            )
            figures += [within(job, large.seconds, beside, small.seconds, "11x"), memory]
    return figures
