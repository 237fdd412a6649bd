"""Where the parameter servers live, and who sends the model and the gradient to whom."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .all_reduce import Transfer, schedules
from .tree import Branch, branches


def worker_name(number: int) -> str:
    """What a worker's peers call it."""
    return f"worker {number}"


def coordinator_name(number: int) -> str:
    """What a coordinator's peers call it."""
    return f"coordinator {number}"


@dataclass(frozen=True)
class Seat:
    """A worker's or a server's part in training.

    Attributes:
        number: Its number among those of its kind.
        branch: Its place in the tree that the model goes down.
        gathering: Its place, if any, in the tree that the weighted chains go up.
        transfers: Its part in adding up the sums, if no chains are gathered.
    """

    name: str
    node: str
    number: int
    n_workers: int
    branch: Branch
    gathering: Branch | None
    transfers: tuple[Transfer, ...]

    @property
    def peers(self) -> tuple[str, ...]:
        """All that it sends to or hears from."""
        ends = {name for x in self.transfers for name in (x.sender, x.receiver)}
        ends.update(self.branch.peers, self.gathering.peers if self.gathering else ())
        return tuple(sorted(ends - {self.name}))


def gathering_tree(node_of: Mapping[str, str]) -> dict[str, Branch]:
    """The tree from the roles that exchange the chains, given with their nodes, to one server."""
    return branches(list(_members(node_of, server_on_each=False).values()))


def seats(
    worker_nodes: Sequence[str], gathering: Mapping[str, Branch]
) -> tuple[list[Seat], list[Seat]]:
    """Those of the servers and of the workers.

    With a `gathering` tree, the first node's server is alone. With an empty one, the workers send
    sums, and each node has a server. All get the same integers and make the same update, so the
    model never crosses the network.
    """
    is_summed = not gathering
    node_of = {worker_name(number): node for number, node in enumerate(worker_nodes)}
    members = _members(node_of, server_on_each=is_summed)
    nodes = list(members.values())
    trees = [[names] for names in nodes] if is_summed else [nodes]
    branch_of = {name: branch for tree in trees for name, branch in branches(tree).items()}
    transfers = schedules(nodes) if is_summed else {}

    def seat(name: str, node: str, number: int) -> Seat:
        own = tuple(transfers.get(name, ()))
        return Seat(name, node, number, len(node_of), branch_of[name], gathering.get(name), own)

    return (
        [seat(members[node][0], node, k) for k, node in enumerate(list(members)[: len(trees)])],
        [seat(name, node, k) for k, (name, node) in enumerate(node_of.items())],
    )


def _members(node_of: Mapping[str, str], *, server_on_each: bool) -> dict[str, list[str]]:
    """The names on each node, led by that of any server there."""
    members: dict[str, list[str]] = {}
    for name, node in node_of.items():
        if node not in members:
            members[node] = [f"server {len(members)}"] if server_on_each or not members else []
        members[node].append(name)
    return members
