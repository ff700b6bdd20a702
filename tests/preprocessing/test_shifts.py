import numpy as np
import pytest

import causaldask as cd
from tests.preprocessing.support import cleaned, frame, noise, opened, oscillation, wave, whole, with_gaps

SIZES = np.array([1, -0.7, 1.3, 0.8])


def after(rows, first):
    return np.arange(rows)[:, None] >= first


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("size", [4, 50])
@pytest.mark.parametrize(("rows", "firsts"), [(600, [222]), (600, [150, 431]), (20_000, [3001])])
def test_shared_shifts_leave_only_the_noise_and_can_be_undone(rows, firsts, size, gaps):
    weather = noise(rows, 4, 0.5)
    forced = size * SIZES * sum(after(rows, first) for first in firsts) + 3 * wave(rows, 12)
    data = with_gaps(weather + forced + np.linspace(0, 2, rows)[:, None], gaps)
    fitted, values = cleaned(data)
    assert fitted.normals.shifts.positions.tolist() == firsts
    assert np.nanstd(values - weather) < 0.3
    np.testing.assert_allclose(fitted.undo(series := opened(frame(data)), whole(series)[0], values), data)


@pytest.mark.parametrize("slopes", [(), (0.9,), (0.98,), (1,), oscillation(0.95, 50)])
def test_noise_that_variables_share_has_no_shift(slopes):
    records = (noise(600, 4, *slopes, seed=seed) @ (np.eye(4) + 1) for seed in range(25))
    assert not any(len(cleaned(values)[0].normals.shifts.positions) for values in records)


def test_a_shift_stays_where_a_switch_may_be_its_cause():
    switch = after(600, 222)
    assert not len(cleaned(np.c_[noise(600, 4) + 5 * SIZES * switch, switch])[0].normals.shifts.positions)


def test_a_shared_shift_links_nothing_and_is_dated():
    values = noise(600, 4, 0.5)
    values[1:, 1] += 0.5 * values[:-1, 0]
    result = cd.discover(frame(values + 6 * SIZES * after(600, 222), "MS"), max_lag=3)
    assert {(e.cause, e.effect) for e in result.edges.itertuples() if e.cause != e.effect} == {("v0", "v1")}
    assert "removed a sudden change of level that variables share, at 1968-07" in result.account
