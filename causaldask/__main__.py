import atexit
import gc
import os
import threading

from causaldask.cli import main

GRACE = 10  # seconds that a terminated program waits for its running tasks; SLURM allows 30 by default


def program() -> int:
    # Imports make many objects and no garbage. Looking through them is a quarter of a small job's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        return main()
    except SystemExit as leaving:
        timer = threading.Timer(GRACE, os._exit, [leaving.code])
        timer.daemon = True
        timer.start()
        raise


if __name__ == "__main__":
    raise SystemExit(program())
