"""The neural functional actor-critic update in PyTorch: an executable reading of the paper, and the speed
baseline.

    python fac_torch.py --preset paper --device cuda --mode eager|graph|compile [--bf16]
    python fac_torch.py --preset default --device cpu --mode eager|compile [--bf16]

It prints the median milliseconds per iteration (G critic updates and one actor update) on random data.
`.double()` on the model gives an oracle for losses and gradients.
"""

import argparse
import copy
import statistics
import time

import torch
import torch.nn.functional as F
from presets import PRESETS
from torch import nn


class Dense(nn.Module):
    """One linear layer per ensemble member, optionally followed by LayerNorm: [members, rows, in] ->
    [members, rows, out]."""

    def __init__(self, members, fan_in, fan_out, norm=False, bound=None):
        super().__init__()
        bound = bound or fan_in**-0.5
        self.weight = nn.Parameter(torch.empty(members, fan_in, fan_out).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(members, 1, fan_out))
        self.gain = nn.Parameter(torch.ones(members, 1, fan_out)) if norm else None
        self.shift = nn.Parameter(torch.zeros(members, 1, fan_out)) if norm else None

    def forward(self, x):
        x = torch.baddbmm(self.bias, x.expand(len(self.weight), -1, -1), self.weight)
        return x if self.gain is None else torch.addcmul(self.shift, F.layer_norm(x, x.shape[-1:]), self.gain)


class Actors(nn.Module):
    def __init__(self, c):
        super().__init__()
        h = c.actor_hidden
        self.first, self.second = Dense(c.members, c.obs, h), Dense(c.members, h, h)
        self.last = Dense(c.members, h, c.act, bound=3e-3)
        self.norm = nn.RMSNorm(h, 1e-5, elementwise_affine=False) if c.actor_norm else nn.Identity()

    def forward(self, s):
        hidden = self.norm(self.second(self.norm(self.first(s)).relu())).relu()
        raw = self.last(hidden)
        return raw.tanh(), hidden, raw


class ActorEncoder(nn.Module):
    """A token is one neuron of an actor's last two layers; its features are that neuron's values on the probe
    states."""

    def __init__(self, c):
        super().__init__()
        d = c.probes
        self.probes = nn.Parameter(2 * torch.randn(d, c.obs))
        angle = torch.arange(c.actor_hidden + c.act)[:, None] * 1e4 ** (-(torch.arange(d) // 2 * 2) / d)
        self.register_buffer("position", torch.where(torch.arange(d) % 2 == 1, angle.cos(), angle.sin()))
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(d, 1, 4 * d, dropout=0.0, activation="gelu", batch_first=True)
                for _ in range(c.layers)
            )
        )
        self.out = nn.Sequential(nn.Linear(d, c.actor_code), nn.LayerNorm(c.actor_code))

    def forward(self, actors):
        action, hidden, _ = actors(self.probes)
        tokens = torch.cat([hidden, action], -1).transpose(1, 2) + self.position
        return self.out(self.layers(tokens)[:, 0])


class Heads(nn.Module):
    """Each critic's state-action encoder and joint encoder."""

    def __init__(self, c):
        super().__init__()
        n, h = c.members, c.critic_hidden
        block = lambda fan_in, fan_out: (Dense(n, fan_in, fan_out, norm=True), nn.ReLU())
        self.sa = nn.Sequential(*block(c.obs + c.act, h), *block(h, h), *block(h, c.sa_code))
        self.joint = nn.Sequential(
            *block(c.actor_code + c.sa_code, h), *block(h, h), Dense(n, h, c.bins, bound=3e-3)
        )

    def forward(self, code, s, a):
        features = self.sa(torch.cat([s, a], -1))
        return self.joint(torch.cat([code.expand(*features.shape[:2], -1), features], -1))


class Scalar(nn.Module):
    def value(self, out):
        return out[..., 0]

    def error(self, out, y):
        return (out[..., 0] - y).square()


class Histogram(nn.Module):
    """Even bins from just below 0 to 1.2 times `peak`, the largest discounted return seen (rewards are not
    negative here)."""

    def __init__(self, bins, peak=100.0):
        super().__init__()
        self.register_buffer("index", torch.arange(bins) - 3.0)
        self.register_buffer("width", torch.tensor(1.2 * peak / (bins - 4)))
        self.register_buffer("prior", -0.25 * self.index.abs())  # a new critic predicts a value near 0

    def value(self, out):
        return ((out + self.prior).softmax(-1) * self.index).sum(-1) * self.width

    def error(self, out, y):
        place = (y / self.width).clamp(self.index[0], self.index[-1])[..., None]
        wanted = (-0.5 * ((self.index - place) / 0.75).square()).softmax(-1)
        return -(wanted * (out + self.prior).log_softmax(-1)).sum(-1)


class Agent(nn.Module):
    def __init__(self, c):
        super().__init__()
        self.c, self.actors, self.encoder, self.heads = c, Actors(c), ActorEncoder(c), Heads(c)
        self.target = copy.deepcopy(self.heads).requires_grad_(False)
        self.output = Histogram(c.bins) if c.bins > 1 else Scalar()

    def critic_loss(self, s, a, reward, discount, s2):
        """Equations 11 and 12. Over k steps `discount` is gamma ** k, or 0 after a true terminal state."""
        n = self.c.members
        if self.c.cross:
            s, a, reward, discount, s2 = (torch.cat([x] * n) for x in (s, a, reward, discount, s2))
        code = self.encoder(self.actors).repeat_interleave(len(s) // n, 0)
        with torch.no_grad():
            a2 = self.actors(s2.unflatten(0, (n, -1)))[0].flatten(0, 1)
            if self.c.smoothing:
                a2 = (a2 + self.c.smoothing * torch.randn_like(a2).clamp(-2, 2)).clamp(-1, 1)
            q2 = self.output.value(self.target(code, s2, a2))
            y = reward + discount * (q2.mean(0) if self.c.mean_target else q2)
        return self.output.error(self.heads(code, s, a), y).mean(1).sum()

    def actor_loss(self, s):
        """Equation 4: actor i reaches critic i through its action and through its code."""
        states = s.expand(self.c.members, -1, -1)
        action, _, raw = self.actors(states)
        q = self.output.value(self.heads(self.encoder(self.actors)[:, None], states, action))
        penalty = self.c.saturation * q.detach().abs().mean(1) * raw.square().mean((1, 2))
        return (penalty - q.mean(1)).sum()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--preset", choices=PRESETS, default="default")
    parser.add_argument("--device", default="cpu")
    parser.add_argument(
        "--mode",
        choices=["eager", "graph", "compile"],
        default="eager",
        help="graph: one CUDA graph; compile: torch.compile, inside a CUDA graph on a GPU",
    )
    parser.add_argument("--bf16", action="store_true")
    parser.add_argument("--repeats", type=int, default=30)
    args = parser.parse_args()
    c, cuda = PRESETS[args.preset], args.device == "cuda"
    torch.set_default_device(args.device)
    torch.set_float32_matmul_precision("high" if cuda else "highest")
    agent = Agent(c)
    critic_params, actor_params = (
        [*agent.encoder.parameters(), *agent.heads.parameters()],
        [*agent.actors.parameters()],
    )
    critic_adam, actor_adam = (
        torch.optim.Adam(p, c.learning_rate, fused=True, capturable=cuda)
        for p in (critic_params, actor_params)
    )
    wrap = torch.compile if args.mode == "compile" else lambda f: f
    critic_loss, actor_loss = wrap(agent.critic_loss), wrap(agent.actor_loss)
    replay = torch.randn(100_000, 2 * c.obs + c.act + 2)
    replay[:, c.obs + c.act + 1] = 0.99

    def sample():
        s, a, reward, discount, s2 = replay[torch.randint(len(replay), (c.batch,))].split(
            [c.obs, c.act, 1, 1, c.obs], 1
        )
        return s, a, reward[:, 0], discount[:, 0], s2

    def descend(loss, batch, params, frozen, adam):
        for p in params + frozen:
            p.grad = None
        for group, trainable in ((params, True), (frozen, False)):
            for p in group:
                p.requires_grad_(trainable)
        with torch.autocast(args.device, torch.bfloat16, enabled=args.bf16, cache_enabled=False):
            value = loss(*batch)
        value.backward()
        adam.step()

    def iteration():
        for _ in range(c.critic_updates):
            descend(critic_loss, sample(), critic_params, actor_params, critic_adam)
            with torch.no_grad():
                torch._foreach_lerp_(list(agent.target.parameters()), list(agent.heads.parameters()), c.tau)
        descend(actor_loss, sample()[:1], actor_params, critic_params, actor_adam)

    run = iteration
    if cuda and args.mode != "eager":
        with torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(3):
                iteration()
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            iteration()
        run = graph.replay
    times = []
    for _ in range(args.repeats + 2):
        began = time.perf_counter()
        run()
        if cuda:
            torch.cuda.synchronize()
        times.append(time.perf_counter() - began)
    print(
        f"{args.preset} {args.device} {args.mode} {'bf16' if args.bf16 else 'fp32'}: "
        f"{statistics.median(times[2:]) * 1e3:.2f} ms per iteration"
    )


if __name__ == "__main__":
    main()
