"""An editor and mypy see the public names and their keywords, and importing the package loads nothing."""

import ast
import inspect
import runpy
import subprocess
import sys

import pytest

import causaldask as cd
from causaldask.options.keywords import OPTIONS_OF
from tests.docs.pages import ROOT

STUB = (ROOT / "causaldask/__init__.pyi").read_text(encoding="utf-8")
FUNCTIONS = [name for name in cd.__all__ if inspect.isfunction(getattr(cd, name))]


def test_the_stub_is_current():
    assert runpy.run_path(str(ROOT / "docs/write_stub.py"))["current_stub"]() == STUB, "run make generated"


def keywords(name, classes):
    own = {line.target.id for line in classes[name].body if isinstance(line, ast.AnnAssign)}
    return own.union(*(keywords(base.id, classes) for base in classes[name].bases if base.id in classes))


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if getattr(cd, name) in OPTIONS_OF])
def test_the_stub_has_the_keywords_that_a_study_takes(name):
    nodes = {node.name: node for node in ast.parse(STUB).body if hasattr(node, "name")}
    arguments = nodes[name].args
    named = {argument.arg for argument in (*arguments.args, *arguments.kwonlyargs)}
    stated = named | keywords(arguments.kwarg.annotation.slice.id, nodes)
    assert stated == set(inspect.signature(getattr(cd, name)).parameters)


def test_importing_the_package_loads_no_library():
    script = "import sys, causaldask; print(*sorted({'numpy', 'dask', 'xarray'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
