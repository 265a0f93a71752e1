"""The best path through states. librosa's would cost seconds to import and compile."""

import numpy as np

from taalash.core.arrays import Floats, Ints


def viterbi(rewards: Floats, costs: Floats) -> Ints:
    """The states (steps, ...) with the most `rewards` (steps, ..., states), less `costs` (to, from) of changing.

    Any axes between the first and the last are problems of their own.
    """
    flat = rewards.reshape(len(rewards), -1, rewards.shape[-1])
    came_from = np.empty(flat.shape, np.int16)
    total, problems, states = flat[0].astype(float), np.arange(flat.shape[1]), np.arange(flat.shape[2])
    for step in range(1, len(flat)):
        options = total[:, None] - costs
        came_from[step] = best = options.argmax(axis=2)
        total = options[problems[:, None], states, best] + flat[step]
    paths = np.empty(flat.shape[:2], int)
    for problem, state in enumerate(total.argmax(axis=1).tolist()):
        for step in range(len(flat) - 1, -1, -1):
            paths[step, problem], state = state, came_from.item(step, problem, state)
    return paths.reshape(rewards.shape[:-1])
