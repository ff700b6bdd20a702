"""Where a study runs."""

from __future__ import annotations

from dataclasses import dataclass

from causaldask.errors import InputError
from causaldask.options.base import Options, integer, option, path, switch

MOST_LOCAL_WORKERS = 512


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(Options):
    """Where to run.

    With none of these, a study runs on the current Dask client, or else on local threads.
    """

    cluster: str | None = option(None, path, "run on SLURM, as this YAML profile describes", "FILE")
    scheduler: str | None = option(
        None, path, "join a running Dask cluster, by its address or its scheduler file", "ADDRESS"
    )
    workers: int | None = option(None, integer(1), "run on this many local processes", "N")
    dry_run: bool = option(False, switch, "print the job script of --cluster and submit nothing")
    tls_ca_file: str | None = option(None, path, "the authority that signed a TLS scheduler", "FILE")
    tls_cert: str | None = option(None, path, "your certificate for a TLS scheduler", "FILE")
    tls_key: str | None = option(None, path, "its private key, unless the certificate holds it", "FILE")

    def __post_init__(self) -> None:
        super().__post_init__()
        places = [name for name in ("cluster", "scheduler", "workers") if getattr(self, name)]
        if len(places) > 1:
            raise InputError(f"{' and '.join(places)} each say where to run: give only one")
        if self.workers and self.workers > MOST_LOCAL_WORKERS:
            raise InputError(f"workers must be at most {MOST_LOCAL_WORKERS}, not {self.workers}")
        if self.dry_run and not self.cluster:
            raise InputError("dry_run shows the job script of a profile: give cluster too")
        if self.tls_ca_file or self.tls_cert or self.tls_key:
            if not self.scheduler:
                raise InputError("the tls options are for joining a cluster: give scheduler too")
            if not (self.tls_ca_file and self.tls_cert):
                raise InputError("a TLS scheduler needs both tls_ca_file and tls_cert")
