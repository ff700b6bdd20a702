"""Decoded blocks that several reads in one process need, such as a giant chunk or one that members share."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

USUAL_BYTES = 256 << 20
_entries: OrderedDict[Hashable, list[Any]] = OrderedDict()  # lock, bytes, value
_guard = threading.Lock()


def held_bytes() -> int:
    return sum(entry[1] for entry in list(_entries.values()))


def cached(key: Hashable, size: int, load: Callable[[], Any], room: int = 0) -> Any:
    """Load once, whichever thread asks first. `room` is the bytes that the caller needs held together."""
    with _guard:
        if key not in _entries:
            _entries[key] = [threading.Lock(), size, None]
            held = held_bytes()
            while held > max(USUAL_BYTES, room, size):
                held -= _entries.popitem(last=False)[1][1]
        _entries.move_to_end(key)
        entry = _entries[key]
    with entry[0]:
        if entry[2] is None:
            entry[2] = load()
        return entry[2]
