"""Trains on Gymnasium's environments until an evaluation passes the mark, and prints at which frame.

    python -m bench.gym_scores [--tasks Hopper-v5] [--seeds 1 2 3] [-- key=value ...]

The Python that runs this needs Gymnasium. Runs are kept under --out, and a finished one is not run again.
"""

import math
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from bench.support import evaluations, parser_for

MARKS = {"Pendulum-v1": -200, "Hopper-v5": 2500, "HalfCheetah-v5": 8000}
FRAMES = 1_000_000


def train(command: list[str], folder: Path, mark: float) -> tuple[float, float]:
    """The frames and the return of the first evaluation at the mark; or infinity, and the best return."""
    done = folder / "done"
    if not done.exists():
        shutil.rmtree(folder, ignore_errors=True)
        environment = {"FAC_PYTHON": sys.executable} | dict(os.environ)
        with subprocess.Popen([*command, "--out", str(folder)], env=environment) as run:
            while run.poll() is None and all(score < mark for _, score in evaluations(folder)):
                time.sleep(0.5)
            if run.returncode:
                raise SystemExit(run.returncode)
            run.terminate()
        done.touch()
    scores = evaluations(folder)
    return next((pair for pair in scores if pair[1] >= mark), (math.inf, max(score for _, score in scores)))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--fac", type=Path, default=Path("build/fac"))
    parser.add_argument("--out", type=Path, default=Path("runs/gym-scores"))
    parser.add_argument("--tasks", nargs="+", choices=MARKS, default=list(MARKS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[11, 12, 13])
    parser.add_argument("settings", nargs="*", metavar="key=value")
    args = parser.parse_args()

    print("| environment | mark | frames | median | returns then |\n|---|---|---|---|---|")
    for task in args.tasks:
        command = [str(args.fac), "train", f"gym:{task}", "--frames", str(FRAMES), *args.settings]
        folder = args.out / "_".join([task, *args.settings])
        runs = [train([*command, f"seed={seed}"], folder / str(seed), MARKS[task]) for seed in args.seeds]
        frames = [count for count, _ in runs]
        texts = [
            f"{n / 1000:.0f}k" if n < math.inf else "missed" for n in (*frames, statistics.median(frames))
        ]
        returns = ", ".join(f"{score:.0f}" for _, score in runs)
        print(f"| {task} | {MARKS[task]} | {', '.join(texts[:-1])} | {texts[-1]} | {returns} |", flush=True)


if __name__ == "__main__":
    main()
