"""The built-in tasks against dm_control itself."""

import json
import os

import numpy as np
import pytest
import safetensors

os.environ["MUJOCO_GL"] = "disable"
import mujoco
from dm_control import suite

TASKS = ["cartpole-swingup", "cheetah-run", "hopper-hop", "walker-walk"]


def load(task, seed):
    return suite.load(*task.split("-"), task_kwargs=dict(random=seed))


def flat(timestep):
    return np.concatenate([np.ravel(value) for value in timestep.observation.values()])


def assert_close(got, expected):
    np.testing.assert_allclose(got, expected, rtol=1e-6, atol=1e-6)


def compare_episode(fac, task, seed, act):
    """Plays dm_control's episode with act(observation), then fac's with the same actions. Returns the return.

    Both load the same MuJoCo, so their states stay the same throughout, and no step needs to be set up anew.
    """
    environment = load(task, seed)
    steps, actions = [environment.reset()], []
    while not steps[-1].last():
        actions.append(np.asarray(act(flat(steps[-1])), float).tolist())
        steps.append(environment.step(actions[-1]))
    (fac.folder / "actions.json").write_text(json.dumps(actions))
    lines = [
        json.loads(line)
        for line in fac("rollout", task, "--seed", seed, "--actions", "actions.json").out.splitlines()
    ]

    assert len(lines) == len(steps) == 1001
    assert list(lines[0]) == ["observation"]
    assert_close([line["observation"] for line in lines], [flat(step) for step in steps])
    assert_close([line["reward"] for line in lines[1:]], [step.reward for step in steps[1:]])
    assert [line["truncated"] for line in lines[1:]] == [step.last() for step in steps[1:]]
    assert not any(line["terminated"] for line in lines[1:])
    return sum(step.reward for step in steps[1:])


@pytest.mark.parametrize("task", TASKS)
def test_resets_and_whole_episodes_match(fac, task):
    size, random = load(task, 0).action_spec().shape, np.random.default_rng(0)
    # Some actions are out of range, as a user's may be.
    returns = [
        compare_episode(fac, task, seed, lambda _: random.uniform(-1.2, 1.2, size))
        for seed in (0, 1, 2, 12345, 2**32 - 1)
    ]
    assert max(returns) > 0


def numpy_policy(path):
    """The best member, made from what the policy file says of itself."""
    with safetensors.safe_open(path, "numpy") as file:
        about = json.loads(file.metadata()["policy"])
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    centre, scale = (
        np.array([action[key] for action in about["description"]["actions"]]) for key in ("centre", "scale")
    )

    def decide(observation):
        x = (observation - tensors["normaliser.mean"]) * tensors["normaliser.scale"]
        for i, layer in enumerate(about["layers"]):
            x = (
                x @ tensors[f"layers.{i}.weight"][about["best_member"]]
                + tensors[f"layers.{i}.bias"][about["best_member"]]
            )
            x = x / np.sqrt(np.mean(x * x) + 1e-5) if layer["norm"] == "rms" else x
            x = np.tanh(x) if layer["activation"] == "tanh" else np.maximum(x, 0)
        return centre + scale * x

    held = []

    def act(observation):
        held.extend([] if held else [decide(observation)] * about["action_repeat"])
        return held.pop()

    return act, about


@pytest.mark.parametrize(
    ("task", "least"),
    [("cartpole-swingup", 400), ("cheetah-run", 200), ("walker-walk", 300), ("hopper-hop", 0)],
)
def test_a_short_run_learns_a_policy_that_works_in_dm_control(fac, task, least):
    fac("train", task, "--frames", "100k", "--out", "run")
    act, about = numpy_policy(fac.folder / "run/policy.safetensors")
    report = fac.json("eval", "run", "--episodes", 3, "--seed", 5)
    returns = [compare_episode(fac, task, seed, act) for seed in report["seeds"]]
    assert report["seeds"][0] == 5
    assert min(report["mean"], np.mean(returns), fac.metrics("run")[-1]["eval_return"]) >= least

    environment = load(task, 0)
    description = about["description"]
    assert description["control_period"] == environment.control_timestep()
    fields = [(name, int(np.prod(spec.shape))) for name, spec in environment.observation_spec().items()]
    assert [(field["name"], field["size"]) for field in description["observations"]] == fields


def test_the_list_of_tasks_and_the_version(fac):
    shapes = [(load(task, 0), task) for task in TASKS]
    assert fac.json("tasks") == [
        dict(name=task, observations=len(flat(env.reset())), actions=env.action_spec().shape[0])
        for env, task in shapes
    ]
    assert f"MuJoCo {mujoco.__version__}\n" in fac("--version").out
