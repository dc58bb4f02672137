"""What people type and save, right and wrong."""

import os
import socket

import pytest
import yaml

from tests.support.product import ROOT

QUICK = ["--frames", 1, "task.time_limit=0.1"]

REFUSALS = [
    ("train cheeta-run", "unknown task 'cheeta-run'; the nearest is 'cheetah-run'"),
    ("train walker", "the nearest is 'walker-run'"),
    ("learner hoper-hop", "the nearest is 'hopper-hop'"),
    ("train", "name a task"),
    ("trian cheetah-run", "the nearest is 'train'"),
    ("train cheetah-run gama=0.9", "unknown setting 'gama'; the nearest is 'gamma'"),
    ("train cheetah-run lr=0.1", "the nearest is 'learning_rate'"),
    ("train cheetah-run batch_size=8", "the nearest is 'batch'"),
    ("train cheetah-run task.reward_scal=2", "the nearest is 'task.reward_scale'"),
    ("train cheetah-run --frame 5", "the nearest is '--frames'"),
    ("train cheetah-run --batch 5", "written batch=VALUE"),
    ("train cheetah-run gamma=1.5", "gamma must be from 0 to 0.9999, not 1.5"),
    ("train cheetah-run gamma=nan", "gamma must be a number"),
    ("train cheetah-run members=2.5", "whole number"),
    ("train cheetah-run bins=4", "bins must be 1, or from 8"),
    ("train cheetah-run sa_code=1", "must each be 0, or at least 2"),
    ("train cheetah-run --seed -1", "seed must be from 0 to 4294967295"),
    ("train cheetah-run --actors 0", "actors must be from 1 to 1024"),
    ("train cheetah-run --frames", "--frames needs a value"),
    ("train cheetah-run --preset fast", "preset must be one of default|paper"),
    ("train cheetah-run --device cuda", "cannot use a GPU: "),
    ("train cheetah-run isa=avx2 precision=bf16", "CPU"),
    ("train cheetah-run --config none.yaml", "cannot read none.yaml"),
    ("train cheetah-run --config /dev/zero", "larger than the limit"),
    ("train cheetah-run walker-walk", "unexpected argument 'walker-walk'"),
    (
        "train cheetah-run replay_size=1e12",
        "not enough memory for replay (see replay_size): it needs 100000.0 GB",
    ),
    (
        "train cheetah-run members=64 batch=65536 pairing=cross critic_hidden=4096",
        "not enough memory for the networks",
    ),
    ("train cheetah-run steps_per_iteration=1e6 round_iterations=1e5", "lower round_iterations"),
    ("train cheetah-run --out /dev/null/run", "cannot make the folder"),
    ("learner cheetah-run --listen 5555", "not HOST:PORT"),
    ("learner cheetah-run --listen 127.0.0.1:70000", "from 0 to 65535"),
    ("actor", "needs --ticket"),
    ("actor --ticket /dev/null", "not valid JSON"),
    ("eval", "needs DIR|POLICY"),
    ("eval .", "cannot read ./policy.safetensors"),
    ("eval /dev/null", "not a whole fac policy"),
    ("rollout cheetah-run", "needs --actions"),
    ("bench updates", "the nearest is 'bench update'"),
]


@pytest.mark.parametrize(("command", "message"), REFUSALS)
def test_bad_input_is_named_and_leaves_nothing(fac, command, message):
    fac.variant = "asan"
    assert message in fac(*command.split(), status=2).err
    assert [path.name for path in fac.folder.rglob("*")] in ([], ["runs"])


@pytest.mark.parametrize("name", ["cheetah_run", "Cheetah-Run", "dm_control/cheetah-run-v0"])
def test_a_task_is_found_as_people_spell_it(fac, name):
    fac("train", name, *QUICK, "--out", "run")
    assert yaml.safe_load((fac.folder / "run/config.yaml").read_text())["task"] == "cheetah-run"


def test_a_folder_that_holds_a_run_is_never_overwritten(fac):
    (fac.folder / "my rün").mkdir()
    (fac.folder / "my rün/notes.txt").write_text("mine")
    fac("train", "cheetah-run", *QUICK, "--out", "my rün")

    def files():
        return {path: path.read_bytes() for path in (fac.folder / "my rün").rglob("*") if path.is_file()}

    before = files()
    assert "already holds a run" in fac("train", "hopper-hop", "--out", "my rün/", status=2).err
    assert files() == before


def test_a_port_in_use_is_named(fac):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert (
            f"cannot listen on {address}: Address already in use"
            in fac("learner", "cheetah-run", "--listen", address, "--out", "run", status=1).err
        )
    assert not os.listdir(fac.folder)


def resolved(fac, text, *words):
    (fac.folder / "given.yaml").write_bytes(text)
    run = fac.json("train", "cheetah-run", *QUICK, "--config", "given.yaml", *words)["out"]
    return yaml.safe_load((fac.folder / run / "config.yaml").read_text())


def test_the_command_line_beats_the_file_and_the_file_the_preset(fac):
    settings = resolved(fac, b"probes: 4\ntau: 0.5\ngamma: 0.5\npreset: paper\n", "gamma=0.7")
    assert [settings[key] for key in ("members", "probes", "tau", "gamma")] == [10, 4, 0.5, 0.7]
    assert resolved(fac, b"preset: paper\ntau: 0.5\n", "--preset", "default")["members"] == 2


CLEAN = "learning_rate: 0.0003\nreplay_size: 20000\nactor_norm: false\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        b"---\n# mine\nlearning-rate: 3e-4   # lower\n\nReplay_Size: '20k'\nactor_norm: No",
        b'{"learning_rate": 3E-4, "replay_size": 2e4, "actor_norm": false}',
    ],
)
def test_a_settings_file_reads_the_same_however_it_was_saved(fac, text):
    assert resolved(fac, text) == resolved(fac, CLEAN.encode())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tau: 0.1\ngama: 0.9\n", "given.yaml:2: unknown setting 'gama'"),
        ("tau: 0.1\ntau: 0.2\n", "given.yaml:2: 'tau' was already set on line 1"),
        ("tau: 0,1\n", "tau must be a number"),
        ("tau:\n", "tau must be a number"),
        ("tau=0.1\n", "expected 'setting: value'"),
        ("task:\n  reward_scale: 2\n", "written 'task.option: value'"),
        ("[" * 100000, "given.yaml:1"),
        ("tau: 'open\n", "not valid YAML"),
        ("format: 4\n", "this is format 4"),
    ],
    ids=range(9),
)
def test_a_bad_settings_file_names_its_line(fac, text, message):
    fac.variant = "asan"
    (fac.folder / "given.yaml").write_text(text)
    assert message in fac("train", "cheetah-run", "--config", "given.yaml", status=2).err


def test_rollout_checks_its_actions_before_it_plays(fac):
    def rollout(text, status=0):
        (fac.folder / "actions.json").write_text(text)
        return fac(
            "rollout", "cartpole-swingup", "--actions", "actions.json", "task.time_limit=0.02", status=status
        )

    refused = rollout("[[0.5], [1, 2]]", 2)
    assert (refused.out, "action 1 (from 0) is not an array of 1 numbers" in refused.err) == ("", True)
    assert rollout("\ufeff[[0.5],\r\n [1]]").out == rollout("[[5e-1], [1.0]]").out
    assert "the other 1 actions were not played" in rollout("[[0], [0], [0]]").err


def test_a_run_folder_of_format_1_opens(fac):
    stored = ROOT / "tests/formats/1"
    assert fac.json("eval", stored, "--episodes", 3)["mean"] > 600
    assert "member must be from 0 to 1" in fac("eval", stored, "--member", 2, status=2).err
    fac("train", "--config", stored / "config.yaml", *QUICK, "--out", "run")
    kept, now = (
        yaml.safe_load((folder / "config.yaml").read_text()) for folder in (stored, fac.folder / "run")
    )
    assert {key for key in kept if kept[key] != now[key]} == {"format", "frames"}
    assert now["dynamics"] == now["short_episodes"] == 0


def test_the_benchmark(fac):
    assert fac.json("bench", "update", "--seconds", 0, "--device", "cpu")["ms_per_iteration"] > 0
