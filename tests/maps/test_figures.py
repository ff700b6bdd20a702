"""Cells and coasts are drawn where they belong, on every kind of grid."""

import numpy as np
import pytest
import xarray as xr
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.figure import Figure

import causaldask as cd
from causaldask.spatial.figures.coasts import _shores
from tests.maps.fields import planted, with_modes


def regridded(field, kind):
    if kind == "global":
        return field
    if kind == "across the date line":
        return field.assign_coords(lon=(np.arange(24) * 3 + 170 + 180) % 360 - 180).sortby("lon")
    if kind == "across Greenwich, north first, transposed":
        moved = field.assign_coords(lon=(np.arange(24) * 2 - 9) % 360, lat=np.linspace(70, 37, 12))
        return moved.sortby("lon").transpose("time", "lon", "lat")
    north, east = (array.values for array in xr.broadcast(field.lat, field.lon))
    curved = field.drop_vars(["lat", "lon"]).rename(lat="y", lon="x")
    east = (east + north / 3 + 150 + 180) % 360 - 180
    curved = curved.assign_coords(
        lat=(("y", "x"), north + 5 * np.sin(np.radians(east))), lon=(("y", "x"), east)
    )
    return curved if kind == "curvilinear" else curved.stack(cell=["y", "x"], create_index=False)


def drawn(figure):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    box = figure.get_tightbbox(canvas.get_renderer())
    assert (
        box.x0 >= 0 and box.y0 >= 0 and box.x1 <= figure.get_figwidth() and box.y1 <= figure.get_figheight()
    )
    return np.asarray(canvas.buffer_rgba())[::-1].astype(int)


KINDS = [
    "global",
    "across the date line",
    "across Greenwich, north first, transposed",
    "curvilinear",
    "points",
]


@pytest.mark.parametrize("kind", KINDS)
def test_each_cell_has_its_colour_at_its_place(kind):
    field, index = planted()
    result = cd.map(regridded(field, kind), index.rename("a long name with $signs$ " * 8))
    figure = result.plot()
    pixels, ax = drawn(figure), figure.axes[0]
    signs = np.sign(result.dataset["strength"]).where(abs(result.dataset["strength"]) > 0.04, 9)
    north, east = (signs[name].broadcast_like(signs).values.ravel() for name in ("lat", "lon"))
    west, tested = ax.get_xlim()[0], signs.values.ravel() != 9
    x, y = (
        ax.transData.transform(np.column_stack([(east + 0.6 - west) % 360 + west, north + 0.6])[tested])
        .astype(int)
        .T
    )
    warmth = pixels[y, x, 0] - pixels[y, x, 2]
    assert np.mean(np.sign(warmth) == signs.values.ravel()[tested]) > 0.95
    assert np.ptp(ax.get_xlim()) < 80 if "across" in kind else np.ptp(ax.get_xlim()) == 360


def dotted(ax):
    (dots,) = (own for own in ax.collections if isinstance(own, PathCollection))
    return {(east % 360, north) for east, north in dots.get_offsets().round(3).tolist()}


def test_the_linked_cells_are_dotted_and_every_colour_has_a_key():
    field, index = planted()
    result = cd.map(field, index, season="DJFM", precursors=3)
    figure, link = result.plot(), result.dataset["link"].to_series()
    drawn(figure)
    assert dotted(figure.axes[0]) == {(east, round(north, 3)) for north, east in link[link == 1].index}
    text = " ".join(own.get_text() for own in figure.texts)
    assert "DJFM, 1960-01 to 1993-04" in text and "Dots: linked" in text and "Grey: not tested" in text
    assert [ax.get_ylabel().split()[0] for ax in figure.axes[1::2]] == ["Strength", "Lag", "Region's"]


def test_a_map_goes_on_the_user_s_axes_with_the_user_s_limits():
    result, figure = cd.map(*planted()), Figure()
    ax = figure.subplots(2)[1]
    assert result.plot("coefficient", lag=3, limits=(-0.2, 0.1), ax=ax) is figure
    (mesh,) = (own for own in ax.collections if isinstance(own, QuadMesh))
    assert (
        mesh.get_clim() == (-0.2, 0.1) and "Lag 3" in ax.get_title("left") and not figure.axes[0].collections
    )
    assert min(mesh.to_rgba(0.0)) > 0.95
    assert mesh.get_array().min() == result.by_lag["coefficient"].sel(lag=3).min()


def test_a_panel_for_each_lag():
    figure = cd.map(*planted(), max_lag=4).plot("regression", lag="all")
    drawn(figure)
    assert [ax.get_title("left")[:5] for ax in figure.axes if ax.get_title("left")] == [
        f"Lag {n}" for n in range(5)
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lag": 9}, "from 0 to 3"),
        ({"kind": "lag", "lag": 1}, "give no lag"),
        ({"kind": "precursors"}, "must be asked for"),
        ({"limits": (1, -1)}, "a low and a high"),
        ({"lag": "all", "ax": Figure().subplots()}, "one lag"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(options, message):
    with pytest.raises(cd.InputError, match=message):
        cd.map(*planted()).plot(**options)


def test_a_map_without_links_and_a_single_line_of_cells():
    field, index = planted()
    for result in (cd.map(field, planted(1)[1]), cd.map(field[:, :1], index, max_lag=1)):
        assert drawn(result.plot()).std() > 0


def test_modes_fit_on_the_page():
    found = cd.modes(with_modes()[0], modes=5, method="paper", learners=["granger"])
    figure = found.plot()
    drawn(figure)
    assert sum(ax.get_title("left").startswith("mode") for ax in figure.axes) == 5


@pytest.mark.parametrize("resolution", "cl")
def test_coasts_pass_known_capes_and_have_no_seams(resolution):
    lines = [line for line, *_ in _shores(resolution)]
    points = np.concatenate(lines)
    for cape in [(20.0, -34.8), (77.5, 8.1), (-109.9, 22.9), (-169.7, 66.1)]:
        assert np.hypot(*(points - cape).T).min() < 0.6
    assert max(np.abs(np.diff(line, axis=0)).max() for line in lines) < 15
