"""Times a step of the C export, in CPU time, under several compiler options.

    python -m bench.export [RUN] [--cc clang] [--flags=-O3]

Without RUN, it first trains cheetah-run for 50k frames with the `default` preset.
"""

import tempfile
from pathlib import Path

from bench.support import parser_for, run

# Fresh observations each step, spread as in training, so that no branch can be learnt.
TIMER = """
#include "policy.c"
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
enum { ROWS = 4096, STEPS = 500000 };
static float rows[ROWS][FAC_POLICY_OBSERVATIONS];
int main(void) {
    float action[FAC_POLICY_ACTIONS];
    volatile float sink = 0;
    for (int r = 0; r < ROWS; r++)
        for (int i = 0; i < FAC_POLICY_OBSERVATIONS; i++)
            rows[r][i] = fac_policy_mean[i] + (rand() % 201 - 100) / 58.f / fac_policy_inverse_deviation[i];
    const clock_t start = clock();
    for (int step = 0; step < STEPS; step++) {
        fac_policy_act(rows[step % ROWS], action);
        for (int i = 0; i < FAC_POLICY_ACTIONS; i++) sink += action[i];
    }
    printf("%.2f", (double)(clock() - start) / CLOCKS_PER_SEC / STEPS * 1e6);
    return fac_policy_self_test();
}
"""


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("run", nargs="?", type=Path)
    parser.add_argument("--fac", type=Path, default=Path("build/fac"))
    parser.add_argument("--cc", default="cc")
    parser.add_argument("--flags", action="append")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if not args.run:
            run(args.fac, "train", "cheetah-run", "--frames", "50k", "--out", folder / "run")
        run(args.fac, "export", args.run or folder / "run", "--out", folder / "policy.c")
        (folder / "timer.c").write_text(TIMER)
        print("| options | microseconds a step |\n|---|---|")
        for flags in args.flags or ["-O2", "-O3 -march=native", "-Os"]:
            run(args.cc, "-std=c99", *flags.split(), folder / "timer.c", "-o", folder / "timer")
            print(f"| `{flags}` | {run(folder / 'timer')} |")


if __name__ == "__main__":
    main()
