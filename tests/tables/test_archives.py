import pytest

from tests.io.support import assert_reads, opened
from tests.tables.archives import CASES


@pytest.mark.parametrize("case", CASES)
def test_a_table_as_an_archive_ships_it(case, tmp_path):
    filename, write = CASES[case]
    content, expected = write()
    (path := tmp_path / filename).write_bytes(content if isinstance(content, bytes) else content.encode())
    names = opened(path).names
    if "?" in expected.columns and len(names) == len(expected.columns):
        expected = expected.set_axis(names, axis=1)
    assert_reads(path, expected)
