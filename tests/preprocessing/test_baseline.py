import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causaldask.preprocessing.baseline import FittedBaseline
from causaldask.preprocessing.cells import CellCleaner
from causaldask.preprocessing.terms import TimeTerms
from tests.preprocessing.support import frame, members, noise, opened, wave, with_gaps


def design(terms, steps, length):
    time = np.clip(2 * steps / (length - 1) - 1, -1, 1)
    angles = 2 * np.pi * np.outer(steps, terms.frequencies), 2 * np.pi * np.outer(steps, terms.drifting)
    drifts = [time[:, None] * part for part in (np.cos(angles[1]), np.sin(angles[1]))]
    return np.hstack(
        [np.vander(time, terms.degree + 1), np.cos(angles[0]), np.sin(angles[0]).round(9), *drifts]
    )


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    st.integers(200, 3000), st.sampled_from([1, 4, 70]), st.sampled_from([0, 0.03, 0.5]), st.integers(0, 4)
)
def test_the_fit_is_least_squares_on_each_variables_rows(rows, width, gaps, degree):
    terms = TimeTerms(degree, np.array([1 / 12, 0.5, 0.2137]), np.array([1 / 12]))
    values = with_gaps(noise(rows, width, 0.5) + 1e6, gaps)
    fitted, matrix = FittedBaseline.fit(values, 700, terms), design(terms, np.arange(rows + 50), rows)
    known = ~np.isnan(values[:, -1])
    expected = matrix @ np.linalg.lstsq(matrix[:rows][known], values[known, -1], rcond=1e-8)[0]
    np.testing.assert_allclose(fitted.at(700, 750 + rows)[:, -1], expected, atol=1e-5, rtol=0)


def test_a_variable_with_few_values_is_not_fitted_away():
    values = noise(600, 2)
    values[14:, 0] = np.nan
    fitted = FittedBaseline.fit(values, 0, TimeTerms(8, np.arange(1, 7) / 12))
    assert np.nanstd(values - fitted.at(0, 600), axis=0)[0] > 0.5


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_all_cells_lose_the_same_terms_whatever_their_block(gaps):
    weather, time = noise(900, 40, 0.5), np.linspace(0, 1, 900)[:, None]
    forced = 280 + np.exp(wave(900, 12, np.arange(40))) + np.linspace(0, 2, 40) * time**2
    raw = with_gaps(weather + forced, gaps)
    raw[:, 0], raw[:, 1], raw[5, 2] = 271.35, np.nan, -999
    cleaner = CellCleaner.of(opened(frame(weather[:, :1], "MS")), anomalies=True)
    values, cleaning = cleaner.apply(raw.copy())
    assert np.nanstd((values - weather)[:, 2:]) < 0.25
    np.testing.assert_allclose(values[:, 3:], cleaner.apply((raw - forced)[:, 3:])[0], atol=1e-3)
    assert not values[:, 0].any()
    assert cleaning.flagged.sum() == 1
    assert "removed the annual cycle from sst" in cleaning.describe(["sst"])


def test_cells_lose_an_undated_cycle_that_a_sample_shows():
    weather, cycle = noise(800, 9, 0.5), 4 * wave(800, 17.3, np.arange(9))
    cleaner = CellCleaner.of(opened(frame(weather[:, :1])), True, (weather + cycle)[:, :2])
    assert (cleaner.apply(weather + cycle)[0] - weather).std() < 0.25


def test_short_members_of_a_field_share_their_cycle_and_are_centred():
    weather = noise(30 * 48, 5).reshape(30, 48, 5)
    raw = weather + 5 * wave(48, 12) + np.arange(30)[:, None, None]
    cleaner = CellCleaner.of(opened(members(weather[:, :, :1], "MS")), anomalies=True)
    assert (cleaner.apply(raw.reshape(-1, 5))[0] - weather.reshape(-1, 5)).std() < 0.2
