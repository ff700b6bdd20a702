"""`plan` beside the run that it predicts, each in a new process."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import causaldask as cd
from benchmarks.harness import Figure

JOB = """
import json, sys, time, causaldask as cd
call, options = getattr(cd, sys.argv[1]), json.loads(sys.argv[3])
start = time.perf_counter()
done = call(sys.argv[2], **options)
elapsed = time.perf_counter() - start
peak = 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
print(json.dumps([elapsed, getattr(done, "seconds", elapsed), getattr(done, "memory", peak)]))
"""
# The system, its variables and rows, and the options of the discovery.
JOBS = [
    ("paper-linear", 5, 10_000_000, {"max_lag": 3}),
    ("var", 10, 20_000, {"max_lag": 365}),
    ("var", 100, 20_000, {"method": "paper"}),
    ("var", 1000, 20_000, {"max_lag": 3}),
]


def measure(quick: bool = False) -> list[Figure]:
    return [planned(*job) for job in ([("var", 3, 500, {"method": "paper"})] if quick else JOBS)]


def planned(system: str, variables: int, rows: int, options: dict[str, object]) -> Figure:
    with tempfile.TemporaryDirectory() as folder:
        path = cd.simulate(system, Path(folder, "data.zarr"), variables=variables, rows=rows).data
        (cost, time, memory), (_, taken, peak) = (
            json.loads(subprocess.check_output([sys.executable, "-c", JOB, call, path, json.dumps(options)]))
            for call in ("plan", "discover")
        )
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())
    return Figure(
        f"`plan {flags}`, {system}, {variables:,} x {rows:,}",
        f"{time:.3g} s and {memory / 1e6:,.0f} MB, said in {cost:.2g} s",
        f"the run: {taken:.3g} s, {peak / 1e6:,.0f} MB",
        f"{time / taken:.2f}x the time, {memory / peak:.2f}x the memory",
        "within 2x and 1.5x",
    )
