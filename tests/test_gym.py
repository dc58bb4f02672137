"""Gymnasium's environments, from the command line."""

import json
import shutil
import sys

import gymnasium
import numpy as np
import pytest
import safetensors.numpy
import yaml

from tests.support.plugins import QUICK
from tests.support.product import ENVIRONMENT, ROOT

ODD = "gym:gym_envs:Odd-v0"


@pytest.fixture
def fac(fac):
    shutil.copy(ROOT / "tests/support/gym_envs.py", fac.folder)
    return fac


@pytest.mark.parametrize("name, terminates", [("Hopper-v5", True), ("Pendulum-v1", False)])
def test_an_episode_is_gymnasiums_own(fac, name, terminates):
    env = gymnasium.make(name)
    env.action_space.seed(0)
    actions, expected = [], [dict(observation=env.reset(seed=3)[0].tolist())]
    while not (expected[-1].get("terminated") or expected[-1].get("truncated")):
        actions.append(env.action_space.sample())
        observation, reward, terminated, truncated, _ = env.step(actions[-1])
        expected.append(
            dict(observation=observation.tolist(), reward=reward, terminated=terminated, truncated=truncated)
        )
    (fac.folder / "actions.json").write_text(json.dumps(np.array(actions).tolist()))
    out = fac("rollout", f"gym:{name}", "--seed=3", "--actions=actions.json").out
    assert list(map(json.loads, out.splitlines())) == expected
    assert expected[-1]["terminated"] == terminates


def test_widths_that_are_not_set_follow_from_the_number_of_actions(fac):
    def train(run, actions, *settings, status=0):
        brief = "--frames=1", "--actors=1", "envs=1", "round_iterations=1"
        return fac("train", ODD, f"task.actions={actions}", *brief, *settings, "--out", run, status=status)

    def widths(run, *words):
        train(run, *words)
        tensors = safetensors.numpy.load_file(max((fac.folder / run / "checkpoints").iterdir()))
        return [
            tensors[f"agent.{name}.weight"].shape[2] for name in ("actor.first", "critic.sa0", "critic.sa2")
        ]

    assert widths("narrow", "sixteen") == [128, 128, 128]
    assert widths("wide", "seventeen") == [256, 256, 256]
    assert widths("mixed", "seventeen", "critic_hidden=40") == [256, 40, 256]
    assert widths("named", "seventeen", "--init=wide", "actor_hidden=256") == [256, 256, 256]
    assert widths("unnamed", "seventeen", "--init=named", "--preset=throughput") == [256, 256, 256]
    err = train("refused", "seventeen", "--init=wide", "sa_code=128", status=2).err
    assert "its networks have sa_code=256, but this run's have sa_code=128" in err


def test_pendulum_is_learnt(fac):
    fac("train", "gym:Pendulum-v1", "--out=run", "--frames=40k", "--actors=1", *QUICK)
    assert fac.metrics("run")[0]["eval_return"] < -900
    assert fac.json("eval", "run")["mean"] > -400


def test_a_module_is_found_from_anywhere_but_only_when_named(fac):
    run = ["--frames=2000", "task.observations=nested", "task.actions=matrix", *QUICK]
    fac("train", ODD, "--out=local", "--actors=2", *run)
    task = yaml.safe_load((fac.folder / "local/config.yaml").read_text())["task"]
    assert task == f"gym:{fac.folder}/gym_envs:Odd-v0"
    refused = fac("eval", "local", status=2)
    assert "--task" in refused.err and "may print" not in refused.err

    fac.folder /= "local"
    learner = fac.start("learner", task, "--out=apart", *run, env=ENVIRONMENT | {"FAC_PYTHON": "none"})
    assert (
        "the run's task is" in fac("actor", "--ticket=apart/ticket", "--task=gym:Pendulum-v1", status=2).err
    )
    fac("actor", "--ticket=apart/ticket", "--task=gym:../gym_envs.py:Odd-v0")
    learner.finish()
    assert fac.policy("apart") == fac.policy(".")


@pytest.mark.parametrize("flaw", ["", "ignores_seed", "remembers", "shares_generator"])
def test_repeatability_is_found_out(fac, flaw):
    assert fac.json("describe", ODD, f"task.flaw={flaw}")["repeatable"] == (not flaw)


@pytest.mark.parametrize(
    "words, reason",
    [
        ("gym:CartPole-v1", "its actions are discrete"),
        ("gym:Pendulun-v1", "Did you mean: `Pendulum`"),
        ("gym:", "neither gym:ID nor gym:MODULE:ID"),
        ("gym:no.such:Odd-v0", "finds no module 'no'"),
        ("missing.pickle", "No such file"),
        (f"{ODD} task.actions=integers", "its actions are discrete"),
        (f"{ODD} task.actions=unbounded", "'action[0]' is unbounded"),
        (f"{ODD} task.actions=dict", "needs one Box"),
        (f"{ODD} task.observations=image", "is an image"),
        (f"{ODD} task.observations=hidden_image", "'camera' is an image"),
        (f"{ODD} task.observations=text", "cannot read"),
        (f"{ODD} task.observations=huge", "from 1 to 16384"),
    ],
)
def test_what_fac_cannot_learn_is_refused_with_the_reason(fac, words, reason):
    log = fac("train", *words.split(), status=2).err
    assert reason in log and "Traceback" not in log
    assert not (fac.folder / "runs").exists()


def test_a_python_that_will_not_do_is_named(fac):
    bare = fac.folder / "bare"
    bare.write_text(f'#!/bin/sh\nexec "{sys.executable}" -IS "$@"\n')
    bare.chmod(0o755)
    for python, reason in ("no-such-python", "cannot be run"), (str(bare), "has no Gymnasium"):
        log = fac("train", "gym:Pendulum-v1", status=2, env=ENVIRONMENT | {"FAC_PYTHON": python}).err
        assert reason in log and "FAC_PYTHON" in log


@pytest.mark.parametrize(
    "flaw, shown", [("raises", "KeyError: 'the lever came off'"), ("exits", "SystemExit")]
)
def test_an_exception_shows_its_trace_and_costs_its_episode(fac, flaw, shown):
    log = fac("train", ODD, "--out=run", "--frames=4000", "--actors=1", f"task.flaw={flaw}", *QUICK).err
    assert log.count("in break_down") == 1 and shown in log
    last = fac.metrics("run")[-1]
    assert 0 < last["episodes_faulted"] < last["episodes"] / 20


def test_an_observation_of_the_wrong_size_is_not_broadcast(fac):
    log = fac("train", ODD, "--actors=1", "task.flaw=shrinks", *QUICK, status=1).err
    assert "has 1 values, and should have 2" in log


def test_a_crash_shows_pythons_trace_and_costs_its_episode(fac):
    log = fac("train", ODD, "--out=run", "--frames=800", "--actors=1", "task.flaw=crashes", *QUICK).err
    assert "Segmentation fault" in log and "in break_down" in log
    last = fac.metrics("run")[-1]
    assert 0 < last["episodes_faulted"] < last["episodes"] / 20 and last["episodes_lost"] == 0
