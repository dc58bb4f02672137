"""Soft actor-critic and RLPD in PyTorch: the networks, and the three losses for given noise and subsets."""

import copy
import dataclasses
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.distributions import Normal, TanhTransform


@dataclasses.dataclass
class Settings:
    """The defaults are the `sac` preset, at cheetah-run's shape."""

    obs: int = 17
    critic_only: int = 0
    act: int = 6
    members: int = 2
    actor_hidden: int = 256
    critic_hidden: int = 256
    sa_code: int = 64
    batch: int = 256
    critic_updates: int = 1
    learning_rate: float = 3e-4
    tau: float = 0.005
    critic_norm: bool = False
    deep_critic: bool = False
    target_critics: int = 2
    actor_value: str = "least"
    target_entropy: float = -1.0


class Dense(nn.Module):
    """One layer of several networks, from [networks, rows, inputs]."""

    def __init__(self, networks: int, inputs: int, outputs: int, norm: bool = False) -> None:
        super().__init__()
        self.weight = nn.Parameter((2 * torch.rand(networks, inputs, outputs) - 1) / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(networks, 1, outputs))
        self.norm = norm
        if norm:
            self.gain = nn.Parameter(torch.ones(networks, 1, outputs))
            self.shift = nn.Parameter(torch.zeros(networks, 1, outputs))

    def forward(self, x: Tensor) -> Tensor:
        y = x @ self.weight + self.bias
        return nn.functional.layer_norm(y, y.shape[-1:]) * self.gain + self.shift if self.norm else y


class Networks(nn.ModuleDict):
    def __init__(self, count: int, names: Sequence[str], widths: Sequence[int], norm: bool = False) -> None:
        super().__init__()
        for i, name in enumerate(names):
            self[name] = Dense(count, widths[i], widths[i + 1], norm and name != "last")

    def forward(self, x: Tensor) -> Tensor:
        for name, layer in self.items():
            x = layer(x) if name == "last" else layer(x).relu()
        return x


class Agent(nn.Module):
    def __init__(self, c: Settings) -> None:
        super().__init__()
        self.c, width = c, c.critic_hidden
        hidden = [width, width, c.sa_code, width, width] if c.deep_critic else [width, width]
        names = [*(f"hidden{i}" for i in range(len(hidden))), "last"]
        self.actor = Networks(1, ["first", "second", "last"], [c.obs, *2 * [c.actor_hidden], 2 * c.act])
        self.critic = Networks(c.members, names, [c.obs + c.critic_only + c.act, *hidden, 1], c.critic_norm)
        self.target = copy.deepcopy(self.critic)
        self.log_temperature = nn.Parameter(torch.zeros(1, 1, 1))

    def act(self, s: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Actions, and their log densities."""
        mean, log_deviation = self.actor(s[:, : self.c.obs])[0].chunk(2, -1)
        gaussian = Normal(mean, log_deviation.clamp(-20, 2).exp())
        u = gaussian.loc + gaussian.scale * noise
        stretch = TanhTransform().log_abs_det_jacobian(u, u.tanh())  # type: ignore[no-untyped-call]
        return u.tanh(), (gaussian.log_prob(u) - stretch).sum(-1)  # type: ignore[no-untyped-call]

    def temperature(self) -> Tensor:
        return self.log_temperature.exp().squeeze()

    @torch.no_grad()
    def next_values(self, s: Tensor, noise: Tensor, subsets: Sequence[Sequence[int]]) -> list[Tensor]:
        """For each of those subsets of the targets."""
        a, log_density = self.act(s, noise)
        q = self.target(torch.cat([s, a], 1))[..., 0]
        return [q[list(subset)].amin(0) - self.temperature() * log_density for subset in subsets]

    def critic_loss(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """Summed over the critics."""
        errors: Tensor = self.critic(inputs)[..., 0] - targets
        return errors.square().mean(1).sum()

    def actor_losses(self, s: Tensor, noise: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The actor's and the temperature's, and the entropy."""
        a, log_density = self.act(s, noise)
        q = self.critic(torch.cat([s, a], 1))[..., 0]
        q = q.mean(0) if self.c.actor_value == "mean" else q.amin(0)
        entropy = -log_density.mean().detach()
        return (
            (self.temperature().detach() * log_density - q).mean(),
            self.temperature() * (entropy - self.c.target_entropy * self.c.act),
            entropy,
        )
