"""Run a graph on the current Dask client if there is one, else on local threads."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import dask.callbacks
import dask.local
import dask.threaded
from dask.base import get_scheduler
from dask.delayed import Delayed
from dask.task_spec import Task
from threadpoolctl import ThreadpoolController

from causaldask.execution.graph import Graph, Node, Tasks, needed, work_in

Hook = Callable[..., object] | None
FEW_TASKS = 10  # so few are quicker in a row than on a pool of threads


def lazy(graph: Graph, last: Node) -> Delayed:
    return Delayed(last.name, needed(graph.tasks, [last.name]) | graph.futures)


def compute(graph: Graph, last: Node, progress: bool = False) -> Any:
    """On a cluster, the graph's stages run there in turn, and what follows them runs on the driver."""
    tasks, futures = needed(graph.tasks, [last.name]), dict(graph.futures)
    work = work_in(tasks)
    scheduler = _chosen_scheduler() or (dask.threaded.get if work > FEW_TASKS else dask.local.get_sync)
    with _progress_bar(work, progress) as tick:
        if client := getattr(scheduler, "__self__", None):
            from causaldask.execution.stages import run_stages

            run_stages(client, tasks, futures, graph.stages, last, tick)
            tasks, scheduler = needed(tasks, [last.name]), dask.threaded.get
        return _run_locally(scheduler, tasks, futures, last, after=(lambda *_: tick(1)) if progress else None)


def compute_here(graph: Graph, last: Node) -> Any:
    """In this thread, for work too light to share out."""
    return _run_locally(dask.local.get_sync, needed(graph.tasks, [last.name]), graph.futures, last)


def _run_locally(
    scheduler: Callable[..., Any], tasks: Tasks, futures: dict[Any, Any], last: Node, after: Hook = None
) -> Any:
    fetches = {key: Task(key, future.result) for key, future in futures.items()}
    callbacks = [*dask.callbacks.Callback.active, (None, None, None, after, None)]
    # One task per core: a threaded BLAS in each would only contend.
    with _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas"):
        return scheduler(tasks | fetches, last.name, callbacks=callbacks)


def _chosen_scheduler() -> Callable[..., Any] | None:
    """Asking Dask imports distributed, which takes as long as a small job."""
    return get_scheduler() if "distributed" in sys.modules or dask.config.get("scheduler", None) else None


@lru_cache(1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the BLAS libraries takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


@contextmanager
def _progress_bar(total: int, shown: bool) -> Iterator[Callable[[float], object]]:
    if not shown:
        yield lambda _: None
        return
    from tqdm import tqdm

    layout = "{percentage:3.0f}% |{bar}| {elapsed} spent, {remaining} left"
    with tqdm(total=total, delay=1, leave=False, bar_format=layout) as bar:
        yield lambda steps: bar.update(min(steps, total - bar.n))
