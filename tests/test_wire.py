"""A real learner, and a stand-in actor made of pyzmq and Google's protobuf."""

import contextlib
import json
import os
import socket
import socketserver
import subprocess
import threading
import time
from pathlib import Path

import pytest
import zmq
from google.protobuf import descriptor_pb2, message_factory

from tests.support.product import PATIENCE, ROOT, SMALL, wait_until

FILES = descriptor_pb2.FileDescriptorSet.FromString(
    (ROOT / "build/generated/fac.descriptors").read_bytes()
).file
Message = message_factory.GetMessages(FILES)["fac.Message"]

DESCRIPTION = dict(
    observations=[dict(name="frames", size=1, critic_only=False)],
    actions=[dict(name="slider", centre=(-0.8 + 1.1) / 2, scale=(1.1 + 0.8) / 2)] * 2,
    metrics=[],
    control_period=0.1,
    repeatable=True,
)


class Peer:
    def __init__(self, context, ticket):
        self.socket = context.socket(zmq.DEALER)
        if ticket["learner_key"]:
            self.socket.curve_serverkey = ticket["learner_key"].encode()
            self.socket.curve_publickey = ticket["public_key"].encode()
            self.socket.curve_secretkey = ticket["secret_key"].encode()
        self.events = self.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED)
        self.socket.connect(f"tcp://{ticket['address']}")
        self.run = ticket["run"]

    def close(self):
        self.socket.disable_monitor()
        self.events.close(0)
        self.socket.close(0)

    def send(self, **body):
        self.socket.send(Message(**body).SerializeToString())

    def greet(self, **changes):
        self.send(hello=dict(protocol=3, run=self.run) | changes)

    def expect(self, kind):
        while self.socket.poll(PATIENCE * 1000):
            message = Message.FromString(self.socket.recv())
            if message.WhichOneof("body") == kind:
                return getattr(message, kind)
        raise AssertionError(f"no {kind} came")

    def join(self, description=DESCRIPTION):
        self.greet()
        assert self.expect("welcome").task == "toy-clock"
        self.send(ready=dict(description=json.dumps(description)))


@pytest.fixture
def learner(fac):
    """A learner under AddressSanitizer, with no actor yet."""
    process = fac.toy("asan").start(
        "learner", "toy-clock", *SMALL, "envs=1", "--frames", 2400, "--out", "run"
    )
    wait_until((fac.folder / "run/ticket").exists)
    process.ticket = json.loads((fac.folder / "run/ticket").read_text())
    context, peers = zmq.Context(), []

    def peer(**changes):
        peers.append(Peer(context, process.ticket | changes))
        return peers[-1]

    process.peer = peer
    yield process
    context.destroy(0)


def finish(fac, learner):
    """The run goes on to its end with a real actor. Returns the learner's log."""
    fac("actor", "--ticket", "run/ticket")
    assert fac.metrics("run")[-1]["frames"] == 2400
    return learner.finish().err


def new_keys():
    return dict(zip(("public_key", "secret_key"), (key.decode() for key in zmq.curve_keypair()), strict=True))


@pytest.mark.parametrize(
    "keys",
    [dict(learner_key=None), new_keys(), dict(learner_key=new_keys()["public_key"])],
    ids=["clear", "stranger", "wrong-learner"],
)
def test_without_the_ticket_an_actor_gets_nothing(fac, learner, keys):
    stranger = learner.peer(**keys)
    stranger.greet()
    assert stranger.events.poll(PATIENCE * 1000)
    log = finish(fac, learner)
    assert not stranger.socket.poll(0)
    assert "refused" not in log
    assert "lost" not in log


def test_a_real_actor_with_other_keys_says_so(fac, learner):
    (fac.folder / "forged").write_text(json.dumps(learner.ticket | new_keys()))
    assert "refused this ticket" in fac("actor", "--ticket", "forged", status=1).err
    finish(fac, learner)


@pytest.mark.parametrize(
    ("hello", "reason"), [(dict(protocol=99), "speaks protocol 99"), (dict(run="x"), "from another run")]
)
def test_a_wrong_greeting_is_refused(fac, learner, hello, reason):
    peer = learner.peer()
    peer.greet(**hello)
    assert reason in peer.expect("farewell").reason
    assert reason in finish(fac, learner)


def test_a_malformed_message_or_another_task_costs_only_that_actor(fac, learner):
    garbled, different = learner.peer(), learner.peer()
    garbled.join()
    garbled.expect("play")
    garbled.socket.send(b"\xff" * 100)
    assert "malformed" in garbled.expect("farewell").reason
    different.join(DESCRIPTION | dict(control_period=0.2))
    assert "its task differs" in different.expect("farewell").reason
    finish(fac, learner)


def test_a_segment_played_with_other_parameters_is_refused(fac, learner):
    peer = learner.peer()
    peer.join()
    play = peer.expect("play")
    play.version += 1
    peer.send(segments=segments(play))
    reason = "round 0 was played with version 1 of the parameters, not 0"
    assert peer.expect("farewell").reason == reason
    assert reason in finish(fac, learner)


def segments(play, **changes):
    piece = dict(observations=range(play.steps + 1), actions=[0] * 2 * play.steps, rewards=[1] * play.steps)
    return dict(segments=[dict(round=play.round, version=play.version, pieces=[piece | changes])])


def test_what_is_oversized_misshapen_or_not_finite_is_named_and_a_third_rejection_cuts(fac, learner):
    reasons = ["oversized message", "wrong shape", "not finite", "outside [-1, 1]"]
    for reason in reasons:
        peer = learner.peer()
        peer.join()
        play = peer.expect("play")
        changes = [
            dict(metrics=[0] * (1 << 21)),
            dict(actions=[0]),
            dict(rewards=[float("nan")] * play.steps),
            dict(actions=[2] * 2 * play.steps),
        ]
        peer.send(segments=segments(play, **changes[reasons.index(reason)]))
        assert reason in peer.expect("farewell").reason
    log = finish(fac, learner)
    assert all(reason in log for reason in reasons)
    assert "a segment of stream 0 has failed 3 times, so its episode is cut" in log
    assert fac.metrics("run")[-1]["episodes_faulted"] == 1


def test_a_segment_that_fails_whatever_is_cut_stops_the_run(fac, learner):
    for _ in range(3 * 9):
        peer = learner.peer()
        peer.join()
        peer.send(segments=segments(peer.expect("play"), actions=[0]))
        peer.expect("farewell")
    assert "still fails after 8 episodes were cut" in learner.finish(1).err
    fac("train", "--resume", "run")


def test_memory_and_descriptors_stay_flat_over_a_thousand_reconnects(fac):
    learner = fac.toy().start("learner", "toy-clock", *SMALL, "--out", "run", stderr=subprocess.DEVNULL)
    wait_until((fac.folder / "run/ticket").exists)
    ticket = json.loads((fac.folder / "run/ticket").read_text())

    def usage_after(reconnects):
        with zmq.Context() as context:
            for _ in range(reconnects):
                peer = Peer(context, ticket)
                peer.join()
                peer.send(failed=dict(reason="leaving"))
                peer.expect("farewell")
                peer.close()
        wait_until(lambda: len(os.listdir(f"/proc/{learner.pid}/fd")) < 30)
        return int(Path(f"/proc/{learner.pid}/statm").read_text().split()[1]) * 4096

    settled = usage_after(100)
    assert usage_after(1000) < settled + 2e6


def relay(source, sink, pause):
    """Passes bytes on. The first large message of a connection takes `pause` seconds more."""
    with contextlib.suppress(OSError):
        passed = 0
        while data := source.recv(4096):
            time.sleep(pause if passed < 10000 <= passed + len(data) else 0)
            passed += len(data)
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize("pauses", [(6, 0), (0, 6)], ids=["up", "down"])
def test_a_link_too_slow_for_the_heartbeats_still_works(fac, learner, pauses):
    class Proxy(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(learner.ticket["address"].split(":")) as onward:
                threading.Thread(target=relay, args=(self.request, onward, pauses[0]), daemon=True).start()
                relay(onward, self.request, pauses[1])

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        actor = fac("actor", "--ticket", "run/ticket", "--connect", f"127.0.0.1:{proxy.server_address[1]}")
        proxy.shutdown()
    assert "connecting again" in actor.err
    learner.finish()
