"""Written thekas against what the drum played.

Two small networks embed a played beat and a written matra so that the product of the two is their pointwise mutual
information, in nats (noise-contrastive estimation: Gutmann and Hyvärinen 2010). Neither knows any tala, so a
definition is all that a new one needs.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from taalash.core.arrays import Floats, Ints
from taalash.tala.beats import written_rows
from taalash.theory.talas import Tala

Networks: TypeAlias = Mapping[str, Callable[[Floats], Floats]]

BLOCK_BEATS = 16


class Repertoire:
    """The `talas` to choose from, embedded, and the `lengths` of cycle: theirs and those of `unknown` thekas.

    `vocabulary` is the matras from which the best possible theka of each length is pieced together.
    """

    def __init__(self, talas: Iterable[Tala], unknown: Sequence[int], vocabulary: Sequence[str], networks: Networks):
        self.talas, self.unknown, self.vocabulary = list(talas), list(unknown), vocabulary
        self.lengths = [*unknown, *sorted({tala.matras for tala in self.talas} - set(unknown))]
        self.length_of: Ints = np.array([self.lengths.index(tala.matras) for tala in self.talas])
        self.embed_writing = networks["written"]
        self.matras = self.embed_writing(written_rows(" ".join(vocabulary)))
        self.templates = [self._rotations(tala) for tala in self.talas]

    def _rotations(self, tala: Tala) -> Floats:
        """A column for each form started at each matra: (matras * width, forms * matras)."""
        rows = np.stack([written_rows(form) for form in tala.forms])
        steps = np.arange(tala.matras)
        rotated = self.embed_writing(rows)[:, (steps[:, None] + steps) % tala.matras]
        return np.ascontiguousarray(rotated.reshape(len(rows) * tala.matras, -1).T)


def fold(played: Floats, matras: int) -> Floats:
    """The sum of each block's embeddings at each place in a cycle: (blocks, matras, width).

    `played` is (blocks, BLOCK_BEATS, width), and its first beat counts as the place 0.
    """
    places = np.arange(len(played) * BLOCK_BEATS).reshape(-1, 1, BLOCK_BEATS) % matras
    return np.asarray((places == np.arange(matras)[:, None]).astype(np.float32) @ played)


def in_blocks(rows: Floats, least_blocks: int = 1) -> Floats:
    """Rows padded with zeros to whole blocks: (blocks, BLOCK_BEATS, ...)."""
    blocks = np.zeros((max(least_blocks, -(-len(rows) // BLOCK_BEATS)), BLOCK_BEATS, *rows.shape[1:]), np.float32)
    blocks.reshape(-1, *rows.shape[1:])[: len(rows)] = rows
    return blocks
