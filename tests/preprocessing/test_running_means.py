import numpy as np
import pandas as pd
import pytest

from causaldask.preprocessing.preprocessor import Steps, preprocess
from causaldask.preprocessing.running_means import RunningMeans
from tests.preprocessing.support import (
    cleaned,
    frame,
    noise,
    opened,
    oscillation,
    with_gaps,
)

STEPS = Steps(running_means=True)


def smoothed(values, width):
    return pd.DataFrame(values).rolling(width, center=True).mean().to_numpy()


@pytest.mark.parametrize("width", [3, 4, 5, 6, 7, 12, 13, 30])
def test_a_running_mean_is_found_and_undone(width):
    truth = noise(2000, 2, 0.6)
    fitted, values = cleaned(np.c_[smoothed(truth[:, 0], width).round(4), truth[:, 1]], "MS", STEPS)
    assert fitted.running_means.width.tolist() == [width, 1]
    assert pd.Series(values[:, 0]).corr(pd.Series(truth[:, 0])) > 0.97


@pytest.mark.parametrize(("decimals", "gaps"), [(1, 0), (3, 0.02)])
def test_rounding_and_gaps_are_tolerated(decimals, gaps):
    truth = noise(900, 1, 0.9) * 0.4
    published = with_gaps(smoothed(truth, 3).round(decimals), gaps)
    fitted, values = cleaned(published, "MS", STEPS)
    assert fitted.running_means.width.tolist() == [3]
    assert np.array_equal(np.isnan(values), np.isnan(published))
    errors = [np.nanstd(np.diff(own - truth, axis=0)) for own in (values * fitted.scale, published)]
    assert errors[0] < 0.75 * errors[1]


@pytest.mark.parametrize("slopes", [(), (0.95,), (0, 0, -0.8), oscillation(0.95, 7), oscillation(0.98, 30)])
@pytest.mark.parametrize("rows", [300, 4000])
def test_dynamics_are_not_taken_for_a_running_mean(rows, slopes):
    assert (RunningMeans.fit(noise(rows, 100, *slopes), np.zeros(0)).width == 1).all()


def test_what_rounding_leaves_of_a_pure_cycle_is_no_running_mean():
    data = frame(noise(3000, 2, 0.5)).assign(weekday=np.arange(3000) % 7)
    fitted, clean = preprocess(series := opened(data), Steps(running_means=True))
    assert not [line for line in fitted.account(series, clean.cleaning) if "running mean" in line]
