"""Targets, and forbidden and required links."""

import numpy as np
import pytest

import causaldask as cd
from tests.core.support import LONG, PLANTED, chain, pairs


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
