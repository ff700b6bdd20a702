"""CSV and other text tables, read a block of lines at a time."""

from __future__ import annotations

import csv
import io
import re
import shutil
import tempfile
import threading
import zipfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from causaldask.errors import InputError
from causaldask.io.cache import cached
from causaldask.io.source import file_identity
from causaldask.io.tables.cells import BLANKS, Layout, kind_of, to_numbers
from causaldask.io.tables.layout import find_layout
from causaldask.io.tables.source import Block, NoTable
from causaldask.options.tables import TableOptions

BLOCK_BYTES = 8 << 20
COMPRESSED = (".gz", ".bz2", ".zst")
# A table of numbers has no language to go by, so the library is asked only which of these decodes it.
_ENCODINGS: dict[str, Any] = {"cp_isolation": ["utf_8", "utf_16", "cp1252"], "threshold": 100}
_ENCODINGS |= {"steps": 1, "chunk_size": 1}
_SMALL_BLOCKS = 8  # a file of up to this many is parsed once, whole
_EDGE_BYTES = 1 << 18
_PLACES = 60  # at which a long file is sampled
_PLAIN_CELL = re.compile(r"-?\d|$")
_seeking = threading.Lock()


@dataclass(frozen=True)
class Text:
    """A file, a file in a zip archive or a sheet of a workbook, as UTF-8 that can be read from any place."""

    path: str
    entry: str | None = None
    sheet: str | None = None
    encoding: str = "utf_8"

    def stream(self) -> IO[bytes]:
        if self.sheet is not None:
            import pandas as pd

            cells = pd.read_excel(self.path, self.sheet, header=None, dtype=object, na_filter=False)
            return io.BytesIO(cells.to_csv(header=False, index=False).encode())
        if self.entry:
            with zipfile.ZipFile(self.path) as archive:
                return archive.open(self.entry)
        return pa.input_stream(self.path) if self.path.endswith(COMPRESSED) else Path(self.path).open("rb")

    def detected(self) -> Text:
        if self.sheet is not None:
            return self
        with self.stream() as stream:
            start = stream.read(_EDGE_BYTES).rstrip(bytes(range(128, 256)))  # whole characters
        guess = charset_normalizer.from_bytes(start, **_ENCODINGS).best()
        if guess is None or "\0" in str(guess):
            raise NoTable("it is not text, Excel, Parquet, NumPy, NetCDF, Zarr or GRIB")
        return replace(self, encoding=guess.encoding)

    def read(self, start: int, size: int) -> tuple[bytes, int]:
        """Some bytes, and the length of the whole. All but plain files are unpacked to a temporary one."""
        if self == Text(self.path) and not self.path.endswith(COMPRESSED):
            with self.stream() as file:
                return _slice(file, start, size)
        file = cached((file_identity(self.path), self), BLOCK_BYTES, self._unpack)
        with _seeking:
            return _slice(file, start, size)

    def size(self) -> int:
        if self.entry:
            with zipfile.ZipFile(self.path) as archive:
                return archive.getinfo(self.entry).file_size
        return self.read(0, 0)[1]

    def _unpack(self) -> IO[bytes]:
        file = tempfile.SpooledTemporaryFile(BLOCK_BYTES)  # noqa: SIM115  (closed when the cache drops it)
        with self.stream() as stream:
            shutil.copyfileobj(
                pa.transcoding_input_stream(pa.input_stream(stream), self.encoding, "utf8"), file
            )
        return file


def _slice(file: IO[bytes], start: int, size: int) -> tuple[bytes, int]:
    file.seek(start)
    return file.read(size), file.seek(0, io.SEEK_END)


@dataclass(frozen=True, eq=False)
class TextTable:
    text: Text
    layout: Layout
    offsets: tuple[int, ...]  # where each block begins, and the end
    version: tuple[int, int]
    index: int = 0

    @property
    def names(self) -> tuple[str, ...]:
        return self.layout.names

    @property
    def blocks(self) -> int:
        return len(self.offsets) - 1

    def identity(self) -> str:
        return f"{file_identity(self.text.path)}{self.text}{self.layout}"

    def columns(self, block: int, numbers: Sequence[int]) -> Block:
        if _version(self.text.path) != self.version:
            raise InputError(f"'{self.text.path}' changed while it was being read: run again")
        if self.blocks <= _SMALL_BLOCKS or not block:
            with suppress(InputError):  # the fault may lie in a column that is not asked for
                key, size = (self.identity(), block), self.offsets[block + 1] - self.offsets[block]
                everything, remarks = cached(key, size, lambda: self._parse(block, range(len(self.names))))
                return [everything[i] for i in numbers], remarks
        return self._parse(block, numbers)

    def _parse(self, block: int, numbers: Sequence[int]) -> Block:
        data = self.text.read(self.offsets[block], self.offsets[block + 1] - self.offsets[block])[0]
        remarks = Counter(f"read as missing: {word!r}" for word in self.layout.words if word not in BLANKS)
        with suppress(pa.ArrowInvalid):
            return _parse_clean(data, self.layout, numbers), remarks
        return _parse_untidy(data.decode(errors="replace"), self.layout, numbers, remarks), remarks


def _version(path: str) -> tuple[int, int]:
    file_identity(path)  # names a file that has gone
    status = Path(path).stat()
    return status.st_size, int(status.st_mtime)


def open_text(text: Text, options: TableOptions) -> tuple[TextTable, list[str], list[str]]:
    """The table, and the unused lines above and below it."""
    version = _version(text.path)
    text = text.detected()
    end = text.read(0, 0)[1]
    head = text.read(0, _line_start(text, _EDGE_BYTES, 20))[0].splitlines(True)
    at = _line_start(text, end - _EDGE_BYTES) if end > 2 * _EDGE_BYTES else 0
    tail = text.read(at, end - at)[0].splitlines(True)[-1000:]
    places = [_line_start(text, at * i // _PLACES) for i in range(1, _PLACES) if at]
    spread = [
        line
        for place in places
        for line in text.read(place, _line_start(text, place, 2) - place)[0].splitlines(True)
    ]
    above, below, within = (
        [line.decode(errors="replace").lstrip("\ufeff") for line in lines] for lines in (head, tail, spread)
    )
    layout, first, title = find_layout(above, within, options)
    footer: list[str] = []
    while len(below) > 1 and not layout.is_row(layout.split(below[-1])):
        end, footer = end - len(tail.pop()), [below.pop(), *footer]
    offsets = [sum(map(len, head[:first]))]
    while offsets[-1] + 1.5 * BLOCK_BYTES < end:
        offsets.append(_line_start(text, offsets[-1] + BLOCK_BYTES))
    footer = [line for line in footer if re.search(r"[^\W_]", line)]
    return TextTable(text, layout, (*offsets, end), version), title, footer


def _line_start(text: Text, at: int, lines: int = 1) -> int:
    """Where the line begins that is `lines` line ends after a place."""
    size = 4096
    while (
        len(found := (data := text.read(at, size)[0]).splitlines(True)) <= lines
        and len(data) == size < 1 << 26
    ):
        size *= 8
    return at + sum(map(len, found[:lines]))


def _parse_clean(data: bytes, layout: Layout, numbers: Sequence[int]) -> list[Any]:
    if b"#" in data and re.search(rb"[\r\n]#(?!N/A)", data):
        raise pa.ArrowInvalid("comments among the rows")
    if not layout.delimiter:
        data = _single_spaced(data)
    keys = [str(i) for i in range(len(layout.names))]
    # Arrow's threads may let go of their input after Python has shut down, which aborts the process if it is
    # a Python object. So Arrow gets a copy of its own.
    copy = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(copy).write(data)
    table = pyarrow.csv.read_csv(
        copy,
        pyarrow.csv.ReadOptions(column_names=keys),
        pyarrow.csv.ParseOptions(delimiter=layout.delimiter or " "),
        pyarrow.csv.ConvertOptions(
            column_types={keys[i]: pa.float64() if layout.numeric[i] else pa.string() for i in numbers},
            include_columns=[keys[i] for i in numbers],
            decimal_point=layout.decimal,
            null_values=[
                *BLANKS,
                *layout.words,
                *(" " * n for n in range(1, 13) if b"  " in data[:9999] or n < 2),
            ],
        ),
    )
    return [c.to_numpy() if c.type == pa.float64() else c.combine_chunks() for c in table.columns]


def _single_spaced(data: bytes) -> bytes:
    """One space between cells, and none at the ends of a line."""
    text = np.frombuffer(data.replace(b"\t", b" ").strip() + b"\n", np.uint8)
    kept = (text[:-1] != ord(" ")) | (text[1:] > ord(" "))
    return text[:-1].compress(kept).tobytes().replace(b"\n ", b"\n").replace(b"\r ", b"\r")


def _parse_untidy(text: str, layout: Layout, numbers: Sequence[int], remarks: Counter[str]) -> list[Any]:
    """Allow for ragged rows, comments, repeated headers, and numbers as spreadsheets show them."""
    lines, width, rows = io.StringIO(text, newline=""), len(layout.names), []
    key = layout.numeric.index(True) if layout.dated is None else layout.dated
    reader = csv.reader(lines, delimiter=layout.delimiter or " ", skipinitialspace=True)
    for cells in reader if layout.delimiter else map(layout.split, lines):
        row = [cell.strip() for cell in cells]
        if len(row) == width and _PLAIN_CELL.match(row[key]) and not row[0].startswith("# "):
            rows.append(row)
        elif any(row) and layout.is_row(row):
            # Between spaces, nothing shows which cell is absent. The last row may just stop early.
            unplaced = not layout.delimiter and any(layout.numeric[len(row) :]) and lines.tell() < len(text)
            if unplaced or re.search(r"\d", "".join(row[width:])):
                shown = (layout.delimiter or " ").join(row)[:80]
                raise InputError(f"a row has {len(row)} columns where the others have {width}: {shown!r}")
            remarks["skipped the words after the last column of {}"] += any(row[width:])
            rows.append((row + [""] * width)[:width])
        elif (
            len(row) == width
            and layout.dated is None
            and any(kind_of(cell) == "number" for cell in row)
            and row != list(layout.names)
            and row[0][:1] != "#"
        ):
            rows.append(row)  # without stamps, a row must keep its place
        elif any(row):
            remarks["skipped {} of text among the numbers"] += 1
    columns = {i: pa.array([row[i] for row in rows], pa.string()) for i in numbers}
    return [
        to_numbers(own, layout.decimal, layout.names[i] or str(i + 1), remarks) if layout.numeric[i] else own
        for i, own in columns.items()
    ]
