"""Times `fac plot` on made-up runs, in each format, and prints the seconds and the peak memory.

python -m bench.plot [--runs 100 1000] [--lines 51]
"""

import json
import math
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from bench.support import parser_for

STORED = Path(__file__).resolve().parents[1] / "tests/formats/1"
TASKS = ["cheetah-run", "hopper-hop", "walker-walk", "cartpole-swingup"]
RATES = [1e-4, 3e-4, 1e-3, 3e-3, 1e-2]


def make_runs(folder: Path, count: int, lines: int) -> None:
    """Four tasks by five learning rates by seeds. Lines are as long as a real run's."""
    real = json.loads((STORED / "metrics.jsonl").read_text().splitlines()[-1])
    plain = {key: value for key, value in real.items() if not key.startswith("eval_")}
    draws = random.Random(0)
    for index in range(count):
        run = folder / str(index)
        run.mkdir(parents=True)
        (run / "config.yaml").write_text(
            f"task: {TASKS[index % 4]}\nlearning_rate: {RATES[index // 4 % 5]}\nseed: {index // 20}\n"
        )
        pace, speed = draws.uniform(0.6, 1.4) * (1 + index // 4 % 5), draws.uniform(0.9, 1.1)
        with (run / "metrics.jsonl").open("w") as file:
            for line in range(lines):
                score = 900 * math.tanh(pace * line / lines) * draws.uniform(0.9, 1)
                values = real | {"eval_return": score} if line % 5 == 0 else plain
                print(json.dumps(values | {"frames": line * 10000, "seconds": line * speed}), file=file)


def measure(command: list[str]) -> str:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    seconds = time.perf_counter() - start
    return f"{seconds:.2f} | {usage.ru_utime + usage.ru_stime:.2f} | {usage.ru_maxrss / 1024:.0f}"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--fac", default="build/fac")
    parser.add_argument("--runs", nargs="+", type=int, default=[100, 1000])
    parser.add_argument("--lines", type=int, default=51, help="of each metrics.jsonl; 51 is 500k frames")
    args = parser.parse_args()
    print("| runs | x | format | seconds | CPU seconds | MiB |\n|---|---|---|---|---|---|")
    for count in args.runs:
        with tempfile.TemporaryDirectory() as folder:
            make_runs(Path(folder), count, args.lines)
            for x, kind in [("frames", "png"), ("frames", "svg"), ("frames", "pdf"), ("seconds", "png")]:
                figures = measure([args.fac, "plot", folder, "--x", x, "--out", f"{folder}/plot.{kind}"])
                print(f"| {count} | {x} | {kind} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
