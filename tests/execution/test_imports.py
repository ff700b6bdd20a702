"""A worker unpickles tasks in several threads, so any two modules may be imported at once."""

import ast
import subprocess
import sys
from pathlib import Path

import causaldask

# The first thread stops inside its import of the package until the second has had its turn.
AT_ONCE = """
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from importlib import import_module

import xarray

pool, second = ThreadPoolExecutor(1), []

def let_the_other_in(event, arguments):
    if event == "import" and not second and "causaldask.io" in sys.modules:
        second.append(None)
        second.append(pool.submit(import_module, "causaldask.io.reading.columns"))
        wait(second[1:], timeout=1)

sys.addaudithook(let_the_other_in)
import causaldask.execution.reading
print(second[1].result().Columns.__name__)
"""


def test_two_threads_import_the_readers_at_once():
    run = subprocess.run([sys.executable, "-c", AT_ONCE], capture_output=True, text=True, check=False)
    assert run.stdout.strip() == "Columns", run.stderr


def test_no_package_imports_its_own_modules():
    """Each module imports its package first, so that would be a circle, which two threads can break."""
    for path in Path(causaldask.__file__).parent.rglob("__init__.py"):
        imports = [node for node in ast.parse(path.read_text()).body if isinstance(node, ast.ImportFrom)]
        assert not [node for node in imports if node.level or node.module.startswith("causaldask")], path
