"""Join a Dask cluster that someone else started."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from distributed import Client, Security
from distributed.comm.addressing import get_address_host_port

from causaldask.errors import ClusterError, InputError
from causaldask.options.cluster import ClusterOptions

logger = logging.getLogger("causaldask")


@contextmanager
def remote_client(options: ClusterOptions) -> Iterator[Client]:
    security = _security(options)
    address = _address(str(options.scheduler), "tls" if security else "tcp")
    logger.info("Joining the scheduler at %s", address)
    try:
        client = Client(address, security=security)
    except (OSError, RuntimeError, TypeError) as error:
        raise ClusterError(
            f"cannot join the scheduler at {address}: {error.__cause__ or error}. Check that it is running "
            "and, if it uses TLS, that tls_ca_file, tls_cert and tls_key are the ones that it trusts"
        ) from None
    with client:
        if client.dashboard_link:
            logger.info("Dashboard: %s", client.dashboard_link)
        yield client


def _address(given: str, protocol: str) -> str:
    file = Path(given).expanduser()
    if ":" not in given or file.is_file():
        try:
            given = str(json.loads(file.read_bytes())["address"])
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"scheduler must be an address such as tls://host:8786, or a scheduler file, not {given!r}"
            ) from None
    address = given if "://" in given else f"{protocol}://{given}"
    try:
        get_address_host_port(address, strict=True)
    except (ValueError, NotImplementedError):
        raise InputError(f"scheduler must be an address such as tls://host:8786, not {given!r}") from None
    return address


def _security(options: ClusterOptions) -> Security | None:
    """None leaves it to Dask's own settings."""
    if not options.tls_cert:
        return None
    given = (options.tls_ca_file, options.tls_cert, options.tls_key or options.tls_cert)
    authority, cert, key = (str(Path(str(name)).expanduser()) for name in given)
    security = Security(
        require_encryption=True, tls_ca_file=authority, tls_client_cert=cert, tls_client_key=key
    )
    try:
        security.get_connection_args("client")
    except OSError as error:
        raise InputError(f"cannot use the TLS files '{authority}', '{cert}' and '{key}': {error}") from None
    return security
