"""`fac plot`: its grouping, its statistics against SciPy's, and its pictures as other readers see them."""

import csv
import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from scipy import stats

from tests.support.product import ROOT

BLUE, RED = (0x00, 0x72, 0xB2), (0xD5, 0x5E, 0x00)
STORED = ROOT / "tests/formats/1"


def make_run(fac, name, returns=(0, 1), **settings):
    folder = fac.folder / name
    folder.mkdir(parents=True)
    settings = {"task": "cheetah-run"} | settings
    (folder / "config.yaml").write_text("".join(f"{key}: {value}\n" for key, value in settings.items()))
    lines = [{"frames": 1000 * i, "seconds": i / 2, "eval_return": r} for i, r in enumerate(returns)]
    (folder / "metrics.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return folder


def make_csv(fac, name, header, rows):
    (fac.folder / name).parent.mkdir(parents=True, exist_ok=True)
    with open(fac.folder / name, "w", newline="") as file:
        csv.writer(file).writerows([header.split(","), *rows])


def groups(fac, *words):
    return [(row["task"], row["label"], row["runs"]) for row in fac.json("plot", *words)["scores"]]


def labels(fac, *words):
    return [(label, runs) for _, label, runs in groups(fac, *words)]


def pixels(fac, name):
    return np.asarray(Image.open(fac.folder / name).convert("RGB")).astype(int)


def where(image, colour):
    """The rows and columns of the pixels of a colour."""
    return np.nonzero(np.abs(image - colour).max(axis=2) <= 2)


def test_runs_are_labelled_by_what_differs(fac):
    for seed in range(3):
        for tau in [0.01, 5e-5]:
            make_run(fac, f"r/a{seed}-{tau}", seed=seed, tau=tau, threads=seed, frames=1000 + seed)
            # A setting that differs only between tasks is part of the method.
            make_run(fac, f"r/b{seed}-{tau}", seed=seed, tau=tau, task="walker-walk", action_repeat=4)
    assert groups(fac, "r") == [
        (task, label, 3) for task in ["cheetah-run", "walker-walk"] for label in ["tau=5.0e-05", "tau=0.01"]
    ]
    assert labels(fac, "r", "--tasks", "walker_walk", "--by", "seed") == [
        (f"fac, seed={s}", 2) for s in range(3)
    ]
    assert [task for task, *_ in groups(fac, "r", "--by", "gamma", "--tasks", "walker-walk,cheetah-run")] == [
        "walker-walk",
        "cheetah-run",
    ]


def test_presets_options_and_given_labels(fac):
    make_run(fac, "default")
    make_run(fac, "paper", preset="paper", steps_per_iteration=4)
    make_run(fac, "a=b/scaled", **{"task.reward_scale": 10})
    assert labels(fac, "default", "paper") == [("preset=default", 1), ("preset=paper", 1)]
    assert labels(fac, "default", "a=b") == [("task.reward_scale=default", 1), ("task.reward_scale=10", 1)]
    assert labels(fac, "x=1=a=b", "Ours=paper", "default", "./default/") == [
        ("x=1", 1),
        ("Ours", 1),
        ("fac", 1),
    ]


def test_task_files_go_by_what_sets_them_apart(fac):
    tasks = "/x/a/task.yaml /x/b/task.yaml /x/a/env.so /x/a/task.yaml /1/e.pickle /2/e.pickle gym:A/B-v0"
    for seed, task in enumerate(tasks.split()):
        make_run(fac, f"r/{seed}", task=task, seed=seed)
    runs = {"a/task.yaml": 2, "b/task.yaml": 1, "env.so": 1, "Python environment": 2, "gym:A/B-v0": 1}
    assert groups(fac, "r") == [(task, "fac", count) for task, count in runs.items()]


def test_hardware_splits_only_a_seed_that_was_run_twice(fac):
    make_run(fac, "r/0", seed=0, precision="fp32")
    make_run(fac, "r/1", seed=1, precision="bf16")
    assert labels(fac, "r") == [("fac", 2)]
    make_run(fac, "r/2", seed=0, precision="bf16")
    assert labels(fac, "r") == [("precision=bf16", 2), ("precision=fp32", 1)]
    make_run(fac, "r/3", seed=0, precision="bf16")
    assert "r/2 and r/3 are both seed 0" in fac("plot", "r", "--out", "twice.csv").err
    assert labels(fac, "twice.csv") == [("precision=bf16", 3), ("precision=fp32", 1)]


def test_statistics_agree_with_scipy(fac):
    random = np.random.default_rng(1)
    finals = {f"t{t}": random.gamma(2, 100 * (t + 1), size=n).round() for t, n in enumerate([7, 12, 30])}
    rows = [(5, v, s, task, "a") for task, values in finals.items() for s, v in enumerate(values)]
    rows += [(5, 1, 0, task, "b") for task in [*finals, "only b"]]
    make_csv(fac, "s.csv", "step,reward,seed,task,label", rows)
    report = fac.json("plot", "s.csv")

    def check(row, key, samples, statistic):
        theirs = stats.bootstrap(samples, statistic, n_resamples=50000, method="percentile", rng=random)
        assert row[key] == pytest.approx(statistic(*samples, axis=-1), rel=1e-12)
        interval = pytest.approx(list(theirs.confidence_interval), abs=0.12 * theirs.standard_error)
        assert [row["low"], row["high"]] == interval

    ours = [row for row in report["scores"] if row["label"] == "a"]
    for row, values in zip(ours, finals.values(), strict=True):
        check(row, "mean", [values], np.mean)
    assert [row["tasks"] for row in report["iqm"]] == [list(finals)] * 2
    check(
        report["iqm"][0],
        "iqm",
        list(finals.values()),
        lambda *samples, axis: stats.trim_mean(np.concatenate(samples, axis), 0.25, axis),
    )

    make_csv(fac, "s.csv", "step,reward,seed,task,label", rows[:49][::-1] + rows[49:])
    assert sorted(map(str, fac.json("plot", "s.csv")["scores"])) == sorted(map(str, report["scores"]))


def test_the_interquartile_mean_of_any_count_and_ties(fac):
    random = np.random.default_rng(2)
    values = {n: random.integers(-3, 9, n) for n in range(2, 20)}
    rows = [(0, v, s, s % 2, n) for n in values for s, v in enumerate(values[n])]
    make_csv(fac, "s.csv", "step,reward,seed,task,label", rows)
    ours = [row["iqm"] for row in fac.json("plot", "s.csv")["iqm"]]
    assert ours == pytest.approx([stats.trim_mean(v, 0.25) for v in values.values()])


@pytest.mark.parametrize("band", ["ci", "se", "sd", "range"])
def test_the_line_and_the_band_are_where_they_should_be(fac, band):
    values = np.random.default_rng(3).normal(50, 12, 20)
    # The seeds have points of their own, and all rise by 20.
    rows = [(x, v + x / 5, s, "") for s, v in enumerate(values) for x in [0, 1 + 4 * s, 100]]
    make_csv(fac, "s.csv", "step,reward,seed,label", rows)
    fac("plot", "s.csv", "--band", band, "--y-min", 0, "--y-max", 120, "--out", "s.png")
    image = pixels(fac, "s.png")
    rows, columns = np.nonzero(image.max(axis=2) < 120)
    left, bottom = np.bincount(columns).argmax(), np.bincount(rows).argmax()
    width, height = 280 * 3, 180 * 3
    middle = image[: bottom - 2, left + width // 2 : left + width // 2 + 1]

    def level(row):
        return 120 * (bottom - row) / height - 10

    mean, ci = (
        values.mean(),
        stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval,
    )
    expected = {
        "ci": list(ci),
        "se": [mean - stats.sem(values), mean + stats.sem(values)],
        "sd": [mean - values.std(ddof=1), mean + values.std(ddof=1)],
        "range": [values.min(), values.max()],
    }
    tinted = np.nonzero(middle[:, 0, 2] - middle[:, 0, 0] > 15)[0]
    assert level(where(middle, BLUE)[0].mean()) == pytest.approx(mean, abs=0.4)
    assert [level(tinted.max()), level(tinted.min())] == pytest.approx(expected[band], abs=0.7)


def test_a_power_law_is_straight_on_logarithmic_axes(fac):
    make_csv(
        fac, "s.csv", "step,error,label", [(0, 1, ""), *((k, k**-2, "") for k in 10 ** np.arange(0, 6, 0.01))]
    )
    fac("plot", "s.csv", "--log-x", "--log-y", "--out", "s.png")
    rows, columns = where(pixels(fac, "s.png"), BLUE)
    assert np.ptp(columns) > 800 and np.corrcoef(rows, columns)[0, 1] > 0.9999


def test_every_format_is_the_same_each_time_and_text_stays_text(fac):
    fac.variant = "asan"
    text = "</svg><script>&%s%n\\(é\x1b|"
    make_csv(fac, "é s.csv", "step,reward,label", [(x, x * k, text * k) for x in range(3) for k in [1, 9]])
    for kind in ["png", "svg", "pdf", "csv"]:
        words = ["plot", "é s.csv", STORED, "--title", text + "\udcff\ufffe", "--y-label", text, "--out"]
        assert "\x1b" not in fac(*words, f"new/a.{kind}").out
        fac(*words, f"b.{kind.upper()}")
        assert (fac.folder / f"new/a.{kind}").read_bytes() == (fac.folder / f"b.{kind.upper()}").read_bytes()
    tags = {element.tag.split("}")[1] for element in ElementTree.parse(fac.folder / "b.SVG").iter()}
    assert "path" in tags and not tags & {"script", "image"}
    assert (fac.folder / "b.PDF").read_bytes().startswith(b"%PDF-1.5")
    image = pixels(fac, "b.PNG")
    assert len(where(image, BLUE)[0]) > 100 and len(where(image, RED)[0]) > 100
    assert labels(fac, "b.CSV")[0] == (text.replace("\x1b", "?"), 1)


def test_any_magnitude_is_drawn_inside_the_figure(fac):
    fac.variant = "asan"
    spans = [
        (0, 0),
        (5, 5),
        (-1e300, 1e300),
        (1e-320, 3e-320),
        (1e15, 1e15 + 1),
        (-3e-7, -1e-7),
        (1e-300, 1e300),
    ]
    rows = [
        (x, y, seed, f"{xs} {ys}")
        for xs, ys in zip(spans[2:] + [(0, 1), (1, 1e9)], spans, strict=True)
        for x, y in zip(xs, ys, strict=True)
        for seed in range(2)
    ]
    make_csv(fac, "s.csv", "step,v,seed,task", [*rows, (1, 2, 0, "one point"), (2, "-inf", 0, "one point")])
    for options in [[], ["--log-x", "--log-y"], ["--y-min", -1, "--y-max", 1, "--columns", 8]]:
        assert "left out: 1" in fac("plot", "s.csv", *options, "--out", "s.png").err
        image = pixels(fac, "s.png")
        assert min(edge.min() for edge in [image[:6], image[-6:], image[:, :6], image[:, -6:]]) == 255


def test_published_results_go_in_and_out(fac):
    rows = [[str(100000 * i), str(i * seed + 0.5), str(seed)] for seed in [1, 2, 3] for i in range(4)]
    for name in ["tdmpc2/cartpole-swingup.csv", "tdmpc2/dog-run.csv", "sac.csv"]:
        make_csv(fac, name, "step,reward,seed", rows)
    assert groups(fac, STORED, "tdmpc2/cartpole-swingup.csv", "sac.csv") == [
        ("cartpole-swingup", label, runs) for label, runs in [("fac", 1), ("tdmpc2", 3), ("sac", 3)]
    ]
    assert groups(fac, "T=tdmpc2") == [("cartpole-swingup", "T", 3), ("dog-run", "T", 3)]
    fac("plot", "sac.csv", "--out", "again.csv")
    assert (fac.folder / "again.csv").read_text() == (fac.folder / "sac.csv").read_text()

    saved = "\ufeffSeed;Step;Reward\r\n" + "".join(
        f"{s}.0;{x};{y.replace('.', ',')}\r\n" for x, y, s in rows[::-1]
    )
    (fac.folder / "excel.csv").write_text(saved, newline="")
    assert fac.json("plot", "a=excel.csv") == fac.json("plot", "a=sac.csv")


def test_smoothing_and_cutting(fac):
    values = [1e200, *np.random.default_rng(4).normal(size=30)]
    make_run(fac, "r", values)
    fac("plot", "r", "--smooth", 4, "--until", 12.5, "--x", "seconds", "--out", "s.csv")
    x, y, _ = np.loadtxt(fac.folder / "s.csv", delimiter=",", skiprows=1).T
    assert list(x) == [i / 2 for i in range(26)]
    assert list(y) == pytest.approx([np.mean(values[max(i - 3, 0) : i + 1]) for i in range(26)])


def test_until_interpolates_since_evaluations_fall_after_round_numbers(fac):
    make_run(fac, "r/long", [0, 10, 30], task="/a/robot.yaml", seed=1)
    make_run(fac, "r/short", [0, 5], task="/a/robot.yaml", seed=2)
    [row] = fac.json("plot", "r", "--until", 1900)["scores"]
    assert (row["task"], row["at"], row["values"]) == ("robot.yaml", [1900, 1000], [28, 5])


def test_a_run_that_is_cut_anywhere_plots(fac):
    shutil.copytree(STORED, fac.folder / "r/cut")
    make_run(fac, "r/just-started", [], task="cartpole-swingup")
    whole = (STORED / "metrics.jsonl").read_bytes()
    for length in range(whole.index(b"\n"), len(whole), 97):
        (fac.folder / "r/cut/metrics.jsonl").write_bytes(whole[:length])
        done = fac("plot", "r", "--json", "--out", "r.svg")
        last = json.loads(whole[: length + 1].split(b"\n")[-2])
        assert json.loads(done.out)["scores"][0]["values"] == [last["eval_return"]]
        assert "r/just-started has no eval_return" in done.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("missing", "cannot read missing"),
        ("empty", "empty holds no run"),
        ("run --metric evalreturn", "the nearest is 'eval_return'"),
        ("run --by lr", "the nearest is 'learning_rate'"),
        ("run --tasks cheetah", "the nearest is 'cheetah-run'"),
        ("run --band wide", "ci|se|sd|range|none"),
        ("run --y-min 2 --y-max 1", "--y-min must be below"),
        ("run --log-y --y-min 0", "y-min must be from"),
        ("run --out old.jpg", ".png, .svg, .pdf or .csv"),
        ("good.csv --out good.csv", "one of the files to plot"),
        ("good.csv --until 0.5", "before every point"),
        ("good.csv --x seconds", "no column 'seconds'"),
        ("twice.csv", "has step 1 twice"),
        ("none.csv", "no value of eval_return"),
        ("words.csv", "words.csv:2: column 'reward'"),
        ("many.csv", "256 labels"),
        ("broken", "metrics.jsonl:1: not valid JSON"),
    ],
)
def test_bad_input(fac, words, message):
    fac.variant = "asan"
    make_run(fac, "run")
    (make_run(fac, "broken") / "metrics.jsonl").write_text('{"frames": \n{}\n')
    (fac.folder / "empty").mkdir()
    make_csv(fac, "good.csv", "step,reward", [(1, 2)])
    make_csv(fac, "twice.csv", "step,reward", [(1, 2), (1, 3)])
    make_csv(fac, "none.csv", "step,reward", [])
    make_csv(fac, "words.csv", "step,reward", [(1, "high")])
    make_csv(fac, "many.csv", "step,reward,label", [(1, 2, i) for i in range(257)])
    (fac.folder / "old.png").write_text("old")
    before = {path: path.read_bytes() for path in fac.folder.glob("*.*")}
    assert message in fac("plot", "--out", "old.png", *words.split(), status=2).err
    assert before == {path: path.read_bytes() for path in fac.folder.glob("*.*")}
