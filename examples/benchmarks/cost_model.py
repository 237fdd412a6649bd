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
    """In seconds. `per_message` and `per_byte` are the processor time of both ends together."""

    per_message: float
    per_byte: float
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
    at_each_end = (costs.per_message + costs.per_byte * n_bytes / n_pieces) / 2
    on_wire = costs.seconds_per_byte_on_wire * n_bytes / n_pieces

    def script(name: str) -> Iterator[tuple[str, str]]:
        parent, children = branches[name].parent, branches[name].children
        for _ in range(n_pieces):
            yield from [("receive", parent)] if parent else []
            yield from (("send", child) for child in children)
        yield from [("work", "")] if parent else []
        for _ in range(n_pieces):
            yield from (("receive", child) for child in reversed(children))
            yield from [("send", parent)] if parent else []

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
            done = arrival = max(now, heapq.heappop(cores)) + at_each_end
            heapq.heappush(cores, done)
            heapq.heappush(due, (done, next(order), name, None))
            if kind == "receive":
                arrivals[peer, name].pop(0)
                continue
            if node[name] != node[peer]:
                ends = ("out", node[name]), ("in", node[peer])
                sent = max(done, *(cards[end] for end in ends)) + on_wire
                cards.update(dict.fromkeys(ends, sent))
                arrival = sent + costs.delay
            arrivals[name, peer].append(arrival)
            if (name, peer) in blocked:
                heapq.heappush(due, (arrival, next(order), peer, blocked.pop((name, peer))))
    return now + costs.update
