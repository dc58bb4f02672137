"""The update against PyTorch in float64. docs/algorithm.md states the bounds."""

import copy

import pytest
import torch

from tests.support.oracle import BF16, BOUNDS, FP32, Case, Driver, Oracle, SameSides, relative_error

ITERATIONS = 10

ODD = dict(
    obs=5, act=3, members=3, actor_hidden=37, critic_hidden=45, sa_code=19, actor_code=11, probes=21, batch=51
)
# Where fac's `default` departs from the reference's.
BEYOND = dict(dynamics=8.0, optimism=0.5, rate_decay=3)
TUNED = BEYOND | dict(batch=128, sa_code=128, bins=128, smoothing=0.25)
CASES = {
    "reference": Case.of("default"),
    "default": Case.of("default", **TUNED),
    "paper": Case.of("paper"),
    "odd-default": Case.of(
        "default", **ODD, **BEYOND, bins=23, saturation=0.1, value_low=-70.0, critic_only=2
    ),
    "odd-paper": Case.of("paper", **ODD, layers=2),
    "separate": Case.of("default", **ODD, layers=2, separate=True, cross=True, second_term=0.3, dynamics=0.5),
    "no-second-term": Case.of("default", **ODD, second_term=0.0),
    "hidden-code": Case.of("default", **ODD, hide_code=True),
    "one-of-each": Case.of("default", **ODD | dict(obs=1, act=1, members=1, batch=1)),
    "dog": Case.of("default", obs=223, act=38, batch=64),
}


def load(driver, oracle, batch):
    driver.write(oracle.tensors())
    driver.write(batch, "batch.")


def follow(case, build, slack=1, iterations=ITERATIONS):
    """Trains the oracle, and at each iteration gives fac its weights, batch and noise."""
    oracle, bounds = Oracle(case), BOUNDS[build["precision"]]
    worst = dict.fromkeys(bounds, (0.0, ""))
    with Driver(oracle, learning_rate=0, tau=0, critic_updates=1, **build) as driver:
        for _ in range(iterations):
            batch = oracle.draw()
            load(driver, oracle, batch)
            metrics, got = driver.update_as_in_training(), driver.gradients()
            with SameSides(driver.sides) as sides:
                losses, expected = oracle.losses_and_gradients(batch)
            assert got.keys() == expected.keys()
            errors = [("loss", name, abs(metrics[name] / loss - 1)) for name, loss in losses.items()]
            errors += [("gradient", name, relative_error(got[name], expected[name])) for name in expected]
            for kind, name, error in [*errors, ("kink", "", sides.farthest)]:
                assert error <= slack * bounds[kind], (kind, name)
                worst[kind] = max(worst[kind], (error, name))
            oracle.step_critics()
            oracle.step_actors()
    print("worst:", *(f"{kind} {error:.2g} {name}" for kind, (error, name) in worst.items()))


@pytest.mark.parametrize("build", [FP32, BF16], ids=["fp32", "bf16"])
@pytest.mark.parametrize("case", CASES)
def test_losses_and_gradients(case, build):
    # With few rows, little of bf16's rounding averages out.
    slack = 2.5 if build == BF16 and case in ("one-of-each", "dog") else 1
    follow(CASES[case], build | dict(threads=2), slack, iterations=2 if case == "paper" else ITERATIONS)


@pytest.mark.parametrize("case", ["default", "odd-paper", "separate"])
@pytest.mark.parametrize(("isa", "threads"), [("portable", 1), ("avx2", 3)])
def test_other_instruction_sets_and_thread_counts(case, isa, threads):
    follow(CASES[case], FP32 | dict(isa=isa, threads=threads))


@pytest.mark.parametrize("case", ["odd-default", "separate"])
@pytest.mark.parametrize("build", [FP32, BF16], ids=["fp32", "bf16"])
@pytest.mark.parametrize("variant", ["asan", "tsan"])
def test_under_sanitizers(case, build, variant):
    follow(CASES[case], build | dict(variant=variant, threads=2))


@pytest.mark.parametrize("case", ["reference", "default"])
def test_bf16_is_as_near_the_untouched_reference_as_pytorchs_own_bf16(case):
    oracle = Oracle(CASES[case])
    ours, theirs = [], []
    with Driver(oracle, learning_rate=0, tau=0, **BF16) as driver:
        for _ in range(ITERATIONS):
            batch = oracle.draw()
            load(driver, oracle, batch)
            driver.update()
            peer = copy.deepcopy(oracle)
            peer.agent.float()
            with torch.autocast("cpu", torch.bfloat16):
                rival = peer.losses_and_gradients({name: value.float() for name, value in batch.items()})[1]
            got, expected = driver.gradients(), oracle.losses_and_gradients(batch)[1]
            ours += [relative_error(got[name], expected[name]) for name in expected]
            theirs += [relative_error(rival[name], expected[name]) for name in expected]
            oracle.step_critics()
            oracle.step_actors()
    print("mean and worst:", *(f"{sum(e) / len(e):.3f} {max(e):.2f}" for e in (ours, theirs)))
    assert sum(ours) <= sum(theirs)
    # With `default`, one tensor's gradient is once far off in both.
    assert max(ours) <= (0.25 if case == "reference" else max(theirs))


def test_the_terms_of_the_actors_gradient_are_measured_apart():
    oracle = Oracle(CASES["default"])
    batch = oracle.draw()
    with Driver(oracle, learning_rate=0, **FP32) as driver:
        load(driver, oracle, batch)
        metrics = driver.update()
    gradients = []
    for weight in 0.0, 1.0:
        oracle.case = Case.of("default", second_term=weight)
        oracle.actor_loss(batch)
        gradients.append(torch.cat([p.grad.flatten() for p in oracle.actor_parameters]))
    members = oracle.case.members**0.5
    assert metrics["gradient_first_term"] == pytest.approx(float(gradients[0].norm()) / members, 1e-4)
    assert metrics["gradient_second_term"] == pytest.approx(
        float((gradients[1] - gradients[0]).norm()) / members, 1e-4
    )


@pytest.mark.parametrize("build", [FP32, BF16], ids=["fp32", "bf16"])
def test_adam_and_targets_on_given_gradients(build):
    oracle = Oracle(CASES["odd-default"])
    batch = oracle.draw()
    expected = {name: value.clone() for name, value in oracle.tensors().items()}
    trained = {name: value for name, value in expected.items() if not name.startswith("target.")}
    adam = torch.optim.Adam(trained.values(), oracle.case.learning_rate)
    with Driver(oracle, threads=2, **build) as driver:
        load(driver, oracle, batch)
        for iteration in range(ITERATIONS):
            adam.param_groups[0]["lr"] = (
                oracle.case.learning_rate / (1 + iteration / oracle.case.rate_decay) ** 0.5
            )
            driver.update()
            for name, gradient in driver.gradients().items():
                trained[name].grad = gradient.reshape(trained[name].shape)
            adam.step()
            for name, value in expected.items():
                if name.startswith("target."):
                    value.lerp_(expected[name.removeprefix("target.")], oracle.case.tau)
                torch.testing.assert_close(driver.read(name), value, rtol=1e-6, atol=1e-7)


def test_whole_iterations_with_several_critic_updates_move_as_pytorchs():
    oracle = Oracle(CASES["odd-paper"])
    batch = oracle.draw()
    start = {name: value.clone() for name, value in oracle.tensors().items()}
    with Driver(oracle, **FP32) as driver:
        load(driver, oracle, batch)
        for _ in range(2):
            driver.update()
            for _ in range(oracle.case.critic_updates):
                oracle.critic_losses(batch)
                oracle.step_critics()
            oracle.actor_loss(batch)
            oracle.step_actors()
        for name, value in oracle.tensors().items():
            assert relative_error(driver.read(name) - start[name], value - start[name]) < 0.02, name
