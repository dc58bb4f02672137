"""Trains each task with each seed, and prints the returns and the times.

    python -m bench.scores [--tasks A B | --tasks suite] [--frames N] [--then N] [--each-core] [key=value ...]

Each run is kept in --results, and is not made again. Returns are given in the task's usual reward, whatever
task.reward_scale and task.reward_offset are.
"""

import csv
import json
import statistics
from pathlib import Path

from bench.support import FAC, parser_for, run
from bench.trials import Trial, Trials, at

EPISODE_FRAMES = 1000


def suite() -> list[str]:
    """dm_control's 28 benchmarking tasks."""
    names = (task["name"] for task in json.loads(run(FAC, "tasks", "--json")))
    return [name for name in names if not name.startswith(("dog", "quadruped"))]


def published(method: Path, task: str, frames: int) -> str:
    """The mean over seeds in METHOD/TASK.csv, whose columns are step, reward and seed."""
    path = method / f"{task.replace('ball_in_', '').replace('_', '-')}.csv"
    rows = csv.DictReader(path.read_text().splitlines() if path.exists() else [])
    returns = [float(row["reward"]) for row in rows if int(row["step"]) == frames]
    return f"{statistics.mean(returns):.0f}" if returns else ""


def main() -> None:
    parser = parser_for(__doc__)
    Trials.add_options(parser, range(41, 51))
    parser.add_argument("--tasks", nargs="+", default=["cheetah-run", "hopper-hop"])
    parser.add_argument("--frames", type=int, default=500_000)
    parser.add_argument("--then", type=int, default=0, help="go on to this frame, and compare with the best")
    parser.add_argument("--published", nargs="+", type=Path, default=[], help="folders of others' TASK.csv")
    args = parser.parse_args()
    given = dict(setting.partition("=")[::2] for setting in args.settings)
    scale, offset = float(given.get("task.reward_scale", 1)), float(given.get("task.reward_offset", 0))

    def usual(score: float) -> float:
        return (score - offset * EPISODE_FRAMES) / scale

    tasks = suite() if args.tasks == ["suite"] else args.tasks
    rows = [[Trial(task, seed, max(args.frames, args.then)) for seed in args.seeds] for task in tasks]
    columns = ["task", "returns", "mean", "median seconds", *(method.name for method in args.published)]
    columns += [f"mean at {args.then:,}", "least share of a run's best"] if args.then else []
    table = [columns, ["---"] * len(columns)]
    for task, curves in zip(tasks, Trials(args).curves(rows), strict=True):
        returns = [usual(at(curve, args.frames)[2]) for curve in curves]
        seconds = statistics.median(at(curve, args.frames)[1] for curve in curves)
        cells = [task, ", ".join(f"{r:.0f}" for r in returns), f"{statistics.mean(returns):.0f}"]
        cells += [f"{seconds:.0f}", *(published(method, task, args.frames) for method in args.published)]
        if args.then:
            ends = [usual(at(curve, args.then)[2]) for curve in curves]
            bests = [max(usual(p[2]) for p in curve if p <= at(curve, args.then)) for curve in curves]
            shares = [end / best for end, best in zip(ends, bests, strict=True) if best > 0]
            cells += [f"{statistics.mean(ends):.0f}", f"{min(shares, default=1):.0%}"]
        table.append(cells)
    print(*(f"| {' | '.join(cells)} |" for cells in table), sep="\n")


if __name__ == "__main__":
    main()
