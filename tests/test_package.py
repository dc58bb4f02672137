"""The Python package: fac.make, fac.load and fac.train."""

import copy
import ctypes
import json
import pickle
import signal
import subprocess
import sys
import textwrap

import fac as package
import gymnasium
import mujoco
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from tests.support.gym_envs import Odd
from tests.support.plugins import EXAMPLE, QUICK, build_plugin
from tests.support.product import ENVIRONMENT, ROOT, children, running, wait_until

SETTINGS = dict(word.split("=") for word in QUICK) | dict(actors=1)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def play(policy, env, seed, **options):
    observation, total, over = env.reset(seed=seed, **options)[0], 0.0, False
    while not over:
        action = policy(observation)
        for _ in range(policy.action_repeat):
            observation, reward, *ends, _ = env.step(action)
            total, over = total + reward, any(ends)
    return total


@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric and normalized)")
@pytest.mark.filterwarnings("error")
def test_every_task_passes_gymnasiums_checker(fac):
    puck = build_plugin(EXAMPLE, fac.folder / "puck.so")
    for task in [puck, *(task["name"] for task in fac.json("tasks"))]:
        with package.make(task) as env:
            check_env(env)


def test_a_made_task_plays_as_the_program_does(fac):
    actions = np.random.default_rng(0).uniform(-1, 1, (10, 6))
    (fac.folder / "actions.json").write_text(json.dumps(actions.tolist()))
    out = fac("rollout", "cheetah-run", "--seed=5", "--actions=actions.json", "task.time_limit=0.1").out
    first, *frames = map(json.loads, out.splitlines())
    env = pickle.loads(pickle.dumps(package.make("cheetah_run", time_limit=0.1)))
    assert env.reset(seed=5)[0].tolist() == first["observation"]
    for action, frame in zip(actions, frames, strict=True):
        observation, *rest, _ = env.step(action)
        assert [observation.tolist(), *rest] == [
            frame[key] for key in ("observation", "reward", "terminated", "truncated")
        ]
    assert frames[-1]["truncated"]


def test_a_made_task_gives_metrics_and_keeps_the_critics_part_apart(tmp_path):
    env = package.make(build_plugin(EXAMPLE, tmp_path / "puck.so"), draught=0)
    assert env.reset(seed=1)[0].shape == (6,)
    while not (result := env.step([2, 2]))[2]:
        assert result[4]["fell"] == 0
    assert result[4]["fell"] == 1 and result[4]["critic_observation"].tolist() == [0, 0]


def test_misuse_of_a_made_task_is_an_exception():
    with pytest.raises(ValueError, match="the nearest is 'cheetah-run'"):
        package.make("cheeta-run")
    with pytest.raises(ValueError, match="task.time_limit"):
        package.make("cheetah-run", time_limt=1)
    env = package.make("cartpole-swingup")
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([0])
    env.reset()
    with pytest.raises(ValueError, match="has 2 values"):
        env.step([0, 0])
    with pytest.raises(RuntimeError, match="diverged"):
        env.step([np.nan])
    env.close()
    with pytest.raises(gymnasium.error.ClosedEnvironmentError):
        env.reset()


def test_a_made_task_leaves_the_users_own_mujoco_its_errors_and_warnings():
    package.make("cartpole-swingup").reset()
    model = mujoco.MjModel.from_xml_string(
        "<mujoco><worldbody><body><joint/><geom size='1'/></body></worldbody></mujoco>"
    )
    data = mujoco.MjData(model)
    with pytest.raises(mujoco.FatalError):
        mujoco.mj_stateSize(model, -1)
    warnings = []
    mujoco.set_mju_user_warning(warnings.append)
    data.qpos[0] = np.nan
    mujoco.mj_step(model, data)
    mujoco.set_mju_user_warning(None)
    assert "QPOS" in warnings[0]


def test_a_loaded_policy_gets_the_programs_return(fac):
    run = ROOT / "tests/formats/1"
    for member in 0, 1:
        policy = package.load(run, member, dtype=float)
        expected = fac.json("eval", run, "--episodes=1", "--seed=4", "--member", member)["mean"]
        assert play(policy, package.make(policy.task), 4) == pytest.approx(expected, rel=1e-12)

    size = package.make(policy.task).observation_space.shape[0]
    batch = np.random.default_rng(0).normal(size=(5, size))
    assert np.array_equal(copy.deepcopy(policy)(batch), [policy(row) for row in batch])
    for bad, reason in (batch[0, 1:], "should have"), (batch[0] * np.nan, "not finite"), ({}, "lacks"):
        with pytest.raises(ValueError, match=reason):
            policy(bad)
    with pytest.raises(ValueError, match="member must be"):
        package.load(run, 2)
    with pytest.raises(ValueError, match="No such file"):
        package.load("nowhere")


def test_a_trained_policy_takes_its_environments_own_observations(fac):
    options = dict(observations="nested", actions="matrix")
    policy = package.train(lambda **given: Odd(**given), task_options=options, frames=1, **SETTINGS)
    saved = fac.folder / policy.path / "environment.pickle"
    assert saved.stat().st_mode & 0o777 == 0o600
    expected = fac.json("eval", policy.path, "--task", saved, "--episodes=1", "--seed=4")["mean"]
    assert play(package.load(policy.path, dtype=float), Odd(**options), 4) == expected

    env = Odd(**options)
    action = policy(env.reset(seed=0)[0])
    assert action.dtype == np.float32 and env.action_space.contains(action)


def test_options_keep_their_types_and_a_switch_may_be_a_bool():
    class Switch(gymnasium.Env):
        observation_space, action_space = gymnasium.spaces.Discrete(2), gymnasium.spaces.Box(-1, 1, (1,))

        def __init__(self, **options):
            assert options == dict(version="2", word="None", nothing=None, gain=2)

        def reset(self, *, seed=None, options=None):
            return False, {}

        def step(self, action):
            assert self.action_space.contains(action)
            return True, 0, False, True, {}

    options = dict(version="2", word="None", nothing=None, gain=2)
    policy = package.train(Switch, task_options=options, frames=1, **SETTINGS)
    assert policy(True) == policy([0.0, 1.0]) != policy(False)
    env = package.make(f"{policy.path}/environment.pickle", **options)
    assert [env.reset()[0].tolist(), env.step([5])[0].tolist()] == [[1, 0], [0, 1]]
    for make_env in Switch, "gym:Pendulum-v1":
        with pytest.raises(ValueError, match="task.M and task.m count as one"):
            package.train(make_env, task_options=dict(M=1, m=2))


def test_bad_input_to_train_is_an_exception_that_leaves_nothing(fac):
    with pytest.raises(ValueError, match="its actions are discrete"):
        package.train(lambda: gymnasium.make("CartPole-v1"), out="run")
    with pytest.raises(ValueError, match="vector of environments"):
        package.train(lambda: gymnasium.make_vec("Pendulum-v1"), out="run")
    with pytest.raises(ValueError, match="the nearest is 'gamma'"):
        package.train(Odd, out="run", gama=0.9)
    with pytest.raises(TypeError, match="needs a function"):
        package.train(Odd(), out="run")
    assert not list(fac.folder.iterdir())

    package.train("cartpole-swingup", out="run", frames=1, **SETTINGS)
    before = {path: path.read_bytes() for path in fac.folder.glob("run/*") if path.is_file()}
    with pytest.raises(ValueError, match="already holds a run"):
        package.train(Odd, out="run")
    assert before == {path: path.read_bytes() for path in fac.folder.glob("run/*") if path.is_file()}


SCRIPT = f"""
    import fac, gymnasium, numpy as np

    class Own(gymnasium.Env):
        observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,))
        def reset(self, seed=None, options=None):
            return np.zeros(1, np.float32), {{}}
        def step(self, action):
            return action, float(action[0]), False, False, {{}}

    gymnasium.register("Own-v0", Own, max_episode_steps=10)
    try:
        fac.train(lambda: gymnasium.make("Own-v0"), out="run", frames=1e9, log_every=500, **{SETTINGS})
    except KeyboardInterrupt:
        print("interrupted at", fac.load("run").frames)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_scripts_own_class_trains_until_the_script_is_stopped(fac, number):
    environment = ENVIRONMENT | {"PYTHONPATH": str(ROOT / "build/lib/fac/python")}
    script = subprocess.Popen(
        [sys.executable, "-c", textwrap.dedent(SCRIPT)],
        env=environment,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    fac.started.append(script)
    fac.wait_for_frames("run", 2000)
    (learner,) = children(script)
    script.send_signal(number)
    out = script.communicate()[0]
    wait_until(lambda: not running(learner))
    assert package.load("run").frames >= 2000
    assert (b"interrupted" in out) == (number == signal.SIGINT)


def test_the_packages_structures_are_the_headers(tmp_path):
    from fac import _binding, _plugin

    structures = {
        f"Fac{name}": getattr(_plugin, name)
        for name in "Observation Action Description Option Reset Frame Error".split()
    }
    structures |= dict(FacPlugin=_plugin.Table, Error=_binding.Error)
    checks = [f"FAC_PLUGIN_VERSION == {_plugin.VERSION}"]
    for name, structure in structures.items():
        checks.append(f"sizeof({name}) == {ctypes.sizeof(structure)}")
        checks += [f"offsetof({name}, {f}) == {getattr(structure, f).offset}" for f, _ in structure._fields_]
    includes = [f"#include <{name}>" for name in ("stddef.h", "fac/plugin.h", "common/error.h")]
    (tmp_path / "layout.c").write_text("\n".join(includes + [f'_Static_assert({c}, "{c}");' for c in checks]))
    assert build_plugin(tmp_path / "layout.c", tmp_path / "layout.so").exists()


def test_a_run_that_keeps_failing_resumes_with_a_mended_function_after_a_move(fac):
    with pytest.raises(RuntimeError, match="the lever came off"):
        package.train(lambda: Odd(flaw="keeps_raising"), resume="run", frames=3000, **SETTINGS)
    saved = (fac.folder / "run").rename("moved") / "environment.pickle"
    before = saved.read_bytes()
    with pytest.raises(ValueError, match="gamma"):
        package.train(Odd, resume="moved", gamma=0.5)
    assert saved.read_bytes() == before
    assert package.train(Odd, resume="moved", actors=1).frames >= 3000
