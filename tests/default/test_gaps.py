"""Gaps, staggered stations and short members use every row that they have."""

import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.default.planted import CHAIN, LONG, chain, discover, edge, lagged, noise, pairs, reason, red

lengths = pytest.mark.parametrize("rows", [3000, LONG])


def rows_behind(found):
    """From the width of a 95% interval on Fisher's scale."""
    return (2 * 1.96 / (np.arctanh(found["high"]) - np.arctanh(found["low"]))) ** 2


def samples(result):
    return int(re.search(r"([\d,]+) samples in", "\n".join(result.account))[1].replace(",", ""))


@lengths
def test_a_patchy_variable_starves_no_other(rows):
    frame = chain(rows)
    frame.loc[np.random.default_rng(0).random(rows) < 0.6, "d"] = np.nan
    result = discover(frame, max_lag=2)
    assert pairs(result.edges) == CHAIN
    for pair in CHAIN:
        assert rows_behind(edge(result, *pair)) == pytest.approx(rows, rel=0.15)


@lengths
@pytest.mark.parametrize("share", [0.1, 0.35])
def test_scattered_gaps_neither_hide_a_link_nor_bridge_a_chain(share, rows):
    frame = chain(rows, seed=31)
    result = discover(frame.mask(np.random.default_rng(31).random(frame.shape) < share))
    assert sorted(result.edges[["cause", "effect", "lag"]].to_numpy().tolist()) == [
        ["a", "b", 1],
        ["b", "c", 2],
    ]
    assert result.undirected.empty
    assert rows_behind(edge(result, "a", "b")) > 0.85 * rows * (1 - share) ** 3


def staggered(rows):
    """a -> b -> c -> d, where each shares a fifth of the record with the next, and a and d never meet."""
    e, share = noise(32, rows, 4), np.arange(rows) / rows
    frame = pd.DataFrame({"a": red(e[0])})
    for cause, effect, error in zip("abc", "bcd", e[1:], strict=True):
        frame[effect] = red(0.4 * lagged(frame[cause].to_numpy(), 1) + error)
    for name, start in zip("abcd", (0, 0.2, 0.4, 0.6), strict=True):
        frame.loc[(share < start) | (share >= start + 0.4), name] = np.nan
    return frame


@lengths
def test_staggered_stations_are_tested_where_they_overlap(rows):
    result = discover(staggered(rows))
    assert pairs(result.edges) == CHAIN | {("c", "d")}
    assert reason(result, "a", "d") == "untested"


@lengths
def test_a_staggered_link_is_measured_on_the_overlap(rows):
    found = edge(discover(staggered(rows)), "a", "b")
    assert found["strength"] == pytest.approx(0.41, abs=0.01 + 3 / np.sqrt(0.2 * rows))
    assert rows_behind(found) == pytest.approx(0.2 * rows, rel=0.25)


@pytest.mark.parametrize(("members", "rows"), [(150, 12), (40, 60), (1500, 50), (6, 15_000)])
def test_members_pool_their_evidence_and_not_their_levels(members, rows):
    values = (
        chain(members * rows, seed=33).to_numpy().reshape(members, rows, 4)
        + 5 * np.arange(members)[:, None, None]
    )
    data = xr.Dataset({name: (("member", "time"), values[..., i]) for i, name in enumerate("abcd")})
    result = discover(data, max_lag=2)
    assert pairs(result.edges) == CHAIN
    assert members * (rows - 3) <= samples(result) <= members * rows


@lengths
def test_the_account_counts_the_rows_that_there_are(rows):
    frame = chain(rows, seed=34)
    frame.iloc[rows // 3 : rows // 2] = np.nan
    assert samples(discover(frame, max_lag=2)) == pytest.approx(rows * 5 / 6, abs=12)


def test_a_link_in_rows_that_the_survey_skips_is_found():
    """A station that ran for a fiftieth of a long record."""
    frame = chain(700_000, seed=35)
    frame["d"] = (frame["d"] + 0.3 * frame["a"].shift(1)).iloc[450_000:464_000]
    assert pairs(discover(frame).edges) == CHAIN | {("a", "d")}
