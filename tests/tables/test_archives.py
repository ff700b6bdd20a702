from functools import cache
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causaldask.errors import InputError
from tests.io.support import assert_reads, opened, values
from tests.tables.archives import CASES

TEXTS = [case for case, (filename, _) in CASES.items() if not filename.endswith((".zip", ".xlsx"))]


@cache
def written(case):
    return CASES[case][1]()[0]


@pytest.mark.parametrize("case", CASES)
def test_a_table_as_an_archive_ships_it(case, tmp_path):
    filename, write = CASES[case]
    content, expected = write()
    (path := tmp_path / filename).write_bytes(content if isinstance(content, bytes) else content.encode())
    names = opened(path).names
    if "?" in expected.columns and len(names) == len(expected.columns):
        expected = expected.set_axis(names, axis=1)
    assert_reads(path, expected)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.sampled_from(TEXTS), st.integers(0, 2**32))
def test_a_damaged_table_is_read_or_refused_by_name(tmp_path_factory, case, seed):
    random = Random(seed)
    lines = written(case).splitlines(True)[: random.choice([1, 2, 3, 8, 30, 90])]
    for _ in range(random.randrange(4)):
        at = random.randrange(len(lines))
        cut = random.randrange(len(lines[at]) + 1)
        lines[at] = (
            lines[at][:cut] + random.choice('",;\t #-:x9\n') + lines[at][cut + random.choice([0, 1, 99]) :]
        )
    (path := tmp_path_factory.mktemp("damaged") / "in.txt").write_text("".join(lines))
    try:
        assert values(opened(path)).size
    except InputError as error:
        assert "in.txt" in str(error)
