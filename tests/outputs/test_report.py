import os
import shlex
import shutil
from contextlib import contextmanager

import pandas as pd
import pytest

import causaldask as cd
from causaldask.cli import main
from causaldask.output.text import printable
from tests.outputs.cases import AWKWARD, long_names, numbered, planted, varied

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
ROWS = "#edges > tbody:visible > tr:first-child"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        required = os.environ.get("CAUSALDASK_REQUIRE_BROWSER") == "1"
        (pytest.fail if required else pytest.skip)("no chromium on PATH: install it to test the report")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a result's report, which must ask for nothing else and raise no error."""

    @contextmanager
    def open_report(result, **context):
        path, requests, errors = tmp_path / "report.html", [], []
        result.save(path)
        with browser.new_page(offline=True, **context) as page:
            page.on("request", lambda request: requests.append(request.url))
            page.on("console", lambda message: errors.append(message.text))
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(path.as_uri())
            yield page
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert errors == []

    return open_report


def column(page, number):
    return page.locator(f"{ROWS} > td:nth-child({number})").all_text_contents()


def test_the_page_holds_the_whole_study(opened):
    result = varied(numbered(6), diagnostics=["x2 drifts"])
    with opened(result) as page:
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 100)") == [True] * 3
        assert column(page, 1) == list(result.edges["cause"])
        assert column(page, 2) == list(result.edges["effect"])
        assert page.locator("#undirected td.name").all_text_contents() == ["x1", "x6"]
        assert page.locator("#account li").all_text_contents() == result.account
        assert page.locator("#diagnostics li").all_text_contents() == ["x2 drifts"]
        assert page.locator("#agreement td[data-key]").all_text_contents() == ["100%"] * 9
        assert page.locator("#command").text_content() == result.command


def test_the_table_sorts_by_number_and_filters(opened):
    links = [(1, 0, 10, 0.2, 1), (9, 0, 2, -0.5, 0.09), (0, 2, 1, 0.1, 0.5)]
    with opened(planted(numbered(10), links, max_lag=10)) as page:
        for title, causes in [
            ("lag", "x1 x10 x2"),
            ("lag", "x2 x10 x1"),
            ("cause", "x1 x2 x10"),
            ("p_value", "x10 x2 x1"),
            ("strength", "x1 x2 x10"),
            ("stability", "x10 x1 x2"),
        ]:
            page.get_by_role("button", name=title).first.click()
            assert column(page, 1) == causes.split()
        page.get_by_role("searchbox").first.fill("X3")
        assert column(page, 1) == ["x1"]


def test_each_edge_unfolds_its_own_evidence(opened):
    result = varied(numbered(3))
    with opened(result) as page:
        assert page.locator(".evidence:visible").count() == 0
        page.get_by_role("button", name="strength").first.click()
        page.get_by_role("button", name="evidence").last.click()
        rows = [row.split("\t") for row in page.locator(".evidence:visible tr").all_inner_texts()]
    assert [(row[0], row[2]) for row in rows if row[1] == "yes"] == [("1", "+0.550"), ("3", "+0.200")]
    ballots = result.dataset["ballot"].sel(cause="x1", effect="x2").sum("partition").values
    assert [row[2] for row in rows if row[1] == "in favour"] == [f"{count} of 10" for count in ballots]


def test_names_stay_text(opened):
    result = planted(AWKWARD, [(at, at + 1, 1, 0.9 - at / 10, 1) for at in range(9)], diagnostics=AWKWARD)
    shown = list(map(printable, AWKWARD))
    with opened(result) as page:
        assert (column(page, 1), column(page, 2)) == (shown[:-1], shown[1:])
        assert page.locator("#diagnostics li").all_text_contents() == shown
        assert page.evaluate("[window.ran, document.scripts.length]") == [None, 1]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 100)")


def test_names_stay_text_in_a_notebook(browser):
    result = varied(AWKWARD, diagnostics=AWKWARD)
    with browser.new_page(offline=True) as page:
        page.set_content(result._repr_html_())
        assert page.evaluate("[window.ran, document.scripts.length, document.images.length]") == [None, 0, 0]
        causes = page.locator(".dataframe").first.locator("td:first-child").all_text_contents()
        assert causes == list(map(printable, result.edges["cause"]))
        assert page.locator("li").all_text_contents() == list(map(printable, result.account + AWKWARD))


def test_the_page_reads_without_scripts_and_on_a_phone(opened):
    result = varied(long_names(4))
    with opened(result, java_script_enabled=False, viewport={"width": 390, "height": 800}) as page:
        assert page.locator(".evidence:visible").count() == len(result.edges)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_page_without_edges_says_so(opened):
    with opened(planted(numbered(3), [], partitions=1)) as page:
        assert page.get_by_text("No directed link found.").is_visible()


def test_a_wide_result_gives_a_small_page(opened, tmp_path):
    result = varied(numbered(300), density=25, partitions=4)
    with opened(result) as page:
        assert page.get_by_text(f"first 500 of {len(result.edges):,} rows").is_visible()
    assert (tmp_path / "report.html").stat().st_size < 3e6
    assert len(result._repr_html_()) < 30_000


def test_the_text_runs_from_the_account_to_the_diagnostics():
    lines = repr(varied(numbered(3), diagnostics=["x2 drifts"])).splitlines()
    assert lines[:2] == ["3 variables: x1, x2, x3", "removed the annual cycle"]
    assert lines[4].split()[:2] == ["x1", "x2"]
    assert lines[-1] == "Note: x2 drifts"


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return cd.simulate("var", "my data.csv", variables=4, rows=2000).data


def test_the_command_on_the_page_repeats_the_run(browser, data, tmp_path):
    outputs = ["report.html", "edges.csv", "matrix.svg", "graph.dot", "graph.graphml"]
    flags = [word for name in outputs for word in ("-o", name)]
    assert not main(["discover", str(data), "--max-lag", "2", "--kind", "matrix", *flags])
    assert all((tmp_path / name).stat().st_size for name in outputs)
    assert ">Cause<" in (tmp_path / "matrix.svg").read_text(encoding="utf-8")
    with browser.new_page(offline=True) as page:
        page.goto((tmp_path / "report.html").as_uri())
        command, causes = page.locator("#command").text_content(), column(page, 1)
    assert not main([*shlex.split(command)[1:], "-o", "again.csv"])
    assert (tmp_path / "again.csv").read_text() == (tmp_path / "edges.csv").read_text()
    assert causes == list(pd.read_csv("again.csv")["cause"]) != []


def test_a_bad_figure_option_loses_nothing(data, tmp_path, capsys):
    assert main(["discover", "absent.csv", "--kind", "pie"]) == 2
    assert "kind must be one of" in capsys.readouterr().err
    assert main(["discover", str(data), "--only", "x1,y", "-o", "graph.png", "-o", "graph.nc"]) == 2
    assert "no variable 'y'" in capsys.readouterr().err
    assert cd.load("graph.nc").variables == numbered(4)


def test_the_command_takes_positions_and_a_saved_truth(data, tmp_path, capsys):
    (tmp_path / "places.csv").write_text("name,x,y\nx1,0,0\nx2,1,0\nx3,1,1\nx4,0,1\n")
    known = cd.discover(data, max_lag=3)
    known.dataset["edge_strength"].values *= -1
    known.dataset["link_strength"].values *= -1
    known.save("known.nc")
    words = ["discover", str(data), "--max-lag", "3", "--positions", "places.csv", "--truth", "known.nc"]
    assert not main([*words, "-o", "report.html"])
    assert "opposite sign: x" in capsys.readouterr().out
    assert main([*words, "-o", "places.csv"]) == 2
