"""Runs of a task file: what actors need, what the folder keeps, and what the export says."""

import json
import shutil
import subprocess

import numpy as np
import onnx
import yaml
import zmq

from tests.support.product import ROOT, Product, wait_until
from tests.test_wire import Peer

EXAMPLE = ROOT / "examples/robot"
SMALL = "actor_hidden=32 critic_hidden=32 sa_code=16 probes=8 batch=64 envs=4 threads=1".split()
BRIEF = [*SMALL, "warmup_frames=500", "task.episode.seconds=3", "task.randomise.push.widen=2k"]


def copy_example(fac):
    """With a mesh in a folder beside it, large enough to travel in several parts."""
    folder = fac.folder / "mon robot é/tâche"
    shutil.copytree(EXAMPLE, folder)
    corners = "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    (folder.parent / "fin.obj").write_text(f"# {'.' * 97}\n" * 25000 + corners)
    xml = (folder / "robot.xml").read_text().replace("<asset>", '<asset><mesh file="../fin.obj"/>')
    xml = xml.replace("<freejoint/>", '<freejoint/><geom type="mesh" mesh="fin" mass="0.05"/>')
    (folder / "robot.xml").write_text(xml)
    return folder / "task.yaml"


def test_the_example_learns_with_an_actor_in_an_empty_folder(fac):
    task = copy_example(fac)
    settings = "actor_hidden=32 critic_hidden=64 sa_code=32 probes=8 batch=128 threads=1 frames=40k".split()
    learner = fac.start("learner", task, *settings, "--out", "run")
    assert "training" in learner.stderr.readline()
    shutil.rmtree(task.parent.parent)
    far = Product(fac.folder / "far")
    far.folder.mkdir()
    fac.started.append(far.start("actor", "--ticket", "../run/ticket"))
    learner.finish()
    far.started[0].finish()
    assert not list(far.folder.iterdir())

    # A robot that stands still is off by the mean command, 0.35 m/s.
    metrics = fac.json("eval", "run", "--episodes", 20)["metrics"]
    assert metrics["speed_error"] < 0.22
    assert {f"task/{name}" for name in metrics} >= {
        "task/reward/walk/pace",
        "task/reward/torque",
        "task/end/fell",
    }
    assert any(line.keys() >= {f"task/{name}" for name in metrics} for line in fac.metrics("run"))


def test_the_bits_depend_neither_on_the_actors_nor_on_later_edits(fac):
    task = copy_example(fac)
    fac("train", task, *BRIEF, "--frames", 4000, "--actors", 1, "--out", "one")
    fac("train", task, *BRIEF, "--frames", 4000, "--actors", 3, "--out", "three")
    assert fac.policy("one") == fac.policy("three")
    score = fac.json("eval", "one")["mean"]

    fac.variant = "asan"
    fac("train", task, *BRIEF, "--frames", 1, "--actors", 1, "--out", "checked")
    fac.variant = "release"
    fac("train", task, *BRIEF, "--frames", 2000, "--actors", 2, "--out", "resumed")
    task.write_text(task.read_text().replace("0.3 * track", "30 * track"))
    assert "using the run's own copy" in fac("train", "--resume", "resumed", "--frames", 4000).err
    assert fac.policy("resumed") == fac.policy("one")
    assert fac.json("eval", "one/policy.safetensors")["mean"] == score
    assert fac.json("eval", "one", "--task", task)["mean"] > 2 * score

    shutil.copy(fac.folder / "one/policy.safetensors", fac.folder)
    assert "as it is now" in fac("eval", "policy.safetensors").err
    bundle = fac.folder / "resumed/task.bundle"
    bundle.write_bytes(bundle.read_bytes().replace(b"0.3 * track", b"0.4 * track"))
    assert "damaged" in fac("train", "--resume", "resumed", "--frames", 6000, status=2).err


def test_an_actor_keeps_its_bundle_while_the_learner_is_resumed(fac):
    task = copy_example(fac)
    learner = fac.start("learner", task, *BRIEF, "log_every=500", "--frames", 1e9, "--out", "run")
    fac.variant = "asan"
    actor = fac.start("actor", "--ticket", "run/ticket")
    fac.variant = "release"
    fac.wait_for_frames("run", 500)
    learner.terminate()
    learner.finish(143)
    task.unlink()
    fac("learner", "--resume", "run", "--frames", fac.metrics("run")[-1]["frames"] + 3000)
    actor.finish()
    assert fac.metrics("run")[-1]["episodes_lost"] == 0


def test_the_learner_hands_out_its_bundle_in_parts_and_nothing_past_it(fac):
    fac.variant = "asan"
    fac.start("learner", copy_example(fac), *BRIEF, "--out", "run")
    wait_until((fac.folder / "run/ticket").exists)
    context = zmq.Context()
    peer = Peer(context, json.loads((fac.folder / "run/ticket").read_text()))
    peer.greet()
    size, parts = peer.expect("welcome").bundle_size, []
    while sum(map(len, parts)) < size:
        peer.send(bundle_wanted=sum(map(len, parts)))
        parts.append(peer.expect("bundle_part").data)
    assert len(parts) == 3 and b"".join(parts) == (fac.folder / "run/task.bundle").read_bytes()
    peer.send(bundle_wanted=size)
    assert "more of the task's files" in peer.expect("farewell").reason
    context.destroy(0)


def test_a_stored_run_of_a_task_file_still_plays(fac):
    assert fac.json("eval", ROOT / "tests/formats/task-file")["metrics"]["speed_error"] < 0.25


def test_settings_and_the_export(fac):
    mine = fac.folder / "mes réglages.yaml"
    mine.write_bytes("gamma: 0.8\r\neval_every: 7e0\r\n".encode("utf-8-sig"))
    fac("train", EXAMPLE / "task.yaml", "--config", mine, "--frames", 1, "gamma=0.7", "--out", "run")
    settings = yaml.safe_load((fac.folder / "run/config.yaml").read_text())
    keys = ("gamma", "eval_every", "warmup_frames", "action_repeat", "members", "short_episodes")
    assert [settings[key] for key in keys] == [0.7, 7, 3000, 1, 2, 0]

    fac("export", "run", "--out", "pup.onnx")
    fac("export", "run", "--out", "pup.c")
    properties = {entry.key: entry.value for entry in onnx.load(fac.folder / "pup.onnx").metadata_props}
    recipe = json.loads(properties["description"])["recipe"]
    assert [
        entry["name"] for entry in recipe["observations"]
    ] == "speed gravity gyro joints last_action".split()
    assert recipe["observations"][3]["history"]["frames"] == 2
    assert np.array_equal(recipe["where"]["joint_offset"]["pose"], [0.7, -1.4] * 4)
    assert "velocity(imu)" not in recipe["where"]
    knee = recipe["actions"][1]
    assert [knee[key] for key in ("joint", "kp", "kd", "torque_limits")] == [
        "front_left_knee",
        6,
        0.15,
        [-3, 3],
    ]
    source = (fac.folder / "pup.c").read_text()
    assert "gravity: gravity(imu)" in source and "kd 0.15" in source and '"rear_right_knee"]' in source


def test_the_fetch_script_takes_only_its_models_from_a_mirror(fac):
    def git(*words):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "commit.gpgsign=false"]
        subprocess.run(
            ["git", "-C", fac.folder / "mirror", *identity, *words], check=True, capture_output=True
        )

    for name in ("unitree_go1", "universal_robots_ur5e", "other"):
        (fac.folder / "mirror" / name).mkdir(parents=True)
        (fac.folder / "mirror" / name / "LICENSE").write_text(name)
    git("init")
    git("add", ".")
    git("commit", "-m", "models")
    (fac.folder / "my examples").mkdir()
    shutil.copy(ROOT / "examples/menagerie/fetch.sh", fac.folder / "my examples")
    for _ in range(2):
        subprocess.run(
            ["my examples/fetch.sh", "mirror", "HEAD"], cwd=fac.folder, check=True, capture_output=True
        )
    fetched = {
        path.name: (path / "LICENSE").read_text() for path in (fac.folder / "my examples/models").iterdir()
    }
    assert fetched == {name: name for name in ("unitree_go1", "universal_robots_ur5e")}
