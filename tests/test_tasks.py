"""The built-in tasks against dm_control itself."""

import json
import subprocess

import numpy as np
import pytest
import safetensors

from tests.support.control_suite import TASKS, flat, load, mujoco, put_near_goal, state
from tests.support.product import PATIENCE, program

SEEDS = [0, 1, 2, 12345, 2**32 - 1]
TRUNCATED = 1  # of EpisodeEnd


def assert_close(got, expected):
    np.testing.assert_allclose(got, expected, rtol=1e-6, atol=1e-6)


def assert_describes(description, environment):
    assert description["control_period"] == pytest.approx(environment.control_timestep())
    fields = [(name, int(np.prod(spec.shape))) for name, spec in environment.observation_spec().items()]
    assert [(field["name"], field["size"]) for field in description["observations"]] == fields
    model = environment.physics.model
    for i, action in enumerate(description["actions"]):
        assert action["name"] == model.id2name(i, "actuator")
        assert_close(action["centre"] + action["scale"] * np.array([-1, 1]), model.actuator_ctrlrange[i])


def compare_episode(fac, task, environment, seed, act, frames=1000):
    """Plays dm_control's episode with act(observation), then fac's with the same actions. Returns the return.

    Both load the same MuJoCo, so their states stay the same throughout, and no step needs to be set up anew.
    """
    environment.task.random.seed(seed)
    steps, actions = [environment.reset()], []
    for _ in range(frames):
        actions.append(np.asarray(act(flat(steps[-1])), float).tolist())
        steps.append(environment.step(actions[-1]))
    (fac.folder / "actions.json").write_text(json.dumps(actions))
    lines = [
        json.loads(line)
        for line in fac("rollout", task, "--seed", seed, "--actions", "actions.json").out.splitlines()
    ]

    assert len(lines) == len(steps)
    assert list(lines[0]) == ["observation"]
    assert_close([line["observation"] for line in lines], [flat(step) for step in steps])
    assert_close([line["reward"] for line in lines[1:]], [step.reward for step in steps[1:]])
    assert [line["truncated"] for line in lines[1:]] == [step.last() for step in steps[1:]]
    assert not any(line["terminated"] for line in lines[1:])
    return sum(step.reward for step in steps[1:])


def record(task, environment, seed, frames, given, expected):
    """Plays dm_control with random actions, and moves it near its goal ten times. Returns the rewards."""
    random, spec, physics = np.random.default_rng(seed), environment.action_spec(), environment.physics
    environment.task.random.seed(seed)
    given.append([seed, frames])
    expected.append(flat(environment.reset()))
    nearness, gap, rewards = [0, 0.01, 0.03, 0.1, 0.3, 0, 0.02, 0.06, 0.2, 0.8], frames // 10 or 1, []
    for frame in range(frames):
        if frame % gap == gap - 1:
            put_near_goal(task, physics, random, nearness[frame // gap])
        # Some actions are out of range, as a user's may be, and some are gentle enough for the reward.
        action = random.choice([0.1, 1.2]) * random.uniform(spec.minimum, spec.maximum)
        given += [state(physics), action]
        step = environment.step(action)
        expected += [flat(step), [step.reward, TRUNCATED * step.last()]]
        rewards.append(step.reward)
    return rewards


def compare_steps(task, environment, episodes, *options, variant="release"):
    """Each of fac's steps starts from dm_control's state. `episodes` are pairs of a seed and a length."""
    given, expected = [], []
    rewards = [
        reward for episode in episodes for reward in record(task, environment, *episode, given, expected)
    ]
    done = subprocess.run(
        [*program("task-driver", variant), task, *options],
        input=np.concatenate(given, dtype=float).tobytes(),
        capture_output=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stderr
    got, expected = np.frombuffer(done.stdout), np.concatenate(expected)
    assert_close(got, expected)
    return np.array(rewards), np.max(np.abs(got - expected) / (1 + np.abs(expected)))


def numpy_fuses():
    """On some CPUs NumPy's norm rounds otherwise, and the last bit of a reset's quaternion grows."""
    quaternions = np.random.default_rng(0).normal(size=(100, 4))
    return any(np.linalg.norm(q) != np.sqrt(sum(q * q)) for q in quaternions)


@pytest.mark.parametrize("task", TASKS)
def test_a_task_matches_dm_control(fac, task, pytestconfig):
    thorough = pytestconfig.getoption("thorough")
    environment = load(task, 0)
    episodes = [(seed, 1000 if thorough else 20) for seed in SEEDS]
    # More resets, for the branches that are seldom taken.
    rewards, error = compare_steps(task, environment, episodes + [(seed, 0) for seed in range(100, 130)])
    print(f"\n{task}: error {error:.1e}; rewards from {rewards.min():.2f} to {rewards.max():.2f}")
    assert rewards.max() > 0.9 and np.ptp(rewards) > 0.2

    # Left to itself it does not drift, since the physics has the very same bits.
    random, spec = np.random.default_rng(0), environment.action_spec()
    frames = 200 if task.startswith("dog") and not thorough else 1000
    if task.startswith(("fish", "humanoid", "quadruped")) and numpy_fuses():
        frames = 10
    for seed in SEEDS if thorough else SEEDS[:1]:
        compare_episode(
            fac, task, environment, seed, lambda _: random.uniform(spec.minimum, spec.maximum), frames
        )

    assert_describes(fac.json("describe", task), environment)
    sizes = dict(name=task, observations=len(flat(environment.reset())), actions=spec.shape[0])
    assert sizes in fac.json("tasks")


@pytest.mark.parametrize("task", ["dog-walk", "finger-spin", "quadruped-run", "swimmer-swimmer6"])
def test_the_model_with_its_visuals_plays_the_same_under_the_sanitizers(task):
    compare_steps(task, load(task, 0), [(3, 20)], "visuals", variant="asan")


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
    fac("train", task, "--frames", "100k" if least else "16k", "--out", "run")
    act, about = numpy_policy(fac.folder / "run/policy.safetensors")
    report = fac.json("eval", "run", "--episodes", 3, "--seed", 5)
    environment = load(task, 0)
    returns = [compare_episode(fac, task, environment, seed, act) for seed in report["seeds"]]
    assert report["seeds"][0] == 5
    assert min(report["mean"], np.mean(returns), fac.metrics("run")[-1]["eval_return"]) >= least
    assert_describes(about["description"], environment)


def test_the_list_of_tasks_and_the_version(fac):
    assert len(TASKS) == 34
    assert sorted(task["name"] for task in fac.json("tasks")) == TASKS
    assert f"MuJoCo {mujoco.__version__}\n" in fac("--version").out
