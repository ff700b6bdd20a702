"""The run store: finished pieces of work as plain arrays, and a list of what each run used.

    store.json             the format version
    entries/KEY            one piece of work, in the safetensors format, under a checksum
    stamps/KEY             the content key that was found behind a file's size and change time,
                           or an entry's lines for the account
    runs/NAME.json         a run's settings and the entries that it used

Every file is written whole or not at all, so runs can share a store and can be killed at any time.
Format 2 has the same files as format 1, and other kinds of entry. Each run states its own format, so a
store holds runs of both.
"""

from __future__ import annotations

import hashlib
import json
import zlib
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import numpy as np
import safetensors.numpy

from causaldask.errors import InputError
from causaldask.files import PathLike, atomic

FORMAT = 2
KEY_LENGTH = 40
FOLDERS = ("entries", "stamps", "runs")
Record = TypeVar("Record")


def digest(*parts: object) -> str:
    """A key for arrays, by content, and for other values, by their repr."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        else:
            hasher.update(f"{part!r}\0".encode())
    return hasher.hexdigest()[:KEY_LENGTH]


@dataclass(frozen=True)
class RunStore:
    root: Path

    @classmethod
    def create(cls, path: PathLike) -> RunStore:
        """Open the store at `path` for writing, making it if there is none."""
        root = Path(path).expanduser().resolve()
        if root.is_file():
            raise InputError(f"the store '{path}' is a file: name a folder")
        try:
            root.mkdir(parents=True, exist_ok=True)
            # Listed first: a run that makes the store meanwhile writes store.json before all else.
            is_empty = not any(root.glob("[!.]*"))
            is_new = not (root / "store.json").exists()
            if is_new and not is_empty:
                raise InputError(f"'{path}' holds other files: give the store a new or empty folder")
            if is_new or _format_of(path) < FORMAT:
                _write(root / "store.json", json.dumps({"format": FORMAT}).encode())
            for folder in FOLDERS:
                (root / folder).mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the store '{path}': {error.strerror}") from None
        return cls(root)

    @classmethod
    def open(cls, path: PathLike) -> RunStore:
        """Open a store of this format or an earlier one, and change nothing in it."""
        _format_of(path)
        return cls(Path(path).expanduser().resolve())

    def put(self, key: str, record: object) -> None:
        """Keep a dataclass whose fields are arrays, numbers, text or such dataclasses."""
        self._put("entries", key, safetensors.numpy.save(as_arrays(record), {"format": str(FORMAT)}))

    def get(self, key: str, kind: type[Record]) -> Record | None:
        """None if the entry is absent, damaged, or holds another kind of record."""
        payload = self._get("entries", key)
        try:
            return None if payload is None else from_arrays(kind, safetensors.numpy.load(payload))
        except (KeyError, safetensors.SafetensorError):
            return None

    def remember(self, stamp: str, key: str) -> None:
        self._put("stamps", stamp, key.encode())

    def recall(self, stamp: str) -> str | None:
        payload = self._get("stamps", stamp)
        return None if payload is None else payload.decode()

    def keep_remarks(self, key: str, lines: list[str]) -> None:
        """The lines for the account that were made on the way to an entry."""
        if lines or self.remarks(key):
            self.remember(digest(key, "remarks"), json.dumps(lines))

    def remarks(self, key: str) -> list[str]:
        return list(json.loads(self.recall(digest(key, "remarks")) or "[]"))

    def record_run(self, name: str, run: dict[str, Any]) -> None:
        _write(self.root / "runs" / f"{name}.json", json.dumps({"format": FORMAT, **run}).encode())

    def runs(self) -> dict[str, dict[str, Any]]:
        """Finished runs by name, oldest first."""
        runs = {}
        for file in self.root.glob("runs/[!.]*.json"):
            try:
                run = json.loads(file.read_bytes())
            except ValueError:
                run = None
            if not (isinstance(run, dict) and run.keys() >= {"kind", "finished", "entries", "attributes"}):
                raise InputError(f"'{file}' is damaged: delete it, and repeat that run")
            runs[file.stem] = run
        return dict(sorted(runs.items(), key=lambda item: item[1]["finished"]))

    def files(self, folder: str) -> list[Path]:
        """The entries or the stamps: only files that are named by a key."""
        return sorted(self.root.glob(f"{folder}/{'[0-9a-f]' * KEY_LENGTH}"))

    def _put(self, folder: str, key: str, payload: bytes) -> None:
        _write(self.root / folder / key, payload + _checksum(key, payload))

    def _get(self, folder: str, key: str) -> bytes | None:
        try:
            content = (self.root / folder / key).read_bytes()
        except FileNotFoundError:
            return None
        payload = content[:-4]
        return payload if content[-4:] == _checksum(key, payload) else None


def _format_of(path: PathLike) -> int:
    try:
        version = int(json.loads(Path(path, "store.json").expanduser().read_bytes())["format"])
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"'{path}' is not a run store: it has no readable store.json") from None
    if version > FORMAT:
        raise InputError(f"the store '{path}' has format {version}: upgrade causaldask to open it")
    return version


def _checksum(key: str, payload: bytes) -> bytes:
    return zlib.crc32(payload, zlib.crc32(key.encode())).to_bytes(4)


def _write(path: Path, content: bytes) -> None:
    with atomic(path) as draft:
        draft.write_bytes(content)


def as_arrays(record: Any, prefix: str = "") -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {}
    for field in fields(record):
        value, name = getattr(record, field.name), prefix + field.name
        if is_dataclass(value):
            arrays |= as_arrays(value, f"{name}.")
        elif isinstance(value, str):
            arrays[name] = np.frombuffer(value.encode(), np.uint8)
        else:
            arrays[name] = np.asarray(value, order="C")
    return arrays


_field_types = cache(get_type_hints)


def from_arrays(kind: Any, arrays: dict[str, np.ndarray], prefix: str = "") -> Any:
    values = {}
    for name, hint in _field_types(kind).items():
        if is_dataclass(hint):
            values[name] = from_arrays(hint, arrays, f"{prefix}{name}.")
        elif hint is str:
            values[name] = arrays[prefix + name].tobytes().decode()
        else:
            values[name] = (
                arrays[prefix + name].item() if hint in (int, float, bool) else arrays[prefix + name]
            )
    return kind(**values)
