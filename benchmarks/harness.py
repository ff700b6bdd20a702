"""What the benchmarks share: a row of results, and ways to time calls and commands."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import NamedTuple

import psutil


class Figure(NamedTuple):
    """One row of a table in docs/benchmarks.md."""

    job: str
    ours: str
    beside: str = ""
    ratio: str = ""
    target: str = ""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def seconds(call: Callable[[], object], repeats: int = 3) -> float:
    """The best wall time of a few calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def python(*arguments: object, repeats: int = 1) -> Cost:
    """The best wall time, and the peak resident memory, of a new Python process."""
    return min(_run([sys.executable, *map(str, arguments)]) for _ in range(repeats))


def command(*arguments: object, repeats: int = 1) -> Cost:
    return python("-m", "causaldask", *arguments, repeats=repeats)


def _run(words: list[str]) -> Cost:
    with tempfile.TemporaryFile() as log:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=log)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.002)
        elapsed = time.perf_counter() - start
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"{words} failed:\n{log.read().decode()}")
    return Cost(elapsed, peak / 1e6)


def faster(job: str, ours: float, peer: str, theirs: float, target: str = "") -> Figure:
    """A row for a job that should beat a peer."""
    return Figure(job, f"{ours:.3g} s", f"{peer}: {theirs:.3g} s", f"{theirs / ours:,.1f}x faster", target)


def within(job: str, ours: float, floor: str, theirs: float, target: str = "") -> Figure:
    """A row for a job that should stay near a floor, such as one read of its input."""
    return Figure(job, f"{ours:.3g} s", f"{floor}: {theirs:.3g} s", f"{ours / theirs:,.2f}x the time", target)


def chain_share(job: str, study: Callable[[], object]) -> tuple[Figure, float]:
    """A row for the part of a study's work that cores cannot share, and its wall time on one thread."""
    from causaldask.execution.profiling import measured

    with measured() as work:
        alone = seconds(study, 1)
    ours, beside = f"{work.chain:.3g} s", f"all its work: {work.total:.3g} s"
    return Figure(f"{job}: the longest chain", ours, beside, f"{work.chain_share:.0%}", "10%"), alone
