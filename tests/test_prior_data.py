"""Datasets against the real Minari, in both directions, and runs with --demos or --init."""

import json
import resource
import shutil
import signal

import gymnasium as gym
import h5py
import minari
import numpy as np
import pytest
import safetensors.numpy
import yaml
from minari.data_collector import EpisodeBuffer

from tests.support.product import ENVIRONMENT, ROOT, SMALL, Product, wait_until

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # Minari asks for authors and links
QUICK = [*SMALL, "--actors", 1, "threads=1"]
LOW, HIGH = -0.8, 1.1


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    """A folder with `run`, which has learnt toy-match, and `expert`, 20 of its episodes."""
    fac = Product(tmp_path_factory.mktemp("teacher")).toy()
    fac("train", "toy-match", *QUICK, "gamma=0.5", "--frames", "12k", "--out", "run")
    fac("eval", "run", "--episodes", 20, "--record", "expert")
    return fac.folder


def load(folder):
    return list(minari.MinariDataset(folder / "data").iterate_episodes())


def stored(run):
    return safetensors.numpy.load_file(run / "demos.safetensors")


def assert_is_toy_match(episode):
    """Each reward follows from its own observation and action, so nothing can have slipped."""
    goal = (episode.observations[:-1, 1:].astype(float) - 1e6) / 100
    np.testing.assert_allclose(episode.rewards, -np.abs(episode.actions - goal).mean(1), atol=1e-3)
    assert (np.diff(episode.infos["critic_only"][:, 0]) == 1).all()
    assert list(episode.terminations | episode.truncations) == [False] * (len(episode) - 1) + [True]


def test_minari_loads_recorded_episodes(fac, teacher, monkeypatch):
    report = fac.toy("asan").json("eval", teacher / "run", "task.terminal=1", "--record", "store/toy-v3/")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(fac.folder / "store"))
    assert list(minari.list_local_datasets()) == ["toy-v3"]
    dataset = minari.load_dataset("toy-v3")
    assert (dataset.spec.version, dataset.total_episodes, dataset.total_steps) == (3, 10, 200)
    assert dataset.action_space == gym.spaces.Box(LOW, HIGH, (2,))
    assert dataset.observation_space == gym.spaces.Box(-np.inf, np.inf, (2,))
    np.testing.assert_allclose(
        [e.rewards.sum() for e in dataset.iterate_episodes()], report["returns"], rtol=1e-6
    )
    for episode in dataset.iterate_episodes():
        assert_is_toy_match(episode)
        assert episode.terminations[-1] and all(action in dataset.action_space for action in episode.actions)
    assert [row["total_steps"] for row in dataset.storage.get_episode_metadata([0, 9])] == [20, 20]


@pytest.mark.parametrize("keep_log", [True, False])
def test_an_export_holds_every_step_once_or_says_what_is_gone(fac, keep_log):
    settings = [
        "task.length=37",
        "round_iterations=2",
        "replay_size=200",
        "checkpoint_every=0",
        f"keep_log={keep_log}",
    ]
    frames = fac.toy().json("train", "toy-match", *QUICK, *settings, "--frames", 1000, "--out", "run")[
        "frames"
    ]
    message = fac.toy("asan")("export", "run", "--format", "dataset", "--out", "é data").err
    episodes = load(fac.folder / "é data")
    for episode in episodes:
        assert_is_toy_match(episode)
    missing = frames - sum(map(len, episodes))
    assert (missing == 0, f"no longer has its first {missing} frames" in message) == (keep_log, not keep_log)
    assert (
        not keep_log or sum(len(episode) == 37 for episode in episodes) == fac.metrics("run")[-1]["episodes"]
    )
    assert minari.MinariDataset(fac.folder / "é data/data").spec.version == 0

    assert "already exists" in fac("export", "run", "--format", "dataset", "--out", "run", status=2).err
    assert sorted(path.name for path in fac.folder.iterdir()) == ["run", "é data"]


def test_a_recording_that_is_stopped_leaves_nothing(fac, teacher):
    process = fac.toy().start("eval", teacher / "run", "--episodes", "1M", "--json", "--record", "data")
    wait_until(lambda: list(fac.folder.iterdir()))
    process.send_signal(signal.SIGINT)
    process.finish(-signal.SIGINT)
    assert not list(fac.folder.iterdir())


def test_a_full_disk_leaves_nothing(fac, teacher):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    for form in ("dataset", "onnx", "c"):
        words = ["export", teacher / "run", "--format", form, "--out", "out"]
        assert "cannot write out: File too large" in fac.toy()(*words, status=1, preexec_fn=limit).err
        assert not list(fac.folder.iterdir())


def write_with_minari(fac, monkeypatch, shapes, lengths=(3, 1, 7), actions=2):
    """Random episodes in float64, as the dataset `theirs-v0` in Minari's store. Returns them."""
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(fac.folder / "store"))
    draw = np.random.default_rng(0)

    def each(make):
        return (
            {key: make(shape) for key, shape in shapes.items()} if isinstance(shapes, dict) else make(shapes)
        )

    space = each(lambda shape: gym.spaces.Box(-np.inf, np.inf, shape, np.float64))
    episodes = [
        EpisodeBuffer(
            observations=each(lambda shape, steps=steps: draw.normal(size=(steps + 1, *shape))),
            actions=draw.uniform(LOW, HIGH, (steps, actions)),
            rewards=draw.normal(size=steps),
            terminations=[False] * (steps - 1) + [steps == 1],
            truncations=[False] * (steps - 1) + [steps != 1],
        )
        for steps in lengths
    ]
    dataset = minari.create_dataset_from_buffers(
        "theirs-v0",
        episodes,
        observation_space=gym.spaces.Dict(space) if isinstance(shapes, dict) else space,
        action_space=gym.spaces.Box(LOW, HIGH, (actions,), np.float64),
    )
    dataset.storage.update_metadata(dict(best=float("inf"), worst=float("nan"), note='"NaN" \\'))
    return episodes


@pytest.mark.parametrize("shapes", [(3,), dict(goal=(1,), frames=(), constant=(1, 1), unused=(5,))])
def test_what_minari_writes_loads_here(fac, monkeypatch, shapes):
    episodes = write_with_minari(fac, monkeypatch, shapes)
    path = "store/theirs-v0" if isinstance(shapes, dict) else "theirs-v0"
    fac.toy("asan")(
        "train",
        "toy-match",
        *QUICK,
        "--frames",
        1,
        "--demos",
        path,
        "--out",
        "run",
        env=ENVIRONMENT | dict(MINARI_DATASETS_PATH="store"),
    )
    demos = stored(fac.folder / "run")
    observations = [episode.observations for episode in episodes]
    if isinstance(shapes, dict):
        observations = [
            np.column_stack([o[key].ravel() for key in ("constant", "goal", "frames")]) for o in observations
        ]
    assert (list(demos["steps"]), list(demos["terminated"])) == ([3, 1, 7], [0, 1, 0])
    assert (demos["observations"] == np.float32(np.concatenate(observations)).ravel()).all()
    assert (demos["rewards"] == np.float32(np.concatenate([episode.rewards for episode in episodes]))).all()
    commands = np.concatenate([episode.actions for episode in episodes]).ravel()
    np.testing.assert_allclose(demos["actions"], (commands - LOW) / (HIGH - LOW) * 2 - 1, atol=1e-7)


def refusal(fac, *words):
    message = fac("train", *words, "--out", "run", status=2).err
    assert not (fac.folder / "run").exists()
    return message


def test_bad_demonstrations_are_named(fac, monkeypatch):
    write_with_minari(fac, monkeypatch, (3,))
    data = fac.folder / "store/theirs-v0/data"
    words = ["toy-match", *QUICK, "--demos", data / "main_data.hdf5"]
    sound = (data / "main_data.hdf5").read_bytes()
    fac.toy("asan")
    for name, place, value, message in [
        ("episode_2/observations", (7, 1), np.nan, "episode 2: step 7 of 'observations' holds nan"),
        ("episode_1/rewards", 0, 1e300, "episode 1: step 0 of 'rewards' holds 1e+300"),
        ("episode_2/actions", (4, 1), -0.81, "episode 2: step 4: the action 'slider' is -0.81, outside"),
        ("episode_0/terminations", 1, True, "episode 0: it terminates at step 1"),
        (
            "episode_2/observations",
            None,
            np.zeros((7, 3)),
            "episode 2: 'observations' is 7 x 3, and must be 8 x 3",
        ),
        (
            "episode_0/observations",
            None,
            np.zeros((4, 9)),
            "(9) and 2 actions, but the task has 3 observations",
        ),
        ("episode_0/actions", None, np.zeros((3, 5)), "(3) and 5 actions, but the task has 3 observations"),
        ("episode_1/rewards", None, ["one"], "episode 1: it has no rewards"),
    ]:
        with h5py.File(data / "main_data.hdf5", "a") as file:
            if place is None:
                del file[name]
                file[name] = value
            else:
                file[name][place] = value
        assert message in refusal(fac, *words)
        (data / "main_data.hdf5").write_bytes(sound)

    assert "states no action repeat" in refusal(fac, *words, "action_repeat=2")
    metadata = json.loads((data / "metadata.json").read_text()) | dict(action_repeat=2.0)
    (data / "metadata.json").write_text("\ufeff" + json.dumps(metadata, indent=1), newline="\r\n")
    assert "recorded with action_repeat=2, and this run has 1" in refusal(fac, *words)
    (data / "main_data.hdf5").write_bytes(sound[: len(sound) // 2])
    assert "not a whole HDF5 file" in refusal(fac, *words, "action_repeat=2")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            "toy-clock --demos expert",
            "3 observations (constant 1, goal 1, frames 1 for the critic only) and 2",
        ),
        ("toy-clock --demos run", "but the task has 1 observations (frames 1) and 2 actions"),
        ("toy-clock --init run", "but the task has 1 observations (frames 1) and 2 actions"),
        ("toy-match action_repeat=3 --demos expert", "recorded with action_repeat=1, and this run has 3"),
        ("toy-match action_repeat=3 --demos run", "recorded with action_repeat=1, and this run has 3"),
        (
            "toy-match probes=4 bins=9 --init run",
            "have probes=8 bins=128, but this run's have probes=4 bins=9",
        ),
        ("toy-match --demos nothing", "Minari has no local dataset of that name"),
        ("toy-match --demos run/policy.safetensors", "neither a run's folder nor a Minari dataset"),
        ("toy-match --init run/policy.safetensors", "not a run's folder"),
        ("toy-match --init expert", "not a run's folder"),
    ],
)
def test_prior_data_that_does_not_fit_is_refused(fac, teacher, words, message):
    *words, path = words.split()
    assert message in refusal(fac.toy(), *QUICK, *words, teacher / path)


def test_the_range_and_the_normaliser_cover_the_demonstrations(fac, teacher):
    fac.toy()("eval", teacher / "run", "task.length=300", "--record", "far")
    with h5py.File(fac.folder / "far/data/main_data.hdf5", "a") as file:
        for episode in file.values():
            episode["rewards"][:] = 5
            episode["observations"][:, 0] = 1007
    message = fac(
        "train",
        "toy-match",
        *QUICK,
        "gamma=0.5",
        "log_every=1000",
        "--frames",
        8000,
        "--demos",
        "far",
        "--out",
        "run",
    ).err
    assert "recorded in another task" in message
    last = fac.metrics("run")[-1]
    assert last["value_low"] < 0 and last["value_high"] > 10 and last["clipped_targets"] < 0.01
    mean = safetensors.numpy.load_file(fac.folder / "run/policy.safetensors")["normaliser.mean"][0]
    assert mean == pytest.approx(7 + 1000 * 3000 / (3000 + last["frames"]))
    # Half of each batch is worth 10, and the rest a little below 0.
    assert 3.5 < last["value_predicted"] < 5.5


def test_a_run_starts_from_another_and_plays_its_warm_up_with_it(fac, teacher):
    fac.toy()(
        "train",
        "toy-match",
        *QUICK,
        "task.length=40",
        "log_every=1",
        "--frames",
        800,
        "--seed",
        1,
        "--init",
        teacher / "run",
        "--out",
        "run",
    )
    first, last = fac.metrics("run")
    assert first["eval_return"] == pytest.approx(2 * fac.metrics(teacher / "run")[-1]["eval_return"], abs=1)
    assert first["eval_return"] > -4 and last["train_return"] > -14  # random actions get -25

    given = safetensors.numpy.load_file(max((teacher / "run/checkpoints").iterdir()))
    taken = safetensors.numpy.load_file(min((fac.folder / "run/checkpoints").iterdir()))
    names = [name for name in given if name.startswith(("agent.", "normaliser."))]
    assert {name.split(".")[1] for name in names} >= {
        "actor",
        "critic",
        "encoder",
        "target",
        "adam_mean",
        "mean",
    }
    for name in names:
        assert (taken[name] == (0 if ".adam_" in name else given[name])).all(), name


def test_init_takes_the_sizes_that_are_not_set_from_a_run_of_an_older_default(fac):
    stored = ROOT / "tests/formats/2"
    theirs = yaml.safe_load((stored / "config.yaml").read_text())
    fac("train", theirs["task"], "--init", stored, "--frames", 2000, "warmup_frames=1000", "--out", "run")
    ours = yaml.safe_load((fac.folder / "run/config.yaml").read_text())
    for name in "actor_hidden", "sa_code", "bins":
        assert ours[name] == theirs[name]
    assert ours["dynamics"] == 0 and ours["optimism"] > 0


def test_a_resume_has_the_same_bits_when_the_sources_are_gone(fac, teacher):
    shutil.copytree(teacher / "run", fac.folder / "source")
    words = ["train", "toy-match", *QUICK, "--demos", "source", "--init", "source", "--seed", 2]
    fac.toy()(*words, "--frames", 4000, "--out", "whole")
    fac(*words, "--frames", 4000, "--out", "other", "demo_share=0.25")
    fac(*words, "--frames", 1, "--out", "parts")
    shutil.rmtree(fac.folder / "source")
    shutil.copytree(fac.folder / "parts", fac.folder / "checked")
    fac.toy("asan")(*words, "--frames", 2000, "--resume", "checked")  # another build, so other bits
    fac.toy()(*words, "--frames", 2000, "--resume", "parts")
    fac("train", "--resume", "parts", "--frames", 4000, "--actors", 2)
    assert fac.policy("parts") == fac.policy("whole") != fac.policy("other")

    again = ["train", "--resume", "parts", "--frames", 5000]
    assert "demos is source in this run" in fac(*again, "--demos", teacher / "expert", status=2).err
    shutil.copy(fac.folder / "whole/demos.safetensors", fac.folder / "parts")
    assert "does not hold this run's demonstrations" in fac(*again, status=2).err
    (fac.folder / "parts/demos.safetensors").unlink()
    assert "demos.safetensors" in fac(*again, status=2).err
