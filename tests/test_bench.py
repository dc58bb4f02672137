"""The benchmarks that train: their tables, and that they go on from the runs that they kept."""

import json
import subprocess
import sys

import pytest

from tests.support.product import ENVIRONMENT, ROOT, SMALL

TINY = ["--", *SMALL, "task.time_limit=0.5", "eval_every=800"]


def table(results, name, *words):
    command = [sys.executable, "-m", f"bench.{name}", "--results", results, *words]
    done = subprocess.run(list(map(str, command)), cwd=ROOT, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in done.stdout.splitlines()[2:]]


def test_scores_come_from_kept_runs_where_those_are_long_enough(fac):
    results, theirs = fac.folder / "results.jsonl", fac.folder / "theirs"
    theirs.mkdir()
    (theirs / "cup-catch.csv").write_text("step,reward,seed\n0,1,1\n1600,10,1\n1600,20,2\n")
    words = ["--tasks", "ball_in_cup-catch", "cartpole-balance", "--published", theirs, "--frames", 1600]
    first = table(results, "scores", *words, "--seeds", 1, "--then", 2400, *TINY)
    assert [row[4] for row in first] == ["15", ""]
    alone = fac.json("train", "cartpole-balance", "--seed", 1, "--frames", 1600, *TINY[1:])
    assert first[1][1] == f"{alone['eval_return']:.0f}"

    more = table(results, "scores", *words, "--seeds", 1, 2, *TINY)
    assert more[1][1].startswith(f"{first[1][1]}, ")
    assert [json.loads(line)["seed"] for line in results.read_text().splitlines()] == [1, 1, 2, 2]


def test_the_ablation_gives_students_intervals(fac):
    results = fac.folder / "results.jsonl"
    rows = table(results, "ablation", "--tasks", "cartpole-balance", "--frames", 2400, "--seeds", 1, 2, *TINY)
    runs = [json.loads(line) for line in results.read_text().splitlines()]
    assert len(rows) == 5 and len(runs) == 10
    a, b = (run["curve"][-1][2] for run in runs if run["settings"][0] == "hide_code=true")
    assert rows[2][1] == "no actor code"
    expected = (a + b) / 2, 12.706 * abs(a - b) / 2
    assert tuple(map(float, rows[2][2].split("±"))) == pytest.approx(expected, abs=0.51)
