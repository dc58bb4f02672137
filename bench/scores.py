"""Trains each task with each seed, one run at a time, and prints the final returns and the times.

    python -m bench.scores [--tasks A B] [--seeds 1 2 3] [key=value ...]

Runs are kept under --out, and a finished one is not run again. Returns are given in the task's usual reward,
whatever task.reward_scale and task.reward_offset are.
"""

import json
import shutil
import statistics
from pathlib import Path

from bench.support import parser_for, run

TASKS = ["cheetah-run", "hopper-hop", "walker-walk", "cartpole-swingup"]
EPISODE_FRAMES = 1000


def train(fac: Path, folder: Path, task: str, seed: int, settings: list[str]) -> dict[str, float]:
    """The summary that `fac train --json` printed for this run."""
    summary = folder / "summary.json"
    if not summary.exists():
        shutil.rmtree(folder, ignore_errors=True)
        summary.write_text(run(fac, "train", task, "--seed", str(seed), "--out", folder, "--json", *settings))
    result: dict[str, float] = json.loads(summary.read_text())
    return result


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--fac", type=Path, default=Path("build/fac"))
    parser.add_argument("--out", type=Path, default=Path("runs/scores"))
    parser.add_argument("--tasks", nargs="+", default=TASKS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3, 4, 5])
    parser.add_argument("settings", nargs="*", metavar="key=value")
    args = parser.parse_args()
    given = dict(setting.split("=", 1) for setting in args.settings)
    scale, offset = float(given.get("task.reward_scale", 1)), float(given.get("task.reward_offset", 0))

    print("| task | settings | returns | median | mean | median seconds |\n|---|---|---|---|---|---|")
    for task in args.tasks:
        name = "_".join([task, *args.settings])
        runs = [
            train(args.fac, args.out / name / str(seed), task, seed, args.settings) for seed in args.seeds
        ]
        returns = [(each["eval_return"] - offset * EPISODE_FRAMES) / scale for each in runs]
        print(
            f"| {task} | {' '.join(args.settings)} | {', '.join(f'{r:.0f}' for r in returns)} "
            f"| {statistics.median(returns):.0f} | {statistics.mean(returns):.0f} "
            f"| {statistics.median(each['seconds'] for each in runs):.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
