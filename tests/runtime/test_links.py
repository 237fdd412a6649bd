"""Real links on loopback."""

import os
import pickle
import socket
import threading

import numpy as np
import pytest
import zmq

from distributed_mt.errors import ClusterError
from distributed_mt.runtime import links, shared_memory
from distributed_mt.runtime.base import BrokenLinkError


@pytest.fixture
def listen():
    made = []

    def listen(secret="secret", ports=None):
        made.append(links.TcpLinks("127.0.0.1", ports, secret))
        return made[-1]

    yield listen
    for each in made:
        each.close()


@pytest.fixture(params=["address", "contact"], ids=["over TCP", "on one machine"])
def pair(listen, request):
    a, b = listen(), listen()
    a.connect("a", {"b": getattr(b, request.param)})
    b.connect("b", {"a": getattr(a, request.param)})
    return a, b


def test_arrays_arrive_whole_in_order_and_large_ones_on_cache_lines(pair):
    strided = np.arange(600_000, dtype=np.int32).reshape(1000, -1)[:, ::2]
    messages = [[strided, None, np.array(0.25)], [np.empty((0, 3), np.uint64), np.eye(2) > 0], []]
    for slot, message in enumerate(messages):
        pair[0].send(["b"], message, slot=slot)
    for message in messages:
        for got, sent in zip(pair[1].receive("a"), message, strict=True):
            np.testing.assert_array_equal(got, sent, strict=True)
            assert got is None or got.size < 10 or got.ctypes.data % 64 == 0


def test_heartbeats_are_not_taken_for_a_message(pair):
    sending = threading.Timer(1.3, pair[0].send, (["b"], [np.arange(3)]), {"slot": 0})
    sending.start()
    assert pair[1].receive("a")[0].tolist() == [0, 1, 2]
    sending.join()


def test_only_numbers_are_taken(pair):
    pair[0].send(["b"], [np.array(["text"])], slot=0)
    with pytest.raises(ClusterError, match="links carry only numbers"):
        pair[1].receive("a")


def test_a_connection_without_the_secret_is_refused_and_disturbs_nothing(pair, listen):
    a, b = pair
    with pytest.raises(BrokenLinkError, match="cannot connect"):
        listen("a guess").connect("a", {"b": b.address})
    with zmq.Context() as context, context.socket(zmq.PUSH) as plain:
        plain.linger = 200
        plain.connect(f"tcp://{b.address}")
        plain.send(b'["a", []]')
    with socket.create_connection(("127.0.0.1", int(b.address.split(":")[1]))) as raw:
        raw.sendall(pickle.dumps(np.ones(9)))
    a.send(["b"], [np.arange(3)], slot=0)
    assert b.receive("a")[0].tolist() == [0, 1, 2]


def test_a_wait_ends_when_the_peer_goes(pair):
    pair[0].close()
    with pytest.raises(BrokenLinkError, match=f"lost its link to the one at {pair[0].address}"):
        pair[1].receive("a")


def test_a_port_that_never_answers_is_named(listen, monkeypatch):
    monkeypatch.setattr(links, "SILENT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(BrokenLinkError, match=f"cannot connect to the one at {address}"):
            listen().connect("a", {"b": address})


def test_it_listens_within_the_range_or_says_that_it_is_full(listen):
    first = listen()
    port = int(first.address.split(":")[1])
    with pytest.raises(ClusterError, match="no port that `ports` allows is free"):
        listen(ports=range(port, port + 1))
    first.close()
    assert listen(ports=range(port, port + 1)).address == first.address


@pytest.mark.skipif(not shared_memory.SharedMemory().proof, reason="this system has no memfd")
def test_on_one_machine_a_message_lies_in_its_slot_and_is_passed_on_there(listen):
    a, b, c = listen(), listen(), listen()
    a.connect("a", {"b": b.contact})
    b.connect("b", {"c": c.contact})
    for value in (0, 1):
        a.send(["b"], [np.full(100_000, value)], slot=value)
    (first,), (second,) = b.receive("a"), b.receive("a")
    assert (first.max(), second.min(), first.flags.writeable) == (0, 1, False)
    b.send(["c"], [first, first[1:]], slot=0)
    passed_on, copied = c.receive("b")
    a.send(["b"], [np.full(100_000, 2)], slot=0)
    assert (passed_on.min(), copied.max()) == (2, 0)
    assert not shared_memory.is_within_reach(a.contact.split()[1][:-2])


def test_peers_on_this_machine_and_elsewhere_each_keep_their_order(listen):
    hub, senders = listen(), {name: listen() for name in ("near", "also near", "far", "no bell")}
    contacts = {"far": hub.address, "no bell": hub.contact + "0000"}
    for name, sender in senders.items():
        sender.connect(name, {"hub": contacts.get(name, hub.contact)})
    for number in range(50):
        for index, sender in enumerate(senders.values()):
            sender.send(["hub"], [np.array([index, number])], slot=number)
    for index, name in enumerate(senders):
        assert [hub.receive(name)[0].tolist() for _ in range(50)] == [[index, k] for k in range(50)]


def test_another_users_memory_is_out_of_reach_even_if_it_opens(monkeypatch):
    memory, user = shared_memory.SharedMemory(), os.geteuid()
    assert shared_memory.is_within_reach(memory.proof) == bool(memory.proof)
    monkeypatch.setattr(os, "geteuid", lambda: user + 1)
    assert not shared_memory.is_within_reach(memory.proof)


def test_shared_zeros_are_read_in_place_on_one_machine_and_copied_elsewhere(pair, request):
    a, b = pair
    a.shared_zeros(np.empty(100_000)).fill(7)
    array = a.shared_zeros(np.empty(100_000))
    a.send(["b"], [array], slot=0)
    (received,) = b.receive("a")
    assert not received.any()
    array += 1
    is_shared = request.node.callspec.id == "on one machine" and shared_memory.SharedMemory().proof
    assert received.all() == bool(is_shared)
