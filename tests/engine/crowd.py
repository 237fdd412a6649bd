"""A runtime with real links on loopback, whose roles are threads of this process."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from distributed_mt.kernels.threads import Threads
from distributed_mt.runtime.in_process import InProcess
from distributed_mt.runtime.links import TcpLinks


class Hosted:
    def __init__(self, post, role, arguments):
        self.post, self.kind, self.arguments = post, role, arguments
        self.links = TcpLinks("127.0.0.1", None, "secret")

    def build(self, addresses):
        self.links.connect(self.post.name, {peer: addresses[peer] for peer in self.post.peers})
        self.role = self.kind(*[self.links] * bool(self.post.peers), *self.arguments)

    def run(self, *arguments):
        return partial(self._run, *arguments)

    def _run(self, *arguments):
        try:
            return self.role.run(*arguments)
        except BaseException:
            self.links.close()
            raise


class Crowd(InProcess):
    """Many workers, on some pretend nodes."""

    remote = True

    def __init__(self, n_workers, n_nodes):
        super().__init__(Threads())
        self.worker_nodes = sorted(f"node {k % n_nodes}" for k in range(n_workers))
        self.hosted = []

    @contextmanager
    def hosting(self):
        self.close()
        yield
        addresses = {x.post.name: x.links.contact for x in self.hosted}
        self.get([partial(x.build, addresses) for x in self.hosted])

    def host(self, post, role, *arguments):
        self.hosted.append(Hosted(post, role, arguments))
        return self.hosted[-1]

    def get(self, promises):
        with ThreadPoolExecutor(len(promises)) as pool:
            return list(pool.map(lambda call: call(), promises))

    def close(self):
        while self.hosted:
            self.hosted.pop().links.close()
