"""The figures and the speeds of `fac linear`.

python -m bench.linear figures    # redraws docs/figures/linear-*.png, and prints the tables beside them
python -m bench.linear rank       # the race of 5,000 MDPs, timed
python -m bench.linear fit        # megabytes a second, memory, and the distance from LSTD
python -m bench.linear score DIR  # how well a run's kept policies are ranked
"""

import csv
import json
import math
import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from bench.support import parser_for

FAC = "build/fac"
FIGURES = Path("docs/figures")
Row = dict[str, str]


def fac(*words: object) -> tuple[Any, float, float]:
    """The command's JSON, its wall-clock seconds and its CPU seconds."""
    before, start = os.times(), time.perf_counter()
    done = subprocess.run([FAC, *map(str, words), "--json"], capture_output=True, text=True)
    if not done.stdout:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout), time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])


def read(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def curves(folder: Path, panel: str, words: str, *more: object) -> list[Row]:
    fac("linear", *words.split(), *more, "--out", folder / "one.csv")
    return [row | {"task": panel} for row in read(folder / "one.csv")]


def draw(folder: Path, name: str, rows: list[Row], *options: object) -> None:
    with (folder / "all.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    fac("plot", folder / "all.csv", *options, "--out", FIGURES / f"linear-{name}.png")


def draw_instances(folder: Path) -> None:
    """Figures 1 and 2. The second MDP is the largest that GTD2 wins in `fac linear rank`."""
    mdps = {"seed 0": "--seed 0", "won by GTD2": "--seed 74576256136575 --states 84 --actions 6"}
    rows = []
    for name, mdp in mdps.items():
        for alpha in ("5/(k+5)", "10/(k+10)"):
            rows += curves(folder, f"{name}, α = {alpha}", f"evaluate random {mdp} --alpha {alpha}")
    rows = [row for row in rows if row["step"] != "0"]
    draw(folder, "random", rows, "--metric", "error", "--log-y", "--columns", 2, "--y-label", "‖θ − θ*‖")


def show_baird(folder: Path) -> None:
    print("\n| method | at the start | after 25k steps | after 250k |\n|---|---|---|---|")
    for method in (
        "td",
        "tdc",
        "gtd2",
        "gtd3",
        "gtd4",
        "gtd5",
        "gtd4-lagrangian",
        "gtd5-lagrangian",
        "target --lambda 1",
    ):
        runs = [
            curves(folder, "", f"evaluate baird --points 10 --seed {seed} --method {method}")
            for seed in range(5)
        ]
        errors = [
            statistics.median(float(run[i]["value_error"]) if i < len(run) else math.inf for run in runs)
            for i in (0, 1, 10)
        ]
        print(f"| `{method}` |", *(f"{error:.2g} |" for error in errors))


def draw_aliased(folder: Path) -> None:
    rows = []
    for critic in ("exact", "local"):
        for label, weight in (("both terms", 1), ("first term only", 0)):
            words = f"control aliased --map {critic} --second-term {weight} --steps 300k --points 100"
            words += " --method target"
            runs = [
                curves(folder, f"{critic} map", words, "--seed", seed, "--label", label) for seed in range(5)
            ]
            print(critic, label, *(f"{float(run[-1]['value']):.2f}" for run in runs))
            rows += [row for run in runs for row in run]
    draw(folder, "aliased", rows, "--metric", "value", "--band", "range", "--y-label", "J")


def show_theorems(folder: Path) -> None:
    print("\n| MDP | κ | tracking error, early | late | ‖∇J‖ | ‖b‖ |\n|---|---|---|---|---|---|")
    words = "--spread 0 --lambda 0.1 --steps 200k --alpha 10/(k+1000)^0.6 --beta 1/(k+1000)^0.7"
    for mdp in ("aliased", "random"):
        for kappa in (0, 0.01, 0.1, 1, 10):
            runs = [
                curves(folder, "", f"control {mdp} {words} --kappa {kappa} --seed {seed}")
                for seed in range(5)
            ]
            spans = [
                ("tracking_error", 5, 21),
                ("tracking_error", 100, 201),
                ("gradient_norm", 200, 201),
                ("bias_norm", 200, 201),
            ]
            means = [
                statistics.mean(float(row[name]) for run in runs for row in run[a:b]) for name, a, b in spans
            ]
            print(f"| {mdp} | {kappa} |", *(f"{mean:.2g} |" for mean in means))


def figures(folder: Path) -> None:
    FIGURES.mkdir(exist_ok=True)
    draw_instances(folder)
    show_baird(folder)
    draw_aliased(folder)
    show_theorems(folder)


def rank(folder: Path) -> None:
    counts, wall, cpu = fac("linear", "rank", "--mdps", 5000)
    for method, places in counts.items():
        print(f"| `{method}` |", *(f"{count:,} |" for count in places))
    print(f"{wall:.1f} s, and {cpu:.1f} s of CPU")


def write_log(path: Path, features: int, digits: int, megabytes: int) -> None:
    """A walk on a random chain of 200 states. Feature 0 is constant, and the others' scales differ widely."""
    draws = random.Random(0)
    scales = [10 ** draws.uniform(-3, 3) for _ in range(features - 1)]
    states = [
        ",".join(["1", *(f"{draws.gauss(0, scale):.{digits}g}" for scale in scales)]) for _ in range(200)
    ]
    rewards = [f"{draws.gauss(1, 1):.{digits}g}" for _ in states]
    nexts = [draws.sample(range(200), 5) for _ in states]
    with path.open("w") as file:
        size = file.write(
            ",".join(["reward", *(f"{n}phi_{i}" for n in ("", "next_") for i in range(features))])
        )
        state = 0
        while size < megabytes * 1e6:
            before, state = state, draws.choice(nexts[state])
            size += file.write(f"\n{rewards[before]},{states[before]},{states[state]}")


def peak_megabytes(*words: object) -> float:
    process = subprocess.Popen([FAC, *map(str, words)], stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = int(status.split("VmHWM:")[1].split()[0]) if "VmHWM:" in status else peak
        time.sleep(0.005)
    return peak / 1000


def fit(folder: Path) -> None:
    print("| features | digits | file | speed | memory | `--passes 3` from LSTD |\n|---|---|---|---|---|---|")
    for features, digits, megabytes in ((8, 17, 20), (8, 17, 200), (8, 4, 100), (128, 7, 100)):
        write_log(folder / "log.csv", features, digits, megabytes)
        words = ["linear", "fit", folder / "log.csv", "--gamma", 0.9]
        exact, _, cpu = fac(*words)
        stepped = fac(*words, "--passes", 3)[0]
        gap = math.dist(stepped["theta"], exact["theta"]) / math.hypot(*exact["theta"])
        verdict = "" if stepped["converged"] else ", not converged"
        print(f"| {features} | {digits} | {megabytes} MB | {megabytes / cpu:.0f} MB/s |", end=" ")
        print(f"{peak_megabytes(*words):.0f} MB | {gap:.1%}{verdict} |")


def rank_correlation(a: list[float], b: list[float]) -> float:
    """Spearman's. Ties share their mean rank."""
    ranks = [[sum((y < x) + (y <= x) for y in values) for x in values] for values in (a, b)]
    return statistics.correlation(*ranks)


def score(run: Path) -> None:
    scores = fac("linear", "score", run, *sorted(run.glob("policies/*")))[0]
    returns = [fac("eval", one["policy"], "--seed", 1)[0]["mean"] for one in scores]
    print(f"{len(scores)} policies, with returns from {min(returns):.0f} to {max(returns):.0f}")
    print("| estimator | rank correlation | lowest | highest |\n|---|---|---|---|")
    for name in ("linear", "critic", "frames"):
        values = [one[name] for one in scores]
        print(f"| {name} | {rank_correlation(values, returns):.3f} | {min(values):.1f} | {max(values):.1f} |")


def main() -> None:
    jobs = {job.__name__: job for job in (figures, rank, fit, score)}
    parser = parser_for(__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument(
        "run", nargs="?", type=Path, help="for score: a run that was trained with policy_every"
    )
    args = parser.parse_args()
    if (args.job == "score") != (args.run is not None):
        parser.error("score takes a run's folder, and the others take none")
    with tempfile.TemporaryDirectory() as scratch:
        jobs[args.job](args.run or Path(scratch))


if __name__ == "__main__":
    main()
