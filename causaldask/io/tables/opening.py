"""Open any table: text, a workbook, an archive, Parquet, a NumPy file or a DataFrame."""

from __future__ import annotations

import csv
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

import pyarrow as pa

from causaldask.errors import InputError
from causaldask.io.source import Part
from causaldask.io.tables.cells import COMMENT, Layout
from causaldask.io.tables.frames import open_frame, open_npy, open_parquet
from causaldask.io.tables.layout import find_delimiter
from causaldask.io.tables.parts import Decided, table_parts
from causaldask.io.tables.source import Table
from causaldask.io.tables.text import COMPRESSED, Text, open_text
from causaldask.io.tables.wide import lengthened
from causaldask.options.base import suggest
from causaldask.options.inputs import InputOptions
from causaldask.wording import counted

_NOT_TEXT = (".nc", ".nc4", ".grib", ".grb", ".grib2", ".xlsx", ".xls", ".parquet", ".npy", ".zip", ".gz")


def open_table(
    data: Any, origin: str, options: InputOptions, notes: list[str], decided: Decided | None = None
) -> list[Part]:
    """The parts of a path or a table in memory. The inputs of one run share `decided`, and so are read alike."""
    decided = {} if decided is None else decided
    with _naming(origin):
        if not isinstance(data, str):
            import pandas as pd

            frame = (
                data
                if hasattr(data, "iloc")
                else pd.DataFrame(data)
                if isinstance(data, Mapping)
                else data.to_pandas()
            )
            return _parts(open_frame(frame), origin, origin.replace(" ", "_"), options, notes, decided)
        found = _contents(data)
        if not isinstance(found, dict):
            return _parts(found, origin, _stem(origin), options, notes, decided)
        if options.table and options.table not in found:
            raise InputError(f"it holds no table {options.table!r}{suggest(options.table, found)}")
    chosen = {name: text for name, text in found.items() if options.table in (None, name)}
    return _main_tables(chosen, origin, options, notes, decided)


def read_cells(path: str) -> list[list[str]]:
    """The rows of a small text file or of a workbook's first sheet, as text. Comments and empty rows are dropped."""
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
        yield
    except InputError as error:
        raise InputError(f"cannot read '{origin}': {error}") from None
    except ImportError as error:
        raise InputError(f"cannot read '{origin}': {error} Or save it as .xlsx or CSV") from None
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

    with pd.ExcelFile(path) as book:
        return {str(name): Text(path, sheet=str(name)) for name in book.sheet_names}


def _stem(name: str) -> str:
    path = PurePath(name)
    return (path.with_suffix("") if path.suffix in COMPRESSED else path).stem


def _parts(
    table: Table | Text, origin: str, stem: str, options: InputOptions, notes: list[str], decided: Decided
) -> list[Part]:
    flag, name = None, stem
    if isinstance(table, Text):
        table, above, below = open_text(table, options)
        for where, lines in (("above", above), ("below", below)):
            notes += [f"skipped, {counted(len(lines), 'line')} {where} the rows: '{origin}'"] * bool(lines)
        # A year-by-month table may give its flag on the line below it, and its name and unit in a comment.
        flag = next((float(line) for line in below[:1] if re.fullmatch(r"\s*-?\d+\.?\d*\s*", line)), None)
        name = [stem, *re.findall(r"^# *(\w+) \[.*\]", "".join(above), re.MULTILINE)][-1]
    table = table if options.time else lengthened(table, name, flag, notes)
    return list(table_parts(table, origin, stem, options, notes, decided))


def _main_tables(
    texts: dict[str, Text], origin: str, options: InputOptions, notes: list[str], decided: Decided
) -> list[Part]:
    """The longest table of a workbook or archive, and those that may go with it. The rest are its notes."""
    read: dict[str, tuple[list[Part], list[str]]] = {}
    failures: dict[str, InputError] = {}
    for name, text in texts.items():
        inner, own = origin if len(texts) == 1 else f"{origin}/{name}", list[str]()
        try:
            with _naming(inner):
                read[name] = (
                    _parts(text, inner, _stem(name if text.entry else inner), options, own, decided),
                    own,
                )
        except InputError as error:
            failures[name] = error
    if failures:
        largest = max(texts, key=lambda name: texts[name].read(0, 0)[1]) if read else next(iter(failures))
        if largest in failures:
            raise InputError(f"{failures[largest]}" + "; or choose another table with --table" * bool(read))
    rows = {name: sum(len(part.stamps) for part in parts) for name, (parts, _) in read.items()}
    main = read[max(rows, key=rows.__getitem__)][0][0]
    kept = []
    for name, (parts, own) in read.items():
        alike = (parts[0].stamps.unit == "row") == (main.stamps.unit == "row")
        if alike and (
            10 * rows[name] >= max(rows.values())
            or (parts[0].names == main.names
            and parts[0].stamps.pace == main.stamps.pace)
        ):
            kept += parts
            notes += own
        else:
            notes.append(f"skipped, a lesser table (--table chooses one): {name}")
    notes += [f"skipped, no table that can be read: {name}" for name in failures]
    return kept
