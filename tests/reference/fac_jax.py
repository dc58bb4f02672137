"""The same update as fac_torch.py in JAX, with the savings of docs/architecture.md: the faster baseline.

    python fac_jax.py --preset default|paper [--bf16]

It runs on the GPU where JAX finds one, and prints the median milliseconds per iteration on random data.
"""

import argparse
import statistics
import time
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, random, tree, vmap
from presets import PRESETS


class Model:
    def __init__(self, c, bf16=False):
        self.c, self.dtype = c, jnp.bfloat16 if bf16 else jnp.float32
        feature = np.arange(c.probes)
        angle = np.arange(c.actor_hidden + c.act)[:, None] * 1e4 ** (-(feature // 2 * 2) / c.probes)
        self.position = np.where(feature % 2, np.cos(angle), np.sin(angle)).astype(np.float32)
        self.index = np.arange(c.bins, dtype=np.float32) - 3
        self.width, self.prior = 1.2 * 100 / (c.bins - 4), -0.25 * abs(self.index)

    def init(self):
        c, rng = self.c, np.random.default_rng(0)

        def dense(lead, fan_in, fan_out, norm=False, bound=None):
            w = rng.uniform(-1, 1, (*lead, fan_in, fan_out)) * (bound or fan_in**-0.5)
            zero = np.zeros((*lead, fan_out))
            return dict(w=w, b=zero) | (dict(gain=zero + 1, shift=zero) if norm else {})

        n, a, h, d = (c.members,), c.actor_hidden, c.critic_hidden, c.probes
        actors = [dense(n, c.obs, a), dense(n, a, a), dense(n, a, c.act, bound=3e-3)]
        shapes = (c.obs + c.act, h), (h, h), (h, c.sa_code), (c.actor_code + c.sa_code, h), (h, h)
        heads = [dense(n, *shape, norm=True) for shape in shapes] + [dense(n, h, c.bins, bound=3e-3)]
        layers = [
            dict(
                q=dense((), d, d),
                k=dense((), d, d),
                v=dense((), d, d),
                o=dense((), d, d, True),
                up=dense((), d, 4 * d),
                down=dense((), 4 * d, d, True),
            )
            for _ in range(c.layers)
        ]
        encoder = dict(
            probes=2 * rng.normal(size=(d, c.obs)), layers=layers, out=dense((), d, c.actor_code, True)
        )
        return tree.map(
            partial(jnp.array, dtype=jnp.float32), (actors, dict(heads=heads, encoder=encoder), heads)
        )

    def dot(self, x, w):
        return jnp.matmul(x.astype(self.dtype), w.astype(self.dtype)).astype(jnp.float32)

    def linear(self, p, x):
        return self.dot(x, p["w"]) + p["b"]

    @staticmethod
    def rms(x):
        return x * lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-5)

    def norm(self, p, x):
        return self.rms(x - x.mean(-1, keepdims=True)) * p["gain"] + p["shift"]

    def policy(self, actor, x):
        for p in actor[:2]:
            x = self.linear(p, x)
            x = jax.nn.relu(self.rms(x) if self.c.actor_norm else x)
        raw = self.linear(actor[2], x)
        return jnp.tanh(raw), x, raw

    def encode(self, encoder, actor):
        action, hidden, _ = self.policy(actor, encoder["probes"])
        x, scale = jnp.concatenate([hidden, action], -1).T + self.position, self.c.probes**-0.5
        for p in encoder["layers"]:
            if p is encoder["layers"][-1]:
                scores = self.dot(self.dot(self.linear(p["q"], x[:1]), p["k"]["w"].T), x.T)
                x, mixed = x[:1], self.linear(p["v"], self.dot(jax.nn.softmax(scores * scale), x))
            else:
                scores = self.dot(self.linear(p["q"], x), self.linear(p["k"], x).T)
                mixed = self.dot(jax.nn.softmax(scores * scale), self.linear(p["v"], x))
            x = self.norm(p["o"], x + self.linear(p["o"], mixed))
            x = self.norm(
                p["down"], x + self.linear(p["down"], jax.nn.gelu(self.linear(p["up"], x), approximate=False))
            )
        return self.norm(encoder["out"], self.linear(encoder["out"], x[0]))

    def head(self, p, code, s, a):
        x, split = jnp.concatenate([s, a], -1), self.c.actor_code
        for layer in p[:3]:
            x = jax.nn.relu(self.norm(layer, self.linear(layer, x)))
        x = self.dot(code, p[3]["w"][:split])[..., None, :] + self.dot(x, p[3]["w"][split:]) + p[3]["b"]
        x = jax.nn.relu(self.norm(p[4], self.linear(p[4], jax.nn.relu(self.norm(p[3], x)))))
        return self.linear(p[5], x)

    def value(self, out):
        return (
            out[..., 0]
            if self.c.bins == 1
            else (jax.nn.softmax(out + self.prior) * self.index).sum(-1) * self.width
        )

    def error(self, out, y):
        if self.c.bins == 1:
            return (out[..., 0] - y) ** 2
        place = jnp.clip(y / self.width, self.index[0], self.index[-1])[..., None]
        return -(
            jax.nn.softmax(-0.5 * ((self.index - place) / 0.75) ** 2) * jax.nn.log_softmax(out + self.prior)
        ).sum(-1)

    def critic_loss(self, critic, actors, target, batch, key):
        c = self.c
        if not c.cross:
            batch = [x.reshape(c.members, -1, *x.shape[1:]) for x in batch]
        s, a, reward, discount, s2 = batch
        code = vmap(partial(self.encode, critic["encoder"]))(actors)
        s2 = jnp.broadcast_to(s2, (c.members, *s2.shape[-2:]))
        a2 = vmap(self.policy)(actors, s2)[0]
        if c.smoothing:
            a2 = jnp.clip(a2 + c.smoothing * jnp.clip(random.normal(key, a2.shape), -2, 2), -1, 1)
        q2 = self.value(vmap(lambda p: self.head(p, code, s2, a2))(target))
        y = lax.stop_gradient(reward + discount * (q2.mean(0) if c.mean_target else q2))
        return self.error(vmap(lambda p: self.head(p, code, s, a))(critic["heads"]), y).mean((1, 2)).sum()

    def actor_loss(self, actors, critic, s):
        def one(actor, head):
            action, _, raw = self.policy(actor, s)
            q = self.value(self.head(head, self.encode(critic["encoder"], actor), s, action))
            return self.c.saturation * lax.stop_gradient(abs(q).mean()) * (raw**2).mean() - q.mean()

        return vmap(one)(actors, critic["heads"]).sum()

    def adam(self, params, grads, moments):
        m, v, t = moments
        m, v, t = (
            tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, grads),
            tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, grads),
            t + 1,
        )
        step = lambda p, m, v: (
            p - self.c.learning_rate * m / (1 - 0.9**t) / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8)
        )
        return tree.map(step, params, m, v), (m, v, t)

    def iteration(self, replay, state, key):
        c, (actors, critic, target, actor_moments, critic_moments) = self.c, state
        sample = lambda k: [x[random.randint(k, (c.batch,), 0, len(x))] for x in replay]
        keys = random.split(key, (c.critic_updates + 1, 2))
        for rows, noise in keys[1:]:
            grads = jax.grad(self.critic_loss)(critic, actors, target, sample(rows), noise)
            critic, critic_moments = self.adam(critic, grads, critic_moments)
            target = tree.map(lambda t, p: t + c.tau * (p - t), target, critic["heads"])
        actors, actor_moments = self.adam(
            actors, jax.grad(self.actor_loss)(actors, critic, sample(keys[0, 0])[0]), actor_moments
        )
        return (actors, critic, target, actor_moments, critic_moments), None


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--preset", choices=PRESETS, default="default")
    parser.add_argument("--bf16", action="store_true")
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--block", type=int, default=50, help="iterations in one compiled call")
    args = parser.parse_args()
    c = PRESETS[args.preset]
    model, rows, rng = Model(c, args.bf16), 100_000, np.random.default_rng(1)
    normal = lambda *shape: jnp.array(rng.normal(size=(rows, *shape)), jnp.float32)
    replay = normal(c.obs), normal(c.act), normal(), jnp.full(rows, 0.99), normal(c.obs)
    moments = lambda p: (tree.map(jnp.zeros_like, p), tree.map(jnp.zeros_like, p), jnp.zeros(()))
    actors, critic, target = model.init()
    state = actors, critic, target, moments(actors), moments(critic)
    run = jax.jit(
        lambda state, replay, key: lax.scan(
            partial(model.iteration, replay), state, random.split(key, args.block)
        )[0],
        donate_argnums=0,
    )
    times = []
    for i in range(args.repeats + 1):
        began = time.perf_counter()
        state = jax.block_until_ready(run(state, replay, random.key(i)))
        times.append((time.perf_counter() - began) / args.block)
    print(
        f"{args.preset} {jax.default_backend()} jax {'bf16' if args.bf16 else 'fp32'}: "
        f"{statistics.median(times[1:]) * 1e3:.2f} ms per iteration"
    )


if __name__ == "__main__":
    main()
