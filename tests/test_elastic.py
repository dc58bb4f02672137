"""Actors that come, go, lag, hang and crash, and learners that come back."""

import json
import os
import shutil
import signal
import socket
import stat

import pytest

from tests.support.product import ENVIRONMENT, MATCH, SMALL, children, contents, program, running, wait_until

RUN = [*MATCH, "threads=1", "task.length=300"]


def until_logged(process, text):
    wait_until(lambda: text in process.stderr.readline())


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def check_against_a_calm_run(fac, words):
    """The run has been stopped. Ending it a little later must give the bits of one that nothing disturbed."""
    frames = fac.frames("run") + 8000
    fac("train", "--resume", "run", "--frames", frames)
    fac("train", *words, "--frames", frames, "--out", "calm")
    assert fac.results("run") == fac.results("calm")


def test_actors_that_come_die_and_freeze_change_nothing(fac):
    run = ["cartpole-swingup", *SMALL, "threads=1", "log_every=2000", "--frames", "1e9"]
    first = fac.start("actor", "--ticket", "run/ticket")
    learner = fac.start("learner", *run, "--out", "run")
    fac.wait_for_frames("run", 4000)
    first.kill()
    second = fac.start("actor", "--ticket", "run/ticket")
    until_logged(learner, "lost actor")
    fac.wait_for_frames("run", fac.frames("run") + 4000)
    second.send_signal(signal.SIGSTOP)
    until_logged(learner, "it fell silent")
    second.send_signal(signal.SIGCONT)
    fac.wait_for_frames("run", fac.frames("run") + 4000)
    learner.terminate()
    learner.finish(128 + signal.SIGTERM)
    check_against_a_calm_run(fac, run)


def test_a_hung_actor_loses_its_streams_and_gets_them_back(fac):
    gate = fac.folder / "gate"
    learner = fac.toy().start("learner", *RUN, "--frames", "1e9", "--out", "run")
    steady = fac.start("actor", "--ticket", "run/ticket", env=ENVIRONMENT | dict(TOY_DELAY="2e-5"))
    fac.start("actor", "--ticket", "run/ticket", env=ENVIRONMENT | dict(TOY_GATE=str(gate)))
    wait_until(lambda: any(line["actors"] == 2 for line in fac.metrics("run")))
    gate.touch()
    until_logged(learner, "an actor is late")
    fac.wait_for_frames("run", fac.frames("run") + 4000)
    assert fac.json("status", "run")["late_actors"] == 1
    gate.unlink()
    wait_until(lambda: fac.json("status", "run")["late_actors"] == 0)
    steady.kill()
    fac.wait_for_frames("run", fac.frames("run") + 4000)
    learner.terminate()
    learner.finish(128 + signal.SIGTERM)
    check_against_a_calm_run(fac, RUN)


def test_a_slow_actor_loses_its_streams(fac):
    """It would take five minutes over its share."""
    learner = fac.toy().start("learner", *RUN, "round_iterations=10", "--frames", "20k", "--out", "run")
    fac.start("actor", "--ticket", "run/ticket", env=ENVIRONMENT | dict(TOY_DELAY="0.03"))
    wait_until((fac.folder / "run/policy.safetensors").exists)
    fac("actor", "--ticket", "run/ticket")
    assert "lost" not in learner.finish().err


def test_train_restarts_its_actors_up_to_a_limit(fac):
    learner = fac.toy().start("train", *RUN, "--frames", "1e9", "--actors", 1, "--out", "run")
    fac.wait_for_frames("run", 2000)
    os.kill(children(learner)[0], signal.SIGKILL)
    until_logged(learner, "starting another")
    fac.wait_for_frames("run", fac.frames("run") + 4000)
    while learner.poll() is None:
        for actor in children(learner):
            if running(actor):
                os.kill(actor, signal.SIGKILL)
    assert "the actors keep dying" in learner.finish(1).err
    check_against_a_calm_run(fac, RUN)


def test_an_actor_is_restarted_after_the_program_was_replaced(fac):
    """As `make` or an upgrade does during a run."""
    copy = fac.folder / "bin/fac-toy"
    copy.parent.mkdir()
    shutil.copy(*program("fac-toy"), copy)
    fac.name = copy
    learner = fac.start("train", *RUN, "--frames", "1e9", "--actors", 1, "--out", "run")
    fac.wait_for_frames("run", 2000)
    copy.unlink()
    shutil.copy(*program("fac-toy"), copy)
    os.kill(children(learner)[0], signal.SIGKILL)
    until_logged(learner, "starting another")
    frames = fac.frames("run") + 4000
    wait_until(lambda: fac.frames("run") >= frames or learner.poll() is not None)
    learner.terminate()
    learner.finish(128 + signal.SIGTERM)


@pytest.mark.parametrize("how", ["SIGSEGV", "exit"])
def test_an_episode_that_always_crashes_is_cut_as_a_fault_would_cut_it(fac, how):
    run = ["train", *RUN, "task.length=40", "task.faults=0.0007", "--frames", 2400, "--actors", 2]
    fac.toy()(*run, "--out", "soft")
    err = fac(*run, "--out", "hard", env=ENVIRONMENT | dict(TOY_CRASH=how)).err
    last = fac.metrics("soft")[-1]
    assert last["episodes_faulted"] >= 1
    assert last["eval_faults"] >= 1
    assert fac.results("hard") == fac.results("soft")
    assert err.count("has failed 3 times, so its episode is cut") == last["episodes_faulted"]
    assert "fac-toy(" in err  # the trace


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_actors_wait_through_a_restart_on_the_same_port_or_another(fac, number):
    actor = fac.toy().start("actor", "--ticket", "run/ticket", env=ENVIRONMENT | dict(TOY_DELAY="2e-5"))
    tickets = []
    for words in [*RUN, "--frames", "1e9"], [], ["--listen", f"127.0.0.1:{free_port()}"]:
        learner = fac.start("learner", *words, "--resume", "run")
        until_logged(learner, "listening on")
        wait_until(lambda: fac.json("status", "run")["actors"] == 1)
        fac.wait_for_frames("run", fac.frames("run") + 2000)
        tickets.append(json.loads((fac.folder / "run/ticket").read_text()))
        learner.send_signal(number)
        learner.finish(-number if number == signal.SIGKILL else 128 + number)
    assert tickets[0] == tickets[1] == tickets[2] | dict(address=tickets[0]["address"]) != tickets[2]
    fac("learner", "--resume", "run", "--frames", fac.frames_played("run") + 2000)
    actor.finish()


def test_an_actor_whose_stopped_learner_does_not_return_leaves_quietly(fac):
    learner = fac.toy().start("learner", *RUN, "--frames", "1e9", "--out", "run")
    wait_until((fac.folder / "run/ticket").exists)
    actor = fac.start("actor", "--ticket", "run/ticket", "--wait", 1)
    fac.wait_for_frames("run", 2000)
    learner.terminate()
    assert "was not resumed within 1 s" in actor.finish().err


def test_an_actor_that_comes_after_the_end_leaves_quietly(fac):
    fac.toy()("train", *RUN, "--frames", 800, "--out", "run")
    assert "already finished" in fac("actor", "--ticket", "run/ticket", "--wait", 0).err
    assert "the run has finished" in fac("status", "run", "--wait", 0.1, status=1).err
    learner = fac.start("learner", "--resume", "run", "--frames", 1600)
    until_logged(learner, "listening on")
    assert "finished" not in json.loads((fac.folder / "run/ticket").read_text())


def test_status(fac):
    learner = fac.toy().start("learner", *RUN, "--frames", "1e9", "--out", "run")
    until_logged(learner, "listening on")
    idle = fac.json("status", "run")
    assert (idle["task"], idle["frames"], idle["actors"], idle["bottleneck"]) == ("toy-match", 0, 0, "actors")
    assert idle["eval_return"] is None
    fac.start("actor", "--ticket", "run/ticket")
    fac.wait_for_frames("run", 4000)
    live = fac.json("status", "run/ticket")
    assert (live["actors"], live["streams"], live["total_frames"]) == (1, 4, 10**9)
    assert live["frames"] >= 4000
    assert live["iterations"] == (live["frames"] - 1600) // 8
    assert 0 <= live["lag_rounds"] <= 2
    assert "actors      1 (0 late), for 4 streams" in fac("status", "run").out
    learner.terminate()
    assert "lost" not in learner.finish(128 + signal.SIGTERM).err
    assert "no learner answers" in fac("status", "run", "--wait", 0.2, status=1).err
    assert "cannot read nowhere" in fac("status", "nowhere", status=2).err


def test_keys_made_ahead_admit_actors_that_share_no_files(fac):
    address = f"127.0.0.1:{free_port()}"
    fac.toy()("keygen", "--out", "keys", "--address", address)
    fac("keygen", "--out", "bare")
    before = contents(fac.folder / "keys")
    assert {stat.S_IMODE(path.stat().st_mode) for path in (fac.folder / "keys").iterdir()} == {0o600}
    secret = json.loads(before["learner.key"])["learner_secret"]
    assert secret not in json.loads(before["ticket"]).values()
    assert "exists" in fac("keygen", "--out", "keys", status=2).err
    assert "give the learner's with --connect" in fac("actor", "--ticket", "bare/ticket", status=2).err
    assert "cannot read" in fac("learner", *RUN, "--keys", "none", "--out", "run", status=2).err

    learner = fac.start(
        "learner", *RUN, "--frames", 2000, "--keys", "keys", "--listen", address, "--out", "run"
    )
    until_logged(learner, "listening on")
    stranger = fac("actor", "--ticket", "bare/ticket", "--connect", address, "--wait", 0, status=1)
    assert "from another run" in stranger.err
    fac("actor", "--ticket", "keys/ticket")
    learner.finish()
    assert contents(fac.folder / "keys") == before


def test_the_stream_benchmark_runs_and_leaves_nothing(fac):
    report = fac.json("bench", "stream", "--seconds", 0.01, "--actors", 2, "steps_per_iteration=2048")
    assert report["streams"] == 1024
    assert report["steps_per_second"] > 0
    assert not list(fac.folder.iterdir())
