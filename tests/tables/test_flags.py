import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causaldask.io.values.flag_rule import flags_in, may_hold_flags
from causaldask.io.values.flags import mask_flags, mask_known_flags

RANDOM = np.random.default_rng(0)
NORMAL = RANDOM.standard_normal(1000)
RAIN = np.where(RANDOM.random(1000) < 0.6, 0, RANDOM.gamma(0.7, 8, 1000)).round(1)


def masked(column, declared=()):
    values = np.array(column, float)[:, None]
    mask_flags(values, declared)
    return np.isnan(values[:, 0])


@pytest.mark.parametrize("share", [0.001, 0.3, 0.9, 1])
@pytest.mark.parametrize(
    "flag",
    [-999, -99.9, np.float32(-999.9), -1000, 99999, 1e20, 9.99999962e35, 9.969209968386869e36, -np.inf],
)
def test_a_code_is_missing_however_rare_or_common(flag, share):
    flagged = np.arange(1000) < share * 1000
    values = np.c_[NORMAL, np.where(flagged, flag, NORMAL * 3 + 10)]
    masking = mask_flags(values)
    assert np.array_equal(np.isnan(values), np.c_[np.zeros(1000), flagged])
    assert [counts.tolist() for counts in masking.flags.values()] == [[0, flagged.sum()]]
    np.testing.assert_array_equal(masking.low, np.fmin.reduce(values))


@pytest.mark.parametrize(
    ("readings", "flags"),
    [
        (NORMAL, [-999, -9999, 999.9]),
        (NORMAL, [-888, -777, 6999] * 4),
        ((NORMAL * 2 + 8).round(1), [99] * 30),
        (RANDOM.integers(0, 360, 1000), [999] * 5),
        ((NORMAL * 15 + 80).round(), [-1] * 200),
        (RAIN, [-1] * 20),
        (RAIN, [-9.9] * 20),
        (NORMAL * 8 + 1010, [0] * 12),
        (NORMAL * 4 + 12, [-327.68, 85] * 6),
        (RANDOM.lognormal(6, 1, 500), [-999]),
        (NORMAL * 2000, [-999] * 20),
        (np.zeros(500), [-99]),
        (np.full(50, -1.8), [-1000] * 500),
    ],
)
def test_a_value_that_stands_apart_is_a_flag(readings, flags):
    assert masked(np.r_[readings, flags]).tolist() == [False] * len(readings) + [True] * len(flags)


PLAUSIBLE = {
    "zero rain": RAIN,
    "rain above a threshold": np.where(RAIN < 5, 0, RAIN),
    "a gauge at its limit": np.minimum(900 + NORMAL * 90, 999),
    "saturated air": np.minimum(85 + NORMAL * 12, 99).round(),
    "freezing sea water": np.maximum(NORMAL * 3 - 4, -1.8),
    "a machine that is often off": np.where(RAIN > 0, 1500 + NORMAL, 0),
    "phases": RANDOM.integers(-1, 2, 1000),
    "classes": RANDOM.choice([1, 2, 3, 40], 1000),
    "a switch": RANDOM.choice([0, 100], 1000),
    "whole degrees down to -1": np.r_[(NORMAL * 3 + 7).round().clip(0), [-1] * 3],
    "pressure": np.r_[1005 + NORMAL[:99], 999],
    "a cold day": np.r_[NORMAL[:99] * 3, -9.9],
    "a wide anomaly": np.r_[NORMAL[:99] * 40, -99.9],
    "a large count": np.r_[RANDOM.integers(0, 400, 99), 999],
    "a round flood": np.r_[RANDOM.integers(0, 100, 99), 1000],
    "a burst of load": np.r_[RANDOM.random(99), 99.9],
    "a ramp": np.arange(-2000, 2000),
    "a constant": np.full(50, 999.0),
    "huge values": NORMAL * 1e22,
}


@pytest.mark.parametrize("kind", PLAUSIBLE)
def test_a_plausible_value_is_no_flag(kind):
    assert not masked(PLAUSIBLE[kind]).any()


@pytest.mark.parametrize("rows", [30, 300, 3000])
def test_rounded_and_clipped_noise_has_no_flags(rows):
    random, shape = np.random.default_rng(rows), (rows, 300)
    normal = random.standard_normal(shape)
    for values in (
        (normal * 3 + 6).round(),
        (normal * 3).round(1).clip(-4, 4),
        random.poisson(4, shape) * 1.0,
        random.gamma(0.3, 9, shape).round(1),
        random.standard_t(3, shape).round(1),
    ):
        assert not mask_flags(values).flags


def test_a_long_block_has_the_flags_of_its_parts():
    values = RANDOM.standard_normal((40_000, 3)) + 9
    values[::70, 0], values[::9, 1], values[5::999, 1], values[::3, 2] = 99, -1, -888, np.nan
    whole, part = (mask_flags(values[:rows].copy()).flags for rows in (40_000, 9000))
    assert set(whole) == set(part) == {99, -1, -888}


def test_a_declared_flag_matches_at_single_precision():
    assert masked(np.array([0.1, 7, 3], "f4"), (0.1, 7)).tolist() == [True, True, False]
    assert masked([1.23399997, 1.235, 1.2], (1.234,)).tolist() == [True, False, False]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.lists(st.sampled_from([-999, -888, -3, -1, 0, 40, 99, 254]), max_size=4))
def test_the_quick_screen_clears_no_column_that_has_a_flag(seed, flags):
    random = np.random.default_rng(seed)
    values = (random.standard_normal((200, 40)) * random.lognormal(0, 1, 40) + random.normal(9, 9, 40)).round(
        1
    )
    for flag in flags:
        values[random.random(values.shape) < random.random(40) / 4] = flag
    flagged = np.flatnonzero(~np.isnan(flags_in(values)).all(0))
    assert set(flagged) <= set(may_hold_flags(values, values.min(0), values.max(0)))


@pytest.mark.parametrize("pieces", [1, 7, 240])
def test_a_field_is_masked_alike_in_any_chunks(pieces):
    field = (15 + RANDOM.standard_normal((240, 6, 8))).astype("f4")
    field[::2, -1], field[:, 0, :3], field[200, 3, 3], field[201, 3, 3] = -1000, -88.8, -9999, 31
    expected = field < 0
    for chunk in np.array_split(field, pieces):
        mask_known_flags(chunk, (-1000, -88.8), 12, 18)
    assert np.array_equal(np.isnan(field), expected)
