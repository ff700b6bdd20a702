"""The files that make_formats.py wrote still open."""

import pandas as pd

import causaldask as cd
from tests.outputs.cases import of_every_kind
from tests.outputs.make_formats import FORMATS


def test_a_graph_of_format_2_opens_with_its_details():
    stored, planted = cd.load(FORMATS / "result-2-details.nc"), of_every_kind()
    for table in ("ranking", "links", "hidden", "weights"):
        pd.testing.assert_frame_equal(getattr(stored, table), getattr(planted, table))


def test_a_comparison_of_format_1_opens():
    links = cd.load(FORMATS / "comparison-1.nc").links
    assert links[["graph", "status", "differs"]].to_numpy().tolist() == [["other", "opposite", True]]
