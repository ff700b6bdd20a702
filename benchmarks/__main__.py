"""Run the benchmarks, and write their figures into docs/benchmarks.md.

python -m benchmarks [NAME...]
"""

import argparse
import re
from importlib import import_module
from inspect import cleandoc
from pathlib import Path

from benchmarks.harness import Figure

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"
SECTION = re.compile(r"(<!-- (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
HEADINGS = Figure("Job", "causaldask", "Beside", "Ratio", "Target")


def names() -> list[str]:
    """The page has a section for each."""
    return [match[2] for match in SECTION.finditer(PAGE.read_text())]


def table(figures: list[Figure]) -> str:
    used = [index for index in range(len(HEADINGS)) if any(figure[index] for figure in figures)]
    rows = [HEADINGS, ["---"] * len(HEADINGS), *figures]
    return "".join(f"| {' | '.join(row[index] for index in used)} |\n" for row in rows)


def update(name: str) -> None:
    module = import_module(f"benchmarks.{name}")
    text = f"{cleandoc(module.__doc__)}\n\n{table(module.measure())}"
    print(text, flush=True)
    PAGE.write_text(SECTION.sub(lambda m: m[1] + text + m[3] if m[2] == name else m[0], PAGE.read_text()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(names())} (default: all)")
    for chosen in parser.parse_args().names or names():
        update(chosen)
