"""Kills a run's learner and actors at random moments, and starts them again."""

import random
import signal
import time

from tests.support.product import PATIENCE


def check_kills(fac, words, kills, seed, longest_pause):
    """The run ends soon after the last kill, and must have the bits of one that was left alone."""
    run = "run"
    draw = random.Random(seed)
    commands = [("learner", *words, "--frames", "1e9", "--resume", run)] + 2 * [
        ("actor", "--ticket", f"{run}/ticket", "--wait", PATIENCE)
    ]
    processes = [fac.start(*command) for command in commands]
    victims = [0, 1, 0, 2] * (kills // 4)
    draw.shuffle(victims)
    for victim in victims:
        time.sleep(draw.uniform(0, longest_pause))
        if victim == 0 and draw.random() < 0.7:  # otherwise few learners would live to get any work done
            fac.wait_for_frames(run, fac.frames(run) + 1)
            time.sleep(draw.uniform(0, longest_pause))
        processes[victim].kill()
        processes[victim].finish(-signal.SIGKILL)
        processes[victim] = fac.start(*commands[victim])

    fac.wait_for_frames(run, fac.frames(run) + 1)
    processes[0].terminate()
    processes[0].finish(128 + signal.SIGTERM)
    frames = fac.frames(run) + 8000
    fac("learner", "--resume", run, "--frames", frames)
    fac("train", *words, "--frames", frames, "--out", "whole")
    assert fac.results(run) == fac.results("whole")
    return frames
