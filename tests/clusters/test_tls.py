import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest

from causaldask.execution.clusters.private import write_keys


def connected(security):
    server = security.get_listen_args("scheduler")["ssl_context"]
    client = security.get_connection_args("worker")["ssl_context"]
    one, other = socket.socketpair()
    with ThreadPoolExecutor() as pool:
        accepted = pool.submit(server.wrap_socket, one, server_side=True)
        return client.wrap_socket(other), accepted.result()


def test_a_dead_connection_leaves_the_others_whole(tmp_path):
    security = write_keys(tmp_path)
    (lost, to_lost), (healthy, to_healthy) = connected(security), connected(security)
    with to_lost, healthy, to_healthy:
        lost.close()
        with pytest.raises(OSError):
            to_lost.send(b"task")
        to_healthy.setblocking(False)
        with pytest.raises(ssl.SSLWantReadError):
            to_healthy.recv(1)
