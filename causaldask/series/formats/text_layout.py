"""Work out how a text table is laid out, from its first and last lines."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from causaldask.errors import InputError
from causaldask.series.time.text import looks_like_date

BLANKS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "null", "NULL", "None", "#N/A", "-", "--", ".", "?")
_NUMBER = re.compile(
    r"[-+\u2212]?(\d[\d.,' \xa0\u202f]*|[.,]\d+)([ed][-+]?\d+)?%?|[-+]?inf(inity)?|true|false", re.I
)
_COMMENT = ("#", "%", "//", "!")
_SAMPLE = 300


@dataclass(frozen=True)
class Layout:
    delimiter: str  # "" for runs of white space
    decimal: str
    names: tuple[str, ...]
    numeric: tuple[bool, ...]
    first: int  # the first line of data

    def is_data(self, line: str) -> bool:
        """Whether a line at the end of the file is still part of the table."""
        cells = split(line, self.delimiter)
        return not line.startswith(_COMMENT) and _is_data(cells, self.numeric, self.delimiter)


def split(line: str, delimiter: str) -> list[str]:
    text = line.strip("\r\n") if delimiter else line.strip().replace("\t", " ")
    reader = csv.reader([text], delimiter=delimiter or " ", skipinitialspace=True)
    return [cell.strip() for cell in next(reader, [])]


def _kind(cell: str) -> str:
    if cell in BLANKS or re.fullmatch(r"\*+|#.*[!?]", cell):
        return "blank"
    if re.fullmatch(r"-?\d*\.?\d+", cell):
        return "number"
    thousands = re.fullmatch(r"\d{1,3}(\.\d{3})+(,\d+)?", cell)
    return (
        "date" if not thousands and looks_like_date(cell) else "number" if _NUMBER.fullmatch(cell) else "word"
    )


def _is_data(cells: Sequence[str], numeric: Sequence[bool], delimiter: str) -> bool:
    kinds = [_kind(cell) for cell in cells]
    filled = [kind for kind in kinds if kind != "blank"]
    if not filled or (not delimiter and 2 * len(cells) <= len(numeric)):
        return False
    if "date" in kinds:
        return sum(
            kind == "word" for kind, is_number in zip(kinds, numeric, strict=False) if is_number
        ) <= sum(numeric) / 2 and (len(cells) > 1 or len(numeric) == 1)
    own = [kind for kind, is_number in zip(kinds, numeric, strict=False) if is_number and kind != "blank"]
    return bool(own) and own[0] == "number" and own.count("word") < len(own) / 2


def find_layout(lines: list[str], decimal: str | None) -> Layout:
    content = [i for i, line in enumerate(lines) if re.search(r"[^\W_]", line)]
    body = [
        i for i in content if not lines[i].lstrip('" ').startswith(_COMMENT) or lines[i].startswith("#N/A")
    ]
    numbered = [lines[i] for i in body if re.search(r"\d", lines[i])]
    if not numbered:
        raise InputError("it has no rows of numbers")
    # The middle of a file is clear of its title and its footnotes.
    middle = numbered[len(numbered) // 3 : len(numbered) - len(numbered) // 5]
    sample = middle[:: -(-len(middle) // max(min(_SAMPLE, 60_000 // len(middle[0])), 5))]
    delimiter = _delimiter(sample, lines[body[0]])
    rows = [split(line, delimiter) for line in sample]
    width = max(length for length, count in Counter(map(len, rows)).items() if count >= len(rows) / 10)
    kinds = [Counter(_kind(row[i]) for row in rows if i < len(row)) for i in range(width)]
    numeric = tuple(count["number"] >= count["word"] + count["date"] for count in kinds)
    dated = [i for i, count in enumerate(kinds) if count["date"] > count["word"] + count["number"]]

    def is_data(i: int) -> bool:
        cells = split(lines[i], delimiter)
        stamped = all(_kind(cells[j]) == "date" for j in dated[:1] if j < len(cells))
        counts = [cell for cell in cells if cell] == [str(n) for n in range(width - (cells[:1] == [""]))]
        return stamped and _is_data(cells, numeric, delimiter) and not (counts and i == body[0] and width > 1)

    first = next(
        (
            i
            for at, i in enumerate(body)
            if is_data(i) and sum(map(is_data, body[at + 1 : at + 3])) >= min(2, len(body) - at - 2)
        ),
        None,
    )
    if first is None:
        raise InputError("it has no rows of numbers")
    while (at := body.index(first)) and is_data(body[at - 1]):
        first = body[at - 1]
    above = [lines[i] for i in content if i < first]
    names = _names(above, delimiter, numeric, rows)
    numeric += (True,) * (len(names) - width)
    cells = [cell for row in rows for cell, is_number in zip(row, numeric, strict=False) if is_number]
    return Layout(delimiter, decimal or _decimal(cells, delimiter), names, numeric, first)


def _delimiter(sample: list[str], top: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", "|", ","]
    unquoted = [re.sub(r'"[^"]*"', "0", line).strip("\r\n") for line in sample]
    # One row of each length is enough to show the marks, and rows cut short then do not hide them.
    longest = max(unquoted, key=lambda line: sum(map(line.count, "\t;|,")))
    try:
        delimiter = sniffer.sniff(re.sub(r"[^\t;|,]+", "0", longest), "\t;|,").delimiter
    except csv.Error:
        return ""
    spaced = re.search(r"\d +[-+]?\d+[.,]\d", longest) and all(
        not re.search(r",\D|\D,", line) for line in unquoted
    )
    if (
        delimiter == ","
        and "," not in top
        and (spaced or re.fullmatch(r"-?\d+,\d+", longest))
        and not re.search(r"\d,\d", top)
    ):
        return ""  # the commas are decimal marks
    padded = delimiter == "\t" and len({line.count("\t") for line in unquoted}) > 1 and " " in longest
    return "" if padded else delimiter


def _names(
    above: list[str], delimiter: str, numeric: tuple[bool, ...], rows: list[list[str]]
) -> tuple[str, ...]:
    """The header: of the full lines just above the data, the first. A line of units may follow it."""
    width = len(numeric)
    used = max(i + 1 for row in rows for i, cell in enumerate(row) if cell)
    headers: list[list[str]] = []
    for line in reversed(above[-4:]):
        comment = line.lstrip().startswith(_COMMENT)
        cells = split(line.lstrip("#%/! ") if comment else line, delimiter)
        if not comment and len(cells) == width - 1 and used == width and _labels_rows(rows, numeric):
            cells = ["", *cells]  # as R writes row names
        if (
            len(cells) >= used
            and (delimiter or len(cells) == width)
            and not (comment and re.search(r"\[|::", line) and not delimiter)
        ):
            headers.append(cells)
        elif headers or comment:
            break
        elif (
            delimiter
            and 1 < len(cells) < used
            and all(_kind(cell) == "word" for cell in cells)
            and line is above[-1]
        ):
            raise InputError(
                f"its header has {len(cells)} columns but its rows have {used}. If commas are both separators "
                "and decimal marks, save it with semicolons between the columns"
            )

    def named(cells: list[str]) -> int:
        return len(
            {
                cell
                for cell, is_number in zip(cells, numeric, strict=False)
                if cell and is_number and cell[0] not in "[("
            }
        )

    best = max(reversed(headers), key=named, default=[])
    if 2 * named(best) < sum(numeric[:used]):
        best = []
    return tuple(best + [""] * (width - len(best)))


def _labels_rows(rows: list[list[str]], numeric: tuple[bool, ...]) -> bool:
    labels = [row[0] for row in rows]
    rising = all(label.isdecimal() for label in labels) and sorted(set(labels), key=int) == labels
    return rising or (not numeric[0] and not any(re.fullmatch(r"\d+", row[-1]) for row in rows))


def _decimal(cells: list[str], delimiter: str) -> str:
    """The mark that is not always followed by groups of three digits."""
    votes = {}
    for mark, other in (",.", ".,"):
        last = [cell for cell in cells if cell.rfind(mark) > cell.rfind(other)]
        grouped = rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+"
        votes[mark] = sum(not re.fullmatch(grouped, cell) for cell in last), last
    (commas, with_comma), (points, _) = votes[","], votes["."]
    if commas or points or not with_comma:
        return "," if commas > points else "."
    if delimiter == ";":
        return ","
    if any(cell.count(",") > 1 for cell in with_comma) or (delimiter == "," and len(with_comma) < len(cells)):
        return "."
    raise InputError(
        f"{with_comma[0]!r} is ambiguous: give the decimal mark, with --decimal comma or --decimal point"
    )
