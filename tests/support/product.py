"""Runs the built programs as a user would, in a folder of the test's own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VARIANTS = ["release", "asan", "tsan"]
PATIENCE = 180  # seconds before a hang is called a failure

# Networks that learn the toy tasks in a second or two.
SMALL = """actor_hidden=32 critic_hidden=32 sa_code=16 probes=8 batch=64 action_repeat=1 warmup_frames=1000
    envs=4 steps_per_iteration=8""".split()
MATCH = ["toy-match", *SMALL, "gamma=0.5", "log_every=2000"]
TIMELESS = ("seconds", "update_seconds", "wait_seconds", "actors")

WITH_GPU = os.environ | {
    "TSAN_OPTIONS": f"suppressions='{ROOT}/tests/support/tsan.txt' halt_on_error=1",
    "FAC_PYTHON": sys.executable,
}
ENVIRONMENT = WITH_GPU | {"CUDA_VISIBLE_DEVICES": ""}  # only the GPU's own tests see one


def program(name, variant="release"):
    """The start of a command line for a built program."""
    path = ROOT / "build" / ("" if variant == "release" else variant) / "bin" / name
    # Older sanitizers cannot map their shadow memory when a new kernel randomises addresses widely.
    fixed = (
        variant in ("asan", "tsan")
        and subprocess.run(["setarch", "-R", "true"], capture_output=True).returncode == 0
    )
    return ["setarch", "-R", str(path)] if fixed else [str(path)]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


def children(process):
    tasks = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    return [int(pid) for pid in tasks.read_text().split()]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Process(subprocess.Popen):
    def finish(self, status=0):
        """Waits for it, checks its exit status, and keeps its output."""
        self.out, self.err = self.communicate(timeout=PATIENCE)
        assert self.returncode == status, self.err
        assert "Sanitizer" not in (self.err or ""), self.err
        return self


class Product:
    def __init__(self, folder):
        self.folder, self.name, self.variant, self.started = folder, "fac", "release", []

    def start(self, *words, under=(), **options):
        options = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=ENVIRONMENT) | options
        command = [*under, *program(self.name, self.variant), *map(str, words)]
        self.started.append(Process(command, cwd=self.folder, text=True, errors="replace", **options))
        return self.started[-1]

    def __call__(self, *words, status=0, **options):
        return self.start(*words, **options).finish(status)

    def json(self, *words):
        return json.loads(self(*words, "--json").out)

    def toy(self, variant="release"):
        """From now on, the build whose tasks are those of toy_tasks.h."""
        self.name, self.variant = "fac-toy", variant
        return self

    def metrics(self, run):
        path = self.folder / run / "metrics.jsonl"
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []

    def policy(self, run):
        return (self.folder / run / "policy.safetensors").read_bytes()

    def results(self, run):
        """All that a run must reproduce."""
        lines = [{k: v for k, v in line.items() if k not in TIMELESS} for line in self.metrics(run)]
        return self.policy(run), lines

    def frames(self, run):
        return max((line["frames"] for line in self.metrics(run)), default=-1)

    def frames_played(self, run):
        """Of a run that is not going. A resume must be given more."""
        refusal = self("learner", "--resume", run, "--frames", 1, status=2).err
        return int(refusal.split("already played ")[1].split()[0])

    def wait_for_frames(self, run, frames):
        wait_until(lambda: self.frames(run) >= frames)

    def end_all(self):
        for process in self.started:
            process.kill()
            process.wait()
