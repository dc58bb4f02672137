"""Whole runs of the `sac` and `rlpd` presets, and what the other commands make of them."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import safetensors
import safetensors.numpy

from tests.support.product import PATIENCE, ROOT, SMALL, Product
from tests.test_export import open_c, open_onnx

QUICK = [
    *SMALL,
    "gamma=0.5",
    "log_every=2000",
    "learning_rate=0.003",
    "round_iterations=25",
    "temperature=0.1",
]
SAC = ["toy-match", "--preset", "sac", *QUICK, "steps_per_iteration=4", "threads=1"]
RLPD = ["toy-match", "--preset", "rlpd", *QUICK, "members=4", "critic_updates=3"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    fac = Product(tmp_path_factory.mktemp("soft")).toy()
    fac("train", *SAC, "--frames", "12k", "--actors", 1, "--out", "sac")
    fac("train", *RLPD, "threads=1", "--frames", "12k", "--actors", 1, "--out", "rlpd")
    return fac


@pytest.mark.parametrize(("run", "entropy"), [("sac", -2), ("rlpd", -1)])
def test_it_learns_and_its_entropy_finds_the_target(trained, run, entropy):
    first, last = trained.metrics(run)[0], trained.metrics(run)[-1]
    assert first["eval_return"] < -8 and last["eval_return"] > -2
    assert last["entropy"] == pytest.approx(entropy, abs=0.3)
    assert last["train_return"] < last["eval_return"] - 0.5  # only training episodes are noisy
    assert len(last["eval_member_returns"]) == 1 and "value_low" not in last
    assert trained.json("eval", run)["mean"] > -2


def test_the_same_bits_for_any_actors_and_across_a_resume(fac):
    fac.toy()("train", *RLPD, "threads=2", "--frames", 4000, "--actors", 1, "--out", "whole")
    fac("train", *RLPD, "threads=2", "--frames", 2000, "--actors", 3, "--out", "halves")
    fac("train", "--resume", "halves", "--frames", 4000, "--actors", 2)
    assert fac.policy("whole") == fac.policy("halves")
    assert fac.metrics("whole")[-1]["temperature"] == fac.metrics("halves")[-1]["temperature"] != 0.1


def test_the_file_and_both_exports_give_tanh_of_the_mean(trained, tmp_path):
    path = trained.folder / "sac/policy.safetensors"
    with safetensors.safe_open(path, "np") as file:
        assert file.metadata()["fac_format"] == "2"
        assert json.loads(file.metadata()["policy"])["members"] == 1
    t = safetensors.numpy.load_file(path)
    assert t["log_deviation.weight"].shape == t["layers.2.weight"].shape
    observations = np.float32(t["normaliser.mean"] + np.linspace(-1, 1, 9)[:, None] / t["normaliser.scale"])
    x = (observations - t["normaliser.mean"]) * t["normaliser.scale"]
    for i, activation in enumerate([lambda x: x.clip(0), lambda x: x.clip(0), np.tanh]):
        x = activation(x @ t[f"layers.{i}.weight"][0] + t[f"layers.{i}.bias"][0])
    expected = 0.15 + 0.95 * x

    trained("export", "sac", "--out", tmp_path / "policy.onnx")
    trained("export", "sac", "--out", tmp_path / "policy.c")
    np.testing.assert_allclose(open_onnx(tmp_path / "policy.onnx")[0](observations), expected, atol=1e-5)
    act = open_c(tmp_path / "policy.c", 2)[0]
    np.testing.assert_allclose([act(row) for row in observations], expected, atol=1e-5)


def test_init_takes_the_networks_and_the_temperature(fac, trained):
    fac.toy()(
        "train", *SAC, "--init", trained.folder / "sac", "--frames", 1200, "--actors", 1, "--out", "run"
    )
    assert fac.metrics("run")[0]["eval_return"] > -2
    assert fac.metrics("run")[-1]["temperature"] == pytest.approx(
        trained.metrics("sac")[-1]["temperature"], 0.3
    )
    for words, cause in (
        (["toy-match", *SMALL], "algorithm=soft"),
        ([*SAC, "critic_norm=true"], "critic_norm=false"),
    ):
        assert cause in fac("train", *words, "--init", trained.folder / "sac", "--out", "no", status=2).err


def test_demonstrations_fill_their_share_of_each_batch(fac, trained):
    """With no discount, the critics' mean value is their batches' mean reward. The run plays at random."""
    expert = fac.toy().json("eval", trained.folder / "sac", "--record", "expert")["mean"] / 20
    values = []
    for share in 0, 0.5, 1:
        words = ["--demos", "expert", f"demo_share={share}", "gamma=0", "warmup_frames=8000", "log_every=500"]
        fac("train", *SAC, *words, "threads=2", "--frames", 9000, "--actors", 1, "--out", share)
        values.append(fac.metrics(str(share))[-1]["value_predicted"])
    assert values[0] < -0.5
    assert values[1:] == pytest.approx([(values[0] + expert) / 2, expert], abs=0.05)


def test_what_does_not_apply_is_named(fac, trained):
    assert "algorithm=soft" in trained("linear", "score", "sac", status=2).err
    assert "at least members" in fac.toy()("train", *RLPD, "batch=3", status=2).err
    err = fac("train", *SAC, "bins=32", "--frames", 100, "--actors", 1, "--out", "run").err
    assert (
        err.count("has no effect") == 2 and "bins=32 has no effect" in err and "probes=8 has no effect" in err
    )


def test_a_stored_run_resumes(fac):
    shutil.copytree(ROOT / "tests/formats/soft", fac.folder / "run")
    before = fac.metrics("run")
    fac("eval", "run", "--episodes", 1)
    done = fac("train", "--resume", "run", "--frames", 2 * before[-1]["frames"], "--actors", 1)
    assert "warning" not in done.err
    assert fac.metrics("run")[-1]["iterations"] > before[-1]["iterations"] > 0


def test_figure_1_at_a_tiny_size_and_again(fac):
    tiny = "frames=240 warmup_frames=160 task.time_limit=0.2 members=2 batch=8".split()
    command = [sys.executable, "-m", "bench.figure1", "reduced", "--seeds", "1", "--out", fac.folder, *tiny]

    def run():
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=PATIENCE)
        assert done.returncode == 0, done.stderr
        return {path: path.read_bytes() for path in fac.folder.rglob("metrics.jsonl")}

    first = run()
    assert len(first) == 8 and run() == first
    assert (fac.folder / "figure1.png").read_bytes().startswith(b"\x89PNG")
    assert len({score["label"] for score in fac.json("plot", ".")["scores"]}) == 4
