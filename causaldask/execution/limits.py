"""What a job needs, and the sizes past which it is refused."""

from __future__ import annotations

from causaldask.errors import InputError
from causaldask.execution.clusters.entry import may_run_elsewhere
from causaldask.execution.memory import memory_limit, size
from causaldask.options.cluster import ClusterOptions

MOST_COLUMNS = 20_000  # variables x (max_lag + 1)
MOST_PARTITIONS = 100_000


def rows_needed(max_lag: int) -> int:
    """For one link: its lags, the effect's own, and a few samples to spare."""
    return 3 * max_lag + 8


def check_shape(variables: int, lengths: tuple[int, ...], max_lag: int, what: str = "the input") -> None:
    if variables < 2:
        raise InputError(f"the input has {variables} variable, and a link needs two")
    usable = sum(max(length - max_lag, 0) for length in lengths) + max_lag
    if usable < rows_needed(max_lag):
        raise InputError(
            f"{what} has {max(lengths):,} rows, and max_lag {max_lag} needs at least "
            f"{rows_needed(max_lag):,} rows: bring a longer record, or lower max_lag"
        )
    if (columns := variables * (max_lag + 1)) > MOST_COLUMNS:
        raise InputError(
            f"{variables:,} variables at lags 0 to {max_lag} make {columns:,} columns, whose cross-products "
            f"take {size(8 * columns**2)}; the limit is {MOST_COLUMNS:,} columns. "
            "Choose fewer variables or lags, or reduce a field to regions or modes"
        )


def check_partitions(count: int) -> None:
    if count > MOST_PARTITIONS:
        raise InputError(
            f"that makes {count:,} partitions, and the limit is {MOST_PARTITIONS:,}: use larger ones"
        )


def check_memory(needed: float, advice: str) -> None:
    """Refuse a job that needs more bytes than it may have. `advice` says how to need fewer."""
    if needed > (limit := memory_limit()).bytes:
        raise InputError(f"this needs about {size(needed)} of memory, and {limit.advice(advice)}")


def check_task_memory(needed: float, advice: str, options: ClusterOptions | None = None) -> None:
    """The same for what tasks need. The driver's limit says nothing about a cluster's workers."""
    if not may_run_elsewhere(options):
        check_memory(needed, advice)
