import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack

import pytest
import yaml

import causaldask as cd
from tests.clusters.support import CLUSTER, Held, jobs, slurm_says, study, wait_until


def free_ports(count):
    """The first of some consecutive ports, below those that the kernel hands out."""
    for first in range(20000 + os.getpid() % 1000 * 10, 32000, count):
        try:
            with ExitStack() as stack:
                for port in range(first, first + count):
                    stack.enter_context(socket.socket()).bind(("127.0.0.1", port))
        except OSError:
            continue
        return first
    raise OSError("no free ports")


@pytest.fixture(autouse=True)
def interruptible():
    """A shell's background job ignores Ctrl-C, and the drivers that the tests start would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="module")
def slurm_daemons():
    path = os.environ["PATH"] + ":/usr/sbin"
    missing = [
        tool for tool in ("munged", "slurmctld", "slurmd", "sbatch") if not shutil.which(tool, path=path)
    ]
    if missing:
        stop = pytest.fail if os.environ.get("CAUSALDASK_REQUIRE_SLURM") == "1" else pytest.skip
        stop(f"SLURM is not installed ({', '.join(missing)} missing): run .ci/packages")
    script = CLUSTER / "local-slurm.sh"
    # pytest's own folders are too long a path for SLURM's sockets.
    with (
        tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("LOCAL_SLURM_PORT", str(free_ports(3)))
        patch.setenv("SLURM_CONF", f"{folder}/slurm.conf")
        subprocess.run([script, "start", folder], check=True)
        try:
            yield
        finally:
            subprocess.run([script, "stop", folder], check=True)


@pytest.fixture
def keys(tmp_path):
    return tmp_path / "keys"


@pytest.fixture
def slurm(slurm_daemons, keys):
    """A real SLURM. A test that leaves a job or a key behind fails."""
    yield
    try:
        wait_until(lambda: not jobs() and not list(keys.glob("*")), seconds=30)
    finally:
        slurm_says("scancel", "--partition=debug")


@pytest.fixture
def profile(tmp_path, keys):
    """Writes cluster/local.yaml with some keys changed."""

    def write(**changes):
        settings = yaml.safe_load((CLUSTER / "local.yaml").read_text())["jobqueue"]["slurm"]
        settings |= {"jobs": 1, "shared-temp-directory": str(keys)}
        settings |= {key.replace("_", "-"): value for key, value in changes.items()}
        path = tmp_path / "profile.yaml"
        path.write_text(yaml.safe_dump(settings))
        return path

    return write


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "a b; $(c).zarr"
    cd.simulate("paper-linear", path, rows=24_000)
    return path


@pytest.fixture(scope="module")
def clean(data, tmp_path_factory):
    """The study on local threads, with no fault."""
    return study(data, Held(tmp_path_factory.mktemp("clean")))


@pytest.fixture
def learner(tmp_path):
    return Held(tmp_path)
