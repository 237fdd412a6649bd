"""Where the parameter servers live, and who sends the model and the gradient to whom."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .all_reduce import Transfer, schedules
from .tree import Branch, branches


def worker_name(number: int) -> str:
    """What a worker's peers call it."""
    return f"worker {number}"


@dataclass(frozen=True)
class Seat:
    """A worker's or a server's part in training.

    Attributes:
        number: Its number among those of its kind.
        transfers: Its part in adding up the sums. With none, the server gets the chains instead.
    """

    name: str
    node: str
    number: int
    n_workers: int
    branch: Branch
    transfers: tuple[Transfer, ...]

    @property
    def peers(self) -> tuple[str, ...]:
        """All that it sends to or hears from."""
        ends = {name for x in self.transfers for name in (x.sender, x.receiver)}
        return tuple(sorted(ends.union(self.branch.peers) - {self.name}))


def seats(worker_nodes: Sequence[str], is_summed: bool) -> tuple[list[Seat], list[Seat]]:
    """Those of the servers and of the workers.

    If the workers send sums, each node has a server. All get the same integers and make the same
    update, so the model never crosses the network. Otherwise the first node's server is alone.
    """
    members: dict[str, list[str]] = {}
    for number, node in enumerate(worker_nodes):
        if node not in members:
            members[node] = [f"server {len(members)}"] if is_summed or not members else []
        members[node].append(worker_name(number))
    nodes = list(members.values())
    trees = [[names] for names in nodes] if is_summed else [nodes]
    branch_of = {name: branch for tree in trees for name, branch in branches(tree).items()}
    transfers = schedules(nodes) if is_summed else {}

    def seat(name: str, node: str, number: int) -> Seat:
        own = tuple(transfers.get(name, ()))
        return Seat(name, node, number, len(worker_nodes), branch_of[name], own)

    return (
        [seat(members[node][0], node, k) for k, node in enumerate(list(members)[: len(trees)])],
        [seat(worker_name(k), node, k) for k, node in enumerate(worker_nodes)],
    )
