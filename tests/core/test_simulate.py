"""Simulated systems obey their published equations, in every format and at any chunk size."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import causaldask as cd
from causaldask.simulation.options import SYSTEMS
from causaldask.simulation.study import BURN_IN

ROOT2 = np.sqrt(2)


def bump(x):
    return np.exp(-(x**2) / 2)


def linear(one, two):
    """Equation 9 of Guo, Ofonedu and Wang (2020), from the values one and two steps back."""
    return [
        0.95 * ROOT2 * one.x1 - 0.9 * two.x1,
        0.5 * one.x2,
        -0.5 * one.x1 + 0.25 * ROOT2 * (one.x2 + one.x3),
        -0.95 * one.x4 - 0.25 * ROOT2 * one.x3,
        0.5 * one.x1 + 0.95 * two.x2 - 0.25 * ROOT2 * one.x3 + 0.5 * one.x5,
    ]


def nonlinear(one, two):
    """Their equation 10."""
    return [
        0.125 * ROOT2 * bump(one.x1),
        1.2 * bump(one.x1),
        -1.05 * bump(one.x1),
        -1.15 * bump(two.x1) + 0.2 * ROOT2 * bump(one.x4) + 1.35 * bump(one.x3),
        -1.15 * bump(one.x2),
    ]


@pytest.mark.parametrize(
    ("system", "equations", "edges"),
    [("paper-linear", linear, "13 15 23 25 34 35"), ("paper-nonlinear", nonlinear, "12 13 14 25 34")],
)
def test_the_papers_equations_leave_exactly_the_noise(system, equations, edges):
    data, truth = cd.simulate(system, rows=500, seed=3)
    frame = data.to_dataframe()
    residuals = frame.to_numpy() - np.column_stack(equations(frame.shift(1), frame.shift(2)))
    noise = np.random.default_rng(3).standard_normal((BURN_IN + 500, 5))[BURN_IN:]
    np.testing.assert_allclose(residuals[2:], noise[2:], atol=1e-10)
    assert " ".join(truth["cause"].str[1] + truth["effect"].str[1]) == edges


def test_least_squares_finds_a_random_systems_truth():
    data, truth = cd.simulate("var", rows=40_000, variables=6, links=9, seed=1)
    values, names = data.to_dataframe().to_numpy(), list(data.data_vars)
    past = np.hstack([values[3 - lag : -lag] for lag in (1, 2, 3)])
    found = np.linalg.lstsq(past, values[3:])[0].reshape(3, 6, 6)
    found[0][np.diag_indices(6)] = 0
    expected = np.zeros_like(found)
    for cause, effect, lag, weight in truth.itertuples(index=False):
        expected[lag - 1, names.index(cause), names.index(effect)] = weight
    assert np.count_nonzero(expected) == 9
    np.testing.assert_allclose(found, expected, atol=0.025)


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("name", ["a.b.zarr", "a.b.nc", "a.b.csv"])
def test_chunks_and_formats_change_no_value(system, name, run, monkeypatch):
    data, truth = cd.simulate(system, rows=400, seed=2)
    monkeypatch.setattr("causaldask.simulation.study.CHUNK_VALUES", 5 * 100)
    monkeypatch.setattr("causaldask.simulation.study.FEWEST_ROWS", 1)
    shown = run(f"simulate {system} --rows 301 --seed 2 -o {name}")
    if name.endswith(".csv"):
        written = pd.read_csv(name, index_col="time").to_xarray()
    else:
        written = xr.load_dataset(name, **{"consolidated": False} if name.endswith(".zarr") else {})
    xr.testing.assert_allclose(written, data.isel(time=slice(301)), rtol=0, atol=1e-10)
    pd.testing.assert_frame_equal(pd.read_csv("a.b.truth.csv"), truth)
    assert len(shown.out.splitlines()) == 1 + len(truth)


def test_seeds_differ():
    first, second = (cd.simulate("var", rows=10, seed=seed) for seed in (2**63, 2**63 + 1))
    assert not first.data.equals(second.data) and not first.truth.equals(second.truth)


def test_a_system_without_links_has_an_empty_truth(run):
    run("simulate var --links 0 --rows 500 -o noise.zarr")
    assert "SHD 0," in run("discover noise.zarr --alpha 0.001 --truth noise.truth.csv").out
