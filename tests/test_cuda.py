"""The CUDA back end: on a GPU if there is one, and everywhere on tests/support/simulated_gpu.c."""

import functools
import json
import re
import shutil
import subprocess

import pytest

from tests import test_oracle, test_soft_oracle
from tests.support.product import MATCH, ROOT, WITH_GPU, program

# Few enough rows and iterations for the simulation.
TINY = [*MATCH, *"batch=32 bins=16 warmup_frames=64 round_iterations=2 eval_every=1M frames=160".split()]
SOFT = "algorithm=soft members=3 critic_norm=true critic_updates=2".split()


@functools.cache
def why_no_gpu():
    command = [*program("fac"), "bench", "update", "--device=cuda", "--seconds=0"]
    reason = subprocess.run(command, env=WITH_GPU, capture_output=True, text=True).stderr
    return reason if "cannot use a GPU" in reason else None


def needs_gpu():
    if why_no_gpu():
        pytest.skip(why_no_gpu())


@pytest.fixture(params=["gpu", "simulated"])
def variant(request):
    if request.param == "gpu":
        needs_gpu()
    return "release" if request.param == "gpu" else "simulated"


def train(fac, *words, status=0, **variables):
    """A new run is on the GPU, unless `words` name a device."""
    device = [] if any(str(word).startswith("--resume") for word in words) else ["--device=cuda"]
    return fac(
        "train", *device, *words, status=status, env=WITH_GPU | {k: str(v) for k, v in variables.items()}
    )


def test_make_builds_the_module_where_there_is_nvcc():
    if not shutil.which("nvcc"):
        pytest.skip("there is no nvcc")
    assert b"follow_timetable" in (ROOT / "build/lib/fac/cuda.so").read_bytes()


def test_make_goes_on_without_the_module_if_nvcc_cannot_build_it():
    changed = "--what-if=learner/compute/cuda/nvidia/launch.cu"
    command = ["make", "--file=deploy/build.mk", "--dry-run", changed, "NVCC=false", "product"]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert "on the CPU only" in said and "cuda.so" not in said


@pytest.mark.parametrize("precision", ["fp32", "tf32", "bf16"])
def test_every_operation_agrees_with_the_cpu(variant, precision):
    name = f"cuda_{precision}_agrees"
    done = subprocess.run([*program("test_ops", variant), name], env=WITH_GPU, capture_output=True, text=True)
    assert done.returncode == 0 and f"OK ] {name}" in done.stdout, done.stdout + done.stderr


ORACLES = {name: (test_oracle.follow, case) for name, case in test_oracle.CASES.items()} | {
    f"soft-{name}": (test_soft_oracle.follow, case) for name, case in test_soft_oracle.CASES.items()
}
# As on the CPU, few rows average little of bf16's rounding out.
FEW_ROWS = ("one-of-each", "dog", "soft-one-of-each", "soft-many-actions")


def follow(name, precision, **options):
    function, case = ORACLES[name]
    slack = 2.5 if precision == "bf16" and name in FEW_ROWS else 1
    build = dict(device="cuda", precision=precision, variant=options.pop("variant", "release"))
    function(case, build, slack, **options)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("name", ORACLES)
def test_the_update_agrees_with_pytorch(name, precision):
    needs_gpu()
    follow(name, precision, iterations=2 if name == "paper" else 4)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("name", ["default", "odd-default", "odd-paper", "separate", "soft-odd-rlpd"])
def test_the_simulated_update_agrees_with_pytorch(name, precision):
    follow(name, precision, variant="simulated", iterations=2 if name == "soft-odd-rlpd" else 1)


SHAPES = {
    "default": [],
    "paper": "pairing=cross critic_updates=3 encoder_layers=2 encoder=separate bins=1".split(),
    "soft": SOFT,
    "fp32": ["precision=fp32"],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_order_of_the_tiles_changes_no_bit(fac, shape):
    fac.toy("simulated")
    for order, processors in enumerate([1, 7, 132]):
        words = [*TINY, *SHAPES[shape], "frames=96", "--out", order]
        train(fac, *words, SIMULATED_GPU_ORDER=order, SIMULATED_GPU_PROCESSORS=processors)
    assert fac.metrics("0")[-1]["iterations"] == 4
    assert fac.results("0") == fac.results("1") == fac.results("2")


@pytest.mark.parametrize(
    ("preset", "frames"), [("default", 40_000), ("paper", 10_400), ("rlpd", 11_000), ("throughput", 100_000)]
)
def test_runs_have_the_same_bits_with_any_actors_and_after_a_resume(fac, preset, frames):
    needs_gpu()
    words = ["cheetah-run", "--preset", preset, "--frames"]
    assert " on cuda (" in train(fac, *words, frames, "--actors=1", "--out=whole").err
    train(fac, *words, (frames + 10_000) // 2, "--actors=3", "--out=broken")
    train(fac, "--resume=broken", "--frames", frames)
    assert fac.metrics("whole")[-1]["iterations"] >= 100
    assert fac.policy("whole") == fac.policy("broken")


def test_it_learns(fac):
    needs_gpu()
    train(fac.toy(), *MATCH, "--frames=20k", "--device=cpu", "--out=cpu")
    train(fac, *MATCH, "--frames=20k", "--out=gpu")
    first, *_, last = (line["eval_return"] for line in fac.metrics("cpu") if "eval_return" in line)
    assert abs(fac.metrics("gpu")[-1]["eval_return"] - last) < 0.1 * (last - first)


@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "synccheck", "initcheck"])
@pytest.mark.parametrize("shape", ["default", "paper", "soft"])
def test_compute_sanitizer_is_clean(fac, tool, shape):
    needs_gpu()
    if not shutil.which("compute-sanitizer"):
        pytest.skip("there is no compute-sanitizer")
    # One layer that is too large for a timetable makes every task a kernel, and brings in cuBLASLt.
    sizes = dict(
        default=[], soft=SOFT, paper=[*SHAPES["paper"], "encoder=shared", "probes=520", "critic_updates=1"]
    )
    under = ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=9"]
    if tool == "racecheck":  # it is very slow on the library's kernels
        under += ["--kernel-name=regex=task_|follow_timetable"]
    words = ["bench", "update", "--device=cuda", "--seconds=0", "replay_size=1000", *sizes[shape]]
    done = fac.start(*words, under=under, env=WITH_GPU, stderr=subprocess.STDOUT)
    output = done.communicate()[0]
    assert done.returncode == 0 and "ms per iteration on cuda" in output, output[:3000]


def test_a_run_moves_between_the_devices(fac, variant):
    fac.toy(variant)
    assert " on cpu (" in train(fac, *TINY, "precision=fp32", "--device=cpu", "frames=96", "--out=moved").err
    shutil.copytree(fac.folder / "moved", fac.folder / "stayed")
    for frames, asked, used in (112, "cuda", "cuda"), (128, "auto", "cuda"), (160, "cpu", "cpu"):
        assert f" on {used} (" in train(fac, "--resume=moved", "--device", asked, "--frames", frames).err
        assert " on cpu (" in train(fac, "--resume=stayed", "--frames", frames).err
    moved, stayed = (fac.metrics(run)[-1] for run in ("moved", "stayed"))
    for name in "iterations", "critic_loss", "actor_loss", "eval_return":
        assert moved[name] == pytest.approx(stayed[name], rel=1e-3), name


def test_another_runs_data_and_weights_give_what_they_give_on_the_cpu(fac, variant):
    words = [*TINY, "precision=fp32", "frames=96"]
    train(fac.toy(variant), *words, "keep_log=true", "--out=donor")
    for device in "cpu", "cuda":
        train(fac, *words, "--demos=donor", "--init=donor", "--seed=1", "--device", device, "--out", device)
    cpu, cuda = (fac.metrics(run)[-1] for run in ("cpu", "cuda"))
    for name in "iterations", "critic_loss", "actor_loss", "eval_return":
        assert cuda[name] == pytest.approx(cpu[name], rel=1e-3), name


def test_a_run_from_a_gpu_resumes_where_there_is_none(fac):
    train(fac.toy("simulated"), *TINY, "precision=tf32", "frames=96", "--out=run")
    said = fac.toy()("train", "--resume=run", "--frames=160").err
    assert "cannot use a GPU" in said and " on cpu (" in said


def test_auto_leaves_the_gpu_alone(fac, variant):
    said = fac.toy(variant)("bench", "update", "--seconds=0", "--json", env=WITH_GPU).out
    assert json.loads(said)["device"].startswith("cpu (")


def test_too_little_memory_is_refused_with_the_need(fac, variant):
    said = train(fac.toy(variant), *TINY, "replay_size=1e11", "--out=run", status=2).err
    assert re.search(
        r"not enough memory on the GPU for replay .*: it needs \d{4}.0 GB, and .* GB is free", said
    )


def test_too_little_memory_for_the_working_space_is_refused(fac):
    said = train(
        fac.toy("simulated"), *TINY, "replay_size=100", "--out=run", status=2, SIMULATED_GPU_BYTES=3e6
    ).err
    assert "not enough memory on the GPU for the rest of an iteration's working space" in said


def test_a_hidden_gpu_is_named(fac):
    needs_gpu()
    assert "driver shows none" in fac("train", "cheetah-run", "--device=cuda", status=2).err


@pytest.mark.parametrize("call", [30, 300, 650, 700, 1000, 1050, 1400, 1500])
def test_a_failing_gpu_ends_the_run_and_harms_nothing(fac, call):
    words = [*TINY, "checkpoint_every=0", "round_iterations=1", "frames=96", "warmup_frames=56"]
    train(fac.toy("simulated"), *words, "--out=whole")
    assert "the GPU failed" in train(fac, *words, "--out=broken", status=1, SIMULATED_GPU_FAILS_AT=call).err
    train(fac, *words, "--device=cuda", "--resume=broken")  # it may have failed before it stored its settings
    assert fac.results("broken") == fac.results("whole")
