import json
import subprocess
import sys

import dask
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from causaldask.cli import main
from causaldask.errors import ClusterError, InputError
from causaldask.execution.clusters.entry import cluster, job_script
from causaldask.execution.clusters.profile import read_profile
from causaldask.execution.clusters.queue import Queued
from causaldask.execution.clusters.script import lifetime
from tests.clusters.support import CLUSTER

PLAIN = "cores: 4\nmemory: 8GB\n"


@pytest.fixture
def written(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "site.yaml").write_bytes(text.encode(encoding))
        return str(tmp_path / "site.yaml")

    return write


@pytest.mark.parametrize(("name", "cores"), [("local", 1), ("typical", 8), ("paper", 36)])
def test_shipped_profiles_give_a_valid_script(name, cores):
    script = job_script(CLUSTER / f"{name}.yaml")
    assert f"#SBATCH --cpus-per-task={cores}\n" in script
    assert "--tls-key" in script
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)


def test_a_dry_run_writes_nothing(profile, tmp_path, capsys):
    path = profile(log_directory=str(tmp_path / "logs"))
    assert main(["discover", "data.zarr", "--cluster", str(path), "--dry-run"]) == 0
    assert f"--output={tmp_path}/logs/" in capsys.readouterr().out
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("jobqueue:\n  slurm:\n    cores: 4\n    memory: 8GB\n    job-mem: 9G\n    queue: null\n", "utf-8"),
        ("slurm: {cores: '4', memory: 8GB, job_mem: 9G, extra: [], interface: ~}", "utf-8"),
        ("cores: 4 # çà\r\nmemory: 8GB\r\njob-mem: 9G\r\nqueue:\r\n", "utf-8-sig"),
        (PLAIN + "job_mem: 9G", "utf-16"),
    ],
)
def test_ways_of_writing_a_profile_agree(written, text, encoding):
    assert read_profile(written(text, encoding)) == read_profile(written(PLAIN + "job_mem: 9G"))


def test_values_that_look_like_numbers_stay_as_typed(written):
    script = job_script(written(PLAIN + "walltime: 1:00:00\naccount: 0123\nqueue: no"))
    assert {"#SBATCH -t 1:00:00", "#SBATCH -A 0123", "#SBATCH -p no"} <= set(script.splitlines())


@pytest.mark.parametrize(
    ("walltime", "seconds"),
    [("90", 5400), ("1:30", 120), ("2:00:00", 7200), ("1-2", 93600), ("1-0:30", 88200), ("1-0:0:1", 86460)],
)
def test_workers_retire_shortly_before_the_walltime(written, walltime, seconds):
    profile = read_profile(written(f"{PLAIN}walltime: {walltime}"))
    assert profile.walltime_seconds == seconds
    assert seconds - 300 <= lifetime(profile) <= seconds - 20


@pytest.mark.parametrize("directive", ["--time=5", "--time 5", "-t 0:5:0", "-t5"])
def test_the_lifetime_follows_a_directive_that_overrides_the_walltime(written, directive):
    profile = read_profile(written(f"{PLAIN}walltime: 2:00:00\njob-extra-directives: ['{directive}']"))
    assert profile.walltime_seconds == 300


def test_the_environment_supplies_only_what_the_profile_leaves_out(written, monkeypatch):
    for name, value in {"ACCOUNT": "shell", "PARTITION": "shell", "QOS": "shell", "TIMELIMIT": "1"}.items():
        monkeypatch.setenv(f"SBATCH_{name}", value)
    lines = job_script(written(PLAIN + "queue: mine\njob-extra-directives: [--qos=mine]")).splitlines()
    asked = [line.removeprefix("#SBATCH ") for line in lines if line.endswith(("shell", "mine"))]
    assert asked == ["-p mine", "--account=shell", "--qos=shell", "--qos=mine"]


@pytest.mark.parametrize(
    ("reasons", "hopeless"),
    [
        ("PartitionTimeLimit DependencyNeverSatisfied InvalidQOS QOSMaxWallDurationPerJobLimit", True),
        ("AssocMaxCpuPerJobLimit QOSMaxMemoryPerNode QOSMinCpuNotSatisfied AccountNotAllowed", True),
        ("PartitionNodeLimit BadConstraints PartitionDown PartitionInactive NodeDown ReqNodeNotAvail", False),
        ("QOSMaxJobsPerUserLimit AssocMaxJobsLimit QOSGrpCpuLimit JobHeldAdmin InvalidAccount", False),
    ],
)
def test_only_a_request_that_breaks_a_limit_is_hopeless(reasons, hopeless):
    assert {Queued("PENDING", reason).can_never_start(1) for reason in reasons.split()} == {hopeless}


@pytest.mark.parametrize("where", ["load()", "ThreadPoolExecutor().submit(load).result()"])
def test_loading_dask_jobqueue_leaves_ctrl_c_alone(where):
    code = f"""
import signal
from concurrent.futures import ThreadPoolExecutor
install, handler = signal.signal, signal.getsignal(signal.SIGINT)
def load():
    import causaldask.execution.clusters.jobqueue
{where}
print(signal.signal is install, signal.getsignal(signal.SIGINT) is handler)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True True\n"


def test_dask_settings_fill_in_and_are_quoted_too(written):
    site = {"account": "a b", "queue": "site", "log-directory": "/logs; x"}
    with dask.config.set({f"jobqueue.slurm.{key}": value for key, value in site.items()}):
        lines = job_script(written(PLAIN + "queue: mine")).splitlines()
    assert {"#SBATCH -A 'a b'", "#SBATCH -p mine"} <= set(lines)
    assert all(line.startswith("#SBATCH '--") for line in lines if "/logs" in line)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected keys"),
        ("cores: [", "not valid YAML"),
        ("cores: 4", "cores and memory"),
        ("cores: 4\nmemory: 16", "with its unit"),
        (PLAIN + "waltime: 5", "did you mean 'walltime'"),
        (PLAIN + "walltime: 2h", "a SLURM time"),
        (PLAIN + "processes: 5", "at most cores"),
        (PLAIN + "jobs: 2\nmaximum-jobs: 3", "only one of"),
        (PLAIN + "minimum-jobs: 2", "needs a maximum_jobs"),
        (PLAIN + 'queue: "a\\ntouch x"', "one line"),
        (PLAIN + 'job-extra-directives: ["--qos=a\\ntouch x"]', "one line"),
        (PLAIN + "job-extra-directives: ['--wrap=touch x']", "other than --wrap"),
        (PLAIN + "job-extra-directives: ['']", "sbatch flags"),
        (PLAIN + "name: a;b", "letters"),
        (PLAIN + "interface: $(id)", "an interface"),
        (PLAIN + "shebang: '#!/usr/bin/env -S touch x'", "like #!"),
        (PLAIN + "scheduler-options: {protocol: tcp}", "no option 'protocol'"),
        ("jobs: 4\njobqueue: {slurm: {cores: 4, memory: 8GB}}", "'jobs' is not read"),
    ],
)
def test_bad_profiles_name_the_cause(written, text, message):
    with pytest.raises(InputError, match=message):
        job_script(written(text))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "say where to run"),
        ({"profile": "absent.yaml"}, "cannot read the profile"),
        ({"workers": 2, "scheduler": "127.0.0.1:1"}, "only one"),
        ({"workers": 0}, "at least 1"),
        ({"workers": 10**6}, "at most"),
        ({"workers": 2, "dry_run": True}, "give cluster too"),
        ({"profile": CLUSTER / "local.yaml", "dry_run": True}, "has no result"),
        ({"tls_cert": "a.pem"}, "give scheduler too"),
        ({"scheduler": "absent.json"}, "or a scheduler file"),
        ({"scheduler": "tcp://127.0.0.1"}, "an address such as"),
        ({"scheduler": "127.0.0.1:1", "tls_cert": "a.pem", "tls_ca_file": "a.pem"}, "cannot use the TLS"),
    ],
)
def test_bad_options_name_the_cause(options, message):
    with pytest.raises(InputError, match=message), cluster(**options):
        pass


hostile = st.lists(
    st.sampled_from([*" '\"`;&|<>()*#!{}%é", "$(touch made)", "`touch made`", "; touch made ", "$1", "$ "]),
    min_size=1,
).map("".join)


@given(hostile)
@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
def test_values_reach_the_worker_as_text(profile, tmp_path, text):
    path = profile(
        python=[sys.executable, "-Sc", "import json, sys; print(json.dumps(sys.argv))", f"x{text}"],
        worker_extra_args=["--resources", f"y{text}"],
        local_directory=f"$SCRATCH/{text}",
        shared_temp_directory=f"/keys/{text}k",
        queue=text,
        account=text,
    )
    environment = {"SCRATCH": "/a b", "PATH": "/usr/bin:/bin"}
    printed = subprocess.check_output(["bash", "-ec", job_script(path)], cwd=tmp_path, env=environment)
    words = json.loads(printed)
    assert {f"x{text}", f"y{text}", f"/a b/{text}", f"/keys/{text}k/causaldask-XXXX/key.pem"} <= set(words)
    assert list(tmp_path.iterdir()) == [path]


def test_a_machine_without_slurm_is_told_so(profile, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ClusterError, match="sbatch was not found"), cluster(profile()):
        pass
