"""Growing and reassembling a run store, and `plan` beside the run that it predicts."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import causaldask as cd
from benchmarks.harness import Figure, seconds, within

# Each in a process of its own, so that neither finds the other's imports, caches or memory.
JOB = """
import json, sys, time, causaldask as cd
call, options = getattr(cd, sys.argv[1]), json.loads(sys.argv[3])
start = time.perf_counter()
done = call(sys.argv[2], **options)
elapsed = time.perf_counter() - start
peak = 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
print(json.dumps([getattr(done, "seconds", elapsed), getattr(done, "memory", peak)]))
"""
PLANNED = {
    "tall": ("paper-linear", {"rows": 10_000_000}, {}),
    "tall, paper": ("paper-linear", {"rows": 10_000_000}, {"method": "paper"}),
    "wide": ("var", {"rows": 4000, "variables": 300}, {}),
    "wide, paper": ("var", {"rows": 20_000, "variables": 100}, {"method": "paper"}),
    "nonlinear": ("paper-nonlinear", {"rows": 5_000_000}, {}),
    "nonlinear, paper": ("paper-nonlinear", {"rows": 500_000}, {"method": "paper"}),
}


def measure(quick: bool = False) -> list[Figure]:
    figures = []
    for method in ("auto", "paper"):
        with tempfile.TemporaryDirectory() as folder:
            figures += growth(Path(folder), method, 20_000 if quick else 10_000_000)
    for job in () if quick else PLANNED:
        with tempfile.TemporaryDirectory() as folder:
            figures += planned(Path(folder), job)
    return figures


def growth(folder: Path, method: str, rows: int) -> Iterator[Figure]:
    data, path = cd.simulate("paper-linear", rows=rows * 21 // 20).data, folder / "data.zarr"
    chunks = {name: {"chunks": (250_000,)} for name in data.variables}
    data.isel(time=slice(rows)).to_zarr(path, consolidated=False, encoding=chunks)
    run, results = partial(cd.discover, method=method, max_lag=3), []
    run(data.isel(time=slice(rows // 20)))  # imports and compiled code
    first = seconds(partial(run, path, store=folder / "store"), 1)
    again = seconds(partial(cd.assemble, folder / "store", heuristic="top-half"))
    data.isel(time=slice(rows, None)).to_zarr(path, append_dim="time", consolidated=False)
    second = seconds(lambda: results.append(run(path, store=folder / "store")), 1)
    if not results[0].edges.equals(run(path).edges):
        raise RuntimeError("the grown run differs from a fresh one")
    yield within(f"{method}: 5% more rows on {rows:,}", second, "the first run", first, "0.25x")
    yield within(f"{method}: reassembly", again, "the first run", first, "0.05x")


def planned(folder: Path, job: str) -> Iterator[Figure]:
    system, shape, options = PLANNED[job]
    path = cd.simulate(system, folder / "data.zarr", **shape).data

    def cost(call: str) -> list[float]:
        words = [sys.executable, "-c", JOB, call, path, json.dumps({"max_lag": 3} | options)]
        return json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)

    (time, memory), (taken, peak) = cost("plan"), cost("discover")
    job = f"`plan`, {job}, {shape.get('variables', 5)} x {shape['rows']:,}"
    ratios = f"{time / taken:.2f}x the time, {memory / peak:.2f}x the memory"
    predicted, measured = (
        f"{time:.3g} s, {memory / 1e6:,.0f} MB",
        f"the run: {taken:.3g} s, {peak / 1e6:,.0f} MB",
    )
    yield Figure(job, predicted, measured, ratios, "0.5x to 2x")
