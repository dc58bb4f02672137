"""Stopping, killing and damaging runs, and going on with them."""

import json
import os
import resource
import shutil
import signal
import socket
import subprocess
import time

import numpy as np
import pytest
import safetensors.numpy
import xxhash
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.support.kills import check_kills
from tests.support.product import ENVIRONMENT, MATCH, ROOT, SMALL, VARIANTS, contents, wait_until

# Rounds of 200 frames. Replay wraps around, and episodes stay open across rounds.
RUN = [
    *MATCH,
    *"round_iterations=25 replay_size=3000 task.length=70 eval_every=3000 log_every=1000 threads=1".split(),
    "averaging=0.5",  # so that even the shortest of these runs has an average to lose
]
EACH_ROUND = "checkpoint_every=0"


def checkpoints(fac, run="run"):
    return sorted((fac.folder / run / "checkpoints").glob("*.safetensors"))


def logs(fac, run="run"):
    return sorted((fac.folder / run / "experience").iterdir())


def frames_behind(policy):
    with safetensors.safe_open(policy, "numpy") as file:
        return json.loads(file.metadata()["policy"])["frames"]


def flip(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)


@pytest.fixture
def halfway(fac):
    """An unbroken run, and one that is half as long and has two checkpoints."""
    fac.toy()("train", *RUN, "--frames", 12000, "--out", "whole")
    fac("train", *RUN, EACH_ROUND, "--frames", 6000, "--out", "run")
    return fac


def extend(fac):
    done = fac("train", "--resume", "run", "--frames", 12000)
    assert fac.results("run") == fac.results("whole")
    return done.err


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("settings", ["lag=0 members=3 encoder=separate", "lag=3 bins=1 threads=2"])
def test_an_extended_run_has_the_bits_of_an_unbroken_one(fac, variant, settings):
    run = [*RUN, *settings.split(), "batch=16", "eval_every=600", "log_every=200"]
    fac.toy(variant)("train", *run, "--frames", 4200, "--out", "whole")
    fac("train", *run, "--frames", 600, "--out", "run")  # within the warm-up
    fac("train", "--resume", "run", "--frames", 3600, "--actors", 3, EACH_ROUND)
    fac("train", "--resume", "run", "--frames", 4200)
    assert fac.results("run") == fac.results("whole")
    seconds = [line["seconds"] for line in fac.metrics("run")]
    assert seconds == sorted(seconds)


def test_kills_at_random_moments_change_nothing(fac):
    run = [
        "cartpole-swingup",
        *SMALL,
        "threads=1",
        "replay_size=5k",
        "log_every=1600",
        "checkpoint_every=0.05",
    ]
    check_kills(fac, run, kills=12, seed=1, longest_pause=0.1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_makes_a_checkpoint_and_one_command_starts_or_resumes(fac, number):
    command = ["train", *RUN, "--frames", 20000, "precision=auto", "--device", "auto", "--resume", "run"]
    fac.toy()(*command[:-2], "--out", "whole")
    learner = fac.start(*command, env=ENVIRONMENT | dict(TOY_DELAY="1e-4"))
    fac.wait_for_frames("run", 4000)
    learner.send_signal(number)
    stopped = learner.finish(128 + number).err.split("stopped at frame ")[1].split(";")[0]
    assert int(stopped) >= 4000
    assert f"resuming toy-match at frame {stopped} " in fac(*command).err
    assert fac.results("run") == fac.results("whole")

    before = fac.results("run"), checkpoints(fac)[-1].read_bytes()
    assert fac.json(*command)["eval_return"] == pytest.approx(fac.metrics("run")[-1]["eval_return"])
    assert (fac.results("run"), checkpoints(fac)[-1].read_bytes()) == before


def test_logged_rounds_are_used_before_new_ones_are_asked_for(fac):
    run = [*RUN, "eval_every=1e9", "--frames", "1e6"]
    learner = fac.toy().start("train", *run, "--out", "run")
    fac.wait_for_frames("run", 5000)
    learner.kill()
    learner.wait()
    before = fac.results("run")[1]
    fac.start("learner", "--resume", "run")

    def status():
        done = fac.start("status", "run", "--json", "--wait", 0.2)
        return json.loads(done.communicate()[0] or "{}")

    wait_until(lambda: status().get("frames", 0) >= 5000)
    assert status()["actors"] == 0
    fac.start("actor", "--ticket", "run/ticket")
    wait_until(lambda: fac.results("run")[1][: len(before)] == before)


def power_cut(run):
    """Leaves of each file only what was synced."""
    notes = run.with_suffix(".synced")
    synced = dict(map(int, line.split()) for line in notes.read_text().splitlines()) if notes.exists() else {}
    for path in run.rglob("*"):
        if path.is_file():
            os.truncate(path, min(synced.get(path.stat().st_ino, 0), path.stat().st_size))


@pytest.mark.parametrize("kind", ["full disk", "power cut"])
def test_each_write_fsync_and_rename_may_fail(fac, kind):
    run = ["train", *RUN, EACH_ROUND, "warmup_frames=200", "round_iterations=5", "batch=8", "--actors", 1]
    run += ["lag=0", "log_every=40", "policy_every=280", "--frames", 280, "--resume"]
    faulty = ENVIRONMENT | dict(LD_PRELOAD=str(ROOT / "build/lib/disk-faults.so"))
    fac.toy()(*run, "whole", env=faulty)
    for call in range(1, 1000):
        folder = fac.folder.resolve() / f"{call}"
        fault = dict(DISK_FOLDER=str(folder), DISK_FAULT=str(call))
        first = fac.start(
            *run, folder, env=faulty | fault | (dict(DISK_KILLS="1") if "power" in kind else {})
        )
        err = first.communicate()[1]
        if not folder.with_suffix(".struck").exists():
            break
        if "power" in kind:
            assert first.returncode == -signal.SIGKILL
            power_cut(folder)
        elif first.returncode != 0:  # a renewal of the lease may fail unnoticed
            assert first.returncode == 1
            assert "No space left on device" in err
        fac(*run, folder, env=faulty)
        assert fac.results(folder) == fac.results("whole"), call
        for name in "best.safetensors", "policies/0000000000280.safetensors":
            assert (folder / name).read_bytes() == (fac.folder / "whole" / name).read_bytes()
    assert first.returncode == 0
    assert call > 60


def test_a_limit_on_file_size_stops_the_run_resumable(halfway):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    err = halfway("train", "--resume", "run", "--frames", 12000, preexec_fn=limit, status=1).err
    assert "File too large" in err
    assert "go on with: fac train --resume run" in err
    extend(halfway)


@pytest.mark.parametrize("tail", [b"\x07", bytes(4096), b"\xff" * 100])
def test_a_torn_tail_is_dropped(halfway, tail):
    with logs(halfway)[-1].open("ab") as log, (halfway.folder / "run/metrics.jsonl").open("ab") as metrics:
        log.write(tail)
        metrics.write(b'{"frames": 6200, "ite' + tail)
    assert "torn tail" in extend(halfway)


@pytest.mark.parametrize("damage", ["flipped", "cut", "empty", "unreadable", "log"])
def test_a_damaged_checkpoint_falls_back_to_the_one_before(fac, damage):
    fac.toy()("train", *RUN, "--frames", 12000, "--out", "whole")
    fac("train", *RUN, "--frames", 3000, "--out", "run")
    fac("train", "--resume", "run", "--frames", 6000)
    newest = checkpoints(fac)[-1]
    if damage in ("flipped", "log"):
        flip(newest if damage == "flipped" else logs(fac)[-1], 20000)
    elif damage == "unreadable":
        newest.unlink()
        newest.mkdir()
    else:
        os.truncate(newest, 5000 if damage == "cut" else 0)
    was = newest.stat().st_ino
    log = extend(fac)
    assert "trying the one before" in log
    assert "at frame 3000 " in log
    assert newest.with_suffix(".damaged").stat().st_ino == was


@pytest.mark.parametrize("damage", ["checkpoints", "log", "no log", "another run's log"])
def test_damage_beyond_repair_is_named_and_nothing_is_touched(halfway, damage):
    first = logs(halfway)[0]
    if damage == "checkpoints":
        for path in checkpoints(halfway):
            flip(path, -20)
    elif damage == "log":
        flip(first, 1000)
    elif damage == "no log":
        first.unlink()
    else:
        shutil.copy(halfway.folder / "whole/experience" / first.name, first)
    before = contents(halfway.folder / "run")
    err = halfway("train", "--resume", "run", "--frames", 12000, status=2).err
    assert "the run is damaged, and has been left as it is: run/" in err
    assert contents(halfway.folder / "run") == before


def rewrite(checkpoint, changes):
    """With a checksum that is right. The library stores bytes last, and in the order of their names."""
    tensors = safetensors.numpy.load_file(checkpoint) | changes
    tensors["~checksum"] = tensors.pop("checksum")
    data = safetensors.numpy.save(tensors, {"fac_checkpoint": "1"})[:-8]
    checkpoint.write_bytes(data + xxhash.xxh3_64_intdigest(data).to_bytes(8, "little"))


def test_a_checkpoint_whose_policies_do_not_fit_is_refused(halfway):
    halfway("train", *RUN, "actor_hidden=7", "--frames", 6000, "--out", "narrow")
    narrow = safetensors.numpy.load_file(checkpoints(halfway, "narrow")[-1])
    newest = checkpoints(halfway)[-1]
    sound, own = newest.read_bytes(), safetensors.numpy.load_file(newest)
    for changes, named in [
        ({"averages.0": narrow["averages.0"]}, "versions"),
        ({"versions.0": narrow["versions.0"]}, "versions"),
        ({"averages.count": np.array([2]), "averages.1": own["averages.0"]}, "averages.1"),
        ({"averages.count": np.array([0])}, "averages.count"),
    ]:
        rewrite(newest, changes)
        before = contents(halfway.folder / "run")
        err = halfway("train", "--resume", "run", "--frames", 12000, status=2).err
        assert f"'{named}' is missing or does not fit" in err
        assert contents(halfway.folder / "run") == before
        newest.write_bytes(sound)
    rewrite(newest, {})
    extend(halfway)


def test_a_resume_that_does_not_fit_is_refused(halfway):
    (halfway.folder / "other.yaml").write_text("gamma: 0.9\n")
    before = contents(halfway.folder / "run")
    for words, reason in [
        ("--seed 1", "seed is 0 in this run, and cannot become 1"),
        ("--preset paper", "preset is default in this run"),
        ("--config other.yaml", "gamma is 0.5 in this run"),
        ("toy-clock", "task is toy-match in this run"),
        ("task.faults=0.1", "task.faults is not set in this run"),
        ("--frames 4000", "already played 6000 frames"),
        ("--out elsewhere", "resumed where it is"),
    ]:
        assert reason in halfway("train", "--resume", "run", *words.split(), status=2).err
    assert "go on with --resume" in halfway("train", *RUN, "--out", "run", status=2).err
    assert contents(halfway.folder / "run") == before
    settings = halfway.folder / "run/config.yaml"
    settings.write_text(settings.read_text().replace("envs: 4", "envs: 8"))
    assert "envs is 4 in this run" in halfway("train", "--resume", "run", status=2).err
    assert "holds no run" in halfway("train", "--resume", "nowhere", status=2).err
    assert not (halfway.folder / "nowhere").exists()


def test_a_resume_may_change_the_hardware_and_says_what_that_costs(halfway):
    err = halfway("train", "--resume", "run", "--frames", 7000, "threads=2", "log_every=200").err
    assert "no longer bit-reproducible" in err
    assert [line["frames"] for line in halfway.metrics("run")[-3:]] == [6600, 6800, 7000]


def test_a_resume_gives_up_only_the_hardware_that_is_missing(fac):
    fac.toy()("train", *RUN, "precision=fp32", "isa=portable", "--frames", 200, "--out", "run")
    assert "on cpu (portable, fp32" in fac("train", "--resume", "run", "--frames", 400, "device=cuda").err


def test_rounds_that_only_the_log_has_are_not_thrown_away(halfway):
    kept = [(path, path.read_bytes()) for path in checkpoints(halfway)]
    halfway("train", "--resume", "run", "--frames", 8000, "keep_log=true")
    for path in checkpoints(halfway):
        path.unlink()
    for path, data in kept:
        path.write_bytes(data)
    assert halfway.frames_played("run") == 8000
    assert "already played 8000" in halfway("train", "--resume", "run", "--frames", 6000, status=2).err


def test_a_run_that_has_lost_its_checkpoints_and_policies_is_left_alone(halfway):
    for path in (halfway.folder / "run").rglob("*.safetensors"):
        path.unlink()
    before = contents(halfway.folder / "run")
    assert "no checkpoint" in halfway("train", *RUN, "--resume", "run", status=2).err
    assert contents(halfway.folder / "run") == before


def test_lines_that_are_gone_for_good_are_named(halfway):
    os.truncate(halfway.folder / "run/metrics.jsonl", 2000)
    assert "has lost its last lines, up to frame 6000" in halfway("train", "--resume", "run").err


def test_a_signal_saves_the_newest_policy_just_after_a_checkpoint_too(fac):
    learner = fac.toy().start("train", *RUN, EACH_ROUND, "eval_every=1e9", "--frames", "1e9", "--out", "run")
    fac.wait_for_frames("run", 2000)
    learner.terminate()
    log = learner.finish(128 + signal.SIGTERM).err
    assert f"stopped at frame {frames_behind(fac.folder / 'run/policy.safetensors')};" in log


def test_a_learner_whose_folder_was_replaced_leaves_the_new_one_alone(fac):
    first = fac.toy().start("learner", *RUN, "--out", "run")
    wait_until(lambda: "listening on" in first.stderr.readline())
    first.send_signal(signal.SIGSTOP)
    os.waitpid(first.pid, os.WUNTRACED)
    (fac.folder / "run").rename(fac.folder / "old")
    fac.start("learner", *RUN, "--out", "run")
    wait_until((fac.folder / "run/ticket").exists)
    time.sleep(3)  # for which the first trusts its lease
    first.send_signal(signal.SIGCONT)
    first.terminate()
    first.finish(128 + signal.SIGTERM)
    assert sorted(os.listdir(fac.folder / "run")) == ["config.yaml", "learner.key", "lock", "ticket"]


def test_one_command_resumes_though_its_files_are_named_relatively_and_have_moved(fac):
    shutil.copytree(ROOT / "examples/robot", fac.folder / "here")
    plugin = [
        "cc",
        "-shared",
        "-fPIC",
        f"-I{ROOT}/include",
        ROOT / "examples/plugin/puck.c",
        "-o",
        "here/puck.so",
    ]
    subprocess.run(plugin, cwd=fac.folder, check=True)
    for task in "puck.so", "task.yaml":
        (fac.folder / "here/settings.yaml").write_text(f"task: {task}\nframes: 1\nthreads: 1\n")
        for start in "training", "resuming":
            under = ["env", "-C", "here"] if start == "training" else ["env", "-C", "there"]
            command = ["train", "--config", "settings.yaml", "--resume", f"run-{task}", *SMALL]
            assert start in fac(*command, under=under).err
            (fac.folder / under[2]).rename(fac.folder / ("there" if start == "training" else "here"))


def test_a_run_from_before_checkpoints_is_left_alone(fac):
    shutil.copytree(ROOT / "tests/formats/1", fac.folder / "run")
    before = contents(fac.folder / "run")
    assert "no checkpoint, so it cannot be resumed" in fac("train", "--resume", "run", status=2).err
    assert contents(fac.folder / "run") == before


@pytest.mark.parametrize("stored", ["2", "2-demos", "3", "4"])
def test_a_stored_run_of_each_format_resumes(fac, stored):
    shutil.copytree(ROOT / "tests/formats" / stored, fac.folder / "run")
    before = fac.metrics("run")
    fac("train", "--resume", "run", "--frames", 2 * before[-1]["frames"])
    assert fac.metrics("run")[: len(before)] == before
    assert fac.metrics("run")[-1]["iterations"] > before[-1]["iterations"] > 0


@pytest.mark.parametrize(
    ("stored", "later"),
    [("2", "optimism short_episodes noise_variety rate_decay dynamics averaging"), ("3", "averaging")],
)
def test_a_run_from_before_a_setting_goes_on_without_it(fac, stored, later):
    shutil.copytree(ROOT / "tests/formats" / stored, fac.folder / "run")
    name = later.split()[0]
    assert f"{name} is 0 in this run" in fac("train", "--resume", "run", f"{name}=0.5", status=2).err
    fac("train", "--resume", "run", "--frames", 2 * fac.metrics("run")[-1]["frames"])
    written = yaml.safe_load((fac.folder / "run/config.yaml").read_text())
    for name in later.split():
        assert written[name] == 0


@pytest.mark.parametrize("flock", ["works", "refused"])
def test_a_second_learner_is_refused(fac, flock):
    env = ENVIRONMENT | dict(LD_PRELOAD=str(ROOT / "build/lib/disk-faults.so"))
    env |= dict(DISK_NO_FLOCK="1") if flock == "refused" else {}
    first = fac.toy().start("learner", *RUN, "--frames", 2000, "--out", "run", env=env)
    wait_until((fac.folder / "run/ticket").exists)
    err = fac("train", "--resume", "run", env=env, status=2).err
    assert f"in use by another learner (process {first.pid} on {socket.gethostname()})" in err
    fac("actor", "--ticket", "run/ticket")
    first.finish()
    assert "waiting" not in fac("train", "--resume", "run", env=env).err.split("\n")[0]


def test_a_frozen_learner_loses_its_lease_and_then_writes_nothing(fac):
    env = ENVIRONMENT | dict(LD_PRELOAD=str(ROOT / "build/lib/disk-faults.so"), DISK_NO_FLOCK="1")
    frozen = fac.toy().start("train", *RUN, "--frames", "1e9", "--out", "run", env=env)
    fac.wait_for_frames("run", 2000)
    frozen.send_signal(signal.SIGSTOP)
    os.waitpid(frozen.pid, os.WUNTRACED)
    assert (
        "to be sure that it is gone"
        in fac("train", "--resume", "run", "--frames", fac.frames("run") + 16000, env=env).err
    )
    before = fac.results("run")
    (fac.folder / "run/lock").write_text("a third learner, elsewhere\n")
    frozen.send_signal(signal.SIGCONT)
    assert "another learner has taken run/lock over" in frozen.finish(1).err
    assert fac.results("run") == before


def test_old_checkpoints_and_log_files_go_unless_kept(fac):
    for run, keep in ("run", "no"), ("kept", "yes"):
        fac.toy()("train", *RUN, EACH_ROUND, f"keep_log={keep}", "--frames", 30000, "--out", run)
        assert len(checkpoints(fac, run)) == 2
    assert [int(path.stem) for path in logs(fac, "kept")] == [0, 32, 64, 96, 128]
    assert int(logs(fac)[0].stem) >= 96
    tensors = safetensors.numpy.load_file(checkpoints(fac)[-1])
    assert tensors["run.version"] == [150]
    assert any(name.startswith("agent.target.critic") for name in tensors)


def test_the_best_policy_and_one_every_so_many_frames_are_kept(fac):
    fac.toy()("train", *RUN, "policy_every=2000", "learning_rate=0.05", "--frames", 8000, "--out", "run")
    evaluations = {
        line["frames"]: line["eval_return"] for line in fac.metrics("run") if "eval_return" in line
    }
    assert list(evaluations) == [0, 2000, 3000, 4000, 6000, 8000]

    assert [frames_behind(path) for path in sorted((fac.folder / "run/policies").iterdir())] == [
        2000,
        4000,
        6000,
        8000,
    ]
    assert frames_behind(fac.folder / "run/best.safetensors") == max(evaluations, key=evaluations.get)
    assert len(fac.json("eval", "run/best.safetensors")["returns"]) == 10


def test_tensorboard_reads_the_metrics_live_and_across_a_resume(fac):
    learner = fac.toy().start("train", *RUN, "--frames", "1e9", "--out", "run")
    fac.wait_for_frames("run", 5000)
    live = EventAccumulator(str(fac.folder / "run"))
    assert [event.step for event in live.Reload().Scalars("iterations")][:3] == [0, 1000, 2000]
    learner.kill()
    learner.wait()
    fac("train", "--resume", "run", "--frames", fac.frames_played("run") + 2000)

    lines = fac.metrics("run")
    names = {key for line in lines for key, value in line.items() if not isinstance(value, list)} - {"frames"}
    for reader in live.Reload(), EventAccumulator(str(fac.folder / "run")).Reload():
        assert set(reader.Tags()["scalars"]) == names
        for name in names:
            expected = [(line["frames"], pytest.approx(line[name], 1e-6)) for line in lines if name in line]
            assert [(event.step, event.value) for event in reader.Scalars(name)] == expected
