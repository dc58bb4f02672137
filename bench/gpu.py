"""On a GPU: times the update beside the reference in JAX and PyTorch, and runs from launch to a return.

    python -m bench.gpu [--parts update runs] [--presets NAME ...] [--seeds 1 2 3] [key=value ...]

The peers need a Python whose JAX and PyTorch see the GPU. Each run is kept in --results.
"""

import statistics
from pathlib import Path

from bench.support import parser_for
from bench.trials import Trial, Trials, thousands
from bench.update import HEADING, REFERENCE, SAME, compare

ON_GPU = "device=cuda"
TORCH = ["fac_torch.py", "--device=cuda", "--mode=compile", "--bf16"]
PEERS = {
    "default": [["fac_jax.py"], ["fac_jax.py", "--bf16"]],
    "paper": [["fac_jax.py", "--bf16", "--block=10", "--repeats=5"], TORCH],
}
MARKS = {"default": 800, "throughput": 800, "paper": 150}  # on cheetah-run


def time_updates(presets: list[str], reference: Path) -> None:
    print(HEADING)
    for preset in presets:
        builds = [[ON_GPU], [ON_GPU, *SAME[preset]]] if SAME[preset] else [[ON_GPU]]
        compare(preset, builds, PEERS[preset], 1, reference)


def time_runs(presets: list[str], trials: Trials, seeds: list[int]) -> None:
    print("| preset | mark | frames | seconds | mean |\n|---|---|---|---|---|")
    for preset in presets:
        settings, mark = (ON_GPU, f"preset={preset}", "eval_every=10k"), MARKS[preset]
        ends = [trials.curve(Trial("cheetah-run", seed, 10**6, settings, mark))[-1] for seed in seeds]
        frames = ", ".join(thousands(end[0]) + ("" if end[2] >= mark else " (missed)") for end in ends)
        seconds = ", ".join(f"{end[1]:.1f}" for end in ends)
        mean = statistics.mean(end[1] for end in ends)
        print(f"| {preset} | {mark} | {frames} | {seconds} | {mean:.1f} |", flush=True)


def main() -> None:
    parser = parser_for(__doc__)
    Trials.add_options(parser, [41, 42, 43], each_core=False)
    parser.add_argument("--parts", nargs="+", choices=["update", "runs"], default=["update", "runs"])
    parser.add_argument("--presets", nargs="+", choices=MARKS, default=list(MARKS))
    parser.add_argument("--reference", type=Path, default=REFERENCE, help="the folder of the peers' programs")
    args = parser.parse_args()
    if "update" in args.parts:
        time_updates([preset for preset in args.presets if preset in PEERS], args.reference)
    if "runs" in args.parts:
        time_runs(args.presets, Trials(args), args.seeds)


if __name__ == "__main__":
    main()
