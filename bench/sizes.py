"""Times fac's update beside the same update in JAX, at sizes other than the usual one.

    python -m bench.sizes [--cases NAME ...] [--results FILE]

JAX runs in fp32 and in bf16, and the faster counts. It keeps the CPU's best instructions in every case.
"""

import json
import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

from bench.ledger import Ledger, Record
from bench.support import FAC, ON_CPU, parser_for, run


@dataclass(frozen=True)
class Case:
    sizes: dict[str, int] = field(default_factory=dict)  # by the reference's names
    settings: tuple[str, ...] = ()  # for fac alone
    cores: int = 2


WIDTHS = ["actor_hidden", "critic_hidden", "sa_code"]
DEFAULT = dict.fromkeys([*WIDTHS, "batch", "bins"], 128)  # fac's sizes on cheetah-run
CASES = {
    "default": Case(),
    "the reference's sizes": Case({"batch": 256, "sa_code": 64, "bins": 64}),
    "fp32": Case(settings=("precision=fp32",)),
    "AVX2": Case(settings=("isa=avx2",)),
    "one core": Case(cores=1),
    "one core, AVX2": Case(settings=("isa=avx2",), cores=1),
    "pendulum's shape": Case({"obs": 3, "act": 1}),
    "dog's shape": Case({"obs": 223, "act": 38}),
    "humanoid's default": Case({"obs": 67, "act": 21} | dict.fromkeys(WIDTHS, 256)),
    **{f"width {n}": Case({"actor_hidden": n, "critic_hidden": n}) for n in (64, 256, 1024)},
    **{f"batch {n}": Case({"batch": n}) for n in (32, 1024, 4096)},
    "width 1024, AVX2": Case({"actor_hidden": 1024, "critic_hidden": 1024}, ("isa=avx2",)),
    "batch 4096, AVX2": Case({"batch": 4096}, ("isa=avx2",)),
}
OPTIONS = {"obs": "--observations", "act": "--actions"}


def time_fac(preset: str, settings: list[str]) -> float:
    # With AVX2 layers go AVX2 products, as on a CPU that has no more.
    kernels = {"OPENBLAS_CORETYPE": "Haswell"} if "isa=avx2" in settings else {}
    report = run(FAC, "bench", "update", "--preset", preset, "--json", ON_CPU, *settings, **kernels)
    return float(json.loads(report)["ms_per_iteration"])


def time_peer(*words: str | Path) -> float:
    return float(re.findall(r"([\d.]+) ms per iteration", run(sys.executable, *words))[0])


def measure(case: Case) -> Record:
    sizes = DEFAULT | case.sizes
    ours = time_fac("default", [*(f"{OPTIONS.get(k, k)}={n}" for k, n in sizes.items()), *case.settings])
    block = max(2, min(50, int(50 / ours)))
    jax = ["-m", "bench.peers.sized_jax", json.dumps(sizes), f"--block={block}", "--repeats=7"]
    return {"fac": ours, "jax": min(time_peer(*jax), time_peer(*jax, "--bf16"))}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--results", type=Path, default=Path("runs/results.jsonl"), help="kept timings")
    args = parser.parse_args()
    ledger, cores = Ledger(args.results), sorted(os.sched_getaffinity(0))
    print("| case | fac, ms | JAX, ms | ratio |\n|---|---|---|---|")
    for name in args.cases:
        os.sched_setaffinity(0, cores[: CASES[name].cores])
        times = ledger.find({"case": name}) or ledger.add({"case": name} | measure(CASES[name]))
        print(
            f"| {name} | {times['fac']:.3g} | {times['jax']:.3g} | {times['jax'] / times['fac']:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
