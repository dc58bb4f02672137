"""Times the way from actors to replay, how it scales, and what durability costs.

python -m bench.stream [learner crowd actor sleepers resume durability]
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import mujoco  # type: ignore[import-untyped]
import numpy as np
from mujoco import rollout

FAC = str(Path("build/fac").resolve())


def start(folder: str, *words: str) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [FAC, *words], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def finish(process: subprocess.Popen[str]) -> dict[str, float]:
    out, err = process.communicate()
    if process.returncode:
        sys.exit(err)
    return dict(json.loads(out))


def stream(folder: str, words: str) -> dict[str, float]:
    return finish(start(folder, "bench", "stream", "--json", *words.split()))


def describe(report: dict[str, float]) -> str:
    rate, capacity = report["steps_per_second"], report["steps_per_learner_cpu_second"]
    return f"{report['actors']} actors: {rate:,.0f} steps/s; {capacity:,.0f} a second of the learner's CPU"


def learner(folder: str) -> None:
    print(describe(stream(folder, "--actors 2")))


def crowd(folder: str) -> None:
    process = start(folder, "bench", "stream", "--json", "--actors=256", "--seconds=20")
    for _ in range(4):
        time.sleep(5)
        resident = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096
        print(f"  {resident / 1e6:.0f} MB, {len(os.listdir(f'/proc/{process.pid}/fd'))} descriptors")
    print(describe(finish(process)))
    print("with segments of 128 steps,", describe(stream(folder, "--actors=256 steps_per_iteration=131072")))


def raw_frames_per_second(domain: str, control_period: float, episodes: int) -> float:
    """MuJoCo's own loop in C, from random poses, under the noise that an untrained policy plays."""
    model = mujoco.MjModel.from_xml_path(f"build/share/fac/models/{domain}.xml")
    data, draw = mujoco.MjData(model), np.random.default_rng(0)
    hinges = model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE
    low, high = np.where(model.jnt_limited[:, None], model.jnt_range, [-np.pi, np.pi]).T
    states = np.zeros((episodes, 1 + model.nq + model.nv))
    states[:, 1 : 1 + model.nq] = model.qpos0 + hinges * draw.uniform(low, high, (episodes, model.nq))
    noise = draw.normal(size=(episodes, 500, model.nu))
    for step in range(1, 500):
        noise[:, step] = 0.7 * noise[:, step - 1] + np.sqrt(1 - 0.7**2) * noise[:, step]
    controls = np.repeat(0.3 * noise, 2 * round(control_period / model.opt.timestep), axis=1)
    began = time.perf_counter()
    rollout.rollout(model, data, states, controls)
    return 1000 * episodes / (time.perf_counter() - began)


def actor(folder: str) -> None:
    for task, period, episodes in ("hopper-hop", 0.02, 160), ("walker-walk", 0.025, 64):
        raw = raw_frames_per_second(task.split("-")[0], period, episodes)
        ours = (
            2 * stream(folder, f"{task} envs=16 steps_per_iteration=512 learning_rate=0")["steps_per_second"]
        )
        print(f"{task}: {ours:,.0f} frames a second, {ours / raw:.0%} of raw MuJoCo's {raw:,.0f}")


def sleepers(folder: str) -> None:
    one, many = (
        stream(folder, f"--actors {n} envs={n} steps_per_iteration={32 * n} task.sleep=0.005 --seconds 8")
        for n in (1, 64)
    )
    print(f"64 sleeping actors: {many['steps_per_second'] / one['steps_per_second']:.1f} times one's rate")


def resume(folder: str) -> None:
    words = "idle round_iterations=1 steps_per_iteration=512 eval_every=1e9 --frames 2.1M"
    finish(start(folder, "train", *words.split(), "--out", "full", "--json"))
    for path in Path(folder, "full").glob("*/*"):
        with path.open() as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    began = time.perf_counter()
    process = start(folder, "learner", "--resume", "full", "--frames", "3M")
    assert process.stderr
    print(f"{process.stderr.readline().strip()}: {time.perf_counter() - began:.2f} s, from a cold cache")
    process.terminate()
    process.wait()


def durability(folder: str) -> None:
    """Bounds the cost by all that the learner does besides its iterations, the network included."""
    process = start(folder, "train", "cheetah-run", "--out", "whole", "--json")
    threads = {}
    while process.poll() is None:
        for path in Path(f"/proc/{process.pid}/task").glob("*/schedstat"):
            with contextlib.suppress(OSError):
                threads[path] = int(path.read_text().split()[0]) / 1e9
        time.sleep(0.2)
    seconds = finish(process)["seconds"]
    lanes = sum(spent > seconds / 10 for spent in threads.values())
    lines = [json.loads(line) for line in Path(folder, "whole/metrics.jsonl").read_text().splitlines()]
    first, last = next(line for line in lines if line["iterations"]), lines[-1]
    between = sum(
        sign * (x["seconds"] - x["update_seconds"] - x["wait_seconds"])
        for sign, x in ((1, last), (-1, first))
    )
    beside = sum(sorted(threads.values())[:-lanes])
    print(
        f"of {seconds:.1f} s: {beside / seconds:.2%} on other threads, {between / seconds:.2%} between rounds"
    )


if __name__ == "__main__":
    parts: list[Callable[[str], None]] = [learner, crowd, actor, sleepers, resume, durability]
    with tempfile.TemporaryDirectory(dir="build") as scratch:
        for part in parts:
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(scratch)
