"""What the program shows: tables on standard output, notes on standard error."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def note(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)


@contextmanager
def notes_on_screen() -> Iterator[None]:
    logger, handler = logging.getLogger("causaldask"), logging.StreamHandler(sys.stderr)
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
