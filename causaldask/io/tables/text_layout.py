"""Work out how a text table is laid out, from its first and last lines."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from causaldask.errors import InputError
from causaldask.io.tables.dates import looks_like_date

BLANKS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "null", "NULL", "None", "#N/A", "-", "--", ".", "?")
_NUMBER = re.compile(
    r"[-+\u2212]?(\d[\d.,' \xa0\u202f]*|[.,]\d+)([ed][-+]?\d+)?%?|[-+]?inf(inity)?|true|false", re.I
)
COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A)|% |//")  # but not a spreadsheet's error
_SAMPLE = 300


@dataclass(frozen=True)
class Layout:
    delimiter: str  # "" for runs of white space
    decimal: str
    names: tuple[str, ...]
    numeric: tuple[bool, ...]
    dated: int | None  # a column of dates
    first: int  # the first line of data

    def is_data(self, line: str) -> bool:
        """Whether a line is a row of the table, and no title, header, total or note."""
        cells = split(line, self.delimiter)
        kinds = [_kind(cell) for cell in cells]
        numbers = [k for k, is_number in zip(kinds, self.numeric, strict=False) if is_number and k != "blank"]
        short = 2 * len(cells) <= len(self.numeric)
        if _is_comment(line) or (short and (not self.delimiter or len(cells) == 1)):
            return False
        if self.dated is not None:
            stamped = kinds[self.dated : self.dated + 1] == ["date"]
            return stamped and ("number" in numbers or len(set(cells[1:])) <= 2)
        return numbers[:1] == ["number"] and numbers.count("number") > len(numbers) / 2


def _is_comment(line: str) -> bool:
    return bool(COMMENT.match(line.lstrip('" ')))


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


def find_layout(lines: list[str], decimal: str | None) -> Layout:
    content = [i for i, line in enumerate(lines) if re.search(r"[^\W_]", line)]
    body = [i for i in content if not _is_comment(lines[i])]
    numbered = [lines[i] for i in body if re.search(r"\d", lines[i])]
    if not numbered:
        raise InputError("it has no rows of numbers")
    # The middle of a file is clear of its title and its footnotes.
    middle = numbered[len(numbered) // 3 + (len(numbered) == 2) : len(numbered) - len(numbered) // 5]
    sample = middle[:: -(-len(middle) // max(min(_SAMPLE, 20_000 // len(middle[0])), 5))]
    delimiter = _delimiter(sample, lines[body[0]])
    rows = [split(line, delimiter) for line in sample]
    most = Counter(map(len, rows)).most_common(1)[0][1]
    width = max(length for length, count in Counter(map(len, rows)).items() if 10 * count >= most)
    kinds = [Counter(_kind(row[i]) for row in rows if i < len(row)) for i in range(width)]
    numeric = tuple(4 * count["number"] >= count["word"] + 4 * count["date"] for count in kinds)
    dated = next(
        (i for i, count in enumerate(kinds) if count["date"] > count["word"] + count["number"]), None
    )
    layout = Layout(delimiter, ".", (), numeric, dated, 0)
    first = _first_row(layout, lines, body)
    names = _names(_unwrapped([lines[i] for i in content if i < first]), delimiter, numeric, rows)
    cells = [cell for row in rows for cell, is_number in zip(row, numeric, strict=False) if is_number]
    numeric += (True,) * (len(names) - width)
    return Layout(delimiter, decimal or _decimal(cells, delimiter), names, numeric, dated, first)


def _first_row(layout: Layout, lines: list[str], body: list[int]) -> int:
    """The first row that more rows follow, as a number in a title has none."""
    skip = int(_is_header_of_numbers([split(lines[i], layout.delimiter) for i in body[:20]]))
    for at in range(skip, len(body)):
        if all(layout.is_data(lines[i]) for i in body[at : at + 2]):
            while at > max(skip, 1) and _is_flawed_row(layout, lines[body[at - 1]], lines[body[at - 2]]):
                at -= 1
            return body[at]
    raise InputError("it has no rows of numbers")


def _is_header_of_numbers(rows: list[list[str]]) -> bool:
    """Columns that are counted, as by pandas, or named by levels or station numbers."""
    top, below = [cell for cell in rows[0] if cell], [cell for row in rows[1:] for cell in row[1:]]
    if len(set(top)) < max(len(top), 2) or not all(cell.isdecimal() for cell in top):
        return False
    return top == [str(n) for n in range(len(top))] or 10 * sum(map(str.isdecimal, below)) < len(below)


def _unwrapped(lines: list[str]) -> list[str]:
    """Join a header whose quoted cells run over several lines."""
    if not lines or lines[-1].count('"') % 2 == 0:
        return lines
    opening = max((i for i, line in enumerate(lines[:-1]) if line.count('"') % 2), default=len(lines) - 1)
    while opening and lines[opening - 1].count('"') % 2:
        opening -= 1
    return [*lines[:opening], " ".join(line.strip("\r\n") for line in lines[opening:])]


def _is_flawed_row(layout: Layout, line: str, above: str) -> bool:
    """A row with a word in it, between the header and the sound rows."""
    cells, before = split(line, layout.delimiter), split(above, layout.delimiter)
    numbers = sum(_kind(cell) in ("number", "date") for cell in cells)
    return (
        len(cells) == len(before) == len(layout.numeric)
        and all(before[1:])
        and numbers >= max(len(cells) - 1, 1)
        and any("." in cell or "," in cell for cell in cells)
    )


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
    """The header: the best of the full lines just above the data, one of which may hold units."""

    def named(cells: list[str]) -> int:
        pairs = zip(cells, numeric, strict=False)
        return len({cell for cell, is_number in pairs if is_number and cell and cell[0] not in "[("})

    def merit(cells: list[str]) -> tuple[int, bool]:
        return named(cells), any(cell.lower() in ("date", "time") for cell in cells)

    best = max(reversed(list(_headers(above, delimiter, numeric, rows))), key=merit, default=[])
    if 2 * named(best) < sum(numeric) - 1:
        best = []
    return tuple(best + [""] * (len(numeric) - len(best)))


def _headers(
    above: list[str], delimiter: str, numeric: tuple[bool, ...], rows: list[list[str]]
) -> Iterator[list[str]]:
    """Lines with a cell for each column, upwards from the data."""
    width, used = (
        len(numeric),
        max(i + 1 for row in rows for i, cell in enumerate(row[: len(numeric)]) if cell),
    )
    for distance, line in enumerate(reversed(above[-4:])):
        comment = _is_comment(line)
        cells = split(line.lstrip("#%/ ") if comment else line, delimiter)
        if not (comment or distance) and len(cells) + 1 == width == used and _labels_rows(rows, numeric):
            cells = ["", *cells]  # as R writes row names
        prose = comment and not delimiter and re.search(r"\[|::", line)
        if not prose and (len(cells) >= used if delimiter else len(cells) == width):
            yield cells
        elif (
            delimiter and not (comment or distance) and len(cells) > 1 and set(map(_kind, cells)) == {"word"}
        ):
            raise InputError(
                f"its header has {len(cells)} columns but its rows have {used}. If commas are both "
                "separators and decimal marks, save it with semicolons between the columns"
            )
        elif comment or distance:
            return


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
