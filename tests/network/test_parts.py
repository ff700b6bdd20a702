"""The pieces of the search, against plain arithmetic and statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import causaldask as cd
from causaldask.io.field import open_field
from causaldask.spatial.neighbours import adjacency, unit_vectors
from causaldask.spatial.network.lagged_products import CellProducts
from causaldask.spatial.network.patches import Patches
from causaldask.spatial.network.sites import FieldCells, lay_out
from tests.maps.fields import as_field


@settings(max_examples=40, deadline=None, derandomize=True)
@given(steps=st.integers(20, 90), max_lag=st.integers(1, 13))
def test_lagged_products_are_the_plain_ones(steps, max_lag):
    effects, causes = np.split(np.random.default_rng(steps).standard_normal((7, steps), np.float32), [3])
    plan = CellProducts(steps, max_lag)
    plain = [effects[:, lag:] @ causes[:, :-lag].T for lag in range(1, max_lag + 1)]
    np.testing.assert_allclose(plan.products(plan.effects(effects), plan.causes(causes)), plain, atol=0.005)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 40), st.integers(1, 40), st.floats(1, 80)), min_size=1, max_size=2))
def test_the_shares_of_all_patches_add_up_to_one(grids):
    """This is what makes the p-values allow for the search."""
    fields = []
    for lines, columns, extent in grids:
        grid = open_field(as_field(np.zeros((3, lines, columns)), (-extent, extent), (0, 2 * extent))).grid
        fields.append(FieldCells(unit_vectors(grid.longitude, grid.latitude), grid.weights, adjacency(grid)))
    patches = Patches.on(lay_out(fields)[0])
    every = [
        (number, site, shape)
        for number, size in enumerate(patches.sizes)
        for site in size.level.sites
        for shape in range(size.shapes)
    ]
    assert np.exp(-patches.cost(np.array(every))).sum() == pytest.approx(1)


@pytest.mark.parametrize(("longitudes", "at_the_edge"), [((0, 345), 8), ((-30, 85), 5)])
def test_cells_touch_across_the_seam_of_a_full_circle_only(longitudes, at_the_edge):
    field = as_field(np.zeros((3, 12, 24)), longitudes=longitudes)
    field = field.assign_coords(lon=field.lon % 360).sortby("lon")
    counts = xr.DataArray(adjacency(open_field(field).grid).sum(axis=1).reshape(12, 24), field[0].coords)
    assert counts[5].sel(lon=longitudes[1]) == at_the_edge and counts[5].sel(lon=0) == 8


def test_the_coefficient_and_p_value_agree_with_statsmodels():
    values = np.random.default_rng(0).standard_normal((2000, 6, 12))
    values[1:, 4, 9] += 0.3 * values[:-1, 1, 2]
    (link,) = cd.network(as_field(values), anomalies=False).teleconnections.itertuples()
    fit = sm.OLS(values[1:, 4, 9], sm.add_constant(values[:-1, 1, 2])).fit()
    assert link.coefficient == pytest.approx(fit.params[1], abs=0.005)
    assert link.strength == pytest.approx(np.sqrt(fit.rsquared), abs=0.005)
    assert fit.pvalues[1] * 72**2 * 3 < link.p_value < fit.pvalues[1] ** 0.7
