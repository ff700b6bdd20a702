"""Planted graphs, whose scores can be counted by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from scipy.stats import norm

import causaldask as cd
from causaldask.comparison.options import KINDS
from tests.outputs.cases import AWKWARD, planted, varied


def graph(*links, names="abcd", **options):
    return planted(list(names), [(*link, 1) for link in links], **options)


def f1(first, second, **options):
    return cd.compare([first, second], **options).table["f1"].item()


def test_a_link_of_the_opposite_sign_is_no_match():
    comparison = cd.compare({"reanalysis": graph((0, 1, 1, 0.52)), "model": graph((0, 1, 1, -0.49))})
    row = comparison.table.iloc[0]
    assert (row["graph"], row["f1"], row["opposite"], row["differing"]) == ("model", 0, 1, 1)
    assert "a      b       1    opposite  -0.490    +0.520" in comparison.text()


@pytest.mark.parametrize(("lag", "tolerance", "expected"), [(2, 0, 0), (2, 1, 1), (3, 1, 0), (3, 2, 1)])
def test_lags_match_within_the_tolerance(lag, tolerance, expected):
    assert f1(graph((0, 1, 1, 0.5)), graph((0, 1, lag, 0.5)), tolerance=tolerance) == expected


def test_a_neighbouring_lag_does_not_excuse_the_wrong_sign():
    assert f1(graph((0, 1, 1, 0.5), (0, 1, 2, -0.3)), graph((0, 1, 1, -0.5), (0, 1, 2, 0.3))) == 0


def test_scores_and_statuses():
    reference = graph((0, 1, 1, 0.5), (1, 2, 1, 0.4), (2, 3, 2, -0.3), (0, 0, 1, 0.9))
    model = graph((0, 1, 1, 0.5), (2, 3, 2, 0.3), (3, 0, 1, 0.2), (3, 1, 1, 0.2))
    comparison = cd.compare({"model": model, "known": reference}, reference="known")
    assert list(comparison.table.iloc[0]) == pytest.approx(["model", 4, 1 / 4, 1 / 3, 2 / 7, 1, 2, 1, 4])
    assert list(comparison.links["status"]) == ["matched", "missing", "opposite", "extra", "extra"]
    assert list(comparison.consensus.iloc[1]) == ["c", "d", 2, 2, 1, 1, 1, 0]


def test_an_undirected_link_matches_an_arrow_either_way():
    graphs = [graph(undirected=[(0, 1, 0.4)]), graph((0, 1, 0, 0.4)), graph((1, 0, 0, 0.4))]
    comparison = cd.compare(graphs)
    assert comparison.f1.to_numpy().tolist() == [[1, 1, 1], [1, 1, 0], [1, 0, 1]]
    assert list(comparison.dataset["kept"].sum("link")) == [1, 1, 1]


def test_an_effect_with_no_one_sign_contradicts_neither():
    comparison = cd.compare([graph((0, 1, 1, -0.4)), graph((0, 1, 1, 0.4), nonlinear=[(0, 1)])])
    assert comparison.links[["status", "differs"]].to_numpy().tolist() == [["matched", False]]


def test_what_a_graph_could_not_test_is_not_missing():
    reference = graph((0, 1, 1, 0.5), (2, 3, 1, 0.5), (1, 2, 9, 0.5), max_lag=9)
    model = graph((1, 0, 1, 0.5), names="bac")
    assert list(cd.compare([reference, model]).links["status"]) == ["matched", "missing", "untested"]
    model.dataset.attrs["command"] = '"causaldask discover model.nc --max-lag 3"'
    comparison = cd.compare([reference, model])
    assert list(comparison.links["status"]) == ["matched", "untested", "untested"]
    assert comparison.table["f1"].item() == 1 and "only the variables shared" in comparison.diagnostics[0]


def test_the_test_is_fishers():
    links = cd.compare([graph((0, 1, 1, 0.5)), graph((0, 1, 1, 0.42))]).links
    errors = [(np.arctanh(r + 0.05) - np.arctanh(r - 0.05)) / 2 / norm.isf(0.025) for r in (0.5, 0.42)]
    expected = 2 * norm.sf((np.arctanh(0.5) - np.arctanh(0.42)) / np.hypot(*errors))
    assert links["p_value"].item() == pytest.approx(expected)


def test_a_link_that_shares_its_work_with_another_lag_is_not_called_weaker():
    single, shared = graph((0, 1, 2, 0.7)), graph((0, 1, 2, 0.3), (0, 1, 1, 0.15))
    assert cd.compare([single, shared]).links["differs"].isna().tolist() == [False, True]
    assert cd.compare([graph((0, 1, 2, 0.1)), shared]).links["differs"][1]


ends = st.permutations(range(4)).map(lambda order: order[:2])
links = st.builds(lambda pair, *rest: (*pair, *rest), ends, st.integers(1, 3), st.sampled_from([-0.4, 0.4]))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(*[st.lists(links, min_size=1, max_size=6, unique_by=lambda link: link[:3])] * 2)
def test_without_tolerance_the_score_is_that_of_two_sets(first, second):
    scores = cd.compare([graph(*first), graph(*second)], tolerance=0).f1.to_numpy()
    expected = 2 * len({*first} & {*second}) / (len(first) + len(second))
    np.testing.assert_allclose(scores, [[1, expected], [expected, 1]])


def test_graphs_without_links(tmp_path):
    assert (f1(graph(), graph()), f1(graph(), graph((0, 1, 1, 0.5)))) == (1, 0)
    for name in ("empty.html", "empty.nc"):
        cd.compare([graph(), graph()]).save(tmp_path / name)
    assert cd.load(tmp_path / "empty.nc").links.empty


@pytest.mark.parametrize("suffix", [".nc", ".zarr"])
def test_results_and_the_comparison_survive_their_files(suffix, tmp_path):
    results = [varied(list("abcde")), graph((0, 1, 1, 0.3), names="edcba")]
    for folder, result in zip(("era5", "cesm"), results, strict=True):
        (tmp_path / folder).mkdir()
        result.save(tmp_path / folder / f"graph{suffix}")
    comparison = cd.compare(tmp_path / "*" / f"graph{suffix}", reference="era5/graph")
    comparison.save(tmp_path / f"both{suffix}")
    expected = cd.compare(dict(zip(("era5/graph", "cesm/graph"), results, strict=True)))
    for table in ("table", "links", "consensus"):
        pd.testing.assert_frame_equal(
            getattr(cd.load(tmp_path / f"both{suffix}"), table), getattr(expected, table)
        )
    with pytest.raises(cd.InputError, match="overwrite the input"):
        comparison.save(tmp_path / "era5" / f"graph{suffix}")


@pytest.mark.parametrize(("kind", "count"), [*((kind, 10) for kind in KINDS), ("summary", 3)])
def test_names_stay_text_and_inside_the_figure(kind, count):
    figure = cd.compare({name: varied(AWKWARD[:4]) for name in AWKWARD[:count]}).plot(kind)
    FigureCanvasAgg(figure).draw()
    assert figure.bbox_inches.padded(0.01).count_contains(figure.get_tightbbox().corners()) == 4


@pytest.mark.parametrize(
    ("graphs", "options", "message"),
    [
        ([graph()], {}, "from 2 to"),
        ([], {}, "from 2 to"),
        ({"era5": graph(), "b": graph()}, {"reference": "era"}, "did you mean 'era5'"),
        ([graph(), graph(names="wxyz")], {}, "do not share two variables"),
        ([graph(), graph()], {"max_lag": 2}, "max_lag can change nothing"),
        ([graph(), "absent.nc"], {}, "absent: .*absent.nc"),
    ],
)
def test_bad_input_names_the_cause(graphs, options, message):
    with pytest.raises(cd.InputError, match=message):
        cd.compare(graphs, **options)
