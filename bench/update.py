"""Times fac's update beside the reference in JAX and PyTorch, and a whole run beside its iterations.

    python -m bench.update [--presets default paper] [--rounds 3]

The programs take turns, so that a machine whose speed drifts treats them alike. Each figure is a median over
the rounds, and each ratio is against the peer's fastest mode.
"""

import json
import statistics
import tempfile
from functools import partial
from pathlib import Path

from bench.sizes import time_fac, time_peer
from bench.support import FAC, ON_CPU, parser_for, run

REFERENCE = Path("tests/reference")

TORCH_MODES = [
    ["fac_torch.py", "--mode", mode, *bf16] for mode in ("eager", "compile") for bf16 in ([], ["--bf16"])
]
PEERS = {
    "default": [["fac_jax.py"], ["fac_jax.py", "--bf16"], *TORCH_MODES],
    "paper": [[*mode, "--repeats", "3"] for mode in TORCH_MODES],
}
SAME = {"default": ["--config=examples/plain.yaml"], "paper": []}  # what makes fac's update the reference's
BUILDS = [[], ["precision=fp32"], ["isa=avx2"]]
HEADING = "| preset | program | an iteration | speed against the fastest peer |\n|---|---|---|---|"


def compare(
    preset: str, builds: list[list[str]], modes: list[list[str]], rounds: int, reference: Path = REFERENCE
) -> None:
    ours = {" ".join(["fac", *build]): partial(time_fac, preset, build) for build in builds}
    peers = {
        " ".join(mode): partial(time_peer, reference / mode[0], f"--preset={preset}", *mode[1:])
        for mode in modes
    }
    samples = [{name: time() for name, time in (ours | peers).items()} for _ in range(rounds)]
    times = {name: statistics.median(sample[name] for sample in samples) for name in samples[0]}
    best = min(times[name] for name in peers)
    for name, time in times.items():
        print(f"| {preset} | {name} | {time:.3f} ms | {best / time:.2f} |", flush=True)


def run_overhead() -> float:
    """A whole cheetah-run's wall clock, over its iterations at the speed measured just before and after."""
    with tempfile.TemporaryDirectory() as folder:
        before = time_fac("default", SAME["default"])
        said = run(FAC, "train", "cheetah-run", "--out", folder, "--json", ON_CPU, *SAME["default"])
        seconds = float(json.loads(said)["seconds"])
        iterations = int(json.loads(Path(folder, "metrics.jsonl").read_text().splitlines()[-1])["iterations"])
        return seconds / (iterations * (before + time_fac("default", SAME["default"])) / 2e3)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--presets", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    print(HEADING)
    for preset in args.presets:
        compare(preset, [[*SAME[preset], *build] for build in BUILDS], PEERS[preset], args.rounds)
    overheads = [run_overhead() for _ in range(args.rounds)]
    print("\nA whole cheetah-run over its iterations' own time:", *(f"{x:.3f}" for x in overheads))


if __name__ == "__main__":
    main()
