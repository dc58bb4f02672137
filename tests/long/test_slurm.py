"""The Slurm script under a real Slurm, with two nodes in a private network. Needs root."""

import os
import subprocess

import pytest

from tests.support.product import ROOT, SMALL, wait_until

SCRIPT = ROOT / "deploy/slurm/train.sbatch"
RUN = ["cartpole-swingup", *SMALL, "threads=1", "log_every=1600"]

CONFIG = """
ClusterName=fac
SlurmctldHost=localhost
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
AuthInfo=cred_expire=5
StateSaveLocation={0}/state
SlurmctldPidFile={0}/controller.pid
SlurmctldLogFile={0}/controller.log
SlurmdSpoolDir={0}/%n
SlurmdPidFile={0}/%n.pid
SlurmdLogFile={0}/%n.log
NodeName=a NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=3
NodeName=b NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs=3
PartitionName=all Nodes=a,b Default=YES
"""


@pytest.fixture
def slurm(tmp_path):
    """Runs a command in the cluster, and returns its output."""
    (tmp_path / "slurm.conf").write_text(CONFIG.format(tmp_path))
    env = os.environ | dict(SLURM_CONF=str(tmp_path / "slurm.conf"), FAC=str(ROOT / "build/fac"))
    # getaddrinfo wants an address besides loopback's own.
    start = "hostname localhost; ip link set lo up; ip address add 10.77.0.1 dev lo; "
    start += "slurmd -D -N a & slurmd -D -N b & echo; exec slurmctld -D"
    spaces = ["--net", "--uts", "--pid", "--mount-proc", "--kill-child"]
    cluster = subprocess.Popen(
        ["unshare", *spaces, "sh", "-c", start], env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    cluster.stdout.readline()

    def run(*words):
        inside = ["nsenter", "--target", cluster.pid, "--net", "--uts", *words]
        return subprocess.check_output(list(map(str, inside)), env=env, cwd=tmp_path, text=True).strip()

    wait_until(lambda: run("sinfo", "--noheader", "--format=%T %D") == "idle 2")
    yield run
    cluster.kill()
    cluster.wait()


def wait_for_jobs(slurm, count):
    wait_until(lambda: not slurm("squeue", "--noheader"))
    assert slurm("squeue", "--noheader", "--states=all", "--format=%T").split() == ["COMPLETED"] * count


def test_a_job_spans_nodes_and_resumes_after_a_preemption_and_its_time_limit(fac, slurm):
    run = [*RUN, "--frames", "300k"]
    job = slurm("sbatch", "--parsable", "--ntasks=5", SCRIPT, "my run", *run)
    log = fac.folder / f"slurm-{job}.out"
    for times, interruption in enumerate([("scontrol", "requeue"), ("scancel", "--batch", "--signal=USR1")]):
        frames = fac.frames("my run")
        wait_until(
            lambda at=frames: any(x["actors"] == 3 and x["frames"] > at for x in fac.metrics("my run"))
        )
        assert slurm("squeue", "--noheader", "--format=%N") == "a,b"
        slurm(*interruption, job)
        wait_until(lambda times=times: log.read_text().count("resuming cartpole-swingup") > times)
    wait_for_jobs(slurm, 1)
    print(log.read_text())
    assert log.read_text().count("stopped at frame") == 2
    fac("train", *run, "--out", "whole")
    assert fac.results("my run") == fac.results("whole")


def test_an_array_runs_seeds(fac, slurm):
    slurm("sbatch", "--ntasks=3", "--array=4-5", SCRIPT, "runs", *RUN, "--frames", "5k")
    wait_for_jobs(slurm, 2)
    fac("train", *RUN, "--frames", "5k", "--seed", 5, "--out", "local")
    assert fac.policy("runs/seed-4") != fac.policy("runs/seed-5") == fac.policy("local")


def test_a_sweeps_array_runs(fac, slurm):
    fac("sweep", *RUN, "--frames", "5k", "--seeds", 2, "--out", "swept", "--slurm", "array.sh")
    slurm("sbatch", "array.sh")
    wait_for_jobs(slurm, 2)
    assert len({path.read_bytes() for path in fac.folder.glob("swept/**/policy.safetensors")}) == 2


def test_a_job_whose_actors_all_fail_ends(fac, slurm):
    job = slurm("sbatch", "--parsable", "--ntasks=4", SCRIPT, "run", "./missing.so")
    wait_until(lambda: slurm("squeue", "--noheader", "--states=all", "--format=%T") == "FAILED")
    assert "every actor has exited" in (fac.folder / f"slurm-{job}.out").read_text()
