"""`fac check`, on tasks whose faults are known."""

import json
import signal

import pytest

from tests.support.plugins import EXAMPLE, ODD, build_plugin

# As in tests/support/toy_tasks.h.
FIXED_SEED, OWN_SEED, DRIFT, SHARED, REWARD, FALLS, ERROR = (f"task.flaw={number}" for number in range(1, 8))


def check(fac, *words, status=0):
    report = json.loads(fac("check", *words, "--json", status=status).out)
    assert report["ok"] == (status == 0)
    return report


def messages(findings):
    return {finding["kind"]: finding["message"] for finding in findings}


def test_a_sound_task_is_described(fac):
    report = check(fac.toy("asan"), "toy-match", "--episodes", 50, "task.length=30", "task.terminal=1")
    constant, goal, frames = report["observations"]
    assert constant == dict(name="constant", size=1, critic_only=False, range=[7, 7])
    assert goal["range"] == pytest.approx([1e6 - 80, 1e6 + 110], abs=1)
    assert frames == dict(name="frames", size=1, critic_only=True, range=[0, 30])
    assert [action["range"] for action in report["actions"]] == [pytest.approx([-0.8, 1.1])] * 2
    assert -1.9 <= report["reward"][0] < -1.5 and -0.1 < report["reward"][1] <= 0
    assert report["metrics"][0] == dict(name="distance", range=[-x for x in reversed(report["return"])])
    assert report["length"] == [30, 30] and report["frames"] == 30 * report["episodes"]
    assert report["terminated"] == report["episodes"] >= 50 and report["truncated"] == 0
    assert report["frames_per_second"] > 0 and report["frames_per_cpu_second"] > 0
    assert report["faults"] == []
    assert messages(report["warnings"]) == {
        "constant_observation": "1 of the 3 observations never changed; the first is constant"
    }


@pytest.mark.parametrize(
    ("options", "kind", "says"),
    [
        ("task.faults=0.05", "not_finite", "the observation frames is nan"),
        ("task.faults=1", "not_finite", "in episode 0, at its reset: the observation frames is nan"),
        (REWARD, "not_finite", "in episode 0, at frame 3: the reward is -inf"),
        (ERROR, "failure", "at frame 3: the caf? is shut"),
        (FIXED_SEED, "seed_ignored", "all gave the same episode"),
        (OWN_SEED, "seed_ignored", "two different first observations"),
        (f"{OWN_SEED} task.repeatable=0", "seed_ignored", "two different first observations"),
        (DRIFT, "not_repeatable", "two different episodes"),
        (SHARED, "shared_state", "they share state"),
        ("task.length=1e9", "endless", "had not ended after 100000 frames"),
        ("task.length=11 --longest 10", "endless", "had not ended after 10 frames"),
    ],
)
def test_each_fault_is_found_and_no_other(fac, options, kind, says):
    faults = messages(check(fac.toy("asan"), "toy-match", *options.split(), status=1)["faults"])
    assert list(faults) == [kind]
    assert says in faults[kind]
    done = fac("check", "toy-match", *options.split(), status=1)
    assert done.out.count("FAULT: ") == 1 and "toy-match has 1 fault" in done.err


def test_what_may_be_meant_is_only_a_warning(fac):
    fac.toy()
    assert "not_repeatable" in messages(check(fac, "toy-match", DRIFT, "task.repeatable=0")["warnings"])
    assert set(messages(check(fac, "toy-clock", FALLS)["warnings"])) == {"constant_reward", "actions_ignored"}
    check(fac, "toy-match", "task.length=10", "--longest", 10)
    check(fac, "toy-match", "task.length=1")


def test_a_reward_that_never_changes_is_a_fault(fac):
    faults = messages(check(fac, "pendulum-swingup", "task.reward_scale=0", status=1)["faults"])
    assert list(faults) == ["constant_reward"]
    assert "it was 1 in all" in messages(check(fac.toy(), "toy-clock", status=1)["faults"])["constant_reward"]


@pytest.mark.parametrize("task", ["cartpole-swingup_sparse", "ball_in_cup-catch", "finger-spin"])
def test_a_sparse_reward_is_searched_for(fac, task):
    report = check(fac, task, "--episodes", 1)
    assert report["reward"] == [0, 1] and report["length"] == [1000, 1000]


def test_plug_ins_are_checked_and_their_crashes_are_told(fac):
    build_plugin(EXAMPLE, fac.folder / "puck.so")
    build_plugin(ODD, fac.folder / "odd.so")
    assert check(fac, "./puck.so")["warnings"] == []
    done = fac("check", "./odd.so", "task.flaw=crashes_at_once", status=-signal.SIGSEGV)
    assert "odd.so(" in done.err and "crashed: Segmentation fault" in done.err


def test_the_report_for_people_follows_from_the_seed(fac):
    def report(seed):
        return [
            line
            for line in fac("check", "Cheetah_Run", "--seed", seed).out.splitlines()
            if "a second" not in line
        ]

    lines = report(1)
    assert lines[0] == "cheetah-run: 17 observations, 6 actions, 0.01 s a frame"
    assert "bthigh ... ffoot 6 -1 1".split() in [line.split() for line in lines]
    assert lines[-1] == "no faults found"
    assert lines == report(1) != report(2)


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("", "needs TASK"),
        ("cheeta-run", "the nearest is 'cheetah-run'"),
        ("cheetah-run --episodes 0", "episodes"),
        ("cheetah-run task.speed=1", "unknown setting 'task.speed'"),
    ],
)
def test_bad_input_is_refused(fac, words, says):
    done = fac("check", *words.split(), status=2)
    assert says in done.err and done.out == ""
