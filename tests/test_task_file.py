"""The language of task files, against MuJoCo's Python bindings, NumPy and mechanics."""

import json
import random
import shutil

import mujoco
import numpy as np
import pytest
import yaml

from tests.support.product import ROOT

EXAMPLE = ROOT / "examples/robot"

# A 2 kg cart on a rail, with a geared motor, and a ball that floats.
CART = """<mujoco><option timestep="0.01" gravity="0 0 0"/><worldbody>
<body name="cart"><joint name="rail" type="slide" axis="1 0 0"/><geom size="0.1" mass="2"/></body>
<body name="ball" pos="0 5 0"><freejoint/><geom size="0.1"/></body>
<body name="mark" mocap="true"/></worldbody>
<actuator><motor name="drive" joint="rail" gear="2" ctrlrange="-1 3"/></actuator></mujoco>"""


def play(fac, moves, *options, seed=0, model=CART, **sections):
    """The lines of a rollout, with the observations as one array."""
    task = dict(model="model.xml", control_period=0.04, observations=dict(t="time"), reward=dict(none="0"))
    (fac.folder / "model.xml").write_text(model)
    (fac.folder / "task.yaml").write_text(yaml.safe_dump(task | sections, sort_keys=False))
    (fac.folder / "actions.json").write_text(json.dumps(np.reshape(moves, (len(moves), -1)).tolist()))
    out = fac("rollout", "task.yaml", "--seed", seed, "--actions", "actions.json", *options).out
    lines = [json.loads(line) for line in out.splitlines()]
    return np.array([line["observation"] for line in lines]), lines[1:]


def test_quantities_and_pd_control_agree_with_mujoco_driven_by_hand(fac):
    xml = (EXAMPLE / "robot.xml").read_text().replace("implicitfast", "Euler")
    xml = xml.replace('<site name="imu"/>', '<site name="imu" pos="0.1 0.02 0" euler="0.3 0.2 1"/>')
    xml = xml.replace(
        "</sensor>", '<velocimeter site="imu"/><framelinvel objtype="xbody" objname="trunk"/></sensor>'
    )
    model = mujoco.MjModel.from_xml_string(xml)
    data = mujoco.MjData(model)
    pose = model.key_qpos[0, 7:]
    feet = [i for i in range(model.ngeom) if model.geom(i).name.endswith("_foot")]
    targets = pose + np.random.default_rng(1).uniform(-0.5, 0.5, (15, 8))
    air = np.zeros(4)
    expected = {
        "joint_position": lambda: data.qpos[7:],
        "joint_offset(rear_right_knee, front_*_hip)": lambda: (data.qpos[7:] - pose)[[7, 0, 2]],
        "joint_velocity": lambda: data.qvel[6:],
        "torque": lambda: torque,
        "sensor": lambda: data.sensordata,
        "position(trunk, imu, geom:head)": lambda: [
            *data.xpos[1],
            *data.site_xpos[0],
            *data.geom("head").xpos,
        ],
        "orientation(imu)": lambda: data.site_xmat[0].reshape(3, 3).T.ravel(),
        "gravity(imu)": lambda: data.site_xmat[0].reshape(3, 3).T @ [0, 0, -1],
        "angular_velocity(imu)": lambda: data.sensordata[:3],
        "velocity(imu)": lambda: data.sensordata[3:6],
        "world_velocity(trunk)": lambda: data.sensordata[6:],
        "velocity(trunk)": lambda: data.xmat[1].reshape(3, 3).T @ data.qvel[:3],
        "contact(*_foot)": lambda: np.isin(feet, data.contact.geom),
        "contact(*_shin)": lambda: np.isin(model.geom_bodyid[feet], model.geom_bodyid[data.contact.geom]),
        "air_time(*_foot)": lambda: air,
        "action": lambda: (target - pose) / 0.5,
    }
    seen, _ = play(
        fac,
        targets,
        model=xml,
        keyframe="stand",
        actions=dict(range=0.5, kp=6, kd=0.1, torque_limit={"*_knee": 1.5}),
        observations={f"o{i}": text for i, text in enumerate(expected)},
    )
    mujoco.mj_resetDataKeyframe(model, data, 0)
    limits = np.array([3, 1.5] * 4)
    longest_air = 0
    for target, observation in zip(targets, seen[1:], strict=True):
        for _ in range(8):
            data.ctrl = torque = np.clip(6 * (target - data.qpos[7:]) - 0.1 * data.qvel[6:], -limits, limits)
            mujoco.mj_step(model, data)
        mujoco.mj_step1(model, data)
        air = np.where(np.isin(feet, data.contact.geom), 0, air + 0.04)
        longest_air = max(longest_air, *air)
        assert observation == pytest.approx(np.concatenate([f() for f in expected.values()]), abs=1e-6)
    assert longest_air > 0.05


def test_a_robot_that_touches_itself_is_not_on_the_ground(fac):
    model = """<mujoco><worldbody><geom type="plane" size="0 0 1"/><body name="a" pos="0 0 0.09"><freejoint/>
        <geom size="0.1"/><body><joint name="j"/><geom size="0.01"/><body name="c" pos="0 0 0.14"><joint/>
        <geom size="0.05"/></body></body></body></worldbody>
        <actuator><motor joint="j" ctrlrange="-1 1"/></actuator></mujoco>"""
    seen, _ = play(fac, [0], model=model, observations=dict(a="contact(a, c)", b="self_contact(world, a, c)"))
    assert list(seen[0]) == [1, 0, 0, 1, 1]


def draw_expression(rng, depth):
    """Text that is both a task file's and Python's."""
    if depth == 0:
        return rng.choice(["v", "v.x", "v.zyx", "v[1]", "time", "pi", "2.5", "3e-1", ".5"])
    a, b = draw_expression(rng, depth - 1), draw_expression(rng, rng.randrange(depth))
    forms = """A+B|A - B|A * B|A / (2 + abs(B))|-A|(A)|(1 * (A < B))|(1 * (A > B))|min(A, B)|max(A,B)
        |sqrt(abs(A))|exp(-abs(A))|sin(A)|cos(A)|sum(A)|mean(A)|squares(A)|norm(A)
        |track(A, 1 + abs(B))|tolerance(A, -0.5, 1, 0.1 + abs(B))"""
    return rng.choice(forms.split("|")).strip().replace("A", a).replace("B", b)


def by_numpy(text, v, time):
    names = {name: getattr(np, name) for name in "abs sqrt exp sin cos sum mean pi".split()} | dict(
        v=v,
        time=time,
        min=np.minimum,
        max=np.maximum,
        squares=lambda x: np.sum(np.square(x)),
        norm=lambda x: np.linalg.norm(np.ravel(x)),
        track=lambda x, width: np.exp(-np.sum(np.square(x / width))),
        tolerance=lambda x, low, high, margin: 0.1 ** (((x - np.clip(x, low, high)) / margin) ** 2),
    )
    text = text.replace("v.zyx", "v[::-1]").replace("v.x", "v[0]")
    return np.ravel(eval(text, names))


def test_random_expressions_agree_with_numpy(fac):
    rng = random.Random(5)
    texts = [draw_expression(rng, 4) for _ in range(300)]
    fac.variant = "asan"
    seen, _ = play(
        fac,
        [0, 0],
        commands=dict(v=dict(range=[[-2, 2], [-1, 3], [-3, 1]], every=0)),
        observations=dict(v="v") | {f"o{i}": text for i, text in enumerate(texts)},
    )
    for frame, observation in enumerate(seen):
        expected = np.concatenate([by_numpy(text, observation[:3], 0.04 * frame) for text in texts])
        assert observation[3:] == pytest.approx(expected, rel=1e-9, abs=1e-9)


def test_lists_slices_and_the_past(fac):
    observations = dict(
        hidden=dict(value="7", critic_only=True),
        parts="[[1, 2, 3], 4 + [0, 1, 2]].xz[1:4]",
        before="previous(previous(1 + time))",
        mean="average(time)",
        past=dict(value="[time, -time]", history=3),
    )
    # A command that is drawn in every frame must not make the past move twice.
    seen, _ = play(fac, [0] * 4, observations=observations, commands=dict(c=dict(range=[0, 1], every=0)))
    assert seen[0] == pytest.approx([3, 4, 6, 1, 0, 0, 0, 0, 0, 0, 0, 7])
    assert seen[4] == pytest.approx([3, 4, 6, 1.08, 0.1, 0.16, -0.16, 0.12, -0.12, 0.08, -0.08, 7])


def test_noise_is_independent_and_stays_in_the_history(fac):
    noisy = dict(value="[0, 0]", noise=0.5)
    seen, _ = play(
        fac, [0] * 2000, observations=dict(a=noisy | dict(history=2), b=noisy), episode=dict(seconds=80)
    )
    assert np.array_equal(seen[1:, 2:4], seen[:-1, :2])
    assert np.cov(seen.T) == pytest.approx(0.25 * np.eye(6), abs=0.025)


def test_commands_are_redrawn_and_the_reward_is_for_the_one_that_was_seen(fac):
    seen, lines = play(
        fac,
        [0] * 2000,
        commands=dict(goal=dict(range=[[1, 2], [-4, -3], 5], every=[0.08, 0.2], zero=0.25, body="mark")),
        observations=dict(goal="goal", mark="position(mark)"),
        reward=dict(plain="-1", product=dict(a="goal.x", b="3")),
        episode=dict(seconds=80),
    )
    assert np.array_equal(seen[:, :3], seen[:, 3:])
    assert [line["reward"] for line in lines] == pytest.approx(3 * seen[:-1, 0] - 1)
    drawn = seen[seen[:, 2] != 0, :3]
    assert len(drawn) / len(seen) == pytest.approx(0.75, abs=0.06)
    assert [*drawn.min(0), *drawn.max(0)] == pytest.approx([1, -4, 5, 2, -3, 5], abs=0.03)
    assert set(np.unique(drawn[:, 0], return_counts=True)[1][1:]) <= {1, 2, 3, 4, 5}
    assert 350 < len(set(drawn[:, 0])) < 500


def test_an_episode_ends_by_a_condition_or_by_its_time(fac):
    episode = dict(seconds=0.4, end=dict(far="[0, joint_position] > 0.05"))
    _, lines = play(fac, [3] * 20, episode=episode)
    assert (len(lines), lines[-1]["terminated"], lines[-1]["truncated"]) == (5, True, False)
    _, lines = play(fac, [0] * 20, "task.episode.seconds=0.8", episode=episode)
    assert (len(lines), lines[-1]["terminated"], lines[-1]["truncated"]) == (20, False, True)


@pytest.mark.parametrize(
    ("sections", "speed"),
    [
        ({}, 0.12),
        (dict(randomise=dict(mass=dict(range=4, of="cart"))), 0.03),
        (dict(randomise=dict(mass=2, payload=dict(range=2, of="cart"))), 0.04),
        (dict(randomise=dict(gains=0.5)), 0.06),
        (dict(randomise=dict(delay=0.01)), 0.11),
        (dict(randomise=dict(delay=0.04)), 0.08),
        (dict(randomise=dict(delay=0.07)), 0.05),
        (dict(randomise=dict(delay=1)), 0),
        (dict(actions={}, randomise=dict(delay=0.04)), 0.08),  # it waits at 0, not mid-range
        (dict(actions=dict(range=0.25)), 0.03),
        (dict(actions=dict(range=1, torque_limit=0.5)), 0.03),
        (dict(actions=dict(range=1, kp=1000, kd=0)), 0.36),  # at the motor's limit, through its gear
    ],
)
def test_forces_masses_and_delays_follow_newton(fac, sections, speed):
    sections = dict(actions=dict(range=1), observations=dict(v="joint_velocity")) | sections
    assert play(fac, [1] * 3, **sections)[0][-1, 0] == pytest.approx(speed)


def test_friction_damping_and_armature_are_scaled(fac):
    model = CART.replace('axis="1 0 0"', 'axis="1 0 0" damping="10" armature="1"')
    velocity = dict(v="joint_velocity")
    for randomise, mass, damping in [(dict(damping=0.5), 3, 5), (dict(armature=3), 5, 10)]:
        seen, _ = play(fac, [1] * 10, model=model, observations=velocity, randomise=randomise)
        assert seen[-1, 0] == pytest.approx(2 / damping * (1 - np.exp(-0.4 * damping / mass)), rel=0.02)
    slope = """<mujoco><option gravity="5 0 -10" cone="elliptic"/><default><geom friction="0.2"/></default>
        <worldbody><geom name="ground" type="plane" size="0 0 1"/>
        <body pos="0 0 0.02"><joint type="slide" axis="1 0 0" name="x"/>
        <joint type="slide"/><geom name="sled" type="box" size="0.2 0.2 0.02"/></body></worldbody>
        <actuator><motor joint="x" ctrlrange="-1 1"/></actuator></mujoco>"""
    paired = slope.replace(
        "<act", '<contact><pair geom1="ground" geom2="sled" friction="0.2 0.2"/></contact><act'
    )
    for model in (slope, paired):
        seen, _ = play(fac, [0] * 50, model=model, observations=velocity, randomise=dict(friction=1.5))
        assert seen[-1, 0] == pytest.approx(2 * (5 - 10 * 0.3), rel=0.05)


def test_a_pair_follows_either_of_its_geoms(fac):
    model = """<mujoco><option gravity="5 0 -10" cone="elliptic"/><worldbody>
        <geom name="ground" type="plane" size="0 0 1"/>
        <body pos="0 0 0.02"><joint type="slide" axis="1 0 0" name="x"/>
        <joint type="slide"/><geom name="sled" type="box" size="0.2 0.2 0.02"/></body></worldbody>
        <contact><pair geom1="sled" geom2="ground" friction="0.2 0.2"/></contact>
        <actuator><motor joint="x" ctrlrange="-1 1"/></actuator></mujoco>"""
    for of in "sled", "ground", ["sled", "ground"]:
        friction = dict(friction=dict(range=1.5, of=of))
        seen, _ = play(fac, [0] * 50, model=model, observations=dict(v="joint_velocity"), randomise=friction)
        assert seen[-1, 0] == pytest.approx(2 * (5 - 10 * 0.3), rel=0.05)


@pytest.mark.parametrize("actions", [dict(range=1), dict(range=1, kp=1000, kd=0)])
@pytest.mark.parametrize("factor", [1, 2])
def test_a_motors_own_damping_and_armature_and_its_joints_limit_count(fac, actions, factor):
    def cart(factor):
        xml = CART.replace('gear="2"', f'gear="2" damping="{factor}" armature="{factor}"')
        return xml.replace('axis="1 0 0"', 'axis="1 0 0" actuatorfrcrange="-1.5 1.5"')

    seen, _ = play(
        fac,
        [1] * 5,
        model=cart(1),
        actions=actions,
        observations=dict(v="joint_velocity", torque="torque"),
        randomise=dict(damping=factor, armature=factor),
    )
    model = mujoco.MjModel.from_xml_string(cart(factor))
    data = mujoco.MjData(model)
    data.ctrl = 1
    mujoco.mj_step(model, data, 20)
    assert seen[-1] == pytest.approx([data.qvel[0], data.qfrc_actuator[0]])


def test_an_average_is_over_the_commands_that_were_seen(fac):
    commands = dict(c=dict(range=[0, 1], every=0.08))
    seen, _ = play(fac, [0] * 9, commands=commands, observations=dict(c="c", mean="average(c)"))
    assert seen[1:, 1] == pytest.approx(np.cumsum(seen[:-1, 0]) / np.arange(1, 10))


def test_pushes_come_when_due_from_all_sides(fac):
    push = dict(range=[1, 2], every=0.08)
    seen, _ = play(fac, [0] * 250, observations=dict(v="world_velocity(ball)"), randomise=dict(push=push))
    kicks = np.diff(seen, axis=0).round(9)
    assert not kicks[1::2].any() and not kicks[0].any() and not kicks[:, 2].any()
    sizes = np.linalg.norm(kicks[2::2], axis=1)
    assert (sizes.min(), sizes.max()) == pytest.approx((1, 2), abs=0.05)
    assert np.abs(kicks[2::2].mean(0)).max() < 0.3


BASE = """model: robot.xml
keyframe: stand
control_period: 0.02
actions: {range: 0.5, kp: 6, kd: 0.1}
commands: {speed: [0, 1]}
observations:
  joints: joint_position
reward:
  pace: velocity(imu).x
"""

MISTAKES = [
    ("reward:", "rewards:", ":8: unknown key 'rewards' in the task file; the nearest is 'reward'"),
    ("kp:", "kpp:", ":4: unknown key 'kpp' in actions; the nearest is 'kp'"),
    ("stand", "stnad", ":2: the model has no keyframe 'stnad'; the nearest is 'stand'"),
    ("(imu)", "(trunc)", ":9: the model has no body or site or geom 'trunc'; the nearest is 'trunk'"),
    ("velocity(", "velocty(", ":9: unknown name 'velocty'; the nearest is 'velocity'"),
    (").x", ").x - sped", ":9: unknown name 'sped'; the nearest is 'speed'"),
    ("joint_position", "sensor(giro)", ":7: the model has no sensor 'giro'; the nearest is 'gyro'"),
    ("joint_position", "{value: min(1, 2)}", ":7: between { and }, a value with a comma in it needs quotes"),
    ("joint_position", "[1, 2]", ":7: an expression that starts with '[' needs quotes"),
    ("joint_position", "{value: time, critic_only: true}", ":6: every observation is for the critic only"),
    ("joint_position", "{value: time, history: 2.5}", ":7: history must be a whole number"),
    ("joint_position", "{value: orientation(*), history: 1000}", ":7: a task may have at most 16384"),
    (").x", ")", ":9: pace must be one number, not 3; reduce it with"),
    (").x", ") - joint_position", ":9: '-' cannot pair 3 numbers with 8"),
    (").x", ")[3]", ":9: this value has 3 numbers"),
    (").x", ").w", ":9: '.w' is not a choice of axes"),
    (").x", ").x ** 2", ":9: there are no powers"),
    (").x", ").x < 1 < 2", ":9: comparisons do not chain"),
    (").x", ").x 2", ":9: expected an operator before '2'"),
    ("velocity(imu).x", "track(time)", ":9: track is written track(error, width)"),
    ("velocity(imu).x", "(" * 100000, ":9: nested more than 32 deep"),
    ("velocity(imu).x", "[" * 100000, ":9: nested more than 8 deep"),
    ("speed: [0, 1]", "time: [0, 1]", ":5: the name 'time' is taken"),
    ("[0, 1]", "[1, 0]", ":5: speed must be [low, high], and 1 is above 0"),
    ("0.02", "0,02", ":3: control_period must be a number"),
    ("0.02", "0.012", ":3: control_period must be from 1 to 10000 whole steps of physics"),
    ("control_period: 0.02", "", ":1: the task file needs 'control_period'"),
    ("range: 0.5", "range: [1, 2]", ":4: range has 2 numbers for 8 actions"),
    ("kp: 6", "of: front*, kp: {rear*: 6}", ":4: kp is for actions only, and 'of' leaves out 'rear*'"),
    ("kp: 6", "kp: 6, of: [front*, '*hip']", ":4: the actuator 'front_left_hip' is named twice"),
    ("reward:", "randomise: {mass: {range: 2, of: [trunk, t*]}}\nreward:", "body 'trunk' is named twice"),
    (", kd: 0.1", "", ":4: PD control of 'front_left_hip' needs both kp and kd"),
    ("reward:", "observations:", ":8: 'observations' was already set on line 6"),
    ("reward:", "training: {gama: 0.9}\nreward:", ":8: unknown setting 'gama'; the nearest is 'gamma'"),
    ("reward:", "randomize: {}\nreward:", "the nearest is 'randomise'"),
    ("  pace", "\tpace", ":9: not valid YAML"),
    ("robot.xml", "robt.xml", "robt.xml: No such file"),
    ("model: robot.xml", "format: 2", ":1: this is format 2"),
    ("model: robot.xml", "task: cheetah-run", "goes after --config"),
]


def refusal(fac, text, *options, edit=lambda xml: xml):
    fac.variant = "asan"
    (fac.folder / "robot.xml").write_text(edit((EXAMPLE / "robot.xml").read_text()))
    (fac.folder / "task.yaml").write_text(text)
    message = fac("train", "task.yaml", "--frames", 1, *options, status=2).err
    assert not (fac.folder / "runs").exists() and not (fac.folder / "MUJOCO_LOG.TXT").exists()
    return message


@pytest.mark.parametrize(("old", "new", "message"), MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_names_its_line(fac, old, new, message):
    assert message in refusal(fac, BASE.replace(old, new, 1))


def test_a_mistaken_option_names_the_nearest(fac):
    assert "task.reward.pase: reward has no 'pase'; the nearest is 'pace'" in refusal(
        fac, BASE, "task.reward.pase=0"
    )
    assert "task.actions.kp: kp must be a number" in refusal(fac, BASE, "task.actions.kp=hard")


def test_a_faulty_model_is_refused_with_the_cure(fac):
    def without_actuators(xml):
        return xml[: xml.index("<actuator>")] + xml[xml.index("<sensor>") :]

    message = refusal(fac, BASE, edit=without_actuators)
    assert "task.yaml:1: robot.xml has no actuators; add one" in message
    plain = BASE.replace("actions: {range: 0.5, kp: 6, kd: 0.1}\n", "")
    message = refusal(fac, plain, edit=lambda xml: xml.replace('ctrlrange="-3 3"', ""))
    assert "'front_left_hip' has no range; give its actuator a ctrlrange" in message
    message = refusal(fac, BASE, edit=lambda xml: xml.replace("<freejoint/>", '<freejoint colour="red"/>'))
    assert "unrecognized attribute: 'colour'" in message and "line 26" in message
    message = refusal(fac, BASE, edit=lambda xml: xml.replace('size="0.014" mass="0.1"', 'size="0"'))
    assert "size 0 must be positive" in message
    (fac.folder / "more.xml").write_text("<mujoco><size nkey='2'/></mujoco>")
    include = f'<include file="{fac.folder}/more.xml"/><default>'
    assert "relative paths" in refusal(fac, BASE, edit=lambda xml: xml.replace("<default>", include, 1))


def test_a_task_file_reads_the_same_however_it_was_saved(fac):
    (fac.folder / "actions.json").write_text(json.dumps([[0.5, -1.5] * 4] * 20))
    clean = fac("rollout", EXAMPLE / "task.yaml", "--actions", "actions.json").out
    folder = fac.folder / "mes tâches"
    (folder / "modèle 1").mkdir(parents=True)
    text = (EXAMPLE / "task.yaml").read_text().replace("0.002 *", "2e-3 *").replace("0.04", "4E-2")
    text = text.replace("robot.xml", "modèle 1/mon robot.xml").replace("\n", "\r\n")
    (folder / "modèle 1/mon robot.xml").write_bytes(
        (EXAMPLE / "robot.xml").read_text().replace("\n", "\r\n").encode("utf-8-sig")
    )
    for encoding in ("utf-8-sig", "utf-16"):
        (folder / "Tâche 1.YML").write_bytes(text.encode(encoding))
        assert fac("rollout", "mes tâches/Tâche 1.YML", "--actions", "actions.json").out == clean
    shutil.move(folder / "Tâche 1.YML", folder / "real.yaml")
    (fac.folder / "link.yaml").symlink_to(folder / "real.yaml")
    assert fac("rollout", "link.yaml", "--actions", "actions.json").out == clean


@pytest.mark.parametrize("folder", ["plain", "back\\slash"])
def test_a_models_paths_may_leave_its_folder_and_come_back(fac, folder):
    fac.variant = "asan"
    home = fac.folder / folder / "robots/cart"
    (home / "meshes").mkdir(parents=True)
    (home / "meshes/fin.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n")
    assets = '<compiler meshdir="../../robots/cart/meshes"/><asset><mesh file="fin.obj"/></asset><worldbody>'
    (home / "cart.xml").write_text(CART.replace("<worldbody>", assets))
    task = dict(
        model="../cart/cart.xml", control_period=0.04, observations=dict(t="time"), reward=dict(r="0")
    )
    (home / "a\\b.yaml").write_text(yaml.safe_dump(task))
    assert fac.json("describe", home / "a\\b.yaml")["actions"][0]["name"] == "drive"
