"""CSV and other text tables, read a block of lines at a time."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from causaldask.errors import InputError
from causaldask.io.cache import cached
from causaldask.io.source import file_identity
from causaldask.io.tables.text_layout import BLANKS, COMMENT, Layout, find_layout

BLOCK_BYTES = 8 << 20
_SMALL_BLOCKS = 8  # a file of up to this many is parsed once, whole
_EDGE_BYTES = 1 << 18
_COMPRESSED = (".gz", ".bz2", ".zst")


@dataclass(frozen=True, eq=False)
class TextTable:
    path: str
    encoding: str
    layout: Layout
    offsets: tuple[int, ...]  # where each block begins, and the end
    version: tuple[int, int]
    notes: tuple[str, str]  # the text above and below the table
    index: int = 0

    @property
    def names(self) -> tuple[str, ...]:
        return self.layout.names

    @property
    def blocks(self) -> int:
        return len(self.offsets) - 1

    def identity(self) -> str:
        return f"{file_identity(self.path)}{self.layout}"

    def columns(self, block: int, numbers: Sequence[int]) -> list[Any]:
        key, size = (self.identity(), self.offsets[block]), self.offsets[block + 1] - self.offsets[block]
        if _version(self.path) != self.version:
            raise InputError(f"'{self.path}' changed while it was being read: run again")
        if self.blocks > _SMALL_BLOCKS:
            return self._parse(block, numbers)
        with suppress(InputError):  # the fault may lie in a column that is not asked for
            everything = cached(key, size, lambda: self._parse(block, range(len(self.names))))
            return [everything[i] for i in numbers]
        return self._parse(block, numbers)

    def _parse(self, block: int, numbers: Sequence[int]) -> list[Any]:
        with _open_bytes(self.path, self.encoding) as file:
            file.seek(self.offsets[block])
            data = file.read(self.offsets[block + 1] - self.offsets[block])
        encoding = "cp1252" if self.encoding == "cp1252" else "utf8"
        if not self.layout.delimiter:
            data = b"\n".join(b" ".join(line.split()) for line in data.splitlines())
        with suppress(pa.ArrowInvalid, UnicodeError):
            return _parse_clean(data, encoding, self.layout, numbers)
        return _parse_untidy(data.decode(encoding, errors="replace"), self.layout, numbers, self.path)


def _version(path: str) -> tuple[int, int]:
    status = Path(path).stat()
    return status.st_size, int(status.st_mtime)


def _open_bytes(path: str, encoding: str) -> Any:
    """Bytes that can be cut at any line end. A compressed or UTF-16 file is unpacked in memory."""
    if not (path.endswith(_COMPRESSED) or encoding == "utf_16"):
        return Path(path).open("rb")

    def unpack() -> bytes:
        with pa.input_stream(path) as stream:
            data = stream.read()
        return data.decode("utf_16", errors="replace").encode() if encoding == "utf_16" else data

    return io.BytesIO(cached((file_identity(path), encoding), 5 * _version(path)[0], unpack))


def open_text(path: str, origin: str, decimal: str | None) -> TextTable:
    version = _version(path)
    with _open_bytes(path, "") as file:
        start = file.read(_EDGE_BYTES)
    whole_lines = (
        start if len(start) < _EDGE_BYTES or b"\0" in start else start[: start.rfind(b"\n") + 1] or start
    )
    guess = charset_normalizer.from_bytes(
        whole_lines, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
    ).best()
    if guess is None or "\0" in str(guess):
        raise InputError(f"'{origin}' is not text, NetCDF, Zarr or Parquet. Save a spreadsheet as CSV")
    encoding = "cp1252" if guess.encoding == "cp1252" else "utf8"
    with _open_bytes(path, guess.encoding) as file:
        head = (file.read(_EDGE_BYTES) + b"".join(file.readline(_EDGE_BYTES) for _ in range(20))).splitlines(
            True
        )
        texts = [line.decode(encoding, errors="replace").lstrip("\ufeff") for line in head]
        try:
            layout = find_layout(texts, decimal)
        except InputError as error:
            raise InputError(f"cannot read '{origin}': {error}") from None
        first, end = sum(map(len, head[: layout.first])), file.seek(0, io.SEEK_END)
        file.seek(max(first, end - _EDGE_BYTES))
        tail, footer = file.read().splitlines(True), ""
        while len(tail) > 1 and not layout.is_data(text := tail[-1].decode(encoding, errors="replace")):
            end, footer = end - len(tail.pop()), text + footer
        offsets = [first]
        while offsets[-1] + 1.5 * BLOCK_BYTES < end:
            file.seek(offsets[-1] + BLOCK_BYTES)
            offsets.append(
                offsets[-1] + BLOCK_BYTES + len(file.readline(16 * _EDGE_BYTES).splitlines(True)[0])
            )
    notes = "".join(texts[: layout.first])[-2000:], footer[:2000]
    return TextTable(path, guess.encoding, layout, (*offsets, end), version, notes)


def _parse_clean(data: bytes, encoding: str, layout: Layout, numbers: Sequence[int]) -> list[Any]:
    keys = [str(i) for i in range(len(layout.names))]
    # Arrow's threads may let go of their input after Python has shut down, which aborts the process if it is
    # a Python object. So Arrow gets a copy of its own, and needs no Python decoder.
    copy = pa.allocate_buffer(len(utf8 := data if encoding == "utf8" else data.decode(encoding).encode()))
    pa.FixedSizeBufferWriter(copy).write(utf8)
    table = pyarrow.csv.read_csv(
        copy,
        pyarrow.csv.ReadOptions(column_names=keys),
        pyarrow.csv.ParseOptions(delimiter=layout.delimiter or " "),
        pyarrow.csv.ConvertOptions(
            column_types={keys[i]: pa.float64() if layout.numeric[i] else pa.string() for i in numbers},
            include_columns=[keys[i] for i in numbers],
            decimal_point=layout.decimal,
            null_values=BLANKS,
        ),
    )
    if b"#" in data and re.search(rb"[\r\n]#(?!N/A)", data):
        raise pa.ArrowInvalid("comments among the rows")
    return [c.to_numpy() if c.type == pa.float64() else c.combine_chunks() for c in table.columns]


def _parse_untidy(text: str, layout: Layout, numbers: Sequence[int], path: str) -> list[Any]:
    """Allow for ragged rows, comments, repeated headers, and numbers as spreadsheets show them."""
    width, header = len(layout.names), list(layout.names)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=layout.delimiter or " ", skipinitialspace=True
    )
    try:
        rows = [[cell.strip() for cell in row] for row in reader if row and not COMMENT.match(row[0])]
    except csv.Error as error:
        raise InputError(f"cannot read '{path}', where a quotation mark may be left open: {error}") from None
    rows = [
        row if len(row) == width else _fitted(row, layout, path)
        for row in rows
        if row != header or not any(row)
    ]
    columns = [pa.array([row[i] for row in rows], pa.string()) for i in numbers]
    return [
        _to_numbers(column, layout.decimal, f"the column {layout.names[i] or i + 1!r} of '{path}'")
        if layout.numeric[i]
        else column
        for i, column in zip(numbers, columns, strict=True)
    ]


def _fitted(row: list[str], layout: Layout, path: str) -> list[str]:
    width = len(layout.names)
    if any(row[width:]):
        shown = (layout.delimiter or " ").join(row)[:80]
        raise InputError(f"a row of '{path}' has {len(row)} columns where the others have {width}: {shown!r}")
    return (row + [""] * width)[:width]


def _to_numbers(cells: pa.Array, decimal: str, where: str) -> np.ndarray:
    group = r"\." if decimal == "," else ","
    text = pc.utf8_lower(pc.utf8_normalize(cells, "NFKC"))
    grouped = pc.match_substring_regex(
        text, rf"^[-+\x{{2212}}]?[1-9]\d{{0,2}}([{group}' ]\d{{3}})+(\{decimal}\d*)?$"
    )
    text = pc.if_else(grouped, pc.replace_substring_regex(text, rf"[{group}' ]", ""), text)
    for old, new in (
        (f"\\{decimal}", "."),
        ("\u2212", "-"),
        (r"(\d)d", r"\1e"),
        (r"^\+|%$", ""),
        ("^true$", "1"),
        ("^false$", "0"),
    ):
        text = pc.replace_substring_regex(text, old, new)
    valid = pc.match_substring_regex(text, r"^-?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$")
    wrong = cells.filter(pc.and_not(pc.match_substring_regex(text, r"^[^#]*\pN"), valid))
    if len(wrong):
        raise InputError(
            f"{where} holds {wrong[0].as_py()!r}, which is not a number: correct it, or leave the cell empty"
        )
    return pc.if_else(valid, text, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
