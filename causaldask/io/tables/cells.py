"""The cells of a line of text, and what each holds: a number, a date, a word or nothing."""

from __future__ import annotations

import csv
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causaldask.errors import InputError
from causaldask.io.tables.dates import fits_format, looks_like_date

BLANKS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "null", "NULL", "None", "#N/A", "-", "--", ".", "?")
COMMENT = re.compile(r'[" ]*(#(?![A-Z/0]+[!?]|N/A)|% |//)')  # but not a spreadsheet's error
_GLUED = r"-(?<=\d-)(?=\d*\.\d|999)"  # a negative number that fills its column: 0.3-999.9
_NO_VALUE = re.compile(r"[\W_]*|#.*[!?]|MM?|n\.?[ad]\.?|missing", re.I)
_NUMBER = re.compile(
    r"[-+\u2212]?(\d[\d.,' \xa0\u202f]*|[.,]\d+)([ed][-+]?\d+)?[%*#]*"
    r"|\([\d.,]*[.,]\d+\)|[\d.,]+-|-?\d*\.\d+[a-z]|[-+]?inf(inity)?|true|false",
    re.I,
)
_MARK = r"(\d) ?([*#]+|[ac-jln-z])$"  # as for an estimate; k, m and b would be multiples


@lru_cache(4096)
def kind_of(cell: str) -> str:
    if re.fullmatch(r"-?\d*\.?\d+", cell):
        return "number"
    if cell in BLANKS or _NO_VALUE.fullmatch(cell):
        return "blank"
    if looks_like_date(cell) and not re.fullmatch(r"\d{1,3}(\.\d{3})+(,\d+)?", cell):
        return "date"
    return "number" if _NUMBER.fullmatch(cell) else "word"


@dataclass(frozen=True)
class Layout:
    delimiter: str  # "" for runs of white space
    numeric: tuple[bool, ...] = ()
    dated: int | None = None  # a column of dates
    edges: tuple[int, ...] = ()  # where the cells end, if they are aligned
    decimal: str = "."
    names: tuple[str, ...] = ()
    time_format: str | None = None
    words: tuple[str, ...] = ()  # that stand for a missing number

    def split(self, line: str) -> list[str]:
        text = line.strip("\r\n") if self.delimiter else re.sub(_GLUED, " -", line.strip().replace("\t", " "))
        reader = csv.reader([text], delimiter=self.delimiter or " ", skipinitialspace=True)
        cells = [cell.strip() for cell in next(reader, [])]
        if 1 < len(cells) < len(self.edges):  # some are blank, or have grown together
            placed = [line[a:b].strip() for a, b in pairwise([0, *self.edges[:-1], None])]
            if all(kind_of(cell) != "word" and " " not in cell for cell in placed) and placed[0]:
                return placed
        return cells

    def is_row(self, cells: list[str]) -> bool:
        """Whether cells are a row of the table, and no title, header, total or note."""
        kinds = ["blank" if cell in self.words else kind_of(cell) for cell in cells]
        filled = [
            kind for kind, numeric in zip(kinds, self.numeric, strict=False) if numeric and kind != "blank"
        ]
        if len(cells) < min(2, len(self.numeric)) or COMMENT.match(cells[0]):
            return False
        if self.dated is not None and self.dated < len(cells):
            stamp = cells[self.dated]
            if kinds[self.dated] == "date" or (self.time_format and fits_format(stamp, self.time_format)):
                return "number" in filled or not filled or len(set(cells[1:])) <= 2
            return "number" in filled and stamp[:1].isdecimal()  # a faulty date is refused later
        return filled[:1] == ["number"] and filled.count("number") > len(filled) / 2


def decimal_mark(cells: list[str], delimiter: str) -> str:
    """The mark that is not always followed by groups of three digits."""
    with_comma = [cell for cell in cells if cell.rfind(",") > cell.rfind(".")]
    if not with_comma:
        return "."
    with_point = [cell for cell in cells if cell.rfind(".") > cell.rfind(",")]
    commas, points = (
        sum(not re.fullmatch(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+", cell) for cell in marked)
        for marked in (with_comma, with_point)
    )
    if commas or points or delimiter == ";":
        return "," if commas >= points else "."
    if any(cell.count(",") > 1 for cell in with_comma) or (delimiter == "," and len(with_comma) < len(cells)):
        return "."
    raise InputError(
        f"{with_comma[0]!r} is ambiguous: give the decimal mark, with --decimal comma or --decimal point"
    )


def to_numbers(column: pa.Array, decimal: str, name: str, remarks: Counter[str]) -> np.ndarray:
    """Numbers as spreadsheets and publishers show them. A cell without a digit is missing."""
    encoded = column.dictionary_encode()
    cells, group = encoded.dictionary, r"\." if decimal == "," else ","
    text = pc.utf8_lower(pc.utf8_normalize(cells, "NFKC"))
    if pc.any(pc.match_substring_regex(text, _MARK)).as_py():
        remarks[f"ignored the marks after numbers: {name}"] = 1
        text = pc.replace_substring_regex(text, _MARK, r"\1")
    grouped = pc.match_substring_regex(
        text, rf"^[-+\x{{2212}}]?[1-9]\d{{0,2}}([{group}' ]\d{{3}})+(\{decimal}\d*)?$"
    )
    text = pc.if_else(grouped, pc.replace_substring_regex(text, rf"[{group}' ]", ""), text)
    spellings = {
        f"\\{decimal}": ".",
        "\u2212": "-",
        r"(\d)d": r"\1e",
        r"^\((.*\d)\)$|^(.*\d)-$": r"-\1\2",
        r"^\+|%$": "",
        "^true$": "1",
        "^false$": "0",
    }
    for old, new in spellings.items():
        text = pc.replace_substring_regex(text, old, new)
    valid = pc.match_substring_regex(text, r"^-?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$")
    for cell in cells.filter(pc.invert(valid)).to_pylist():
        if re.match(r"[^#]*\d", cell):
            raise InputError(
                f"the column {name!r} holds {cell!r}, which is not a number: correct it, empty the cell, "
                "or name the other columns with --variables"
            )
        if cell not in BLANKS:
            remarks[f"read as missing: {cell!r}"] = 1
    return (
        pc.if_else(valid, text, None).cast(pa.float64()).take(encoded.indices).to_numpy(zero_copy_only=False)
    )
