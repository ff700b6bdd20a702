from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causaldask.execution.cleaning import batches, sample_spans
from causaldask.execution.store import as_arrays, from_arrays
from causaldask.io.series import Span
from causaldask.preprocessing.cleaning import Cleaning, without_flags
from causaldask.preprocessing.preprocessor import Preprocessor, Steps, preprocess
from tests.preprocessing.support import cleaned, frame, members, noise, opened, wave, whole, with_gaps


def awkward(rows):
    """A cycle and a trend, a skewed variable, two with a cycle in their variance, and a constant."""
    weather, year = noise(rows, 4, 0.7), wave(rows, 12)[:, 0]
    first = 280 + 5 * year + np.arange(rows) / 300 + weather[:, 0]
    return np.c_[
        first, np.exp(weather[:, 1] + year), weather[:, 2:] * (1.5 + year[:, None]), np.full(rows, 7.7)
    ]


def test_it_undoes_itself_after_a_trip_through_the_store():
    data = with_gaps(awkward(1200), 0.1)
    series = opened(frame(data, "MS"))
    fitted, clean = preprocess(series, Steps(spikes=False, variance_cycles=True))
    assert fitted.logarithms.side.tolist() == [0, 1, 0, 0, 0]
    assert fitted.variance.evened[2:4].all()
    assert np.nanstd(clean.values, axis=0) == pytest.approx([1, 1, 1, 1, 0])
    recalled = from_arrays(Preprocessor, as_arrays(fitted))
    np.testing.assert_allclose(
        recalled.undo(series, whole(series)[0], clean.values), data, rtol=1e-9, atol=1e-9
    )


@pytest.mark.parametrize("rows", [30, 240])
def test_a_member_is_undone_by_its_own_fit(rows):
    data = noise(5 * rows, 2).reshape(5, rows, 2) + 9 * np.arange(5)[:, None, None]
    series, span = opened(members(data, "MS")), Span(3, 0, rows)
    fitted, _ = preprocess(series, Steps())
    values = fitted.apply(series, span, data[3].copy()).values
    with pytest.raises(ValueError, match="fixed_on"):
        fitted.undo(series, span, values)
    np.testing.assert_allclose(fitted.fixed_on(series, span, data[3]).undo(series, span, values), data[3])


def test_cycles_and_a_steady_trend_extend_beyond_the_record():
    time = np.arange(4000)[:, None]
    forced = 20 + 5 * wave(4000, 365.2425) * [1, 2] + time * [0.004, 0]
    series, past = opened(frame(forced + noise(4000, 2), "D")), Span(0, 100, 3000)
    fitted = Preprocessor.fit(series, [past], [series.read(past)], Steps(extrapolate=True))
    later = np.abs(fitted.expected(series, Span(0, 3000, 5000))[:1000] - forced[3000:])
    assert later.max() < 0.3
    assert fitted.normals.baseline.coefficients[1, 1] == 0


def test_appended_rows_leave_earlier_batches_alone():
    weather = noise(97_000, 64, 0.5)
    data = weather + 3 * wave(97_000, 41.37, np.arange(64)) + np.linspace(0, 9, 97_000)[:, None] ** 2

    def third_batch(rows):
        series = opened(frame(data[:rows]))
        sample, spans = sample_spans(series), batches(series)[3]
        fitted = Preprocessor.fit(series, sample, [series.read(span) for span in sample], Steps())
        return fitted.apply_all(series, spans, [series.read(span) for span in spans], 0).values * fitted.scale

    values = third_batch(80_000)
    assert np.array_equal(values, third_batch(97_000))
    assert (values - weather[3 * 8192 : 4 * 8192]).std() < 0.1


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(2, 400), st.sampled_from([None, "MS", "6h", "D", "YS"]), st.sampled_from([0, 0.3, 0.9]))
def test_units_change_nothing_and_gaps_stay_gaps(rows, step, gaps):
    data = noise(rows, 3, 0.5) + wave(rows, 12) * [0, 1, 3] + np.arange(rows)[:, None] * [0.02, 0, 0]
    data[1:-1], steps = with_gaps(data[1:-1], gaps), Steps(spikes=False, running_means=True)
    values = cleaned(data, step, steps)[1]
    assert np.array_equal(np.isnan(values), np.isnan(data))
    np.testing.assert_allclose(
        cleaned(data * [1, 1e-9, 1e15] + [1e7, 0, 0], step, steps)[1], values, atol=2e-3
    )


@pytest.mark.parametrize("standardise", [False, True])
def test_a_pure_cycle_or_trend_becomes_constant(standardise):
    data = np.c_[wave(600, 12), np.linspace(-1, 2, 600) ** 2, noise(600, 1)]
    fitted, values = cleaned(data, "MS", Steps(standardise=standardise))
    assert np.isinf(fitted.scale).tolist() == [True, True, False]
    assert not values[:, :2].any()


def test_lone_spikes_become_gaps_and_lasting_shocks_stay():
    data = noise(2000, 2, 0.8)
    data[[100, 900, 1500], 0] += [40, -55, 61]
    data[500:560, 1] += 40 * 0.8 ** np.arange(60)
    fitted, clean = preprocess(series := opened(frame(data)), Steps(logarithms=False))
    assert np.isnan(clean.values[[100, 900, 1500], 0]).all()
    assert clean.cleaning.count("spikes").tolist() == [3, 0]
    assert "isolated spikes, left out like gaps: 3 in v0" in fitted.account(series, clean.cleaning)


def test_without_anomalies_values_stay_as_given():
    data = awkward(300)
    steps = Steps(anomalies=False, logarithms=False, spikes=False, standardise=False)
    assert np.array_equal(cleaned(data, "MS", steps)[1], data)


def test_a_record_of_format_1_adds_to_a_new_one():
    data = noise(50, 2)
    data[3, 1] = -999
    new = without_flags(opened(frame(data)), data)[1].adding(spikes=np.array([2, 0]))
    old = replace(new, removed=np.array([[50, 0], [0, 0], [0, 0]]))
    lines = (from_arrays(Cleaning, as_arrays(old)) + new).describe("ab")
    assert lines[0] == "took -999 for a missing value: 2 in b"
    assert lines[2:] == [
        "removed the annual cycle from a (50% of its rows)",
        "isolated spikes, left out like gaps: 2 in a",
    ]
