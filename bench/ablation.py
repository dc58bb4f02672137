"""What the functional parts, and more critic updates, add to `default`.

    python -m bench.ablation [--tasks A B] [--frames N] [--each-core] [key=value ...]

For each variant it prints the final return and the mean of the learning curve, with Student's 95% intervals,
and then their differences from the full method, with Welch's. Each run is kept in --results.
"""

import statistics
from collections.abc import Callable

from scipy import stats  # type: ignore[import-untyped]

from bench.support import parser_for
from bench.trials import Curve, Trial, Trials, at

VARIANTS: dict[str, tuple[str, ...]] = {
    "full, with 1 critic update": (),
    "no second term": ("second_term=0",),
    "no actor code": ("hide_code=true",),
    "2 critic updates": ("critic_updates=2",),
    "3 critic updates": ("critic_updates=3",),
}


def interval(values: list[float]) -> str:
    mean = statistics.mean(values)
    return f"{mean:.0f} ± {stats.ttest_1samp(values, 0).confidence_interval().high - mean:.0f}"


def difference(values: list[float], full: list[float]) -> str:
    gain = statistics.mean(values) - statistics.mean(full)
    high = stats.ttest_ind(values, full, equal_var=False).confidence_interval().high
    return f"{gain:+.0f} ± {high - gain:.0f}"


def main() -> None:
    parser = parser_for(__doc__)
    Trials.add_options(parser, range(41, 51))
    parser.add_argument("--tasks", nargs="+", default=["cheetah-run", "hopper-hop"])
    parser.add_argument("--frames", type=int, default=500_000)
    args = parser.parse_args()
    measures: list[Callable[[Curve], float]] = [
        lambda curve: at(curve, args.frames)[2],
        lambda curve: statistics.mean(p[2] for p in curve[1:] if p <= at(curve, args.frames)),
    ]

    names = [(task, name) for task in args.tasks for name in VARIANTS]
    rows = [[Trial(task, seed, args.frames, VARIANTS[name]) for seed in args.seeds] for task, name in names]
    curves = dict(zip(names, Trials(args).curves(rows), strict=True))
    print("| task | variant | final return | against full | mean of the curve | against full |")
    print("|---|---|---|---|---|---|")
    for task, name in names:
        cells = [task, name]
        for measure in measures:
            values, full = (list(map(measure, curves[task, which])) for which in (name, next(iter(VARIANTS))))
            cells += [interval(values), difference(values, full) if VARIANTS[name] else ""]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
