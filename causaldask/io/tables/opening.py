"""Open any table: text, a workbook, an archive, Parquet, a NumPy file or a DataFrame."""

from __future__ import annotations

import csv
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pyarrow as pa

from causaldask.errors import InputError
from causaldask.io.source import Part
from causaldask.io.tables.cells import COMMENT, Layout
from causaldask.io.tables.frames import open_frame, open_npy, open_parquet
from causaldask.io.tables.layout import find_delimiter
from causaldask.io.tables.parts import TableReader
from causaldask.io.tables.source import NoTable, Table
from causaldask.io.tables.text import COMPRESSED, Text, open_text
from causaldask.io.tables.wide import lengthened
from causaldask.options.base import suggest
from causaldask.options.inputs import InputOptions
from causaldask.wording import counted

_NOT_TEXT = (".nc", ".nc4", ".grib", ".grb", ".grib2", ".xlsx", ".xls", ".parquet", ".npy", ".zip", ".gz")


def open_table(data: Any, origin: str, options: InputOptions, notes: list[str]) -> list[Part]:
    """The parts of a path or a table in memory."""
    reader = TableReader(origin, options, notes)
    with _naming(origin):
        if not isinstance(data, str):
            return _parts(open_frame(data), origin.replace(" ", "_"), reader)
        found = _contents(data)
        if not isinstance(found, dict):
            return _parts(found, _stem(origin), reader)
        if options.table and options.table not in found:
            raise InputError(f"it holds no table {options.table!r}{suggest(options.table, found)}")
    return _main_tables({name: text for name, text in found.items() if options.table in (None, name)}, reader)


def read_cells(path: str) -> list[list[str]]:
    """The rows of a small text file or of a workbook's first sheet, without comments and empty rows."""
    with _naming(path):
        found = _contents(path)
        text = next(iter(found.values())) if isinstance(found, dict) else found
        if not isinstance(text, Text):
            raise InputError("it is not text or Excel")
        lines = text.detected().read(0, -1)[0].decode("utf-8-sig", "replace").splitlines()
        lines = [line for line in lines if re.search(r"[^\W_]", line) and not COMMENT.match(line)]
        layout = Layout(find_delimiter(lines, lines[0]) if lines else ",")
        return [layout.split(line) for line in lines]


@contextmanager
def _naming(origin: str) -> Iterator[None]:
    try:
        with np.errstate(invalid="ignore"):  # the columns may hold infinities
            yield
    except InputError as error:
        raise (NoTable if isinstance(error, NoTable) else InputError)(
            f"cannot read '{origin}': {error}"
        ) from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"cannot read '{origin}': {error.strerror}") from None
    except (
        OSError,
        EOFError,
        UnicodeError,
        csv.Error,
        zlib.error,
        zipfile.BadZipFile,
        pa.ArrowException,
    ) as error:
        raise InputError(f"cannot read '{origin}', which may be cut short or damaged: {error}") from None


def _contents(path: str) -> Table | Text | dict[str, Text]:
    """Tell the format by the first bytes. A workbook or an archive holds several texts."""
    with Path(path).open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return open_parquet(path)
    if magic == b"\x93NUM":
        return open_npy(path)
    if magic == b"PK\3\4":
        with zipfile.ZipFile(path) as archive:
            entries = sorted(archive.infolist(), key=lambda entry: -entry.file_size)
        names = [
            e.filename for e in entries if not e.is_dir() and not PurePath(e.filename).name.startswith(".")
        ]
        if not {"[Content_Types].xml", "mimetype"} & set(names):
            if not names or names[0].lower().endswith(_NOT_TEXT) or entries[0].flag_bits & 1:
                raise InputError("only text tables without a password are read from an archive: unzip it")
            return {
                name: Text(path, entry=name)
                for name in sorted(names, key=lambda name: (name != names[0], name))
            }
    elif magic != b"\xd0\xcf\x11\xe0":  # Excel's old format
        return Text(path)
    import pandas as pd

    try:
        with pd.ExcelFile(path) as book:
            return {str(name): Text(path, sheet=str(name)) for name in book.sheet_names}
    except ImportError as error:
        raise InputError(f"{error} Or save the workbook as .xlsx or CSV") from None
    except (KeyError, ValueError):
        raise InputError("it is no workbook, or is damaged: save it as .xlsx or CSV") from None


def _stem(name: str) -> str:
    path = PurePath(name)
    return (path.with_suffix("") if path.suffix in COMPRESSED else path).stem


def _parts(table: Table | Text, stem: str, reader: TableReader) -> list[Part]:
    flag, name = None, stem
    if isinstance(table, Text):
        table, above, below = open_text(table, reader.options)
        for where, lines in (("above", above), ("below", below)):
            reader.notes.extend(
                [f"skipped, {counted(len(lines), 'line')} {where} the rows: '{reader.origin}'"] * bool(lines)
            )
        # A year-by-month table may give its flag on the line below it, and its name and unit in a comment.
        flag = next((float(line) for line in below[:1] if re.fullmatch(r"\s*-?\d+\.?\d*\s*", line)), None)
        name = [stem, *re.findall(r"^# *(\w+) \[.*\]", "".join(above), re.MULTILINE)][-1]
    return list(
        reader.parts(table if reader.options.time else lengthened(table, name, flag, reader.notes), stem)
    )


def _main_tables(texts: dict[str, Text], reader: TableReader) -> list[Part]:
    """The longest table of a workbook or archive, and those that may go with it. The rest are its notes."""
    read: dict[str, list[Part]] = {}
    notes, failures = {name: list[str]() for name in texts}, dict[str, InputError]()
    for name, text in texts.items():
        origin = reader.origin if len(texts) == 1 else f"{reader.origin}/{name}"
        try:
            with _naming(origin):
                read[name] = _parts(
                    text, _stem(text.entry or origin), replace(reader, origin=origin, notes=notes[name])
                )
        except InputError as error:
            failures[name] = error
    tables = [name for name in texts if not isinstance(failures.get(name), NoTable)] or texts
    if failures and (largest := max(tables, key=lambda name: texts[name].size())) in failures:
        raise InputError(f"{failures[largest]}" + "; or choose another table with --table" * bool(read))
    rows = {name: sum(len(part.stamps) for part in parts) for name, parts in read.items()}
    main, kept = read[max(rows, key=rows.__getitem__)][0], []
    for name, (first, *others) in read.items():
        continues = (first.names, first.stamps.pace) == (main.names, main.stamps.pace)
        if (first.stamps.unit == "row") == (main.stamps.unit == "row") and (
            continues or 10 * rows[name] >= max(rows.values())
        ):
            kept += [first, *others]
            reader.notes.extend(notes[name])
        else:
            reader.notes.append(f"skipped, a lesser table (--table chooses one): {name}")
    reader.notes.extend(f"skipped, no table that can be read: {name}" for name in failures)
    return kept
