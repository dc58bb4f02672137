"""The ONNX and C exports, against ONNX's checker, ONNX Runtime, a C compiler and dm_control."""

import ctypes
import json
import os
import subprocess
from xml.sax.saxutils import quoteattr

import numpy as np
import onnx
import pytest

from bench.onnx_score import open_session, play
from tests.support.product import SMALL, Product

STRICT = "-std=c99 -pedantic -Wall -Wextra -Wconversion -Wdouble-promotion -Wshadow -Werror".split()


@pytest.fixture(scope="module")
def cheetah(tmp_path_factory):
    fac = Product(tmp_path_factory.mktemp("cheetah"))
    fac("train", "cheetah-run", "--frames", "30k", "--actors", 1, "threads=1", "--out", "run")
    return fac.folder / "run"


def open_onnx(path):
    onnx.checker.check_model(path, full_check=True)
    session = open_session(path)
    metadata = session.get_modelmeta().custom_metadata_map
    return lambda rows: session.run(["action"], dict(observation=np.float32(rows)))[0], metadata


def compile_c(*words):
    subprocess.run([os.environ.get("CC", "cc"), *map(str, words)], check=True)


def open_c(path, actions, name="fac_policy"):
    """Linked with no library at all."""
    compile_c(
        *STRICT,
        "-O2",
        "-shared",
        "-fPIC",
        "-fno-stack-protector",
        "-nostdlib",
        "-Wl,--no-undefined",
        path,
        "-o",
        path.with_suffix(".so"),
    )
    library = ctypes.CDLL(str(path.with_suffix(".so")))
    assert getattr(library, f"{name}_self_test")() == 0

    def act(observation, status=0):
        action = np.full(actions, 77, np.float32)
        assert getattr(library, f"{name}_act")(np.float32(observation).ctypes, action.ctypes) == status
        return action

    return act, library


def test_onnx_scores_in_dm_control_as_fac_eval_does_and_c_gives_the_same_actions(fac, cheetah):
    fac("export", cheetah, "--format", "onnx", "--out", "policy.onnx")
    fac("export", cheetah, "--format", "c", "--out", "policy.c")
    act, metadata = open_onnx(fac.folder / "policy.onnx")
    # A young policy stumbles, so over a whole episode rounding alone moves its return by several per cent.
    report = fac.json("eval", cheetah, "task.time_limit=1", "--episodes", 30)
    assert (int(metadata["member"]), float(metadata["control_period"])) == (report["member"], 0.01)
    session = open_session(fac.folder / "policy.onnx")
    returns, seen = zip(*(play(session, seed, time_limit=1) for seed in report["seeds"]), strict=True)
    assert report["mean"] > 2
    assert np.mean(returns) == pytest.approx(report["mean"], rel=0.03)

    seen = np.concatenate(seen)
    c_act, _ = open_c(fac.folder / "policy.c", 6)
    np.testing.assert_allclose([c_act(row) for row in seen], act(seen), rtol=0, atol=1e-5)


@pytest.mark.parametrize(
    ("variant", "settings"),
    [("asan", ["actor_hidden=19", "members=3"]), ("release", ["actor_hidden=2", "actor_norm=false"])],
)
def test_both_exports_hold_one_member_its_scaling_and_nothing_for_the_critic(fac, variant, settings):
    fac.toy()("train", "toy-match", *SMALL, *settings, "--frames", 2000, "--actors", 1, "--out", "run")
    fac.toy(variant)
    draw = np.random.default_rng(0)
    rows = np.float32([7, 1e6] + draw.normal(size=(300, 2)) * [0.01, 50] * draw.choice([1, 1, 100], (300, 1)))
    actions = []
    for member in (0, 1):
        fac("export", "run", "--member", member, "--out", "new folder/é.onnx")
        fac("export", "run/policy.safetensors", "--member", member, "--name", "toy", "--out", f"{member}.c")
        act, metadata = open_onnx(fac.folder / "new folder/é.onnx")
        c_act, library = open_c(fac.folder / f"{member}.c", 2, "toy")
        actions.append(act(rows))
        np.testing.assert_allclose([c_act(row) for row in rows], actions[-1], rtol=0, atol=1e-5)
        vectors = json.loads(metadata["test_vectors"])
        np.testing.assert_allclose(act(vectors["observation"]), vectors["action"], rtol=0, atol=1e-5)
    assert np.abs(actions[0] - actions[1]).max() > 1e-3
    assert -0.8 - 1e-6 <= np.min(actions) < np.max(actions) <= 1.1 + 1e-6

    assert [field["name"] for field in json.loads(metadata["description"])["observations"]] == [
        "constant",
        "goal",
    ]
    assert list((ctypes.c_char_p * 2).in_dll(library, "toy_field_names")) == [b"constant", b"goal"]
    assert "1 to 1    goal\n\n" in onnx.load(fac.folder / "new folder/é.onnx").doc_string
    assert "1 to 1    goal\n//\n" in (fac.folder / "1.c").read_text()
    for bad in (np.nan, np.inf, -1e38):
        assert list(c_act([7, bad], status=1)) == [77, 77]


def test_the_c_file_is_its_own_header_and_its_self_test_notices_a_wrong_weight(fac, cheetah):
    fac("export", cheetah, "--name", "run", "--out", "run.c")
    fac("export", cheetah, "--name", "walk", "--member", 0, "--out", "walk.c")
    (fac.folder / "main.c").write_text(
        '#define RUN_HEADER\n#include "run.c"\n#include "walk.c"\n'
        "int main(void) { return run_self_test() + walk_self_test() + (RUN_PERIOD != 0.02); }\n"
    )
    compile_c(
        *STRICT,
        "-fsanitize=undefined",
        "-fno-sanitize-recover",
        fac.folder / "main.c",
        fac.folder / "run.c",
        "-o",
        fac.folder / "both",
    )
    assert subprocess.run([fac.folder / "both"]).returncode == 0

    before, after = (fac.folder / "run.c").read_text().split("run_bias_2[16] = {\n")
    (fac.folder / "run.c").write_text(f"{before}run_bias_2[16] = {{0.01f +{after}")
    compile_c("-DRUN_MAIN", fac.folder / "run.c", "-o", fac.folder / "wrong")
    assert subprocess.run([fac.folder / "wrong"]).returncode == 1


def test_a_users_text_stays_text_in_c(fac):
    name, path = 'é*/ "$@%s??/\\\n#error', "a\n#error ??/\r#error/task.yaml"
    folder = (fac.folder / path).parent
    folder.mkdir(parents=True)
    (folder / "m.xml").write_text(
        '<mujoco><worldbody><body><joint name="j"/><geom size="1"/></body></worldbody>'
        f"<actuator><motor name={quoteattr(name)} joint='j' ctrlrange='-2 3'/></actuator></mujoco>"
    )
    task = dict(
        model="m.xml",
        control_period=0.01,
        observations=dict(q="joint_position"),
        reward=dict(one=1),
        episode=dict(seconds=0.05),
    )
    (fac.folder / path).write_text(json.dumps(task))
    fac("train", path, *SMALL, "--frames", 1, "--actors", 1, "--out", "run")
    fac("export", "run", "--out", "policy.c")
    _, library = open_c(fac.folder / "policy.c", 1)
    assert ctypes.c_char_p.in_dll(library, "fac_policy_action_names").value.decode() == name


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--format onnx", "needs --out"),
        ("--out policy", "needs --format"),
        ("--format tflite --out a", "onnx, c or dataset"),
        ("--member 2 --out new/a.onnx", "from 0 to 1"),
        ("--name 1st --out a.c", "must be a letter"),
        ("--name a;b --out a.c", "must be a letter"),
        ("--name a --out a.onnx", "is for --format c"),
        ("--format onnx --out notes.txt", "notes.txt exists"),
        ("--format c --out .", "not a plain file"),
        ("--out notes.txt/a.c", "not a folder"),
    ],
)
def test_a_bad_export_says_why_and_writes_nothing(fac, cheetah, words, message):
    (fac.folder / "notes.txt").write_text("mine")
    assert message in fac("export", cheetah, *words.split(), status=2).err
    assert [(path.name, path.read_text()) for path in fac.folder.iterdir()] == [("notes.txt", "mine")]


def test_a_policy_of_the_wrong_shape_names_both_shapes(fac, cheetah):
    message = fac("eval", cheetah, "--task", "hopper-hop", status=2).err
    assert "17 observations (position 8, velocity 9) and 6 actions" in message
    assert "15 observations (position 6, velocity 7, touch 2) and 4 actions" in message
