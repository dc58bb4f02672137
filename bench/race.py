"""The race: wall clock from launch to a set return, for fac's `default` and for other trainers.

    python -m bench.race [--tasks cheetah-run] [--peers NAME ...] [--seeds 1 2 3] [key=value ...]

One program runs at a time, on the first two cores. A peer is stopped once it has taken 20 times fac's mean.
Each run is kept in --results, and is not made again. bench/peers/entrants.py has the peers' settings.
"""

import json
import math
import os
import statistics
import sys
import time
from dataclasses import dataclass

from bench.ledger import Ledger
from bench.peers.entrants import ENTRANTS, FINALISTS
from bench.support import parser_for, run
from bench.trials import Curve, Trial, Trials, frames_to

PATIENCE = 20


@dataclass(frozen=True)
class Race:
    task: str
    mark: float
    every: int  # frames between evaluations


RACES = {
    "cheetah-run": Race("cheetah-run", 700, 10_000),
    "cheetah-run-800": Race("cheetah-run", 800, 10_000),
    "walker-walk": Race("walker-walk", 900, 10_000),
    "Pendulum-v1": Race("gym:Pendulum-v1", -200, 1000),
}


def run_peer(ledger: Ledger, race: Race, name: str, seed: int, limit: float) -> Curve:
    """A kept run serves if it reached the mark, or went on for at least as long."""
    module, settings = ENTRANTS[name]
    question = vars(race) | {"peer": name, "seed": seed, "cores": len(os.sched_getaffinity(0))}
    question["settings"] = settings
    record = ledger.find(question, lambda r: r["curve"][-1][2] >= race.mark or r["curve"][-1][1] >= limit)
    if not record:
        heat = json.dumps(question | {"limit": limit, "launched": time.monotonic()})
        printed = run(
            *(sys.executable, "-m", f"bench.peers.{module}", heat),
            PYTHONPATH="build/lib/fac/python",
            JAX_COMPILATION_CACHE_DIR="build/cache/jax",
            JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0",
        )
        record = ledger.add(question | {"curve": json.loads(printed.splitlines()[-1])})
    return [tuple(point) for point in record["curve"]]


def run_fac(trials: Trials, race: Race, seed: int) -> Curve:
    """The peers evaluate off the clock. So one run finds the frame, and its twin, with the same bits and only
    the first and the last evaluation, is timed."""
    scout = trials.curve(Trial(race.task, seed, 10**6, (f"eval_every={race.every}",), race.mark))
    return trials.curve(Trial(race.task, seed, scout[-1][0], ("eval_every=1e12",), race.mark))


def row(race: Race, curves: list[Curve], ours: float) -> str:
    """A run that was stopped counts with the time that it had, so the mean is then a lower bound."""
    stopped = [frames_to(curve, race.mark) == math.inf for curve in curves]
    each = [
        f"stopped at {curve[-1][1]:.0f} ({max(point[2] for point in curve):.0f})"
        if late
        else f"{curve[-1][1]:.1f}"
        for curve, late in zip(curves, stopped, strict=True)
    ]
    mean = statistics.mean(curve[-1][1] for curve in curves)
    bound = "over " if any(stopped) else ""
    return f"{', '.join(each)} | {bound}{mean:.1f} | {bound}{mean / ours:.1f}×"


def main() -> None:
    parser = parser_for(__doc__)
    Trials.add_options(parser, [41, 42, 43], each_core=False)
    parser.add_argument("--tasks", nargs="+", choices=RACES, default=list(RACES))
    parser.add_argument("--peers", nargs="*", choices=ENTRANTS, help="default: each trainer's fastest")
    args = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    trials = Trials(args)

    print(
        "| task | trainer | seconds (best return, if stopped) | mean | against fac |\n|---|---|---|---|---|"
    )
    for name in args.tasks:
        race = RACES[name]
        curves = [run_fac(trials, race, seed) for seed in args.seeds]
        ours = statistics.mean(curve[-1][1] for curve in curves)
        print(f"| {name} | fac | {row(race, curves, ours)} |", flush=True)
        for peer in FINALISTS.get(name, []) if args.peers is None else args.peers:
            curves = [run_peer(trials.ledger, race, peer, seed, PATIENCE * ours) for seed in args.seeds]
            print(f"| {name} | {peer} | {row(race, curves, ours)} |", flush=True)


if __name__ == "__main__":
    main()
