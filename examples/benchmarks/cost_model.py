"""Predicts the time of a training step by playing its messages through the package's own tree.

A message costs processor time at both ends, and between nodes it also takes its turn on both
network cards and then a delay. Each process does one thing at a time, on a core if one is free.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from distributed_mt.engine import tree


@dataclass(frozen=True)
class Costs:
    """In seconds. The first three are the processor time of both ends together."""

    per_message: float
    per_byte_near: float
    per_byte_far: float
    update: float
    work: float
    delay: float = 0.0
    seconds_per_byte_on_wire: float = 0.0
    shared_cores: int | None = None


def step_time(worker_nodes: list[int], n_bytes: int, costs: Costs) -> float:
    """From one broadcast to the next, with the server on node 0."""
    branches = tree.branches(list(map(str, worker_nodes)), "0")
    node = {tree.SERVER: 0} | {tree.worker_name(k): x for k, x in enumerate(worker_nodes)}
    n_pieces = max(1, min(branches[tree.SERVER].max_pieces, n_bytes // tree.MIN_PIECE_BYTES))
    on_wire = costs.seconds_per_byte_on_wire * n_bytes / n_pieces
    near = (costs.per_message + costs.per_byte_near * n_bytes) / 2
    far = (costs.per_message + costs.per_byte_far * n_bytes / n_pieces) / 2

    def script(name: str) -> Iterator[tuple[str, str]]:
        branch = branches[name]
        parent = [branch.parent] * bool(branch.parent)
        turns = range(n_pieces if branch.is_parent_far else 1)
        for _ in turns:
            yield from (("receive", x) for x in parent)
            yield from (("send", x) for x in branch.far)
        yield from (("send", x) for x in branch.near)
        yield from (("work", x) for x in parent)
        yield from (("receive", x) for x in reversed(branch.near))
        for _ in turns:
            yield from (("receive", x) for x in reversed(branch.far))
            yield from (("send", x) for x in parent)

    scripts, order = {name: script(name) for name in branches}, count()
    due = [(0.0, next(order), name, None) for name in branches]
    arrivals, blocked, cards = defaultdict(list), {}, defaultdict(float)
    cores, now = [0.0] * (costs.shared_cores or len(branches)), 0.0
    while due:
        now, _, name, action = heapq.heappop(due)
        kind, peer = action = action or next(scripts[name], ("end", ""))
        if kind == "work":  # a wait, which needs no core
            heapq.heappush(due, (now + costs.work, next(order), name, None))
        elif kind == "receive" and not arrivals[peer, name]:
            blocked[peer, name] = action
        elif kind == "receive" and arrivals[peer, name][0] > now:
            heapq.heappush(due, (arrivals[peer, name][0], next(order), name, action))
        elif kind != "end":
            is_far = node[name] != node[peer]
            done = arrival = max(now, heapq.heappop(cores)) + (far if is_far else near)
            heapq.heappush(cores, done)
            heapq.heappush(due, (done, next(order), name, None))
            if kind == "receive":
                arrivals[peer, name].pop(0)
                continue
            if is_far:
                ends = ("out", node[name]), ("in", node[peer])
                sent = max(done, *(cards[end] for end in ends)) + on_wire
                cards.update(dict.fromkeys(ends, sent))
                arrival = sent + costs.delay
            arrivals[name, peer].append(arrival)
            if (name, peer) in blocked:
                heapq.heappush(due, (arrival, next(order), peer, blocked.pop((name, peer))))
    return now + costs.update
