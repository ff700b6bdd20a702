"""Each study through Python, as a command from start to end, and on a running cluster of two processes."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import causaldask as cd
from benchmarks.harness import Figure, command, seconds
from benchmarks.maps import make_field, write


def warm(call: Callable[[], object]) -> float:
    """A short job is timed again, since its first call is mostly imports."""
    first = seconds(call, 1)
    return first if first > 3 else seconds(call, 1)


def measure(quick: bool = False) -> list[Figure]:
    rows, grid = (3000, (120, 6, 8)) if quick else (30_000, (600, 36, 72))
    with tempfile.TemporaryDirectory() as name:
        series = cd.simulate("var", Path(name, "series.nc"), rows=rows, variables=8, seed=1).data
        (field, index), gridded, driver = make_field(*grid), Path(name, "field.zarr"), Path(name, "index.csv")
        write(field, gridded)
        index.rename_axis("time").to_csv(driver)
        jobs = [
            ("discover", series, {}),
            ("discover", series, {"method": "paper"}),
            ("discover", series, {"learners": "dbn,pcmci-plus"}),
            ("discover", series, {"bootstrap": 4}),
            ("effects", series, {}),
            ("forecast", series, {"target": "x1"}),
            ("tune", series, {"target": "x1"}),
            ("map", gridded, {"driver": driver}),
            ("modes", gridded, {"modes": 5}),
            ("network", gridded, {}),
        ][: 1 if quick else None]
        calls = [partial(getattr(cd, study), path, **options) for study, path, options in jobs]
        on_threads = [warm(call) for call in calls]
        with cd.cluster(workers=2):
            on_cluster = [warm(call) for call in calls]
        figures = []
        for (study, path, options), threads, cluster in zip(jobs, on_threads, on_cluster, strict=True):
            flags = [f"--{option}={value}" for option, value in options.items()]
            size = f"8 x {rows:,}" if path == series else f"{field[0].size:,} cells x {len(field)}"
            job = f"`{' '.join([study, *flags])}`, {size}".replace(f"{name}/", "")
            others = f"command: {command(study, path, *flags).seconds:.3g} s; cluster: {cluster:.3g} s"
            figures.append(Figure(job, f"{threads:.3g} s", others))
    return figures
