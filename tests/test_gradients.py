"""Each algorithm's gradients against finite differences of the losses that it reports. It needs no
reference, so it is the first check of a new one: see docs/new-algorithm.md."""

from types import SimpleNamespace

import pytest
import torch

from tests.support.oracle import Driver

SMALL = dict(members=3, actor_hidden=21, critic_hidden=19, sa_code=11, actor_code=7, probes=9, batch=48)
ACTIONS = 3
STEPS = [2e-3, 5e-4, 1e-4]  # a long one may cross a ReLU's kink, and a short one drown in rounding

# Each set of parameters' loss, from the metrics. Those are means over members, and gradients are of sums.
FUNCTIONAL = dict(actor=lambda m: 3 * m["actor_loss"], critic=lambda m: 3 * m["critic_loss"])
DYNAMICS = dict(critic=lambda m: 3 * (m["critic_loss"] + 2 * m["dynamics_loss"]))
SOFT = FUNCTIONAL | dict(
    actor=lambda m: m["actor_loss"], temperature=lambda m: m["temperature"] * (m["entropy"] + ACTIONS)
)
ALGORITHMS = {
    # A loss must hold nothing fixed that depends on its own parameters, as the saturation penalty does.
    "functional": (dict(bins=1, saturation=0, dynamics=2), FUNCTIONAL | DYNAMICS),
    "sac": (dict(algorithm="soft"), SOFT),
    "rlpd": (dict(algorithm="soft", critic_norm=True, deep_critic=True, actor_value="mean"), SOFT),
}


def unit(x):
    return x / x.norm()


def slope_errors(driver, name, value, gradient, loss):
    """Relative, for each step that rounding leaves meaningful."""
    # Along the gradient, to find a wrong size, and partly across it, to find a missing part.
    direction = unit(2 * unit(gradient) + unit(torch.randn_like(gradient)))
    expected = float((gradient * direction).sum())
    for step in STEPS:
        ends = []
        for side in 1, -1:
            driver.write({name: value + side * step * direction})
            ends.append(loss(driver.update(again=True)))
        if 1e-7 * abs(ends[0]) < 0.1 * step * expected:
            yield abs((ends[0] - ends[1]) / (2 * step * expected) - 1)
    driver.write({name: value})


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_gradients_are_the_slopes_of_the_losses(algorithm):
    settings, losses = ALGORITHMS[algorithm]
    case = SimpleNamespace(obs=5, critic_only=1, act=ACTIONS, value_low=0, settings=lambda: SMALL | settings)
    torch.manual_seed(0)
    still = dict(learning_rate=0, tau=0, precision="fp32", threads=2)
    with Driver(SimpleNamespace(case=case, width=1), **still) as driver:
        values = {
            name: driver.read(name) + (1 if name.startswith("batch.") else 0.1) * torch.randn(shape)
            for name, shape in driver.shapes.items()
            if not name.startswith(("gradient", "adam_"))
        }
        driver.write(values)
        driver.update()
        gradients = driver.gradients()
        for owner, loss in losses.items():
            names = [name for name in gradients if name.startswith(f"{owner}.")]
            assert names
            for name in names:
                errors = list(slope_errors(driver, name, values[name], gradients[name], loss))
                assert min(errors, default=1) < 0.02, (name, errors)
