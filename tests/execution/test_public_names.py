"""The source uses its libraries through their public names, so that their next release does not break it."""

import ast
import importlib
from pathlib import Path

import pytest

import causaldask

SOURCES = sorted(Path(causaldask.__file__).parent.rglob("*.py"))
# The standard library documents these: named tuples, and leaving at once. The others are notebook hooks.
DOCUMENTED = {"_replace", "_asdict", "_fields", "_make", "_exit", "_repr_html_", "_repr_mimebundle_"}
# A library's name that is patched, and the one file that may do so.
SHIMS = {"signal.signal": "jobqueue.py"}


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in DOCUMENTED


def defined_names(trees):
    """The functions, fields and attributes of `self` that the source itself defines."""
    names = set()
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            names |= {node.attr} if ast.unparse(node.value) == "self" else set()
    return names


def faults(tree, own_names):
    libraries = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                parts = ".".join(filter(None, [getattr(node, "module", None), alias.name])).split(".")
                if parts[0] != "causaldask":
                    libraries.add(alias.asname or alias.name.partition(".")[0])
                    if any(map(is_private, parts)) or "mock" in parts:
                        yield ".".join(parts)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in ("eval", "exec"):
            yield node.id
        elif isinstance(node, ast.Attribute):
            of_library = ast.unparse(node).partition(".")[0] in libraries
            if (is_private(node.attr) and (of_library or node.attr not in own_names)) or (
                of_library and isinstance(node.ctx, ast.Store) and "(" not in ast.unparse(node)
            ):
                yield ast.unparse(node)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "setattr", "hasattr"):
            name = getattr(node.args[1], "value", None)
            if isinstance(name, str) and is_private(name) and name not in own_names:
                yield name


def test_no_private_name_is_used_or_patched_and_no_text_is_run():
    trees = {path: ast.parse(path.read_text()) for path in SOURCES}
    own_names = defined_names(trees.values())
    found = [(path.name, fault) for path, tree in trees.items() for fault in faults(tree, own_names)]
    assert [(file, fault) for file, fault in found if SHIMS.get(fault) != file] == []


def test_no_class_overrides_a_private_method_of_a_library():
    root, overridden = Path(causaldask.__file__).parents[1], []
    for path in SOURCES:
        classes = [node for node in ast.parse(path.read_text()).body if isinstance(node, ast.ClassDef)]
        for node in (node for node in classes if node.bases):
            module = importlib.import_module(".".join(path.relative_to(root).with_suffix("").parts))
            bases = getattr(module, node.name).__mro__
            theirs = {name for base in bases if "causaldask" not in base.__module__ for name in vars(base)}
            overridden += [name for name in defined_names([node]) & theirs if is_private(name)]
    assert overridden == []


@pytest.mark.parametrize(
    "code",
    [
        "from dask._task_spec import Task",
        "from unittest.mock import patch",
        "variable._in_memory",
        "getattr(variable, '_in_memory')",
        "import zarr; zarr.open = print",
        "run = eval",
    ],
)
def test_the_check_finds_each_kind(code):
    assert list(faults(ast.parse(code), set()))
