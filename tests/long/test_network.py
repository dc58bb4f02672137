"""A learner and two actors on hosts of their own, over a bad network."""

import itertools
import signal
import time

import pytest

from tests.long.network import Network
from tests.support.product import SMALL, wait_until

RUN = ["cartpole-swingup", *SMALL, "threads=1", "round_iterations=25", "log_every=200", "eval_every=1e9"]


@pytest.fixture
def network():
    hosts = Network(3)
    yield hosts
    hosts.close()


def test_partitions_loss_and_delay_change_nothing(fac, network):
    def start(host, *words):
        return fac.start(*words, under=network.on(host))

    def advance(rounds):
        """Returns the longest time between two rounds."""
        first = len(fac.metrics("run")) - 1
        fac.wait_for_frames("run", fac.frames("run") + 200 * rounds)
        return max(b["seconds"] - a["seconds"] for a, b in itertools.pairwise(fac.metrics("run")[first:]))

    def all_are_back():
        wait_until(lambda: fac.metrics("run")[-1]["actors"] == 2)
        advance(10)

    learner = start(1, "learner", *RUN, "--frames", "1e9", "--listen", "10.77.0.1:0", "--out", "run")
    actors = [start(host, "actor", "--ticket", "run/ticket", "--wait", 600) for host in (2, 3)]
    fac.wait_for_frames("run", 2000)
    all_are_back()

    network.cut_off = {3}
    wait_until(lambda: fac.metrics("run")[-1]["actors"] == 1)
    stalls = [b["seconds"] - a["seconds"] for a, b in itertools.pairwise(fac.metrics("run")[5:])]
    print(f"an actor that was cut off stalled the learner for {max(stalls):.2f} s")
    network.cut_off = set()
    all_are_back()

    network.loss, network.delay = 0.05, 0.1
    print(f"with loss and delay, the longest of 15 rounds took {advance(15):.2f} s")
    network.cut_off = {1}
    time.sleep(10)
    network.cut_off = set()
    advance(8)
    network.loss = network.delay = 0
    all_are_back()

    actors[1].kill()
    print(f"an actor that was killed stalled the learner for {advance(10):.2f} s")
    learner.terminate()
    learner.finish(128 + signal.SIGTERM)
    frames = fac.frames("run") + 1000
    start(1, "learner", "--resume", "run", "--frames", frames).finish()
    actors[0].finish()
    fac("train", *RUN, "--frames", frames, "--out", "calm")
    assert fac.results("run") == fac.results("calm")
