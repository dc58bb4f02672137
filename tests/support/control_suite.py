"""dm_control's tasks, and states of them that earn reward, which random actions seldom reach."""

import os

import numpy as np
import scipy.optimize

os.environ["MUJOCO_GL"] = "disable"
import mujoco
from dm_control import suite

EXTRA = [("quadruped", "walk"), ("quadruped", "run")] + [
    ("dog", task) for task in "stand walk trot run".split()
]
TASKS = sorted(f"{domain}-{task}" for domain, task in [*suite.BENCHMARKING, *EXTRA])

# The speed that earns the whole reward, and the joint that has it.
SPEEDS = {
    "cheetah-run": (10, "rootx"),
    "hopper-hop": (2, "rootx"),
    "walker-walk": (1, "rootx"),
    "walker-run": (8, "rootx"),
    "humanoid-stand": (0.5, "root"),
    "humanoid-walk": (1, "root"),
    "humanoid-run": (10, "root"),
    "quadruped-walk": (0.5, "root"),
    "quadruped-run": (5, "root"),
    "dog-walk": (1, "root"),
    "dog-trot": (3, "root"),
    "dog-run": (9, "root"),
    "finger-spin": (-20, "hinge"),
}

# What is zero at the goal, and the joints that can make it so.
GOALS = {
    "ball_in_cup-catch": (lambda physics: physics.ball_to_target(), slice(2, 4)),
    "finger-turn": (lambda physics: physics.to_target(), slice(2, 3)),
    "fish-swim": (lambda physics: physics.mouth_to_target(), slice(0, 3)),
    "manipulator": (
        lambda physics: np.subtract(*physics.named.data.xpos[["ball", "target_ball"]]),
        slice(8, 10),
    ),
    "reacher": (lambda physics: physics.finger_to_target(), slice(0, 2)),
    "swimmer": (lambda physics: physics.nose_to_target(), slice(0, 2)),
}


def load(task, seed):
    return suite.load(*task.split("-"), task_kwargs=dict(random=seed))


def flat(timestep):
    return np.concatenate([np.ravel(value) for value in timestep.observation.values()])


def state(physics):
    """As tests/support/task_driver.c takes it."""
    data = physics.data
    return np.concatenate([data.qpos, data.qvel, data.act, data.qacc_warmstart])


def reach(physics, miss, joints, random):
    def error(positions):
        physics.data.qpos[joints] = positions
        mujoco.mj_step1(physics.model.ptr, physics.data.ptr)
        return miss(physics)

    start = random.uniform(-1, 1, joints.stop - joints.start)
    error(scipy.optimize.least_squares(error, start).x)


def put_near_goal(task, physics, random, nearness):
    """At a nearness of 0 the state earns about all the reward. Further ones are on the reward's slopes."""
    model, data = physics.model.ptr, physics.data.ptr
    data.qpos, data.qvel, data.act = model.qpos0, 0, 0
    if task.startswith("finger"):
        data.qpos[0] = 1.8  # out of the spinner's way
    for name, (miss, joints) in GOALS.items():
        if task.startswith(name):
            reach(physics, miss, joints, random)
    if task in SPEEDS:
        speed, joint = SPEEDS[task]
        data.joint(joint).qvel[0] = speed * (random.uniform(-0.5, 3) if nearness else 1.3)
    # Only hinges are turned in what has a floor, so as not to bury it.
    on_floor = task.startswith(("cheetah", "dog", "hopper", "humanoid", "quadruped", "walker"))
    moved = model.jnt_type[model.dof_jntid] == mujoco.mjtJoint.mjJNT_HINGE if on_floor else 1
    mujoco.mj_integratePos(model, data.qpos, moved * random.normal(size=model.nv), nearness)
    mujoco.mj_step1(model, data)
