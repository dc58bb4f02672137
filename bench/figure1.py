"""The paper's Figure 1: `paper` against `rlpd`, on cheetah-run and hopper-hop, with 2 and 4 envs and 4 seeds.

    python3 -m bench.figure1 reduced [key=value ...]

Run again, it skips the finished runs and resumes the stopped ones. docs/baselines.md describes the sizes.
"""

import argparse
import signal
import subprocess
from pathlib import Path

TASKS = ["cheetah-run", "hopper-hop"]
GRID = ["preset=paper,rlpd", "envs=2,4"]
SIZES = {
    "full": "frames=500k eval_every=10k",
    "reduced": """frames=200k eval_every=20k action_repeat=2 batch=64 actor_hidden=64 critic_hidden=64
        sa_code=32 actor_code=32 probes=32 encoder_layers=1""",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("size", choices=SIZES)
    parser.add_argument("settings", nargs="*", metavar="key=value", help="these override the size's")
    parser.add_argument("--fac", type=Path, default=Path("build/fac"))
    parser.add_argument("--out", type=Path, help="default: runs/figure1-SIZE")
    parser.add_argument("--seeds", default="4", help="as `fac sweep` takes them")
    args = parser.parse_intermixed_args()
    out = args.out or Path(f"runs/figure1-{args.size}")
    settings = {word.split("=")[0]: word for word in [*GRID, *SIZES[args.size].split(), *args.settings]}

    # Ctrl-C reaches the sweep too, which needs a moment to save its runs.
    signal.signal(signal.SIGINT, lambda *_: None)
    for words in (
        ["sweep", *TASKS, *settings.values(), "--seeds", args.seeds, "--out", str(out)],
        ["plot", str(out), "--by", "preset,envs", "--band", "sd", "--out", str(out / "figure1.png")],
    ):
        if status := subprocess.run([args.fac.absolute(), *words]).returncode:
            raise SystemExit(status)


if __name__ == "__main__":
    main()
