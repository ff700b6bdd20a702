"""Work out how a text table is laid out, from a sample of its lines."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace

from causaldask.io.tables.cells import COMMENT, Layout, decimal_mark, kind_of
from causaldask.io.tables.dates import fits_format
from causaldask.io.tables.header import find_names
from causaldask.io.tables.source import NoTable
from causaldask.options.tables import TableOptions

_SAMPLE = 120  # rows


def find_layout(head: list[str], spread: list[str], options: TableOptions) -> tuple[Layout, int, list[str]]:
    """The layout, the line of `head` at which the rows begin, and the unused lines above it.

    `spread` has lines from all over a file that is too long for `head`.
    """
    body = [i for i, line in enumerate(head) if re.search(r"[^\W_]", line) and not COMMENT.match(line)]
    numbered = [
        line
        for line in spread or (head[i] for i in body)
        if re.search(r"\d", line) and not COMMENT.match(line)
    ]
    if not numbered or not body:
        raise NoTable("it has no rows of numbers")
    # The middle of a file is clear of its title and its footnotes.
    middle = (
        numbered
        if spread
        else numbered[len(numbered) // 3 + (len(numbered) == 2) : len(numbered) - len(numbered) // 5]
    )
    sample = middle[:: -(-len(middle) // max(min(_SAMPLE, 20_000 // len(middle[0])), 5)) | 1]
    layout = Layout(find_delimiter(sample, head[body[0]]))
    rows = [layout.split(line) for line in sample]
    lengths = Counter(map(len, rows))
    width = max(length for length, count in lengths.items() if 10 * count >= max(lengths.values()))
    columns = [[row[i] for row in rows if i < len(row)] for i in range(width)]
    kinds = [_column_kind(column, options.time_format) for column in columns]
    numeric = tuple(kind == "number" for kind in kinds)
    cells = {cell for column, kind in zip(columns, kinds, strict=True) if kind == "number" for cell in column}
    layout = replace(
        layout,
        numeric=numeric,
        time_format=options.time_format,
        dated=kinds.index("date") if "date" in kinds else None,
        edges=() if layout.delimiter else _edges(sample, width),
        decimal=options.decimal or decimal_mark(sorted(cells), layout.delimiter),
        words=tuple(sorted(c for c in cells if kind_of(c) != "number" and not re.search(r"\d", c))),
    )
    first = _first_row(layout, head, body, rows)
    names, unused = find_names([line for line in head[:first] if re.search(r"[^\W_]", line)], layout, rows)
    return replace(layout, names=names, numeric=numeric + (True,) * (len(names) - width)), first, unused


def _column_kind(cells: list[str], time_format: str | None) -> str:
    if time_format and fits_format(cells[len(cells) // 2], time_format):
        return "date"
    kinds = Counter(map(kind_of, cells))
    words = {cell for cell in cells if kind_of(cell) == "word"}
    # A sensor that is mostly off fills its column with one word.
    sparse = kinds["number"] and len(words) == 1 and not re.search(r"\d", min(words))
    if sparse or 4 * kinds["number"] >= kinds["word"] + 4 * kinds["date"]:
        return "number"
    return "date" if kinds["date"] > kinds["word"] else "word"


def find_delimiter(sample: list[str], top: str) -> str:
    lines = [re.sub(r'"[^"]*"', "0", line).rstrip("\r\n") for line in sample]
    mark = next((mark for mark in "\t;|," if 2 * sum(mark in line for line in lines) > len(lines)), "")
    line = max(lines, key=lambda line: line.count(mark))
    if mark == "\t":
        padded = len({line.count("\t") for line in lines}) > len({len(line.split()) for line in lines})
        return "" if padded or re.search(r"(^|\t) *[-\d.]+ +(-|\d\d?\s|\d+\.\d+ |\d{4})", line) else mark
    spaced = re.search(r"\d +[-+]?\d+[.,]\d", line) and not any(re.search(r",\D|\D,", line) for line in lines)
    if mark == "," and (spaced or re.fullmatch(r"-?\d+,\d+", line)) and "," not in top:
        return ""  # the commas are decimal marks
    return mark


def _edges(sample: list[str], width: int) -> tuple[int, ...]:
    ends = [tuple(cell.end() for cell in re.finditer(r"\S+", line)) for line in sample]
    full = Counter(edges for edges in ends if len(edges) == width)
    return next((edges for edges, count in full.items() if count > 0.8 * full.total()), ())


def _first_row(layout: Layout, lines: list[str], body: list[int], sample: list[list[str]]) -> int:
    """The first row that more rows follow, as a number in a title has none."""

    def is_full_row(number: int) -> bool:
        cells = layout.split(lines[number])
        whole = bool(layout.delimiter) or 2 * len(lines[number].split()) > len(layout.numeric)
        return whole and layout.is_row(cells) and not _are_labels(cells, layout, sample)

    for at, number in enumerate(body):
        if is_full_row(number) and all(layout.is_row(layout.split(lines[i])) for i in body[at + 1 : at + 2]):
            while at > 1 and _is_flawed_row(layout, lines[body[at - 1]], lines[body[at - 2]]):
                at -= 1
            return body[at]
    raise NoTable("it has no rows of numbers")


def _is_flawed_row(layout: Layout, line: str, above: str) -> bool:
    """A row with a word in it, between the header and the sound rows."""
    cells, header = layout.split(line), layout.split(above)
    decimals = sum(bool(re.search(r"\d\W\d", cell)) for cell in cells)
    fits = len(cells) == len(header) == len(layout.numeric) and all(header[1:]) and layout.dated is None
    return fits and decimals > len(cells) / 2 and "number" in map(kind_of, cells)


def _are_labels(cells: list[str], layout: Layout, sample: list[list[str]]) -> bool:
    """A header of whole numbers: columns that are counted, or named by years, levels or stations."""
    at = [i for i, cell in enumerate(cells[: len(layout.numeric)]) if cell and layout.numeric[i]]
    labels = [int(cells[i]) for i in at if cells[i].isdecimal()]
    if layout.dated is not None or len(set(labels)) < max(len(at), 2):
        return False
    counted = (len(labels) > 10 or not labels[0]) and labels == list(
        range(labels[0], labels[-1] + 1)[: len(at) + 1]
    )
    below = [row[i] for row in sample for i in at[1:] if i < len(row) and row[i]]
    return counted or (10 * sum(map(str.isdecimal, below)) < len(below) and labels[1:] != [0])
