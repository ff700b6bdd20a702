"""Each benchmark runs, on tiny inputs. No test looks at a time."""

from importlib import import_module
from pathlib import Path

import pytest

import benchmarks
from benchmarks.__main__ import names, table


def test_the_page_has_a_section_for_each_benchmark():
    modules = Path(benchmarks.__file__).parent.glob("[a-z]*.py")
    assert sorted(names()) == sorted(path.stem for path in modules if path.stem != "harness")


@pytest.mark.parametrize("name", names())
def test_each_gives_a_table(name):
    figures = import_module(f"benchmarks.{name}").measure(quick=True)
    assert figures
    assert all(figure.job and any(map(str.isdigit, figure.ours + figure.beside)) for figure in figures[:3])
    assert len({line.count("|") for line in table(figures).splitlines()}) == 1
