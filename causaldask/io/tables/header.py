"""Find the names of the columns among the lines above a table's rows."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect
from collections import Counter
from dataclasses import replace

from causaldask.errors import InputError
from causaldask.io.tables.cells import COMMENT, Layout, kind_of
from causaldask.io.tables.time_columns import FIELDS, is_field_name, is_time_name

_UNIT = re.compile(r"[(\[°].*|deg.{0,4}|%|c?m|ppm|hpa|[a-z]{1,4}[\d^]*/.*|\d+[sdn]", re.I)
_REMARK = re.compile(r"(\.\s+\S|\s{2,}\(|\s(\(?missing\b|[#;!] |--)).*", re.I | re.S)
_MOST_LINES = 5  # of names, units and the like


def find_names(above: list[str], layout: Layout, rows: list[list[str]]) -> tuple[tuple[str, ...], list[str]]:
    """A name for each column, empty where it has none, and the lines that gave no name."""
    above = _unwrapped(above)
    near = range(len(above) - 1, max(len(above) - _MOST_LINES, 0) - 1, -1)
    fitting: dict[int, list[str]] = {}
    for at in near:
        if cells := _fitted(above[at], layout, rows, last=at == near[0]):
            fitting[at] = cells
        elif fitting or (at < near[0] and not layout.delimiter):
            break

    def merit(at: int) -> tuple[bool, bool, int]:
        named = {cell for cell in fitting[at] if cell and not _UNIT.fullmatch(cell)}
        full = 2 * len(named) >= sum(layout.numeric)
        return full and any(map(is_time_name, named)), full and named >= set(fitting[at]) - {""}, len(named)

    used = sorted(fitting, key=merit, reverse=True)[:1]
    if not used:
        names, used = _by_position(above, layout)
    else:
        names = fitting[used[0]]
        if len(set(filter(None, names))) < len(list(filter(None, names))):
            names, used = _qualified(above, names, used[0], layout)
    padding = [""] * (len(layout.numeric) - len(names))
    names = [unicodedata.normalize("NFC", name) for name in names]
    return (*names, *padding), [line for at, line in enumerate(above) if at not in used]


def _unwrapped(lines: list[str]) -> list[str]:
    """Join a header whose quoted cells run over several lines."""
    odd = [i for i, line in enumerate(lines) if line.count('"') % 2]
    if len(odd) < 2 or odd[-1] != len(lines) - 1:
        return lines
    return [*lines[: odd[-2]], " ".join(line.strip("\r\n") for line in lines[odd[-2] :])]


def _fitted(line: str, layout: Layout, rows: list[list[str]], last: bool) -> list[str] | None:
    """The cells of a line, if there is one for each column of numbers."""
    comment, width, text = COMMENT.match(line), len(layout.numeric), _uncommented(line)
    cells = replace(layout, edges=()).split(text)
    filled = (
        i
        for i in reversed(range(width))
        if any(kind_of(row[i]) in ("number", "date") for row in rows if i < len(row))
    )
    used = next(filled, width - 1) + 1
    if last and not comment and len(cells) + 1 == width == used and _labels_rows(rows, layout):
        return ["", *cells]  # as R writes row names
    if layout.delimiter and (len(cells) > 1 or not is_time_name(text.split()[0])):
        if last and not comment and 1 < len(cells) < used and set(map(kind_of, cells)) == {"word"}:
            raise InputError(
                f"its header has {len(cells)} columns but its rows have {used}. If commas are both "
                "separators and decimal marks, save it with semicolons between the columns"
            )
        return (
            cells if len(cells) >= used and 2 * sum(map(bool, cells)) >= sum(layout.numeric[:used]) else None
        )
    if comment and re.search(r"\[|::", line) and not is_time_name(cells[0]):
        return None  # prose
    clocks = [i for i, cell in enumerate(rows[0]) if re.match(r"\d\d?:\d\d", cell)]
    if clocks and len(cells) == width - 1:
        cells.insert(clocks[0], "")  # one name for the date and the time of day
    # Names may have commas between them, a remark after them, or spaces and units within them.
    brief = _REMARK.sub("", text).strip()
    ways = (
        re.split(r"\s*,\s*", brief),
        cells,
        brief.split(),
        re.split(r"\s{2,}|\t", brief),
        re.findall(r"\S+(?: +[(\[].*?[)\]])?", brief),
    )
    return next((way for way in ways if used <= len(way) <= width and (len(way) > 1 or way is cells)), None)


def _names_time(name: str) -> bool:
    return is_time_name(name) or any(is_field_name(name, key) for key in FIELDS)


def _uncommented(line: str) -> str:
    return line.lstrip("#%/ ") if COMMENT.match(line) else line


def _labels_rows(rows: list[list[str]], layout: Layout) -> bool:
    labels = [row[0] for row in rows]
    rising = all(label.isdecimal() for label in labels) and sorted(set(labels), key=int) == labels
    return rising or (
        not layout.numeric[0] and not any(row[-1].isdecimal() or ":" in row[1] for row in rows if row[1:])
    )


def _by_position(above: list[str], layout: Layout) -> tuple[list[str], list[int]]:
    """In an aligned table, the words that stand over each column, on one or two lines."""
    names, used = [""] * len(layout.edges), []
    for at in range(len(above) - 1, max(len(above) - 3, -1), -1):
        phrases = list(re.finditer(r"\S+(?: \S+)*", re.sub("^#", " ", above[at])))
        columns = [bisect(layout.edges[:-1], (phrase.start() + phrase.end()) // 2) for phrase in phrases]
        if len(set(columns)) < max(len(columns), 3, len(names) / 2):
            break
        for column, phrase in zip(columns, phrases, strict=True):
            names[column] = f"{phrase[0]} {names[column]}".strip()
        used.append(at)
    return names, used


def _qualified(above: list[str], names: list[str], at: int, layout: Layout) -> tuple[list[str], list[int]]:
    """Tell repeated names apart by another line of the header, or by the name before each."""
    counts = Counter(names)
    repeated = [i for i, name in enumerate(names) if name and counts[name] > 1]
    for other in (at - 1, at + 1):
        cells = replace(layout, edges=()).split(_uncommented(above[other])) if 0 <= other < len(above) else []
        if len(cells) == len(names):  # a merged cell spans the blanks after it
            groups = {i: next(filter(None, cells[i::-1]), "") for i in repeated}
        elif {counts[names[i]] for i in repeated} == {len(cells)}:
            groups = {i: cells[names[:i].count(names[i])] for i in repeated}
        else:
            continue
        joined = {
            i: f"{group}_{names[i]}" if other < at else f"{names[i]}_{group}" for i, group in groups.items()
        }
        if len(set(joined.values())) == len(joined):
            return [joined.get(i, name) for i, name in enumerate(names)], [at, other]
    if all(i > 1 and i - 1 not in repeated and not _names_time(names[i - 1]) for i in repeated):
        return [f"{names[i - 1]}_{name}" if i in repeated else name for i, name in enumerate(names)], [at]
    return names, [at]
