"""The linear methods in NumPy, as the papers write them: the oracle for `fac linear`."""

import numpy as np
from numpy.linalg import inv, solve
from scipy.special import softmax

GTDS = "gtd2 gtd3 gtd4 gtd5 gtd4-lagrangian gtd5-lagrangian gtd2-identity gtd3-identity".split()
STEPPING = [*GTDS, "td", "tdc", "target"]


def draw_mdp(seed, states=6, actions=3, features=3, gamma=0.5):
    """What an MDP file holds. Its features are well conditioned, and its ratios are mild."""
    random = np.random.default_rng(seed)
    return {
        "gamma": gamma,
        "transitions": random.dirichlet(np.ones(states), (states, actions)),
        "rewards": random.uniform(0, 2, (states, actions)) + random.normal(size=(states, 1)),
        "features": np.linalg.qr(random.normal(size=(states, features)))[0] * np.sqrt(states) * 0.7,
        "behaviour": random.dirichlet(np.full(actions, 10), states),
        "target": random.dirichlet(np.full(actions, 2), states),
    }


class Mdp:
    def __init__(self, fields):
        self.gamma = fields["gamma"]
        self.p, self.phi, self.behaviour, self.target, rewards = (
            np.array(fields[key]) for key in ("transitions", "features", "behaviour", "target", "rewards")
        )
        self.r = rewards if rewards.ndim == 2 else (rewards * self.p).sum(2)
        self.observations = np.array(fields.get("observations", range(len(self.p))), int)
        eigenvalues, vectors = np.linalg.eig(self.chain(self.behaviour).T)
        d = vectors[:, eigenvalues.real.argmax()].real
        self.d = d / d.sum()

    def chain(self, policy):
        return np.einsum("sa,sat->st", policy, self.p)

    def values(self, policy):
        return solve(np.eye(len(self.p)) - self.gamma * self.chain(policy), (policy * self.r).sum(1))

    def moments(self):
        weighted = self.phi.T * self.d
        a = weighted @ (self.phi - self.gamma * self.chain(self.target) @ self.phi)
        return a, weighted @ (self.target * self.r).sum(1), weighted @ self.phi

    def policy(self, logits):
        return softmax(logits, 1)[self.observations]

    def objective(self, logits):
        return self.d @ self.values(self.policy(logits))

    def local_map(self, logits, origin):
        """φ(s, a; θ) of Appendix A.2, as [state, action, feature]."""
        code = np.r_[1, (softmax(logits, 1) - softmax(origin, 1))[:, :-1].ravel()]
        states, actions = self.r.shape
        return np.einsum("si,ab,j->saibj", self.phi, np.eye(actions), code).reshape(states, actions, -1)

    def target_fixed_point(self, phi, policy, ridge):
        """Where the dynamics (5) of Algorithm 2 stand still."""
        weights = self.d[:, None] * self.behaviour
        after = np.einsum("sat,tb,tbi->sai", self.p, policy, phi)
        a = np.einsum("sa,sai,saj->ij", weights, phi, phi - self.gamma * after)
        return solve(a + ridge * np.eye(len(a)), np.einsum("sa,sa,sai->i", weights, self.r, phi))


def finite_differences(function, at, step=1e-5):
    moves = step * np.eye(at.size).reshape(-1, *at.shape)
    return np.reshape([function(at + move) - function(at - move) for move in moves], at.shape) / (2 * step)


def fixed_point(method, a, b, c, sigma=0.0, ridge=0.0):
    """The first two cases are Proposition 8."""
    one = np.eye(len(b))
    extra = {
        "gtd4": sigma * c @ inv(a.T) @ (c + ridge * one),
        "gtd4-lagrangian": c @ inv(a.T) @ (sigma * c + ridge * one),
        "gtd5": sigma * inv(a.T) @ (c + ridge * one),
        "gtd5-lagrangian": (sigma + ridge) * c @ inv(a.T),
        "gtd2": ridge * c @ inv(a.T),
        "tdc": ridge * c @ inv(a.T),
        "gtd2-identity": ridge * inv(a.T),
        "gtd3": 0,
        "gtd3-identity": 0,
    }.get(method, ridge * one)
    return solve(a + extra, b)


def step(method, theta, dual, row, gamma, alpha, sigma, beta, ridge, radius):
    """One update. For `target`, `dual` is Algorithm 2's w."""
    phi, after, reward, rho = row
    delta = rho * reward + gamma * rho * after @ theta - phi @ theta
    gradient = (phi - gamma * rho * after) * (phi @ dual)
    if method == "target":
        error = rho * reward + gamma * rho * after @ dual - phi @ theta
        theta = (1 - alpha * ridge) * theta + alpha * error * phi
        ball = lambda z, size: z * min(1, size / np.linalg.norm(z))
        return theta, ball(dual + beta * (ball(theta, radius) - dual), 2 * radius)
    usual = (delta - phi @ dual) * phi
    primal_move, dual_move = {
        "gtd2": (gradient, usual),
        "gtd3": (gradient - phi * (phi @ theta), delta * phi),
        "gtd4": (gradient - phi * (phi @ theta), (delta - sigma * phi @ dual) * phi),
        "gtd5": (gradient - phi * (phi @ theta), delta * phi - sigma * dual),
        "gtd4-lagrangian": (gradient - sigma * phi * (phi @ theta), usual),
        "gtd5-lagrangian": (gradient - sigma * theta, usual),
        "gtd2-identity": (gradient, delta * phi - dual),
        "gtd3-identity": (gradient - theta, delta * phi),
        "td": (delta * phi, usual),
        "tdc": (delta * phi - gamma * rho * after * (phi @ dual), usual),
    }[method]
    return theta + alpha * (primal_move - ridge * theta), dual + alpha * dual_move


def lstd(phi, after, reward, gamma, rho=1.0, whole=False):
    rho = np.broadcast_to(rho, reward.shape)[:, None]
    return solve(phi.T @ ((rho if whole else 1) * phi - gamma * rho * after), phi.T @ (rho[:, 0] * reward))
