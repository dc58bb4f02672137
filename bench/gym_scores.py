"""Trains on Gymnasium's environments until an evaluation passes the mark, and prints at which frame.

    python -m bench.gym_scores [--tasks Hopper-v5] [--seeds 1 2 3] [--each-core] [key=value ...]

The Python that runs this needs Gymnasium. Each run is kept in --results, and is not made again.
"""

import statistics

from bench.support import parser_for
from bench.trials import Trial, Trials, frames_to, thousands

MARKS = {"Hopper-v5": 2500, "HalfCheetah-v5": 8000}
FRAMES = 1_000_000


def main() -> None:
    parser = parser_for(__doc__)
    Trials.add_options(parser, [41, 42, 43])
    parser.add_argument("--tasks", nargs="+", choices=MARKS, default=list(MARKS))
    args = parser.parse_args()

    rows = [
        [Trial(f"gym:{task}", seed, FRAMES, mark=MARKS[task]) for seed in args.seeds] for task in args.tasks
    ]
    print("| environment | mark | frames | median | best returns |\n|---|---|---|---|---|")
    for task, curves in zip(args.tasks, Trials(args).curves(rows), strict=True):
        frames = [frames_to(curve, MARKS[task]) for curve in curves]
        bests = ", ".join(f"{max(score for *_, score in curve):.0f}" for curve in curves)
        each, median = ", ".join(map(thousands, frames)), thousands(statistics.median(frames))
        print(f"| {task} | {MARKS[task]} | {each} | {median} | {bests} |")


if __name__ == "__main__":
    main()
