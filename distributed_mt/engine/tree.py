"""The trees along which the model goes out to the workers, and the weighted chains come back.

No role has more than a few neighbours, and the model enters each node once.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..kernels.jit import Array
from ..runtime.base import Links, Message

FAN_WITHIN_NODE, FAN_BETWEEN_NODES = 4, 2


@dataclass(frozen=True)
class Branch:
    """A role's neighbours."""

    parent: str | None
    children: tuple[str, ...]

    @property
    def peers(self) -> tuple[str, ...]:
        """The parent and the children."""
        return (*([self.parent] if self.parent else []), *self.children)


def branches(nodes: Sequence[Sequence[str]]) -> dict[str, Branch]:
    """Each role's, given the names of those on each node. The first of all is the root."""
    parents: dict[str, str] = {}
    children = defaultdict[str, list[str]](list)
    leaders = [names[0] for names in nodes]
    for names, fan in [(leaders, FAN_BETWEEN_NODES), *((x, FAN_WITHIN_NODE) for x in nodes)]:
        for index, name in enumerate(names[1:]):
            parents[name] = names[index // fan]
            children[parents[name]].append(name)
    return {x: Branch(parents.get(x), tuple(children[x])) for x in (leaders[0], *parents)}


class Tree:
    """One role's part in a broadcast, and in gathering."""

    def __init__(self, links: Links, branch: Branch) -> None:
        self._links, self._branch = links, branch

    def broadcast(self, message: Message) -> None:
        """Send a message to all that are below."""
        self._links.send(self._branch.children, message, slot="down")

    def relay(self) -> Message:
        """Receive the next broadcast, and pass it on."""
        assert self._branch.parent is not None
        self.broadcast(message := self._links.receive(self._branch.parent))
        return message

    def gather(self, rows: Sequence[Array]) -> None:
        """Append the children's rows to each array, and send those to the parent."""
        assert self._branch.parent is not None
        if theirs := self.collect():
            rows = [np.concatenate(x) for x in zip(rows, *theirs, strict=True)]
        self._links.send([self._branch.parent], rows, slot="up")

    def collect(self) -> list[Message]:
        """What each child has gathered."""
        return [self._links.receive(child) for child in self._branch.children]
