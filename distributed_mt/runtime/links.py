"""Direct links between the roles of a run, over ZeroMQ. They carry arrays, and nothing else.

Each role listens on one port, and admits only peers that know the run's secret. ZeroMQ's heartbeats
end a connection whose peer is frozen or out of reach, and whoever then waits gets an error.
Between peers that share memory, the messages themselves go through that.
"""

from __future__ import annotations

import contextlib
import errno
import json
import time
from collections import defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import zmq
from zmq.auth.thread import ThreadAuthenticator
from zmq.utils.monitor import recv_monitor_message

from ..errors import ClusterError
from ..kernels.jit import Array
from ..kernels.memory import aligned
from .base import BrokenLinkError, Message, WorkerLostError
from .doorbell import Doorbell, Notice, Ringer
from .shared_memory import SharedMemory, is_within_reach

SILENT_SECONDS = 8.0
"""How long a peer may fail to answer, or to accept a connection."""

_POLL_MILLISECONDS = 100
_MIN_BYTES_UNCOPIED = 1 << 16
_USER, _MORE = b"role", int(zmq.SNDMORE)

_Form: TypeAlias = tuple[np.dtype[Any], tuple[int, ...], int | str | None]
"""An array's type, shape, and place: among the small ones, in shared memory, or in a frame."""


class TcpLinks:
    """Implements `Links`. It listens at `address`, on `host` and within any range of `ports`.

    Its `contact` is that address, the proof that a peer shares its memory, and its doorbell.
    """

    def __init__(self, host: str, ports: range | None, secret: str) -> None:
        self._name, self._secret, self._is_ipv6 = "", secret, ":" in host
        self._context = zmq.Context()
        self._context.setsockopt(zmq.LINGER, 0)
        self._context.setsockopt(zmq.IPV6, self._is_ipv6)
        self._authenticator = ThreadAuthenticator(self._context)
        self._authenticator.start()
        self._authenticator.configure_plain(passwords={_USER.decode(): secret})
        self._inbox = self._context.socket(zmq.PULL)
        self._inbox.plain_server, self._inbox.rcvhwm = True, 0
        self._outboxes: dict[str, _Outbox] = {}
        self._peers: dict[str, _Outbox] = {}
        self._arrived: defaultdict[str, deque[Message]] = defaultdict(deque)
        self.address = self._listen(f"[{host}]" if self._is_ipv6 else host, ports)
        self._shared, self._doorbell, self._poller = SharedMemory(), Doorbell(), zmq.Poller()
        self._poller.register(self._inbox, zmq.POLLIN)
        self._poller.register(self._doorbell.descriptor, zmq.POLLIN)
        self.contact = f"{self.address} {self._shared.proof} {self._doorbell.path}"

    def connect(self, name: str, peers: Mapping[str, str]) -> None:
        """Take a name, and link to just these peers, which are given with their contacts."""
        for contact in self._outboxes.keys() - set(peers.values()):
            self._outboxes.pop(contact).close()
        for contact in set(peers.values()) - self._outboxes.keys():
            address, ringer = contact.split()[0], self._ringer_for(contact)
            self._outboxes[contact] = _Outbox(self._context, address, self._secret, ringer)
        self._name, self._peers = name, {x: self._outboxes[at] for x, at in peers.items()}
        deadline = time.monotonic() + SILENT_SECONDS
        for outbox in self._outboxes.values():
            while not outbox.is_connected:
                if time.monotonic() > deadline:
                    raise BrokenLinkError(self.address, outbox.address, False)
                self._require_whole(outbox, _POLL_MILLISECONDS)

    def send(self, peers: Sequence[str], message: Message, *, slot: Hashable) -> None:
        arrays = [None if x is None else np.asarray(x, order="C") for x in message]
        outboxes = [self._peers[peer] for peer in peers]
        if far := [outbox for outbox in outboxes if outbox.ringer is None]:
            frames = self._frames(arrays, None)
            for outbox in far:
                outbox.send(frames)
        if ringers := [outbox.ringer for outbox in outboxes if outbox.ringer is not None]:
            header, small = self._frames(arrays, slot)
            path = self._shared.put((slot, "small"), np.frombuffer(header + small, np.uint8))
            for ringer in ringers:
                ringer.ring(Notice(path, len(header), len(header) + len(small)))

    def shared_zeros(self, like: Array) -> Array:
        if not self._shared.proof:
            return aligned(like.shape, like.dtype, zeroed=True)
        (zeros := self._shared.empty_like("zeros", like)).fill(0)
        return zeros

    def receive(self, peer: str) -> Message:
        while not self._arrived[peer]:
            ready = dict(self._poller.poll(_POLL_MILLISECONDS))
            if self._inbox in ready:
                with contextlib.suppress(zmq.Again):  # ZeroMQ's own frames also make it ready
                    self._accept(self._inbox.recv(zmq.NOBLOCK), self._inbox.recv())
            if self._doorbell.descriptor in ready:
                for path, header_bytes, total_bytes in self._doorbell.notices():
                    both = self._view(path, np.dtype(np.uint8), (total_bytes,))
                    self._accept(both[:header_bytes].tobytes(), both[header_bytes:].tobytes())
            if not ready:
                for outbox in self._outboxes.values():
                    self._require_whole(outbox, 0)
        return self._arrived[peer].popleft()

    def close(self) -> None:
        """Drop all links, which their other ends notice at once."""
        if not self._context.closed:
            self._authenticator.stop()
            self._context.destroy()

    def _listen(self, host: str, ports: range | None) -> str:
        for port in ports or ["*"]:
            try:
                self._inbox.bind(f"tcp://{host}:{port}")
            except zmq.ZMQError as error:
                if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                    raise
            else:
                return self._inbox.getsockopt_string(zmq.LAST_ENDPOINT).removeprefix("tcp://")
        self.close()
        raise ClusterError(
            f"no port that `ports` allows is free on {host}; give a range with a port for each "
            "actor on a node: twice its workers and one more, for each run at a time"
        )

    def _ringer_for(self, contact: str) -> Ringer | None:
        """None unless the peer shares memory with this process."""
        address, *near = contact.split(" ")
        if near and _host_of(address) == _host_of(self.address) and is_within_reach(near[0]):
            with contextlib.suppress(OSError):
                return Ringer(near[1])
        return None

    def _frames(self, arrays: Message, slot: Hashable) -> list[Any]:
        """A header, the small arrays together, and each large one unless it has a shared `slot`."""
        forms: list[_Form | None] = []
        small, large = bytearray(), []
        for index, array in enumerate(arrays):
            place: int | str | None = None
            if array is not None and array.nbytes < _MIN_BYTES_UNCOPIED:
                place = len(small)
                small += array.tobytes() + bytes(-array.nbytes % 8)
            elif array is not None and slot is not None:
                place = self._shared.put((slot, index), array)
            elif array is not None:
                large.append(array)
            forms.append(None if array is None else (array.dtype, array.shape, place))
        return [_header(self._name, *forms), small, *large]

    def _accept(self, header: bytes, small: bytes) -> None:
        sender, forms = _parsed(header)
        self._arrived[sender].append([form and self._array(small, *form) for form in forms])

    def _array(self, small: bytes, kind: np.dtype[Any], shape: tuple[int, ...], place: Any) -> Any:
        if isinstance(place, int):
            return np.ndarray(shape, kind, small, place)
        if place is None:
            self._inbox.recv_into((array := aligned(shape, kind)).data)
            return array
        return self._view(place, kind, shape)

    def _view(self, path: str, kind: np.dtype[Any], shape: tuple[int, ...]) -> Array:
        try:
            return self._shared.view(path, kind, shape)
        except OSError as error:
            if error.errno == errno.EMFILE:
                raise ClusterError("an actor has too many open files; raise `ulimit -n`") from None
            raise WorkerLostError(f"an actor's memory is gone ({error})") from None

    def _require_whole(self, outbox: _Outbox, milliseconds: int) -> None:
        if outbox.is_broken(milliseconds):
            raise BrokenLinkError(self.address, outbox.address, outbox.is_connected)


@lru_cache(maxsize=256)  # every step's messages have the same forms
def _header(sender: str, *forms: _Form | None) -> bytes:
    return json.dumps([sender, [form and (form[0].str, *form[1:]) for form in forms]]).encode()


@lru_cache(maxsize=256)
def _parsed(header: bytes) -> tuple[str, list[_Form | None]]:
    sender, listed = json.loads(header)
    forms = [form and (np.dtype(form[0]), tuple(form[1]), form[2]) for form in listed]
    if any(form and form[0].kind not in "biuf" for form in forms):
        raise ClusterError(f"{sender} sent some other kind of array, and links carry only numbers")
    return sender, forms


def _host_of(address: str) -> str:
    return address.rpartition(":")[0]


class _Outbox:
    """The sending end of a link, which also tells whether the peer is there."""

    def __init__(
        self, context: zmq.Context[Any], address: str, secret: str, ringer: Ringer | None
    ) -> None:
        self.address, self.ringer, self.is_connected = address, ringer, False
        self.socket = socket = context.socket(zmq.PUSH)
        socket.plain_username, socket.plain_password = _USER, secret.encode()
        socket.sndhwm = 0  # a role is never more than a step ahead
        socket.heartbeat_ivl, socket.heartbeat_timeout = 1000, int(1000 * SILENT_SECONDS)
        events = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED
        self._monitor = socket.get_monitor_socket(events, f"inproc://{id(self)}-{time.time_ns()}")
        socket.connect(f"tcp://{address}")

    def send(self, frames: list[Any]) -> None:
        for index, frame in enumerate(frames, 1):
            flags = _MORE if index < len(frames) else 0
            self.socket.send(frame, flags, copy=index <= 2)

    def is_broken(self, milliseconds: int) -> bool:
        """Whether the connection has ended, after waiting that long for news of it."""
        while self._monitor.poll(milliseconds):
            if recv_monitor_message(self._monitor)["event"] == zmq.EVENT_DISCONNECTED:
                return True
            self.is_connected, milliseconds = True, 0
        return False

    def close(self) -> None:
        self.socket.disable_monitor()
        self._monitor.close()
        self.socket.close()
