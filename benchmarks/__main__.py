"""Run the benchmarks, and write their figures into docs/benchmarks.md.

python -m benchmarks [NAME...]

Each runs in a process of its own, and a failure stops no other. Those that set `TIMED = False` only count
errors, so they share the machine, on a core each. The others then have it to themselves, one after another.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from inspect import cleandoc
from pathlib import Path

from benchmarks.harness import Figure

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "benchmarks.md"
SECTION = re.compile(r"(<!-- (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
HEADINGS = Figure("Job", "causaldask", "Beside", "Ratio", "Target")
MEASURE = """
import importlib, json, pathlib, sys
name, output, *quick = sys.argv[1:]
figures = importlib.import_module(f"benchmarks.{name}").measure(bool(quick))
pathlib.Path(output).write_text(json.dumps(figures))
"""
ONE_CORE = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "DASK_NUM_WORKERS"), "1")
WRITING = threading.Lock()


def names() -> list[str]:
    """The page has a section for each."""
    return [match[2] for match in SECTION.finditer(PAGE.read_text())]


def table(figures: list[Figure]) -> str:
    used = [index for index in range(len(HEADINGS)) if any(figure[index] for figure in figures)]
    rows = [HEADINGS, ["---"] * len(HEADINGS), *figures]
    return "".join(f"| {' | '.join(row[index] for index in used)} |\n" for row in rows)


def measured(name: str, quick: bool, environment: dict[str, str]) -> list[Figure] | None:
    """None if the benchmark fails. Its traceback then stands on the terminal."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "figures.json")
        words = [sys.executable, "-c", MEASURE, name, output, *["quick"] * quick]
        subprocess.run(words, cwd=ROOT, env=os.environ | environment, check=False)
        return [Figure(*row) for row in json.loads(output.read_text())] if output.exists() else None


def update(name: str, quick: bool = False, environment: dict[str, str] | None = None) -> tuple[float, bool]:
    """Rewrite a section, so that even a failure leaves no old figures. Its seconds, and whether it ran."""
    start, figures = time.perf_counter(), measured(name, quick, environment or {})
    elapsed = time.perf_counter() - start
    text = "This benchmark did not finish.\n"
    if figures:
        text = f"{cleandoc(import_module(f'benchmarks.{name}').__doc__)}\n\n{table(figures)}"
    with WRITING:
        print(f"== {name}: {elapsed:.0f} s\n{text}", flush=True)
        if not quick:
            page = SECTION.sub(lambda m: m[1] + text + m[3] if m[2] == name else m[0], PAGE.read_text())
            PAGE.write_text(page)
    return elapsed, bool(figures)


def is_timed(name: str) -> bool:
    """Read from its text, since importing a broken benchmark would stop them all."""
    return "\nTIMED = False\n" not in Path(__file__).with_name(f"{name}.py").read_text()


def run(chosen: list[str], quick: bool = False) -> bool:
    untimed = [name for name in chosen if not is_timed(name)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = pool.map(partial(update, quick=quick, environment=ONE_CORE), untimed)
        done = dict(zip(untimed, outcomes, strict=True))
    done |= {name: update(name, quick) for name in chosen if name not in done}
    for name, (elapsed, finished) in done.items():
        print(f"{name:18}{elapsed:5.0f} s{'' if finished else '  FAILED'}")
    return all(finished for _, finished in done.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(names())} (default: all)")
    parser.add_argument("--quick", action="store_true", help="use tiny inputs, and leave the page as it is")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in names()]:
        parser.error(f"there is no benchmark {unknown[0]!r}")
    sys.exit(not run(arguments.names or names(), arguments.quick))
