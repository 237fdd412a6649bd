"""Why workers that each `need` some resources cannot be had, and what to do about it."""

from __future__ import annotations

from collections.abc import Mapping

import ray

from .nodes import callers_cpus, capacity, living_nodes


def on_the_cluster(
    need: Mapping[str, float], selector: Mapping[str, str], count: int, cpus: float
) -> str:
    """What a joined cluster lacks for `count` workers, which have so many `cpus` each."""
    nodes = [node for node in living_nodes() if node.matches(selector)]
    if not nodes:
        return f"no node matches the label_selector {selector}"
    if not any(capacity(node.resources, need) for node in nodes):
        return f"no node is large enough for a worker that needs {_listed(need)}"
    whole, free = ray.cluster_resources(), ray.available_resources()
    totals = {name: count * each for name, each in {**need, "CPU": cpus}.items() if each}
    name = min(totals, key=lambda x: free.get(x, 0) / totals[x])
    return (
        f"the workers need {totals[name]:g} {name}, and the cluster has {whole.get(name, 0):g}, "
        f"with {free.get(name, 0):g} free"
    )


def remedies() -> str:
    """What to do after waiting for a joined cluster in vain."""
    advice = "add nodes, lower n_workers, check worker_options, or raise startup_timeout"
    if held := callers_cpus():
        return (
            f"the Ray task or actor that called holds {held} of the CPUs itself, so give it "
            f"num_cpus=0, or else {advice}"
        )
    return advice


def on_this_machine(need: Mapping[str, float], count: int, room: int, shareable: int | None) -> str:
    """The refusal of a private Ray, which has `room` for fewer than `count` workers."""
    each = _listed(need)
    if not room:
        return f"this machine has no room for a worker that needs {each}; change worker_options"
    advice = f"use n_workers={room} or fewer"
    if shareable and shareable > room:
        advice += f", or n_workers={shareable} for one per temperature on shared CPUs"
    return f"n_workers={count} at {each} each is more than this machine holds; {advice}"


def _listed(need: Mapping[str, float]) -> str:
    return ", ".join(f"{amount:g} {name}" for name, amount in need.items())
