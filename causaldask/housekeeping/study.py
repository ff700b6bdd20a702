"""List and prune a run store."""

from __future__ import annotations

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd

from causaldask.errors import InputError
from causaldask.execution.store import RunStore
from causaldask.files import PathLike
from causaldask.options.base import names, suggest


@dataclass(frozen=True)
class Inventory:
    """`runs` has a row per finished run. `unused` are the entries that none of them lists."""

    runs: pd.DataFrame
    unused: list[Path]
    unused_bytes: int


def list_store(store: PathLike) -> Inventory:
    opened = RunStore.open(store)
    sizes = {path.name: path.stat().st_size for path in opened.files("entries")}
    runs, rows = opened.runs(), []
    for name, run in runs.items():
        keys, finished = set(run["entries"].values()), datetime.fromisoformat(run["finished"])
        megabytes = sum(sizes.get(key, 0) for key in keys) / 1e6
        rows.append(
            (name, f"{finished:%Y-%m-%d %H:%M} UTC", len(keys), megabytes, run["attributes"]["command"])
        )
    unused = sorted(set(sizes) - {key for run in runs.values() for key in run["entries"].values()})
    table = pd.DataFrame(rows, columns=["run", "finished", "entries", "MB", "command"])
    return Inventory(
        table, [opened.root / "entries" / key for key in unused], sum(map(sizes.__getitem__, unused))
    )


def prune_store(store: PathLike, forget: str | Iterable[str] = ()) -> Inventory:
    """Forget these runs, then delete the entries that no finished run lists. Returns what was deleted.

    A run that is under way, or that was killed, is not listed yet: it would have to repeat its work.
    """
    opened = RunStore.open(store)
    known, doomed = opened.runs(), names(forget) if forget else ()
    for name in doomed:
        if name not in known:
            raise InputError(f"the store has no run {name!r}{suggest(name, known)}")
    for name in doomed:
        (opened.root / "runs" / f"{name}.json").unlink()
    inventory = list_store(store)
    # No run lists its stamps, so they go with the last run.
    for path in [*inventory.unused, *(opened.files("stamps") if inventory.runs.empty else ())]:
        path.unlink(missing_ok=True)
    for abandoned in opened.root.glob("*/.writing-*"):
        if abandoned.stat().st_mtime < datetime.now().timestamp() - 3600:
            shutil.rmtree(abandoned, ignore_errors=True)
    return inventory
