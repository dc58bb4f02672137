"""Whole runs, with real processes over loopback."""

import itertools
import os
import pty
import re
import resource
import signal
import stat

import numpy as np
import pytest
import safetensors.numpy
import yaml

from tests.support.product import ENVIRONMENT, MATCH, SMALL, VARIANTS, children, running, wait_until


def test_one_and_three_actors_give_the_same_bits(fac):
    for run, actors, seed in ("one", 1, 1), ("three", 3, 1), ("other", 1, 2):
        fac(
            "train",
            "cheetah-run",
            "--frames",
            "20k",
            "eval_every=10k",
            "--actors",
            actors,
            "--seed",
            seed,
            "--out",
            run,
        )
    assert fac.results("one") == fac.results("three")
    assert fac.policy("one") != fac.policy("other")
    assert fac.metrics("three")[-1]["actors"] == 3


def test_a_runs_settings_repeat_it(fac):
    fac.toy()(
        "train", *MATCH, "task.length=33", "saturation=1e-5", "members=3", "--frames", 5000, "--out", "first"
    )
    fac("train", "--config", "first/config.yaml", "--out", "second")
    assert fac.results("first") == fac.results("second")
    settings = yaml.safe_load((fac.folder / "first/config.yaml").read_text())
    assert (settings["saturation"], settings["batch"], settings["task.length"]) == (1e-5, 66, 33)
    assert "auto" not in settings.values()
    assert settings["threads"] >= 1


def test_saved_policies_are_running_averages_and_training_does_not_see_them(fac):
    share = 0.3
    run = [*MATCH, "round_iterations=25", "policy_every=1", "--frames", 4000, "--out"]
    fac.toy()("train", *run, "plain", "averaging=0")
    fac("train", *run, "averaged", f"averaging={share}")
    plain, averaged = fac.metrics("plain"), fac.metrics("averaged")
    assert [line.get("critic_loss") for line in plain] == [line.get("critic_loss") for line in averaged]
    assert plain[-1]["eval_return"] != averaged[-1]["eval_return"]

    average = {}
    for before, line in itertools.pairwise(plain):
        name = f"policies/{line['frames']:013}.safetensors"
        newest, saved = (
            safetensors.numpy.load_file(fac.folder / run / name) for run in ("plain", "averaged")
        )
        done = line["iterations"]
        weight = min((done - before["iterations"]) / (share * done), 1) if done else 1
        average = {key: weight * x + (1 - weight) * average.get(key, 0) for key, x in newest.items()}
        for key, x in average.items():
            np.testing.assert_allclose(saved[key], x, rtol=1e-5, atol=1e-6)
    assert weight < 0.3
    assert fac.policy("averaged") == (fac.folder / "averaged" / name).read_bytes()


def test_heartbeats_go_on_during_a_slow_reset(fac):
    done = fac.toy()(
        "train",
        "toy-clock",
        *SMALL,
        "envs=1",
        "task.length=1e4",
        "task.sleep=6",
        "--frames",
        800,
        "--out",
        "run",
    )
    assert "lost" not in done.err


@pytest.mark.parametrize("variant", VARIANTS)
def test_constant_and_huge_observations_train_through_blow_ups(fac, variant):
    done = fac.toy(variant)(
        "train", *MATCH, "task.faults=0.002", "--frames", "12k", "--actors", 3, "threads=2", "--out", "run"
    )
    lines = fac.metrics("run")
    assert lines[0]["eval_return"] < -8
    assert lines[-1]["eval_return"] > -2
    assert 5 < lines[-1]["episodes_faulted"] < 60
    assert "was cut: an observation is nan" in done.err
    assert lines[-1]["task/distance"] == pytest.approx(-lines[-1]["train_return"], 1e-5)
    assert fac.json("eval", "run", "task.faults=0")["mean"] > -2


def test_a_mujoco_run_is_clean_under_the_sanitizers(fac):
    fac.variant = "asan"
    fac("train", "hopper-hop", "--frames", "13k", "task.time_limit=2", "--actors", 2, "--out", "run")
    assert fac.metrics("run")[-1]["iterations"] == 3 * 512 // 5


@pytest.mark.parametrize("preset", ["default", "paper", "rlpd", "sac"])
def test_no_product_falls_to_onednns_reference_code(fac, preset):
    """It takes some strides there, and is then hundreds of times slower."""
    words = ["bench", "update", "--seconds=0", "--preset", preset, "members=2", "critic_updates=1"]
    said = fac(*words, env=ENVIRONMENT | {"ONEDNN_VERBOSE": "1"}).out
    if "bf16" not in said.splitlines()[-1]:
        pytest.skip("this CPU has no bf16")
    assert ",matmul," in said and ",ref:" not in said


def test_the_papers_preset_trains(fac):
    fac(
        "train",
        "cartpole-swingup",
        "--preset",
        "paper",
        "warmup_frames=8",
        "round_iterations=1",
        "--frames",
        12,
        "--out",
        "run",
    )
    last = fac.metrics("run")[-1]
    assert (last["iterations"], len(last["eval_member_returns"])) == (1, 10)
    assert last["gradient_second_term"] > 0


def test_many_streams(fac):
    fac.toy()("train", *MATCH, "envs=1024", "--frames", "30k", "--actors", 3, "--out", "run")
    last = fac.metrics("run")[-1]
    assert (last["frames"], last["iterations"], last["episodes"]) == (30 * 1024, 29 * 1024 // 8, 1024)


def test_the_folder_and_its_metrics(fac):
    summary = fac.json("train", "cartpole-swingup", "--frames", "60k", *SMALL, "short_episodes=0")
    run = summary["out"]
    assert re.fullmatch(r"runs/cartpole-swingup-[-\d]+", run)
    names = """best.safetensors checkpoints config.yaml events experience learner.key lock metrics.jsonl
        policy.safetensors ticket"""
    assert sorted(name.split(".out.tfevents")[0] for name in os.listdir(fac.folder / run)) == names.split()
    for name in "ticket", "learner.key":
        assert stat.S_IMODE((fac.folder / run / name).stat().st_mode) == 0o600

    lines = fac.metrics(run)
    assert [line["frames"] for line in lines] == [0, 10400, 20000, 30400, 40000, 50400, 60000]
    assert [line["frames"] for line in lines if "eval_return" in line] == [0, 50400, 60000]
    assert [line["iterations"] for line in lines[1:]] == [(line["frames"] - 1600) // 8 for line in lines[1:]]
    assert [line["seconds"] for line in lines] == sorted(line["seconds"] for line in lines)
    last = lines[-1]
    assert last["eval_return"] == pytest.approx(sum(last["eval_returns"]) / 10) == summary["eval_return"]
    assert last["value_low"] < last["value_predicted"] < last["value_high"]
    assert last["value_predicted"] == pytest.approx(last["value_real"], 0.6)
    assert last["lag_iterations"] == 100
    named = """critic_loss actor_loss gradient_first_term gradient_second_term saturation value_spread
        clipped_targets wait_seconds"""
    assert set(named.split()) < set(last)
    assert fac.json("eval", run)["member"] == max((0, 1), key=last["eval_member_returns"].__getitem__)


def test_the_learners_memory(fac):
    learner = fac.start("train", "cheetah-run", "--out", "run", "replay_size=10k")
    fac.wait_for_frames("run", 50000)
    with open(f"/proc/{learner.pid}/status") as status:
        assert int(re.search(r"VmHWM:\s*(\d+)", status.read())[1]) * 1024 < 100e6


def test_threads_follow_the_affinity_mask(fac):
    one_core = {min(os.sched_getaffinity(0))}
    assert (
        "1 thread)"
        in fac("bench", "update", "--seconds", 0, preexec_fn=lambda: os.sched_setaffinity(0, one_core)).out
    )


def test_a_terminal_gets_a_bar_and_a_file_plain_lines(fac):
    ours, theirs = pty.openpty()
    fac.start("train", "cheetah-run", "--out", "bar", stderr=theirs, env=ENVIRONMENT | dict(TERM="xterm"))
    seen = b""
    while not re.search(
        rb"\r\[#+\.+\] \d+k/501k  return \S+ \(training \S+\)  \S+ frames/s  \d+:\d\d left", seen
    ):
        seen += os.read(ours, 4096)
        assert b"done" not in seen
    plain = fac("train", "cheetah-run", "--frames", "12k", "--out", "plain").err
    assert "12k frames  return" in plain
    assert "\033" not in plain


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_cleanly_and_keeps_the_newest_policy(fac, number):
    learner = fac.toy().start(
        "train", *MATCH, "--frames", "1e9", "eval_every=1e9", "--actors", 2, "--out", "run"
    )
    fac.wait_for_frames("run", 12000)
    actors = children(learner)
    learner.send_signal(number)
    assert "stopped at frame" in learner.finish(128 + number).err
    assert len(actors) == 2
    assert not any(map(running, actors))
    assert fac.json("eval", "run")["mean"] > -2


def test_no_actor_outlives_a_killed_learner(fac):
    learner = fac.toy().start("train", *MATCH, "--frames", "1e9", "--actors", 2, "--out", "run")
    fac.wait_for_frames("run", 2000)
    actors = children(learner)
    remote = fac.start("actor", "--ticket", "run/ticket", "--wait", 1)
    wait_until(lambda: fac.metrics("run")[-1]["actors"] == 3)
    learner.kill()
    wait_until(lambda: not any(map(running, actors)))
    assert "no word from the learner" in remote.finish(1).err


def test_a_run_whose_task_always_fails_ends(fac):
    done = fac.toy()("train", *MATCH, "task.faults=1", "--out", "run", status=1)
    assert "episodes in a row failed" in done.err
    assert "every actor has exited" in done.err


def test_a_loss_that_is_not_finite_ends_the_run_and_the_policy_stays(fac):
    learner = fac.start(
        "learner", "cartpole-swingup", *SMALL, "bins=1", "task.reward_scale=1e30", "--out", "run"
    )
    actor = fac.start("actor", "--ticket", "run/ticket")
    assert "critic_loss is not finite" in learner.finish(1).err
    assert "the learner failed: training diverged" in actor.finish(1).err
    assert fac.json("eval", "run")["mean"] > 0


@pytest.mark.parametrize(
    "settings",
    [
        "envs=4 replay_size=16 recency=100 --frames 2000",
        "envs=1024 recency=30 --frames 3000",
        "task.length=1 round_iterations=1e5 steps_per_iteration=10 --frames 1",
    ],
)
def test_settings_at_their_limits_finish(fac, settings):
    assert "done: return" in fac.toy()("train", *MATCH, *settings.split(), "--actors", 1, "--out", "run").err


def test_every_member_is_evaluated(fac):
    fac.toy()("train", *MATCH, "members=16", "--frames", 1, "--out", "run")
    assert len(fac.metrics("run")[-1]["eval_member_returns"]) == 16


def test_actors_cannot_use_up_the_learners_open_files(fac):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (24, 64 + 20))

    learner = fac.toy().start(
        "train", *MATCH, "--frames", "1e9", "--actors", 21, "--out", "run", preexec_fn=limit
    )
    wait_until(lambda: "already has 20 actors, the most that `ulimit -n` allows" in learner.stderr.readline())
    wait_until(lambda: any(line["actors"] == 20 for line in fac.metrics("run")))
    learner.terminate()
    learner.finish(128 + signal.SIGTERM)


def test_the_scale_of_the_rewards_changes_only_the_rounding(fac):
    """A power of two rounds nothing, so the weights come out the same."""
    weights = set()
    for power in 0, -10, 10:
        fac("train", "cheetah-run", "--frames", "16k", f"task.reward_scale={2.0**power}", "--out", power + 10)
        policy = fac.policy(str(power + 10))
        weights.add(policy[8 + int.from_bytes(policy[:8], "little") :])
    assert len(weights) == 1
