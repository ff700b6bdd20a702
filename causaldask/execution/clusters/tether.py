"""Preloaded by a local worker, to end it as soon as it loses its scheduler, which lives in the driver.

Left to itself, it would first wait for the task in hand.
"""

import os


def dask_teardown(worker: object) -> None:
    os._exit(1)
