import shlex
from types import SimpleNamespace

import pytest

from causaldask.cli import main


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    """Run a command line in this process, and check its exit status."""

    def run_line(line, status=0):
        try:
            found = main(shlex.split(line.removeprefix("causaldask ")))
        except SystemExit as stop:
            found = stop.code
        out, err = capsys.readouterr()
        assert found == status, err
        return SimpleNamespace(out=out, err=err)

    return run_line
