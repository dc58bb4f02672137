"""`fac linear score` on runs of the toy tasks, whose values are known."""

import numpy as np
import pytest

from tests.support.product import ROOT, SMALL, contents


def train(fac, task, out, *settings):
    fac.toy()("train", task, "--out", out, "--actors", 1, *SMALL, "threads=1", *settings)


@pytest.mark.parametrize("terminal", [0, 1])
def test_the_fit_finds_known_values_where_the_critic_has_not_yet(fac, terminal):
    # With one actor that never changes, replay holds its actions alone, and the features can be exact.
    on_policy = "members=1 learning_rate=0 noise=0 warmup_frames=0".split()
    settings = [*on_policy, "gamma=0.9", f"task.terminal={terminal}", "encoder=separate"]
    train(fac, "toy-clock", "run", "--frames", 2400, "--config", ROOT / "examples/plain.yaml", *settings)
    before = contents(fac.folder)
    [score] = fac.toy("asan").json("linear", "score", "run", "--samples", 5000, "--lambda", 0)
    expected = np.mean(1 - 0.9 ** np.arange(1, 21)) * 10 if terminal else 10
    assert score["linear"] == pytest.approx(expected, rel=0.05)
    assert not terminal or score["critic"] < 1
    assert contents(fac.folder) == before


def test_both_estimates_are_near_the_true_returns(fac):
    train(fac, "toy-match", "run", "--frames", "12k", "gamma=0", "policy_every=12k")
    train(fac, "toy-match", "short", "--frames", 1100, "gamma=0", "--seed", 1)
    scores = fac.json(
        "linear", "score", "run", "short", "run/policy.safetensors", "--member", 1, "--samples", 5000
    )
    truth = [fac.json("eval", run, "--member", 1, "--episodes", 200)["mean"] / 20 for run in ("short", "run")]
    assert truth[1] > truth[0] + 0.3
    assert [score["linear"] for score in scores] == pytest.approx(truth, abs=0.08)
    assert [score["critic"] for score in scores] == pytest.approx(truth, abs=0.08)


def test_what_cannot_be_scored_is_refused(fac):
    train(fac, "toy-match", "run", "--frames", 2400)
    for name, task, settings, message in [
        ("narrow", "toy-match", ["actor_hidden=8"], "narrow: its layers differ"),
        ("held", "toy-match", ["action_repeat=2"], "action_repeat is 2"),
        ("other", "toy-clock", [], "it is for toy-clock"),
    ]:
        train(fac, task, name, "--frames", 100, *settings)
        assert message in fac.toy("asan")("linear", "score", "run", name, status=2).err
    assert "no trained critic" in fac("linear", "score", "other", status=2).err
    assert "not a run's folder" in fac("linear", "score", ".", status=2).err
