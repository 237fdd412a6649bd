"""Predicts the time of a training step by playing its messages in the package's own order.

A message costs processor time at both ends, and between nodes it also takes its turn on both
network cards and then a delay. Each process does one thing at a time, on a core if one is free.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from distributed_mt.engine.topology import Seat, seats


@dataclass(frozen=True)
class Costs:
    """In seconds. The first four are both ends' processor time, within a node and between two.

    Attributes:
        after_work: A worker's processor time for its few real chains, when `work` is a wait.
        rays_share: The fraction of a core that Ray's own threads take in each actor, steps or none.
    """

    per_message_near: float
    per_byte_near: float
    per_message_far: float
    per_byte_far: float
    update: float
    work: float
    after_work: float
    rays_share: float
    delay: float = 0.0
    seconds_per_byte_on_wire: float = 0.0
    shared_cores: int | None = None


class Action(NamedTuple):
    """One end of a message, with the share of the model that this end copies; or some work."""

    kind: str
    peer: str = ""
    share: float = 0.0


def script(seat: Seat) -> Iterator[Action]:
    """A role's step. Within a node, the model is passed on where it lies."""
    parent = seat.branch.parent
    if parent:
        yield Action("receive", parent)
    for child in seat.branch.children:
        yield Action("send", child)
    if parent:
        yield Action("work")
        yield Action("after_work")
    for sender, receiver, (start, stop), *_ in seat.transfers:
        is_own = sender == seat.name
        yield Action("send" if is_own else "receive", receiver if is_own else sender, stop - start)
    if not parent:
        yield Action("update")


def traffic(worker_nodes: list[str], n_bytes: int) -> list[float]:
    """A step's messages and bytes within nodes, and then those between nodes."""
    roles = {seat.name: seat for kind in seats(worker_nodes, {}) for seat in kind}
    totals = [0.0] * 4
    for seat in roles.values():
        for action in filter(lambda x: x.peer, script(seat)):
            at = 0 if roles[action.peer].node == seat.node else 2
            totals[at] += 1 / 2
            totals[at + 1] += action.share * n_bytes / 2
    return totals


def step_time(worker_nodes: list[str], n_bytes: int, costs: Costs) -> float:
    """From one broadcast to the next."""
    roles = {seat.name: seat for kind in seats(worker_nodes, {}) for seat in kind}
    scripts, order = {name: script(seat) for name, seat in roles.items()}, count()
    due = [(0.0, next(order), name, None) for name in roles]
    arrivals, blocked, cards = defaultdict(list), {}, defaultdict(float)
    cores, now = [0.0] * (costs.shared_cores or len(roles)), 0.0
    speed = 1 - costs.rays_share * len(roles) / len(cores)
    while due:
        now, _, name, action = heapq.heappop(due)
        kind, peer, share = action = action or next(scripts[name], Action("end"))
        if kind == "work":  # a wait, which needs no core
            heapq.heappush(due, (now + costs.work, next(order), name, None))
        elif kind == "receive" and not arrivals[peer, name]:
            blocked[peer, name] = action
        elif kind == "receive" and arrivals[peer, name][0] > now:
            heapq.heappush(due, (arrivals[peer, name][0], next(order), name, action))
        elif kind != "end":
            ends = ("out", roles[name].node), ("in", roles[peer or name].node)
            is_far = ends[0][1] != ends[1][1]
            per_byte = costs.per_byte_far if is_far else costs.per_byte_near
            per_message = costs.per_message_far if is_far else costs.per_message_near
            cost = (per_message + per_byte * share * n_bytes) / 2 if peer else vars(costs)[kind]
            done = arrival = max(now, heapq.heappop(cores)) + cost / speed
            heapq.heappush(cores, done)
            heapq.heappush(due, (done, next(order), name, None))
            if kind == "receive":
                arrivals[peer, name].pop(0)
            if kind != "send":
                continue
            if is_far:
                sent = max(done, *(cards[end] for end in ends))
                sent += costs.seconds_per_byte_on_wire * share * n_bytes
                cards.update(dict.fromkeys(ends, sent))
                arrival = sent + costs.delay
            arrivals[name, peer].append(arrival)
            if (name, peer) in blocked:
                heapq.heappush(due, (arrival, next(order), peer, blocked.pop((name, peer))))
    return now
