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
MAX_PIECES, MIN_PIECE_BYTES, MIN_NODES_FOR_PIECES = 4, 1 << 18, 4


def worker_name(number: int) -> str:
    """What a worker's peers call it."""
    return f"worker {number}"


@dataclass(frozen=True)
class Branch:
    """A role's neighbours. Its children are `near`, on its own node, or `far`.

    Attributes:
        max_pieces: The most that an array is cut into between nodes.
    """

    parent: str | None
    is_parent_far: bool
    near: tuple[str, ...]
    far: tuple[str, ...]
    max_pieces: int

    @property
    def peers(self) -> tuple[str, ...]:
        """The parent and the children."""
        return (*([self.parent] if self.parent else []), *self.near, *self.far)


def branches(worker_nodes: Sequence[str], home: str) -> dict[str, Branch]:
    """Those of the server, which is at `home`, and of the workers, by name."""
    members = {home: [SERVER]}
    for node, numbers in groupby(range(len(worker_nodes)), worker_nodes.__getitem__):
        members.setdefault(node, []).extend(map(worker_name, numbers))
    leaders = [names[0] for names in members.values()]
    parents: dict[str, str] = {}
    near, far = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    heaps = [(names, FAN_WITHIN_NODE, near) for names in members.values()]
    for names, fan, children in [(leaders, FAN_BETWEEN_NODES, far), *heaps]:
        for index, name in enumerate(names[1:]):
            parents[name] = names[index // fan]
            children[parents[name]].append(name)
    max_pieces = MAX_PIECES if len(leaders) >= MIN_NODES_FOR_PIECES else 1
    return {
        x: Branch(parents.get(x), x in leaders, tuple(near[x]), tuple(far[x]), max_pieces)
        for x in (SERVER, *parents)
    }


class Tree:
    """One role's part in the collective operations. Only a message's first array is cut up."""

    def __init__(self, links: Links, branch: Branch) -> None:
        self._links, self._branch = links, branch
        self._parent = [branch.parent] if branch.parent else []

    def broadcast(self, message: Message) -> None:
        """From the root, send a message to all."""
        for piece in self._pieces(message) if self._branch.far else []:
            self._links.send(self._branch.far, piece, is_piece=True)
        self._links.send(self._branch.near, [None, *message])

    def relay(self) -> Message:
        """Receive the next broadcast, and pass it on."""
        message = self._assembled(self._parent[0], self._branch.far)
        self._links.send(self._branch.near, [None, *message])
        return message

    def add_up(self, sums: Sequence[Array]) -> None:
        """Add the children's integer sums to `sums`, and send those to the parent."""
        whole: Message = [None, *sums]
        self._add(self._branch.near, whole)
        for piece in self._pieces(sums) if self._branch.is_parent_far else [whole]:
            self._add(self._branch.far, piece)
            self._links.send(self._parent, piece, is_piece=piece is not whole)

    def gather(self, rows: Sequence[Array]) -> None:
        """Append the children's rows to each array, and send those to the parent."""
        if theirs := self.collect():
            rows = [np.concatenate(x) for x in zip(rows, *theirs, strict=True)]
        self._links.send(self._parent, [None, *rows])

    def collect(self) -> list[Message]:
        """What each child has added up or gathered."""
        return [self._assembled(x, ()) for x in (*reversed(self._branch.near), *self._branch.far)]

    def _add(self, children: Sequence[str], piece: Message) -> None:
        for child in reversed(children):  # the last have the fewest below them
            for own, theirs in zip(piece[1:], self._links.receive(child)[1:], strict=True):
                own += theirs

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
        whole, filled = None, 0
        while True:
            shape, part, *others = piece = self._links.receive(sender)
            self._links.send(onward, piece, is_piece=True)
            if shape is None:
                return piece[1:]
            whole = aligned(tuple(shape), part.dtype) if whole is None else whole
            whole.reshape(-1)[filled : (filled := filled + len(part))] = part
            if filled == whole.size:
                return [whole, *others]
