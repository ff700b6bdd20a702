"""The ways in. Dask's distributed library is imported only once a cluster is in play."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from causaldask.errors import InputError
from causaldask.files import PathLike
from causaldask.options.cluster import ClusterOptions

if TYPE_CHECKING:
    from distributed import Client


@contextmanager
def cluster(profile: PathLike | None = None, **options: Any) -> Iterator[Client]:
    """Run the studies inside a `with` block on a cluster, and yield its Dask client.

    Give one of: the path of a SLURM profile; `workers=N` for local processes; or `scheduler=` the address
    or scheduler file of a running cluster, with `tls_ca_file`, `tls_cert` and `tls_key` if it needs them.
    What the block starts, it stops. Work that can never finish raises ClusterError.
    """
    chosen = ClusterOptions.of({"cluster": profile, **options})
    if not _names_a_place(chosen):
        raise InputError("say where to run: cluster('profile.yaml'), cluster(workers=4) or scheduler=...")
    with connect(chosen) as client:
        assert client is not None
        yield client


@contextmanager
def connect(options: ClusterOptions, paths: Iterable[PathLike] = ()) -> Iterator[Client | None]:
    """Make current the cluster that `options` name, if any, and watch over the current one.

    Every worker must have the driver's versions and see `paths`. Yields None for local threads.
    """
    if options.dry_run:
        raise InputError("a dry run has no result: in Python, call causaldask.job_script(profile)")
    with ExitStack() as stack:
        client = stack.enter_context(_open(options)) if _names_a_place(options) else _current_client()
        if client is not None:
            from causaldask.execution.clusters.watchdog import watch

            stack.enter_context(watch(client, paths, is_ours=_names_a_place(options)))
        yield client


def job_script(profile: PathLike | ClusterOptions) -> str:
    """The script that each SLURM job of a profile would run. Nothing is started or written."""
    options = profile if isinstance(profile, ClusterOptions) else ClusterOptions.of({"cluster": profile})
    if not options.cluster:
        raise InputError("a job script needs a SLURM profile: give cluster")
    from causaldask.execution.clusters.profile import read_profile
    from causaldask.execution.clusters.script import preview

    return preview(read_profile(options.cluster))


def may_run_elsewhere(options: ClusterOptions | None = None) -> bool:
    """Whether tasks may run on other machines, which have their own memory and disks."""
    if options and _names_a_place(options):
        return not options.workers
    return _current_client() is not None


def _names_a_place(options: ClusterOptions) -> bool:
    return bool(options.cluster or options.scheduler or options.workers)


def _open(options: ClusterOptions) -> AbstractContextManager[Client]:
    if options.cluster:
        from causaldask.execution.clusters.profile import read_profile

        profile = read_profile(options.cluster)
        from causaldask.execution.clusters.slurm import slurm_client

        return slurm_client(profile)
    if options.workers:
        from causaldask.execution.clusters.local import local_client

        return local_client(options.workers)
    from causaldask.execution.clusters.remote import remote_client

    return remote_client(options)


def _current_client() -> Client | None:
    if "distributed" in sys.modules:
        from distributed import Client

        with suppress(ValueError):
            client = Client.current()
            return None if client.asynchronous else client
    return None
