"""TLS on which one lost worker cannot break the driver's other connections.

With OpenSSL 3.4 or later, Python leaves a dead socket's error in the thread's queue, and the next read of
any healthy socket reports it (CPython issue 148594). Neither Python nor Dask has a call to clear it.
"""

from __future__ import annotations

import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from distributed import Security


def error_queue_shim(method: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        try:
            return method(*arguments)
        except OSError as error:
            if not isinstance(error, ssl.SSLError):
                # Python empties the queue whenever it raises an SSLError.
                with suppress(ssl.SSLError):
                    ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers("none")
            raise

    return call


class _Socket(ssl.SSLSocket):
    read = error_queue_shim(ssl.SSLSocket.read)
    send = error_queue_shim(ssl.SSLSocket.send)
    do_handshake = error_queue_shim(ssl.SSLSocket.do_handshake)


class SteadySecurity(Security):
    def get_connection_args(self, role: str) -> dict[str, Any]:
        return _steadied(super().get_connection_args(role))

    def get_listen_args(self, role: str) -> dict[str, Any]:
        return _steadied(super().get_listen_args(role))


def _steadied(arguments: dict[str, Any]) -> dict[str, Any]:
    arguments["ssl_context"].sslsocket_class = _Socket
    return arguments
