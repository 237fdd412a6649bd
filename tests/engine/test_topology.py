from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from queue import Queue
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from distributed_mt.engine.all_reduce import Total, take_part
from distributed_mt.engine.topology import gathering_tree, seats, worker_name


def nodes_of(sizes):
    return [f"node {node}" for node, size in enumerate(sizes) for _ in range(size)]


@settings(max_examples=40, deadline=None)
@example(8, [0] * 33, 200)  # eight stripes, several halvings between nodes, and one left over
@given(st.integers(1, 9), st.lists(st.integers(0, 10), min_size=1, max_size=7), st.integers(1, 99))
def test_every_server_gets_the_total_on_nodes_of_any_sizes(least, extra, length):
    servers, workers = seats(nodes_of([least + x for x in extra]), {})
    queues = {(x.name, peer): Queue() for x in servers + workers for peer in x.peers}
    sums = np.random.default_rng(0).integers(-99, 99, (len(workers), length + 3))
    total = sums.sum(axis=0)

    def play(seat):
        links = SimpleNamespace(
            send=lambda peers, message, slot: queues[seat.name, *peers].put(message),
            receive=lambda peer: queues[peer, seat.name].get(timeout=20),
        )
        if seat in servers:
            return np.concatenate(Total(seat.transfers, links).receive())
        own = np.split(sums[seat.number], [length])
        return take_part(seat.name, seat.transfers, links, own, 0)

    with ThreadPoolExecutor(len(servers + workers)) as pool:
        results = list(pool.map(play, servers + workers))
    assert len(servers) == len(extra)
    np.testing.assert_array_equal(results[: len(servers)], [total] * len(servers))


def test_a_node_that_is_a_step_ahead_leaves_its_unread_message_alone():
    _, (ahead, behind) = seats(nodes_of([1, 1]), {})
    slots = defaultdict(list)
    links = SimpleNamespace(
        send=lambda peers, message, slot: slots[peers[0]].append(slot),
        receive=lambda peer: [np.ones(4)],
    )
    for step in (0, 1):
        take_part(ahead.name, ahead.transfers, links, [np.ones(4)], step)
    assert len(slots[behind.name]) == len(set(slots[behind.name])) == 2


SHAPES = [(1, 2), (1, 100), (32, 32), (1000, 1)]


@pytest.mark.parametrize(("n_nodes", "per_node"), SHAPES)
def test_messages_grow_with_the_logarithm_of_the_workers_and_bytes_not_at_all(n_nodes, per_node):
    for seat in chain(*seats(nodes_of([per_node] * n_nodes), {})):
        assert len(seat.transfers) <= 4 * (n_nodes * per_node).bit_length()
        assert sum(x.part.stop - x.part.start for x in seat.transfers) <= 7


def test_chains_that_coordinators_exchange_go_to_the_server_past_the_workers():
    gathering = gathering_tree({"coordinator 0": "node 0", "coordinator 1": "node 1"})
    (server,), workers = seats(nodes_of([3, 3]), gathering)
    assert sorted(server.gathering.children) == ["coordinator 0", "coordinator 1"]
    assert not any(seat.gathering or seat.transfers for seat in workers)


@pytest.mark.parametrize(("n_nodes", "per_node"), SHAPES)
def test_the_tree_reaches_every_worker_and_enters_each_node_once(n_nodes, per_node):
    nodes = nodes_of([per_node] * n_nodes)
    gathering = gathering_tree({worker_name(k): node for k, node in enumerate(nodes)})
    (server,), workers = seats(nodes, gathering)
    assert all(seat.gathering == seat.branch for seat in workers)
    by_name = {seat.name: seat for seat in (server, *workers)}
    level, depths = [server], defaultdict(int)
    while level := [by_name[child] for seat in level for child in seat.branch.children]:
        depths[len(depths)] = len(level)
    assert sum(depths.values()) == len(workers)
    assert len(depths) <= len(workers).bit_length()
    assert max(len(seat.peers) for seat in by_name.values()) <= 7
    assert sum(x.node != by_name[x.branch.parent].node for x in workers) == n_nodes - 1
