"""An installed copy works outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.pages import ROOT

ALONE = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation")
# The report's templates are the files that a build could leave out.
REPORT = "import causaldask as cd; cd.discover(cd.simulate('var', rows=300).data).save('report.html')"


def output(*command, **variables):
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install(source):
    site = Path("site").resolve()
    output(sys.executable, "-m", "pip", "install", *ALONE, "--no-compile", "--target", site, source)
    where = output(sys.executable, "-c", "import causaldask; print(causaldask.__file__)", PYTHONPATH=site)
    assert Path(where).is_relative_to(site)
    return site


def demo(site):
    return output(site / "bin/causaldask", "demo", "--rows", "5000", PYTHONPATH=site)


def test_a_wheel_runs_the_demo_and_writes_a_report():
    output(sys.executable, "-m", "pip", "wheel", *ALONE, ROOT)
    site = install(*Path().glob("*.whl"))
    assert "recall 1.00" in demo(site)
    output(sys.executable, "-c", REPORT, PYTHONPATH=site)
    assert "<table" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_an_install_from_git_runs_the_demo():
    assert "recall 1.00" in demo(install(f"git+{ROOT.as_uri()}"))
