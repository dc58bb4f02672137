"""Runs of `fac train`, as learning curves."""

import argparse
import json
import math
import os
import queue
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.ledger import Ledger, Record
from bench.support import FAC, ON_CPU, environment

Curve = list[tuple[int, float, float]]  # each evaluation's frames, seconds from launch, and return


@dataclass(frozen=True)
class Trial:
    task: str
    seed: int
    frames: int
    settings: tuple[str, ...] = ()
    mark: float | None = None  # it stops at the first evaluation that reaches this


def at(curve: Curve, frames: int) -> tuple[int, float, float]:
    """The evaluation that a run of that many frames would have ended with."""
    return next(point for point in curve if point[0] >= frames)


def frames_to(curve: Curve, mark: float) -> float:
    return next((frames for frames, _, score in curve if score >= mark), math.inf)


def thousands(frames: float) -> str:
    return f"{frames / 1000:.0f}k" if frames < math.inf else "missed"


def evaluations(folder: Path) -> Curve:
    """Those so far, of a run that may be going on."""
    path = folder / "metrics.jsonl"
    lines = map(json.loads, path.read_text().split("\n")[:-1] if path.exists() else [])
    return [(x["frames"], round(x["seconds"], 2), x["eval_return"]) for x in lines if "eval_return" in x]


def train(command: list[str], mark: float | None) -> Curve:
    """The evaluation that reaches the mark is timed from outside, as a user would see it."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        began = time.monotonic()
        with subprocess.Popen([*command, "--out", folder], env=environment(), stderr=log) as training:
            while mark is not None and training.poll() is None:
                curve = evaluations(Path(folder))
                if (frames := frames_to(curve, mark)) < math.inf:
                    training.terminate()
                    last = at(curve, int(frames))
                    return [
                        *curve[: curve.index(last)],
                        (last[0], round(time.monotonic() - began, 2), last[2]),
                    ]
                time.sleep(0.02)
        log.seek(0)
        if training.returncode:
            raise SystemExit(log.read())
        return evaluations(Path(folder))


class Trials:
    @staticmethod
    def add_options(
        parser: argparse.ArgumentParser, seeds: range | list[int], each_core: bool = True
    ) -> None:
        parser.add_argument("settings", nargs="*", metavar="key=value")
        parser.add_argument("--seeds", nargs="+", type=int, default=list(seeds))
        parser.add_argument("--results", type=Path, default=Path("runs/results.jsonl"), help="kept runs")
        if each_core:
            parser.add_argument(
                "--each-core", action="store_true", help="one run on each core, and not one on all"
            )

    def __init__(self, args: argparse.Namespace) -> None:
        self.ledger = Ledger(args.results)
        self.settings: list[str] = args.settings
        self.each_core: bool = vars(args).get("each_core", False)
        cores = sorted(os.sched_getaffinity(0))
        self.places: queue.SimpleQueue[str] = queue.SimpleQueue()  # lists of cores that no run is using
        for place in map(str, cores) if self.each_core else [",".join(map(str, cores))]:
            self.places.put(place)

    def curve(self, trial: Trial) -> Curve:
        """A run does not depend on where it ends, so a longer one that was kept serves too."""
        settings = [*trial.settings, *self.settings]
        question: Record = {"task": trial.task, "seed": trial.seed, "settings": settings, "mark": trial.mark}
        question["one_core"] = self.each_core
        record = self.ledger.find(question, lambda kept: kept["frames"] >= trial.frames)
        if not record:
            place = self.places.get()
            command = ["taskset", "--cpu-list", place, str(FAC), "train", trial.task, ON_CPU, *settings]
            try:
                curve = train([*command, f"seed={trial.seed}", f"frames={trial.frames}"], trial.mark)
            finally:
                self.places.put(place)
            rounded = [(frames, seconds, float(f"{score:.6g}")) for frames, seconds, score in curve]
            record = self.ledger.add(question | {"frames": trial.frames, "curve": rounded})
        return [tuple(point) for point in record["curve"]]

    def curves(self, rows: list[list[Trial]]) -> list[list[Curve]]:
        """Every row's first trial goes first, so that a benchmark that is stopped has covered all rows."""
        order = sorted((trial for row in rows for trial in row), key=lambda trial: trial.seed)
        pool = ThreadPoolExecutor(self.places.qsize())
        try:
            found = dict(zip(order, pool.map(self.curve, order), strict=True))
        finally:
            pool.shutdown(cancel_futures=True)
        return [[found[trial] for trial in row] for row in rows]
