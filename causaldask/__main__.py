import atexit
import gc

from causaldask.cli import main


def program() -> int:
    # Imports make many objects and no garbage. Looking through them is a quarter of a small job's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    return main()


if __name__ == "__main__":
    raise SystemExit(program())
