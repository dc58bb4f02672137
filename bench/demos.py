"""Frames that a task takes to reach a return, with demonstrations and without.

    python -m bench.demos DATASET [--seeds 1 2 3] [--only demos] [key=value ...]

Each run is stopped at its first evaluation that reaches the return. Runs are kept under --out,
and a finished one is not run again.
"""

import math
import signal
import statistics
import subprocess
import time
from pathlib import Path

from bench.support import evaluations, parser_for


def first_reached(folder: Path, target: float) -> float:
    return next((frames for frames, score in evaluations(folder) if score >= target), math.inf)


def frames_needed(command: list[str], folder: Path, target: float) -> float:
    if first_reached(folder, target) == math.inf:
        process = subprocess.Popen([*command, "--resume", str(folder)], stderr=subprocess.PIPE, text=True)
        while process.poll() is None and first_reached(folder, target) == math.inf:
            time.sleep(0.2)
        process.send_signal(signal.SIGTERM)
        message = process.communicate()[1]
        if process.returncode not in (0, 128 + signal.SIGTERM):
            raise SystemExit(message)
    return first_reached(folder, target)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("dataset")
    parser.add_argument("settings", nargs="*", metavar="key=value")
    parser.add_argument("--fac", default="build/fac")
    parser.add_argument("--out", type=Path, default=Path("runs/demos"))
    parser.add_argument("--task", default="hopper-hop")
    parser.add_argument("--target", type=float, default=150)
    parser.add_argument("--seeds", nargs="+", type=int, default=[21, 22, 23, 24, 25])
    parser.add_argument("--only", choices=["demos", "none"])
    args = parser.parse_args()

    def text(frames: float) -> str:
        return "never" if frames == math.inf else f"{frames / 1000:.0f}k"

    print("| demonstrations | frames | median |\n|---|---|---|")
    for kind in [args.only] if args.only else ["none", "demos"]:
        command = [
            args.fac,
            "train",
            args.task,
            "--actors",
            "1",
            "threads=1",
            "eval_every=20k",
            *args.settings,
        ]
        command += ["--demos", args.dataset] if kind == "demos" else []
        folder = args.out / "_".join([args.task, kind, *args.settings])
        frames = [
            frames_needed([*command, f"seed={seed}"], folder / str(seed), args.target) for seed in args.seeds
        ]
        print(f"| {kind} | {', '.join(map(text, frames))} | {text(statistics.median(frames))} |", flush=True)


if __name__ == "__main__":
    main()
