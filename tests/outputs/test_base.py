"""What every result gets from the base class, tried on one made up here."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.figure import Figure

import causaldask as cd
from causaldask.output.result import DatasetResult
from causaldask.output.sections import Listing, Section

MARKUP = "<b>=x</b>"


class Means(DatasetResult):
    title = MARKUP

    def to_frame(self):
        return self.dataset.to_dataframe().reset_index()

    def text(self):
        return "the means"

    def plot(self, fail=False):
        if fail:
            raise cd.InputError("no such figure")
        return Figure((1, 1))

    def sections(self, **figure):
        return [*super().sections(**figure), Section(MARKUP, [MARKUP, Listing(self.to_frame())], MARKUP)]


@pytest.fixture
def means(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset = xr.Dataset({"mean": ("name", [1.5, np.inf])}, {"name": np.array([MARKUP, "=1+1"], object)})
    record = {"account": [MARKUP], "settings": {"only": [MARKUP]}, "versions": {}, "command": MARKUP}
    return Means.of(dataset, record | {"inputs": [str(tmp_path / "input.csv")]})


def test_users_text_stays_text_in_every_file(means, tmp_path):
    for name in ("means.html", "means.csv", "means.json"):
        means.save(name)
    page = (tmp_path / "means.html").read_text()
    assert "<b>" not in page and page.count("&lt;b&gt;=x&lt;/b&gt;") == 10
    assert list(pd.read_csv("means.csv")["name"]) == [MARKUP, "'=1+1"]
    assert [row["mean"] for row in json.loads((tmp_path / "means.json").read_text())] == [1.5, None]


def test_a_failed_or_forbidden_save_leaves_the_old_file(means, tmp_path):
    for name, keywords in {"input.csv": {}, "figure.png": {"fail": True}, "notes.txt": {}}.items():
        (tmp_path / name).write_text("old")
        with pytest.raises(cd.InputError):
            means.save(name, **keywords)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"] * 3


def test_a_file_opens_as_its_kind_and_by_migration(means, monkeypatch):
    means.save("means.nc")
    with pytest.raises(cd.InputError, match="unknown kind 'Means'"):
        cd.load("means.nc")
    monkeypatch.setattr(cd, "Means", Means, raising=False)
    assert repr(cd.load("means.nc")) == f"{MARKUP}\n\nthe means"
    monkeypatch.setattr(Means, "format_version", 2)
    monkeypatch.setattr(Means, "migrated", lambda dataset, version: dataset.assign(before=version))
    assert cd.load("means.nc").dataset["before"] == 1
