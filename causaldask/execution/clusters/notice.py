"""Say what a run is waiting for."""

from __future__ import annotations

import logging
from time import monotonic

logger = logging.getLogger("causaldask")


class Notice:
    """Logs each new reason. One that lasts becomes a warning, which shows without any logging set-up."""

    def __init__(self) -> None:
        self._reason = ""
        self._since = self._remind_at = 0.0

    def update(self, reason: str) -> None:
        """An empty reason ends the wait."""
        now = monotonic()
        if reason and not self._reason:
            self._since, self._remind_at = now, now + 30
        if reason and reason != self._reason:
            logger.info("Waiting: %s", reason)
        elif reason and now >= self._remind_at:
            logger.warning("Still waiting after %.0f s: %s", now - self._since, reason)
            self._remind_at = now + 600
        self._reason = reason
