"""Frames that a task takes to reach a return, with demonstrations and without.

    python -m bench.demos [--seeds 1 2 3] [--each-core] [--] DATASET [key=value ...]

Each run is stopped at its first evaluation that reaches the return. It is kept in --results, and is not made
again.
"""

import statistics

from bench.support import parser_for
from bench.trials import Trial, Trials, frames_to, thousands

FRAMES = 500_000


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("dataset")
    Trials.add_options(parser, range(41, 46))
    parser.add_argument("--task", default="hopper-hop")
    parser.add_argument("--target", type=float, default=150)
    args = parser.parse_args()

    kinds = {"none": ("eval_every=20k",), "demos": ("eval_every=20k", f"demos={args.dataset}")}
    rows = [
        [Trial(args.task, seed, FRAMES, kind, args.target) for seed in args.seeds] for kind in kinds.values()
    ]
    print("| demonstrations | frames | median |\n|---|---|---|")
    for kind, curves in zip(kinds, Trials(args).curves(rows), strict=True):
        frames = [frames_to(curve, args.target) for curve in curves]
        print(f"| {kind} | {', '.join(map(thousands, frames))} | {thousands(statistics.median(frames))} |")


if __name__ == "__main__":
    main()
