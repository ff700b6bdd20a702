"""Preloaded by a local worker, to end it the moment that the driver's end of its input closes.

Left to itself, a worker that loses its scheduler first waits for the task in hand.
"""

import os
import threading


def dask_setup(worker: object) -> None:
    def leave_with_the_driver() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=leave_with_the_driver, daemon=True).start()
