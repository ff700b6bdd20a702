"""Whittle's likelihood, against finite differences and a simulated system."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from causaldask.stats.whittle import COEFFICIENT, INNOVATION, NOISE, Spectrum, System

# State 2 is hidden, and drives 0 at once and 1 two steps later. 0 drives 1, and is measured with error.
TRUTH = {
    (COEFFICIENT, 0, 0, 1): 0.8,
    (COEFFICIENT, 2, 2, 1): -0.5,
    (COEFFICIENT, 0, 2, 0): 0.9,
    (COEFFICIENT, 1, 2, 2): 0.7,
    (COEFFICIENT, 1, 0, 1): 0.4,
    (INNOVATION, 0, 0, 0): 1.0,
    (INNOVATION, 1, 1, 0): 1.0,
    (NOISE, 0, 0, 0): 0.49,
}
PARAMETERS, VALUES = np.array(list(TRUTH)), np.array(list(TRUTH.values()))
STEP = 1e-4


@pytest.fixture(scope="module")
def system():
    e = np.random.default_rng(0).standard_normal((4, 40_000))
    hidden = lfilter([1], [1, 0.5], e[2])
    first = lfilter([1], [1, -0.8], 0.9 * hidden + e[0])
    second = 0.7 * np.roll(hidden, 2) + 0.4 * np.roll(first, 1) + e[1]
    spectrum = Spectrum.of(np.array([first + 0.7 * e[3], second]), np.eye(2)[None], 64)
    return System(spectrum, 3, PARAMETERS, VALUES)


def gradient(function, values):
    steps = STEP * np.eye(len(values))
    return np.array([(function(values + step) - function(values - step)) / (2 * STEP) for step in steps])


def test_the_spectrum_of_the_true_system_is_the_one_observed(system):
    ratios = np.linalg.solve(system.covariance, system.spectrum.matrices)
    np.testing.assert_allclose(np.average(ratios, 0, system.spectrum.counts), np.eye(2), atol=0.03)
    assert system.spectrum.counts.sum() == pytest.approx(20_000, abs=2)


def test_the_score_is_the_gradient_of_the_log_likelihood(system):
    off = system.with_values(0.8 * VALUES)
    expected = gradient(lambda values: -off.with_values(values).deviance / 2, off.values)
    np.testing.assert_allclose(off.score(PARAMETERS), expected, rtol=1e-3)


@pytest.mark.parametrize("absent", [(COEFFICIENT, 0, 1, 3), (COEFFICIENT, 1, 0, 0), (NOISE, 1, 1, 0)])
def test_an_absent_parameter_has_the_score_that_it_would_have_at_zero(system, absent):
    off = system.with_values(0.8 * VALUES)
    wider = System(system.spectrum, 3, np.vstack([PARAMETERS, absent]), np.append(off.values, 0))
    expected = gradient(lambda values: -wider.with_values(values).deviance / 2, wider.values)[-1]
    assert off.score(np.array([absent]))[0] == pytest.approx(expected, rel=1e-3)


def test_the_information_is_the_curvature_where_the_fit_is_perfect(system):
    perfect = replace(system, spectrum=replace(system.spectrum, matrices=system.covariance))
    hessian = gradient(lambda at: gradient(lambda v: perfect.with_values(v).deviance / 2, at), VALUES)
    with_prior = hessian + np.eye(len(VALUES))
    np.testing.assert_allclose(perfect.information(PARAMETERS), with_prior, rtol=1e-3, atol=1)


def test_fitting_recovers_the_system_within_its_standard_errors(system):
    fit = system.with_values(0.7 * VALUES).fitted()
    errors = np.sqrt(np.linalg.inv(fit.information(PARAMETERS)).diagonal())
    assert fit.deviance < system.deviance + 1
    assert (np.abs(fit.values - VALUES) < 4 * errors).all() and errors.max() < 0.15


def test_a_negative_variance_has_no_likelihood(system):
    assert system.with_values(np.where(PARAMETERS[:, 0] == INNOVATION, -1, VALUES)).deviance == np.inf


def test_gaps_cost_values_and_leave_the_level_of_the_spectrum():
    rng = np.random.default_rng(1)
    spectrum = Spectrum.of(
        2 * rng.standard_normal((1, 20_000)) * (rng.random(20_000) < 0.6), np.ones((1, 1, 1)), 8
    )
    assert np.average(spectrum.matrices[:, 0, 0].real, weights=spectrum.counts) == pytest.approx(4, rel=0.05)
    assert spectrum.counts.sum() == pytest.approx(6000, rel=0.03)
