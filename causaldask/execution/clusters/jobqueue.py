"""dask-jobqueue, without the Ctrl-C handler that importing it installs.

That handler ends an interrupted run with status 0. It could be replaced afterwards, but outside the main
thread installing it fails the import, and dask-jobqueue has no switch for it.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import distributed  # noqa: F401  (first, so that the shim covers no other library)


@contextmanager
def signal_handler_shim() -> Iterator[None]:
    install = signal.signal
    signal.signal = lambda number, handler: signal.getsignal(number)  # type: ignore[assignment]
    try:
        yield
    finally:
        signal.signal = install


with signal_handler_shim():
    from dask_jobqueue.slurm import SLURMCluster, SLURMJob

__all__ = ["SLURMCluster", "SLURMJob"]
