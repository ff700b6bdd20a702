"""Targets, and forbidden and required links."""

import numpy as np
import pytest

import causaldask as cd
from tests.core.support import LONG, METHODS, PLANTED, chain, pairs


@pytest.fixture(
    params=[("paper", 3000), ("auto", 3000), ("auto", LONG)],
    ids=lambda value: str(sorted(value) if isinstance(value, set) else value),
)
def discover(request):
    method, rows = request.param
    return lambda **options: cd.discover(chain(rows), method=method, max_lag=2, alpha=0.001, **options)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"targets": "c"}, {("b", "c")}),
        ({"targets": ["B", "z"]}, {("a", "b")}),
        ({"forbidden": "a->b"}, {("b", "c")}),
        ({"forbidden": "*->c, z->*"}, {("a", "b")}),
        ({"forbidden": np.array([["a", "b"]]), "required": []}, {("b", "c")}),
        ({"forbidden": "*->*"}, set()),
        ({"required": [("z", "a")]}, PLANTED | {("z", "a")}),
        ({"required": "z->a", "targets": "c"}, {("b", "c"), ("z", "a")}),
    ],
    ids=lambda value: str(sorted(value) if isinstance(value, set) else value),
)
def test_knowledge_shapes_edges_and_links(discover, options, expected):
    result = discover(**options)
    assert pairs(result) == expected
    links = result.links.query("cause != effect")
    assert set(zip(links["cause"], links["effect"], strict=True)) == expected


def test_a_forbidden_pair_is_not_tested(discover):
    result = discover(forbidden="a->b")
    assert (result.dataset["verdict"].sel(cause="a", effect="b") == -1).all()
    assert len(result.ranking) == 11


def test_a_required_link_keeps_its_own_weak_evidence(discover):
    edge = discover(required="z->a").edges.iloc[-1]
    assert (edge["cause"], edge["effect"]) == ("z", "a") and edge["lag"] >= 1
    assert abs(edge["strength"]) < 0.1 and edge["p_value"] > 0.001


@pytest.mark.parametrize("learners", [None, "pcmci-plus"])
def test_a_forbidden_link_is_not_found_within_one_step_either(learners):
    frame = chain(3000)
    frame["z"] += frame["a"]
    result = cd.discover(frame, learners=learners, max_lag=2, forbidden="z->a")
    assert ("a", "z") in pairs(result) or result.dataset["undirected"].sel(cause="a", effect="z")
    assert not result.dataset["link"].sel(cause="z", effect="a").any()
    assert not np.any(cd.discover(frame, learners=learners, same_step=False).dataset["link"].sel(lag=0))


def lags(result, cause, effect):
    return result.links.query("cause == @cause and effect == @effect")["lag"].tolist()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"min_lag": 2}, {("b", "c")}),
        ({"forbidden": "b->c@2"}, {("a", "b")}),
        ({"forbidden": "b->c@1, a->b@2"}, PLANTED),
        ({"forbidden": "*->*@0-1"}, {("b", "c")}),
        ({"forbidden": "*->*@2-"}, {("a", "b")}),
        ({"forbidden": [("a", "b", 1)]}, {("b", "c")}),
    ],
    ids=lambda value: str(sorted(value) if isinstance(value, set) else value),
)
def test_lags_can_be_ruled_out(discover, options, expected):
    assert pairs(discover(**options)) == expected


def test_a_link_can_be_required_at_a_lag(discover):
    result = discover(required="z->a@2, a->b@2")
    assert pairs(result) == PLANTED | {("z", "a")}
    assert lags(result, "z", "a") == [2] and lags(result, "a", "b") == [1, 2]
    assert result.edges.set_index("cause")["lag"].to_dict() == {"a": 1, "b": 2, "z": 2}


@pytest.mark.parametrize("options", [{"min_lag": 6}, {"required": "a->z@7"}])
def test_the_lags_reach_as_far_as_the_user_names(options):
    frame = chain(2000)
    frame["z"] += 0.5 * frame["a"].shift(7, fill_value=0)
    result = cd.discover(frame, alpha=0.001, **options)
    assert lags(result, "a", "z") == [7] and result.edges["lag"].min() >= options.get("min_lag", 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"required": "a->b@2", "forbidden": "a->b@1-2"}, "both forbidden and required"),
        ({"required": "a->b@1", "min_lag": 2}, "both forbidden and required"),
        ({"required": "a->b@5", "max_lag": 3}, "within max_lag"),
        ({"required": "a->b@2-"}, "a number or a range"),
        ({"required": "a->b@5", "method": "paper"}, "max_lag"),
        ({"min_lag": 5, "method": "paper"}, "max_lag"),
        ({"forbidden": "a->b@3-1"}, "must rise"),
        ({"forbidden": "a->b@soon"}, "b@soon"),
        ({"min_lag": 4, "max_lag": 3}, "at most max_lag"),
    ],
)
def test_lags_that_cannot_be_are_refused(options, message):
    with pytest.raises(cd.InputError, match=message):
        cd.discover(chain(300), **options)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["*", "b@2"])
def test_a_variables_own_name_comes_before_any_other_meaning(name, method):
    frame, options = chain(3000).rename(columns={"c": name}), {"method": method, "max_lag": 2, "alpha": 0.001}
    assert pairs(cd.discover(frame, **options)) == {("a", "b"), ("b", name)}
    assert pairs(cd.discover(frame, targets=name, **options)) == {("b", name)}
    assert pairs(cd.discover(frame, forbidden=f"a->{name}", **options)) == {("a", "b"), ("b", name)}
