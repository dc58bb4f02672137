"""`fac eval --video`, read back by ffmpeg and compared with MuJoCo's own picture of dm_control."""

import ctypes.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support.product import ENVIRONMENT, ROOT, SMALL, Product, children, contents, running, wait_until

PATH = f"{ROOT}/.deps/video/bin:{os.environ['PATH']}"
WIDTH, HEIGHT = 96, 64
TINY = ["--size", f"{WIDTH}x{HEIGHT}"]


def environment(gl="osmesa", **more):
    # The drivers keep their memory to the end.
    return ENVIRONMENT | dict(PATH=PATH, MUJOCO_GL=gl, ASAN_OPTIONS="detect_leaks=0") | more


@pytest.fixture(scope="module")
def walker(tmp_path_factory):
    fac = Product(tmp_path_factory.mktemp("walker"))
    fac(
        "train",
        "walker-walk",
        *SMALL,
        "action_repeat=2",
        "task.time_limit=0.5",
        "--frames",
        100,
        "--out",
        "run",
    )
    return fac.folder / "run"


def output(*words):
    return subprocess.run(
        list(map(str, words)), env=environment(), cwd=ROOT, stdout=subprocess.PIPE, check=True
    ).stdout


def as_pictures(raw):
    return np.frombuffer(raw, np.uint8).reshape(-1, HEIGHT, WIDTH, 3).astype(float)


def pictures(path):
    return as_pictures(
        output("ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    )


def probe(path):
    return json.loads(
        output("ffprobe", "-v", "error", "-count_frames", "-show_streams", "-of", "json", path)
    )["streams"][0]


def test_a_video_shows_what_mujoco_draws_from_the_tracking_camera(fac, walker):
    beside = Path(shutil.which("ffmpeg", path=PATH)).parents[1] / "lib/libOSMesa.so.8"
    osmesa = beside if beside.exists() else "libOSMesa.so.8"
    expected = as_pictures(
        output(sys.executable, "-m", "tests.support.picture", osmesa, "walker-walk", 3, "side", WIDTH, HEIGHT)
    )[0]
    fac.variant = "asan"
    fac("eval", walker, "--seed", 3, "--video", "new folder/-é: %d.GIF", *TINY, env=environment())
    shown = pictures(shutil.copy(fac.folder / "new folder/-é: %d.GIF", fac.folder / "plain.gif"))
    assert np.abs(shown[0] - expected).mean() < 1.5
    assert np.abs(shown[-1] - expected).mean() > 3

    fac.variant = "release"
    fac("eval", walker, "--seed", 3, "--video", "back.gif", "--camera", "back", *TINY, env=environment())
    assert np.abs(pictures(fac.folder / "back.gif")[0] - expected).mean() > 3


def test_a_video_is_in_real_time_and_changes_no_return(fac, walker):
    words = ["eval", walker, "--episodes", 2, "--json"]
    assert fac(*words, "--video", "a.mp4", *TINY, env=environment("")).out == fac(*words).out
    stream = probe(fac.folder / "a.mp4")
    assert (stream["codec_name"], stream["pix_fmt"], stream["nb_read_frames"]) == ("h264", "yuv420p", "40")
    assert float(stream["duration"]) == pytest.approx(1)

    # Short frames are skipped.
    fac("eval", ROOT / "tests/formats/1", "task.time_limit=0.4", "--video", "a.mp4", *TINY, env=environment())
    stream = probe(fac.folder / "a.mp4")
    assert (stream["nb_read_frames"], float(stream["duration"])) == ("10", pytest.approx(0.4))


def test_egl_draws_the_same_as_osmesa(fac, walker):
    if not ctypes.util.find_library("EGL_mesa"):
        pytest.skip("this machine has no EGL driver")
    for gl in ("egl", "osmesa"):
        fac("eval", walker, "task.time_limit=0.05", "--video", f"{gl}.gif", *TINY, env=environment(gl))
    assert np.abs(pictures(fac.folder / "egl.gif") - pictures(fac.folder / "osmesa.gif")).mean() < 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--video a.avi", "must end in .mp4 or .gif"),
        ("--video a.mp4 --camera top", "no camera 'top'; it has side, back"),
        ("--video a.mp4 --size 641x480", "two even numbers"),
        ("--video a.mp4 --size 640", "two even numbers"),
        ("--camera side", "go with --video"),
    ],
)
def test_a_bad_video_says_why_and_writes_nothing(fac, walker, words, message):
    assert message in fac("eval", walker, *words.split(), status=2, env=environment()).err
    assert not list(fac.folder.iterdir())


def test_what_is_missing_is_named_with_its_cure(fac, walker):
    words = ["eval", walker, "--video", "a.mp4", *TINY]
    assert "apt-get install ffmpeg" in fac(*words, status=2, env=environment(PATH=str(fac.folder))).err

    # An ffmpeg that fails, and GL libraries that are not.
    (fac.folder / "a.mp4").write_text("the old video")
    for name in ("bin/ffmpeg", "lib/libEGL.so.1", "lib/libOSMesa.so.8"):
        (fac.folder / name).parent.mkdir(exist_ok=True)
        (fac.folder / name).write_text("#!/bin/sh\necho half; exit 1\n")
        (fac.folder / name).chmod(0o755)
    broken = environment("", PATH=str(fac.folder / "bin"), LD_LIBRARY_PATH=str(fac.folder / "lib"))
    message = fac(*words, status=2, env=broken).err
    assert "libEGL.so.1" in message and "apt-get install libosmesa6" in message
    assert (fac.folder / "a.mp4").read_text() == "the old video"

    fac.toy()("train", "toy-clock", *SMALL, "--frames", 100, "--out", "toy")
    assert "no MuJoCo model" in fac("eval", "toy", "--video", "a.mp4", status=2).err


def test_a_video_may_lie_in_the_dataset_of_its_episodes(fac, walker):
    words = ["--record", "shown", "--video", "shown/a.gif", *TINY, "task.time_limit=0.1"]
    fac("eval", walker, *words, env=environment())
    assert sorted(contents(fac.folder / "shown")) == ["a.gif", "data/main_data.hdf5", "data/metadata.json"]


@pytest.mark.parametrize("victim", ["fac", "ffmpeg"])
def test_a_video_that_is_cut_short_leaves_nothing(fac, walker, victim):
    process = fac.start("eval", walker, "task.time_limit=500", "--video", "a.mp4", *TINY, env=environment())
    (ffmpeg,) = wait_until(lambda: children(process))
    os.kill(process.pid if victim == "fac" else ffmpeg, 9)
    process.finish(-9 if victim == "fac" else 1)
    assert victim == "fac" or "ffmpeg failed" in process.err
    wait_until(lambda: not running(ffmpeg))
    assert not list(fac.folder.iterdir())
