"""The scheduler's dashboard. TLS does not cover it, so it has an address that only the driver knows."""

from __future__ import annotations

import getpass
import os
import secrets
import socket
from typing import Any

import dask
from distributed import Scheduler
from tornado.httpserver import HTTPServer
from tornado.routing import PathMatches, Rule, RuleRouter

# Dask's other routes are for programs, and one is a proxy to other hosts.
_ROUTES = ["distributed.http.scheduler.info", "distributed.http.statics"]


class PrivateScheduler(Scheduler):
    """Serves pages only below a random path: loopback alone is open to every user of a login node."""

    def __init__(self, **options: Any) -> None:
        self._secret = secrets.token_hex(12)
        with dask.config.set({"distributed.scheduler.http.routes": _ROUTES}):
            super().__init__(http_prefix=f"/{self._secret}", **options)
        # Dask's own server would give the path away, at / and in its sitemap. Ours takes over its port.
        self.http_server.stop()
        self._front = HTTPServer(
            RuleRouter([Rule(PathMatches(f"/{self._secret}/.*"), self.http_application)])
        )
        self._front.listen(self.http_server.port, self.http_server.address)

    async def close(self, *arguments: Any, **keywords: Any) -> None:
        self._front.stop()
        await super().close(*arguments, **keywords)

    @property
    def link(self) -> str:
        return f"http://{self.http_server.address}:{self.http_server.port}/{self._secret}/status"

    @property
    def tunnel_command(self) -> str:
        """From a job, the way leads through the node that submitted it."""
        user, port = getpass.getuser(), self.http_server.port
        login_node = os.environ.get("SLURM_SUBMIT_HOST")
        jump = f"-J {user}@{login_node} " if login_node else ""
        return f"ssh -N -L {port}:{self.http_server.address}:{port} {jump}{user}@{socket.gethostname()}"
