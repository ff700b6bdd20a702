"""Join a Dask cluster that someone else started."""

from __future__ import annotations

import asyncio
import json
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import dask
from dask.utils import parse_timedelta
from distributed import Client, Security, rpc
from distributed.comm.addressing import get_address_host_port

from causaldask.errors import ClusterError, InputError
from causaldask.options.cluster import ClusterOptions

logger = logging.getLogger("causaldask")


@contextmanager
def remote_client(options: ClusterOptions) -> Iterator[Client]:
    security = _security(options)
    certificate = security.get_tls_config_for_role("client")["cert"]
    address = _address(str(options.scheduler), "tls" if certificate else "tcp")
    if address.startswith("tls://") and not certificate:
        raise ClusterError(
            f"cannot join the scheduler at {address} without tls_ca_file, tls_cert and tls_key"
        )
    logger.info("Joining the scheduler at %s", address)
    try:
        with ThreadPoolExecutor(1) as thread:  # A notebook's own thread already runs an event loop.
            thread.submit(asyncio.run, _greet(address, security)).result()
        client = Client(address, security=security)
    except (OSError, RuntimeError) as error:
        cause = str(error.__cause__ or error) or "no answer"
        raise ClusterError(
            f"cannot join the scheduler at {address}: {cause}. Check that it runs on that port and, if it "
            "uses TLS, that tls_ca_file, tls_cert and tls_key are ones that it trusts"
        ) from None
    with client:
        if client.dashboard_link:
            logger.info("Dashboard: %s", client.dashboard_link)
        yield client


async def _greet(address: str, security: Security) -> None:
    """Client waits for ever on a port that stays silent, as a TLS scheduler's may to a stranger."""
    patience = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    async with rpc(address, connection_args=security.get_connection_args("client")) as scheduler:
        identity = await asyncio.wait_for(scheduler.identity(), patience + 1)
    if "workers" not in identity:
        raise OSError(f"that is the address of a {identity['type']}")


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


def _security(options: ClusterOptions) -> Security:
    """Without the tls options, Dask's own settings apply."""
    if not options.tls_cert:
        return Security()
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
