import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.path import Path

import causaldask as cd
from causaldask.discovery.figures.graph import Arrow, draw_graph, draw_paths
from causaldask.discovery.figures.lettering import fitted
from causaldask.discovery.figures.routing import Boxes, place_labels
from causaldask.options.figures import KINDS
from causaldask.output.style import NEGATIVE, POSITIVE, UNSIGNED
from tests.outputs.cases import AWKWARD, long_names, numbered, of_every_kind, planted, varied

CASES = {
    "two": lambda: planted(numbered(2), [(0, 1, 1, 0.5, 1), (1, 0, 1, -0.5, 1)], undirected=[(0, 1, 0.2)]),
    "three, one partition": lambda: varied(numbered(3), partitions=1),
    "ten long, 1,000 partitions": lambda: varied(long_names(10), partitions=1000),
    "fifty long": lambda: varied(long_names(50)),
    "awkward": lambda: varied(AWKWARD),
    "every kind": of_every_kind,
    "one step": lambda: planted(numbered(3), [(0, 1, 0, 0.3, 1)], max_lag=0),
    "no edge": lambda: planted(numbered(4), []),
    "long lags": lambda: planted(numbered(3), [(0, 1, 90, 0.3, 1), (1, 2, 365, -0.2, 1)], max_lag=365),
}


def texts(figure):
    return [text for ax in figure.axes for text in ax.texts]


def words(figure):
    return [" ".join(text.get_text().split()) for text in texts(figure)]


def outline(text):
    """The corners of drawn text, in pixels, however it is turned."""
    angle, anchor = text.get_rotation(), text.get_transform().transform(text.get_position())
    text.set_rotation(0)
    corners = text.get_window_extent().padded(-0.5).corners()[[0, 1, 3, 2, 0]] - anchor
    text.set_rotation(angle)
    return Path(matplotlib.transforms.Affine2D().rotate_deg(angle).transform(corners) + anchor)


def assert_legible(figure, frame):
    FigureCanvasAgg(figure).draw()
    drawn = [(text.get_text(), text.get_window_extent(), outline(text)) for text in texts(figure)]
    assert not [name for name, box, _ in drawn if frame.count_contains(box.corners()) < 4]
    assert not [
        (one[0], other[0])
        for one, other in combinations(drawn, 2)
        if one[1].overlaps(other[1]) and one[2].intersects_path(other[2])
    ]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("case", CASES)
def test_no_text_overlaps_or_is_cut_off(case, kind):
    figure = CASES[case]().plot(kind)
    assert_legible(figure, figure.bbox)


@pytest.mark.parametrize("kind", KINDS)
def test_a_figure_fits_the_axes_that_a_layout_gives_it(kind):
    figure = Figure((7, 3.5), dpi=200, layout="constrained")
    ax = figure.subplots(1, 2)[1]
    assert varied(numbered(6)).plot(kind, ax=ax) is figure
    assert_legible(figure, ax.bbox)


def strokes(figure):
    (lines,) = (each for each in figure.axes[0].collections if isinstance(each, LineCollection))
    return zip(lines.get_segments(), lines.get_colors(), lines.get_linewidths(), lines.get_linestyles())  # noqa: B905


def test_arrows_say_what_the_edges_say():
    links = [(0, 1, 1, 0.6, 1), (2, 1, 2, -0.2, 0.6), (2, 3, 3, 0.3, 1)]
    figure = planted(list("abcd"), links, undirected=[(0, 3, -0.4)], nonlinear=[(2, 3)]).plot("graph")
    nodes = {
        text.get_text(): text.get_position() for text in texts(figure) if text.get_text() in list("abcd")
    }
    lags = [text for text in texts(figure) if text.get_text() in list("0123")][:4]
    heads = [
        path.vertices[0]
        for each in figure.axes[0].collections[1:]
        for path in each.get_paths()
        if len(path) == 4
    ]

    def nearest(point):
        return min(nodes, key=lambda name: np.hypot(*(point - nodes[name])))

    drawn, widths = {}, {}
    for points, ink, width, (_, dashes) in list(strokes(figure))[:4]:
        pair = nearest(points[0]) + nearest(points[-1])
        lag = min(lags, key=lambda text: np.hypot(*(points - text.get_position()).T).min())
        has_head = any(np.hypot(*(head - points[-1])) < 10 and nearest(head) == pair[1] for head in heads)
        drawn[pair], widths[pair] = (to_hex(ink).upper(), lag.get_text(), bool(dashes), has_head), width
    assert drawn == {
        "ab": (POSITIVE, "1", False, True),
        "cb": (NEGATIVE, "2", True, True),
        "cd": (UNSIGNED, "3", False, True),
        "ad": (NEGATIVE, "0", False, False),
    }
    assert sorted(widths, key=widths.get) == ["cb", "cd", "ad", "ab"]
    assert {"nonlinear", "same step, direction unknown"} <= set(words(figure))


def test_the_matrix_has_causes_in_rows():
    figure = planted(list("abc"), [(0, 2, 3, 0.5, 1)]).plot("matrix")
    x, y = next(text.get_position() for text in texts(figure) if text.get_text() == "3")
    assert [text.get_text() for text in texts(figure) if text.get_position()[1] == y] == ["a", "3"]
    assert [text.get_text() for text in texts(figure) if text.get_position()[0] == x] == ["c", "3"]


def test_the_votes_show_when_a_link_held():
    values = np.random.default_rng(0).standard_normal((6000, 2))
    values[1:2000, 1] += 0.8 * values[:1999, 0]
    result = cd.discover(values, method="paper", learners=["granger"], partitions=6, alpha=0.001)
    figure = result.plot("votes")
    assert "({} → {})".format(*result.variables) in words(figure)
    is_dark = figure.axes[0].collections[1].get_facecolors()[:, 0] < 0.5
    assert is_dark.tolist() == [True, True, False, False, False, False]


def test_the_votes_show_an_undirected_link_once():
    values = np.random.default_rng(0).standard_normal((3000, 3))
    values[:, 1:] += values[:, :1]
    result = cd.discover(values[:, 1:], max_lag=1)
    titles = [word for word in words(result.plot("votes")) if result.variables[0] + " " in word]
    assert titles == ["{} ○\N{EN DASH}○ {}".format(*result.variables)]


def test_the_votes_of_an_ensemble_count_partitions_in_place_of_dates():
    result = varied(numbered(3), partitions=4)
    result.dataset["partition_start"].values[:] = "1920-01"
    figure = result.plot("votes")
    assert {"0", "4", "Partitions, member after member"} <= set(words(figure)) - {"1920-01"}
    assert_legible(figure, figure.bbox)


@pytest.mark.parametrize("kind", KINDS)
def test_one_variable_alone_can_be_drawn(kind):
    figure = varied(numbered(3)).plot(kind, only="x1")
    assert not [word for word in words(figure) if "x2" in word]
    assert_legible(figure, figure.bbox)


def test_the_default_turns_to_a_matrix_when_arrows_would_be_unreadable():
    assert "Cause" not in words(varied(numbered(10)).plot())
    assert "Cause" in words(varied(numbered(50)).plot())
    assert "Cause" in words(varied(numbered(12), density=12).plot())


def test_a_figure_says_what_it_leaves_out():
    result = varied(numbered(150), partitions=2)
    assert "Showing 100 of 150 variables" in " ".join(words(result.plot("graph")))
    assert f"Showing 25 of {len(result.edges) + 1} links." in words(result.plot("votes"))
    assert [word for word in words(result.plot(only="X2, x1")) if word[0] == "x"] == ["x2", "x1"]


def test_edges_without_a_strength_are_drawn():
    result = planted(numbered(3), [(0, 1, 1, 0.5, 1)])
    for name in ("edge_strength", "link_strength", "edge_stability", "link_stability"):
        result.dataset[name].values[:] = np.nan
    assert "no sign" in words(result.plot("graph"))
    for kind in KINDS:
        figure = result.plot(kind)
        assert_legible(figure, figure.bbox)


def test_names_stay_text(tmp_path):
    with matplotlib.rc_context({"text.usetex": True}):
        planted(AWKWARD[:6], [(0, 1, 1, 0.5, 1)]).save(tmp_path / "lags.svg", kind="lags")
    drawing = ElementTree.parse(tmp_path / "lags.svg")
    shown = "".join(text.text for text in drawing.iterfind(".//{*}text"))
    assert [name for name in AWKWARD[:6] if name not in shown] == []
    assert not drawing.findall(".//{*}script")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text(max_size=120), min_size=1, max_size=5, unique=True), st.integers(1, 3))
def test_fitted_names_are_short_printable_and_distinct(names, lines):
    labels = fitted(names, 18, lines)
    assert len(set(labels)) == len(names)
    for rows in (label.split("\n") for label in labels):
        assert len(rows) <= lines
        assert all(row.isprintable() and len(row) <= 18 + len(" #1") for row in rows)


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")])
def test_files_are_repeatable_and_leave_matplotlib_as_it_was(tmp_path, suffix, start):
    before = dict.copy(matplotlib.rcParams)
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for path in paths:
        varied(AWKWARD[:4]).save(path)
    assert paths[0].read_bytes().startswith(start)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert b"/Type3" not in paths[0].read_bytes()
    assert dict.copy(matplotlib.rcParams) == before


def test_bad_choices_name_the_fix(tmp_path):
    result = varied(numbered(3))
    with pytest.raises(cd.InputError, match="one of graph, lags, matrix, votes, not 'pie'"):
        result.plot("pie")
    with pytest.raises(cd.InputError, match="no variable 'x11'; did you mean 'x1'"):
        result.save(tmp_path / "graph.png", only=["x11"])
    assert not list(tmp_path.iterdir())


def test_a_graph_on_a_map_keeps_its_places_and_parts_nodes_that_collide():
    figure = Figure((7, 4.5), layout="constrained")
    ax = figure.add_subplot(xlim=(0, 360), ylim=(-90, 90), aspect="equal")
    places = {"x1": (60, 40), "x2": (200, 0), "x3": (201, 0), "x4": (300, -50)}
    draw_graph(ax, varied(numbered(4)), places)
    assert_legible(figure, figure.bbox)
    for text in texts(figure):
        if text.get_text() in ("x1", "x4"):
            shown = (text.get_transform() - ax.transData).transform(text.get_position())
            assert shown == pytest.approx(places[text.get_text()])
    assert (ax.get_xlim(), ax.get_ylim()) == ((0, 360), (-90, 90))


STATIONS = pd.DataFrame(
    {"Station": numbered(4), "Lat": [48.2, 47.5, 44.8, 48.9], "Lon": [16.4, 19, 20.5, 12.1]}
)


@pytest.mark.parametrize("form", ["table", "index", "file", "mapping"])
def test_nodes_lie_at_their_stations(form, tmp_path):
    STATIONS.to_csv(tmp_path / "stations.csv", index=False, sep=";", decimal=",")
    places = {row.Station: (row.Lon, row.Lat) for row in STATIONS.itertuples()}
    forms = {"table": STATIONS, "index": STATIONS.set_index("Station"), "file": tmp_path / "stations.csv"}
    figure = varied(numbered(4)).plot(positions=forms.get(form, places))
    assert_legible(figure, figure.bbox)
    nodes = [text for text in texts(figure) if text.get_text() in places]
    to_data = nodes[0].get_transform() - figure.axes[0].transData
    np.testing.assert_allclose([to_data.transform(node.get_position()) for node in nodes], [*places.values()])


@pytest.mark.parametrize(
    ("positions", "message"),
    [
        ({"x1": (0, 0)}, "no .* for 'x2'"),
        ({"x1": "north"}, "two numbers"),
        (STATIONS[["Lat"]], "lon and lat"),
    ],
)
def test_bad_positions_name_the_fault(positions, message):
    with pytest.raises(cd.InputError, match=message):
        varied(numbered(3)).plot(positions=positions)


def test_the_graph_shows_hidden_drivers_and_kinds():
    shown = set(words(of_every_kind().plot("graph")))
    assert {"hidden 1", "a driver that was not recorded", "2 t", "varies over time", "2\N{EN DASH}6"} <= shown
    assert "hidden 1" not in words(of_every_kind().plot("graph", only="rain,wind"))


def test_paths_carry_their_own_labels():
    figure = draw_paths(
        "abc", [Arrow("a", "b", 2.5, "+2.5 at lag 1"), Arrow("b", "c", -0.4, "-0.4 at lag 2")]
    )
    assert {"+2.5 at lag 1", "-0.4 at lag 2"} <= set(words(figure))
    assert_legible(figure, figure.bbox)


NOTEBOOK = """
import sys
from IPython.core.interactiveshell import InteractiveShell
from tests.outputs.cases import numbered, varied

shell = InteractiveShell.instance(user_ns={"result": varied(numbered(3))})
shell.display_formatter.active_types = shell.display_formatter.format_types
shell.enable_gui = lambda gui: None
shell.displayhook.write_output_prompt = lambda: None
shown = []
shell.display_pub.publish = shell.displayhook.write_format_data = lambda data, *_, **__: shown.append(data)

def images(cell):
    shown.clear()
    shell.run_cell(cell).raise_error()
    return sum("image/png" in data for data in shown)

cells = ["result.plot()", "figure = result.plot()"]
print(*map(images, cells), "matplotlib.pyplot" in sys.modules)
images("%matplotlib inline")
print(*map(images, cells))
"""


def test_a_notebook_shows_a_plot_once_with_or_without_pyplot(tmp_path, monkeypatch, pytestconfig):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    done = subprocess.run(
        [sys.executable, "-c", NOTEBOOK], capture_output=True, text=True, cwd=pytestconfig.rootpath
    )
    assert done.stdout.splitlines() == ["1 0 False", "1 0"], done.stderr


@pytest.mark.parametrize("length", [12, 18, 25, 60])
@pytest.mark.parametrize("way", [(1, 0), (0, -1), (0.6, 0.8)])
def test_a_lag_label_keeps_off_the_arrowhead(length, way):
    curve, half = np.arange(length + 1.0)[:, None] * way, np.array([9, 4.7])
    nodes = Boxes(curve[[0, -1]] + np.outer([-6, 6], way), np.full((2, 2), 3.5))
    label = Boxes(place_labels([curve], half[None], nodes), half[None])
    assert label.clearance(curve[-8:]).min() > 0
    assert label.clearance(curve).min() < (0 if length == 60 else 9)
