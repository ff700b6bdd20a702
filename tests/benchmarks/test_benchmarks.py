"""Each benchmark runs, on tiny inputs. No test looks at a time."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import benchmarks
from benchmarks import __main__ as runner
from benchmarks.__main__ import names, table
from benchmarks.systems import held_out, realistic


def test_the_page_has_a_section_for_each_benchmark():
    modules = Path(benchmarks.__file__).parent.glob("[a-z]*.py")
    assert sorted(names()) == sorted(path.stem for path in modules if path.stem != "harness")


@pytest.mark.parametrize("name", names())
def test_each_gives_a_table(name):
    figures = import_module(f"benchmarks.{name}").measure(quick=True)
    assert figures
    assert all(figure.job and any(map(str.isdigit, figure.ours + figure.beside)) for figure in figures[:3])
    assert len({line.count("|") for line in table(figures).splitlines()}) == 1


def test_a_crash_stops_no_other_benchmark_and_leaves_no_old_figures(tmp_path, monkeypatch, capsys):
    page = tmp_path / "page.md"
    page.write_text("<!-- default -->\nstale\n<!-- end -->\nprose\n<!-- stores -->\nstale\n<!-- end -->\n")
    script = """
import os, sys
if sys.argv[1] == "default":
    os._exit(9)
open(sys.argv[2], "w").write('[["a job", "1 s"]]')
"""
    monkeypatch.setattr(runner, "PAGE", page)
    monkeypatch.setattr(runner, "MEASURE", script)
    assert not runner.run(["default", "stores"])
    first, second = page.read_text().split("prose")
    assert "did not finish" in first and "| a job | 1 s |" in second and "stale" not in first + second
    assert capsys.readouterr().out.count("FAILED") == 1


@pytest.mark.parametrize("name, make", (realistic.FAMILIES | held_out.FAMILIES).items())
def test_each_system_is_stable_and_has_links_among_its_variables(name, make):
    case = make(np.random.default_rng(0))
    half = len(case.frame) // 2
    assert case.frame[half:].std().median() < 3 * case.frame[:half].std().median()
    assert case.truth and {name for link in case.truth for name in link} <= set(case.frame)
