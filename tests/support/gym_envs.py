"""Environments as people write them, well and badly."""

import copy
import ctypes
import os

import gymnasium
import numpy as np
from gymnasium import spaces

BOX = spaces.Box(-1, 1, (2,))
OBSERVATIONS = dict(
    box=BOX,
    image=spaces.Box(0, 255, (64, 64, 3), np.uint8),
    hidden_image=spaces.Dict(state=BOX, camera=spaces.Box(0, 1, (3, 48, 48))),
    text=spaces.Text(5),
    huge=spaces.Box(-1, 1, (20000,)),
    nested=spaces.Dict(
        arm=spaces.Dict(angles=spaces.Box(-1, 1, (2, 3), np.float64), load=spaces.Box(0, 1, ())),
        mode=spaces.Discrete(3),
        pair=spaces.Tuple([spaces.MultiBinary(2), BOX]),
    ),
)
ACTIONS = dict(
    box=BOX,
    matrix=spaces.Box(-0.1, 0.3, (2, 2), np.float64),
    sixteen=spaces.Box(-1, 1, (16,)),
    seventeen=spaces.Box(-1, 1, (17,)),
    integers=spaces.Box(0, 5, (2,), int),
    switches=spaces.MultiBinary(2),
    unbounded=spaces.Box(-np.inf, np.inf, (2,)),
    dict=spaces.Dict(arm=BOX),
)


class Odd(gymnasium.Env):
    """Observations are random, the reward depends on the action, and an episode has 10 steps."""

    def __init__(self, observations="box", actions="box", flaw=""):
        self.observation_space = copy.deepcopy(OBSERVATIONS[observations])
        self.action_space, self.flaw, self.resets, self.history = ACTIONS[actions], flaw, 0, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(None if self.flaw == "ignores_seed" else seed)
        if self.flaw == "shares_generator":
            np.random.seed(seed)
        self.seed, self.steps = seed, 0
        self.resets += 1
        return self.observation_space.sample(), {}

    def break_down(self):
        unlucky = self.steps == 5 and self.seed % 50 == 0
        worn_out = self.resets > 40 and "ODD_MENDED" not in os.environ
        if self.flaw == "raises" and unlucky or self.flaw == "keeps_raising" and worn_out:
            raise KeyError("the lever came off")
        if self.flaw == "exits" and unlucky:
            raise SystemExit(0)
        if self.flaw == "crashes" and unlucky:
            ctypes.string_at(0)

    def step(self, action):
        assert action.dtype == self.action_space.dtype and self.action_space.contains(action)
        self.steps += 1
        self.history += 1
        self.break_down()
        observation = 0.5 if self.flaw == "shrinks" else self.observation_space.sample()
        extra = dict(remembers=self.history, shares_generator=np.random.random()).get(self.flaw, 0)
        over = self.steps == 10
        reward = (np.arange(action.size) + 1) @ action.ravel() + extra
        return observation, reward, over and self.seed % 2 == 1, over and self.seed % 2 == 0, {}


gymnasium.register("Odd-v0", Odd, disable_env_checker=True)
print("a module may print")
