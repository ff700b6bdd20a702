import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import causaldask as cd
from causaldask.options.conditions import condition
from tests.preprocessing.support import frame, noise, wave

ANOMALY = noise(600, 1, 0.8)[:, 0] / 2
DATA = frame(noise(600, 2), "MS").assign(
    nino34=27 + wave(600, 12)[:, 0] + ANOMALY,
    wet=noise(600, 1, seed=4)[:, 0] > 0,
    **{"sea ice": np.sin(np.arange(600.0) ** 2)},
)
MASK = DATA.v0 > 0
LABELLED = xr.DataArray(MASK.rename_axis("time"))


def selected(where, data=DATA, **options):
    return cd.clean(data, where=where, **options).selected.values


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("v0 > 0.5", DATA.v0 > 0.5),
        ("v0>-.5 and not v1 <= 1e-1 or nino34 > 28", (DATA.v0 > -0.5) & (DATA.v1 > 0.1) | (DATA.nino34 > 28)),
        ("(v0 > 0) & ~((v1 > 0) | (v0 > 1))", (DATA.v0 > 0) & ~((DATA.v1 > 0) | (DATA.v0 > 1))),
        ("-0.5 < v0 <= v1", (DATA.v0 > -0.5) & (DATA.v0 <= DATA.v1)),
        ("abs(v0) > 1 AND `sea ice` < 0", (DATA.v0.abs() > 1) & (DATA["sea ice"] < 0)),
        ("wet", DATA.wet),
        ("wet == False", ~DATA.wet),
    ],
)
def test_a_condition_selects_what_pandas_would(text, expected):
    assert np.array_equal(selected(text, DATA.astype(float)), expected)


@pytest.mark.parametrize("text", ["nino34 > 0.5", "anomaly(nino34) > 0.5"])
def test_a_threshold_that_no_recorded_value_is_near_means_the_anomaly(text):
    dataset = cd.clean(DATA, where=text)
    assert np.array_equal(dataset.selected, dataset.nino34 > 0.5)
    assert np.mean(dataset.selected.values == (ANOMALY > 0.5)) > 0.9
    assert f"{int(dataset.selected.sum())} of 600 steps" in dataset.account
    assert "nino34 as its anomaly" in dataset.account


def test_a_missing_value_selects_nothing_unless_the_rest_decides():
    data = DATA.assign(v0=DATA.v0.where(np.arange(600) > 99))
    assert not selected("not v0 > 0", data)[:100].any()
    assert np.array_equal(selected("v0 > 0 or v1 > 0", data)[:100], DATA.v1[:100] > 0)


def test_with_a_season_both_must_hold():
    assert np.array_equal(selected("v0 > 0", season="DJF"), MASK & DATA.index.month.isin([12, 1, 2]))


@pytest.mark.parametrize("method", ["auto", "paper"])
def test_discovery_sees_a_link_only_where_it_holds(method):
    x, y, state = noise(6000, 3).T
    data = pd.DataFrame({"x": x, "y": y + np.roll(x, 1) * (state > 0), "state": state})
    on, off = (cd.discover(data, max_lag=2, method=method, where=f"state {sign} 0") for sign in "><")
    assert [len(result.edges.query("cause == 'x' and effect == 'y'")) for result in (on, off)] == [1, 0]
    assert any(f"{(state > 0).sum():,} of 6,000 steps" in line for line in on.account)
    with pytest.raises(cd.InputError, match="no step is selected"):
        cd.discover(data, max_lag=2, method=method, where="state > 9")


def test_a_condition_that_is_always_true_is_reported():
    assert "every step is selected" in cd.clean(DATA, where="raw(nino34) > 0.5").account


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("nino34 > 40", r"no step is selected .*nino34 as recorded, 2\d"),
        ("nino3 > 1", "did you mean 'nino34'"),
        ("sea ice > 0", "backticks"),
        ("v0 >", "needs a variable or a number at its end"),
        ("(v0 > 1", r"needs '\)'"),
        ("v0.mean() > len(v1)", "needs 'and'"),
        ("not " * 500 + "wet", "give a boolean series"),
        ("mask:AAAA", "cut short"),
        (MASK.to_numpy()[:-1], "599 values, but the data have 600 steps"),
        (DATA.v0, "True and False"),
        (MASK.resample("D").ffill(), "shorter step"),
        (MASK.shift(100, "YS"), "no step is selected"),
    ],
)
def test_what_cannot_select_is_refused_with_its_cause(where, message):
    with pytest.raises(cd.InputError, match=message):
        selected(where)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*"()<>=!&|~`'.-", "and", "not", "abs", "raw", "x", "1", " "]), max_size=9))
def test_any_text_is_parsed_or_refused(words):
    try:
        assert condition(text := "".join(words)) == text.strip()
    except cd.InputError as error:
        assert "where" in str(error)


@pytest.mark.parametrize(
    "where",
    [MASK, MASK[::-1], MASK.to_numpy(), list(MASK), MASK.shift(14, "D"), MASK.to_period(),
     MASK.astype("boolean"), LABELLED, LABELLED.convert_calendar("noleap"), condition(MASK)],
)  # fmt: skip
def test_a_boolean_series_is_aligned_by_period(where):
    assert np.array_equal(selected(where), MASK)


def test_a_monthly_or_yearly_series_selects_whole_periods():
    daily = frame(noise(2000, 2), "D")
    months = MASK[12:].reindex(daily.index.to_period("M").to_timestamp(), fill_value=False)
    assert np.array_equal(selected(MASK[12:], daily), months)
    years = pd.Series([True, False, True], pd.date_range("1951", periods=3, freq="YE"))
    assert np.array_equal(selected(years), DATA.index.year.isin([1951, 1953]))
