"""Where cells are and how large, on grids that are not plain latitude and longitude."""

import numpy as np
import pytest
import xarray as xr
from scipy.spatial import SphericalVoronoi

from causaldask.io.field import open_field, open_fields
from causaldask.io.sphere import polygon_areas
from tests.io.support import assert_refused, frame, noise, opened, says, values

TIME = frame(4).index
NORTH, EAST = {"units": "degrees_north"}, {"units": "degrees_east"}
LATITUDE, LONGITUDE = np.meshgrid(np.arange(-28.0, 62, 4), np.arange(2.0, 82, 4), indexing="ij")
COSINE_MEAN = np.average(LATITUDE, weights=np.cos(np.radians(LATITUDE)))


def over_time(dims, cells, **attrs):
    return ("time", *dims), np.broadcast_to(cells, (4, *cells.shape)).copy(), attrs


def mean_of(data, box="global", **options):
    return values(opened(data, region=box, **options))[0, 0]


def curvilinear(**more):
    places = {"nav_lat": (("y", "x"), LATITUDE.copy()), "nav_lon": (("y", "x"), LONGITUDE.copy())}
    return xr.Dataset({"v": over_time("yx", LATITUDE), **more}, {"time": TIME, **places})


def test_an_ice_flag_is_left_out_before_the_mean():
    sst = 15 + 1e-3 * noise(4, LATITUDE.size).reshape(4, *LATITUDE.shape)
    sst[::2, -3:], sst[:, -1] = -1000, -1000
    field = xr.DataArray(sst, {"time": TIME, "lat": LATITUDE[:, 0], "lon": LONGITUDE[0]}, name="sst")
    np.testing.assert_allclose(values(opened(field, region="global")), 15, atol=1e-3)


def test_a_rotated_grid_is_put_where_it_lies():
    """Two corners of the European CORDEX domain, and the origin of its grid."""
    axes = {"rlat": [-23.375, 0, 21.835], "rlon": [-28.375, 0, 18.155]}
    coords = {
        n: (n, axes[n], {"standard_name": f"grid_{kind}"})
        for n, kind in zip(axes, ("latitude", "longitude"), strict=True)
    }
    pole = (), 0, {"grid_north_pole_latitude": 39.25, "grid_north_pole_longitude": -162.0}
    cells = np.arange(9.0).reshape(3, 3)
    data = xr.Dataset(
        {"v": over_time(axes, cells, grid_mapping="pole"), "pole": pole}, {"time": TIME, **coords}
    )
    field = open_field(data)
    np.testing.assert_allclose(field.latitude[[0, 4, 8]], [21.99, 50.75, 66.69], atol=0.01)
    np.testing.assert_allclose(field.longitude[[0, 4, 8]], [-10.06, 18, 64.96], atol=0.01)
    assert mean_of(data, "45N-55N,10E-20E") == 4
    assert_refused(data.v, "rotated", region="global")


def test_a_projection_without_latitudes_is_refused():
    mapping = (), 0, {"grid_mapping_name": "lambert_conformal_conic"}
    data = xr.Dataset({"v": over_time("yx", LATITUDE, grid_mapping="crs"), "crs": mapping}, {"time": TIME})
    assert_refused(data, "lambert_conformal_conic", region="global")
    assert_refused(data, "lambert_conformal_conic")
    assert opened(data, select=["x=1", "y=2"]).names == ("v",)


def test_each_staggered_variable_has_its_own_places_and_areas(tmp_path):
    places = {
        "ULAT": (("y", "x"), LATITUDE + 2, NORTH),
        "ULONG": (("y", "x"), LONGITUDE + 2, EAST),
        "TLAT": (("y", "x"), LATITUDE, NORTH),
        "TLONG": (("y", "x"), LONGITUDE, EAST),
        "UAREA": (("y", "x"), LONGITUDE),
        "TAREA": (("y", "x"), 1 / LONGITUDE),
    }
    variables = {name: over_time("yx", LONGITUDE, coordinates=f"{name}LONG {name}LAT") for name in "TU"}
    xr.Dataset(variables | places, {"time": TIME}).to_netcdf(tmp_path / "pop.nc")
    with xr.open_dataset(tmp_path / "pop.nc") as notebook:
        for data in (tmp_path / "pop.nc", notebook):
            assert mean_of(data, "T:global") == pytest.approx(np.average(LONGITUDE, weights=1 / LONGITUDE))
            assert mean_of(data, "U:global") == pytest.approx(np.average(LONGITUDE, weights=LONGITUDE))
            assert [mean_of(data, f"{name}:0-9N,3E-7E") for name in "TU"] == pytest.approx([6, 2])


def test_places_that_are_repeated_at_every_step():
    places = {"XLAT": over_time("yx", LATITUDE), "XLONG": over_time("yx", LONGITUDE)}
    data = xr.Dataset({"v": over_time("yx", LATITUDE)}, {"time": TIME, **places})
    assert mean_of(data) == pytest.approx(COSINE_MEAN, rel=1e-3)


@pytest.mark.parametrize("blank", [0, -1, np.nan, 9.97e36])
def test_blanked_coordinates_over_land_do_not_swell_their_neighbours(blank):
    data, sea = curvilinear(), np.ones(LATITUDE.shape)
    data.nav_lat[12:18, 8:14] = data.nav_lon[12:18, 8:14] = blank
    data.v[:, 12:18, 8:14] = sea[12:18, 8:14] = 0
    expected = np.average(LATITUDE, weights=sea * np.cos(np.radians(LATITUDE)))
    assert mean_of(data) == pytest.approx(expected, rel=1e-3)


def test_areas_in_a_file_of_their_own(tmp_path):
    data = curvilinear()
    data.v.attrs["cell_measures"] = "area: areacello"
    data.to_netcdf(tmp_path / "tos.nc")
    areas = xr.Dataset({"areacello": (("x", "y"), (LATITUDE.T > 0) * 1.0)}, data.drop_vars("time").coords)
    areas.to_netcdf(tmp_path / "areacello.nc")
    assert mean_of(tmp_path) == pytest.approx(LATITUDE[LATITUDE > 0].mean())
    assert_refused([data, areas.assign_coords(nav_lat=-areas.nav_lat)], "another nav_lat", region="global")


def test_uneven_cells_are_weighted_by_their_bounds():
    bounds = {
        "lat_edges": (("lat", "two"), [[0, 30], [30, 90]]),
        "lon_edges": (("lon", "two"), [[350, 10], [10, 70]]),
    }
    axes = {
        "lat": ("lat", [10, 40], {"bounds": "lat_edges"}),
        "lon": ("lon", [0, 20], {"bounds": "lon_edges"}),
    }
    data = xr.Dataset({"v": over_time(("lon", "lat"), np.eye(2) * [8, 0]), **bounds}, {"time": TIME, **axes})
    assert mean_of(data) == pytest.approx(1)


def test_a_mesh_in_radians_is_weighted_by_its_polygons():
    points = noise(400, 3) + np.array([0, 0, 0.7])
    mesh = SphericalVoronoi(points := points / np.linalg.norm(points, axis=1, keepdims=True))
    mesh.sort_vertices_of_regions()
    corners = mesh.vertices[[own + own[-1:] * (16 - len(own)) for own in mesh.regions]]
    latitude, edges = (
        np.arcsin(points[:, 2]),
        (np.arcsin(corners[..., 2]), np.arctan2(corners[..., 1], corners[..., 0])),
    )
    np.testing.assert_allclose(polygon_areas(*np.degrees(edges)), mesh.calculate_areas())
    centres = {"latitude": latitude, "longitude": np.arctan2(points[:, 1], points[:, 0])}
    coords = {
        f"c{n}": ("cell", v, {"units": "radian", "standard_name": n, "bounds": f"{n}s"})
        for n, v in centres.items()
    }
    bounds = {f"{name}s": (("cell", "corner"), own) for name, own in zip(centres, edges, strict=True)}
    data = xr.Dataset({"v": over_time(["cell"], latitude), **bounds}, {"time": TIME, **coords})
    assert mean_of(data, "nh") == pytest.approx(
        np.average(latitude, weights=mesh.calculate_areas() * (latitude > 0))
    )
    assert says(opened(data.v, region="nh"), "unweighted")


def test_points_gathered_from_a_grid():
    land = np.flatnonzero(LONGITUDE + LATITUDE > 50)
    coords = {"point": ("point", land, {"compress": "lat lon"}), "lat": LATITUDE[:, 0], "lon": LONGITUDE[0]}
    data = xr.Dataset({"v": over_time(["point"], LATITUDE.flat[land])}, {"time": TIME, **coords})
    np.testing.assert_array_equal(open_field(data).longitude, LONGITUDE.flat[land])
    assert mean_of(data) == pytest.approx(np.average(data.v[0], weights=np.cos(np.radians(data.v[0]))))


def test_a_reduced_grid_is_weighted_by_its_rings():
    rings = {
        latitude: np.linspace(0, 360, count, endpoint=False)
        for latitude, count in ((15, 9), (45, 8), (75, 6))
    }
    latitude = np.concatenate([np.full(len(own), ring) for ring, own in rings.items()])
    places = {"latitude": ("values", latitude), "longitude": ("values", np.concatenate([*rings.values()]))}
    data = xr.Dataset({"v": over_time(["values"], 1.0 * (latitude == 15))}, {"time": TIME, **places})
    assert mean_of(data) == pytest.approx(0.5)


def test_one_name_on_two_grids_is_two_fields():
    fields = open_fields([curvilinear().isel(x=part) for part in (slice(5), slice(5, None))])
    assert [(field.name, field.grid.shape[1]) for field in fields] == [("v", 5), ("v_2", 15)]


def test_a_level_is_named_in_the_units_that_people_use():
    levels = ("plev", [100000.0, 85000, 1000], {"units": "Pa"})
    data = xr.Dataset({"v": over_time(["plev"], np.arange(3.0))}, {"time": TIME, "plev": levels})
    taken = {"850": 1, "85000": 1, "10hPa": 2, "84 kPa": 1, "1000": 2, "1000hPa": 0}
    assert {text: values(opened(data, select=f"plev={text}"))[0, 0] for text in taken} == taken
    for text in ("1050", "700", "5km"):
        assert_refused(data, "1000 Pa", select=f"plev={text}")


def test_a_longitude_is_selected_round_the_globe():
    coords = {"time": TIME, "lon": np.arange(0, 360, 10)}
    data = xr.Dataset({"v": over_time(["lon"], coords["lon"])}, coords)
    assert [values(opened(data, select=f"lon={lon}"))[0, 0] for lon in (-21, 358)] == [340, 0]


def test_a_meridian_that_closes_the_circle_counts_once():
    coords = {"time": TIME, "lat": [0, 1], "lon": [0, 90, 180, 270, 360]}
    data = xr.Dataset({"v": over_time(["lat", "lon"], np.tile([1.0, 0, 0, 0, 1], (2, 1)))}, coords)
    assert mean_of(data) == pytest.approx(0.25)


def test_a_field_whose_name_begins_like_a_coordinate_is_none():
    data = curvilinear(lat_heat=over_time("yx", LONGITUDE), long_wave=over_time("yx", LATITUDE))
    assert mean_of(data, "v:global") == pytest.approx(COSINE_MEAN, rel=1e-3)


def test_a_slice_that_ran_the_wrong_way_is_named():
    assert_refused(curvilinear().isel(y=slice(5, 2)), "no values along y", region="global")
