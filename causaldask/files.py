"""Write outputs whole or not at all, and never over an input."""

from __future__ import annotations

import atexit
import errno
import json
import os
import re
import shutil
import signal
import tempfile
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from causaldask.errors import InputError

PathLike = str | os.PathLike[str]
GRACE = 10  # seconds in which to unwind after SIGTERM; SLURM allows 30 by default
_scratch_folders: set[str] = set()
_DRAFTS = ".writing-"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_TERMINATIONS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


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
    _check_replaceable(resolved, path)
    return target


def _check_replaceable(target: Path, path: PathLike) -> None:
    if target.is_dir() and any(target.iterdir()) and not _is_our_zarr(target):
        raise InputError(
            f"cannot write '{path}': it is a folder that holds other files than causaldask wrote there. "
            "Choose another name, or delete it yourself"
        )


def _is_our_zarr(folder: Path) -> bool:
    """A result, a converted or a simulated store, to which nobody has added a group or a file."""
    attributes = _json_in(folder / "zarr.json").get("attributes") or _json_in(folder / ".zattrs")
    is_marked = any(re.fullmatch(r"causaldask_(format|map_format|kind)", name) for name in attributes)
    if not (is_marked or {"system", "seed", "truth"} <= attributes.keys()):
        return False
    entries = (entry for entry in folder.iterdir() if entry.name != "zarr.json" and entry.name[0] != ".")
    return all(map(_is_array, entries))


def _is_array(path: Path) -> bool:
    return (path / ".zarray").exists() or _json_in(path / "zarr.json").get("node_type") == "array"


def _json_in(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a scratch name for a file or folder, which becomes `path` if the block succeeds.

    If the disk takes no more, the error is an OSError that names `path`, whatever the writer raised.
    """
    target = Path(path).expanduser().resolve()
    with ExitStack() as stack:
        draft = None
        try:
            draft = stack.enter_context(scratch_folder(target.parent, _DRAFTS)) / Path(path).name
            yield draft
        except Exception as error:
            if number := _lack_of_room(error, draft):
                raise OSError(number, os.strerror(number), os.fspath(path)) from None
            raise
        _check_replaceable(target, path)
        if target.is_dir() or (draft.is_dir() and target.exists()):
            previous = target.rename(draft.with_name(f"{draft.name}.previous"))
            try:
                draft.rename(target)
            except BaseException:
                previous.rename(target)
                raise
        else:
            draft.replace(target)


def _lack_of_room(error: Exception, draft: Path | None) -> int | None:
    """NetCDF reports a full disk as an "HDF error" or as a lack of permission, so try to write some more."""
    if isinstance(error, OSError) and error.errno in _NO_ROOM:
        is_about_another_file = error.filename and _DRAFTS not in str(error.filename)
        return None if is_about_another_file else error.errno
    if draft is None or not isinstance(error, OSError | RuntimeError):
        return None
    try:
        with (draft / "trial" if draft.is_dir() else draft).open("ab") as file:
            file.write(bytes(2**24))
    except OSError as trial:
        return trial.errno if trial.errno in _NO_ROOM else None
    return None


@contextmanager
def scratch_folder(parent: PathLike, prefix: str = ".causaldask-") -> Iterator[Path]:
    """A new folder in `parent`, which goes when the block ends, also by Ctrl-C or SIGTERM."""
    with exit_on_termination():
        folder = tempfile.mkdtemp(prefix=prefix, dir=parent)
        _scratch_folders.add(folder)
        try:
            yield Path(folder)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        # After an error it stays listed, as tasks that are still running may write there again.
        _scratch_folders.remove(folder)


def _sweep() -> None:
    for folder in list(_scratch_folders):
        shutil.rmtree(folder, ignore_errors=True)


atexit.register(_sweep)


def _give_up(status: int) -> None:
    """A task may be long, and a library that was interrupted may wait for a lock that it holds itself."""
    _sweep()
    os._exit(status)


@contextmanager
def exit_on_termination() -> Iterator[None]:
    """Let SIGTERM and SIGHUP unwind the program as Ctrl-C does, unless it handles them itself."""

    def leave(number: int, frame: object) -> None:
        for repeated in taken:  # A second signal must not cut the clean-up short.
            signal.signal(repeated, lambda *_: None)
        deadline = threading.Timer(GRACE, _give_up, [128 + number])
        deadline.daemon = True
        deadline.start()
        raise SystemExit(128 + number)

    in_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in _TERMINATIONS if in_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def zarr_folder(path: PathLike, read_only: bool = False) -> Any:
    """Given a plain path, Zarr takes it for a URL and cuts it at any ";", "?" or "#"."""
    from zarr.storage import LocalStore

    return LocalStore(Path(path), read_only=read_only)
