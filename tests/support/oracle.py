"""The reference update in float64, and fac's agent behind a pipe, with one set of names for their tensors."""

import copy
import dataclasses
import json
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
import torch
from torch import nn

from tests.support.product import ENVIRONMENT, ROOT, WITH_GPU, program

sys.path.insert(0, str(ROOT / "tests/reference"))
import fac_torch  # noqa: E402
from presets import PRESETS, Preset  # noqa: E402

torch.set_default_dtype(torch.float64)


@dataclasses.dataclass
class Case(Preset):
    """A preset, and what fac offers beyond the reference."""

    critic_only: int = 0
    separate: bool = False
    second_term: float = 1.0
    hide_code: bool = False
    value_low: float = 0.0
    dynamics: float = 0.0
    optimism: float = 0.0
    rate_decay: int = 0

    @classmethod
    def of(cls, preset, **changes):
        return cls(**dataclasses.asdict(PRESETS[preset]) | changes)

    def settings(self):
        same = """members actor_hidden critic_hidden sa_code actor_code probes batch critic_updates
            learning_rate tau bins actor_norm saturation second_term hide_code dynamics optimism rate_decay"""
        return {name: getattr(self, name) for name in same.split()} | dict(
            encoder_layers=self.layers,
            encoder="separate" if self.separate else "shared",
            pairing="cross" if self.cross else "share",
            bootstrap="mean" if self.mean_target else "own",
            target_noise=self.smoothing,
        )


class Encoders(nn.ModuleList):
    def forward(self, actors):
        return torch.stack([encoder(actors) for encoder in self], 1)


class SameSides(torch.overrides.TorchFunctionMode):
    """Makes each ReLU take the side of its kink that fac's took.

    Rounding can put an input that is nearly 0 on either side, and both slopes are right there.
    One such unit changes a gradient by far more than all the rounding does.
    `farthest` is the largest input that was overruled.
    """

    def __init__(self, sides):
        super().__init__()
        self.sides, self.farthest = sides, 0.0

    def match(self, x):
        """Of all that fac's layers gave, the pattern most like this one. Fac does a repeated row only
        once."""
        own = x > 0
        fitting = [s for s in self.sides if s.shape[1] == x.shape[1] and len(x) % len(s) == 0]
        rows = torch.linspace(0, len(x) - 1, 16).long()
        best = min(fitting, key=lambda s: int((s[rows % len(s)] != own[rows]).sum()), default=own)
        best = best.repeat(len(x) // len(best), 1)
        if (best != own).sum() > 0.1 * own.numel() + 1:
            return own  # fac skipped this layer
        self.farthest = max(self.farthest, float((x.abs() * (best != own)).max()))
        return best

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function.__name__ == "relu":
            return args[0] * torch.stack([self.match(x) for x in args[0].detach()])
        return function(*args, **(kwargs or {}))


def relative_error(got, expected):
    error = float((got - expected).norm())
    return error and error / float(expected.norm())


def single(x):
    return x.float().double()


class Oracle:
    """The reference's own modules and losses. Hooks around them add the rest of a Case."""

    def __init__(self, case):
        c = self.case = case
        torch.manual_seed(0)
        self.agent = agent = fac_torch.Agent(dataclasses.replace(c, obs=c.obs + c.critic_only))
        agent.actors = fac_torch.Actors(c)
        agent.actors.register_forward_pre_hook(lambda _, args: (args[0][..., : c.obs],))
        agent.encoder = Encoders(fac_torch.ActorEncoder(c) for _ in range(c.members if c.separate else 1))
        for heads in agent.heads, agent.target:
            heads.register_forward_pre_hook(self.choose_codes)
        if c.dynamics:
            agent.heads.dynamics = fac_torch.Dense(c.members, c.sa_code, c.obs + c.critic_only)
            agent.target.dynamics = copy.deepcopy(agent.heads.dynamics).requires_grad_(False)
        if c.optimism:
            agent.output.value = self.hopeful(agent.output.value)
        self.width = float(agent.output.width) if c.bins > 1 else 1.0
        self.critic_parameters = [*agent.encoder.parameters(), *agent.heads.parameters()]
        self.actor_parameters = [*agent.actors.parameters()]
        self.adams = [
            torch.optim.Adam(p, c.learning_rate) for p in (self.critic_parameters, self.actor_parameters)
        ]

        # Gains of 1, biases of 0 and targets equal to their critics would hide mistakes.
        with torch.no_grad():
            for p in agent.parameters():
                p += 0.02 * torch.randn_like(p)

    def hopeful(self, value):
        """Only the targets' values are found without gradients. The reference then takes their mean."""

        def raised(out):
            q = value(out)
            return q if torch.is_grad_enabled() else q + self.case.optimism * q.std(0, correction=0)

        return raised

    def choose_codes(self, _, args):
        code, s, a = args
        if code.dim() == 3:  # the critics' step: [rows, encoders, code]
            code = code.transpose(0, 1)
        else:  # the actors' step: [actors, 1, encoders, code]
            code = code.expand(-1, -1, len(code), -1).diagonal(0, 0, 2).permute(2, 0, 1)
            code = code.detach() + self.case.second_term * (code - code.detach())
        return code * (not self.case.hide_code), s, a

    def tensors(self, of=lambda p: p.data):
        """fac's tensors by name, made from `of` each of the reference's parameters."""
        c, agent, named = self.case, self.agent, {}

        def dense(name, layer):
            named.update({f"{name}.{part}": of(p) for part, p in layer.named_parameters()})

        for name in "first", "second", "last":
            dense(f"actor.{name}", getattr(agent.actors, name))
        for prefix, heads in ("critic", agent.heads), ("target.critic", agent.target):
            for i in range(3):
                dense(f"{prefix}.sa{i}", heads.sa[2 * i])
                dense(f"{prefix}.joint{i}", heads.joint[2 * i])
            if c.dynamics:
                dense(f"{prefix}.dynamics", heads.dynamics)
            split = named[f"{prefix}.joint0.weight"].split([c.actor_code, c.sa_code], 1)
            named[f"{prefix}.code.weight"], named[f"{prefix}.joint0.weight"] = split
            named[f"{prefix}.code.bias"] = named.pop(f"{prefix}.joint0.bias")
        each = [dict(self.encoder_tensors(encoder, of)) for encoder in agent.encoder]
        return named | {
            f"encoder.{name}": torch.stack([torch.atleast_2d(e[name]) for e in each]) for name in each[0]
        }

    @staticmethod
    def encoder_tensors(encoder, of):
        def linear(name, layer, norm=None):
            yield from ((f"{name}.weight", of(layer.weight).T), (f"{name}.bias", of(layer.bias)))
            if norm:
                yield from ((f"{name}.gain", of(norm.weight)), (f"{name}.shift", of(norm.bias)))

        yield "probes.states", of(encoder.probes)
        yield from linear("out", *encoder.out)
        for i, layer in enumerate(encoder.layers):
            # The key's bias has no effect, and fac has none.
            q, k, v = of(layer.self_attn.in_proj_weight).chunk(3)
            q_bias, _, v_bias = of(layer.self_attn.in_proj_bias).chunk(3)
            parts = {
                "query.weight": q.T,
                "query.bias": q_bias,
                "key.weight": k,
                "value.weight": v.T,
                "value.bias": v_bias,
            }
            yield from ((f"layer{i}.{name}", value) for name, value in parts.items())
            yield from linear(f"layer{i}.out", layer.self_attn.out_proj, layer.norm1)
            yield from linear(f"layer{i}.up", layer.linear1)
            yield from linear(f"layer{i}.down", layer.linear2, layer.norm2)

    @torch.no_grad()
    def draw(self):
        """Rounds the weights to fp32, and draws an iteration's batches and noise, by fac's names."""
        c, agent = self.case, self.agent
        n, size = c.members, c.obs + c.critic_only
        for p in agent.parameters():
            p.copy_(single(p))
        terminal = torch.rand(c.batch) < 0.1
        discounts = torch.where(terminal, 0, 0.99 ** torch.randint(1, 4, (c.batch,)))
        # With a histogram, some targets fall off each end.
        rewards = self.width * (torch.rand(c.batch) ** 4 * 1.1 * c.bins - 0.1 * c.bins * terminal)
        batch = dict(
            inputs=torch.cat([torch.randn(c.batch, size), 2 * torch.rand(c.batch, c.act) - 1], 1),
            rewards=rewards + (1 - discounts) * c.value_low,
            discounts=discounts,
            next_observations=torch.randn(c.batch, size),
            noise=torch.randn(c.batch * (n if c.cross else 1), c.act),
            observations=torch.randn(c.batch, size),
        )
        if c.dynamics:  # columns of very different sizes, with long tails
            batch["changes"] = torch.randn(c.batch, size) ** 3 * torch.logspace(-3, 1, size)
        return {name: single(value) for name, value in batch.items()}

    def losses_and_gradients(self, batch):
        losses = self.critic_losses(batch) | dict(actor_loss=self.actor_loss(batch))
        gradients = self.tensors(lambda p: p.data if p.grad is None else p.grad)
        return losses, {name: value for name, value in gradients.items() if not name.startswith("target.")}

    def critic_losses(self, batch):
        s, a = batch["inputs"].split([self.case.obs + self.case.critic_only, self.case.act], 1)
        # The reference's values start from 0.
        rewards = batch["rewards"] - (1 - batch["discounts"]) * self.case.value_low
        with mock.patch.object(torch, "randn_like", lambda _: batch["noise"]):
            loss = self.agent.critic_loss(s, a, rewards, batch["discounts"], batch["next_observations"])
        losses = dict(critic_loss=loss)
        if self.case.dynamics:
            heads, changes = self.agent.heads, batch["changes"]
            predicted = heads.dynamics(heads.sa(batch["inputs"]))
            wanted = changes / (changes.square().mean(0) + 1e-4).sqrt()
            losses["dynamics_loss"] = sum(nn.functional.huber_loss(each, wanted) for each in predicted)
            loss = loss + self.case.dynamics * losses["dynamics_loss"]
        self.differentiate(loss, self.critic_parameters)
        return {name: float(each.detach()) / self.case.members for name, each in losses.items()}

    def actor_loss(self, batch):
        """fac counts it in bins."""
        return self.differentiate(
            self.agent.actor_loss(batch["observations"]) / self.width, self.actor_parameters
        )

    def differentiate(self, loss, parameters):
        for p, gradient in zip(parameters, torch.autograd.grad(loss, parameters), strict=True):
            p.grad = gradient
        return float(loss.detach()) / self.case.members

    @torch.no_grad()
    def step_critics(self):
        self.adams[0].step()
        for target, p in zip(self.agent.target.parameters(), self.agent.heads.parameters(), strict=True):
            target.lerp_(p, self.case.tau)

    def step_actors(self):
        self.adams[1].step()


FP32 = dict(precision="fp32")
BF16 = dict(precision="bf16")

# On a loss and on each tensor's gradient, relative to its size; and on the input of a ReLU that took the
# other side.
BOUNDS = {
    "fp32": dict(loss=1e-4, gradient=1e-4, kink=1e-5),
    "bf16": dict(loss=0.015, gradient=0.07, kink=0.03),
}


class Driver:
    """tests/support/agent_driver.c"""

    def __init__(self, oracle, variant="release", **changes):
        c = oracle.case
        settings = [f"{key}={value}" for key, value in (c.settings() | changes).items()]
        shape = [str(x) for x in (c.obs, c.critic_only, c.act, c.value_low, oracle.width)]
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.on_gpu = changes.get("device") == "cuda"
        command = [*program("agent-driver", variant), *shape, *settings]
        self.process = subprocess.Popen(command, env=WITH_GPU if self.on_gpu else ENVIRONMENT, **pipes)
        line = self.process.stdout.readline()
        if not line:
            reason = self.process.communicate()[1].decode()
            assert "CPU" in reason, reason
            pytest.skip(reason)
        self.shapes = json.loads(line)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        complaints = self.process.communicate()[1].decode()
        assert self.process.returncode == 0, complaints

    def send(self, line, data=b""):
        self.process.stdin.write(line.encode() + b"\n" + data)
        self.process.stdin.flush()

    def write(self, tensors, prefix=""):
        for name, value in tensors.items():
            assert value.numel() == np.prod(self.shapes[prefix + name]), name
            self.send(f"write {prefix}{name}", value.float().numpy().tobytes())

    def read(self, name):
        self.send(f"read {name}")
        data = self.process.stdout.read(4 * int(np.prod(self.shapes[name])))
        return torch.from_numpy(np.frombuffer(data, np.float32).astype(np.float64)).reshape(self.shapes[name])

    def update(self, again=False):
        self.send("again" if again else "update")
        metrics = json.loads(self.process.stdout.readline())
        self.sides = [
            torch.frombuffer(bytearray(self.process.stdout.read(rows * cols)), dtype=torch.bool).view(
                rows, cols
            )
            for rows, cols in metrics.pop("relus")
        ]
        return metrics

    def update_as_in_training(self):
        """With rates of 0. Watching the ReLUs cuts a GPU's graph, so that is then run again, whole."""
        metrics = self.update()
        assert self.sides
        if self.on_gpu:
            self.send("again unwatched")
            metrics = json.loads(self.process.stdout.readline())
        return metrics

    def gradients(self):
        """By the parameter's name, with the copies added up."""
        totals = {}
        for name in self.shapes:
            if name.startswith("gradient"):
                parameter = name.split(".", 1)[1]
                totals[parameter] = totals.get(parameter, 0) + self.read(name)
        return totals
