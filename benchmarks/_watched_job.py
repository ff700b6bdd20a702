"""One discovery in a new process, within limits. Prints [seconds, peak megabytes, whether it finished]."""

import json
import os
import sys
import threading
import time
from pathlib import Path

import causaldask as cd

MOST_MEGABYTES = 6000


def peak_megabytes() -> float:
    """Of this program alone: `getrusage` would count its parent's memory too."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def report(start: float, finished: bool) -> None:
    print(json.dumps([time.perf_counter() - start, peak_megabytes(), finished]), flush=True)
    os._exit(0)


def watch(start: float, allowance: float) -> None:
    while time.perf_counter() - start < allowance and peak_megabytes() < MOST_MEGABYTES:
        time.sleep(0.1)
    report(start, finished=False)


if __name__ == "__main__":
    path, options, allowance = sys.argv[1:]
    cd.discover(cd.simulate("var", rows=300).data)  # imports
    start = time.perf_counter()
    threading.Thread(target=watch, args=(start, float(allowance)), daemon=True).start()
    try:
        cd.discover(path, **json.loads(options))
    except cd.InputError as refusal:  # as for lack of memory
        print(refusal, file=sys.stderr)
        report(start, finished=False)
    report(start, finished=True)
