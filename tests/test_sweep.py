"""`fac sweep`: its grid, its processes, and its Slurm array as bash runs it."""

import json
import os
import re
import shlex
import signal
import subprocess

import pytest
import yaml

from tests.support.product import ENVIRONMENT, PATIENCE, SMALL, children, running, wait_until

HOSTILE = "a b'\"$(touch hit)`touch hit`;\n#SBATCH %j\\é"


@pytest.fixture
def small(fac):
    """The start of a sweep of short runs."""
    (fac.folder / "small.yaml").write_text("".join(word.replace("=", ": ") + "\n" for word in SMALL))
    fac.toy()
    return ["sweep", "toy-match", "--config", "small.yaml", "--frames", 3000]


def folders(fac, *words):
    return [run["out"] for run in fac.json("sweep", *words, "--out", "o", "--dry-run")["runs"]]


def states(process):
    return [run["state"] for run in json.loads(process.out)["runs"]]


def policies(fac, out):
    paths = (fac.folder / out).glob("*/*/*/policy.safetensors")
    return {path.relative_to(fac.folder / out): path.read_bytes() for path in paths}


def test_the_grid(fac):
    fac.variant = "asan"
    assert folders(fac, "Cheetah_Run,hopper-hop", "--seeds", 2, "tau=1e-2,.5", "Members=4", "frames=1k") == [
        f"o/{task}/members=4,tau={tau}/seed-{seed}"
        for seed in [1, 2]
        for task in ["cheetah-run", "hopper-hop"]
        for tau in [0.01, 0.5]
    ]
    fac.variant = "release"
    plain = "o/cheetah-run/default/seed-{}".format
    assert folders(fac, "cheetah-run") == [plain(seed) for seed in range(1, 6)]
    assert folders(fac, "cheetah-run", "--seeds", "0, 7-8") == [plain(0), plain(7), plain(8)]
    assert folders(fac, "cheetah-run", "seed=7") == [plain(7)]
    assert folders(fac, "cheetah-run", "seed=7", "tau=1,0", "--frames", "1k,2k", "tau=1") == [
        f"o/cheetah-run/frames={frames},tau=1/seed-7" for frames in [1000, 2000]
    ]
    long = folders(fac, "cheetah-run", "seed=1", *SMALL, "task.reward_scale=1" + "0" * 50 + "e-50", "tau=0,1")
    assert len(set(long)) == 2 and max(len(part) for path in long for part in path.split("/")) <= 255
    assert len(folders(fac.toy(), "all", "seed=1", "log_every=5")) == len(fac.json("tasks"))
    assert not list(fac.folder.iterdir())


def test_results_do_not_depend_on_the_jobs_and_more_can_be_added(fac, small):
    table = fac(*small, "--seeds", 2, "tau=0.05,0.1", "--jobs", 4, "--out", "wide").out
    assert len(set(policies(fac, "wide").values())) == 4
    assert table == fac("plot", "wide").out and "tau=0.05" in table

    fac(*small, "--seeds", 1, "tau=0.1", "--jobs", 1, "--out", "narrow")
    first = "narrow/toy-match/tau=0.1/seed-1"
    before = fac.metrics(first)
    fac(*small, "--seeds", 2, "tau=0.05,1e-1", "--jobs", 1, "--actors", 2, "--out", "narrow")
    assert policies(fac, "narrow") == policies(fac, "wide")
    assert fac.metrics(first) == before
    assert yaml.safe_load((fac.folder / first / "config.yaml").read_text())["threads"] == 1

    fac(*small, "--seeds", 1, "tau=0.1", "--frames", 5000, "--out", "narrow")
    assert fac.metrics(first)[-1]["frames"] >= 5000 > before[-1]["frames"]


def test_a_failed_run_does_not_stop_the_others(fac, small):
    fac.variant = "asan"
    words = [*small, "seed=1,2", "--frames", 1000, "--jobs", 1, "--out", "o", "--json"]
    (fac.folder / "o/toy-match/default").mkdir(parents=True)
    (fac.folder / "o/toy-match/default/seed-1").write_text("in the way")
    done = fac(*words, status=1)
    assert states(done) == ["failed", "done"]
    assert (
        re.search(r"FAILED o/toy-match/default/seed-1: fac: \w+", done.err)
        and "1 of 2 runs failed" in done.err
    )
    (fac.folder / "o/toy-match/default/seed-1").unlink()
    assert states(fac(*words)) == ["done", "done"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_leaves_no_process_and_is_finished_later(fac, small, number):
    words = [*small, "--seeds", 3, "log_every=500", "--jobs", 2, "--json", "--out"]
    sweep = fac.start(*words, "o", "--frames", "1e9", start_new_session=True)
    for seed in [1, 2]:
        fac.wait_for_frames(f"o/toy-match/default/seed-{seed}", 1500)
    runs = children(sweep)
    os.killpg(sweep.pid, number)
    if number == signal.SIGINT:
        assert states(sweep.finish(130)) == ["stopped", "stopped", "waiting"]
        assert not any(map(running, runs))
    wait_until(lambda: not any(map(running, runs)))

    frames = max(fac.metrics(f"o/toy-match/default/seed-{seed}")[-1]["frames"] for seed in [1, 2]) + 5000
    for out in ["o", "unbroken"]:
        fac(*words, out, "--frames", frames)
    assert len(policies(fac, "o")) == 3 and policies(fac, "o") == policies(fac, "unbroken")


def element(fac, index):
    """Starts one element of array.sh as Slurm would, from another directory."""
    variables = {"SLURM_ARRAY_TASK_ID": str(index), "SLURM_ARRAY_JOB_ID": "7"}
    path = f"{fac.folder}/bin:{os.environ['PATH']}"
    process = subprocess.Popen(
        [fac.folder / "array.sh"], cwd="/", env=ENVIRONMENT | variables | {"PATH": path}
    )
    fac.started.append(process)
    return process


def test_the_array_gives_the_same_runs_and_text_stays_text(fac, small):
    fac.folder /= HOSTILE
    fac.folder.mkdir()
    (fac.folder.parent / "small.yaml").rename(fac.folder / "small.yaml")
    words = [*small, "--seeds", 2, "--jobs", 3]
    for _ in range(2):
        fac(*words, f"--out=-{HOSTILE}", "--slurm", "array.sh")
    assert sorted(path.name for path in fac.folder.iterdir()) == ["array.sh", "small.yaml"]
    directives = (fac.folder / "array.sh").read_text().split("\nset -eu\n")[0]
    assert "#SBATCH --array=0-1%3\n" in directives and "touch" not in directives
    assert [element(fac, index).wait(PATIENCE) for index in [0, 1, 1, 2]] == [0, 0, 0, 2]
    fac(*words, "--out", "local")
    assert len(policies(fac, "local")) == 2 and policies(fac, "-" + HOSTILE) == policies(fac, "local")
    assert not list(fac.folder.parent.rglob("hit"))
    printed = shlex.split(fac(*small, "--seeds", 1, "--out", HOSTILE, "--dry-run").out)
    assert f"--resume={HOSTILE}/toy-match/default/seed-1" in printed


@pytest.mark.parametrize(("number", "calls"), [(signal.SIGUSR1, "requeue 7_0\n"), (signal.SIGTERM, "")])
def test_an_element_stops_its_run_and_requeues_only_when_late(fac, small, number, calls):
    (fac.folder / "bin").mkdir()
    (fac.folder / "bin/scontrol").write_text('#!/bin/sh\necho "$@" >> calls\n')
    (fac.folder / "bin/scontrol").chmod(0o755)
    (fac.folder / "calls").touch()
    fac(*small, "--seeds", 1, "--frames", "1e9", "--out", "o", "--slurm", "array.sh")
    process = element(fac, 0)
    fac.wait_for_frames("o/toy-match/default/seed-1", 0)
    runs = children(process)
    process.send_signal(number)
    assert process.wait(PATIENCE) == 143 and not any(map(running, runs))
    assert (fac.folder / "calls").read_text() == calls


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("cheetah-run walker", "unknown task 'walker'"),
        ("cheetah-run lr=1,2", "the nearest is 'learning_rate'"),
        ("cheetah-run tau=0.1,2", "tau must be from 0 to 1, not 2"),
        ("cheetah-run bins=8,4", "bins must be 1, or from 8"),
        ("cheetah-run task.reward_scale=1,much", "task.reward_scale must be a number"),
        ("cheetah-run tau=0.1,", "has an empty value"),
        ("cheetah-run tau=0.1,1e-1", "there twice"),
        ("cheetah-run cheetah_run", "there twice"),
        ("cheetah-run --seeds 1-3,2", "there twice"),
        ("cheetah-run --seeds 0", "seeds must be from 1"),
        ("cheetah-run --seeds 5-3", "range of seeds"),
        ("cheetah-run --seeds 2 seed=3", "not both"),
        ("cheetah-run --seeds 4e9", "more than 10000 seeds"),
        ("cheetah-run --seeds 9000 lag=0,1", "18000 runs"),
        ("cheetah-run --jobs 0", "jobs must be from 1"),
        ("cheetah-run --config none.yaml", "cannot read none.yaml"),
        ("cheetah-run --slurm mine", "mine exists"),
        ("cheetah-run --out mine", "Not a directory"),
    ],
)
def test_bad_input_starts_nothing(fac, words, message):
    (fac.folder / "mine").write_text("mine")
    assert message in fac("sweep", "--out", "o", *words.split(), status=2).err
    assert {path.name: path.read_text() for path in fac.folder.iterdir()} == {"mine": "mine"}


def test_an_array_is_not_written_to_a_pipe(fac):
    os.mkfifo(fac.folder / "pipe")
    assert "not a plain file" in fac("sweep", "cheetah-run", "--out", "o", "--slurm", "pipe", status=2).err
