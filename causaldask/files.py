"""Write outputs whole or not at all, and never over an input."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from causaldask.errors import InputError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, suffixes: Collection[str], inputs: Iterable[PathLike] = ()) -> Path:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    target = Path(path).expanduser()
    if target.suffix.lower() not in suffixes:
        raise InputError(f"cannot write '{path}': its name must end in one of {', '.join(suffixes)}")
    resolved = target.resolve()
    for source in (Path(name).expanduser().resolve() for name in inputs):
        same_file = resolved.exists() and source.exists() and resolved.samefile(source)
        if same_file or resolved.is_relative_to(source) or source.is_relative_to(resolved):
            raise InputError(f"writing '{path}' would overwrite the input '{source}': choose another name")
    if not resolved.parent.is_dir():
        raise InputError(f"cannot write '{path}': the folder '{target.parent}' does not exist")
    if not os.access(resolved.parent, os.W_OK):
        raise InputError(f"cannot write '{path}': no permission to write in '{target.parent}'")
    if resolved.is_dir() and not _replaceable(resolved):
        raise InputError(f"cannot write '{path}': it is a folder that holds other files")
    return target


def _replaceable(folder: Path) -> bool:
    is_store = (folder / "zarr.json").exists() or (folder / ".zgroup").exists()
    return folder.suffix.lower() == ".zarr" and (is_store or not any(folder.iterdir()))


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a scratch name for a file or folder, which becomes `path` if the block succeeds."""
    target = Path(path).expanduser().resolve()
    scratch = Path(tempfile.mkdtemp(prefix=".writing-", dir=target.parent))
    try:
        draft = scratch / Path(path).name
        yield draft
        if draft.is_dir() and target.exists():
            previous = target.rename(scratch / f"{target.name}.previous")
            try:
                draft.rename(target)
            except BaseException:
                previous.rename(target)
                raise
        else:
            draft.replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def zarr_folder(path: PathLike, read_only: bool = False) -> Any:
    """Given a plain path, Zarr takes it for a URL and cuts it at any ";", "?" or "#"."""
    from zarr.storage import LocalStore

    return LocalStore(Path(path), read_only=read_only)
