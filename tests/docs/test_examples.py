"""The examples of each page run, in order, as one script."""

import runpy
import shlex
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import causaldask as cd
from causaldask.cli import build_parser, main
from tests.docs.pages import PAGES, tokens

# The commands of the other pages are on a reader's own files, so they are only parsed.
WALKTHROUGHS = ("README.md", "docs/tutorial.md")


def commands(block):
    lines = block.content.replace("\\\n", " ").splitlines() if block.type == "fence" else []
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("causaldask ")]


def script(page):
    """Each example keeps its line number in the page."""
    text = ""
    for block in tokens(page):
        calls = [f"assert run_command({words}) == 0\n" for words in commands(block) if page in WALKTHROUGHS]
        if code := block.content if block.info == "python" else "".join(calls):
            text += "\n" * (block.map[0] + 1 - text.count("\n")) + code
    return text


def run(page):
    Path("page.py").write_text(script(page), encoding="utf-8")
    return runpy.run_path("page.py", {"run_command": main}, "__main__")


def pairs(result):
    return set(zip(result.edges["cause"], result.edges["effect"], strict=True))


def write_readme_inputs():
    """Grids on which the west Pacific wind and the east Pacific temperature drive each other."""
    random = np.random.default_rng(0)
    warmth, wind = random.normal(size=(2, 360))
    for now in range(1, 360):
        warmth[now] += 0.5 * wind[now - 1]
        wind[now] += 0.5 * warmth[now - 1]
    time = xr.date_range("1991-01", periods=360, freq="MS")
    grid = {"time": time, "lat": np.arange(-10, 11, 5), "lon": np.arange(120, 290, 10)}
    sst, u = (xr.DataArray(random.normal(size=(360, 5, 17)), grid, name=name) for name in ("sst", "u"))
    sst.loc[{"lon": slice(190, 240)}] += warmth[:, None, None]
    u.loc[{"lon": slice(160, 190)}] += wind[:, None, None]
    sst.to_netcdf("sst.nc")
    u.to_netcdf("wind.nc")
    xr.merge([sst, u]).mean(["lat", "lon"]).to_dataframe().to_csv("indices.csv")


def test_the_readme_study_finds_a_planted_feedback():
    write_readme_inputs()
    run("README.md")
    assert pairs(cd.load("graph.nc")) == {("nino34", "wind"), ("wind", "nino34")}


def test_the_tutorial_shows_what_it_says(capsys):
    names = run("docs/tutorial.md")
    assert "Against the true graph: SHD 0" in capsys.readouterr().out
    assert names["result"].edges.set_index(["cause", "effect"])["lag"]["realcons", "realinv"] == 1


@pytest.mark.parametrize("page", [page for page in PAGES if page not in WALKTHROUGHS and script(page)])
def test_the_examples_run(page):
    assert "cd" in run(page)


@pytest.mark.parametrize(
    "words", [words for page in PAGES for block in tokens(page) for words in commands(block)], ids=" ".join
)
def test_commands_use_flags_that_exist(words):
    assert build_parser(words[0]).parse_known_args(words)[1] == []
