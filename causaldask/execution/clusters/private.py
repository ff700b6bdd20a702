"""A run's private folder and TLS keys, and their removal however the driver ends."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from distributed import Security

from causaldask.errors import ClusterError
from causaldask.execution.clusters.tls import SteadySecurity
from causaldask.files import exit_on_termination

PREFIX = "causaldask-"

# Waits until the driver closes the pipe or dies, even by SIGKILL. $1 is the folder, the rest a command.
_JANITOR = 'trap "" HUP INT TERM; read -r _; folder=$1; shift; "$@"; rm -rf -- "$folder"'


@contextmanager
def private_folder(
    parent: Path | None = None, last_command: tuple[str, ...] = (), environment: dict[str, str] | None = None
) -> Iterator[Path]:
    """A folder that only its owner can enter. Afterwards `last_command` runs and the folder goes."""
    with exit_on_termination():
        try:
            if parent:
                parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder = tempfile.TemporaryDirectory(prefix=PREFIX, dir=parent, ignore_cleanup_errors=True)
        except OSError as error:
            raise ClusterError(f"cannot make a folder for the cluster's keys: {error}") from None
        with folder, _janitor(folder.name, last_command, environment):
            yield Path(folder.name)


def write_keys(folder: Path) -> Security:
    """A new key and certificate, which scheduler, workers and client all demand of each other."""
    security = Security.temporary()
    for name, text in (("cert.pem", security.tls_worker_cert), ("key.pem", security.tls_worker_key)):
        (folder / name).touch(mode=0o600)
        (folder / name).write_text(text)
    cert, key = str(folder / "cert.pem"), str(folder / "key.pem")
    files = {f"tls_{role}_cert": cert for role in ("client", "scheduler", "worker")}
    files |= {f"tls_{role}_key": key for role in ("client", "scheduler", "worker")}
    return SteadySecurity(require_encryption=True, tls_ca_file=cert, **files)


@contextmanager
def _janitor(folder: str, command: tuple[str, ...], environment: dict[str, str] | None) -> Iterator[None]:
    if not Path("/bin/sh").exists():
        yield
        return
    words = ["/bin/sh", "-c", _JANITOR, "causaldask-janitor", folder, *command]
    with subprocess.Popen(
        words, env=environment, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
    ) as sh:
        try:
            yield
        finally:
            # A line, because a forked child of the driver may hold the pipe open.
            sh.communicate(b"\n")
