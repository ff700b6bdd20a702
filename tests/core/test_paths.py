"""A path is a path, whatever a URL would make of its characters."""

import pytest

import causaldask as cd


@pytest.mark.parametrize("name", ["run #2", "a;b", "why?", "50%20", "a::b", "[old]"])
@pytest.mark.parametrize("suffix", [".zarr", ".nc"])
def test_odd_names_are_written_and_read_in_place(tmp_path, name, suffix):
    folder = tmp_path / "parent" / name
    folder.mkdir(parents=True)
    data, truth = cd.simulate("paper-linear", folder / f"{name}{suffix}", rows=2000)
    cd.convert(data, folder / f"{name} copy.zarr")
    cd.discover(folder / f"{name} copy.zarr", method="paper").save(folder / f"{name} graph{suffix}")
    assert cd.load(folder / f"{name} graph{suffix}").compare(truth).recall == 1
    assert list(folder.parent.iterdir()) == [folder]
    assert len(list(folder.iterdir())) == 4
