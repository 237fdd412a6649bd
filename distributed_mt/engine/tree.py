"""The tree along which the model goes out to the workers, and their gradients come back.

No role has more than a few neighbours, and the model enters each node once. Between nodes, a large
array travels in pieces that are passed on as they arrive, so the tree's depth adds little time.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ..kernels.jit import Array
from ..kernels.memory import aligned
from ..kernels.threads import shares
from ..runtime.base import Links, Message

SERVER = "server"
FAN_WITHIN_NODE, FAN_BETWEEN_NODES = 4, 2
MAX_PIECES, MIN_PIECE_BYTES = 8, 1 << 17


def worker_name(number: int) -> str:
    """What a worker's peers call it."""
    return f"worker {number}"


@dataclass(frozen=True)
class Branch:
    """A role's neighbours, and the most pieces that an array is cut into."""

    parent: str | None
    children: tuple[str, ...]
    max_pieces: int

    @property
    def peers(self) -> tuple[str, ...]:
        """The parent and the children."""
        return self.children if self.parent is None else (self.parent, *self.children)


def branches(worker_nodes: Sequence[str], home: str) -> dict[str, Branch]:
    """Those of the server, which is at `home`, and of the workers, by name."""
    members = {home: [SERVER]}
    for node, numbers in groupby(range(len(worker_nodes)), worker_nodes.__getitem__):
        members.setdefault(node, []).extend(map(worker_name, numbers))
    leaders = [names[0] for names in members.values()]
    heaps = [(leaders, FAN_BETWEEN_NODES), *((x, FAN_WITHIN_NODE) for x in members.values())]
    parents = {
        name: names[index // fan] for names, fan in heaps for index, name in enumerate(names[1:])
    }
    children = defaultdict(list)
    for name, parent in parents.items():
        children[parent].append(name)
    max_pieces = MAX_PIECES if len(leaders) > 1 + FAN_BETWEEN_NODES else 1
    return {x: Branch(parents.get(x), tuple(children[x]), max_pieces) for x in (SERVER, *parents)}


class Tree:
    """One role's part in the collective operations. Only a message's first array is cut up."""

    def __init__(self, links: Links, branch: Branch) -> None:
        self._links, self._branch = links, branch

    def broadcast(self, message: Message) -> None:
        """From the root, send a message to all."""
        for lane, piece in enumerate(self._pieces(message)):
            self._links.send(self._branch.children, piece, lane)

    def relay(self) -> Message:
        """Receive the next broadcast, and pass it on."""
        assert self._branch.parent is not None
        return self._assembled(self._branch.parent, self._branch.children)

    def add_up(self, sums: Sequence[Array]) -> None:
        """Add the children's integer sums to `sums`, and send those to the parent."""
        assert self._branch.parent is not None
        for lane, piece in enumerate(self._pieces(sums)):
            for child in reversed(self._branch.children):  # those on this node are ready first
                for own, theirs in zip(piece[1:], self._links.receive(child)[1:], strict=True):
                    own += theirs
            self._links.send([self._branch.parent], piece, lane)

    def gather(self, rows: Sequence[Array]) -> None:
        """Append the children's rows to each array, and send those to the parent."""
        assert self._branch.parent is not None
        if self._branch.children:
            rows = [np.concatenate(x) for x in zip(rows, *self.collect(), strict=True)]
        self._links.send([self._branch.parent], [None, *rows])

    def collect(self) -> list[Message]:
        """What each child has added up or gathered."""
        return [self._assembled(child, ()) for child in reversed(self._branch.children)]

    def _pieces(self, message: Message) -> list[Message]:
        """Each starts with the shape of the whole, or with None if it is the only one."""
        first, *others = message
        count = min(self._branch.max_pieces, first.nbytes // MIN_PIECE_BYTES)
        if count < 2:
            return [[None, *message]]
        shape, flat = np.array(first.shape), first.reshape(-1)
        pieces = [[shape, flat[part.start : part.stop]] for part in shares(len(flat), count)]
        pieces[-1] += others
        return list(pieces)

    def _assembled(self, sender: str, onward: Sequence[str]) -> Message:
        whole, filled, lane = None, 0, 0
        while True:
            shape, part, *others = piece = self._links.receive(sender)
            self._links.send(onward, piece, lane)
            if shape is None:
                return piece[1:]
            whole = aligned(tuple(shape), part.dtype) if whole is None else whole
            whole.reshape(-1)[filled : (filled := filled + len(part))] = part
            if filled == whole.size:
                return [whole, *others]
            lane += 1
