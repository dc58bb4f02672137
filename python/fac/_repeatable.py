"""Finding out whether a seed and the actions decide an episode."""

import numpy as np

from ._adapter import Adapter

STEPS = 32
UNBOUNDED = 1e30


def is_repeatable(first: Adapter, second: Adapter) -> bool:
    """As an actor does, this plays environments in turn, one of which has played before.

    A short trial can be wrong. It only decides whether to replay a moved episode, and a replay is checked.
    """
    random = np.random.default_rng(0)
    low, high = bounds = np.array([first.actions.low, first.actions.high], float)
    if not (abs(bounds) < UNBOUNDED).all():
        return False  # fac is about to refuse it
    try:
        first.reset(1)
        first.action[...] = random.uniform(low, high)
        first.step()

        first.reset(2)
        second.reset(2)
        for _ in range(STEPS):
            if first.observation.tobytes() != second.observation.tobytes():
                return False
            first.action[...] = second.action[...] = random.uniform(low, high)
            outcome = first.step()
            if outcome != second.step():
                return False
            if any(outcome[1:]):
                break
    except Exception:  # it is shown when an episode meets it
        return False
    return first.observation.tobytes() == second.observation.tobytes()
