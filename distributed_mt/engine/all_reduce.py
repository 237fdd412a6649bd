"""Adds up all the workers' sums, and brings the total to a parameter server on each node.

This is Rabenseifner's all-reduce. In each round, two workers swap halves of what they hold, so a
worker's messages grow with the logarithm of the workers and its bytes not at all. The first few
workers of a node each end up with a *stripe* of its sums, and trade that with the other nodes.
In place of the last halving and its way back, two nodes add each other's whole pieces in one round.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..kernels.jit import Array
from ..models.target import GradientSums
from ..runtime.base import Links

MAX_STRIPES = 8


class Part(NamedTuple):
    """A stretch of an array, in fractions of its length."""

    start: float = 0.0
    stop: float = 1.0

    def half(self, is_upper: bool) -> Part:
        """Its first or its second half."""
        middle = (self.start + self.stop) / 2
        return Part(middle, self.stop) if is_upper else Part(self.start, middle)

    def of(self, sums: GradientSums) -> list[Array]:
        """A view of the first array's stretch. The last part brings the other, small arrays."""
        flat, others = sums[0].reshape(-1), sums[1:] if self.stop == 1 else ()
        return [flat[int(self.start * len(flat)) : int(self.stop * len(flat))], *others]


class Transfer(NamedTuple):
    """One message. The receiver `adds` it to its own part, or else puts it in its place.

    If it `is_mutual`, the receiver sends the same part of its own sums in the same round.
    """

    sender: str
    receiver: str
    part: Part
    adds: bool = True
    is_mutual: bool = False


Round = list[Transfer]


def schedules(nodes: Sequence[Sequence[str]]) -> dict[str, list[Transfer]]:
    """Each role's transfers in order, given the names on each node: its server's, then workers'."""
    n_stripes = min(MAX_STRIPES, _power_of_two(min(map(len, nodes)) - 1))
    stripes = _parts(n_stripes, Part())
    rounds: list[Round] = []
    for _, *workers in nodes:
        rounds += _within_node(workers, stripes)
    for index, stripe in enumerate(stripes):
        turn = index * (len(nodes) - _power_of_two(len(nodes))) % len(nodes)
        in_turn = (*nodes[turn:], *nodes[:turn])  # so that the same ones are not always left over
        rounds += _between_nodes([names[1 + index] for names in in_turn], stripe)
    for server, *workers in nodes:
        rounds.append([Transfer(workers[k], server, x, False) for k, x in enumerate(stripes)])
    own = defaultdict[str, list[Transfer]](list)
    for transfers in rounds:
        for transfer in transfers:  # sending first, since that never waits
            own[transfer.sender].append(transfer)
        for transfer in transfers:
            own[transfer.receiver].append(transfer)
    return own


def _power_of_two(limit: int) -> int:
    return 1 << limit.bit_length() - 1


def _parts(count: int, whole: Part) -> list[Part]:
    """What each of so many members holds after `_halving`."""
    parts = [whole]
    while len(parts) < count:
        parts = [part.half(is_upper) for part in parts for is_upper in (False, True)]
    return parts


def _halving(members: Sequence[str], whole: Part) -> Iterator[Round]:
    """Reduce-scatter among a power of two of members."""
    distance = len(members)
    while distance := distance // 2:
        parts = _parts(len(members) // distance, whole)
        yield [
            Transfer(members[index ^ distance], name, parts[index // distance])
            for index, name in enumerate(members)
        ]


def _within_node(workers: Sequence[str], stripes: list[Part]) -> Iterator[Round]:
    size = len(stripes)
    blocks = [workers[at : at + size] for at in range(0, len(workers) - size + 1, size)]
    left_over = workers[size * len(blocks) :]
    yield [Transfer(x, blocks[-1][index], Part()) for index, x in enumerate(left_over)]
    for block in blocks:
        yield from _halving(block, Part())
    while len(blocks) > 1:
        blocks, merged = blocks[: -(len(blocks) // 2)], blocks[-(len(blocks) // 2) :]
        pairs = zip(merged, blocks, strict=False)
        yield [Transfer(*x) for pair in pairs for x in zip(*pair, stripes, strict=True)]


def _between_nodes(members: Sequence[str], stripe: Part) -> list[Round]:
    size = _power_of_two(len(members))
    left_over = [Transfer(x, members[index], stripe) for index, x in enumerate(members[size:])]
    there = [left_over, *_halving(members[:size], stripe)]
    mutual: Round = []
    if size > 1:
        pieces = _parts(size // 2, stripe)
        mutual = [
            x._replace(part=pieces[k // 2], is_mutual=True) for k, x in enumerate(there.pop())
        ]
    back = [[Transfer(x.receiver, x.sender, x.part, False) for x in y] for y in reversed(there)]
    return [*there, mutual, *back]


def take_part(
    name: str, schedule: Sequence[Transfer], links: Links, sums: GradientSums, step: int
) -> None:
    """Make a worker's transfers, which use up its `sums`."""
    for index, (sender, receiver, part, adds, is_mutual) in enumerate(schedule):
        own = part.of(sums)
        if sender == name:
            # Another node may still be reading when this one changes its sums. After a mutual
            # transfer, it may even be a whole step behind.
            is_safe = (adds and not is_mutual) or index == len(schedule) - 1
            slot = (index, step % 2) if is_mutual else index
            links.send([receiver], own if is_safe else [x.copy() for x in own], slot=slot)
            continue
        for ours, theirs in zip(own, links.receive(sender), strict=True):
            if adds:
                ours += theirs
            else:
                ours[...] = theirs


class Total:
    """A server's end of the all-reduce."""

    def __init__(self, schedule: Sequence[Transfer], links: Links) -> None:
        self._senders, self._links = [transfer.sender for transfer in schedule], links
        self._flat: Array | None = None

    def receive(self) -> GradientSums:
        """The next total, with its first array flat. The next call writes over it."""
        stripes = [self._links.receive(sender) for sender in self._senders]
        self._flat = np.concatenate([stripe[0] for stripe in stripes], out=self._flat)
        return [self._flat, *stripes[-1][1:]]
