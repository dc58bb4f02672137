"""`fac linear evaluate`, `rank` and `control`, against NumPy."""

import csv
import json
import os

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from tests.reference import linear


def save(fac, fields, name="mdp.json"):
    (fac.folder / name).write_text(json.dumps(fields, default=np.ndarray.tolist))
    return name


def load(fac, name="mdp.json"):
    return json.loads((fac.folder / name).read_text())


def table(fac, name):
    with open(fac.folder / name, newline="") as file:
        return list(csv.DictReader(file))


def gap(found, expected):
    return np.linalg.norm(np.subtract(found, expected)) / np.linalg.norm(expected)


@pytest.mark.parametrize("ridge", [0, 0.2])
def test_each_method_reaches_its_closed_form(fac, ridge):
    fields = linear.draw_mdp(1)
    mdp = linear.Mdp(fields)
    methods = [*linear.STEPPING, "lstd"]
    report = fac.json(
        *("linear", "evaluate", save(fac, fields), "--method", ",".join(methods), "--steps", "1M"),
        *("--alpha", "40/(k+2000)", "--beta", "10/(k+2000)", "--sigma", 0.5, "--lambda", ridge),
    )
    assert_allclose(report["values"], mdp.values(mdp.target), rtol=1e-10)
    for method in methods:
        expected = linear.fixed_point(method, *mdp.moments(), sigma=0.5, ridge=ridge)
        assert gap(report["methods"][method]["fixed_point"], expected) < 1e-10, method
        assert gap(report["methods"][method]["theta"], expected) < 0.03, method
        if method[:4] in ("gtd4", "gtd5"):
            assert gap(expected, report["solution"]) > 0.3


@pytest.mark.parametrize(("ratio", "noise"), [("target", 0.2), ("whole", 0.1)])
def test_the_default_steps_suit_large_features_with_either_ratio(fac, ratio, noise):
    fields = linear.draw_mdp(2)
    fields["features"] *= 1000
    report = fac.json("linear", "evaluate", save(fac, fields), "--method", "gtd2,td,target", "--ratio", ratio)
    for result in report["methods"].values():
        assert gap(result["theta"], report["solution"]) < noise


def test_random_mdps_are_the_papers_and_their_measures_are_right(fac):
    fac.variant = "asan"
    words = ["--steps", 500, "--points", 5, "--method", "gtd5"]
    report = fac.json(
        "linear", "evaluate", "random", "--states", 24, "--save", "mdp.json", "--out", "c.csv", *words
    )
    fields = load(fac)
    mdp, rewards = linear.Mdp(fields), np.abs(fields["rewards"])
    assert mdp.gamma == 0.9 and mdp.phi.shape == (24, 2) and rewards.shape == (24, 10, 24)
    assert (
        rewards[rewards > 0].min() > 0.2 and 0.99 < rewards.max() <= 1 and 0.18 < (rewards == 0).mean() < 0.22
    )

    a, b, c = mdp.moments()
    theta = np.array(report["methods"]["gtd5"]["theta"])
    curve = table(fac, "c.csv")
    assert [row["step"] for row in curve] == ["0", "100", "200", "300", "400", "500"]
    for name, expected in {
        "error": np.linalg.norm(theta - np.linalg.solve(a, b)),
        "value_error": np.sqrt(mdp.d @ (mdp.phi @ theta - mdp.values(mdp.target)) ** 2),
        "projected_error": np.sqrt((b - a @ theta) @ np.linalg.solve(c, b - a @ theta)),
    }.items():
        assert_allclose([float(curve[-1][name]), report["methods"]["gtd5"][name]], expected, rtol=1e-8)
    assert (
        fac.json("linear", "evaluate", "mdp.json", "--alpha", "5/(k+5)", "--ratio", "target", *words)
        == report
    )


def test_on_bairds_counterexample_only_td_diverges(fac):
    methods = ",".join(["td", *linear.GTDS])
    done = fac(
        "linear",
        "evaluate",
        "baird",
        "--method",
        methods,
        "--steps",
        "50k",
        "--out",
        "c.csv",
        "--json",
        status=1,
    )
    assert "td diverged" in done.err and "off-policy" in done.err and "weights are not unique" in done.err
    results = json.loads(done.out)["methods"]
    assert [name for name in results if results[name]["diverged"]] == ["td"]
    curve = table(fac, "c.csv")
    assert np.isfinite([float(row["value_error"]) for row in curve]).all()
    for method in linear.GTDS:
        errors = [float(row["value_error"]) for row in curve if row["label"] == method]
        assert np.median(errors[-50:]) < 0.7 * errors[0], method

    words = ["linear", "evaluate", "baird", "--method", "target", "--lambda", 1]
    free = fac.json(*words, "--radius", 11)["methods"]["target"]
    assert free["projections"] == 0 and np.abs(free["theta"]).max() < 1e-6
    assert fac.json(*words, "--radius", 1)["methods"]["target"]["projections"] > 0


def test_the_defaults_stay_bounded_where_the_papers_settings_do_not(fac):
    for words, papers in [
        ("evaluate random --features 100 --method gtd2 --steps 10k", "--alpha 5/(k+5)"),
        ("control random --map exact --steps 100k", "--method target"),
    ]:
        fac("linear", *words.split())
        assert "diverged" in fac("linear", *words.split(), *papers.split(), status=1).err


def test_steps_that_are_too_large_are_named(fac):
    done = fac(
        "linear",
        "evaluate",
        "random",
        "--method",
        "gtd2",
        "--alpha",
        3,
        "--steps",
        "100k",
        "--json",
        status=1,
    )
    assert "gtd2 diverged" in done.err and "lower --alpha" in done.err and "nan" not in done.out.lower()
    assert "diverged" in fac("linear", "control", "aliased", "--alpha", 50, "--steps", "10k", status=1).err
    assert "diverged on" in fac("linear", "rank", "--mdps", 3, "--steps", 5000, "--alpha", 9).err


def changed(key, index, value):
    fields = linear.draw_mdp(3)
    fields[key][index] = value
    return fields


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (changed("transitions", (4, 1), 0.15), "mdp.json: the probabilities of transitions[4][1] sum to 0.9"),
        (changed("target", 2, [0.5, 0.6, -0.1]), "target[2][2] is -0.1"),
        (changed("behaviour", 5, [0.5, 0, 0.5]), "in state 5 the target policy takes action 1"),
        (changed("transitions", ..., np.eye(6)[:, None]), "more than one stationary distribution"),
        (linear.draw_mdp(3) | {"features": [[1, 2]] * 5 + [[1]]}, "features[5] must be an array of 2"),
        (linear.draw_mdp(3) | {"rewards": [[0, 0]] * 6}, "rewards[0] must be an array of 3"),
        (linear.draw_mdp(3) | {"observations": [0, 1, 2, 3, 4, 6]}, "observations[5] must be a whole number"),
        (linear.draw_mdp(3) | {"targets": []}, 'the nearest is "target"'),
        (linear.draw_mdp(3) | {"gamma": 1}, '"gamma" from 0'),
        (linear.draw_mdp(3) | {"version": 2}, "version 1"),
        ([], 'needs "transitions"'),
    ],
)
def test_a_wrong_mdp_file_is_refused_with_the_place(fac, fields, message):
    fac.variant = "asan"
    for command in ("evaluate", "control"):
        assert message in fac("linear", command, save(fac, fields), "--out", "c.csv", status=2).err
        assert not (fac.folder / "c.csv").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("evaluate random --method gtd6", "the methods are gtd2,"),
        ("evaluate random --alpha 5/k", "such as '5/(k+5)'"),
        ("evaluate random --sigma 1/(k+0)", "b > 0"),
        ("evaluate random --states 1000 --actions 1000", "an MDP may have"),
        ("evaluate random --out notes.txt", "ends in .csv"),
        ("evaluate random --out missing/c.csv", "cannot write missing/c.csv"),
        ("evaluate baird --states 5", "`random` alone"),
        ("evaluate bairds", "is no file"),
        ("control random --states 200", "the local map would have"),
        ("control aliased --method lstd", "cannot follow an actor"),
        ("rank --method gtd2", "2 to 4 methods"),
    ],
)
def test_a_wrong_request_is_refused(fac, words, message):
    assert message in fac("linear", *words.split(), status=2).err


@pytest.mark.parametrize("out", ["folder.csv", "pipe.csv", "file/c.csv", "c.txt"])
def test_an_output_that_cannot_be_written_is_refused_before_any_work(fac, out):
    (fac.folder / "folder.csv").mkdir()
    (fac.folder / "file").touch()
    os.mkfifo(fac.folder / "pipe.csv")
    for words in ("evaluate baird --save m.json", "control aliased --save m.json", "rank --mdps 2"):
        done = fac("linear", *words.split(), "--steps", 10, "--out", out, status=2)
        assert out in done.err and not done.out
    assert sorted(os.listdir(fac.folder)) == ["file", "folder.csv", "pipe.csv"]


def test_rank_sums_the_errors_that_evaluate_shows(fac):
    counts = fac.json("linear", "rank", "--mdps", 5, "--steps", 300, "--seed", 4, "--out", "heats.csv")
    places = {method: [0] * 4 for method in counts}
    for heat in table(fac, "heats.csv"):
        sizes = [word for key in ("seed", "states", "actions") for word in (f"--{key}", heat[key])]
        fac("linear", "evaluate", "random", *sizes, "--steps", 300, "--points", 300, "--out", "c.csv")
        curve = table(fac, "c.csv")
        index = {m: sum(float(row["error"]) for row in curve if row["label"] == m) / 1000 for m in counts}
        assert_allclose([float(heat[method]) for method in index], list(index.values()), rtol=1e-8)
        for place, method in enumerate(sorted(index, key=index.get)):
            places[method][place] += 1
    assert counts == places


def test_rank_gives_the_papers_order_with_any_threads(fac):
    words = ["linear", "rank", "--mdps", 60, "--steps", "50k"]
    counts = fac.json(*words, "--threads", 1, "--out", "one.csv")
    assert fac.json(*words, "--threads", 5, "--out", "five.csv") == counts
    assert table(fac, "one.csv") == table(fac, "five.csv")
    assert (
        list(counts) == ["gtd2", "gtd3", "gtd4", "gtd5"] and counts["gtd5"][0] > 30 and counts["gtd4"][1] > 30
    )
    fac.variant = "tsan"
    fac("linear", "rank", "--mdps", 6, "--steps", 300, "--threads", 3)


def aliased_mdp(seed):
    logits = np.random.default_rng(seed).normal(size=(4, 3))
    return linear.draw_mdp(seed, gamma=0.8) | {"observations": [0, 1, 1, 2, 3, 0], "logits": logits}


@pytest.mark.parametrize("seed", range(3))
def test_equation_4_with_the_exact_map_is_the_gradient_of_j(fac, seed):
    fields = aliased_mdp(seed)
    words = ["linear", "control", save(fac, fields), "--map", "exact", "--steps", 0]
    report, mdp = fac.json(*words), linear.Mdp(fields)
    expected = linear.finite_differences(mdp.objective, fields["logits"])
    assert report["xi"] == [1] and report["value"] == pytest.approx(mdp.objective(fields["logits"]))
    assert gap(report["critic_gradient"], expected) < 1e-7 and gap(report["gradient"], expected) < 1e-7
    assert gap(fac.json(*words, "--second-term", 0)["critic_gradient"], expected) > 0.5


def test_the_local_map_its_gradient_and_its_fixed_point(fac):
    fac.variant = "asan"
    fields = aliased_mdp(5)
    mdp = linear.Mdp(fields)
    report = fac.json(
        "linear", "control", save(fac, fields), "--steps", 2000, "--kappa", 1, "--spread", 0, "--lambda", 0.1
    )
    logits = np.array(report["logits"])

    def critic_gradient(xi):
        value = lambda at: mdp.d @ (mdp.policy(at) * (mdp.local_map(at, fields["logits"]) @ xi)).sum(1)  # noqa: E731
        return linear.finite_differences(value, logits)

    fixed = mdp.target_fixed_point(mdp.local_map(logits, fields["logits"]), mdp.policy(logits), 0.1)
    assert gap(logits, fields["logits"]) > 0.05 and gap(report["fixed_point"], fixed) < 1e-9
    assert gap(report["critic_gradient"], critic_gradient(report["xi"])) < 1e-7
    bias = linear.finite_differences(mdp.objective, logits) - critic_gradient(fixed)
    assert report["bias_norm"] == pytest.approx(np.linalg.norm(bias), rel=1e-6)
    assert report["tracking_error"] == pytest.approx(((report["xi"] - fixed) ** 2).sum())


@pytest.mark.parametrize("method", ["target", "gtd2", "gtd5-lagrangian"])
def test_a_critic_reaches_its_fixed_point_while_the_actor_stands_still(fac, method):
    words = [
        "--kappa",
        0,
        "--lambda",
        0.1,
        "--steps",
        "300k",
        "--alpha",
        "100/(k+1000)",
        "--sigma",
        0.1,
        "--spread",
        0,
    ]
    report = fac.json(
        "linear", "control", save(fac, aliased_mdp(6) | {"gamma": 0.5}), "--method", method, *words
    )
    assert gap(report["xi"], report["fixed_point"]) < 0.06


@pytest.mark.parametrize("critic", ["--map exact --method target", "--map exact", "--map local"])
def test_control_finds_the_aliased_optimum_only_with_the_second_term(fac, critic):
    words = ["linear", "control", "aliased", *critic.split(), "--steps", "300k"]
    whole = fac.json(*words, "--save", "mdp.json")
    mdp = linear.Mdp(load(fac))
    loss = lambda p: -mdp.d @ mdp.values(np.c_[p, 1 - p][mdp.observations])  # noqa: E731
    best = -min(
        minimize(loss, start, bounds=[(0, 1)] * 2).fun for start in ([0.1, 0.1], [0.9, 0.9], [0.1, 0.9])
    )
    assert (mdp.r > 0).all() and 0.995 * best < whole["value"] <= best
    assert fac.json(*words, "--second-term", 0)["value"] < 0.8 * best
