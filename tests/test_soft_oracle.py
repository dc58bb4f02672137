"""The soft actor-critic's update against PyTorch in float64. docs/baselines.md states the bounds."""

import dataclasses
import itertools

import pytest
import torch

from tests.reference.soft_torch import Agent, Settings
from tests.support.oracle import BF16, BOUNDS, FP32, Driver, SameSides, relative_error, single

ITERATIONS = 4
SHAPE = ("obs", "critic_only", "act")


class Case(Settings):
    value_low = 0.0

    def settings(self):
        return {k: v for k, v in dataclasses.asdict(self).items() if k not in SHAPE} | dict(
            algorithm="soft", actor_norm=False
        )


RLPD = dict(
    members=10, critic_updates=10, critic_norm=True, deep_critic=True, actor_value="mean", target_entropy=-0.5
)
ODD = dict(obs=5, critic_only=2, act=3, members=3, actor_hidden=37, critic_hidden=45, sa_code=19, batch=51)
CASES = {
    "sac": Case(),
    "rlpd": Case(**RLPD),
    "odd-sac": Case(**ODD | dict(target_critics=3)),
    "odd-rlpd": Case(**RLPD | ODD | dict(critic_updates=3)),
    "many-actions": Case(**ODD | dict(act=38, target_critics=1)),
    "one-of-each": Case(**ODD | dict(obs=1, act=1, members=1, target_critics=1, batch=1)),
}


class Oracle:
    width = 1.0

    def __init__(self, case):
        torch.manual_seed(0)
        self.case, self.agent = case, Agent(case)
        self.subsets = list(itertools.combinations(range(case.members), case.target_critics))
        self.parameters = {
            name.replace("target.", "target.critic.").replace("log_temperature", "temperature.log.value"): p
            for name, p in self.agent.named_parameters()
        }
        self.adam = torch.optim.Adam(self.parameters.values(), case.learning_rate)
        with torch.no_grad():
            # Gains of 1, biases of 0 and targets equal to their critics would hide mistakes.
            for p in self.parameters.values():
                p += 0.02 * torch.randn_like(p)
            self.agent.log_temperature -= 1
            if case.act > 6:  # some deviations are clamped, and some actions saturate
                self.agent.actor["last"].bias[..., -4:] += torch.tensor([-30, -20, 2, 30])

    @torch.no_grad()
    def load(self, driver):
        """Gives fac the weights, and a new batch with its noise."""
        c, size = self.case, self.case.obs + self.case.critic_only
        batch = dict(
            inputs=torch.cat([torch.randn(c.batch, size), 2 * torch.rand(c.batch, c.act) - 1], 1),
            rewards=1 + torch.rand(c.batch),
            discounts=0.99 * (torch.rand(c.batch) > 0.1),
            next_observations=torch.randn(c.batch, size),
            next_noise=torch.randn(c.batch, c.act),
            observations=torch.randn(c.batch, size),
            noise=torch.randn(c.batch, c.act),
        )
        self.batch = {name: single(value) for name, value in batch.items()}
        for p in self.parameters.values():
            p.copy_(single(p))
        driver.write({name: p.data for name, p in self.parameters.items()})
        driver.write(self.batch, "batch.")

    def next_values(self):
        return self.agent.next_values(self.batch["next_observations"], self.batch["next_noise"], self.subsets)

    def differentiate(self, loss, prefix):
        own = {name: p for name, p in self.parameters.items() if name.startswith(prefix)}
        return dict(zip(own, torch.autograd.grad(loss, list(own.values())), strict=True))

    def critic_step(self, next_values):
        b = self.batch
        loss = self.agent.critic_loss(b["inputs"], b["rewards"] + b["discounts"] * next_values)
        return dict(critic_loss=loss.item() / self.case.members), self.differentiate(loss, "critic.")

    def actor_step(self):
        loss, tuning, entropy = self.agent.actor_losses(self.batch["observations"], self.batch["noise"])
        metrics = dict(
            actor_loss=loss.item(), entropy=entropy.item(), temperature=self.agent.temperature().item()
        )
        return metrics, self.differentiate(loss, "actor.") | self.differentiate(tuning, "temperature.")

    @torch.no_grad()
    def descend(self, gradients):
        for name, p in self.parameters.items():
            p.grad = gradients.get(name)
        self.adam.step()
        for name in gradients:
            if name.startswith("critic."):
                self.parameters[f"target.{name}"].lerp_(self.parameters[name], self.case.tau)


def follow(case, build, slack=1, iterations=ITERATIONS):
    """Trains the oracle, and at each iteration gives fac its weights, batch and noise. Returns the subsets
    that fac drew, which its next values give away."""
    oracle, bounds, drawn = Oracle(case), BOUNDS[build["precision"]], []
    worst = dict.fromkeys(bounds, (0.0, ""))
    with Driver(oracle, learning_rate=0, tau=0, critic_updates=1, **build) as driver:
        for _ in range(iterations):
            oracle.load(driver)
            metrics, got = driver.update_as_in_training(), driver.gradients()
            candidates, values = oracle.next_values(), driver.read("batch.next_values").flatten()
            miss, subset = min((relative_error(values, v), i) for i, v in enumerate(candidates))
            drawn.append(subset)
            with SameSides(driver.sides) as sides:
                steps = oracle.critic_step(candidates[subset]), oracle.actor_step()
            losses, expected = (a | b for a, b in zip(*steps, strict=True))
            assert got.keys() == expected.keys()
            errors = [("loss", name, abs(metrics[name] / loss - 1)) for name, loss in losses.items()]
            errors += [("gradient", name, relative_error(got[name], expected[name])) for name in expected]
            for kind, name, error in [*errors, ("loss", "next values", miss), ("kink", "", sides.farthest)]:
                assert error <= slack * bounds[kind], (kind, name)
                worst[kind] = max(worst[kind], (error, name))
            oracle.descend(expected)
    print("worst:", *(f"{kind} {error:.2g} {name}" for kind, (error, name) in worst.items()))
    return drawn


@pytest.mark.parametrize("build", [FP32, BF16], ids=["fp32", "bf16"])
@pytest.mark.parametrize("case", CASES)
def test_losses_and_gradients(case, build):
    # One row averages no rounding out, and a deviation of e^2 magnifies it.
    slack = 2.5 if build == BF16 and case in ("one-of-each", "many-actions") else 1
    drawn = follow(CASES[case], build | dict(threads=1), slack)
    assert (len(set(drawn)) > 1) == (CASES[case].target_critics < CASES[case].members)


@pytest.mark.parametrize("case", ["odd-sac", "odd-rlpd"])
@pytest.mark.parametrize(("isa", "threads"), [("portable", 2), ("avx2", 3)])
def test_other_instruction_sets_and_thread_counts(case, isa, threads):
    follow(CASES[case], FP32 | dict(isa=isa, threads=threads))


@pytest.mark.parametrize("variant", ["asan", "tsan"])
def test_under_sanitizers(variant):
    follow(CASES["odd-rlpd"], FP32 | dict(variant=variant, threads=2))


def test_whole_iterations_with_several_critic_updates_move_as_pytorchs():
    oracle = Oracle(dataclasses.replace(CASES["odd-rlpd"], target_critics=3))
    with Driver(oracle, threads=2, **FP32) as driver:
        oracle.load(driver)
        start = {name: p.data.clone() for name, p in oracle.parameters.items()}
        for _ in range(3):
            driver.update()
            for _ in range(oracle.case.critic_updates):
                oracle.descend(oracle.critic_step(*oracle.next_values())[1])
            oracle.descend(oracle.actor_step()[1])
        for name, p in oracle.parameters.items():
            assert relative_error(driver.read(name) - start[name], p.data - start[name]) < 0.02, name


@pytest.mark.parametrize("preset", ["sac", "rlpd"])
def test_the_cases_are_the_presets(fac, preset):
    values = {setting["name"]: setting[preset] for setting in fac.json("settings")}
    for name, value in CASES[preset].settings().items():
        assert values[name] == str(value).lower() or float(values[name]) == value, name
