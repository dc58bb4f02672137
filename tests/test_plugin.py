"""Simulators as C plug-ins."""

import json
import shutil

import pytest
import yaml

from tests.support.plugins import EXAMPLE, ODD, QUICK, build_plugin
from tests.support.product import ENVIRONMENT


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    build_plugin(EXAMPLE, folder / "puck.so")
    build_plugin(ODD, folder / "odd.so")
    return folder


@pytest.fixture
def fac(fac, built):
    shutil.copytree(built, fac.folder, dirs_exist_ok=True)
    return fac


def settings(fac, run):
    return yaml.safe_load((fac.folder / run / "config.yaml").read_text())


def test_the_example_learns(fac):
    fac("train", "./puck.so", "--out=run", "--frames=60k", "--actors=1", *QUICK)
    first, *_, last = fac.metrics("run")
    assert first["eval_return"] < 15 and last["eval_return"] > 60
    assert last["episode_steps"] > 90  # the short episodes are left out
    assert last["task/seconds_near"] > 1 and last["task/fell"] < 0.1
    assert fac.json("eval", "run", "--task", "puck.so")["mean"] > 60


def test_the_action_repeat_is_1_unless_asked_for(fac):
    (fac.folder / "two.yaml").write_text("action_repeat: 2\n")
    cases = [
        ("puck.so", 1),
        ("puck.so action_repeat=2", 2),
        ("puck.so --config two.yaml", 2),
        ("cartpole-swingup", 2),
    ]
    for run, (words, repeat) in enumerate(cases):
        fac("train", *words.split(), f"--out={run}", "--frames=1", "--actors=1", "threads=1")
        assert settings(fac, str(run))["action_repeat"] == repeat


def test_a_plugin_gets_its_reset_and_keeps_the_two_ends_apart(fac):
    fac.variant = "asan"
    (fac.folder / "actions.json").write_text(json.dumps([[0.25]] * 10))
    for seed, terminated in (6, False), (7, True):
        out = fac("rollout", "odd.so", "--seed", seed, "--actions", "actions.json").out
        last = json.loads(out.splitlines()[-1])
        assert last == dict(
            observation=[seed, 1, 0, 10], reward=0.25, terminated=terminated, truncated=not terminated
        )


def test_the_learner_needs_no_code_and_an_actor_runs_only_its_own(fac):
    run = ["--frames=3000", *QUICK]
    fac("train", "puck.so", "--out=local", "--actors=2", *run)
    (fac.folder / "déjà vu").mkdir()
    moved = (fac.folder / "puck.so").rename(fac.folder / "déjà vu/copy.so.1")

    learner = fac.start("learner", "puck.so", "--out=apart", *run)
    actor = ["actor", "--ticket=apart/ticket"]
    assert "--task" in fac(*actor, status=2).err
    assert "the run's task is" in fac(*actor, "--task=cheetah-run", status=2).err
    fac(*actor, "--task", moved)
    learner.finish()
    assert fac.policy("apart") == fac.policy("local")
    assert settings(fac, "apart")["task"] == str(fac.folder / "puck.so")


def test_a_policy_file_does_not_choose_what_code_runs(fac):
    fac("train", "odd.so", "--out=run", "--frames=1", "--actors=1", "task.flaw=prints", *QUICK)
    refused = fac("eval", "run", status=2)
    assert "--task" in refused.err and "hello" not in refused.out + refused.err
    assert "the only option" in fac("eval", "run", "--task=puck.so", status=2).err


def test_what_a_plugin_prints_stays_out_of_reports(fac):
    run = fac(
        "train", "odd.so", "--out=run", "--frames=1", "--actors=1", "--json", "task.flaw=prints", *QUICK
    )
    played = fac("eval", "run", "--task=odd.so", "--json")
    assert json.loads(run.out)["out"] == "run" and len(json.loads(played.out)["returns"]) == 10
    assert "hello" in run.err and "hello" in played.err


@pytest.mark.parametrize(
    "flaw, reason",
    dict(
        infinite="'lever' is unbounded",
        largest="'lever' is unbounded",
        backwards="empty range",
        nameless="action 0 (from 0) needs a name",
        latin="needs a name in UTF-8",
        empty="'given' has 0 values",
        miscounts="array is NULL",
        timeless="control period",
        mute="create failed",
    ).items(),
)
def test_a_bad_description_is_refused(fac, flaw, reason):
    fac.variant = "asan"
    assert reason in fac("train", "odd.so", "--out=run", f"task.flaw={flaw}", status=2).err
    assert not (fac.folder / "run").exists()


def test_a_file_that_is_not_a_plugin_of_this_version_is_refused(fac):
    build_plugin(ODD, fac.folder / "later.so", "-DVERSION=2")
    build_plugin(ODD, fac.folder / "other.so", "-Dfac_plugin=something_else")
    (fac.folder / "text.so").write_text("not a library\n")
    (fac.folder / "cut.so").write_bytes((fac.folder / "odd.so").read_bytes()[:5000])
    (fac.folder / "folder.so").mkdir()
    reasons = dict(
        later="built for version 2 of the plug-in interface, and this fac has version 1",
        other="does not define fac_plugin",
        text="cannot be loaded",
        cut="cut short",
        folder="not a file",
        missing="No such file",
    )
    for name, reason in reasons.items():
        assert reason in fac("train", f"./{name}.so", status=2).err
    assert not (fac.folder / "runs").exists()


def test_a_crash_while_it_is_made_starts_no_run(fac):
    assert "crashed while it was made" in fac("train", "odd.so", "task.flaw=crashes_at_once", status=1).err
    assert not (fac.folder / "runs").exists()


def test_a_failed_step_costs_its_episode(fac):
    run = fac("train", "odd.so", "--out=run", "--frames=6000", "--actors=1", "task.flaw=fails", *QUICK)
    last = fac.metrics("run")[-1]
    assert "the lever came off" in run.err
    assert 0 < last["episodes_faulted"] < last["episodes"] / 20


def test_a_crash_shows_its_trace_and_costs_its_episode(fac):
    run = fac("train", "odd.so", "--out=run", "--frames=1500", "--actors=1", "task.flaw=crashes", *QUICK)
    last = fac.metrics("run")[-1]
    assert "odd.so(" in run.err and "Segmentation fault" in run.err
    assert 0 < last["episodes_faulted"] < last["episodes"] / 20 and last["episodes_lost"] == 0


@pytest.mark.parametrize("flaw", ["keeps_failing", "keeps_crashing"])
def test_a_plugin_that_stays_broken_stops_the_run_until_it_is_mended(fac, flaw):
    fac("train", "odd.so", "--out=run", "--frames=5000", "--actors=1", f"task.flaw={flaw}", *QUICK, status=1)
    (fac.folder / "odd.so").rename(fac.folder / "mended.so")
    assert "No such file" in fac("train", "--resume=run", status=2).err
    resumed = fac("train", "mended.so", "--resume=run", "--actors=1", env=ENVIRONMENT | {"ODD_MENDED": "1"})
    assert "resuming" in resumed.err and fac.metrics("run")[-1]["frames"] >= 5000
